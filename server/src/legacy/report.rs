//! What an import brought in, and every row, column and table that it did not.

use super::TABLES;
use super::file::Row;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const MAX_LINE_CHARS: usize = 400;

pub enum Outcome {
    /// With a remark on what could not come along.
    Added(Option<String>),
    Present,
    /// With the reason.
    Skipped(String),
}

impl Outcome {
    pub fn added(remarks: &[String]) -> Self {
        Self::Added((!remarks.is_empty()).then(|| remarks.join("; ")))
    }
}

#[derive(Default)]
pub struct Report {
    tallies: BTreeMap<&'static str, Tally>,
    lines: Vec<String>,
}

#[derive(Default)]
struct Tally {
    added: usize,
    present: usize,
    skipped: usize,
    unused_columns: BTreeSet<String>,
}

impl Report {
    /// `id` has the columns that may name the row.
    pub fn note(&mut self, table: &'static str, row: &Row, id: &[&str], outcome: Outcome) {
        let name = row.text(id).map(|id| format!(" ({id})")).unwrap_or_default();
        let place = format!("{table} row {}{name}", row.number);
        let tally = self.tallies.entry(table).or_default();
        match outcome {
            Outcome::Added(remark) => {
                tally.added += 1;
                tally.unused_columns.extend(row.unread().map(str::to_owned));
                self.lines.extend(remark.map(|remark| format!("Imported {place}, but {remark}")));
            }
            Outcome::Present => tally.present += 1,
            Outcome::Skipped(reason) => {
                tally.skipped += 1;
                self.lines.push(format!("Skipped {place}: {reason}"));
            }
        }
    }

    pub fn skip_table(&mut self, table: &str, rows: Option<i64>) {
        let rows = rows.map(|rows| format!(" (rows: {rows})")).unwrap_or_default();
        self.lines.push(format!("Skipped table {table}{rows}: Shannon has no place for it"));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            // The file's own text must not send control codes to the terminal.
            let line = protocol::clip(line, MAX_LINE_CHARS).replace(char::is_control, " ");
            writeln!(f, "{}.", line.trim_end_matches('.'))?;
        }
        for table in TABLES {
            let Some(Tally { added, present, skipped, unused_columns }) = self.tallies.get(table) else {
                writeln!(f, "{table}: no rows.")?;
                continue;
            };
            write!(f, "{table}: {added} imported, {present} already there, {skipped} skipped.")?;
            if !unused_columns.is_empty() {
                let columns: Vec<&str> = unused_columns.iter().map(String::as_str).collect();
                write!(f, " Columns left out: {}.", columns.join(", ").replace(char::is_control, " "))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
