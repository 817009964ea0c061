//! Driven runs: an outside program looks at a tab and acts in it, one request at a time.
//!
//! A tab's driven run has a conversation of its own. It ends when it has been idle for a while, and the next request
//! revives it from where it was saved, refs and all.

use super::{ActiveRun, RunContext, saving};
use crate::store::library;
use crate::worker::{Worker, log};
use agent::{Request, Run, Served, Start};
use chrome::storage::Area;
use protocol::host::{CallError, ErrorKind};
use protocol::{ActionErrorKind, ConversationId, Labelled, Place, RunId, RunState, RunView, TabId};
use std::rc::Rc;

/// How long the debugger stays attached after a request.
const IDLE_MS: u32 = 30_000;
/// The answer's ledger entry goes first, and a program's next request often makes the save needless.
const SAVE_AFTER_MS: u32 = 100;

impl Worker {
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
        let slot = self.await_turn(tab, caller).await?;
        let mut turn = Turn { worker: self, slot: &slot, is_open: true };
        slot.run.borrow_mut().name_driver(caller);
        self.with_context(|context| self.steer_slot(&slot, |run| run.ask(request, &context)));
        let mut announced = None;
        let served = loop {
            let rested = self.runs.rested.notified();
            let served = slot.run.borrow_mut().served();
            if let Some(served) = served {
                break served;
            }
            match slot.state() {
                RunState::Running => {}
                RunState::Waiting => {
                    let view = slot.view();
                    let asked = view.request.as_ref().map(|request| request.id);
                    if std::mem::replace(&mut announced, asked) != asked {
                        on_wait(&view);
                    }
                }
                _ => return Err(halted(&slot.view(), tab).await),
            }
            rested.await;
        };
        turn.is_open = false;
        drop(turn);
        if let Some(other) = served.value.tab.filter(|other| *other != tab) {
            log(remember(other, &slot.view().conversation).await);
        }
        Ok(served)
    }

    /// The tab's driven run, at a moment when it takes a request.
    async fn await_turn(self: &Rc<Self>, tab: TabId, caller: &str) -> Result<Rc<ActiveRun>, CallError> {
        loop {
            let Some(slot) = self.runs.holder(tab) else {
                self.take_up(tab, caller).await?;
                continue;
            };
            let rested = self.runs.rested.notified();
            if slot.run.borrow().takes_request() {
                return Ok(slot);
            }
            if !slot.run.borrow().is_driven() || slot.state() == RunState::Waiting {
                return Err(busy());
            }
            rested.await;
            if slot.state() == RunState::Cancelled {
                return Err(halted(&slot.view(), tab).await);
            }
        }
    }

    /// Revives the tab's driven run or starts one, unless a run takes the tab meanwhile.
    async fn take_up(self: &Rc<Self>, tab: TabId, caller: &str) -> Result<(), CallError> {
        let _turn = self.runs.taking_up.lock().await;
        if self.runs.is_held(tab) {
            return Ok(());
        }
        let found = chrome::tabs::get(tab).await.map_err(|_| no_tab(tab))?;
        if privacy::SiteRules::new(&self.preferences.settings().site_rules).blocks(&found.url) {
            return Err(blocked());
        }
        let library = library().await.map_err(unsaved)?;
        let (run, old) = match self.last_driven(tab).await? {
            Some((run, _)) if matches!(run.view().state, RunState::Paused | RunState::Cancelled) => {
                return Err(halted(run.view(), tab).await);
            }
            Some((mut run, surroundings)) => {
                run.revive();
                (run, surroundings)
            }
            None => {
                let (id, conversation) = (RunId(chrome::random_id()), ConversationId(chrome::random_id()));
                let (task, now) = (chrome::i18n::message("driven_task", &[]), chrome::now());
                library.begin(&conversation, &task, &Place::default(), now).await.map_err(unsaved)?;
                remember(tab, &conversation).await.map_err(unsaved)?;
                let start = Start { id, conversation, now, task, tab: Some(tab), ..Start::default() };
                (Run::driven(start), RunContext::default())
            }
        };
        let slot = ActiveRun::new(run, RunContext { window: found.window_id, epoch: self.runs.epoch.clone(), ..old });
        slot.run.borrow_mut().name_driver(caller);
        if !self.runs.is_held(tab) {
            slot.notified.set(Some(false));
            self.runs.slots.borrow_mut().push(Rc::clone(&slot));
            self.launch(&slot);
            library.save_run(&slot.view(), chrome::now()).await.map_err(unsaved)?;
        }
        Ok(())
    }

    /// The driven run that was last in `tab`, if it is paused or over and has not moved on.
    async fn last_driven(&self, tab: TabId) -> Result<Option<(Run, RunContext)>, CallError> {
        let stored = Area::Session.get(&key(tab)).await.map_err(unsaved)?;
        let Some(conversation) = stored.as_str().map(|id| ConversationId(id.to_owned())) else { return Ok(None) };
        let last = match self.runs.of_conversation(&conversation) {
            Some(slot) if matches!(slot.state(), RunState::Running | RunState::Waiting) => None,
            Some(slot) => {
                self.rested(&slot.id()).await;
                let last = (slot.run.borrow().clone(), slot.surroundings.borrow().clone());
                Some(last)
            }
            None => saving::latest(&conversation).await.map_err(unsaved)?,
        };
        Ok(last.filter(|(run, _)| run.is_driven() && run.tab() == Some(tab)))
    }

    /// Has an idle run wait for its next request, which aborts this, and ends the run if none comes.
    pub(super) async fn linger(&self, slot: &Rc<ActiveRun>) {
        self.runs.rested.notify_waiters();
        chrome::sleep(SAVE_AFTER_MS).await;
        log(saving::save(slot).await);
        chrome::sleep(IDLE_MS).await;
        slot.run.borrow_mut().dismiss();
        self.publish(slot);
    }

    /// An idle driven run gives its tab up to a task.
    pub fn dismiss_driven(self: &Rc<Self>, tab: Option<TabId>) {
        if let Some(slot) = tab.and_then(|tab| self.runs.holder(tab)) {
            self.steer_slot(&slot, Run::dismiss);
        }
    }
}

