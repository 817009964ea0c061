//! Jobs: work that goes on without a client, is saved as it goes, and is resumed by the next process.
//!
//! Each kind implements [`Job`] and is listed in [`for_each_kind`]. Whatever concerns all jobs is written here, once.

mod diff;
mod registry;
mod store;

pub use registry::Registry;
pub(crate) use store::removal;
pub use store::{JobStore, Saved, StateChange, StateStore, Status};

use crate::chat::TurnJob;
use crate::{Activity, App, Platform, Result, RunJob, TabUse};
use futures::future::{AbortHandle, Abortable};
use library::Entry;
use protocol::{ConversationId, ErrorCode, RunId, RunState};
use std::any::Any;
use std::rc::Rc;

/// Evaluates `$body` with `$kind` standing for each kind of job. A kind comes before those that it starts.
macro_rules! for_each_kind {
    ($kind:ident => $body:expr) => {
        for_each_kind!($kind => $body;
            crate::batches::BatchJob, crate::workflows::FlowJob, RunJob, TurnJob, crate::watches::WatchJob,
            crate::site_requests::SiteRequestJob)
    };
    ($kind:ident => $body:expr; $($each:ty),*) => {
        $({
            type $kind = $each;
            $body;
        })*
    };
}

pub trait Job: Any {
    /// That of its entry in its conversation.
    fn id(&self) -> RunId;
    /// `None` if it only serves another job, or a program.
    fn shown_in(&self) -> Option<ConversationId>;
    /// Its entries as they are now, which may be ahead of their records.
    fn entries(&self) -> Vec<Entry>;
    /// Whether nothing else may begin in its conversation.
    fn is_busy(&self, jobs: &Registry) -> bool;
    /// Whether it is busy, and does not wait for the user.
    fn is_working(&self, jobs: &Registry) -> bool {
        self.is_busy(jobs)
    }

    /// Whether a new panel should open on it.
    fn wants_showing(&self) -> bool {
        true
    }

    /// Restores those that the previous process left unfinished. One from another epoch waits for the user, who may no
    /// longer want it.
    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()>
    where
        Self: Sized;

    /// Ends the one with this id as cancelled or paused, and keeps what it has done. Gives whether there is one.
    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, state: RunState) -> Result<bool>
    where
        Self: Sized;

    /// Drops those of these conversations whose entries have been deleted, since what is saved of them holds text.
    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()>
    where
        Self: Sized;

    /// The conversations of those that are not in the registry, and that the next panel should show.
    async fn awaiting_user<P: Platform>(_: &App<P>) -> Vec<ConversationId>
    where
        Self: Sized,
    {
        Vec::new()
    }
}

/// The server outlives a task's panic, and the job would otherwise keep its conversation busy.
struct RemoveOnPanic<'a>(&'a Registry, &'a dyn Job);

impl Drop for RemoveOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.remove(self.1);
        }
    }
}

impl<P: Platform> App<P> {
    /// Does `work` as the one task of a job in the registry. The task before is dropped at once.
    pub(crate) fn launch<J: Job>(self: &Rc<Self>, job: &Rc<J>, work: impl AsyncFnOnce(&Rc<Self>, &Rc<J>) + 'static) {
        let (handle, registration) = AbortHandle::new_pair();
        if self.jobs.set_task(&**job, Some(handle)) {
            let job = Rc::clone(job);
            self.spawn(async move |app| {
                let _guard = RemoveOnPanic(&app.jobs, &*job);
                let work = async {
                    app.jobs.until_restored().await;
                    work(app, &job).await;
                };
                Abortable::new(work, registration).await.unwrap_or(());
            });
        }
    }

    /// No job begins work before all are restored, since one may wait for another or share its tab.
    pub(crate) async fn restore_jobs(self: &Rc<Self>) {
        self.jobs.set_restoring(true);
        for_each_kind!(Kind => self.log(Kind::restore(self).await));
        self.log(self.finish_deletion().await);
        self.jobs.set_restoring(false);
        self.release_unused().await;
    }

    pub(crate) async fn stop(self: &Rc<Self>, id: &RunId) -> Result<()> {
        self.halt(id, RunState::Cancelled).await
    }

