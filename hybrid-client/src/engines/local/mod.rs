//! A model server on this machine: Ollama by its native API, or one in OpenAI's style, such as llama.cpp or LM Studio.

mod ollama;
mod openai;
mod server;

pub use server::{USUAL_ENDPOINTS, discover};

use super::reply_watch::{Limits, watched};
use super::{Attempt, Engine, Input, Locality, Pending};
use crate::gemini::Http;
use crate::{Clock, Route, schema};
use protocol::bridge::{Completion, Payload};
use protocol::{LocalApi, ModelError, ModelErrorKind, ModelProfile, Provider, Settings, Usage};
use server::Server;
use std::cell::RefCell;

/// Covers loading a model from a slow disk.
const LOAD_MS: u32 = 120_000;
/// Two cores with no graphics card read about 14 tokens a second.
const READ_MS_PER_TOKEN: u32 = 150;
const SILENCE_MS: u32 = 60_000;
/// Left free in the window for a reply that has no limit of its own.
const REPLY_ROOM: u32 = 512;
/// The chat template's special tokens around one turn.
const TURN_TOKENS: usize = 5;

pub struct LocalEngine<H, T> {
    http: H,
    clock: T,
    /// What the last probe found.
    known: RefCell<Option<Model>>,
    /// Most servers take one request at a time. Queueing here keeps waiting out of the timeout.
    queue: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Model {
    endpoint: String,
    api: LocalApi,
    profile: ModelProfile,
}

/// What a request says besides its messages.
struct Options<'a> {
    model: &'a ModelProfile,
    is_greedy: bool,
    reply_tokens: Option<u32>,
}

/// One line of a streamed reply.
#[derive(Default)]
struct Piece {
    text: String,
    /// The text is the model's reasoning, which is not part of its reply.
    is_thought: bool,
    /// Why the reply ended.
    ending: Option<String>,
    usage: Option<Usage>,
}

impl<H: Http, T: Clock> Engine for LocalEngine<H, T> {
    fn provider(&self) -> Provider {
        Provider::Local
    }

    fn locality(&self) -> Locality {
        Locality::Device
    }

    fn recipient(&self, settings: &Settings, _: &Route) -> Result<String, ModelError> {
        if settings.has_local() { Ok(String::new()) } else { Err(ModelErrorKind::LocalOff.into()) }
    }

    fn probe<'a>(&'a self, settings: &'a Settings) -> Pending<'a, ModelProfile> {
        Box::pin(async {
            let found = self.find(settings).await;
            self.known.replace(found.clone().ok());
            Ok(found?.profile)
        })
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion> {
        Box::pin(async move { self.chat(input.into_payload()?, attempt).await })
    }
}

impl<H: Http, T: Clock> LocalEngine<H, T> {
    pub fn new(http: H, clock: T) -> Self {
        Self { http, clock, known: RefCell::default(), queue: tokio::sync::Mutex::new(()) }
    }

    async fn find(&self, settings: &Settings) -> Result<Model, ModelError> {
        let server = Server::at(&settings.local_endpoint, &self.http, &self.clock)?;
        let listing = server.list().await?;
        let name = listing.resolve(&settings.local_model)?;
        let known = self.known.borrow().clone();
        let profile = match listing.api {
            // Reading a model's details makes Ollama open its file, and they do not change.
            LocalApi::Ollama => match known.filter(|old| old.endpoint == server.endpoint && old.profile.name == name) {
                Some(known) => known.profile,
                None => ollama::profile(&server, name).await?,
            },
            LocalApi::OpenAi => openai::profile(&server, name, &listing.body).await,
        };
        Ok(Model { endpoint: server.endpoint, api: listing.api, profile })
    }

