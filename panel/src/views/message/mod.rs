//! A question or an answer. Its row is built once, and each part of it follows only the fields that it shows.

mod answer;
mod question;

use super::controls::{Icon, button, group, icon_button, live, name_of, nothing};
use super::row::{self, Row};
use crate::dom;
use crate::words::t;
use leptos::prelude::*;
use protocol::{AssistantMessage, Command, RunState};
use std::sync::Arc;

pub fn question(row: Row) -> AnyView {
    article(row, "user", t("question_label"), question::parts(row))
}

pub fn answer(row: Row) -> AnyView {
    article(row, "assistant", t("answer_label"), answer::parts(row))
}

fn article(row: Row, name: &'static str, label: String, parts: Vec<AnyView>) -> AnyView {
    let state = move || row.content.with(|content| content.answer().map(|answer| name_of(answer.state)));
    let anchor = row::anchor(&row.id());
    view! {
        <article class="message" id=anchor aria-label=label data-role=name data-run-state=state>{parts}</article>
    }
    .into_any()
}

pub fn current(row: Row) -> Arc<AssistantMessage> {
    row.content.with(|content| content.answer().cloned()).unwrap_or_default()
}

/// The version of an answer that is on show.
pub fn shown(row: Row) -> Arc<AssistantMessage> {
    let message = current(row);
    match shown_version(row).and_then(|at| message.earlier.get(at)) {
        Some(earlier) => Arc::new(earlier.clone()),
        None => message,
    }
}

/// The index of the earlier answer that is on show. The last one stays until a new one has begun.
fn shown_version(row: Row) -> Option<usize> {
    let message = current(row);
    let (chosen, has_begun) = row.extra.with(|extra| (extra.version, !extra.partial_answer.is_empty()));
    let is_own = message.state == RunState::Done
        || (message.state == RunState::Running && (has_begun || message.council.is_some()));
    let last = message.earlier.len().checked_sub(1).filter(|_| !is_own);
    chosen.filter(|_| message.state != RunState::Running).or(last).filter(|at| *at < message.earlier.len())
}

/// A part that is drawn again only when the message is no longer the `same`, so it keeps its focus and stays open.
/// All parts share this one copy of the reactive code.
pub fn part(
    row: Row,
    same: fn(&AssistantMessage, &AssistantMessage) -> bool,
    draw: fn(Row, &AssistantMessage) -> AnyView,
) -> AnyView {
    part_of(shown, row, same, draw)
}

fn part_of(
    source: fn(Row) -> Arc<AssistantMessage>,
    row: Row,
    same: fn(&AssistantMessage, &AssistantMessage) -> bool,
    draw: fn(Row, &AssistantMessage) -> AnyView,
) -> AnyView {
    let pick = move |last: Option<&Arc<AssistantMessage>>| {
        let now = source(row);
        last.filter(|last| same(last, &now)).cloned().unwrap_or(now)
    };
    let drawn: Memo<Arc<AssistantMessage>> =
        Memo::new_with_compare(pick, |old, new| old.map(Arc::as_ptr) != new.map(Arc::as_ptr));
    live(move || draw(row, &drawn.get()))
}

fn copy_button(row: Row, text: Memo<String>) -> AnyView {
    icon_button("copy-message", Icon::Copy, t("copy"), move || row.shell.copy(text.get_untracked()))
}

/// The Delete button, and the confirmation that it brings up.
fn deletion(row: Row) -> (AnyView, AnyView) {
    let confirming = RwSignal::new(false);
    let ask = move || {
        confirming.update(|confirming| *confirming = !*confirming);
        dom::focus_soon("article:focus-within [data-do=keep-message]");
    };
    let keep = move || {
        confirming.set(false);
        row.shell.draft.focus();
    };
    let delete = move || {
        row.shell.send(Command::DeleteEntry { entry: row.id() });
        keep();
    };
    let confirmation = live(move || {
        if !confirming.get() {
            return nothing();
        }
        let sure = button("confirm-delete-message", "danger", t("message_delete_confirm"), delete);
        group("actions", vec![sure, button("keep-message", "", t("message_keep"), keep)])
    });
    (icon_button("delete-message", Icon::Trash, t("message_delete"), ask), confirmation)
}
