//! Runs scripts on load and on demand, and reads what they threw.

use super::{Scripts, all, bad, named_or_active_tab};
use crate::tasks::log;
use assistant::script::{self, BlockedSites};
use chrome::frames::{self, Frame};
use chrome::{BrowserClock, user_scripts};
use hybrid_client::timeout;
use protocol::CommandError;
use protocol::{ErrorCode, PageScript, ScriptSurvey, TabId, WindowId, clip};
use serde::Deserialize;
use serde_json::Value;

/// A page does not answer while it is busy or shows a dialog, which a script may have opened.
const ANSWER_MS: u32 = 1_500;
const MAX_THROWN: usize = 100;
const MAX_MESSAGE_CHARS: usize = 300;

impl Scripts {
    /// Makes Chrome's registrations those of the library. It can do nothing while Chrome's switch is off.
    pub async fn register(&self) -> Result<(), CommandError> {
        let mut registered = self.registered.lock().await;
        *registered = None;
        let Ok(held) = user_scripts::registered_ids().await else { return Ok(()) };
        let blocked_sites = self.blocked_sites();
        let wanted: Vec<Value> =
            all().await?.iter().filter_map(|one| script::registration(one, &blocked_sites)).collect();
        for id in held.iter().filter(|id| !wanted.iter().any(|one| one["id"] == id.as_str())) {
            user_scripts::unregister(id).await?;
        }
        // One at a time, because Chrome refuses a whole list for one script in it.
        for one in wanted.iter().filter(|one| !held.iter().any(|id| one["id"] == id.as_str())) {
            log(user_scripts::register(one).await);
        }
        *registered = Some(blocked_sites);
        Ok(())
    }

    /// Registers the scripts again if the blocked sites have changed, or Chrome's switch was off until now.
    pub async fn follow_site_rules(&self) -> Result<(), CommandError> {
        let is_in_step = *self.registered.lock().await == Some(self.blocked_sites());
        if is_in_step { Ok(()) } else { self.register().await }
    }

    pub(super) async fn run_script(
        &self,
        held: &PageScript,
        window: WindowId,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        if !held.enabled || held.needs_review {
            return Err(ErrorCode::SwitchedOff.into());
        }
        if !user_scripts::are_allowed().await {
            return Err(ErrorCode::ScriptsNotAllowed.into());
        }
        let (tab, top) = top_document(window, tab).await.ok_or(ErrorCode::NoTab)?;
        if self.blocked_sites().covers(&top.url) {
            return Err(ErrorCode::BlockedPage.into());
        }
        if !script::applies(held, &top.url) {
            return Err(bad(chrome::i18n::message("scripts_not_here", &[])));
        }
        // It goes to the document whose address was checked, even if the tab has moved on.
        let running = user_scripts::execute(tab, &top.document_id, script::sources(held));
        match timeout(&BrowserClock, ANSWER_MS, running).await {
            Some(Err(error)) => Err(CommandError::new(ErrorCode::NoTab, error.0)),
            Some(Ok(_)) | None => Ok(()),
        }
    }

    pub(super) async fn survey_scripts(
        &self,
        window: WindowId,
        tab: Option<TabId>,
    ) -> Result<ScriptSurvey, CommandError> {
        let mut survey = ScriptSurvey { is_allowed: user_scripts::are_allowed().await, ..ScriptSurvey::default() };
        // Chrome has no event for the switch. Scripts are registered by the time a panel shows it as on.
        self.follow_site_rules().await?;
        if let Some((tab, top)) = top_document(window, tab).await {
            survey.is_blocked = self.blocked_sites().covers(&top.url);
            if !survey.is_blocked {
                let applying = all().await?.into_iter().filter(|one| script::applies(one, &top.url));
                survey.applying = applying.map(|one| one.id).collect();
            }
            if survey.is_allowed && !survey.applying.is_empty() {
                let reading = user_scripts::execute(tab, &top.document_id, script::report());
                let report = timeout(&BrowserClock, ANSWER_MS, reading).await.and_then(Result::ok).unwrap_or_default();
                // A script can write what it likes here, so only these two fields are taken, and cut to size.
                let ScriptSurvey { ran, mut thrown, .. } = ScriptSurvey::deserialize(&report).unwrap_or_default();
                thrown.truncate(MAX_THROWN);
                thrown.iter_mut().for_each(|(_, fault)| fault.message = clip(&fault.message, MAX_MESSAGE_CHARS));
                survey.ran = survey.applying.iter().filter(|id| ran.contains(id)).cloned().collect();
                survey.thrown = thrown;
            }
        }
        // After the last wait, so that it cannot contradict an event that went before.
        survey.is_writing = self.is_writing_script(window);
        Ok(survey)
    }

    pub(super) fn blocked_sites(&self) -> BlockedSites {
        BlockedSites::new(&self.app.platform.preferences.settings().site_rules)
    }
}

async fn top_document(window: WindowId, tab: Option<TabId>) -> Option<(TabId, Frame)> {
    let tab = named_or_active_tab(window, tab).await?;
    Some((tab, frames::all(tab).await.ok()?.into_iter().find(|frame| frame.frame_id == 0)?))
}
