//! Watches and scheduled tasks: jobs that sleep until an alarm, for as long as the user lets them.
//!
//! Each has a card in its conversation, which waits until the watch fires or is stopped. They stay on this device.

mod check;

use crate::jobs::{Job, Registry, Saved, Status};
use crate::{Alarm, App, Platform, Result, checked};
use agent::watch::Watcher;
use library::Entry;
use privacy::{Site, SiteRules};
use protocol::{
    CommandError, ConversationId, ErrorCode, Event, MAX_TASK_CHARS, NewTask, RoutineEvent, RunId, RunState, RunView,
    Schedule, TabId, WatchView, WindowId,
};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const WATCH_VERSION: u32 = 1;
const MAX_WATCHES: usize = 30;
/// The alarm comes again this soon if the worker dies in a check.
const RETRY_MINUTES: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct WatchJob {
    version: u32,
    view: RefCell<RunView>,
    plan: RefCell<Plan>,
    address: String,
    /// A tab that a check has opened and not yet closed, with its epoch.
    opened: RefCell<Option<(TabId, String)>>,
    /// The checks in a row that came to nothing.
    failures: Cell<u32>,
    #[serde(skip)]
    is_checking: Cell<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Until(Watcher),
    Every { schedule: Schedule, task: String },
}

impl Plan {
    pub fn until(condition: &str) -> Self {
        Self::Until(Watcher::new(condition))
    }
}

impl WatchJob {
    fn next(&self) -> protocol::Millis {
        self.view.borrow().watch.as_ref().map_or(0, |watch| watch.next)
    }

    pub(crate) fn conversation(&self) -> ConversationId {
        self.view.borrow().conversation.clone()
    }
}

impl Saved for WatchJob {
    const PREFIXES: &[&str] = &["watch:"];
    const VERSION: (&str, u32) = ("/version", WATCH_VERSION);

    fn key(&self) -> String {
        self.id().0
    }

    fn status(&self) -> Option<Status> {
        (!self.view.borrow().state.is_over()).then_some(Status::Active)
    }
}

impl Job for WatchJob {
    fn id(&self) -> RunId {
        self.view.borrow().id.clone()
    }

    fn shown_in(&self) -> Option<ConversationId> {
        Some(self.conversation())
    }

    fn entries(&self) -> Vec<Entry> {
        vec![Entry::Run(self.view.borrow().clone())]
    }

    fn is_busy(&self, _: &Registry) -> bool {
        false
    }

    fn wants_showing(&self) -> bool {
        false
    }

    /// It goes on after a restart too, since it names no tab.
    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()> {
        app.store.list::<Self>(&[Status::Active], "").await?.into_iter().for_each(|job| app.jobs.insert(&Rc::new(job)));
        Ok(())
    }

    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, _: RunState) -> Result<bool> {
        let Some(job) = app.jobs.get::<Self>(id) else { return Ok(false) };
        app.jobs.set_task(&*job, None);
        job.view.borrow_mut().state = RunState::Cancelled;
        app.record_watch(&job).await.map(|()| true)
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()> {
        for job in app.jobs.of_kind::<Self>() {
            if app.is_job_deleted(&*job, conversations).await? {
                app.jobs.cancel(&*job);
                app.close_watch_tab(&job).await;
                app.store.forget::<Self>(&job.key()).await?;
                app.announce_watches().await?;
            }
        }
        Ok(())
    }
}

fn bad_watch(cause: &str) -> CommandError {
    CommandError::new(ErrorCode::BadWatch, cause)
}

impl<P: Platform> App<P> {
    pub(crate) async fn start_watch(self: &Rc<Self>, window: WindowId, new: &NewTask, plan: Plan) -> Result<()> {
        let task = checked(&new.task, MAX_TASK_CHARS, ErrorCode::TaskTooLong)?.to_owned();
        self.platform.reload_settings().await?;
        if !new.files.is_empty() {
            return Err(bad_watch("It cannot keep attached files. Remove them."));
        }
        if !privacy::written::find(&task).is_empty() {
            return Err(bad_watch("It keeps no password, card number or code. Store that as a secret in Settings."));
        }
        let address = self.address_to_watch(new.tab, &plan).await?;
        let shown = self.clients.conversation_in(window);
        let conversation = self.conversation_for(window, shown.clone(), &task).await?;
        let started_at = self.next_entry_time(&conversation).await?;
        let view =
            RunView { id: self.new_id(), conversation: conversation.clone(), started_at, task, ..RunView::default() };
        self.add_watch(view, address, plan).await?;
        self.clients.change(window, |state| state.draft.clear());
        self.show(window, Some(conversation), None).await
    }

    /// Begins the watch that follows a run. Does nothing if it has begun.
    pub(crate) async fn watch_after(self: &Rc<Self>, run: &RunView, condition: &str, tab: Option<TabId>) -> Result<()> {
        let (id, plan) = (RunId(format!("{}-watch", run.id)), Plan::until(&privacy::written::masked(condition)));
        if self.library().await?.entry(&id).await?.is_some() {
            return Ok(());
        }
        let (conversation, task) = (run.conversation.clone(), privacy::written::masked(condition));
        let view = RunView { id, conversation, started_at: run.started_at + 1, task, ..RunView::default() };
        self.add_watch(view, self.address_to_watch(tab, &plan).await?, plan).await
    }

