//! A run's outcome: an answer, a table, or an error.

use super::Run;
use crate::shell::Shell;
use crate::views::controls::{aside, button, group, live, nothing, paragraph};
use crate::views::models::failed_route;
use crate::views::{prose, row};
use crate::words::{t, tf, word};
use crate::{dom, export};
use leptos::prelude::*;
use protocol::{RunErrorKind, RunState, RunView, Step, Table, Verb};
use text::column::Column;
use wasm_bindgen_futures::spawn_local;

/// More rows than this are only in what is copied or saved.
const SHOWN_ROWS: usize = 500;
const COPIED_MS: u32 = 2_000;

pub fn answer(run: Run) -> AnyView {
    let whole = run.field(|view| view.answer.clone());
    let partial = run.row.extra(|extra| extra.partial_answer.clone());
    let is_running = run.field(|view| view.state == RunState::Running);
    let busy = move || is_running.get().to_string();
    // Drawing again patches the nodes in place, so finished blocks are left alone while the tail grows.
    let draw = move || match [partial.get(), whole.get()].into_iter().find(|text| !text.is_empty()) {
        Some(text) => group("answer", vec![prose::markdown(&text)]),
        None => nothing(),
    };
    view! { <div class="outcome" aria-live="polite" aria-busy=busy>{live(draw)}</div> }.into_any()
}

pub fn table(run: Run) -> AnyView {
    let collected = run.field(|view| view.table.clone());
    // The column, and whether it descends. What is copied or saved is in this order too.
    let order = RwSignal::new(None::<(usize, bool)>);
    let table = Memo::new(move |_| collected.get().map(|table| sorted(table, order.get())));
    let anchor = row::anchor(&run.id());
    let sort = Callback::new(move |column: usize| {
        order.update(|order| *order = Some((column, *order == Some((column, false)))));
        // The table is drawn anew, and the pressed button with it.
        dom::focus_soon(&format!("[id='{anchor}'] [aria-sort] button"));
    });
    let has_table = Memo::new(move |_| table.with(Option::is_some));
    let copied = RwSignal::new(false);
    let text = move |format: fn(&Table) -> String| {
        table.with_untracked(|table| table.as_ref().map(format).unwrap_or_default())
    };
    let copy = move || {
        let cells = text(export::tsv);
        spawn_local(async move {
            if !dom::copy(&cells).await {
                return run.shell.warn(t("error_copy"), String::new());
            }
            let _ = copied.try_set(true);
            chrome::sleep(COPIED_MS).await;
            let _ = copied.try_set(false);
        });
    };
    let grid = move || {
        table.with(|table| {
            table.as_ref().map_or_else(nothing, |table| prose::sortable_table(table, SHOWN_ROWS, order.get(), sort))
        })
    };
    let caption = move || match table.with(|table| table.as_ref().map_or(0, |table| table.rows.len())) {
        _ if copied.get() => t("copied"),
        rows if rows > SHOWN_ROWS => tf("table_some_rows", &[&SHOWN_ROWS.to_string(), &rows.to_string()]),
        rows => tf("table_rows", &[&rows.to_string()]),
    };
    live(move || {
        if !has_table.get() {
            return nothing();
        }
        let save_csv = move || save(run.shell, "shannon-table.csv", "text/csv", &text(export::csv));
        let save_json = move || save(run.shell, "shannon-table.json", "application/json", &text(export::json));
        let actions = vec![
            view! { <span class="hint" aria-live="polite">{caption}</span> }.into_any(),
            button("copy", "quiet", t("copy"), copy),
            button("save-csv", "quiet", t("save_csv"), save_csv),
            button("save-json", "quiet", t("save_json"), save_json),
        ];
        let notes = move || {
            let notes = table.with(|table| table.as_ref().map(|table| table.notes.join(" ")).unwrap_or_default());
            aside("warning", notes)
        };
        vec![group("table", vec![live(grid), group("table-actions", actions)]), live(notes)].into_any()
    })
}

fn sorted(mut table: Table, order: Option<(usize, bool)>) -> Table {
    if let Some((column, is_descending)) = order {
        let cells: Vec<_> = table.rows.iter().map(|row| row.get(column).map_or("", String::as_str)).collect();
        let mut rows = Vec::from_iter(0..cells.len());
        Column::of(&cells).sort(&mut rows, is_descending);
        table.rows = rows.into_iter().map(|row| std::mem::take(&mut table.rows[row])).collect();
    }
    table
}

fn save(shell: Shell, name: &str, mime_type: &str, text: &str) {
    if dom::save(name, mime_type, text).is_err() {
        shell.warn(t("error_save"), String::new());
    }
}

/// Whether a run that fell short has done a part of its task.
pub fn is_unfinished(view: &RunView) -> bool {
    use Verb::{Edit, Paste, Select, Slide, Type, Upload};
    let is_work =
        |step: &Step| step.error.is_none() && [Type, Select, Edit, Paste, Slide, Upload].contains(&step.summary.verb);
    match view.error.as_ref().filter(|_| view.state == RunState::Failed).map(|error| error.kind) {
        Some(RunErrorKind::Unconfirmed) => true,
        Some(RunErrorKind::GaveUp) => view.plan_position > 0 || view.table.is_some() || view.steps.iter().any(is_work),
        _ => false,
    }
}

pub fn error(run: Run) -> AnyView {
    let error = run.field(|view| view.error.clone());
    let is_unfinished = run.field(is_unfinished);
    live(move || {
        let Some(error) = error.get() else { return nothing() };
        if error.kind == RunErrorKind::GaveUp && is_unfinished.get() {
            let content = vec![paragraph("message", t("unfinished_text")), paragraph("remedy", t("unfinished_remedy"))];
            return group("trouble", content);
        }
        let mut content = vec![paragraph("message", word("trouble", error.kind)), aside("detail", error.detail)];
        content.extend(error.routes.iter().map(|route| failed_route(run.row, route)));
        content.push(paragraph("remedy", word("trouble_remedy", error.kind)));
        group("trouble", content)
    })
}
