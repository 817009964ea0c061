//! The web app's layout: the library in a sidebar, and the conversation beside it. A narrow window shows one at a time.

mod sign_in_form;

pub use sign_in_form::sign_in_or_app;

use super::controls::{Icon, button, icon_button, span};
use super::{composer, conversation, library, viewer};
use crate::panel::{Panel, Screen};
use crate::web::{self, Link};
use crate::words::t;
use leptos::prelude::*;
use protocol::Place;
use wasm_bindgen_futures::spawn_local;

pub fn app(panel: Panel, email: String, link: RwSignal<Link>) -> AnyView {
    super::listen(panel, RwSignal::new(false));
    let shown = move || if panel.screen.get() == Screen::History { "library" } else { "conversation" };
    let standing = move || match link.get() {
        Link::Opening => "opening",
        Link::Open => "open",
        Link::Lost => "lost",
    };
    view! {
        <div class="web" data-screen=shown data-link=standing>
            {header(panel, email, link)}
            <aside aria-label=t("library_title")>{library::library(panel)}</aside>
            <main>{conversation::conversation(panel)} {super::copied(panel)}</main>
            {super::notice(panel)}
            {composer::composer(panel)}
            {viewer::viewer(panel)}
        </div>
    }
    .into_any()
}

fn header(panel: Panel, email: String, link: RwSignal<Link>) -> AnyView {
    let begin = move |temporary: bool| {
        panel.begin(Place { temporary, ..panel.state.with_untracked(|state| state.info.place.clone()) });
    };
    let toggle = move || {
        let is_shown = panel.screen.get_untracked() == Screen::History;
        panel.show(if is_shown { Screen::Conversation } else { Screen::History });
    };
    let sign_out = move || {
        spawn_local(async move {
            if let Err(cause) = web::sign_out().await {
                panel.warn(t("web_error_sign_out"), cause);
            }
        });
    };
    let tools = vec![
        icon_button("new", Icon::New, t("header_new_chat"), move || begin(false)),
        icon_button("quick", Icon::Bolt, t("header_quick_chat"), move || begin(true)),
        icon_button("history", Icon::History, t("header_library"), toggle),
        span("account", email),
        button("sign-out", "quiet", t("web_sign_out"), sign_out),
    ];
    let news = move || if link.get() == Link::Lost { t("web_reconnecting") } else { String::new() };
    view! {
        <header>
            <img src="icons/mark-small.svg" alt="" width="26" height="26" />
            <h1>{t("app_name")}</h1>
            <p class="link" role="status">{news}</p>
            <nav>{tools}</nav>
        </header>
    }
    .into_any()
}
