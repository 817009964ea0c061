//! The service worker: Chrome's events in, Chrome's effects out. The rules are in `app`.

mod bridge;
mod browser;
mod capture;
mod commands;
mod driver;
mod events;
mod host;
mod ledger;
mod menu;
mod parts;
mod platform;
mod preferences;
mod recording;
mod requests;
mod scripts;
mod shortcuts;
mod site_commands;
mod sites;
mod store;
mod sync;
mod tasks;
mod worker;

use events::WorkerEvent;
use futures::StreamExt;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
    let mut events = events::open_queue();
    wasm_bindgen_futures::spawn_local(async move {
        let worker = worker::Worker::start().await;
        while let Some(event) = events.next().await {
            worker.handle(event);
        }
    });
}

/// Takes an event from `worker.js`.
#[wasm_bindgen]
pub fn dispatch(event: &JsValue) {
    if let Some(event) = chrome::worker::Event::decode(event) {
        events::send(WorkerEvent::Chrome(event));
    }
}
