//! Driven runs: an outside program looks at a tab and acts in it, one request at a time.
//!
//! A tab's driven run has a conversation of its own. It ends when it has been idle for a while, and the next request
//! restores it from its saved state, including its refs.

use super::{RunContext, RunJob};
use crate::jobs::Job;
use crate::{App, Platform};
use agent::{Request, Run, Served, Start};
use protocol::host::{CallError, ErrorKind};
use protocol::{ActionErrorKind, ConversationId, Labelled, Place, RunState, RunView, TabId};
use std::rc::Rc;

/// How long the debugger stays attached after a request.
const IDLE_MS: u32 = 30_000;
/// The answer's ledger entry goes first, and a program's next request often makes the save needless.
const SAVE_AFTER_MS: u32 = 100;

impl<P: Platform> App<P> {
    /// Carries out one request in `tab`, after any earlier ones for it. Dropping the future withdraws the request.
    ///
    /// `on_wait` is given the run whenever it begins to wait for the user, whose card is in the run's conversation.
    /// An action that did not happen is an `Ok`, for which [`action_error`] gives the error: its words may be a page's,
    /// so they have labels too. An `Err` holds nothing of a page.
    pub async fn drive(
        self: &Rc<Self>,
        tab: TabId,
        caller: &str,
        request: Request,
        on_wait: &dyn Fn(&RunView),
    ) -> Result<Labelled<Served>, CallError> {
        let job = self.await_idle_run(tab, caller).await?;
        let mut guard = RequestGuard { app: self, job: &job, is_open: true };
        job.run.borrow_mut().name_driver(caller);
        self.with_context(|context| self.update_run_job(&job, |run| run.ask(request, &context)));
        let mut announced = None;
        let served = loop {
            let rested = self.jobs.changed.notified();
            let served = job.run.borrow_mut().served();
            if let Some(served) = served {
                break served;
            }
            match job.state() {
                RunState::Running => {}
                RunState::Waiting => {
                    let view = job.view();
                    let asked = view.request.as_ref().map(|request| request.id);
                    if std::mem::replace(&mut announced, asked) != asked {
                        on_wait(&view);
                    }
                }
                _ => return Err(self.halted_error(&job.view(), tab).await),
            }
            rested.await;
        };
        guard.is_open = false;
        drop(guard);
        if let Some(other) = served.value.tab.filter(|other| *other != tab) {
            self.log(self.set_driven(other, Some(&job.conversation())).await);
        }
        Ok(served)
    }

    /// The tab's driven run, at a moment when it takes a request.
    async fn await_idle_run(self: &Rc<Self>, tab: TabId, caller: &str) -> Result<Rc<RunJob>, CallError> {
        loop {
            let Some(job) = self.run_in(tab) else {
                self.start_driven(tab, caller).await?;
                continue;
            };
            let rested = self.jobs.changed.notified();
            if job.run.borrow().takes_request() {
                return Ok(job);
            }
            if !job.run.borrow().is_driven() || job.state() == RunState::Waiting {
                return Err(busy());
            }
            rested.await;
            if job.state() == RunState::Cancelled {
                return Err(self.halted_error(&job.view(), tab).await);
            }
        }
    }

    /// Restores the tab's driven run or starts one, unless a run takes the tab meanwhile.
    async fn start_driven(self: &Rc<Self>, tab: TabId, caller: &str) -> Result<(), CallError> {
        let _lock = self.driven_lock.lock().await;
        if self.run_in(tab).is_some() {
            return Ok(());
        }
        let found = self.browser().map_err(unsaved)?.tab(tab).await.ok_or_else(|| no_tab(tab))?;
        if privacy::SiteRules::new(&self.platform.settings().site_rules).blocks(&found.url) {
            return Err(blocked());
        }
        let library = self.library().await.map_err(unsaved)?;
        let (run, old) = match self.last_driven(tab).await? {
            Some(job) if matches!(job.state(), RunState::Paused | RunState::Cancelled) => {
                return Err(self.halted_error(&job.view(), tab).await);
            }
            Some(job) => {
                let mut run = job.run.borrow().clone();
                run.reactivate();
                (run, job.context.borrow().clone())
            }
            None => {
                let (id, conversation) = (self.new_id(), ConversationId(self.platform.random_id()));
                let (task, now) = (self.platform.message("driven_task", &[]), self.now());
                library.begin(&conversation, &task, &Place::default(), now).await.map_err(unsaved)?;
                self.set_driven(tab, Some(&conversation)).await.map_err(unsaved)?;
                let start = Start { id, conversation, now, task, tab: Some(tab), ..Start::default() };
                (Run::driven(start), RunContext::default())
            }
        };
        let job = Rc::new(RunJob::new(run, RunContext { window: found.window_id, epoch: self.epoch.clone(), ..old }));
        job.run.borrow_mut().name_driver(caller);
        if self.run_in(tab).is_none() {
            self.add_run(&job);
            library.save_run(&job.view(), self.now()).await.map_err(unsaved)?;
        }
        Ok(())
    }

