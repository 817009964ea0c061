//! The chat tab route. It is taken only when asked for by name, and it passes the exit gate as the cloud does.

use super::{Call, Cloud, HybridAIClient, Progress, validate};
use crate::Clock;
use crate::nano::OnDevice;
use futures::future::LocalBoxFuture;
use privacy::{Cleared, Departure, Ledger};
use protocol::bridge::{Completion, Payload, Role, Turn};
use protocol::{Failure, FailureKind, Labelled, Mode, RunId};
use serde_json::Value;
use std::cell::RefCell;

/// A signed-in chat site, driven as a model.
///
/// A prompt sent there shows in the user's account, so it must be sent once. Each is an *errand* with a key, and
/// asking again under the same key follows the errand rather than repeat it.
pub trait ChatTabs {
    /// The site's host, if the user has turned it on.
    fn host(&self, site: &str) -> Result<String, Failure>;
    fn knows<'a>(&'a self, errand: &'a str) -> LocalBoxFuture<'a, bool>;
    /// `prompt` is `None` for a known errand. `progress` gets the whole answer so far.
    fn ask<'a>(
        &'a self,
        site: &'a str,
        errand: &'a str,
        prompt: Option<Cleared<Payload>>,
        progress: &'a dyn Fn(&str),
    ) -> LocalBoxFuture<'a, Result<String, Failure>>;
}

/// The key of a run's errand. With an empty `step` it is the start of all of that run's keys.
pub fn errand_key(run: &RunId, step: &str) -> String {
    format!("{run}/{step}")
}

impl<N: OnDevice, C: Cloud, L: Ledger, T: Clock> HybridAIClient<N, C, L, T> {
    pub(super) async fn ask_tab(
        &self,
        site: &str,
        call: &Call,
        begin: &dyn Fn(),
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(Completion, Option<usize>), Failure> {
        let draft = call.far_draft()?;
        let turns = draft.turns();
        if turns.iter().any(|turn| !turn.images.is_empty()) {
            return Err(FailureKind::SiteTakesNoImages.into());
        }
        let prompt = in_words(call.system.as_deref(), &turns, draft.schema.as_ref());
        let errand = match &call.run {
            Some(run) if !call.step.is_empty() => errand_key(run, &format!("{}@{site}", call.step)),
            _ => format!("once/{}-{}", self.clock.now(), (self.clock.random() * 1e9) as u32),
        };
        let shown = RefCell::new(String::new());
        let show = |text: &str| {
            let before = shown.replace(text.to_owned());
            // A site draws its answer again as it grows, and the start may then change.
            let added = text.strip_prefix(&before).unwrap_or_else(|| {
                begin();
                text
            });
            if call.stream && !added.is_empty() {
                progress(Progress::Chunk(added));
            }
        };
        let attempt = async |errand: &str, prompt: String| {
            shown.take();
            begin();
            let text = self.run_errand(site, call, errand, prompt, &show).await?;
            self.checked(text, draft.schema.as_ref()).await
        };
        let text = match attempt(&errand, prompt.clone()).await {
            Err(failure) if failure.kind == FailureKind::InvalidReply => {
                attempt(&format!("{errand}/again"), prompt + validate::correction(&failure)).await
            }
            result => result,
        }?;
        Ok((Completion { text, ..Completion::default() }, call.cloud_draft.is_none().then_some(0)))
    }

    async fn run_errand(
        &self,
        site: &str,
        call: &Call,
        errand: &str,
        prompt: String,
        show: &dyn Fn(&str),
    ) -> Result<String, Failure> {
        let settings = self.settings();
        let tabs = self.tabs.get().ok_or_else(|| Failure::new(FailureKind::SiteOff, site))?;
        let recipient = &tabs.host(site)?;
        if settings.mode == Mode::OnlyOnDevice {
            return Err(FailureKind::KeptOnDevice.into());
        }
        if tabs.knows(errand).await {
            // It may not have been sent yet, and the rules may have changed since it was cleared.
            privacy::may_leave(&settings, &call.sources())?;
            return tabs.ask(site, errand, None, show).await;
        }
        let departure =
            Departure { run: call.run.as_ref(), at: self.clock.now(), recipient, purpose: call.purpose, reason: None };
        let parcel = Labelled::new(Payload { prompt, ..Payload::default() }, call.sources());
        let (cleared, _) = self.gate.pass(&settings, departure, parcel).await?;
        tabs.ask(site, errand, Some(cleared), show).await
    }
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