    /// Cancels or pauses every job, apart from the runs that the user has paused.
    pub async fn halt_all(self: &Rc<Self>, state: RunState) {
        // Runs stop before anything is awaited, so that no further input is sent.
        self.cancel_batches();
        for job in self.runs().iter().filter(|job| job.state() != RunState::Paused) {
            self.update_run_job(job, agent::Run::stop);
        }
        // So do answers, since a slow command may hold the lock while they send more prompts.
        for job in self.jobs.of_kind::<TurnJob>().iter().filter(|job| job.is_busy(&self.jobs)) {
            self.log(TurnJob::halt(self, &job.id(), state).await);
        }
        let _lock = self.command_lock.lock().await;
        for job in self.jobs.all() {
            if job.is_busy(&self.jobs) {
                self.log(self.halt(&job.id(), state).await);
            }
        }
    }

    async fn halt(self: &Rc<Self>, id: &RunId, state: RunState) -> Result<()> {
        for_each_kind!(Kind => if Kind::halt(self, id, state).await? {
            return Ok(());
        });
        Err(ErrorCode::NoSuchRun.into())
    }

    pub(crate) async fn discard_deleted_jobs(self: &Rc<Self>, conversations: &[ConversationId]) -> Result<()> {
        for_each_kind!(Kind => Kind::discard_deleted(self, conversations).await?);
        self.release_unused().await;
        Ok(())
    }

    /// Whether a job is of one of these conversations, and it or its conversation has been deleted.
    pub(crate) async fn is_job_deleted(&self, job: &dyn Job, conversations: &[ConversationId]) -> Result<bool> {
        let Some(conversation) = job.shown_in().filter(|id| conversations.contains(id)) else { return Ok(false) };
        self.is_deleted(&[&job.id().0, &conversation.0]).await
    }

    /// [`Job::discard_deleted`] for a kind that is saved under its id, with nothing beside it.
    pub(crate) async fn discard_deleted_of<J: Job + Saved>(&self, conversations: &[ConversationId]) -> Result<()> {
        let saved = self.store.list::<J>(&Status::ALL, "").await?.into_iter().map(Rc::new);
        for job in self.jobs.of_kind::<J>().into_iter().chain(saved) {
            if self.is_job_deleted(&*job, conversations).await? {
                self.jobs.cancel(&*job);
                self.store.forget::<J>(&job.key()).await?;
            }
        }
        Ok(())
    }

    /// The conversations that have an unfinished job, that of the latest job first.
    pub(crate) async fn unfinished_conversations(&self) -> Vec<ConversationId> {
        let mut conversations: Vec<_> =
            self.jobs.all().iter().rev().filter(|job| job.wants_showing()).filter_map(|job| job.shown_in()).collect();
        for_each_kind!(Kind => conversations.extend(Kind::awaiting_user(self).await));
        conversations
    }

    /// One thing at a time is under way in a conversation.
    pub(crate) fn ensure_idle(&self, id: &ConversationId) -> Result<()> {
        let is_busy = self.jobs.in_conversation(id).iter().any(|job| job.is_busy(&self.jobs));
        if is_busy { Err(ErrorCode::StillAnswering.into()) } else { Ok(()) }
    }

    /// Resolves once the answer or the workflow with this id has ended, and its clients have been told.
    pub async fn until_ended(&self, id: &RunId) {
        self.jobs.until(|| self.jobs.all().iter().all(|job| job.id() != *id || !job.is_busy(&self.jobs))).await;
    }

    pub async fn until_idle(&self) {
        self.jobs.until(|| self.jobs.all().iter().all(|job| !job.is_busy(&self.jobs))).await;
    }

    /// Tells the browser which tabs and held requests are still needed, and whether anything works.
    pub async fn release_unused(&self) {
        let Some(browser) = self.platform.browser() else { return };
        let batch_tabs = self.working_batch_tabs();
        let use_of = |tab| match self.run_in(tab).map(|job| job.state()) {
            _ if batch_tabs.contains(&Some(tab)) => TabUse::Working,
            Some(RunState::Running) => TabUse::Working,
            Some(_) => TabUse::Waiting,
            None => TabUse::Free,
        };
        let activity = Activity {
            is_acting: !batch_tabs.is_empty() || self.jobs.has_busy::<RunJob>(None),
            is_working: self.jobs.all().iter().any(|job| job.is_working(&self.jobs)),
            use_of: &use_of,
            is_awaited: &|request| self.runs().iter().any(|job| job.holds_request(request)),
        };
        browser.follow_activity(activity).await;
    }
}
