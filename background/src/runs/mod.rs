//! The runs that are not over: who holds which tab, and what happens whenever one changes.

mod driven;
mod launching;
mod lifecycle;
mod runner;
mod saving;
mod site_tools;

pub use driven::action_error;
pub use launching::{Launch, Trigger, is_in_doubt};
pub use saving::{forget_row, saved_row};

use crate::commands::CommandError;
use crate::driver::Paused;
use crate::worker::{Worker, log};
use agent::{Context, Ruling, Run};
use chrome::storage::Area;
use futures::future::AbortHandle;
use protocol::{ConversationId, ErrorCode, Event, RunErrorKind, RunId, RunState, RunView, TabId, WindowId};
use saving::RunContext;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use tokio::sync::{Mutex, Notify};

pub struct Runs {
    slots: RefCell<Vec<Rc<ActiveRun>>>,
    /// Changes when the browser or the extension restarts, and with it the meaning of tab and window ids.
    pub epoch: String,
    /// Whether this is the first worker of its epoch.
    pub is_first: bool,
    is_working: Cell<Option<bool>>,
    /// Told whenever a run has stopped working and has been saved, or a driven one has become idle.
    rested: Notify,
    /// Told whenever a run's card changes.
    pub changed: Notify,
    /// Held while a driven run is started, so that two requests for a tab do not start two.
    taking_up: Mutex<()>,
}

pub struct ActiveRun {
    run: RefCell<Run>,
    surroundings: RefCell<RunContext>,
    /// Aborts the effect under way.
    task: RefCell<Option<AbortHandle>>,
    /// Whether a notification is up. `None` when an earlier worker may have put one up.
    pub notified: Cell<Option<bool>>,
    /// Whether a batch's row has a card.
    is_shown: Cell<bool>,
    /// A driven run's card as it was last published. A program may look many times a second and change nothing.
    published: RefCell<Option<RunView>>,
}

impl ActiveRun {
    fn new(run: Run, surroundings: RunContext) -> Rc<Self> {
        Rc::new(Self {
            is_shown: Cell::new(run.view().state == RunState::Waiting),
            published: RefCell::default(),
            run: RefCell::new(run),
            surroundings: RefCell::new(surroundings),
            task: RefCell::default(),
            notified: Cell::new(None),
        })
    }

    pub fn view(&self) -> RunView {
        self.run.borrow().view().clone()
    }

    pub fn window(&self) -> WindowId {
        self.surroundings.borrow().window
    }

    pub fn occasion(&self) -> Trigger {
        self.surroundings.borrow().occasion.clone()
    }

    /// The batch that the run is a row of.
    pub fn batch(&self) -> Option<RunId> {
        match self.occasion() {
            Trigger::Row(batch) => Some(batch),
            _ => None,
        }
    }

    fn id(&self) -> RunId {
        self.run.borrow().view().id.clone()
    }

    pub fn state(&self) -> RunState {
        self.run.borrow().view().state
    }

    fn tab(&self) -> Option<TabId> {
        self.run.borrow().tab()
    }

    /// Whether the run has the tab to itself. A paused run has handed its tab back to the user.
    fn holds(&self, tab: TabId) -> bool {
        self.tab() == Some(tab) && matches!(self.state(), RunState::Running | RunState::Waiting)
    }
}

impl Runs {
    pub async fn new() -> Self {
        let stored = Area::Session.get("epoch").await.unwrap_or_default();
        let epoch = stored.as_str().map_or_else(chrome::random_id, str::to_owned);
        if stored.is_null() {
            log(Area::Session.set("epoch", epoch.as_str().into()).await);
        }
        let (slots, rested, changed, taking_up) = (RefCell::default(), Notify::new(), Notify::new(), Mutex::new(()));
        Self { slots, epoch, is_first: stored.is_null(), is_working: Cell::new(None), rested, changed, taking_up }
    }

    pub fn all(&self) -> Vec<Rc<ActiveRun>> {
        self.slots.borrow().clone()
    }

    pub fn get(&self, id: &RunId) -> Option<Rc<ActiveRun>> {
        self.all().into_iter().find(|slot| slot.id() == *id)
    }

    pub fn of_conversation(&self, id: &ConversationId) -> Option<Rc<ActiveRun>> {
        self.all().into_iter().rfind(|slot| slot.run.borrow().view().conversation == *id)
    }

    fn holder(&self, tab: TabId) -> Option<Rc<ActiveRun>> {
        self.all().into_iter().find(|slot| slot.holds(tab))
    }

    pub fn is_held(&self, tab: TabId) -> bool {
        self.holder(tab).is_some()
    }

    fn is_held_by_another(&self, tab: TabId, slot: &Rc<ActiveRun>) -> bool {
        self.all().iter().any(|other| !Rc::ptr_eq(other, slot) && other.holds(tab))
    }
}