    async fn address_to_watch(&self, tab: Option<TabId>, plan: &Plan) -> Result<String> {
        let open = match tab {
            Some(tab) => self.browser()?.tab(tab).await,
            None => None,
        };
        match open.map(|tab| tab.url).filter(|url| url.starts_with("http")) {
            _ if self.jobs.of_kind::<WatchJob>().len() >= MAX_WATCHES => {
                Err(bad_watch(&format!("There are {MAX_WATCHES} already. Stop one under Automations.")))
            }
            Some(url) if SiteRules::new(&self.platform.settings().site_rules).blocks(&url) => {
                Err(ErrorCode::BlockedPage.into())
            }
            Some(url) if agent::order_in(&url).is_some() => Err(bad_watch(
                "Opening this address again could change something. Go to the page that shows the result.",
            )),
            Some(url) => Ok(url),
            None if matches!(plan, Plan::Until(_)) => Err(bad_watch("Open the page to watch first.")),
            None => Ok("about:blank".to_owned()),
        }
    }

    async fn add_watch(self: &Rc<Self>, mut view: RunView, address: String, plan: Plan) -> Result<()> {
        let schedule = if let Plan::Every { schedule, .. } = plan { Some(schedule) } else { None };
        let site = Site::of_address(&address).map(|site| site.to_string()).unwrap_or_default();
        let next = schedule.map_or(self.now(), |schedule| self.next_time(schedule));
        privacy::origin_of(&address).into_iter().for_each(|origin| view.sources.add(origin));
        (view.state, view.watch) =
            (RunState::Waiting, Some(Box::new(WatchView { site, schedule, next, ..WatchView::default() })));
        let job = Rc::new(WatchJob {
            version: WATCH_VERSION,
            view: RefCell::new(view.clone()),
            plan: RefCell::new(plan),
            address,
            opened: RefCell::default(),
            failures: Cell::default(),
            is_checking: Cell::default(),
        });
        self.store.save(&*job).await?;
        self.jobs.insert(&job);
        self.library().await?.save_run(&view, self.now()).await?;
        self.clients.send_watchers(&view.conversation.clone(), &Event::Run(Box::new(view)));
        self.announce_watches().await?;
        self.start_due_watches().await
    }

    pub(crate) async fn start_due_watches(self: &Rc<Self>) -> Result<()> {
        let all = self.jobs.of_kind::<WatchJob>();
        all.iter().filter(|job| job.next() <= self.now()).for_each(|job| self.launch_watch(job));
        if all.is_empty() { Ok(()) } else { self.set_watch_alarm().await }
    }

    pub(crate) fn check_watch_now(self: &Rc<Self>, id: &RunId) -> Result<()> {
        self.launch_watch(&self.jobs.get(id).ok_or(ErrorCode::NoSuchRun)?);
        Ok(())
    }

    fn launch_watch(self: &Rc<Self>, job: &Rc<WatchJob>) {
        if !job.is_checking.replace(true) {
            self.launch(job, async |app, job| {
                app.awake(async { (P::run_handlers().await.watch)(app, job).await }).await
            });
        }
    }

    /// Saves it and tells the panels. Only its end goes into the library, which may sync.
    async fn record_watch(&self, job: &WatchJob) -> Result<()> {
        self.close_watch_tab(job).await;
        let view = job.view.borrow().clone();
        if view.state.is_over() {
            self.library().await?.save_run(&view, self.now()).await?;
            self.jobs.remove(job);
        }
        self.store.save(job).await?;
        self.clients.send_watchers(&view.conversation.clone(), &Event::Run(Box::new(view)));
        self.announce_watches().await
    }

    async fn close_watch_tab(&self, job: &WatchJob) {
        if let Some(((tab, _), browser)) =
            job.opened.take().filter(|(_, epoch)| *epoch == self.epoch).zip(self.platform.browser())
            && browser.tab(tab).await.is_some_and(|tab| !tab.active)
        {
            browser.close_tab(tab).await;
        }
    }

    pub(crate) fn watch_list(&self) -> Event {
        let list = self.jobs.of_kind::<WatchJob>().iter().map(|job| job.view.borrow().clone()).collect();
        Event::Routines(RoutineEvent::Watches { list })
    }

    async fn announce_watches(&self) -> Result<()> {
        self.clients.send_all(&self.watch_list());
        self.set_watch_alarm().await
    }

    async fn set_watch_alarm(&self) -> Result<()> {
        let retry = self.now() + protocol::Millis::from(RETRY_MINUTES) * 60_000;
        let due =
            |job: &Rc<WatchJob>| if job.next() > self.now() && !job.is_checking.get() { job.next() } else { retry };
        self.browser()?
            .set_alarm(Alarm::Watches, self.jobs.of_kind::<WatchJob>().iter().map(due).min(), RETRY_MINUTES)
            .await
    }
}
