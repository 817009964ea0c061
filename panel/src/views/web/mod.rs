//! The web app's layout: the library in a sidebar, and the conversation beside it. A narrow window shows one at a time.

mod sign_in_form;

pub use sign_in_form::sign_in_or_app;

use super::controls::{Icon, button, icon_button, span};
use super::library::LibraryScreen;
use super::{Copied, NoticeBar};
use crate::panel::Panel;
use crate::shell::{Screen, Shell};
use crate::web::{self, Link};
use crate::words::t;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

pub fn app(panel: Panel, email: String, link: RwSignal<Link>) -> AnyView {
    let Panel { shell, library, routines, workflows, choices, .. } = panel;
    super::listen(shell, RwSignal::new(false));
    let shown = move || if shell.screen.get() == Screen::History { "library" } else { "conversation" };
    let standing = move || match link.get() {
        Link::Opening => "opening",
        Link::Open => "open",
        Link::Lost => "lost",
    };
    view! {
        <div class="web" data-screen=shown data-link=standing>
            {header(shell, email, link)}
            <aside aria-label=t("library_title")><LibraryScreen library routines workflows choices /></aside>
            <main>{super::conversation(panel)} <Copied copied=shell.copied /></main>
            <NoticeBar shell />
            {super::composer(panel)}
            {super::screens::viewer(panel)}
        </div>
    }
    .into_any()
}

fn header(shell: Shell, email: String, link: RwSignal<Link>) -> AnyView {
    let toggle = move || {
        let is_shown = shell.screen.get_untracked() == Screen::History;
        shell.show(if is_shown { Screen::Conversation } else { Screen::History });
    };
    let sign_out = move || {
        spawn_local(async move {
            if let Err(cause) = web::sign_out().await {
                shell.warn(t("web_error_sign_out"), cause);
            }
        });
    };
    let tools = vec![
        icon_button("new", Icon::New, t("header_new_chat"), move || shell.begin_here(false)),
        icon_button("quick", Icon::Bolt, t("header_quick_chat"), move || shell.begin_here(true)),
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