impl Worker {
    /// Changes a run from outside. Whatever it was doing is dropped at once, which aborts a model call.
    pub fn steer(self: &Rc<Self>, id: &RunId, change: impl FnOnce(&mut Run)) -> Result<(), CommandError> {
        let slot = self.runs.get(id).ok_or(ErrorCode::NoSuchRun)?;
        self.steer_slot(&slot, change);
        Ok(())
    }

    fn steer_slot(self: &Rc<Self>, slot: &Rc<ActiveRun>, change: impl FnOnce(&mut Run)) {
        let turn = slot.run.borrow().turn();
        change(&mut slot.run.borrow_mut());
        if slot.run.borrow().turn() != turn {
            self.launch(slot);
        }
    }

    pub fn stop_all(self: &Rc<Self>) {
        self.stop_batches();
        for slot in self.runs.all().iter().filter(|slot| slot.state() != RunState::Paused) {
            self.steer_slot(slot, Run::stop);
        }
    }

    pub fn lose_tab(self: &Rc<Self>, tab: TabId) {
        for slot in self.runs.all() {
            self.steer_slot(&slot, |run| run.lose_tab(tab));
        }
    }

    pub fn interrupt_tab(self: &Rc<Self>, tab: TabId, why: RunErrorKind) {
        if let Some(slot) = self.runs.holder(tab) {
            self.steer_slot(&slot, |run| run.interrupt(why));
        }
    }

    /// Lets a paused request go, stops it before a byte is sent, or holds it. A pop-up answers to the run that opened it.
    pub fn rule_on_request(self: &Rc<Self>, paused: Paused, params: &Value) {
        let slot = self.runs.holder(paused.tab).or_else(|| self.runs.holder(self.driver.opener_of(paused.tab)?));
        let (slot, mut ruling) = (slot.filter(|_| !self.driver.may_be_another_tabs(&paused)), Ruling::Pass);
        if let Some((slot, tab)) = slot.as_ref().and_then(|slot| Some((slot, slot.tab()?))) {
            let request = self.driver.page_request(tab, params);
            let admits = if self.driver.is_for_top_frame(paused.tab, params) { Run::admits } else { Run::tolerates };
            if request.is_navigation && !self.with_context(|context| admits(&slot.run.borrow(), &request.url, &context))
            {
                self.driver.divert(paused.tab, params);
                ruling = Ruling::Refuse;
            } else {
                self.with_context(|context| self.steer_slot(slot, |run| ruling = run.screen(&request, &context)));
            }
            match ruling {
                Ruling::Hold => return self.driver.hold(tab, paused),
                Ruling::Watch => self.driver.follow(tab, &paused),
                Ruling::Pass | Ruling::Refuse => {}
            }
        }
        wasm_bindgen_futures::spawn_local(async move {
            paused.settle(ruling != Ruling::Refuse).await;
        });
    }

    fn with_context<T>(&self, work: impl FnOnce(Context<'_>) -> T) -> T {
        let (settings, secrets) = (self.preferences.settings(), self.preferences.secrets());
        let today = text::dates::day_of(chrome::now(), chrome::utc_offset(chrome::now()));
        let (settings, secrets) = (&settings, &secrets);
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

    fn publish(&self, slot: &ActiveRun) {
        let run = slot.run.borrow();
        let is_old_news = || slot.published.replace(Some(slot.view())).as_ref() == Some(run.view());
        if run.is_driven() && (run.is_glancing() || is_old_news()) {
            return;
        }
        self.runs.changed.notify_waiters();
        let has_card = slot.has_card();
        if slot.is_shown.replace(has_card) || has_card {
            let view = slot.view();
            let conversation = view.conversation.clone();
            let event = if has_card { Event::Run(Box::new(view)) } else { Event::Removed { entries: vec![view.id] } };
            self.panels.tell_watchers(&conversation, &event);
        }
    }

    /// Listens to browsing and keeps the watchdog set while any run or answer works, and lets go of tabs that none works in.
    pub async fn tidy(&self) {
        // A batch works on between its rows.
        let batches = self.working_batches();
        let is_acting = !batches.is_empty() || self.runs.all().iter().any(|slot| slot.state() == RunState::Running);
        let is_working = is_acting || self.chats.is_working() || self.has_working_workflow();
        let has_changed = self.runs.is_working.replace(Some(is_working)) != Some(is_working);
        chrome::worker::watch_browsing(is_acting);
        let in_use = |tab| {
            let may_write = self.driver.timers_left(tab) > 0;
            let is_used =
                |slot: Rc<ActiveRun>| slot.state() == RunState::Running || self.driver.has_dialog(tab) || may_write;
            self.runs.holder(tab).is_some_and(is_used) || batches.contains(&Some(tab))
        };
        self.driver.refuse_unless(|id| self.runs.all().iter().any(|slot| slot.run.borrow().holds(id))).await;
        self.driver.release_unless(|tab| in_use(tab) || self.driver.opener_of(tab).is_some_and(in_use)).await;
        if has_changed {
            log(chrome::runtime::set_watchdog(self.runs.is_working.get() == Some(true)).await);
        }
    }
}
