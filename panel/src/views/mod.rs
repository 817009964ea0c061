//! The markup. Only the layouts take the [`Panel`], and they give each component the fields that it shows.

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

pub use composer::Submitter;
pub use conversation::{DrawEntry, load_entries};

use crate::entry::Entry;
use crate::panel::Panel;
use crate::shell::{Notice, Screen, Shell};
use crate::words::t;
use automations::Recording;
use composer::Composer;
use controls::{Icon, aside, icon_button, live, nothing};
use conversation::Conversation;
use drivers::Drivers;
use header::Header;
use leptos::ev;
use leptos::prelude::*;
use library::ConversationBar;
use protocol::Command;
use row::Row;

pub fn app(panel: Panel) -> AnyView {
    let Panel { shell, chat, settings, routines, host, status, choices, .. } = panel;
    let spent = chat.select(|chat| chat.latest().map(|content| content.spent().to_vec()).unwrap_or_default());
    let recorded = routines.select(|state| state.recording.clone());
    let is_on = settings.select(|settings| !settings.host_grants.is_empty());
    let open = chat.select(|chat| chat.conversation.clone());
    let status_open = RwSignal::new(false);
    listen(shell, status_open);
    Effect::new(move |_| {
        if shell.draft.element.get().is_some() {
            shell.draft.focus();
        }
    });
    view! {
        <div class="app">
            <Header shell status choices spent status_open />
            <main>{conversation(panel)} {screens::screens(panel)} <Copied copied=shell.copied /></main>
            <NoticeBar shell />
            <Recording shell steps=recorded />
            <Drivers host is_on open />
            {composer(panel)}
            {screens::viewer(panel)}
        </div>
    }
    .into_any()
}

/// The conversation under its bar, as both layouts have it.
fn conversation(panel: Panel) -> AnyView {
    let Panel { shell, chat, settings, library, sites, status, choices, submitter, draw_entry, .. } = panel;
    let has_site = settings.select(|settings| !settings.chat_sites.is_empty());
    // A model can be set up only where the settings are.
    let has_model = Memo::new(move |_| {
        status.get().map(|status| status.provider.is_some() || has_site.get() || !shell.environment.settings)
    });
    let last_run = chat.select(|chat| chat.last_run().map(|run| run.id.clone()));
    let draw = move |entry: Entry| {
        let (content, extra) = (entry.shown.into(), entry.extra.into());
        let row = Row { shell, sites, choices, last_run, info: library.info, content, extra };
        draw_entry.get_value().map_or_else(nothing, |draw| draw(row))
    };
    let setup = Callback::new(move |()| screens::occasional(panel, screens::Occasional::Setup));
    view! {
        <div class="above" hidden=move || shell.screen.get() != Screen::Conversation><ConversationBar library /></div>
        <Conversation chat has_model submitter setup draw=Callback::new(draw) />
    }
    .into_any()
}

fn composer(Panel { submitter, library, .. }: Panel) -> AnyView {
    view! { <Composer submitter mentionable=library.select(|state| state.suggestions.clone()) /> }.into_any()
}

/// These listeners last as long as the page does.
fn listen(shell: Shell, status_open: RwSignal<bool>) {
    let _ = window_event_listener(ev::keydown, move |event| {
        // The viewer is a dialog, which the browser closes.
        if event.key() != "Escape" || event.is_composing() || shell.viewed.with_untracked(Option::is_some) {
            return;
        }
        if status_open.get_untracked() {
            status_open.set(false);
            crate::dom::focus_soon(".chip button");
        } else if shell.notice.get_untracked().is_some() {
            shell.notice.set(None);
        } else {
            shell.show(Screen::Conversation);
        }
    });
    // Nano's availability changes without any event.
    let _ = window_event_listener(ev::focus, move |_| shell.send(Command::RefreshStatus));
    let _ = window_event_listener_untyped("visibilitychange", move |_| {
        if !document().hidden() {
            shell.send(Command::RefreshStatus);
        }
    });
}

#[component]
fn Copied(copied: RwSignal<bool>) -> AnyView {
    view! { <p class="toast" aria-live="polite">{move || copied.get().then(|| t("copied"))}</p> }.into_any()
}

#[component]
fn NoticeBar(shell: Shell) -> AnyView {
    live(move || shell.notice.get().map_or_else(nothing, |notice| alert(shell, notice)))
}

fn alert(shell: Shell, notice: Notice) -> AnyView {
    let dismiss = move || {
        shell.notice.set(None);
        shell.draft.focus();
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
fn screen(shell: Shell, class: &'static str, title: String, content: Vec<AnyView>) -> AnyView {
    view! {
        <section class=format!("screen {class}") aria-labelledby="screen-title">
            <div class="screen-head">
                {icon_button("back", Icon::Back, t("back"), move || shell.show(Screen::Conversation))}
                <h2 id="screen-title" tabindex="-1">{title}</h2>
            </div>
            {content}
        </section>
    }
    .into_any()
}
