//! Going on with a workflow that failed, was stopped or was cut off.
//!
//! One that was not saved here is made again from its agent's workflow and the steps on record. That is only done if
//! all of its steps ask a model, because the records cannot show what a step did in another browser.

use super::commands::check_needs_no_browser;
use super::{FlowContext, FlowJob, bad_workflow};
use crate::{App, Platform, Result};
use assistant::workflow::{Flow, Work, card_of};
use library::Entry;
use protocol::{AssistantMessage, ErrorCode, Message, RunId, RunState, TabId, WindowId};
use std::cell::RefCell;
use std::rc::Rc;

impl<P: Platform> App<P> {
    /// The step goes on from where it stopped if it can, and is done anew if it cannot.
    pub(super) async fn resume_flow(self: &Rc<Self>, window: WindowId, card: &RunId, tab: Option<TabId>) -> Result<()> {
        let Some(job) = self.halted_flow(card).await? else { return Ok(()) };
        self.ensure_idle(&job.conversation())?;
        if let Some(id) = job.step() {
            let is_halted = |entry: &Entry| matches!(entry.state(), RunState::Paused | RunState::Failed);
            let resumed = match self.step_entry(&id).await?.filter(|entry| job.is_rebuilt || is_halted(entry)) {
                Some(Entry::Message(_)) => {
                    // A rebuilt step's model may have been changed since, to get past the failure.
                    let choice = match job.flow.borrow().work(&[], &[], 0) {
                        Ok(Work::Ask { choice, .. }) if job.is_rebuilt => Some(choice),
                        _ => None,
                    };
                    self.retry(window, &id, choice).await
                }
                Some(Entry::Run(_)) => self.resume_run(&id, window).await,
                None => Ok(()),
            };
            if !resumed.as_ref().is_err_and(|error| matches!(error.kind, ErrorCode::NotFound | ErrorCode::NoSuchRun)) {
                resumed?;
            }
            if self.step_entry(&id).await?.is_none_or(|entry| is_halted(&entry) || entry.state() == RunState::Cancelled)
            {
                job.flow.borrow_mut().abandon_step();
            }
        }
        if job.flow.borrow().lacks_page() {
            job.context.replace(FlowContext { window, epoch: self.epoch.clone(), tab });
        }
        self.continue_flow(&job, window).await
    }

    /// Does `resume`, which restarts `entry`. If a workflow has halted at that entry, its later steps follow.
    pub(crate) async fn with_later_steps(
        self: &Rc<Self>,
        window: WindowId,
        entry: &RunId,
        resume: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        // The step itself goes on even if its workflow cannot.
        let halted = match card_of(entry) {
            Some(card) => self.halted_flow(&card).await.unwrap_or_default(),
            None => None,
        };
        resume.await?;
        match halted.filter(|job| job.step().as_ref() == Some(entry)) {
            Some(job) => self.continue_flow(&job, window).await,
            None => Ok(()),
        }
    }

    /// `None` if it is running or done.
    async fn halted_flow(&self, id: &RunId) -> Result<Option<Rc<FlowJob>>> {
        if self.jobs.get::<FlowJob>(id).is_some() {
            return Ok(None);
        }
        if let Some(job) = self.store.find::<FlowJob>(&id.0).await? {
            return Ok(Some(Rc::new(job)));
        }
        let card = match self.message(id).await? {
            Message::Workflow(card, _) if card.state != RunState::Done => card,
            _ => return Ok(None),
        };
        let flow = RefCell::new(self.rebuild_flow(&card).await?);
        Ok(Some(Rc::new(FlowJob { flow, is_rebuilt: true, ..FlowJob::default() })))
    }

    async fn rebuild_flow(&self, card: &AssistantMessage) -> Result<Flow> {
        let no_agent = || bad_workflow("No agent began it. Resume it in the extension that did, or run it again.");
        let no_workflow = || bad_workflow("Its agent is gone, or no longer has a workflow. Ask again with another.");
        let question = self.question(card.question.as_ref().ok_or_else(no_agent)?).await?;
        let mut flow = self.flow_for(&question, card).await?.ok_or_else(no_workflow)?;
        check_needs_no_browser(&flow)?;
        let (library, mut messages) = (self.library().await?, Vec::new());
        for later in library.entries_after(&card.conversation, &card.id).await? {
            if card_of(&later).as_ref() == Some(&card.id)
                && let Some(Entry::Message(message)) = library.entry(&later).await?
            {
                messages.push(message);
            }
        }
        flow.restore_from_messages(&messages);
        Ok(flow)
    }
}