    /// The driven run that was last in `tab`, if it is paused or over and has not moved on.
    async fn last_driven(&self, tab: TabId) -> Result<Option<Rc<RunJob>>, CallError> {
        let stored = self.browser().map_err(unsaved)?.session_value(&key(tab)).await.map_err(unsaved)?;
        let Some(conversation) = stored.as_str().map(|id| ConversationId(id.to_owned())) else { return Ok(None) };
        let last = match self.run_of(&conversation) {
            Some(job) if matches!(job.state(), RunState::Running | RunState::Waiting) => None,
            Some(job) => self.until_held_run_halts(&job.id()).await.map(|_| job),
            None => self.saved_run(&conversation).await.map_err(unsaved)?.map(Rc::new),
        };
        Ok(last.filter(|job| job.is_driven() && job.tab() == Some(tab)))
    }

    async fn set_driven(&self, tab: TabId, conversation: Option<&ConversationId>) -> crate::Result<()> {
        self.browser()?.set_session_value(&key(tab), serde_json::json!(conversation)).await
    }

    /// Has an idle run wait for its next request, which aborts this, and ends the run if none comes.
    pub(super) async fn await_next_request(&self, job: &RunJob) {
        self.jobs.changed.notify_waiters();
        self.platform.sleep(SAVE_AFTER_MS).await;
        self.log(self.store.save(job).await);
        self.platform.sleep(IDLE_MS).await;
        job.run.borrow_mut().dismiss();
        self.publish_run(job);
    }

    /// Why a run that is paused or over gives no answer.
    async fn halted_error(&self, run: &RunView, tab: TabId) -> CallError {
        match run.state {
            RunState::Cancelled => {
                // A Stop between two calls refuses the next one. Once a program has been told, it may start afresh.
                self.log(self.set_driven(tab, None).await);
                CallError::new(ErrorKind::Denied, "The user stopped your work in this tab. Ask them before you go on.")
            }
            RunState::Paused => CallError::new(
                ErrorKind::Denied,
                "The user has taken this tab over. Ask them to press Resume in Shannon.",
            ),
            _ => CallError::new(
                ErrorKind::Failed,
                "The tab closed, crashed or stopped answering, or storage is full. Check the tab before you try again.",
            ),
        }
    }

    /// An idle driven run gives its tab up to a task.
    pub fn dismiss_driven(self: &Rc<Self>, tab: Option<TabId>) {
        if let Some(job) = tab.and_then(|tab| self.run_in(tab)) {
            self.update_run_job(&job, Run::dismiss);
        }
    }
}

/// Withdraws a request whose future is dropped before it is served.
struct RequestGuard<'a, P: Platform> {
    app: &'a Rc<App<P>>,
    job: &'a Rc<RunJob>,
    is_open: bool,
}

impl<P: Platform> Drop for RequestGuard<'_, P> {
    fn drop(&mut self) {
        if self.is_open {
            self.app.update_run_job(self.job, Run::withdraw);
        }
        self.app.jobs.changed.notify_waiters();
    }
}

/// The error for an action that did not happen, or `None` if it did.
pub fn action_error(served: &Served) -> Option<CallError> {
    use ActionErrorKind::*;
    let kind = match served.error? {
        Denied | Unsent | BlockedSite | ForbiddenAddress => ErrorKind::Denied,
        WrongSiteForSecret | UnencryptedForSecret | WrongFieldForValue => ErrorKind::Denied,
        NotOffered | UnknownSecret => ErrorKind::BadRequest,
        Unresponsive => ErrorKind::Timeout,
        _ => ErrorKind::Failed,
    };
    Some(CallError::new(kind, format!("The action failed: {}.", served.told.trim_end_matches('.'))))
}

fn key(tab: TabId) -> String {
    format!("driven:{tab}")
}

pub fn no_tab(tab: TabId) -> CallError {
    CallError::new(ErrorKind::NotFound, format!("There is no tab {tab}. List the tabs to find the right one."))
}

pub fn blocked() -> CallError {
    CallError::new(ErrorKind::Denied, "The user has blocked this site. They can change that in Shannon's Settings.")
}

pub fn busy() -> CallError {
    CallError::new(ErrorKind::Busy, "A task is working in this tab, or waiting for the user. Try again when it ends.")
}

fn unsaved(error: impl std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Failed, format!("Shannon could not use its storage ({error}). Free some space."))
}
