//! The loop that has a run's effects carried out, saving the run before each.

use super::{RunJob, Trigger};
use crate::jobs::Job;
use crate::{App, Browser, Platform, Result, TabError};
use agent::page::{Page, TabInfo};
use agent::{Context, Effect, Operation, Outcome};
use assistant::Models;
use hybrid_client::Route;
use protocol::{
    ActionError, ActionErrorKind, Activity, BrowserTab, CommandError, Event, Need, RunErrorKind, RunState, TabId,
    UserRequest,
};
use std::rc::Rc;

/// How much of a task names the group of its tabs.
const GROUP_CHARS: usize = 24;
const PROGRESS_MS: u32 = 250;
/// A look or a model call that takes less than this needs no save of its own.
const SAVE_DELAY_MS: u32 = 80;

impl<P: Platform> App<P> {
    /// Drops the effect under way, if any, and goes on from the run's present state.
    pub(super) fn launch_run(self: &Rc<Self>, job: &Rc<RunJob>) {
        self.launch(job, async |app, job| {
            if let Some(browser) = app.platform.browser() {
                app.awake(async { (P::run_handlers().await.work)(app, job, browser).await }).await;
            }
        });
    }

    pub(crate) async fn work_on_run(self: &Rc<Self>, job: &Rc<RunJob>, browser: &dyn Browser) {
        self.publish_run(job);
        if job.is_notified.get() != Some(false) || !job.is_driven() {
            self.update_notifications();
        }
        self.release_unused().await;
        while job.state() == RunState::Running {
            let (turn, tab, steps) = (job.run.borrow().turn(), job.tab(), job.run.borrow().view().steps.len());
            if tab.is_some_and(|tab| self.is_tab_held_by_other(tab, job)) {
                // It fell back to a tab that another run has taken since.
                job.run.borrow_mut().interrupt(RunErrorKind::TabClosed);
                self.publish_run(job);
                break;
            }
            if job.run.borrow().is_idle() {
                self.await_next_request(job).await;
                continue;
            }
            let Some(effect) = self.next_effect(job) else {
                self.publish_run(job);
                break;
            };
            let own_tabs = job.run.borrow().own_tabs().len();
            let is_slow = matches!(effect, Effect::Think(_));
            match (self.save_and_perform(job, effect, browser).await, tab) {
                (Ok(outcome), _) => self.with_context(|context| job.run.borrow_mut().advance(turn, outcome, &context)),
                (Err(TabError::Closed), Some(tab)) => job.run.borrow_mut().handle_tab_closed(tab),
                (Err(TabError::Crashed), _) => job.run.borrow_mut().interrupt(RunErrorKind::TabCrashed),
                (Err(_), _) => job.run.borrow_mut().interrupt(RunErrorKind::Unresponsive),
            }
            if job.run.borrow().own_tabs().len() > own_tabs && !job.is_driven() {
                let (own, title) =
                    (job.run.borrow().own_tabs().to_vec(), protocol::clip(&job.view().task, GROUP_CHARS));
                browser.group_tabs(&own, job.window(), &title).await;
            }
            if job.tab() != tab {
                self.release_unused().await;
            }
            let run = job.run.borrow();
            let has_progressed = is_slow || run.needs_model_call() || run.view().steps.len() != steps;
            if job.state() != RunState::Running || (has_progressed && run.is_driven()) {
                self.publish_run(job);
            } else if has_progressed {
                self.publish_progress(job);
            }
        }
        self.record_halt(job).await;
    }

    /// Drawing the card takes time from the page, so steps that follow fast on each other are published together.
    fn publish_progress(self: &Rc<Self>, job: &Rc<RunJob>) {
        if job.recent_progress.replace(Some(true)).is_some() {
            return;
        }
        let job = Rc::clone(job);
        self.spawn(async move |app| {
            while job.recent_progress.replace(Some(false)) == Some(true) && job.state() == RunState::Running {
                app.publish_run(&job);
                app.platform.sleep(PROGRESS_MS).await;
            }
            job.recent_progress.set(None);
        });
    }

