//! A signed-in chat site. It is asked only by name, and passes the exit gate as the cloud does.

use super::{Attempt, Engine, Input, Locality, Pending};
use crate::Route;
use futures::future::LocalBoxFuture;
use privacy::Cleared;
use protocol::bridge::{Completion, Payload, Role, Turn};
use protocol::{ModelError, ModelErrorKind, ModelProfile, Provider, RunId, Settings};
use serde_json::Value;
use std::rc::Rc;

/// About 30,000 characters, which every chat site's editor takes.
const WINDOW: u32 = 7_500;

/// A signed-in chat site, driven as a model.
///
/// A prompt sent there shows in the user's account, so it must be sent once. Each is a request with a key, and asking
/// again under the same key follows that request rather than repeat it.
pub trait ChatTabs {
    /// The site's host, if the user has turned it on.
    fn host(&self, site: &str) -> Result<String, ModelError>;
    fn knows<'a>(&'a self, site_request: &'a str) -> LocalBoxFuture<'a, bool>;
    /// `prompt` is `None` for a request that was already sent. `progress` gets the whole answer so far.
    fn ask<'a>(
        &'a self,
        site: &'a str,
        site_request: &'a str,
        prompt: Option<Cleared<Payload>>,
        progress: &'a dyn Fn(&str),
    ) -> LocalBoxFuture<'a, Result<String, ModelError>>;
}

/// The key of a run's chat site request. With an empty `step` it is the start of all of that run's keys.
pub fn site_request_key(run: &RunId, step: &str) -> String {
    format!("{run}/{step}")
}

pub struct TabEngine(pub Rc<dyn ChatTabs>);

impl Engine for TabEngine {
    fn provider(&self) -> Provider {
        Provider::Tab
    }

    fn locality(&self) -> Locality {
        Locality::Remote
    }

    fn recipient(&self, _: &Settings, route: &Route) -> Result<String, ModelError> {
        self.0.host(site_of(route)?)
    }

    fn probe<'a>(&'a self, _: &'a Settings) -> Pending<'a, ModelProfile> {
        Box::pin(async { Ok(ModelProfile { window: WINDOW, ..ModelProfile::default() }) })
    }

    fn prepare(&self, payload: Payload) -> Result<Payload, ModelError> {
        as_one_message(payload)
    }

    fn has_sent<'a>(&'a self, key: &'a str) -> LocalBoxFuture<'a, bool> {
        self.0.knows(key)
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion> {
        Box::pin(async move {
            let prompt = match input {
                Input::Cleared(prompt) => Some(prompt),
                Input::Sent => None,
                Input::Private(_) => return Err(ModelErrorKind::KeptOnDevice.into()),
            };
            (attempt.begin)();
            let text = self.0.ask(site_of(&attempt.call.route)?, attempt.key, prompt, &attempt.redrawn()).await?;
            Ok(Completion { text, ..Completion::default() })
        })
    }
}

fn site_of(route: &Route) -> Result<&str, ModelError> {
    if let Route::Tab(site) = route { Ok(site) } else { Err(ModelErrorKind::SiteOff.into()) }
}

/// The request as a chat site takes it.
pub fn as_one_message(payload: Payload) -> Result<Payload, ModelError> {
    if payload.has_images() {
        return Err(ModelErrorKind::SiteTakesNoImages.into());
    }
    let prompt = in_words(payload.system.as_deref(), &payload.turns(), payload.schema.as_ref());
    Ok(Payload { prompt, ..Payload::default() })
}

/// A chat site takes one message, with no system prompt, no earlier turns and no schema.
pub fn in_words(system: Option<&str>, turns: &[Turn], schema: Option<&Value>) -> String {
    let mut parts: Vec<_> = system.map(|system| system.trim().to_owned()).into_iter().collect();
    if let Some((last, earlier)) = turns.split_last() {
        let speaker = |turn: &Turn| if turn.role == Role::User { "User" } else { "You" };
        parts.extend(earlier.iter().map(|turn| format!("Earlier, {}: {}", speaker(turn), turn.text)));
        parts.push(last.text.clone());
    }
    parts.extend(schema.map(|schema| {
        format!(
            "Reply with one JSON value in a code block, and nothing else. It must satisfy this JSON Schema:\n{schema}"
        )
    }));
    parts.join("\n\n")
}
