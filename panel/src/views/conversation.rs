//! The conversation: its runs and messages, or a welcome when it has none.

use super::controls::{Icon, button, group, icon_button, live, nothing, paragraph};
use super::row::Row;
use super::scroll::Scrolling;
use super::{Submitter, automations, message, run};
use crate::entry::{Content, Entry};
use crate::shell::Screen;
use crate::state::State;
use crate::store::Store;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{AssistantMessage, Need, RunState, RunView, clip};

/// How much of a finished answer a screen reader is told unasked.
const ANNOUNCED_CHARS: usize = 300;

/// It stays mounted behind the other screens, so that what the user has opened stays open.
#[component]
pub fn Conversation(
    chat: Store<State>,
    /// `None` until the worker has said.
    has_model: Memo<Option<bool>>,
    submitter: Submitter,
    setup: Callback<(), AnyView>,
    draw: Callback<Entry, AnyView>,
) -> AnyView {
    let entries = chat.select(|state| state.entries.clone());
    let has_earlier = chat.select(|state| state.earlier.is_some());
    let page_view = chat.select(|state| state.page_view.clone());
    let news = chat.select(announcement);
    let is_away = move || chat.shell.screen.get() != Screen::Conversation;
    let has_content = chat.select(State::has_content);
    let needs_setup = Memo::new(move |_| has_model.get() == Some(false) && !is_away());
    let is_blank = Memo::new(move |_| has_model.get() == Some(true) && !has_content.get());
    let scrolling = Scrolling::new(chat);
    let (scroller, list) = (scrolling.scroller, scrolling.list);
    let draw = move |entry| draw.run(entry);
    let earlier = move || {
        if has_earlier.get() {
            button("earlier", "quiet earlier", t("show_earlier"), move || scrolling.load_earlier())
        } else {
            nothing()
        }
    };
    view! {
        <div
            class="conversation"
            node_ref=scroller
            hidden=is_away
            on:scroll=move |_| scrolling.scrolled()
            on:click=move |event| scrolling.clicked(&event)
        >
            {move || is_blank.get().then(|| welcome(submitter))}
            {move || needs_setup.get().then(|| setup.run(()))}
            {live(earlier)}
            <div class="entries" node_ref=list>
                <For each=move || entries.get() key=|entry: &Entry| entry.serial children=draw />
                {move || page_view.get().map(|text| page(chat, text))}
            </div>
        </div>
        <p class="unseen" aria-live="polite">{move || news.get()}</p>
    }
    .into_any()
}

pub type DrawEntry = fn(Row) -> AnyView;

/// Cards, messages and Markdown are a part of the wasm that an empty conversation does without.
#[wasm_split_helpers::wasm_split(entries)]
pub fn load_entries() -> DrawEntry {
    |row| match row.content.get_untracked() {
        Content::Run(_) => run::card(row),
        Content::Question(_) => message::question(row),
        Content::Answer(_) => message::answer(row),
        Content::Workflow(..) => automations::workflows::card(row),
        Content::Batch(_) => automations::batch(row),
    }
}

/// What a screen reader is told about the latest run or answer. Each step or chunk would be too much.
fn announcement(state: &State) -> String {
    match state.latest() {
        Some(Content::Run(run)) => run_announcement(run),
        Some(Content::Answer(answer)) => answer_announcement(answer),
        Some(Content::Workflow(card, _)) => word("state", card.state),
        Some(Content::Batch(card)) => word("state", card.state),
        Some(Content::Question(_)) | None => String::new(),
    }
}

fn run_announcement(run: &RunView) -> String {
    match (run.request.as_ref().map(|request| &request.need), &run.error) {
        (Some(Need::Approval(approval)), _) => tf("notify_approval", &[&approval.site]),
        (Some(Need::Answer { question }), _) => format!("{} {question}", t("notify_answer")),
        (Some(Need::Handover { .. }), _) => t("notify_handover"),
        (Some(Need::Uncertain { .. }), _) => t("notify_uncertain"),
        (None, Some(error)) => word("trouble", error.kind),
        (None, None) => word("state", run.state),
    }
}

fn answer_announcement(answer: &AssistantMessage) -> String {
    match answer.state {
        RunState::Done => format!("{} {}", t("answer_ready"), clip(&answer.text, ANNOUNCED_CHARS)),
        RunState::Failed => t("answer_failed"),
        RunState::Paused => t("answer_cut_off"),
        other => word("state", other),
    }
}

fn welcome(submitter: Submitter) -> AnyView {
    let shell = submitter.shell;
    let example = move |task: String| {
        button("example", "example", task.clone(), move || {
            shell.draft.asking.set(false);
            shell.draft.set_text(&task);
            shell.draft.focus();
            shell.send_draft();
        })
    };
    let summarize = move || submitter.suggest("/ask /summarize");
    let has_page = Memo::new(move |_| shell.draft.has_page.get());
    // Only what can succeed in the active tab is offered.
    let examples = move || {
        let mut examples = vec![example(t("example_search"))];
        if has_page.get() {
            examples.insert(0, button("summarize-page", "example", t("example_ask"), summarize));
            examples.push(example(t("example_table")));
        }
        group("examples", examples)
    };
    view! {
        <section class="welcome">
            <img src="icons/mark.svg" alt="" width="72" height="72" />
            <h2>{t("welcome_title")}</h2>
            {paragraph("hint", t("welcome_text"))}
            {if shell.environment.tasks { vec![live(examples), paragraph("hint", t("disclosure_debugger"))].into_any() } else { nothing() }}
        </section>
    }
    .into_any()
}

fn page(chat: Store<State>, text: String) -> AnyView {
    let close = move || {
        chat.update(|chat| chat.page_view = None);
        chat.shell.draft.focus();
    };
    view! {
        <section class="card">
            <div class="spread">
                <h3>{t("page_view_title")}</h3>
                {icon_button("close-view", Icon::Close, t("dismiss"), close)}
            </div>
            <pre class="page-view" tabindex="0">{text}</pre>
        </section>
    }
    .into_any()
}
