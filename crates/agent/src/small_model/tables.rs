//! Tables for a small model: each cell under its column's name, and the counting, adding and comparing done for it.

use super::rows::{Row, Rows, Standing};
use super::task::Task;
use super::values::number;
use crate::page::{Item, Page};

const LEAST: &str = "cheapest lowest smallest least fewest shortest lightest";
const MOST: &str = "priciest dearest highest largest biggest most longest heaviest greatest";
const MONEY: &str = "cheapest priciest dearest expensive costs cost";
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// The header row of the table that the row at `at` is in.
fn header(page: &Page, at: usize) -> Option<&Item> {
    let width = page.items[at].cells.len();
    let rows = page.items[..at].iter().rev().filter(|item| item.role == "row");
    rows.take_while(|row| row.cells.len() <= width).find(|row| row.header).filter(|row| row.cells.len() == width)
}

/// A row as `Column: value; Column: value`. A small model cannot match cells to columns in `a | b | c`.
pub fn row_text(page: &Page, at: usize) -> String {
    let cells = &page.items[at].cells;
    let Some(header) = header(page, at) else { return cells.join(if cells.len() == 2 { ": " } else { "; " }) };
    let cell = |(name, value): (&String, &String)| match name.as_str() {
        "" => value.clone(),
        _ => format!("{}: {value}", protocol::clip(name, 24)),
    };
    header.cells.iter().zip(cells).filter(|(_, value)| !value.is_empty()).map(cell).collect::<Vec<_>>().join("; ")
}

/// The amount of each of `rows` that the task is about, with its column's name.
fn amounts(task: &Task, page: &Page, rows: &[&Row]) -> Option<(String, Vec<f64>)> {
    let amount = |cell: &str| {
        number(cell).or_else(|| number(cell.split(' ').find(|word| word.contains(|c: char| c.is_ascii_digit()))?))
    };
    let Some(header) = header(page, rows.first()?.items.start) else {
        let price = |row: &&Row| number(row.text.split([' ', '|']).find(|word| word.contains(CURRENCIES))?);
        return Some(("price".to_owned(), rows.iter().map(price).collect::<Option<_>>()?))
            .filter(|_| task.says(MONEY) || task.says("total price"));
    };
    let cells = |column: usize| {
        rows.iter().map(move |row| page.items[row.items.start].cells.get(column).map_or("", String::as_str))
    };
    let numeric: Vec<(usize, Vec<f64>)> = (0..header.cells.len())
        .filter_map(|column| Some((column, cells(column).map(amount).collect::<Option<_>>()?)))
        .collect();
    let is_money = |column: usize| {
        cells(column).all(|cell| cell.contains(CURRENCIES))
            || super::vocabulary::says(&header.cells[column], "price cost amount total much")
    };
    let by_money = numeric.iter().find(|(column, _)| is_money(*column));
    let by_name = numeric.iter().rfind(|(column, _)| task.relates_to(&header.cells[*column]));
    let chosen = if task.says(MONEY) { by_money } else { by_name.or(by_money) };
    chosen.map(|(column, amounts)| (header.cells[*column].clone(), amounts.clone()))
}

/// The one of the rows `among` that a superlative in the task selects.
pub fn extreme(task: &Task, page: &Page, list: &[Row], among: &[usize]) -> Option<usize> {
    let sign = [(LEAST, -1.0), (MOST, 1.0)].into_iter().find(|(words, _)| task.says(words))?.1;
    if task.says("recent recently") {
        return None;
    }
    let (_, amounts) = amounts(task, page, &among.iter().map(|at| &list[*at]).collect::<Vec<_>>())?;
    among.iter().zip(amounts).max_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1))).map(|(at, _)| *at)
}

/// The count or sum that a question asks for, over the rows that it names, or else over the longest list.
pub fn figures(task: &Task, page: &Page, rows: &Rows) -> Option<String> {
    let list = rows.all.chunk_by(|a, b| a.list == b.list).max_by_key(|list| list.len())?;
    let chosen: Vec<_> = list.iter().filter(|row| row.standing != Standing::Passed).collect();
    let which = if chosen.len() < list.len() { "that match" } else { "in the list" };
    // One page of a longer list would give a wrong figure.
    if chosen.len() < 2 || super::forms::next_link(page).is_some() {
        return None;
    }
    let sum = amounts(task, page, &chosen).filter(|_| task.says("total sum altogether combined together overall"));
    match sum {
        Some((column, amounts)) => {
            let sum = format!("{:.2}", amounts.iter().sum::<f64>());
            Some(format!(
                "The {} rows {which} add up to {} in {}.",
                chosen.len(),
                sum.trim_end_matches(".00"),
                super::screen::quoted(&column, 24)
            ))
        }
        None => (task.says("many count number") && (which == "that match" || task.literals.is_empty())).then(|| {
            let states = chosen
                .iter()
                .filter_map(|row| page.items[row.items.clone()].iter().find(|item| item.role == "checkbox"));
            let (ticked, unticked): (Vec<_>, Vec<_>) = states.partition(|item| item.has("checked"));
            match ticked.len() {
                0 => format!("There are {} rows {which}.", chosen.len()),
                ticked => format!("{} rows are not ticked yet, and {ticked} are ticked as done.", unticked.len()),
            }
        }),
    }
}
