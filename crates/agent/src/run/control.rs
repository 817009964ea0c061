//! What the user and the browser can do to a run from outside: stop, pause, resume and restore it.

use super::recovery::Cut;
use super::{Intent, Observation, Operation, Pending, Phase, RUN_VERSION, Report, Run};
use protocol::{RunErrorKind, RunState, TabId};
use serde_json::Value;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error("the run was saved by a newer version of Shannon")]
    Newer,
    #[error("the saved run is damaged: {0}")]
    Damaged(String),
}

impl Run {
    /// Reads a saved run. An action that had been started is never simply done again.
    pub fn restore(saved: Value) -> Result<Self, RestoreError> {
        if saved["version"].as_u64().is_some_and(|version| version > RUN_VERSION.into()) {
            return Err(RestoreError::Newer);
        }
        let mut run: Self = serde_json::from_value(saved).map_err(|error| RestoreError::Damaged(error.to_string()))?;
        run.abandon_effect();
        run.restore_writes();
        run.conceal_stored_task();
        // The outside program's connection ended with the worker. Its next request reactivates the run.
        if run.is_driven() && matches!(run.view.state, RunState::Running | RunState::Waiting) {
            run.end_driven(RunErrorKind::Restarted);
        }
        Ok(run)
    }

    pub fn stop(&mut self) {
        if !self.view.state.is_over() {
            self.turn += 1;
            self.drop_held();
            self.view.error = None;
            self.end(RunState::Cancelled);
            self.show_activity();
        }
    }

    /// Pauses the run until the user resumes it. A request that was waiting is made again then, if it still applies.
    pub fn interrupt(&mut self, why: RunErrorKind) {
        if self.view.state.is_over() {
            return;
        }
        let has_nothing_left = why == RunErrorKind::RequestReleased && !self.note_release();
        let why = if has_nothing_left { RunErrorKind::DebuggerCancelled } else { why };
        if let Some(state) = self.drop_held() {
            self.turn += 1;
            self.finish(state);
            return self.show_activity();
        }
        self.abandon_effect();
        self.batch.clear();
        match why {
            RunErrorKind::TabClosed => self.tabs.leave(),
            RunErrorKind::Restarted => self.tabs.forget(),
            _ => {}
        }
        let is_by_user =
            matches!(why, RunErrorKind::UserPaused | RunErrorKind::DebuggerCancelled | RunErrorKind::RequestReleased);
        if self.is_driven() && !is_by_user {
            return self.end_driven(why);
        }
        // The user may change the page during a pause, so no action that was chosen for the old page is performed.
        let paused = |pending: Pending| Phase::Recall(Pending { cut: Some(Cut::Paused), ..pending });
        self.phase = match self.phase.clone() {
            Phase::Inspect(_) | Phase::NewTab(_) => Phase::Look(Intent::Navigate),
            Phase::Recall(pending) => paused(pending),
            Phase::Review(pending, _) if pending.is_in_doubt() => paused(pending),
            phase => phase,
        };
        self.view.state = RunState::Paused;
        self.view.request = None;
        self.view.error = Some(why.into());
        self.show_activity();
    }

    /// Handles the closing of `tab`. From a pop-up the run goes back to the tab before; with none to go back to, it
    /// pauses.
    pub fn handle_tab_closed(&mut self, tab: TabId) {
        let is_closing = matches!(&self.phase, Phase::Perform(pending) if pending.operation == Operation::Close(tab));
        if self.tab() != Some(tab) || is_closing || self.view.state.is_over() {
            return;
        }
        if !self.tabs.can_fall_back() || self.view.state != RunState::Running || self.writes_effect().is_some() {
            return self.interrupt(RunErrorKind::TabClosed);
        }
        self.turn += 1;
        self.tabs.close(tab);
        self.batch.clear();
        self.phase = match self.phase.clone() {
            // The pop-up's closing is the outcome.
            Phase::Perform(pending) | Phase::Recall(pending) => {
                Phase::Review(Pending { cut: None, ..pending }, Report::default())
            }
            Phase::Review(pending, report) if pending.is_in_doubt() => {
                Phase::Review(Pending { cut: None, ..pending }, report)
            }
            review @ Phase::Review(..) => review,
            _ => Phase::Look(Intent::Navigate),
        };
    }

    pub fn can_resume(&self) -> bool {
        matches!(self.view.state, RunState::Paused | RunState::Failed)
    }

    /// Resumes from a pause or a failure, in `tab`.
    pub fn resume(&mut self, tab: Option<TabId>) {
        if !self.can_resume() {
            return;
        }
        self.turn += 1;
        self.view.state = RunState::Running;
        self.view.answer.clear();
        self.progress.reset_limits(self.view.steps.len());
        self.journal.idle_replies = 0;
        self.reset_step_tries();
        self.rejections.clear();
        let why = self.view.error.take().map(|error| error.kind);
        let has_lost_page = tab != self.tab()
            || matches!(why, Some(RunErrorKind::Restarted | RunErrorKind::TabClosed | RunErrorKind::TabCrashed));
        if tab != self.tab() {
            self.tabs.forget();
            tab.into_iter().for_each(|tab| self.tabs.enter(tab, false));
        }
        match self.phase.clone() {
            Phase::Recall(pending) if has_lost_page => self.doubt(pending),
            _ if has_lost_page => self.memory.remark("The run was interrupted, and the page may have been reloaded."),
            _ if why == Some(RunErrorKind::UserPaused) => {
                self.memory.remark("The user paused, and may have changed the page.")
            }
            _ => {}
        }
        self.show_activity();
    }

    /// The address that the run last saw, by which its tab can be found after a restart.
    pub fn last_address(&self) -> &str {
        &self.tabs.address
    }

    /// The tabs that it has opened, or an earlier run of its conversation has.
    pub fn own_tabs(&self) -> &[TabId] {
        &self.tabs.opened
    }

    fn abandon_effect(&mut self) {
        self.turn += 1;
        self.observation = Observation::default();
        self.phase = match self.phase.clone() {
            Phase::Think(intent) => Phase::Look(intent),
            Phase::Perform(pending) if pending.operation.has_receipt() => Phase::Recall(pending),
            // What came of any other action can be seen on the page.
            Phase::Perform(pending) => Phase::Review(Pending { cut: Some(Cut::Unseen), ..pending }, Report::default()),
            phase => phase,
        };
    }
}
