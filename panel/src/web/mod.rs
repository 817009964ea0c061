//! The web app: the panel's views on a page of `shannon-server`. The side panel never loads this part of the wasm.

pub mod account;
mod messages;
mod session_storage;
mod socket;

pub use socket::Link;

use crate::environment::Environment;
use crate::panel::Panel;
use crate::views::web::{app, sign_in_or_app};
use leptos::prelude::*;
use protocol::WindowId;
use session_storage::{DRAFT, SessionStorage};
use socket::SocketTransport;
use wasm_bindgen_futures::spawn_local;

type Start = fn();

#[wasm_split_helpers::wasm_split(web)]
pub fn load() -> Start {
    || spawn_local(start())
}

async fn start() {
    // Without its messages the app can show no text, so the page's static advice stays.
    if let Err(cause) = messages::fetch().await {
        return chrome::warn(&format!("The messages could not be loaded: {cause}"));
    }
    let account = account::current().await;
    if let Ok(Some(advice)) = document().query_selector(".starting") {
        advice.remove();
    }
    leptos::mount::mount_to_body(move || sign_in_or_app(account, signed_in));
}

fn signed_in(email: String) -> AnyView {
    let panel = Panel::new(WindowId::default(), Environment::WEB);
    panel.shell.draft.asking.set(true);
    let (kept, link) = (SessionStorage::of(&email), RwSignal::new(Link::Opening));
    let drafted = kept.get(DRAFT);
    Effect::new(move |_| {
        if panel.shell.draft.element.get().is_some() {
            panel.shell.draft.set_text(&drafted);
            panel.shell.draft.focus();
        }
    });
    panel.attach(SocketTransport::open(panel, link, kept));
    app(panel, email, link)
}

pub async fn sign_out() -> Result<(), String> {
    account::sign_out().await?;
    session_storage::forget_all();
    reload_page();
    Ok(())
}

/// Loads the page again, so that nothing of one user's is left in it for the next.
fn reload_page() {
    let _ = window().location().reload();
}
