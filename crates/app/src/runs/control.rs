//! What the user and the browser do to a run from outside, and waiting for a run to halt.

use super::{RunContext, RunJob, Trigger};
use crate::jobs::Job;
use crate::{App, Platform, Result, checked};
use agent::{Context, PageRequest, Ruling, Run};
use privacy::{Site, SiteRules};
use protocol::{
    Allowance, Approval, ErrorCode, Event, MAX_TASK_CHARS, Need, RunErrorKind, RunId, RunState, RunView, TabId,
    UserReply, WindowId,
};
use std::rc::Rc;

impl<P: Platform> App<P> {
    /// Changes a run from outside. Whatever it was doing is dropped at once, which aborts a model call.
    pub fn steer(self: &Rc<Self>, id: &RunId, change: impl FnOnce(&mut Run)) -> Result<()> {
        self.update_run_job(&self.run(id).ok_or(ErrorCode::NoSuchRun)?, change);
        Ok(())
    }

    pub(crate) fn update_run_job(self: &Rc<Self>, job: &Rc<RunJob>, change: impl FnOnce(&mut Run)) {
        let turn = job.run.borrow().turn();
        change(&mut job.run.borrow_mut());
        if job.run.borrow().turn() != turn {
            self.launch_run(job);
        }
    }

    pub fn tab_closed(self: &Rc<Self>, tab: TabId) {
        self.runs().iter().for_each(|job| self.update_run_job(job, |run| run.handle_tab_closed(tab)));
    }

    pub fn interrupt_tab(self: &Rc<Self>, tab: TabId, why: RunErrorKind) {
        self.run_in(tab).inspect(|job| self.update_run_job(job, |run| run.interrupt(why)));
    }

    /// Checks a request of the run's page. `None` is for a navigation to where the run may not go.
    pub fn screen_request(
        self: &Rc<Self>,
        job: &Rc<RunJob>,
        request: &PageRequest,
        is_top_frame: bool,
    ) -> Option<Ruling> {
        let admits = if is_top_frame { Run::admits } else { Run::may_load_unprompted };
        let mut ruling = None;
        self.with_context(|context| {
            if !request.is_navigation || admits(&job.run.borrow(), &request.url, &context) {
                self.update_run_job(job, |run| ruling = Some(run.screen(request, &context)));
            }
        });
        ruling
    }

    /// Stops a run, if this process holds it, and waits until that is saved.
    pub(crate) async fn end_run(self: &Rc<Self>, id: &RunId) {
        let Some(job) = self.run(id) else { return };
        self.jobs.set_task(&*job, None);
        job.run.borrow_mut().stop();
        self.publish_run(&job);
        self.record_halt(&job).await;
    }

    pub(crate) async fn resume_run(self: &Rc<Self>, id: &RunId, window: WindowId) -> Result<()> {
        let browser = self.browser()?;
        let job = match self.run(id) {
            Some(job) => job,
            None => {
                let conversation = self.clients.conversation_in(window).ok_or(ErrorCode::NoSuchRun)?;
                Rc::new(self.saved_run(&conversation).await?.filter(|job| job.id() == *id).ok_or(ErrorCode::NoSuchRun)?)
            }
        };
        if !job.run.borrow().can_resume() {
            return Ok(());
        }
        if let Some(replay) = job.view().replay.filter(|_| job.state() == RunState::Failed) {
            self.refresh_replay(&replay.routine, |routine| job.run.borrow_mut().adopt(routine)).await?;
        }
        self.store.allow_site_retries(id, None).await?;
        let is_same_epoch = job.context.borrow().epoch == self.epoch;
        let tab = match job.tab() {
            Some(tab) if is_same_epoch && browser.tab(tab).await.is_some() => Some(tab),
            _ => self.find_tab_again(&job, window).await,
        };
        if tab.is_some_and(|tab| self.is_tab_held_by_other(tab, &job)) {
            return Err(ErrorCode::Busy.into());
        }
        let why = job.view().error.map(|error| error.kind);
        if let (Some(tab), Some(RunErrorKind::TabCrashed)) = (tab, why) {
            browser.reload_tab(tab).await;
        }
        let mut old = job.context.take();
        // The user has taken it over, so its tab is theirs.
        if matches!(old.trigger, Trigger::Scheduled(_)) {
            old.trigger = Trigger::Asked;
        }
        old.without_debugger |= matches!(why, Some(RunErrorKind::DebuggerCancelled | RunErrorKind::RequestReleased));
        job.context.replace(RunContext { window, epoch: self.epoch.clone(), ..old });
        if self.run(id).is_none() {
            self.jobs.insert(&job);
        }
        self.update_run_job(&job, |run| run.resume(tab));
        Ok(())
    }

