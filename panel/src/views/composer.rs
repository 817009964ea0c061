//! The composer, and what sending from it means: a task, an answer to a question, or `/view`.

use super::controls::{Icon, icon_button, live, paragraph};
use super::pills;
use crate::dom;
use crate::panel::{Panel, Screen};
use crate::state::State;
use crate::words::{t, tf, word};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use protocol::{Command, Need, NewTask, Refusal, RunId, RunState, UserReply};
use wasm_bindgen_futures::spawn_local;

/// The key code of any key that an IME has taken, such as the Enter that ends a composition.
const IME_KEY_CODE: u32 = 229;

pub fn composer(panel: Panel) -> AnyView {
    let with_tab = RwSignal::new(true);
    let running =
        panel.select(|state| state.last_run().filter(|run| run.state == RunState::Running).map(|run| run.id.clone()));
    let prompt = panel.select(|state| match (open_question(state), state.last_run()) {
        (Some(_), _) => t("composer_answer"),
        (None, Some(_)) => t("composer_follow_up"),
        (None, None) => t("composer_task"),
    });
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() && event.key_code() != IME_KEY_CODE {
            event.prevent_default();
            submit(panel, with_tab.get_untracked());
        }
    };
    let on_input = move || {
        panel.draft.typed();
        panel.send(Command::Draft { text: panel.draft.text() });
    };
    let action = move || match running.get() {
        Some(run) => icon_button("stop", Icon::Stop, t("stop"), move || {
            panel.send(Command::Stop { run: run.clone() });
            panel.draft.focus();
        }),
        None => icon_button("send", Icon::Send, t("send"), move || submit(panel, with_tab.get_untracked())),
    };
    let element = panel.draft.element;
    view! {
        <footer class="composer">
            {pills::pills(panel, with_tab)}
            <textarea
                node_ref=element
                aria-label=t("composer_label")
                rows="1"
                placeholder=move || prompt.get()
                on:keydown=on_key
                on:input=move |_| on_input()
            ></textarea>
            <div class="composer-row">
                {pills::attach(panel)}
                {paragraph("hint", t("composer_hint"))}
                {live(action)}
            </div>
        </footer>
    }
    .into_any()
}

fn submit(panel: Panel, with_tab: bool) {
    let text = panel.draft.text().trim().to_owned();
    if text.is_empty() {
        return panel.draft.focus();
    }
    let goal = view_goal(&text).map(str::to_owned);
    let question = panel.state.with_untracked(open_question);
    let files = panel.draft.files.get_untracked();
    let with_selection = panel.draft.selection.with_untracked(Option::is_some);
    panel.draft.clear(goal.is_none() && question.is_none());
    panel.notice.set(None);
    panel.following.set_value(true);
    panel.show(Screen::Conversation);
    spawn_local(async move {
        let command = match (goal, question) {
            (Some(goal), _) => look(panel, goal).await,
            (None, Some((run, request))) => Ok(Command::Reply { run, request, reply: UserReply::Text(text) }),
            (None, None) => {
                start(panel, NewTask { task: text, with_selection, ..NewTask::default() }, with_tab, &files).await
            }
        };
        match command {
            Ok(command) => panel.send(command),
            Err(message) => {
                panel.draft.put_back();
                panel.warn(message, String::new());
            }
        }
        // Otherwise the shortcut would run the text that has just been sent.
        panel.send(Command::Draft { text: panel.draft.text() });
    });
}

async fn look(panel: Panel, goal: String) -> Result<Command, String> {
    let tab = chrome::tabs::active(Some(panel.window)).await.ok_or_else(|| word("refusal", Refusal::NoTab))?;
    Ok(Command::Look { tab: tab.id, goal, budget: None })
}

async fn start(panel: Panel, task: NewTask, with_tab: bool, chosen: &[web_sys::File]) -> Result<Command, String> {
    let tab = if with_tab { chrome::tabs::active(Some(panel.window)).await.map(|tab| tab.id) } else { None };
    let mut files = Vec::new();
    for file in chosen {
        files.push(dom::read(file).await.ok_or_else(|| tf("error_file_unread", &[&file.name()]))?);
    }
    Ok(Command::Start(NewTask { tab, files, ..task }))
}

fn open_question(state: &State) -> Option<(RunId, u32)> {
    let run = state.last_run().filter(|run| run.state == RunState::Waiting)?;
    let request = run.request.as_ref().filter(|request| matches!(request.need, Need::Answer { .. }))?;
    Some((run.id.clone(), request.id))
}

fn view_goal(text: &str) -> Option<&str> {
    text.strip_prefix("/view").filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::view_goal;

    #[test]
    fn view_is_a_command_only_as_a_whole_first_word() {
        let goals = ["/view", "/view  sign in", "/viewer", "open /view"].map(view_goal);
        assert_eq!(goals, [Some(""), Some("sign in"), None, None]);
    }
}
