//! The markup. Each view is a function of the [`Panel`] handle and of the part that it shows.

mod automations;
mod composer;
mod controls;
mod conversation;
mod council;
mod drivers;
mod header;
mod key_form;
mod ledger;
pub mod library;
mod local;
mod message;
mod models;
mod pills;
mod prose;
mod row;
mod run;
mod screens;
mod scroll;
mod settings;
mod setup;
mod status;
mod viewer;
pub mod web;

pub use composer::submit;
pub use conversation::{DrawEntry, load_entries};

use crate::panel::{Notice, Panel, Screen};
use crate::words::t;
use controls::{Icon, aside, icon_button, live, nothing};
use leptos::ev;
use leptos::prelude::*;
use protocol::Command;

pub fn app(panel: Panel) -> AnyView {
    let status_open = RwSignal::new(false);
    listen(panel, status_open);
    Effect::new(move |_| {
        if panel.draft.element.get().is_some() {
            panel.draft.focus();
        }
    });
    view! {
        <div class="app">
            {header::header(panel, status_open)}
            <main>{conversation::conversation(panel)} {screens::screens(panel)} {copied(panel)}</main>
            {notice(panel)}
            {automations::recording(panel)}
            {drivers::drivers(panel)}
            {composer::composer(panel)}
            {viewer::viewer(panel)}
        </div>
    }
    .into_any()
}

/// These listeners last as long as the page does.
fn listen(panel: Panel, status_open: RwSignal<bool>) {
    let _ = window_event_listener(ev::keydown, move |event| {
        // The viewer is a dialog, which the browser closes.
        if event.key() != "Escape" || event.is_composing() || panel.viewed.with_untracked(Option::is_some) {
            return;
        }
        if status_open.get_untracked() {
            status_open.set(false);
            crate::dom::focus_soon(".chip button");
        } else if panel.notice.get_untracked().is_some() {
            panel.notice.set(None);
        } else {
            panel.show(Screen::Conversation);
        }
    });
    // Nano's availability changes without any event.
    let _ = window_event_listener(ev::focus, move |_| panel.send(Command::RefreshStatus));
    let _ = window_event_listener_untyped("visibilitychange", move |_| {
        if !document().hidden() {
            panel.send(Command::RefreshStatus);
        }
    });
}

fn copied(panel: Panel) -> AnyView {
    view! { <p class="toast" aria-live="polite">{move || panel.copied.get().then(|| t("copied"))}</p> }.into_any()
}

fn notice(panel: Panel) -> AnyView {
    live(move || panel.notice.get().map_or_else(nothing, |notice| alert(panel, notice)))
}

fn alert(panel: Panel, notice: Notice) -> AnyView {
    let dismiss = move || {
        panel.notice.set(None);
        panel.draft.focus();
    };
    view! {
        <div class="notice" role="alert">
            <div><p>{notice.message}</p> {aside("detail", notice.detail)}</div>
            {icon_button("dismiss", Icon::Close, t("dismiss"), dismiss)}
        </div>
    }
    .into_any()
}

/// The frame of a screen that stands in for the conversation.
fn screen(panel: Panel, class: &'static str, title: String, content: Vec<AnyView>) -> AnyView {
    view! {
        <section class=format!("screen {class}") aria-labelledby="screen-title">
            <div class="screen-head">
                {icon_button("back", Icon::Back, t("back"), move || panel.show(Screen::Conversation))}
                <h2 id="screen-title" tabindex="-1">{title}</h2>
            </div>
            {content}
        </section>
    }
    .into_any()
}
