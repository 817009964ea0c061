//! Scripted models, which choose a route and a draft as the real client does, and keep a record of each call.

use hybrid_client::{Answer, Call, Draft, InvokeError, Progress, Route};
use protocol::{Labelled, ModelErrorKind, Provider, Purpose, RouteError, Sources, Usage};
use shannon_assistant::Models;
use std::cell::RefCell;
use std::task::Poll;
use text::tokens;

pub enum Act {
    Say(String),
    Fail(ModelErrorKind),
    Hang,
}

pub fn say(text: impl Into<String>) -> Act {
    Act::Say(text.into())
}

/// A call as one model saw it.
#[derive(Debug, Clone)]
pub struct Asked {
    pub purpose: Purpose,
    /// `nano`, `cloud`, the name of a cloud model, or a chat site's id.
    pub who: String,
    pub step: String,
    pub system: String,
    /// The text of every turn, with blank lines between them.
    pub prompt: String,
    pub images: usize,
    pub sources: Sources,
}

impl Asked {
    /// Its line in a transcript.
    pub fn line(&self) -> String {
        format!("{:?} {}", self.purpose, self.who)
    }

    pub fn tokens(&self) -> usize {
        tokens::estimate(&self.system) + tokens::estimate(&self.prompt)
    }

    /// The nonce, what stands within the fence, and what follows it.
    #[track_caller]
    pub fn fence(&self) -> (&str, &str, &str) {
        let (_, fenced) = self.prompt.split_once("<<<").expect("the prompt has no fence");
        let (nonce, rest) = fenced.split_once('\n').expect("the fence has no nonce");
        let (data, after) = rest.split_once(&format!("\n{nonce}>>>\n")).expect("the fence is not closed");
        (nonce, data, after)
    }

    #[track_caller]
    pub fn data(&self) -> &str {
        self.fence().1
    }

    /// The numbers of the passages that it was shown.
    pub fn passages(&self) -> Vec<usize> {
        self.prompt.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] ")?.0.parse().ok()).collect()
    }
}

pub struct Script {
    /// What `Route::Auto` tries.
    pub auto: Vec<Provider>,
    /// The largest prompt that Nano takes.
    pub window: usize,
    reply: Box<dyn Fn(&Asked) -> Act>,
    mishaps: RefCell<Vec<(&'static str, Act)>>,
    pub calls: RefCell<Vec<Asked>>,
    /// The lines of the calls that were given up while they hung.
    pub dropped: RefCell<Vec<String>>,
}

impl Script {
    pub fn new(reply: impl Fn(&Asked) -> Act + 'static) -> Self {
        Self {
            auto: vec![Provider::Nano],
            window: 8_000,
            reply: Box::new(reply),
            mishaps: RefCell::default(),
            calls: RefCell::default(),
            dropped: RefCell::default(),
        }
    }

    /// The next call with this line in the transcript does `act`, whatever the script says.
    pub fn once(&self, line: &'static str, act: Act) {
        self.mishaps.borrow_mut().push((line, act));
    }

    async fn attempt(
        &self,
        call: &Call,
        provider: Provider,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Answer, ModelErrorKind> {
        let (draft, asked) = if provider == Provider::Nano {
            let mut drafts = call.drafts.iter().enumerate().map(|(at, draft)| (Some(at), seen(call, provider, draft)));
            drafts.find(|(_, asked)| asked.tokens() <= self.window).ok_or(ModelErrorKind::TooLarge)?
        } else {
            let far = call.cloud_draft.as_ref().unwrap_or(&call.drafts[0]);
            (call.cloud_draft.is_none().then_some(0), seen(call, provider, far))
        };
        self.calls.borrow_mut().push(asked.clone());
        progress(Progress::Attempt(provider));
        let_others_run().await;
        let mishap = self.mishaps.borrow().iter().position(|(line, _)| *line == asked.line());
        let act = mishap.map_or_else(|| (self.reply)(&asked), |at| self.mishaps.borrow_mut().remove(at).1);
        let text = match act {
            Act::Say(text) => text,
            Act::Fail(kind) => return Err(kind),
            Act::Hang => {
                let _hanging = Hanging(self, asked.line());
                return std::future::pending().await;
            }
        };
        if call.stream {
            progress(Progress::Chunk(&text));
        }
        let content = Labelled::new(text, asked.sources);
        Ok(Answer { content, provider, usage: Usage::default(), ms: 1, model_version: None, draft, moved: None })
    }
}

impl Models for Script {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        let mut failures = Vec::new();
        for provider in self.providers(&call.route, &Sources::default()).await {
            match self.attempt(call, provider, progress).await {
                Ok(answer) => return Ok(answer),
                Err(kind) => failures.push(RouteError { provider, failure: kind.into() }),
            }
        }
        Err(InvokeError::Failed(failures))
    }

    async fn providers(&self, route: &Route, _: &Sources) -> Vec<Provider> {
        match route {
            Route::Auto => self.auto.clone(),
            Route::Device => vec![Provider::Nano],
            Route::Only(provider) => vec![*provider],
            Route::Tab(_) => vec![Provider::Tab],
        }
    }
}

fn seen(call: &Call, provider: Provider, draft: &Draft) -> Asked {
    let who = match (&call.route, &call.model) {
        (Route::Tab(name), _) | (Route::Only(Provider::Cloud), Some(name)) => name.clone(),
        _ => <&str>::from(provider).to_owned(),
    };
    let mut sources = Sources::default();
    draft.messages.iter().for_each(|message| sources.absorb(&message.sources));
    let turns: Vec<_> = draft.messages.iter().map(|message| message.value.text.as_str()).collect();
    let system = call.system.clone().unwrap_or_default();
    let images = draft.messages.iter().map(|message| message.value.images.len()).sum();
    Asked { images, purpose: call.purpose, who, step: call.step.clone(), system, prompt: turns.join("\n\n"), sources }
}

async fn let_others_run() {
    let mut has_waited = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

struct Hanging<'a>(&'a Script, String);

impl Drop for Hanging<'_> {
    fn drop(&mut self) {
        self.0.dropped.borrow_mut().push(self.1.clone());
    }
}
