//! What goes into a call and what comes out.

use protocol::bridge::Turn;
use protocol::{
    Choice, Failure, FailureKind, Labelled, Millis, Provider, Purpose, RouteFailure, RunId, Sources, Usage,
};
use serde_json::Value;

pub type Message = Labelled<Turn>;

#[derive(Debug, Clone)]
pub struct Call {
    pub purpose: Purpose,
    /// The run that the ledger enters the call under.
    pub run: Option<RunId>,
    /// Shannon's or the user's own words. Nano keeps one warm instance for each.
    pub system: Option<String>,
    /// The same request at falling sizes. Nano takes the first that fits `budget` by Chrome's own count, or failing
    /// that the smallest, provided it fits the window.
    pub drafts: Vec<Draft>,
    /// The request for the cloud or a chat tab, when it differs from the first draft.
    pub cloud_draft: Option<Draft>,
    /// The tokens that the whole prompt should stay within on Nano.
    pub budget: Option<u32>,
    /// The prompt describes the reply's shape, so the schema can stay out of Nano's context.
    pub describes_shape: bool,
    /// The cloud model, if not the one in the settings.
    pub model: Option<String>,
    /// The language of the user's words, as a BCP 47 code.
    pub language: Option<String>,
    pub stream: bool,
    /// Nano has been getting nowhere, so the cloud goes first if the mode allows it.
    pub escalate: bool,
    pub route: Route,
    /// Tells this call from its run's others. A chat tab is sent the prompt of one step once, however often it is made.
    pub step: String,
    /// A side matter, whose failure the status does not report.
    pub is_quiet: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Route {
    /// Nano and the cloud, as the mode orders them.
    #[default]
    Auto,
    Nano,
    Cloud,
    /// The chat site with this id.
    Tab(String),
}

impl Route {
    /// The route and the cloud model that a choice of one model stands for.
    pub fn of(choice: &Choice) -> (Self, Option<String>) {
        match choice {
            Choice::Auto | Choice::Agent(_) | Choice::Council => (Self::Auto, None),
            Choice::Nano => (Self::Nano, None),
            Choice::Cloud(model) => (Self::Cloud, model.clone()),
            Choice::Tab(site) => (Self::Tab(site.clone()), None),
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
            drafts: vec![draft],
            cloud_draft: None,
            budget: None,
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

    /// The draft for a model that is not on the device.
    pub(super) fn far_draft(&self) -> Result<&Draft, Failure> {
        let draft = self.cloud_draft.as_ref().or(self.drafts.first());
        draft.ok_or_else(|| Failure::new(FailureKind::BadRequest, "the call has no draft"))
    }

    pub(super) fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        for message in self.drafts.iter().chain(&self.cloud_draft).flat_map(|draft| &draft.messages) {
            sources.absorb(&message.sources);
        }
        sources
    }
}

impl Draft {
    pub(super) fn turns(&self) -> Vec<Turn> {
        self.messages.iter().map(|message| message.value.clone()).collect()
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
    pub moved: Option<RouteFailure>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum NoAnswer {
    Cancelled,
    /// Why each route failed, in the order they were tried.
    Failed(Vec<RouteFailure>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress<'a> {
    /// An attempt begins. Any text streamed before it is void.
    Attempt(Provider),
    Chunk(&'a str),
    Retrying {
        at: Millis,
        because: FailureKind,
    },
}
