//! The [`Engine`] trait, and an engine for each kind of model.

mod cloud;
pub mod local;
mod nano;
mod reply_watch;
mod tab;

pub use cloud::{Cloud, CloudEngine};
pub use local::LocalEngine;
pub use nano::NanoEngine;
pub use tab::{ChatTabs, TabEngine, as_one_message, in_words, site_request_key};

use crate::{Call, Progress, Route};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use privacy::Cleared;
use protocol::bridge::{Completion, Payload};
use protocol::{ModelError, ModelErrorKind, ModelProfile, Provider, Settings};
use std::cell::RefCell;

pub type Pending<'a, T> = LocalBoxFuture<'a, Result<T, ModelError>>;

/// One way to a model. The router picks the engine, passes the exit gate, validates the reply and tries again.
pub trait Engine {
    fn provider(&self) -> Provider;

    fn locality(&self) -> Locality;

    /// The host that a call goes to, or why the settings rule this engine out.
    fn recipient(&self, _: &Settings, _: &Route) -> Result<String, ModelError> {
        Ok(String::new())
    }

    /// The model's window and abilities just now, or why it cannot be asked.
    fn probe<'a>(&'a self, settings: &'a Settings) -> Pending<'a, ModelProfile>;

    /// The request in the form that is sent, which is what the ledger records.
    fn prepare(&self, payload: Payload) -> Result<Payload, ModelError> {
        Ok(payload)
    }

    /// Whether a request with this [`Attempt::key`] was made before, and can be followed rather than sent again.
    fn has_sent<'a>(&'a self, _key: &'a str) -> LocalBoxFuture<'a, bool> {
        ready(false).boxed_local()
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion>;

    /// Fetches the model. `progress` gets the share done, from 0 to 1.
    fn download<'a>(&'a self, _progress: &'a dyn Fn(f64)) -> Pending<'a, ()> {
        ready(Err(ModelError::new(ModelErrorKind::BadRequest, "this model has no download"))).boxed_local()
    }

    /// Frees what is kept between calls.
    fn release(&self) {}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Locality {
    /// On the user's machine. It gets the small drafts, and its calls do not pass the exit gate.
    Device,
    /// Anywhere else. Every call passes the exit gate.
    Remote,
}

/// A request. Only a [`Locality::Device`] engine gets one that has not passed the gate.
pub enum Input {
    Private(Payload),
    Cleared(Cleared<Payload>),
    /// The engine [has sent](Engine::has_sent) it already.
    Sent,
}

impl Input {
    pub fn into_payload(self) -> Result<Payload, ModelError> {
        match self {
            Self::Private(payload) => Ok(payload),
            Self::Cleared(cleared) => Ok(cleared.into_inner()),
            Self::Sent => Err(ModelError::new(ModelErrorKind::BadRequest, "the request was sent already")),
        }
    }
}

/// One try at a call.
pub struct Attempt<'a> {
    pub call: &'a Call,
    pub settings: &'a Settings,
    /// The same after a restart, if the call has a run and a step.
    pub key: &'a str,
    /// The tokens that the prompt may take, when there is a smaller draft to fall back on.
    pub budget: Option<u32>,
    /// No other engine could take the call after this one.
    pub is_last: bool,
    /// To be called when the model is asked. Any text streamed before it is void.
    pub begin: &'a dyn Fn(),
    /// Told that the model has to be loaded first, and when that is over.
    pub loading: &'a dyn Fn(bool),
    pub progress: &'a dyn Fn(Progress<'_>),
}

impl Attempt<'_> {
    /// Passes on a piece of new text, if the caller streams.
    pub fn chunk(&self, text: &str) {
        if self.call.stream && !text.is_empty() {
            (self.progress)(Progress::Chunk(text));
        }
    }

    /// For a source that gives the whole answer so far, and may change its start as it grows.
    pub fn redrawn(&self) -> impl Fn(&str) {
        let shown = RefCell::new(String::new());
        move |text: &str| {
            let before = shown.replace(text.to_owned());
            self.chunk(text.strip_prefix(&before).unwrap_or_else(|| {
                (self.begin)();
                text
            }));
        }
    }
}
