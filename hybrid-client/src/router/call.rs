//! What goes into a call and what comes out.

use crate::Prefix;
use protocol::bridge::Turn;
use protocol::{Choice, Labelled, Millis, ModelErrorKind, Provider, Purpose, RouteError, RunId, Sources, Usage};
use serde_json::Value;

pub type Message = Labelled<Turn>;

#[derive(Debug, Clone)]
pub struct Call {
    pub purpose: Purpose,
    /// The run that the ledger enters the call under.
    pub run: Option<RunId>,
    /// Shannon's or the user's own words. Nano keeps one warm instance for each.
    pub system: Option<String>,
    /// What a model on the device gets in place of `system`.
    pub device_prefix: Option<Prefix>,
    /// The system prompt is to end with today's date.
    pub is_dated: bool,
    /// The same request at falling sizes. A model on the device takes the first that fits `budget`, or failing that
    /// the smallest, provided it fits the window.
    pub drafts: Vec<Draft>,
    /// The request for the cloud or a chat tab, when it differs from the first draft.
    pub cloud_draft: Option<Draft>,
    /// The tokens that the whole prompt should stay within on the device.
    pub budget: Option<u32>,
    /// A reply on the device that goes past this many tokens is cut off.
    pub reply_tokens: Option<u32>,
    /// The prompt describes the reply's shape, so the schema can stay out of a small model's window.
    pub describes_shape: bool,
    /// The cloud model, if not the one in the settings.
    pub model: Option<String>,
    /// The language of the user's words, as a BCP 47 code.
    pub language: Option<String>,
    pub stream: bool,
    /// The device has made no progress, so the cloud goes first if the mode allows it.
    pub escalate: bool,
    pub route: Route,
    /// Tells this call from its run's others. A chat tab is sent the prompt of one step once, however often it is made.
    pub step: String,
    /// A background call, whose failure the status does not report.
    pub is_quiet: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Route {
    /// The device and the cloud, as the mode orders them.
    #[default]
    Auto,
    /// Whichever model on the device can answer.
    Device,
    /// This provider, and no other.
    Only(Provider),
    /// The chat site with this id.
    Tab(String),
}

impl Route {
    /// The route and the cloud model that a choice of one model stands for.
    pub fn of(choice: &Choice) -> (Self, Option<String>) {
        match choice {
            Choice::Cloud(model) => (Self::Only(Provider::Cloud), model.clone()),
            Choice::Tab(site) => (Self::Tab(site.clone()), None),
            _ => (choice.provider().map_or(Self::Auto, Self::Only), None),
        }
    }

    /// The one provider that the route allows, if it is not left to the mode.
    pub fn provider(&self) -> Option<Provider> {
        match self {
            Self::Auto | Self::Device => None,
            Self::Only(provider) => Some(*provider),
            Self::Tab(_) => Some(Provider::Tab),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Draft {
    /// The conversation, ending in a user turn.
    pub messages: Vec<Message>,
    pub schema: Option<Value>,
}

impl Call {
    pub fn new(purpose: Purpose, draft: Draft) -> Self {
        Self {
            purpose,
            run: None,
            system: None,
            device_prefix: None,
            is_dated: false,
            drafts: vec![draft],
            cloud_draft: None,
            budget: None,
            reply_tokens: None,
            describes_shape: false,
            model: None,
            language: None,
            stream: false,
            escalate: false,
            route: Route::Auto,
            step: String::new(),
            is_quiet: false,
        }
    }

    /// Choosing steps and copying values have one right answer, so they are not sampled.
    pub(crate) fn is_greedy(&self) -> bool {
        self.purpose == Purpose::Transcribe || self.drafts.iter().any(|draft| draft.schema.is_some())
    }

    /// Whether it plans a task, checks its end or rescues it. A watch's checks are quiet, simple and frequent.
    pub(crate) fn needs_thinking(&self) -> bool {
        self.escalate || (matches!(self.purpose, Purpose::Plan | Purpose::Confirm) && !self.is_quiet)
    }

    pub(crate) fn examples(&self) -> &[Turn] {
        self.device_prefix.as_ref().map_or(&[], |prefix| &prefix.examples)
    }

    /// The labels of all its drafts.
    pub fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        for message in self.drafts.iter().chain(&self.cloud_draft).flat_map(|draft| &draft.messages) {
            sources.absorb(&message.sources);
        }
        sources
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The text, with the labels of all that went in. With a schema, it is one JSON value that satisfies it.
    pub content: Labelled,
    pub provider: Provider,
    pub usage: Usage,
    pub ms: u32,
    pub model_version: Option<String>,
    /// The index of the draft that was answered. `None` stands for the cloud's own.
    pub draft: Option<usize>,
    /// Why the call did not stay on its first route.
    pub moved: Option<RouteError>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum InvokeError {
    Cancelled,
    /// Why each route failed, in the order they were tried.
    Failed(Vec<RouteError>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress<'a> {
    /// An attempt begins. Any text streamed before it is void.
    Attempt(Provider),
    Chunk(&'a str),
    Retrying {
        at: Millis,
        because: ModelErrorKind,
    },
}
