//! The conversation: its runs, or a welcome when it has none.

use super::controls::{Icon, button, group, icon_button, paragraph};
use super::{run, setup};
use crate::panel::{Panel, Screen};
use crate::state::State;
use crate::words::{t, tf, word};
use leptos::html::Div;
use leptos::prelude::*;
use protocol::{Command, Need, RunId};

/// How close to the end, in pixels, still counts as reading along.
const NEAR_BOTTOM: f64 = 48.0;

/// It stays mounted behind the other screens, so that what the user has opened stays open.
pub fn conversation(panel: Panel) -> AnyView {
    let ids = panel.select(|state| state.runs.iter().map(|run| run.view.id.clone()).collect::<Vec<_>>());
    let page_view = panel.select(|state| state.page_view.clone());
    let news = panel.select(announcement);
    let is_away = move || panel.screen.get() != Screen::Conversation;
    let has_model = panel.select(|state| state.status.as_ref().map(|status| status.provider.is_some()));
    let needs_setup = Memo::new(move |_| has_model.get() == Some(false) && !is_away());
    let is_blank =
        Memo::new(move |_| has_model.get() == Some(true) && ids.with(Vec::is_empty) && page_view.with(Option::is_none));
    let scroller = NodeRef::<Div>::new();
    let on_scroll = follow(panel, scroller);
    view! {
        <div class="conversation" node_ref=scroller hidden=is_away on:scroll=move |_| on_scroll()>
            {move || is_blank.get().then(|| welcome(panel))}
            {move || needs_setup.get().then(|| setup::setup(panel))}
            <For each=move || ids.get() key=|id: &RunId| id.clone() children=move |id: RunId| run::card(panel, id) />
            {move || page_view.get().map(|text| page(panel, text))}
        </div>
        <p class="unseen" aria-live="polite">{move || news.get()}</p>
    }
    .into_any()
}

/// Keeps the end in view until the user scrolls away from it. Returns the scroll handler.
fn follow(panel: Panel, scroller: NodeRef<Div>) -> impl Fn() + 'static {
    Effect::new(move |_| {
        let has_content = panel.state.with(|state| !state.runs.is_empty() || state.page_view.is_some());
        if panel.screen.get() != Screen::Conversation || !has_content {
            return;
        }
        request_animation_frame(move || {
            if let Some(element) = scroller.get_untracked().filter(|_| panel.following.get_value()) {
                element.scroll_to_with_x_and_y(0.0, f64::from(element.scroll_height()));
            }
        });
    });
    let last_top = StoredValue::new(0.0_f64);
    move || {
        let Some(element) = scroller.get_untracked() else { return };
        let top = f64::from(element.scroll_top());
        // Content can grow between our own scroll and its event, so only a move upwards ends the following.
        if f64::from(element.scroll_height() - element.client_height()) - top < NEAR_BOTTOM {
            panel.following.set_value(true);
        } else if top < last_top.get_value() {
            panel.following.set_value(false);
        }
        last_top.set_value(top);
    }
}

/// What a screen reader is told about the last run. Each step would be too much.
fn announcement(state: &State) -> String {
    let Some(run) = state.last_run() else { return String::new() };
    match (run.request.as_ref().map(|request| &request.need), &run.trouble) {
        (Some(Need::Approval(approval)), _) => tf("notify_approval", &[&approval.site]),
        (Some(Need::Answer { question }), _) => format!("{} {question}", t("notify_answer")),
        (Some(Need::Handover { .. }), _) => t("notify_handover"),
        (Some(Need::Uncertain { .. }), _) => t("notify_uncertain"),
        (None, Some(trouble)) => word("trouble", trouble.kind),
        (None, None) => word("state", run.state),
    }
}

fn welcome(panel: Panel) -> AnyView {
    let example = |task: String| {
        button("example", "example", task.clone(), move || {
            panel.draft.set_text(&task);
            panel.draft.focus();
            panel.send(Command::Draft { text: task.clone() });
        })
    };
    let examples = [t("example_summary"), t("example_table"), t("example_search")].map(example);
    view! {
        <section class="welcome">
            <img src="icons/mark.svg" alt="" width="72" height="72" />
            <h2>{t("welcome_title")}</h2>
            {paragraph("hint", t("welcome_text"))}
            {group("examples", Vec::from(examples))}
        </section>
    }
    .into_any()
}

fn page(panel: Panel, text: String) -> AnyView {
    let close = move || {
        panel.state.update(|state| state.page_view = None);
        panel.draft.focus();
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
