//! The extension's end of the native host, through which other programs use the browser. See `docs/host.md`.
//!
//! Only this file is in the worker's main wasm. The rest loads once a grant has been given.

mod activity;
mod calls;
mod connection;
mod council;
mod exit_gate;
mod models;
mod pages;
mod site_tools;
mod tabs;
mod tasks;
mod words;

use crate::platform::App;
use crate::tasks::log;
use chrome::runtime::Port;
use futures::channel::mpsc::UnboundedSender;
use protocol::host::CallError;
use protocol::{ConversationId, HostCommand, HostStatus};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::sync::{Notify, OnceCell};

/// Restarts a worker that has slept or was killed, which then calls the host as it starts.
const ALARM: &str = "host";

pub struct Host {
    app: Rc<App>,
    /// Set once the rest has loaded.
    service: OnceCell<UnboundedSender<HostMessage>>,
}

enum HostMessage {
    Preferences,
    Command { panel: u32, command: HostCommand },
}

/// All that the worker holds for programs.
struct HostService {
    app: Rc<App>,
    port: RefCell<Option<Port>>,
    /// Cuts the wait for the next attempt short.
    reconnect_now: Notify,
    open: RefCell<BTreeMap<u32, calls::Open>>,
    /// The tasks and routines that came through the host, the oldest first.
    handles: RefCell<Vec<Rc<tasks::TaskHandle>>>,
    /// Without its drivers, which follow from the rest.
    status: RefCell<HostStatus>,
    changed: Notify,
    last_call_ended: Cell<protocol::Millis>,
    /// The conversation that was last put into a panel unasked.
    shown: RefCell<Option<ConversationId>>,
}

type Answer<T = serde_json::Value> = Result<T, CallError>;

impl Host {
    pub fn new(app: &Rc<App>) -> Rc<Self> {
        Rc::new(Self { app: Rc::clone(app), service: OnceCell::new() })
    }

    /// Connects or disconnects, as `hostGrants` says.
    pub async fn follow_grants(self: &Rc<Self>) {
        if self.is_host_unused() {
            log(chrome::alarms::clear(ALARM).await);
        } else {
            self.notify_host(HostMessage::Preferences).await;
        }
    }

    pub fn handle_command(self: &Rc<Self>, panel: u32, command: HostCommand) {
        if command != HostCommand::Refresh || !self.is_host_unused() {
            let host = Rc::clone(self);
            wasm_bindgen_futures::spawn_local(async move {
                host.notify_host(HostMessage::Command { panel, command }).await
            });
        }
    }

    fn is_host_unused(&self) -> bool {
        self.app.platform.preferences.settings().host_grants.is_empty() && !self.service.initialized()
    }

    async fn notify_host(self: &Rc<Self>, message: HostMessage) {
        let begin = || async {
            let open = load().await;
            open(Rc::clone(&self.app))
        };
        let _ = self.service.get_or_init(begin).await.unbounded_send(message);
    }
}

type Opener = fn(Rc<App>) -> UnboundedSender<HostMessage>;

#[wasm_split_helpers::wasm_split(host)]
fn load() -> Opener {
    HostService::begin
}
