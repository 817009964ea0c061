//! What a watch or a scheduled task does when its time has come.

use super::{Plan, WatchJob};
use crate::jobs::Job;
use crate::routines::Scheduled;
use crate::{App, Browser, Platform};
use agent::page::Page;
use assistant::Models;
use hybrid_client::{Call, Draft};
use privacy::{Site, SiteRules};
use protocol::bridge::Turn;
use protocol::{Labelled, Millis, Purpose, RunState, Spent, TabId};
use std::rc::Rc;

const MINUTE: Millis = 60_000;
/// The wait between checks is this share of a watch's age, within bounds. Chrome's alarms allow no less than 30 seconds.
const AGE_SHARE: Millis = 20;
const WAITS: (Millis, Millis) = (MINUTE / 2, 15 * MINUTE);
const LOAD_MS: u32 = 30_000;
const POLL_MS: u32 = 200;
/// How long a page that has loaded gets to draw what it fetches.
const DRAW_MS: u32 = 1_500;
/// After this many checks in a row have come to nothing, the user is told. The watch goes on.
const REPORTED_FAILURES: u32 = 5;

impl<P: Platform> App<P> {
    pub(crate) async fn carry_out_watch(self: &Rc<Self>, job: &Rc<WatchJob>) {
        self.log(self.platform.reload_settings().await);
        self.close_watch_tab(job).await;
        let scheduled = match &*job.plan.borrow() {
            Plan::Every { schedule, task } => Some((*schedule, task.clone())),
            Plan::Until(_) => None,
        };
        let age = self.now().saturating_sub(job.view.borrow().started_at);
        let (outcome, next) = match scheduled {
            Some((schedule, task)) => {
                let scheduled = Scheduled { id: job.id().0, task, address: job.address.clone(), replay: None };
                let started = self.start_scheduled(scheduled, job.next().min(self.now())).await;
                let next = if started.is_ok() { self.next_time(schedule) } else { self.now() + 5 * MINUTE };
                (started.map(|()| None).map_err(|error| error.to_string()), next)
            }
            None => (self.look_for_event(job).await, self.now() + (age / AGE_SHARE).clamp(WAITS.0, WAITS.1)),
        };
        job.failures.set(if outcome.is_ok() { 0 } else { job.failures.get() + 1 });
        let problem = outcome.clone().err().unwrap_or_default();
        let mut view = job.view.borrow().clone();
        view.watch.iter_mut().for_each(|watch| (watch.next, watch.problem) = (next, problem.clone()));
        let site = view.watch.as_ref().map(|watch| watch.site.clone()).unwrap_or_default();
        // The user is told first: a kill may then repeat the news, but cannot lose it.
        if let Ok(Some(saw)) = outcome {
            let news = self.platform.message("watch_saw", &[&site, &saw]);
            self.notify_of_result(&view.conversation, &view.task, &news).await;
            (view.state, view.answer) = (RunState::Done, agent::without_links(&news));
        } else if job.failures.get() == REPORTED_FAILURES {
            self.notify_of_result(&view.conversation, &view.task, &problem).await;
        }
        job.view.replace(view);
        job.is_checking.set(false);
        self.log(self.record_watch(job).await);
    }

    /// Looks at the user's own tab, which is never reloaded, and then at a fresh copy, since many pages do not update.
    async fn look_for_event(&self, job: &WatchJob) -> Result<Option<String>, String> {
        let browser = self.browser().map_err(|error| error.to_string())?;
        if SiteRules::new(&self.platform.settings().site_rules).blocks(&job.address) {
            return Err(self.platform.message("refusal_blocked_page", &[]));
        }
        let unread = || self.platform.message("watch_unread", &[]);
        let open = browser.tabs().await.unwrap_or_default();
        let own = open.iter().find(|tab| tab.url == job.address && !tab.discarded && self.run_in(tab.id).is_none());
        let mut has_read = false;
        if let Some(tab) = own
            && let Some(page) = self.watched_page(job, tab.id, browser).await
        {
            has_read = true;
            if let Some(saw) = self.judge_page(job, &page).await? {
                return Ok(Some(saw));
            }
        }
        let tab = browser.open_tab(&job.address, None, false).await.map_err(|_| unread())?.id;
        job.opened.replace(Some((tab, self.epoch.clone())));
        self.log(self.store.save(job).await);
        for _ in 0..LOAD_MS / POLL_MS {
            self.platform.sleep(POLL_MS).await;
            if browser.tab(tab).await.is_none_or(|tab| tab.status != "loading") {
                break;
            }
        }
        self.platform.sleep(DRAW_MS).await;
        let page = self.watched_page(job, tab, browser).await;
        self.close_watch_tab(job).await;
        match page {
            Some(page) => self.judge_page(job, &page).await,
            None if has_read => Err(self.platform.message("watch_only_open_tab", &[])),
            None => Err(unread()),
        }
    }

    /// The top document alone, without secrets. `None` for an error page, a sign-in page or another site.
    async fn watched_page(&self, job: &WatchJob, tab: TabId, browser: &dyn Browser) -> Option<Page> {
        let mut page = browser.look(tab, agent::Depth::Whole).await.ok()?;
        let is_sign_in = page.url != job.address && page.items.iter().any(|item| item.sensitive.is_some());
        let is_there = Site::of_address(&page.url) == Site::of_address(&job.address);
        let origin = privacy::origin_of(&page.url);
        page.items.retain(|item| privacy::origin_of(&page.documents[item.document].url) == origin);
        self.scrubber().page(&mut page);
        (is_there && page.is_readable() && page.status < 400 && !is_sign_in).then_some(page)
    }

    async fn judge_page(&self, job: &WatchJob, page: &Page) -> Result<Option<String>, String> {
        let check = match &mut *job.plan.borrow_mut() {
            Plan::Until(watcher) => watcher.check(page, &self.nonce()),
            Plan::Every { .. } => None,
        };
        let Some(check) = check else { return Ok(None) };
        let message = Labelled::new(Turn::user(check.prompt.text.clone()), job.view.borrow().sources.clone());
        let call = Call {
            run: Some(job.id()),
            system: Some(agent::prompt::WATCHER.to_owned()),
            reply_tokens: Some(120),
            describes_shape: true,
            is_quiet: true,
            ..Call::new(Purpose::Confirm, Draft { messages: vec![message], schema: Some(check.prompt.schema.clone()) })
        };
        self.platform.models().probe().await;
        let answer = self
            .platform
            .models()
            .invoke(&call, &|_| {})
            .await
            .map_err(|_| self.platform.message("watch_no_model", &[]))?;
        Spent::add(&mut job.view.borrow_mut().spent, answer.provider, answer.usage, answer.ms);
        let reply = serde_json::from_str(&answer.content.value).unwrap_or_default();
        let (change, saw) = match &mut *job.plan.borrow_mut() {
            Plan::Until(watcher) => {
                let change = answer.provider.is_on_device().then(|| watcher.change_to_report(&check)).flatten();
                (change, watcher.judge(check, &reply))
            }
            Plan::Every { .. } => (None, None),
        };
        if let Some(change) = change.filter(|_| saw.is_none()) {
            let (news, view) = (self.platform.message("watch_changed", &[&change]), job.view.borrow().clone());
            job.view.borrow_mut().answer = agent::without_links(&news);
            self.notify_of_result(&view.conversation, &view.task, &news).await;
        }
        Ok(saw)
    }
}