    /// Saves a run that has stopped working, and releases what it held.
    pub(super) async fn record_halt(self: &Rc<Self>, job: &Rc<RunJob>) {
        let Some(browser) = self.platform.browser() else { return };
        let mut view = job.view();
        let condition = job.context.borrow().then_watch.clone().filter(|_| view.state == RunState::Done);
        // Before the run's end is saved, so that a kill cannot come between the two.
        if let Some(condition) = condition
            && let Err(error) = self.watch_after(&view, &condition, job.tab()).await
        {
            let title = self.platform.message("refusal_bad_watch", &[]);
            self.notify_of_result(&view.conversation, &title, &error.detail).await;
            self.clients.send_watchers(&view.conversation, &error.event());
        }
        // A page's own requests are no part of what can be exported.
        if let Some(UserRequest { need: Need::Approval(card), .. }) = &mut view.request {
            card.details.requests.clear();
        }
        let recorded = async {
            if job.batch().is_some() { Ok(()) } else { self.library().await?.save_run(&view, self.now()).await }
        };
        let (saved, recorded, ()) = futures::join!(self.store.save(&**job), recorded, self.release_unused());
        if let Err(error) = saved.and(recorded) {
            self.clients.send_watchers(&view.conversation, &CommandError::from(error).event());
        }
        if job.state().is_over() {
            self.log(self.store.forget_answered_site_requests(&view.id).await);
            self.jobs.remove(&**job);
            if job.is_notified.get() != Some(false) {
                browser.clear_notification(&view.id.0).await;
            }
            if let Trigger::Scheduled(tab) = job.trigger() {
                self.spawn(async move |app| app.finish_scheduled(&view, tab).await);
            }
        }
        self.jobs.changed.notify_waiters();
        self.update_notifications();
        // A waiting run keeps the debugger only while its last input could still make the page write.
        if let Some(ms @ 1..) = job.tab().map(|tab| browser.timers_left(tab)) {
            self.spawn(async move |app| {
                app.platform.sleep(ms + 1).await;
                app.release_unused().await;
            });
        }
    }

    pub(super) fn publish_run(&self, job: &RunJob) {
        let run = job.run.borrow();
        let is_unchanged = || job.published.replace(Some(job.view())).as_ref() == Some(run.view());
        if run.is_driven() && (run.is_view_request() || is_unchanged()) {
            return;
        }
        self.run_changed.notify_waiters();
        let has_card = job.has_card();
        if job.is_shown.replace(has_card) || has_card {
            let event =
                if has_card { Event::Run(Box::new(job.view())) } else { Event::Removed { entries: vec![job.id()] } };
            self.clients.send_watchers(&job.conversation(), &event);
        }
    }

    /// A card that came after a part of the answer would wipe that out.
    pub(super) fn flush_progress(&self, job: &RunJob) {
        if job.recent_progress.get() == Some(true) {
            job.recent_progress.set(Some(false));
            self.publish_run(job);
        }
    }

    fn next_effect(&self, job: &RunJob) -> Option<Effect> {
        let sources = Some(job.run.borrow()).filter(|run| run.needs_model_call()).map(|run| run.view().sources.clone());
        let abilities = sources.as_ref().map(|sources| self.platform.models().abilities(sources)).unwrap_or_default();
        let plans_on_device =
            sources.is_some_and(|sources| abilities.device_first && self.planner(&sources) == Route::Auto);
        let (has_cloud, takes_images, nonce) = (abilities.cloud, abilities.images, &self.nonce());
        self.with_context(|context| {
            job.run.borrow_mut().effect(&Context { has_cloud, takes_images, plans_on_device, nonce, ..context })
        })
    }

