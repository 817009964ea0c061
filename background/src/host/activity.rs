//! Shows the panels what outside programs are doing, and handles the user's commands about them.

use super::words::call_error;
use super::words::refusal;
use super::{Answer, HostService};
use crate::ledger::programs as ledger;
use crate::store::library;
use crate::tasks::log;
use chrome::BrowserClock;
use chrome::storage::Area;
use futures::future::select;
use hybrid_client::timeout;
use protocol::CommandError;
use protocol::host::ErrorKind;
use protocol::{
    ConversationId, Event, HostCall, HostCommand, HostDriver, HostEvent, HostLink, HostStatus, Millis, Place, RunState,
    WindowId,
};
use std::pin::pin;
use std::rc::Rc;

const MAX_LOGGED_CALLS: usize = 30;
const MAX_LINE_CHARS: usize = 300;
/// A program counts as driving for this long after a call, which keeps Stop on screen between its calls.
const DRIVING_MS: u32 = 20_000;
/// A busy program must not be slowed by the drawing of its log.
const PUBLISH_INTERVAL_MS: u32 = 200;
const STOPPED_KEY: &str = "hostStopped";

impl HostService {
    pub(super) async fn handle_command(self: &Rc<Self>, panel: u32, command: HostCommand) {
        let event = match command {
            HostCommand::Refresh => {
                self.reconnect_now.notify_waiters();
                Ok(HostEvent::Status(self.full_status()))
            }
            HostCommand::Stop | HostCommand::Allow => {
                let is_stopped = command == HostCommand::Stop;
                self.change(|status| status.is_stopped = is_stopped);
                self.end_work(&|_| is_stopped.then(|| refusal(ErrorKind::Denied, "host_error_stopped", &[])));
                return log(Area::Session.set(STOPPED_KEY, is_stopped.into()).await);
            }
            HostCommand::ShowLedger => ledger::entries().await.map(|entries| HostEvent::Ledger { entries }),
            HostCommand::ClearLedger => ledger::clear().await.map(|()| HostEvent::Ledger { entries: Vec::new() }),
        };
        self.app.clients.send(panel, &event.map_or_else(|error| CommandError::from(error).event(), Event::Host));
    }

    pub(super) async fn restore_stop(&self) {
        let is_stopped = Area::Session.get(STOPPED_KEY).await.is_ok_and(|stored| stored == true);
        self.change(|status| status.is_stopped = is_stopped);
    }

    pub(super) async fn publish_status_changes(&self) {
        let mut told = HostStatus::default();
        loop {
            let ours = pin!(self.changed.notified());
            let runs = pin!(self.app.run_changed.notified());
            let status = self.full_status();
            if status != told {
                self.app.clients.send_all(&Event::Host(HostEvent::Status(status.clone())));
            }
            for driver in status.drivers.iter().filter(|driver| !told.drivers.contains(driver)) {
                let Some(conversation) = &driver.conversation else { continue };
                if let Some(job) = self.app.run_of(conversation) {
                    self.present(job.window(), conversation).await;
                }
            }
            told = status;
            if told.drivers.is_empty() {
                select(ours, runs).await;
            } else {
                // A program stops counting as a driver by timeout, with no event.
                timeout(&BrowserClock, DRIVING_MS / 4, select(ours, runs)).await;
            }
            chrome::sleep(PUBLISH_INTERVAL_MS).await;
        }
    }

    fn full_status(&self) -> HostStatus {
        let mut status = self.status.borrow().clone();
        for run in self.app.runs().iter().map(|job| job.view()).filter(|run| !run.state.is_over()) {
            let Some(caller) = run.driver else { continue };
            let needs_user = run.state != RunState::Running;
            let place = if needs_user { 0 } else { status.drivers.len() };
            status.drivers.insert(place, HostDriver { caller, conversation: Some(run.conversation), needs_user });
        }
        let is_recent = chrome::now() < self.last_call_ended.get() + Millis::from(DRIVING_MS);
        for (age, call) in status.calls.iter().enumerate() {
            let is_driving = call.state == RunState::Running || (age == 0 && is_recent);
            if is_driving && status.drivers.iter().all(|driver| driver.caller != call.caller) {
                status.drivers.push(HostDriver { caller: call.caller.clone(), conversation: None, needs_user: false });
            }
        }
        status
    }

    pub(super) fn set_link(&self, link: HostLink, detail: String) {
        self.change(|status| (status.link, status.detail) = (link, detail));
    }

    /// Gives the call's number.
    pub(super) fn log_call(&self, caller: &str, op: &str) -> u32 {
        let number = self.status.borrow().calls.first().map_or(0, |last| last.number.wrapping_add(1));
        let (caller, op, subject, error) = (caller.to_owned(), op.to_owned(), String::new(), String::new());
        let call = HostCall { number, at: chrome::now(), caller, op, subject, state: RunState::Running, error };
        self.change(|status| {
            status.calls.insert(0, call);
            status.calls.truncate(MAX_LOGGED_CALLS);
        });
        number
    }

    pub(super) fn log_subject(&self, number: u32, subject: &str) {
        self.change_call(number, &|call| call.subject = protocol::clip(subject, MAX_LINE_CHARS));
    }

    pub(super) fn log_end(&self, number: u32, state: RunState, error: &str) {
        self.last_call_ended.set(chrome::now());
        self.change_call(number, &|call| (call.state, call.error) = (state, protocol::clip(error, MAX_LINE_CHARS)));
    }

    fn change_call(&self, number: u32, change: &dyn Fn(&mut HostCall)) {
        self.change(|status| status.calls.iter_mut().filter(|call| call.number == number).for_each(change));
    }

    fn change(&self, change: impl FnOnce(&mut HostStatus)) {
        change(&mut self.status.borrow_mut());
        self.changed.notify_waiters();
    }

    pub(super) async fn new_conversation(&self, title: &str) -> Answer<ConversationId> {
        let id = ConversationId(chrome::random_id());
        let begun = async { library().await?.begin(&id, title, &Place::default(), chrome::now()).await };
        begun.await.map_err(call_error)?;
        Ok(id)
    }

    /// Shows a program's conversation in the window's open panel, unless the user has one of their own there.
    pub(super) async fn present(&self, window: WindowId, conversation: &ConversationId) {
        let app = &self.app;
        let _lock = app.command_lock.lock().await;
        let state = app.clients.state(window).unwrap_or_default();
        let is_spare = |held: &ConversationId| {
            let is_asking = app.run_of(held).is_some_and(|job| job.view().request.is_some());
            held != conversation && self.shown.borrow().as_ref() == Some(held) && !is_asking
        };
        if app.clients.is_open_in(window) && state.draft.is_empty() && state.conversation.as_ref().is_none_or(is_spare)
        {
            self.shown.replace(Some(conversation.clone()));
            log(app.show(window, Some(conversation.clone()), None).await);
        }
    }
}
