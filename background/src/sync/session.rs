//! The session of one token: a task that syncs, a task that holds the socket, and the signals that wake them.

use super::SyncEvent;
use super::relay::Relay;
use super::report::Report;
use crate::platform::App;
use crate::tasks::log;
use chrome::BrowserClock;
use chrome::socket::Socket;
use futures::future::{AbortHandle, Abortable, join3, select};
use hybrid_client::Clock;
use protocol::{Account, Millis, ServerCommand, SyncState};
use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use tokio::sync::Notify;

pub const ALARM: &str = "server";
const SYNC_MINUTES: u32 = 5;
/// Chrome's shortest alarm delay. It is longer than a heartbeat, and shorter than a prompt waits for us.
const RESTART_ALARM_MS: Millis = 30_000;

pub struct Session {
    pub app: Rc<App>,
    pub report: Rc<Report>,
    /// As it was at the start. [`Self::is_relaying`] knows how the switch stands now.
    pub account: Account,
    pub relay: Relay,
    /// Only while it is open.
    pub socket: RefCell<Option<Socket>>,
    /// Asks for a sync at once, even after a failure.
    pub sync_now: Notify,
    pub sync_soon: Notify,
    /// Ends the wait before the next connection.
    pub connect_now: Notify,
    /// There may be a reason to hold the socket now.
    pub connect_soon: Notify,
    tasks: AbortHandle,
}

impl Session {
    pub fn begin(app: Rc<App>, report: Rc<Report>, account: Account) -> Rc<Self> {
        report.change(|status| (status.state, status.offered) = (SyncState::Syncing, Vec::new()));
        let (tasks, registration) = AbortHandle::new_pair();
        let session = Rc::new(Self {
            app,
            report,
            account,
            relay: Relay::default(),
            socket: RefCell::default(),
            sync_now: Notify::new(),
            sync_soon: Notify::new(),
            connect_now: Notify::new(),
            connect_soon: Notify::new(),
            tasks,
        });
        let own = Rc::clone(&session);
        wasm_bindgen_futures::spawn_local(async move {
            let _ =
                Abortable::new(join3(own.set_alarm(), own.stay_in_sync(), own.stay_connected()), registration).await;
        });
        session
    }

    pub fn end(&self) {
        self.tasks.abort();
        self.socket.replace(None);
        self.relay.cancel_all();
        self.report.change(|status| status.offered.clear());
    }

    pub fn hear(self: &Rc<Self>, event: &SyncEvent) {
        match event {
            SyncEvent::Command(ServerCommand::SyncNow) => {
                self.report.set(SyncState::Syncing, None);
                self.sync_now.notify_one();
                self.connect_now.notify_one();
            }
            SyncEvent::Command(ServerCommand::AllowRelay { on }) => {
                if !on {
                    self.relay.cancel_all();
                }
                self.offer_models();
                self.connect_soon.notify_one();
                let session = Rc::clone(self);
                wasm_bindgen_futures::spawn_local(async move { session.set_alarm().await });
            }
            SyncEvent::Wake => {
                self.offer_models();
                self.sync_soon.notify_one();
                self.connect_soon.notify_one();
            }
            SyncEvent::LibraryChanged | SyncEvent::Command(ServerCommand::SignIn { .. }) => self.sync_soon.notify_one(),
            SyncEvent::ModelsChanged => self.offer_models(),
            SyncEvent::Command(ServerCommand::SignOut) | SyncEvent::Expired(_) => {}
        }
    }

    pub fn is_relaying(&self) -> bool {
        let settings = self.app.platform.preferences.settings();
        settings.account.as_ref().is_some_and(|account| account.relay && account.token == self.account.token)
    }

    /// Each heartbeat postpones the relay's alarm, so it fires only for a worker that was killed or cut off.
    pub async fn set_alarm(&self) {
        let (delay, minutes) = if self.is_relaying() {
            (RESTART_ALARM_MS, 1)
        } else {
            (Millis::from(SYNC_MINUTES) * 60_000, SYNC_MINUTES)
        };
        log(chrome::alarms::set(ALARM, chrome::now() + delay, minutes).await);
    }

    pub fn expire(&self) {
        super::notify(SyncEvent::Expired(self.account.token.clone()));
    }
}

/// Waits for the next try, or until `bell` is notified.
pub async fn back_off(failures: u32, longest_ms: u32, bell: &Notify) {
    let ms = protocol::relay::back_off_ms(failures, longest_ms, BrowserClock.random());
    select(pin!(bell.notified()), pin!(chrome::sleep(ms))).await;
}
