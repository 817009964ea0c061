//! The extension's end of the native host, through which other programs use the browser. See `docs/host.md`.
//!
//! Only this file and the ledger are in the worker's main wasm. The rest loads once a grant has been given.

mod activity;
mod calls;
mod connection;
mod council;
mod exit_gate;
pub mod ledger;
mod models;
mod pages;
mod tabs;
mod tasks;
mod words;

use crate::worker::{Worker, log};
use chrome::runtime::Port;
use futures::channel::mpsc::UnboundedSender;
use protocol::host::CallError;
use protocol::{ConversationId, HostCommand, HostStatus};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::sync::{Notify, OnceCell};

/// Brings back a worker that has slept or was killed, which then calls the host as it starts.
const ALARM: &str = "host";

#[derive(Default)]
pub struct Host(OnceCell<UnboundedSender<HostMessage>>);

enum HostMessage {
    Preferences,
    Command { panel: u32, command: HostCommand },
}

/// All that the worker holds for programs.
struct HostService {
    worker: Rc<Worker>,
    port: RefCell<Option<Port>>,
    /// Cuts the wait for the next attempt short.
    redial: Notify,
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

impl Worker {
    /// Connects or disconnects, as `hostGrants` says.
    pub async fn follow_grants(self: &Rc<Self>) {
        if self.is_host_unused() {
            log(chrome::alarms::clear(ALARM).await);
        } else {
            self.notify_host(HostMessage::Preferences).await;
        }
    }

    pub fn handle_host_command(self: &Rc<Self>, panel: u32, command: HostCommand) {
        if command != HostCommand::Refresh || !self.is_host_unused() {
            self.spawn(async move |worker| worker.notify_host(HostMessage::Command { panel, command }).await);
        }
    }

    fn is_host_unused(&self) -> bool {
        self.preferences.settings().host_grants.is_empty() && !self.host.0.initialized()
    }

    async fn notify_host(self: &Rc<Self>, news: HostMessage) {
        let begin = || async {
            let open = load().await;
            open(Rc::clone(self))
        };
        let _ = self.host.0.get_or_init(begin).await.unbounded_send(news);
    }
}

type Opener = fn(Rc<Worker>) -> UnboundedSender<HostMessage>;

#[wasm_split_helpers::wasm_split(host)]
fn load() -> Opener {
    HostService::begin
}
