//! The card of a batch: how far it has come, and how each row went.

use crate::views::controls::{aside, button, disclosure, group, live, meter, nothing, paragraph, span};
use crate::views::row::Row;
use crate::views::{ledger, prose, run};
use crate::words::{t, tf, word};
use crate::{dom, export};
use leptos::prelude::*;
use protocol::{Batch, BatchCard, BatchRow, Command, RoutineCommand, RowState, RunId, RunState, Table, VariantArray};
use std::sync::Arc;

/// The table is drawn again after each row. The saved file has them all.
const SHOWN_ROWS: usize = 50;
const OPEN_REASONS: usize = 3;

pub fn batch(row: Row) -> AnyView {
    let state = Memo::new(move |_| current(row).state);
    let first = untrack(|| current(row));
    let title = tf("batch_title", &[&first.batch.name, &first.batch.file]);
    let body = live(move || {
        let card = current(row);
        results(row, &card, &card.batch)
    });
    let can_steer = row.shell.environment.tasks;
    let steering = if can_steer { live(move || controls(row, state.get())) } else { run::elsewhere(state) };
    let ledger_open = RwSignal::new(false);
    follow_ledger(row, ledger_open);
    let foot = vec![steering, ledger::toggle(row, ledger_open)];
    run::frame(row, "run batch", title.into_any(), state, vec![body], foot, ledger::ledger(row, ledger_open))
}

fn current(row: Row) -> Arc<BatchCard> {
    row.content.with(|content| content.batch().cloned()).unwrap_or_default()
}

/// The message does not count its rows' calls, so an open ledger is asked for whenever a row ends or shows a card.
fn follow_ledger(row: Row, open: RwSignal<bool>) {
    Effect::new(move |_| {
        if open.get() {
            row.content.track();
            row.last_run.with(|_| ());
            row.shell.send(Command::ShowLedger { run: row.id() });
        }
    });
}

fn results(row: Row, message: &BatchCard, batch: &Batch) -> AnyView {
    let count = |state: RowState| batch.rows.iter().filter(|row| row.state == state).count();
    let total = batch.rows.len();
    let ended = total - count(RowState::Waiting) - count(RowState::Running);
    let mut counts = Vec::new();
    for &state in RowState::VARIANTS.iter().filter(|state| count(**state) > 0) {
        counts.push(span(state.into(), tf("batch_count", &[&word("row", state), &count(state).to_string()])));
    }
    let warning = if count(RowState::Uncertain) > 0 { t("batch_uncertain") } else { String::new() };
    let error = message.refusal.as_ref().map_or_else(nothing, |(kind, detail)| {
        group("trouble", vec![paragraph("message", word("refusal", *kind)), aside("detail", detail.clone())])
    });
    let caption = match total {
        rows if rows > SHOWN_ROWS => tf("batch_some_rows", &[&SHOWN_ROWS.to_string(), &rows.to_string()]),
        rows => tf("table_rows", &[&rows.to_string()]),
    };
    let actions = vec![span("hint", caption), button("save-csv", "quiet", t("save_csv"), move || save(row))];
    let grid = prose::table("data", &table(batch, &shown(&batch.rows)), SHOWN_ROWS);
    // The table's last column is out of sight in a narrow panel.
    let has_gone_wrong = |row: &&BatchRow| matches!(row.state, RowState::Failed | RowState::Uncertain);
    let wrong = shown(&batch.rows).into_iter().filter(has_gone_wrong).map(|row| (row.line, row.detail.clone()));
    let content = vec![
        meter(tf("batch_progress", &[&ended.to_string(), &total.to_string()]), ended, total),
        group("counts", counts),
        aside("warning", warning),
        error,
        reasons(&wrong.collect::<Vec<_>>()),
        group("table", vec![grid, group("table-actions", actions)]),
    ];
    group("stack", content)
}

/// Why each of these lines was not done, or cannot be.
pub(super) fn reasons(lines: &[(u32, String)]) -> AnyView {
    let reason = |(line, why): &(u32, String)| paragraph("reason", tf("batch_reason", &[&line.to_string(), why]));
    let mut first: Vec<_> = lines.iter().take(OPEN_REASONS).map(reason).collect();
    if let Some(rest @ [_, ..]) = lines.get(OPEN_REASONS..) {
        let more = tf("batch_more_reasons", &[&rest.len().to_string()]);
        first.push(disclosure("note", more, false, rest.iter().take(SHOWN_ROWS).map(reason).collect()));
    }
    if first.is_empty() { nothing() } else { group("reasons", first) }
}

fn controls(row: Row, state: RunState) -> AnyView {
    let control = |action: &'static str, class: &'static str, label: String, command: fn(RunId) -> Command| {
        button(action, class, label, move || {
            row.shell.send(command(row.id()));
            row.shell.draft.focus();
        })
    };
    let mut buttons = Vec::new();
    if state == RunState::Paused {
        let resume = |batch: RunId| Command::Routines(RoutineCommand::ResumeBatch { batch });
        buttons.push(control("resume", "primary", t("resume"), resume));
    } else if !state.is_over() {
        let pause = |batch: RunId| Command::Routines(RoutineCommand::PauseBatch { batch });
        buttons.push(control("pause", "quiet", t("pause"), pause));
    }
    if !state.is_over() {
        buttons.push(control("stop", "quiet", t("stop"), |run| Command::Stop { run }));
    }
    buttons.into_any()
}

/// The rows that need a look come first, and each kind keeps the file's order.
fn shown(rows: &[BatchRow]) -> Vec<&BatchRow> {
    let order = [RowState::Uncertain, RowState::Failed, RowState::Running, RowState::Done, RowState::Waiting];
    order.into_iter().flat_map(|state| rows.iter().filter(move |row| row.state == state)).take(SHOWN_ROWS).collect()
}

fn table(batch: &Batch, rows: &[&BatchRow]) -> Table {
    let line = |first: String, result: String, values: &[String], detail: String| {
        let mut cells = vec![first, result];
        cells.extend_from_slice(values);
        cells.push(detail);
        cells
    };
    let cells = |row: &&BatchRow| {
        let mut values = row.values.clone();
        // A short row must not pull its detail into a value's column.
        values.resize(batch.columns.len(), String::new());
        line(row.line.to_string(), word("row", row.state), &values, row.detail.clone())
    };
    let columns = line(t("batch_line"), t("batch_result"), &batch.columns, t("batch_detail"));
    Table::new(columns, rows.iter().map(cells).collect())
}

/// Saves every row, in the file's order.
fn save(row: Row) {
    let batch = &untrack(|| current(row)).batch;
    let rows: Vec<&BatchRow> = batch.rows.iter().collect();
    if dom::save("shannon-results.csv", "text/csv", &export::csv(&table(batch, &rows))).is_err() {
        row.shell.warn(t("batch_not_saved"), String::new());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn problems_are_shown_however_late_they_come() {
        let row = |line: u32| BatchRow { line, state: RowState::Done, ..BatchRow::default() };
        let mut rows: Vec<BatchRow> = (0..200).map(row).collect();
        (rows[150].state, rows[199].state, rows[0].state) = (RowState::Failed, RowState::Uncertain, RowState::Waiting);
        let lines: Vec<u32> = shown(&rows).iter().map(|row| row.line).collect();
        assert_eq!(lines[..4], [199, 150, 1, 2]);
        assert_eq!(lines.len(), SHOWN_ROWS);
    }
}