/// One request's hold on a run.
struct Turn<'a> {
    worker: &'a Rc<Worker>,
    slot: &'a Rc<ActiveRun>,
    is_open: bool,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.is_open {
            self.worker.steer_slot(self.slot, Run::withdraw);
        }
        self.worker.runs.rested.notify_waiters();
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

/// Why a run that is paused or over gives no answer.
async fn halted(run: &RunView, tab: TabId) -> CallError {
    match run.state {
        RunState::Cancelled => {
            // A Stop between two calls refuses the next one. Once a program has been told, it may start afresh.
            log(Area::Session.remove(&key(tab)).await);
            CallError::new(ErrorKind::Denied, "The user stopped your work in this tab. Ask them before you go on.")
        }
        RunState::Paused => {
            CallError::new(ErrorKind::Denied, "The user has taken this tab over. Ask them to press Resume in Shannon.")
        }
        _ => CallError::new(
            ErrorKind::Failed,
            "The tab closed, crashed or stopped answering, or storage is full. Check the tab before you try again.",
        ),
    }
}

fn key(tab: TabId) -> String {
    format!("driven:{tab}")
}

async fn remember(tab: TabId, conversation: &ConversationId) -> chrome::Result<()> {
    Area::Session.set(&key(tab), conversation.0.as_str().into()).await
}

pub(super) fn no_tab(tab: TabId) -> CallError {
    CallError::new(ErrorKind::NotFound, format!("There is no tab {tab}. List the tabs to find the right one."))
}

pub(super) fn blocked() -> CallError {
    CallError::new(ErrorKind::Denied, "The user has blocked this site. They can change that in Shannon's Settings.")
}

pub(super) fn busy() -> CallError {
    CallError::new(ErrorKind::Busy, "A task is working in this tab, or waiting for the user. Try again when it ends.")
}

fn unsaved(error: impl std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Failed, format!("Shannon could not use its storage ({error}). Free some space."))
}
