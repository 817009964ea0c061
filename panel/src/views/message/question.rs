//! A question: its plain text, what was attached to it, and its editor.

use super::{copy_button, deletion};
use crate::dom;
use crate::views::controls::{Icon, button, group, icon_button, live, nothing, paragraph};
use crate::views::pills;
use crate::views::row::Row;
use crate::words::t;
use leptos::html::Textarea;
use leptos::prelude::*;
use protocol::{CaptureSummary, Command, Mention};
use web_sys::KeyboardEvent;

const SCROLLING_BYTES: usize = 300;
const SCROLLING_LINES: usize = 8;

pub fn parts(row: Row) -> Vec<AnyView> {
    let current = move || row.content.with(|content| content.question().cloned()).unwrap_or_default();
    let text = Memo::new(move |_| current().text.clone());
    let attached = Memo::new(move |_| (current().context.clone(), current().mentions.clone()));
    // The text that is being edited. The editor stays until the worker has changed it, so a refusal loses nothing.
    let edited = RwSignal::new(None::<String>);
    let body = live(move || {
        let text = text.get();
        if edited.with(|edited| edited.as_ref() == Some(&text)) {
            editor(row, text, edited)
        } else {
            // A long question scrolls, which the keyboard can do only where it can go.
            let tabindex = (text.len() > SCROLLING_BYTES || text.lines().count() > SCROLLING_LINES).then_some("0");
            view! { <p class="bubble" tabindex=tabindex>{text}</p> }.into_any()
        }
    });
    let edit = move || {
        row.shell.following.set_value(false);
        edited.set(Some(text.get_untracked()));
    };
    let (delete, confirmation) = deletion(row);
    let tools =
        vec![copy_button(row, text), icon_button("edit-question", Icon::Edit, t("question_edit"), edit), delete];
    vec![
        body,
        live(move || attached.with(|(captures, mentions)| context(row, captures, mentions))),
        group("message-foot", tools),
        confirmation,
    ]
}

fn context(row: Row, captures: &[CaptureSummary], mentions: &[Mention]) -> AnyView {
    let captures = captures.iter().map(|capture| pills::capture(row.shell, capture, nothing()));
    group("pills", captures.chain(mentions.iter().map(|named| pills::mention(named, nothing()))).collect())
}

fn editor(row: Row, original: String, edited: RwSignal<Option<String>>) -> AnyView {
    let field = NodeRef::<Textarea>::new();
    Effect::new(move |_| {
        if let Some(field) = field.get() {
            let _ = field.focus();
        }
    });
    let close = move || {
        edited.set(None);
        row.shell.draft.focus();
    };
    let save = move || {
        let text = field.get_untracked().map(|field| field.value().trim().to_owned()).unwrap_or_default();
        if text.is_empty() {
            return row.shell.warn(t("error_empty_question"), String::new());
        }
        if edited.with_untracked(|edited| edited.as_ref() == Some(&text)) {
            edited.set(None);
        }
        row.shell.notice.set(None);
        row.shell.following.set_value(true);
        row.shell.send(Command::Edit { question: row.id(), text });
        row.shell.draft.focus();
    };
    let on_key = move |event: KeyboardEvent| {
        match dom::plain_key(&event).as_str() {
            "Enter" => save(),
            "Escape" => close(),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    };
    let textarea = view! {
        <textarea node_ref=field aria-label=t("question_edit") prop:value=original on:keydown=on_key></textarea>
    };
    let buttons = vec![
        button("save-question", "primary", t("question_save"), save),
        button("cancel-edit", "", t("question_cancel"), close),
    ];
    group(
        "rewording",
        vec![textarea.into_any(), paragraph("hint", t("question_edit_warning")), group("actions", buttons)],
    )
}
