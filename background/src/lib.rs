//! The service worker: it performs the cores' effects and owns every run.

mod bridge;
mod capture;
mod chat;
mod commands;
mod conversations;
mod driver;
mod host;
mod ledger;
mod menu;
mod notifications;
mod panels;
mod parts;
mod preferences;
mod routines;
mod runs;
mod scripts;
mod server;
mod shortcuts;
mod sites;
mod store;
mod worker;
mod workflows;

use futures::{StreamExt, channel::mpsc};
use wasm_bindgen::prelude::*;

thread_local! {
    /// Events wait here, in order, until the worker has loaded its state.
    static EVENTS: mpsc::UnboundedSender<chrome::worker::Event> = {
        let (sender, mut events) = mpsc::unbounded();
        wasm_bindgen_futures::spawn_local(async move {
            let worker = worker::Worker::start().await;
            while let Some(event) = events.next().await {
                worker.handle(event);
            }
        });
        sender
    };
}

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
    EVENTS.with(|_| {});
}

/// Takes an event from `worker.js`.
#[wasm_bindgen]
pub fn dispatch(event: &JsValue) {
    if let Some(event) = chrome::worker::Event::decode(event) {
        EVENTS.with(|events| drop(events.unbounded_send(event)));
    }
}
