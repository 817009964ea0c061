//! The header: the mark, the status chip, and the ways to the other screens.

use super::controls::{Icon, icon_button};
use super::status;
use crate::panel::{Panel, Screen};
use crate::words::t;
use leptos::prelude::*;
use protocol::Place;

pub fn header(panel: Panel, status_open: RwSignal<bool>) -> AnyView {
    let toggle = move |screen: Screen| {
        status_open.set(false);
        panel.show(if panel.screen.get_untracked() == screen { Screen::Conversation } else { screen });
    };
    let begin = move |temporary: bool| {
        status_open.set(false);
        panel.begin(Place { temporary, ..panel.state.with_untracked(|state| state.info.place.clone()) });
    };
    view! {
        <header>
            <img src="icons/mark-small.svg" alt="" width="26" height="26" />
            <h1>{t("app_name")}</h1>
            {status::chip(panel, status_open)}
            {move || status_open.get().then(|| status::details(panel, status_open))}
            <nav>
                {icon_button("new", Icon::New, t("header_new_chat"), move || begin(false))}
                {icon_button("quick", Icon::Bolt, t("header_quick_chat"), move || begin(true))}
                {icon_button("history", Icon::History, t("header_library"), move || toggle(Screen::History))}
                {icon_button("settings", Icon::Settings, t("settings"), move || toggle(Screen::Settings))}
            </nav>
        </header>
    }
    .into_any()
}
