//! The composer: one text box for tasks and questions, with the context that goes along.

mod add_menu;
mod completion;
mod context;
mod files;
mod picker;
mod submit;

pub use picker::{chosen_model, was_picked_since};
pub use submit::{Submitter, run_as_task};

use super::controls::{Icon, button, file_input, group, icon_button, live, nothing, paragraph, toggle_button};
use crate::dom;
use crate::shell::{Screen, Shell};
use crate::words::t;
use completion::Completion;
use context::Pills;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use picker::Picker;
use protocol::{Command, Mention, RunId};

#[component]
pub fn Composer(submitter: Submitter, mentionable: Memo<(String, Vec<Mention>)>) -> AnyView {
    let Submitter { shell, chat, choices, .. } = submitter;
    let captures = chat.select(|chat| chat.captures.clone());
    let running = chat.select(|chat| chat.running().cloned());
    let draft = shell.draft;
    let completion = Completion::new(submitter, mentionable);
    let asking = Memo::new(move |_| draft.asking.get());
    // The shortcut must know whether the draft is a task.
    Effect::watch(move || asking.get(), move |_, _, _| shell.send_draft(), false);
    let has_card = Memo::new(move |_| submitter.has_card());
    let is_awaited = Memo::new(move |_| submitter.open_request().is_some());
    let is_blank = chat.select(|chat| chat.entries.is_empty());
    let prompt = move || match (asking.get(), is_blank.get()) {
        _ if is_awaited.get() => t("composer_answer"),
        _ if has_card.get() => t("composer_card"),
        (true, _) => t("composer_ask"),
        (false, true) => t("composer_task"),
        (false, false) => t("composer_follow_up"),
    };
    let on_key = move |event: KeyboardEvent| {
        let key = dom::plain_key(&event);
        if completion.take_key(&key) {
            event.prevent_default();
            event.stop_propagation();
        } else if key == "Enter" {
            event.prevent_default();
            submitter.submit();
        }
    };
    let on_input = move || {
        draft.typed();
        completion.typed();
        shell.send_draft();
    };
    let (chooser, choose_files) = file_input("", true, Box::new(move |files| files::add(shell, files)));
    let tools = move || {
        if asking.get() {
            vec![add_menu::menu(shell, captures, choose_files), view! { <Picker choices /> }.into_any()].into_any()
        } else {
            let attach = icon_button("attach", Icon::Attach, t("attach"), move || choose_files.run(()));
            vec![attach, paragraph("hint", t("composer_hint"))].into_any()
        }
    };
    files::listen_for_file_drops(shell);
    let element = draft.element;
    view! {
        <footer class="composer">
            {completion.list()}
            {suggestions(submitter, running)}
            <Pills shell captures />
            <textarea
                node_ref=element
                aria-label=t("composer_label")
                aria-autocomplete="list"
                aria-controls=move || completion.list_id()
                aria-activedescendant=move || completion.chosen_id()
                rows="1"
                placeholder=prompt
                on:keydown=on_key
                on:input=move |_| on_input()
                on:paste=move |event| files::pasted(shell, &event)
                on:blur=move |_| draft.word.set(None)
            ></textarea>
            {group("composer-row", vec![switch(shell), live(tools), chooser, action(submitter, running)])}
        </footer>
    }
    .into_any()
}

fn switch(shell: Shell) -> AnyView {
    if !shell.environment.tasks {
        return nothing();
    }
    let side = |action: &'static str, label: String, asking: bool| {
        let choose = move || {
            shell.draft.asking.set(asking);
            shell.draft.focus();
        };
        toggle_button(action, label, Signal::derive(move || shell.draft.asking.get() == asking), Box::new(choose))
    };
    group("switch", vec![side("mode-do", t("switch_do"), false), side("mode-ask", t("switch_ask"), true)])
}

fn suggestions(submitter: Submitter, running: Memo<Option<RunId>>) -> AnyView {
    let shell = submitter.shell;
    let is_due = Memo::new(move |_| {
        let is_idle = shell.draft.is_empty.get() && running.read().is_none();
        shell.draft.asking.get() && is_idle && shell.screen.get() == Screen::Conversation
    });
    live(move || {
        if !(shell.environment.tabs && is_due.get()) {
            return nothing();
        }
        let offer = |action: &'static str, label: String, command: &'static str| {
            button(action, "", label, move || submitter.suggest(command))
        };
        let offers = vec![
            offer("summarize", t("suggest_summarize"), "/summarize"),
            offer("key-points", t("suggest_key_points"), "/key-points"),
            offer("explain", t("suggest_explain"), "/explain"),
        ];
        group("quick-suggestions", offers)
    })
}

/// Send, or Stop while a run or an answer is under way.
fn action(submitter: Submitter, running: Memo<Option<RunId>>) -> AnyView {
    let shell = submitter.shell;
    live(move || match running.get() {
        Some(run) => icon_button("stop", Icon::Stop, t("stop"), move || {
            shell.send(Command::Stop { run: run.clone() });
            shell.draft.focus();
        }),
        None => icon_button("send", Icon::Send, t("send"), move || submitter.submit()),
    })
}