    /// A free tab at the address that the run last saw, opened anew if need be.
    async fn find_tab_again(&self, job: &RunJob, window: WindowId) -> Option<TabId> {
        let (browser, address) = (self.platform.browser()?, job.run.borrow().last_address().to_owned());
        Site::of_address(&address)
            .filter(|_| !SiteRules::new(&self.platform.settings().site_rules).blocks(&address))?;
        match browser.tabs().await.ok()?.into_iter().find(|tab| tab.url == address && self.run_in(tab.id).is_none()) {
            Some(tab) => Some(tab.id),
            None => Some(browser.open_tab(&address, Some(window), true).await.ok()?.id),
        }
    }

    pub(crate) async fn reply_to_run(self: &Rc<Self>, id: &RunId, request: u32, reply: UserReply) -> Result<()> {
        let take_reply = P::run_handlers().await.reply;
        let (browser, job) = (self.browser()?, self.run(id).ok_or(ErrorCode::NoSuchRun)?);
        let asked = job.view().request.filter(|asked| asked.id == request).map(|asked| asked.need);
        match (&reply, asked) {
            (UserReply::Text(text), _) => drop(checked(text, MAX_TASK_CHARS, ErrorCode::TaskTooLong)?),
            (UserReply::AllowAlways, Some(Need::Approval(Approval { site, risk, .. })))
                if risk.can_be_allowed_always() =>
            {
                browser.allow_always(Allowance { site, risk }).await?;
            }
            (UserReply::AllowForTask, Some(Need::Approval(approval))) if let Some(replay) = job.view().replay => {
                self.approve_routine(&replay.routine, approval.risk).await?;
                self.announce_routines().await;
            }
            _ => {}
        }
        self.with_context(|context| self.update_run_job(&job, |run| take_reply(run, request, &reply, &context)));
        Ok(())
    }

    /// Takes the offer to keep a run's repairs off its card.
    pub(crate) async fn clear_repairs(&self, mut view: RunView) -> Result<()> {
        let job = match self.run(&view.id) {
            Some(job) => Some(job),
            None => self.saved_run(&view.conversation).await?.filter(|job| job.id() == view.id).map(Rc::new),
        };
        if let Some(job) = job {
            job.run.borrow_mut().take_repairs();
            self.store.save(&*job).await?;
            view = job.view();
        }
        view.replay.iter_mut().for_each(|replay| replay.repairs.clear());
        self.library().await?.save_run(&view, self.now()).await?;
        self.clients.send_watchers(&view.conversation.clone(), &Event::Run(Box::new(view)));
        Ok(())
    }

    /// Resolves when the run is over or paused. Waiting does not keep the process awake.
    pub async fn until_run_halts(&self, id: &RunId) -> Result<RunView> {
        match self.until_held_run_halts(id).await {
            Some(view) => Ok(view),
            None => Ok(self.find_run(id).await?.ok_or(ErrorCode::NoSuchRun)?),
        }
    }

    /// [`Self::until_run_halts`] for a run in the registry. A batch's row also halts when it is uncertain.
    pub(crate) async fn until_held_run_halts(&self, id: &RunId) -> Option<RunView> {
        let job = self.run(id)?;
        // One that is over leaves the registry only once it has been saved.
        self.jobs.until(|| job.state() == RunState::Paused || self.run(id).is_none() || job.is_uncertain_row()).await;
        Some(job.view())
    }

    pub(super) fn with_context<T>(&self, work: impl FnOnce(Context<'_>) -> T) -> T {
        let (settings, secrets, now) = (&self.platform.settings(), &self.platform.secrets(), self.now());
        let today = text::dates::day_of(now, self.platform.browser().map_or(0, |browser| browser.utc_offset(now)));
        work(Context {
            settings,
            secrets,
            has_cloud: false,
            takes_images: false,
            plans_on_device: false,
            today,
            nonce: "",
        })
    }
}
