//! A client among fakes, and the `check` that compares all that a call did with what it should have done.

use crate::fakes::{Act, Fake, World};
use crate::service::FakeHttp;
use futures::future::AbortRegistration;
use protocol::bridge::Turn;
use protocol::{Availability, Image, Labelled, ModelError, ModelErrorKind, Purpose, RouteError, Settings, Status};
use serde_json::{Value, json};
use shannon_hybrid_client::engines::{CloudEngine, Engine, LocalEngine, NanoEngine};
use shannon_hybrid_client::{Answer, Call, Clock, Draft, HybridAIClient, InvokeError, Progress};
use std::rc::Rc;

pub const KEY: &str = "AQ.not-a-real-key";

pub struct Scene {
    pub world: Rc<World>,
    pub client: HybridAIClient<Fake, crate::time::Time>,
    /// The local model server.
    pub http: FakeHttp,
}

impl Scene {
    /// Nano is available and there is a key, unless `fields` of the settings say otherwise.
    pub fn with(fields: Value) -> Self {
        Self::with_engine(fields, |_| None)
    }

    pub fn with_engine(fields: Value, further: impl FnOnce(&Rc<World>) -> Option<Box<dyn Engine>>) -> Self {
        let world = Rc::new(World::default());
        world.availability.set(Availability::Available);
        world.reply_ms.set(100);
        let fake = || Fake(Rc::clone(&world));
        let listener = Rc::clone(&world);
        let on_status = move |status: &Status| listener.statuses.borrow_mut().push(status.clone());
        let validator: shannon_hybrid_client::Validator =
            |schema, value| Box::pin(async { shannon_hybrid_client::validate(schema, value) });
        let http = FakeHttp::default();
        let mut engines: Vec<Box<dyn Engine>> = vec![
            Box::new(NanoEngine::new(fake(), world.time.clone())),
            Box::new(LocalEngine::new(http.clone(), world.time.clone())),
            Box::new(CloudEngine { cloud: fake(), clock: world.time.clone() }),
        ];
        engines.extend(further(&world));
        let client = HybridAIClient::new(engines, fake(), world.time.clone(), validator, on_status);
        client.configure(Rc::new(settings(fields)));
        Self { world, client, http }
    }

    pub fn usual() -> Self {
        Self::with(json!({}))
    }

    pub fn in_mode(mode: &str) -> Self {
        Self::with(json!({"mode": mode}))
    }

    pub fn availability(self, availability: Availability) -> Self {
        self.world.availability.set(availability);
        self
    }

    pub fn nano(self, script: impl IntoIterator<Item = Act<&'static str>>) -> Self {
        self.world.nano_script.borrow_mut().extend(script);
        self
    }

    pub fn cloud(self, script: impl IntoIterator<Item = Act<ModelError>>) -> Self {
        self.world.cloud_script.borrow_mut().extend(script);
        self
    }

    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.world.time.run(work)
    }

    #[track_caller]
    pub fn check(&self, call: &Call, expected: &[&str]) -> Option<Answer> {
        let answer = self.run(self.invoke(call, None));
        self.check_transcript(expected);
        answer
    }

    /// Compares what has happened since the last check.
    #[track_caller]
    pub fn check_transcript(&self, expected: &[&str]) {
        assert_eq!(self.world.transcript.take().join("\n"), expected.join("\n"));
    }

    /// Makes the call, and adds its progress and its result to the transcript.
    pub async fn invoke(&self, call: &Call, cancel: Option<AbortRegistration>) -> Option<Answer> {
        let world = &self.world;
        let progress = |progress: Progress<'_>| match progress {
            Progress::Attempt(provider) if call.stream => world.log(format!("start over on {provider:?}")),
            Progress::Attempt(_) => {}
            Progress::Chunk(text) => world.log(format!("chunk {text}")),
            Progress::Retrying { at, because } => world.log(format!("wait {} ms: {because:?}", at - world.time.now())),
        };
        let result = self.client.invoke(call, &progress, cancel).await;
        world.log(match &result {
            Ok(Answer { provider, content, moved: None, .. }) => format!("{provider:?}: {}", content.value),
            Ok(Answer { provider, content, moved: Some(moved), .. }) => {
                format!("{provider:?}: {} (after {})", content.value, describe(moved))
            }
            Err(InvokeError::Cancelled) => "cancelled".to_owned(),
            Err(InvokeError::Failed(routes)) => {
                format!("failed: {}", routes.iter().map(describe).collect::<Vec<_>>().join(", "))
            }
        });
        result.ok()
    }
}

fn describe(route: &RouteError) -> String {
    format!("{:?} {:?}", route.provider, route.failure.kind)
}

/// The default settings with a key, changed by `fields`.
pub fn settings(mut fields: Value) -> Settings {
    if fields.get("geminiApiKey").is_none() {
        fields["geminiApiKey"] = json!(KEY);
    }
    let (settings, damaged) = Settings::read(&fields);
    assert!(damaged.is_empty(), "misspelt settings: {damaged:?}");
    settings
}

pub fn draft(text: &str) -> Draft {
    Draft { messages: vec![Labelled::own(Turn::user(text))], schema: None }
}

pub fn ask(text: &str) -> Call {
    Call::new(Purpose::Navigate, draft(text))
}

/// A call that must be answered with `{"n": a whole number}`.
pub fn ask_for_number() -> Call {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    Call::new(Purpose::Extract, Draft { schema: Some(schema), ..draft("Count") })
}

pub fn ask_about_image() -> Call {
    let mut call = ask("Look");
    call.drafts[0].messages[0].value.images.push(image());
    call
}

pub fn image() -> Image {
    Image { mime_type: "image/png".to_owned(), data: "AAAA".to_owned() }
}

pub fn fail(kind: ModelErrorKind) -> Act<ModelError> {
    Act::Fail(ModelError::from(kind))
}