    async fn chat(&self, mut payload: Payload, attempt: &Attempt<'_>) -> Result<Completion, ModelError> {
        let _turn = self.queue.lock().await;
        let Model { endpoint, api, profile } = self.known.borrow().clone().ok_or(ModelErrorKind::LocalStopped)?;
        let call = attempt.call;
        if payload.has_images() && !profile.images {
            return Err(ModelError::new(ModelErrorKind::LocalTakesNoImages, profile.name));
        }
        payload.schema = payload.schema.as_ref().map(schema::portable);
        // A server constrains the reply by the schema, and does not show it to the model.
        if let Some(schema) = payload.schema.as_ref().filter(|_| !call.describes_shape) {
            payload.prompt += &format!("\n\nReply with JSON that fits this schema: {schema}");
        }
        let texts = payload.history.iter_mut().map(|turn| &mut turn.text).chain([&mut payload.prompt]);
        let mut tokens = 0;
        for text in texts.chain(&mut payload.system) {
            *text = without_template_marks(text);
            tokens += (text::tokens::estimate(text) + TURN_TOKENS) as u32;
        }
        // Some servers drop the start of a long prompt silently, so it is never sent.
        let needed = tokens + call.reply_tokens.unwrap_or(REPLY_ROOM).min(profile.window / 4);
        if needed > profile.window || attempt.budget.is_some_and(|budget| tokens > budget) {
            let detail = format!("about {needed} tokens are needed, and {} has {}", profile.name, profile.window);
            return Err(ModelError::new(ModelErrorKind::LocalWindow, detail));
        }

        let server = Server::at(&endpoint, &self.http, &self.clock)?;
        let is_loading = api == LocalApi::Ollama && !ollama::is_loaded(&server, &profile.name).await;
        (attempt.begin)();
        let _loading = is_loading.then(|| Loading::begin(attempt));
        let options = Options { model: &profile, is_greedy: call.is_greedy(), reply_tokens: call.reply_tokens };
        let limits = Limits {
            first_ms: LOAD_MS + tokens * READ_MS_PER_TOKEN,
            silence_ms: SILENCE_MS,
            is_constrained: payload.schema.is_some(),
            reply_tokens: call.reply_tokens,
        };
        let chunk = |text: &str| {
            (attempt.loading)(false);
            attempt.chunk(text);
        };
        let work = async |chunks: &dyn Fn(&str)| stream(&server, api, &payload, &options, chunks).await;
        match watched(&self.clock, &limits, chunk, work).await {
            Err(ModelError { kind: ModelErrorKind::Timeout, detail, .. })
                if is_loading && !ollama::is_loaded(&server, &profile.name).await =>
            {
                Err(ModelError::new(ModelErrorKind::LocalLoading, detail))
            }
            result => result,
        }
    }
}

async fn stream<H: Http, T: Clock>(
    server: &Server<'_, H, T>,
    api: LocalApi,
    payload: &Payload,
    options: &Options<'_>,
    chunks: &dyn Fn(&str),
) -> Result<Completion, ModelError> {
    let (path, request) = match api {
        LocalApi::Ollama => ("/api/chat", ollama::request(payload, options)),
        LocalApi::OpenAi => ("/v1/chat/completions", openai::request(payload, options)),
    };
    let mut whole = Completion { model_version: Some(options.model.name.clone()), ..Completion::default() };
    let mut ending = None;
    let take = |event: &serde_json::Value| {
        let piece = if api == LocalApi::Ollama { ollama::piece(event) } else { openai::piece(event) };
        // A reasoning chunk has no text, but shows that the model is still responding.
        if !piece.text.is_empty() || piece.is_thought {
            chunks(&piece.text);
        }
        whole.text += &piece.text;
        whole.usage = piece.usage.unwrap_or(whole.usage);
        ending = piece.ending.or(ending.take());
    };
    server.post_for_events(path, &request, take).await?;
    match ending.as_deref() {
        Some("length") => {
            Err(ModelError::new(ModelErrorKind::CutOff, "the reply reached its limit or filled the window"))
        }
        Some(_) => Ok(whole),
        None => Err(ModelError::new(ModelErrorKind::LocalStopped, "the reply broke off")),
    }
}

/// Servers parse a chat template's special tokens in any text, so a page could end its turn and pose as the user.
fn without_template_marks(text: &str) -> String {
    const MARKS: [&str; 7] = ["<|", "<｜", "<start_of_turn", "<end_of_turn", "</s>", "[INST]", "[/INST]"];
    MARKS.iter().fold(text.to_owned(), |text, mark| text.replace(mark, &format!("{} {}", &mark[..1], &mark[1..])))
}

/// Says that the model is loading until it is dropped, however the call ends.
struct Loading<'a>(&'a Attempt<'a>);

impl<'a> Loading<'a> {
    fn begin(attempt: &'a Attempt<'a>) -> Self {
        (attempt.loading)(true);
        Self(attempt)
    }
}

impl Drop for Loading<'_> {
    fn drop(&mut self) {
        (self.0.loading)(false);
    }
}
