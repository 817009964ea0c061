//! The privacy ledger of a run or an answer: exactly what left the device, to whom and why, and where sync
//! takes it.

use super::controls::{facts, group, live, nothing, paragraph};
use super::row::Row;
use crate::dom;
use crate::entry::Content;
use crate::words::{t, tf, word};
use chrome::storage::Area;
use leptos::prelude::*;
use protocol::{Command, LedgerEntry, SIGN_OUTS_KEY, ServerCopy};
use serde_json::Value;
use wasm_bindgen_futures::spawn_local;

pub fn toggle(row: Row, open: RwSignal<bool>) -> AnyView {
    if !row.shell.environment.settings {
        return nothing();
    }
    let expanded = move || open.get().to_string();
    let flip = move |_: leptos::ev::MouseEvent| {
        row.shell.following.set_value(false);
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
    let server =
        row.choices.settings.select(|settings| settings.account.as_ref().map(|account| account.host().to_owned()));
    let place = Memo::new(move |_| row.info.read().place.clone());
    let sign_outs = RwSignal::new(None::<Value>);
    // An open ledger is asked for again as the work goes on, so it never claims that less was sent than was.
    Effect::new(move |_| {
        if open.get() {
            let _ = (calls.get(), server.get());
            row.shell.send(Command::ShowLedger { run: row.id() });
            spawn_local(async move {
                match Area::Local.get(SIGN_OUTS_KEY).await {
                    // Setting it redraws the ledger, which would close an entry that the user is reading.
                    Ok(stored) if sign_outs.try_get_untracked().flatten().as_ref() == Some(&stored) => {}
                    Ok(stored) => drop(sign_outs.try_set(Some(stored))),
                    Err(error) => row.shell.warn(t("error_settings_unread"), error.0),
                }
            });
        }
    });
    live(move || {
        if !open.get() {
            return nothing();
        }
        let content = match (entries.get(), sign_outs.get()) {
            (Some(entries), Some(sign_outs)) => {
                let (server, (at, _)) = (server.get(), row.content.with_untracked(Content::order));
                let copies = ServerCopy::all(server.as_deref(), &sign_outs, &place.get(), at);
                let mut lines: Vec<AnyView> = copies.iter().map(server_copy).collect();
                match (entries.is_empty(), copies.is_empty()) {
                    (true, true) => lines.push(paragraph("good", t("ledger_empty"))),
                    (true, false) => lines.push(paragraph("hint", t("ledger_no_model"))),
                    (false, _) => lines.extend(entries.iter().map(entry)),
                }
                lines.into_any()
            }
            _ => paragraph("hint", t("loading")),
        };
        view! { <section class="ledger"><h3 tabindex="-1">{t("ledger_title")}</h3>{content}</section> }.into_any()
    })
}

/// Changes whenever a call may have been made. A TL;DR is written after its answer is done.
fn progress(content: &Content) -> (bool, u32, bool) {
    let calls = content.spent().iter().map(|spent| spent.calls).sum();
    (content.is_running(), calls, content.answer().is_some_and(|message| message.tldr.is_some()))
}

fn server_copy(copy: &ServerCopy<'_>) -> AnyView {
    let text = match copy.until {
        None => tf("ledger_syncs", &[copy.host]),
        Some(until) => tf("ledger_synced", &[copy.host, &dom::date_time(until)]),
    };
    paragraph("server-copy", text)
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
    if let Some(extent) = entry.extent.filter(|extent| extent.is_pruned) {
        let sent = tf("ledger_pruned", &[&extent.chars.to_string(), &extent.images.to_string()]);
        return group("ledger-entry", vec![summary, paragraph("hint", sent)]);
    }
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
