//! The optional `shannon-server`: the account, sync and the relay. All but this file is a part of the wasm that loads
//! only for a user who signs in.

mod account;
mod api;
mod link;
mod merged_records;
mod relay;
mod report;
mod session;
mod sync;

use crate::worker::Worker;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{FutureExt, LocalBoxFuture};
use protocol::{Credential, ServerCommand};
use std::cell::OnceCell;
use std::rc::Rc;

/// The start of a relayed prompt's errand key, and of the key that its outcome is kept under.
pub const RELAY_PREFIX: &str = "relay:";

pub enum SyncEvent {
    Command(ServerCommand),
    /// The worker has started, an alarm has rung, a panel has opened or the settings have changed.
    Wake,
    LibraryChanged,
    /// A chat site or Nano stands otherwise than before.
    ModelsChanged,
    /// The server has refused this token.
    Expired(Credential),
}

type Serve = fn(Rc<Worker>, UnboundedReceiver<SyncEvent>) -> LocalBoxFuture<'static, ()>;

thread_local! {
    static INBOX: OnceCell<UnboundedSender<SyncEvent>> = const { OnceCell::new() };
}

/// Does nothing while the part is not loaded.
pub fn tell(news: SyncEvent) {
    INBOX.with(|inbox| {
        if let Some(inbox) = inbox.get() {
            let _ = inbox.unbounded_send(news);
        }
    });
}

impl Worker {
    /// [`tell`], after loading the part if there is a command or an account.
    pub fn notify_sync(self: &Rc<Self>, news: SyncEvent) {
        if matches!(news, SyncEvent::Command(_)) || self.preferences.settings().account.is_some() {
            let start = || {
                let (sender, inbox) = mpsc::unbounded();
                self.spawn(async move |worker| {
                    let serve = load().await;
                    serve(Rc::clone(worker), inbox).await;
                });
                sender
            };
            INBOX.with(|inbox| {
                inbox.get_or_init(start);
            });
        }
        tell(news);
    }
}

#[wasm_split_helpers::wasm_split(server)]
fn load() -> Serve {
    |worker, inbox| account::serve(worker, inbox).boxed_local()
}
