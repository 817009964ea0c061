//! The optional `shannon-server`: the account, sync and the relay. All but this file is a part of the wasm that loads
//! only for a user who signs in.

mod account;
mod api;
mod cycle;
mod link;
mod relay;
mod report;
mod session;

use crate::platform::App;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{FutureExt, LocalBoxFuture};
use protocol::{Credential, ServerCommand};
use std::cell::OnceCell;
use std::rc::Rc;

pub enum SyncEvent {
    Command(ServerCommand),
    /// The worker has started, an alarm has fired, a panel has opened or the settings have changed.
    Wake,
    LibraryChanged,
    /// A chat site's or Nano's state has changed.
    ModelsChanged,
    /// The server has refused this token.
    Expired(Credential),
}

type Serve = fn(Rc<App>, UnboundedReceiver<SyncEvent>) -> LocalBoxFuture<'static, ()>;

thread_local! {
    static INBOX: OnceCell<UnboundedSender<SyncEvent>> = const { OnceCell::new() };
}

/// Does nothing while the part is not loaded.
pub fn notify(event: SyncEvent) {
    INBOX.with(|inbox| {
        if let Some(inbox) = inbox.get() {
            let _ = inbox.unbounded_send(event);
        }
    });
}

/// [`notify`], after loading the part if there is a command or an account.
pub fn start_and_notify(app: &Rc<App>, event: SyncEvent) {
    if matches!(event, SyncEvent::Command(_)) || app.platform.preferences.settings().account.is_some() {
        let start = || {
            let (sender, inbox) = mpsc::unbounded();
            app.spawn(async move |app| load().await(Rc::clone(app), inbox).await);
            sender
        };
        INBOX.with(|inbox| {
            inbox.get_or_init(start);
        });
    }
    notify(event);
}

#[wasm_split_helpers::wasm_split(server)]
fn load() -> Serve {
    |app, inbox| account::serve(app, inbox).boxed_local()
}
