//! Adds what was read from a page to the user's table. A row is known by where it came from, so two equal rows stay
//! two, and reading one again only fills in its cells.

use protocol::Table;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};
use text::words;

pub const MAX_ROWS: usize = 10_000;
const MAX_COLUMNS: usize = 30;

/// The rows of one list as one snapshot showed them.
pub struct Reading {
    /// The digest of the page's address and the list's title.
    pub place: u64,
    pub rows: Vec<SourceRow>,
    /// How many rows the page has, or says that it has.
    pub total: usize,
    /// Other reasons why the rows are incomplete.
    pub notes: Vec<String>,
}

pub struct SourceRow {
    pub id: RowId,
    /// A cell for each wanted column, or `None` if the task does not want the row.
    pub cells: Option<Vec<String>>,
}

/// The digests of all of a row's text, and of its element.
type RowId = (u64, u64);

/// Where the table's rows came from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origins {
    lists: Vec<List>,
    /// The rows that came after the table was full.
    overflow: usize,
    /// For each column that was added later, the rows that have yet to be read for it.
    unfilled: BTreeMap<usize, Vec<usize>>,
}

/// One page of a list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct List {
    place: u64,
    /// Each row, with its index in the table if it is there.
    rows: Vec<(RowId, Option<usize>)>,
    total: usize,
    notes: Vec<String>,
}

impl List {
    /// For each of `rows`, its index here. `None` if they are another page of the list, which may have the same address,
    /// the same elements and some equal rows.
    fn recognize(&self, rows: &[SourceRow]) -> Option<Vec<Option<usize>>> {
        let mut by_text: BTreeMap<u64, VecDeque<usize>> = BTreeMap::new();
        self.rows.iter().enumerate().for_each(|(at, ((text, _), _))| by_text.entry(*text).or_default().push_back(at));
        let matched: Vec<_> = rows.iter().map(|row| by_text.get_mut(&row.id.0)?.pop_front()).collect();
        let count = matched.iter().flatten().count();
        // It is as it was, sorted anew, longer, or the same but for a few cells that changed.
        if count == self.rows.len() || (count == rows.len() && count > 1) {
            return Some(matched);
        }
        if rows.len() == self.rows.len() && 3 * count >= 2 * rows.len() && count > 2 {
            let is_in_place = matched.iter().enumerate().all(|(at, old)| old.is_none_or(|old| old == at));
            return is_in_place.then(|| (0..rows.len()).map(Some).collect());
        }
        // A grid that draws only what is on screen has been scrolled.
        let start = self.rows.iter().rposition(|(id, _)| Some(*id) == rows.first().map(|first| first.id))?;
        let is_overlap = start > 0 && self.rows[start..].iter().zip(rows).all(|((id, _), row)| *id == row.id);
        is_overlap.then(|| (start..start + rows.len()).map(|at| (at < self.rows.len()).then_some(at)).collect())
    }
}

impl Origins {
    pub fn knows(&self, reading: &Reading) -> bool {
        self.find(reading).is_some()
    }

    fn find(&self, reading: &Reading) -> Option<(usize, Vec<Option<usize>>)> {
        let here = self.lists.iter().enumerate().rev().filter(|(_, list)| list.place == reading.place);
        here.into_iter().find_map(|(at, list)| Some((at, list.recognize(&reading.rows)?)))
    }

    /// Gives how many rows are new.
    pub fn merge(&mut self, table: &mut Table, columns: &[String], reading: Reading) -> usize {
        let (before, places) = (table.rows.len(), self.add_columns(table, columns));
        let (at, known) = self.find(&reading).unwrap_or_else(|| {
            self.lists.push(List { place: reading.place, ..List::default() });
            (self.lists.len() - 1, vec![None; reading.rows.len()])
        });
        let list = &mut self.lists[at];
        (list.total, list.notes) = (reading.total, reading.notes);
        let mut filled = vec![false; before];
        for (row, known) in reading.rows.into_iter().zip(known) {
            let is_new = known.is_none();
            let known = known.unwrap_or_else(|| {
                list.rows.push((row.id, None));
                list.rows.len() - 1
            });
            let ((id, index), Some(cells)) = (&mut list.rows[known], row.cells) else { continue };
            *id = row.id;
            if index.is_none() && table.rows.len() == MAX_ROWS {
                self.overflow += usize::from(is_new);
                continue;
            }
            let index = *index.get_or_insert_with(|| {
                table.rows.push(vec![String::new(); table.columns.len()]);
                table.rows.len() - 1
            });
            filled.get_mut(index).into_iter().for_each(|filled| *filled = true);
            let placed = places.iter().zip(cells).filter_map(|(column, cell)| Some(((*column)?, cell)));
            placed.for_each(|(column, cell)| table.rows[index][column] = cell);
        }
        for column in 0..table.columns.len() {
            let unfilled = self.unfilled.entry(column).or_default();
            match places.contains(&Some(column)) {
                true => unfilled.retain(|row| !filled[*row]),
                false => unfilled.extend(before..table.rows.len()),
            }
        }
        table.notes = self.notes(table);
        table.notes.extend(
            places.contains(&None).then(|| format!("A table holds {MAX_COLUMNS} columns. The rest are left out.")),
        );
        table.rows.len() - before
    }

    /// Gives each column's index in the table.
    fn add_columns(&mut self, table: &mut Table, columns: &[String]) -> Vec<Option<usize>> {
        let mut place = |name: &String| {
            let known = table.columns.iter().position(|held| words::fold(held) == words::fold(name));
            if known.is_some() || table.columns.len() == MAX_COLUMNS {
                return known;
            }
            self.unfilled.insert(table.columns.len(), (0..table.rows.len()).collect());
            table.columns.push(name.clone());
            table.rows.iter_mut().for_each(|row| row.push(String::new()));
            Some(table.columns.len() - 1)
        };
        columns.iter().map(&mut place).collect()
    }

    fn notes(&self, table: &Table) -> Vec<String> {
        let seen: usize = self.lists.iter().map(|list| list.rows.len()).sum();
        let total = self.lists.iter().map(|list| list.total).max().unwrap_or(0).max(seen);
        let mut notes = Vec::new();
        if table.rows.len() == MAX_ROWS && (self.overflow > 0 || total > seen) {
            notes
                .push(format!("A table holds {MAX_ROWS} rows, so {} more are left out.", self.overflow + total - seen));
        } else if total > seen {
            notes.push(format!("The page says that it has {total} rows, and has shown {seen} of them."));
        }
        let passed = seen.saturating_sub(table.rows.len() + self.overflow);
        notes.extend((passed > 0).then(|| format!("A model left out {passed} of {seen} rows as not asked for.")));
        for (column, rows) in self.unfilled.iter().filter(|(_, rows)| !rows.is_empty()) {
            notes.push(format!("“{}” was not read for {} of the rows.", table.columns[*column], rows.len()));
        }
        for note in self.lists.iter().flat_map(|list| &list.notes) {
            if !notes.contains(note) {
                notes.push(note.clone());
            }
        }
        notes
    }
}
