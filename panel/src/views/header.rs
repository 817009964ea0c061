//! The header: the mark, the status chip, and the ways to the other screens.

use super::controls::{Icon, icon_button};
use super::status::{Chip, StatusDetails};
use crate::choices::Choices;
use crate::shell::{Screen, Shell};
use crate::words::t;
use leptos::prelude::*;
use protocol::{Spent, Status};

#[component]
pub fn Header(
    shell: Shell,
    status: Memo<Option<Status>>,
    choices: Choices,
    spent: Memo<Vec<Spent>>,
    status_open: RwSignal<bool>,
) -> AnyView {
    let toggle = move |screen: Screen| {
        status_open.set(false);
        shell.show(if shell.screen.get_untracked() == screen { Screen::Conversation } else { screen });
    };
    let begin = move |temporary: bool| {
        status_open.set(false);
        shell.begin_here(temporary);
    };
    view! {
        <header>
            <img src="icons/mark-small.svg" alt="" width="26" height="26" />
            <h1>{t("app_name")}</h1>
            <Chip status choices open=status_open />
            {move || status_open.get().then(|| view! { <StatusDetails shell status spent open=status_open /> })}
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
