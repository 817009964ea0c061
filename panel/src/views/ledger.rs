//! The privacy ledger of a run or an answer: exactly what left the device, to whom and why.

use super::controls::{facts, group, live, nothing, paragraph};
use super::row::Row;
use crate::dom;
use crate::entry::Content;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Command, LedgerEntry};

pub fn toggle(row: Row, open: RwSignal<bool>) -> AnyView {
    if !row.panel.surroundings.settings {
        return nothing();
    }
    let expanded = move || open.get().to_string();
    let flip = move |_: leptos::ev::MouseEvent| {
        row.panel.following.set_value(false);
        open.update(|open| *open = !*open);
        dom::focus_soon("article:focus-within .ledger h3");
    };
    view! {
        <button type="button" class="quiet" data-do="ledger" aria-expanded=expanded on:click=flip>{t("ledger")}</button>
    }
    .into_any()
}

pub fn ledger(row: Row, open: RwSignal<bool>) -> AnyView {
    let entries = row.extra(|extra| extra.ledger.clone());
    let calls = Memo::new(move |_| row.content.with(progress));
    // An open ledger is asked for again as the work goes on, so it never claims that less was sent than was.
    Effect::new(move |_| {
        if open.get() {
            let _ = calls.get();
            row.panel.send(Command::ShowLedger { run: row.id() });
        }
    });
    live(move || {
        if !open.get() {
            return nothing();
        }
        let content = match entries.get() {
            None => paragraph("hint", t("loading")),
            Some(entries) if entries.is_empty() => paragraph("good", t("ledger_empty")),
            Some(entries) => entries.iter().map(entry).collect::<Vec<_>>().into_any(),
        };
        view! { <section class="ledger"><h3 tabindex="-1">{t("ledger_title")}</h3>{content}</section> }.into_any()
    })
}

/// Changes whenever a call may have been made. A TL;DR is written after its answer is done.
fn progress(content: &Content) -> (bool, u32, bool) {
    let calls = content.spent().iter().map(|spent| spent.calls).sum();
    (content.is_running(), calls, content.message().is_some_and(|message| message.tldr.is_some()))
}

fn entry(entry: &LedgerEntry) -> AnyView {
    let sources = entry.sources.iter().collect::<Vec<_>>().join(", ");
    let tokens = entry.usage.map_or_else(
        || t("ledger_no_answer"),
        |usage| tf("ledger_token_counts", &[&usage.input_tokens.to_string(), &usage.output_tokens.to_string()]),
    );
    let summary = facts(vec![
        (t("ledger_recipient"), entry.recipient.clone()),
        (t("ledger_time"), dom::date_time(entry.at)),
        (t("ledger_purpose"), word("purpose", entry.purpose)),
        (t("ledger_reason"), entry.reason.map_or_else(|| t("ledger_cloud_first"), |kind| word("failure", kind))),
        (t("ledger_sources"), if sources.is_empty() { t("ledger_no_sources") } else { sources }),
        (t("ledger_tokens"), tokens),
    ]);
    let text = entry.text.clone();
    let image =
        |address: &String| view! { <img src=address.clone() alt=t("ledger_image") loading="lazy" /> }.into_any();
    let images =
        entry.images.iter().filter(|address| address.starts_with("data:image/")).map(image).collect::<Vec<_>>();
    let exact = view! {
        <details><summary>{t("ledger_text")}</summary><pre tabindex="0">{text}</pre>{images}</details>
    };
    group("ledger-entry", vec![summary, exact.into_any()])
}
