//! The side panel: a view of the worker's runs and chats, and the bridge that calls the cloud for it.
//!
//! The worker owns every run and every write, so closing the panel loses nothing. Served by
//! `shannon-server`, the same wasm is the web app, and the server stands in for the worker.

mod bridge;
mod choices;
mod dom;
mod draft;
mod entry;
mod environment;
mod export;
mod host;
mod intent;
mod library;
mod markdown;
mod panel;
mod replies;
mod routines;
mod scripts;
mod shell;
mod sites;
mod state;
mod store;
mod stored;
mod transport;
mod typeset;
mod views;
mod web;
mod words;
mod workflows;

use environment::Environment;
use panel::Panel;
use transport::ChromeTransport;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(start)]
pub fn start() {
    console_error_panic_hook::set_once();
    wasm_bindgen_futures::spawn_local(async {
        if !leptos::prelude::window().location().protocol().is_ok_and(|scheme| scheme == "chrome-extension:") {
            let start_web_app = web::load().await;
            return start_web_app();
        }
        let window = chrome::tabs::current_window().await.expect("an extension page is always in a window");
        leptos::mount::mount_to_body(move || {
            let panel = Panel::new(window, Environment::EXTENSION);
            stored::watch(panel.settings, panel.secrets);
            sites::watch(panel.choices);
            panel.attach(ChromeTransport::open(window, panel.inbox(), move || panel.has_work()));
            views::app(panel)
        });
    });
}
