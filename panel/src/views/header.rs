//! The header: the mark, the status chip, and the ways to the other screens.

use super::controls::{Icon, icon_button};
use super::status;
use crate::panel::{Panel, Screen};
use crate::words::t;
use leptos::prelude::*;
use protocol::Command;

pub fn header(panel: Panel, status_open: RwSignal<bool>) -> AnyView {
    let toggle = move |screen: Screen| {
        status_open.set(false);
        panel.show(if panel.screen.get_untracked() == screen { Screen::Conversation } else { screen });
    };
    let new = move || {
        panel.notice.set(None);
        panel.state.update(|state| state.page_view = None);
        panel.send(Command::Open { conversation: None });
        toggle(Screen::Conversation);
    };
    let history = move || {
        panel.send(Command::ListConversations);
        toggle(Screen::History);
    };
    view! {
        <header>
            <img src="icons/mark-small.svg" alt="" width="26" height="26" />
            <h1>{t("app_name")}</h1>
            {status::chip(panel, status_open)}
            {move || status_open.get().then(|| status::details(panel))}
            <nav>
                {icon_button("new", Icon::New, t("new_conversation"), new)}
                {icon_button("history", Icon::History, t("history"), history)}
                {icon_button("settings", Icon::Settings, t("settings"), move || toggle(Screen::Settings))}
            </nav>
        </header>
    }
    .into_any()
}
