//! Beginning, restoring, stopping and resuming a flow. Each of these, and the start of a step, holds the turnstile.

use super::{Job, Setting, saving};
use crate::commands::CommandError;
use crate::store::library;
use crate::worker::{Worker, log};
use assistant::workflow::{Flow, card_of};
use library::{Entry, StoreError};
use protocol::{ErrorCode, RunId, RunState, TabId, WindowId};
use std::cell::RefCell;
use std::rc::Rc;

impl Worker {
    pub async fn begin_workflow(
        self: &Rc<Self>,
        flow: Flow,
        window: WindowId,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let setting = RefCell::new(Setting { window, epoch: self.runs.epoch.clone(), tab });
        let job = Rc::new(Job { flow: RefCell::new(flow), setting, task: RefCell::default() });
        self.carry_on(&job, window).await
    }

    /// Takes up the flows of the worker before. After a restart they wait for the user, who may no longer want them.
    pub async fn restore_workflows(self: &Rc<Self>) {
        for job in saving::all(saving::RUNNING).await.unwrap_or_default() {
            if job.setting.borrow().epoch == self.runs.epoch {
                self.launch_workflow(&Rc::new(job));
            } else {
                job.flow.borrow_mut().halt(RunState::Paused);
                log(self.keep_workflow(&job).await);
            }
        }
    }

    /// Whether a workflow is under way that does not wait for the user.
    pub fn has_working_workflow(&self) -> bool {
        let is_waiting = |id: RunId| self.runs.get(&id).is_some_and(|slot| slot.state() == RunState::Waiting);
        self.workflows.running().iter().any(|job| !job.entry().is_some_and(is_waiting))
    }

    /// For the `stop-agent` shortcut. One that is between steps or reads its page has no step to be stopped by.
    pub async fn stop_workflows(self: &Rc<Self>) {
        let _turn = self.command_lock.lock().await;
        while let Some(job) = self.workflows.running().pop() {
            log(self.stop_workflow(&job.card().id).await);
        }
    }

    /// Stops its step too.
    pub async fn stop_workflow(self: &Rc<Self>, card: &RunId) -> Result<(), CommandError> {
        let job = self.workflows.get(card).ok_or(ErrorCode::NoSuchRun)?;
        self.workflows.remove(card);
        job.flow.borrow_mut().halt(RunState::Cancelled);
        if let Some(id) = job.entry() {
            match self.chats.get(&id) {
                Some(answer) => self.stop_chat(&answer).await,
                None => log(self.retire_run(&id).await),
            }
        }
        let kept = self.keep_workflow(&job).await;
        self.publish_message(job.card());
        self.tidy().await;
        Ok(kept?)
    }

    /// The step goes on from where it stopped if it can, and is done anew if it cannot.
    pub(super) async fn resume_workflow(
        self: &Rc<Self>,
        window: WindowId,
        card: &RunId,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let Some(job) = self.halted_workflow(card).await? else { return Ok(()) };
        self.ensure_idle(&job.card().conversation).await?;
        if let Some(id) = job.entry() {
            let is_halted = |entry: &Entry| matches!(entry.state(), RunState::Paused | RunState::Failed);
            let revived = match self.step_entry(&id).await?.filter(is_halted) {
                Some(Entry::Message(_)) => self.retry(window, &id, None).await,
                Some(Entry::Run(_)) => self.resume(&id, window).await,
                None => Ok(()),
            };
            if !revived
                .as_ref()
                .is_err_and(|refused| matches!(refused.kind, ErrorCode::NotFound | ErrorCode::NoSuchRun))
            {
                revived?;
            }
            let entry = self.step_entry(&id).await?;
            if entry.is_none_or(|entry| is_halted(&entry) || entry.state() == RunState::Cancelled) {
                job.flow.borrow_mut().abandon_step();
            }
        }
        if job.flow.borrow().lacks_page() {
            job.setting.replace(Setting { window, epoch: self.runs.epoch.clone(), tab });
        }
        self.carry_on(&job, window).await
    }

    /// Lets a workflow go on with its step, which the user has just retried or resumed by itself.
    pub async fn follow_step(self: &Rc<Self>, window: WindowId, entry: &RunId) -> Result<(), CommandError> {
        let Some(card) = card_of(entry) else { return Ok(()) };
        match self.halted_workflow(&card).await {
            Ok(Some(job)) if job.entry().as_ref() == Some(entry) => self.carry_on(&job, window).await,
            // The step itself goes on in any case.
            _ => Ok(()),
        }
    }

    /// Drops the flows whose cards are no longer in the library, since they hold a copy of their results.
    pub async fn drop_deleted_workflows(&self) -> Result<(), CommandError> {
        let library = library().await?;
        for shelf in [saving::RUNNING, saving::HALTED] {
            for job in saving::all(shelf).await? {
                let card = job.card().id;
                if library.entry(&card).await?.is_none() {
                    self.workflows.remove(&card);
                    saving::forget(&card).await?;
                }
            }
        }
        Ok(())
    }

    /// The card goes first, so that a flow is never forgotten while its card still says that it runs.
    pub(super) async fn keep_workflow(&self, job: &Job) -> Result<(), StoreError> {
        library().await?.save_message(&job.card(), chrome::now()).await?;
        saving::save(job).await
    }

    /// `None` if it is running or has just finished.
    async fn halted_workflow(&self, card: &RunId) -> Result<Option<Rc<Job>>, CommandError> {
        if let Some(job) = self.workflows.get(card) {
            return Ok(Some(job).filter(|job| !matches!(job.card().state, RunState::Running | RunState::Done)));
        }
        Ok(Some(Rc::new(saving::find(card).await?.ok_or(ErrorCode::NoSuchRun)?)))
    }

    async fn carry_on(self: &Rc<Self>, job: &Rc<Job>, window: WindowId) -> Result<(), CommandError> {
        self.workflows.remove(&job.card().id);
        let old = job.setting.take();
        // A restart gives the tab's id to some other tab.
        let tab = old.tab.filter(|_| old.epoch == self.runs.epoch);
        job.setting.replace(Setting { window, epoch: self.runs.epoch.clone(), tab });
        job.flow.borrow_mut().resume();
        self.keep_workflow(job).await?;
        self.publish_message(job.card());
        self.launch_workflow(job);
        Ok(())
    }
}