    /// An action must be saved as started before it is done. Any other effect is safe to repeat, so the save need
    /// not hold it up.
    async fn save_and_perform(
        self: &Rc<Self>,
        job: &Rc<RunJob>,
        effect: Effect,
        browser: &dyn Browser,
    ) -> Result<Outcome, TabError> {
        match &effect {
            Effect::Perform(_) | Effect::Release { .. } => {
                job.saves.update(|saves| saves + 1);
                if self.store.save(&**job).await.is_err() {
                    return Ok(Outcome::Interrupted(RunErrorKind::StorageFull));
                }
            }
            // A program's look changes nothing, and its answer would queue behind the write.
            Effect::Look { .. } if job.is_driven() => {}
            // The save for the action itself follows at once.
            Effect::Inspect { .. } => {}
            _ => self.save_soon(job),
        }
        if let Some(tab) = job.tab() {
            let is_wanted = self.platform.settings().trusted_input && !job.context.borrow().without_debugger;
            // A question that the first look answers never brings up Chrome's debugging bar.
            let is_acting = !matches!(job.run.borrow().view().activity, Some(Activity::Looking | Activity::Planning));
            browser.prepare_tab(tab, is_wanted, is_acting).await;
        }
        let file = match &effect {
            Effect::Perform(order) => match &order.operation {
                Operation::Switch(tab) | Operation::Close(tab) if self.is_tab_held_by_other(*tab, job) => {
                    let error = ActionError::new(ActionErrorKind::Failed, "another task is working in that tab");
                    return Ok(Outcome::Performed(Err(error)));
                }
                Operation::Upload { file, .. } => self.attached_file(job, file).await,
                _ => None,
            },
            _ => None,
        };
        match effect {
            Effect::Look { tab } => self.look(job, tab, browser).await,
            Effect::Think(request) => Ok(self.call_model(job, *request).await),
            effect => browser.perform(effect, job.window(), file).await,
        }
    }

    fn save_soon(self: &Rc<Self>, job: &Rc<RunJob>) {
        let (job, saves) = (Rc::clone(job), job.saves.get());
        self.spawn(async move |app| {
            app.platform.sleep(SAVE_DELAY_MS).await;
            // A run that has halted was saved then, and may have been deleted since.
            if job.saves.get() == saves && job.state() == RunState::Running {
                app.log(app.store.save(&*job).await);
            }
        });
    }

    async fn look(&self, job: &Rc<RunJob>, tab: Option<TabId>, browser: &dyn Browser) -> Result<Outcome, TabError> {
        self.bring_files(job, browser).await;
        let page = async {
            let Some(tab) = tab else { return Ok(Page::unreadable("about:blank", "")) };
            let (is_before_start_page, depth) =
                (job.run.borrow().is_before_start_page(), job.run.borrow().depth_of_look());
            let unread = if is_before_start_page { browser.unread_page(tab).await } else { None };
            match unread.filter(|page| !job.run.borrow().starts_at(&page.url)) {
                Some(page) => Ok(page),
                None => {
                    let mut page = browser.look(tab, depth).await?;
                    if page.is_pdf {
                        self.show_pdf(job, tab, &mut page, browser).await;
                    }
                    Ok::<_, TabError>(page)
                }
            }
        };
        let (page, open) = futures::join!(page, browser.tabs());
        let is_near = |tab: &BrowserTab| {
            tab.window_id == job.window()
                || tab.opener_tab_id.is_some_and(|opener| Some(opener) == job.tab())
                || browser.has_used(tab.id)
        };
        let free =
            open.unwrap_or_default().into_iter().filter(|tab| is_near(tab) && !self.is_tab_held_by_other(tab.id, job));
        let tabs = free.map(|tab| TabInfo { id: tab.id, opener: tab.opener_tab_id, url: tab.url, title: tab.title });
        Ok(Outcome::Seen { page: Box::new(page?), tabs: tabs.collect() })
    }
}
