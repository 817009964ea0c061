//! A question about a whole list, which code turns into a query and answers. A small model cannot add or rank.

use super::Situation;
use super::task::Task;
use super::vocabulary::{self, is_in, is_same};
use crate::table::{Condition, Query, Test};
use protocol::Table;
use std::collections::BTreeSet;
use text::column::Column;
use text::words;

const SUMMING: &str = "total sum altogether combined overall";
const AVERAGING: &str = "average mean";
const MOST: &str = "top highest largest biggest most priciest dearest expensive costliest greatest longest heaviest";
const LEAST: &str = "cheapest lowest smallest least fewest shortest lightest";
const SPENDING: &str = "spent spend spends paid pay pays gave give earned earns owes cost costs amount money";
const PEOPLE: &str = "name who person customer client user member author owner";
const MONEY: &str = "price cost amount total much value sum";
const COMPARING: [(&str, Test); 4] = [
    ("under below less cheaper", Test::Under),
    ("over above more", Test::Over),
    ("least", Test::AtLeast),
    ("most", Test::AtMost),
];
const MAX_GROUPS: usize = 40;
/// Words of such a question that set no condition.
const NEUTRAL: &str = "what whats which who how many much tell give show me list number count all every whole entire across \
    page pages than spent spend spending paid pay worth add adds up come comes do did does have has we i our my they \
    them their name names prices costs amounts each together include including just only first not also is are here";

/// What such a question asks for.
pub struct TableQuestion {
    query: Query,
    sums: bool,
    averages: bool,
}

impl Situation<'_> {
    /// The rows on the page of its longest table that has a header.
    pub fn shown_table(&self) -> Option<Table> {
        let rows: Vec<_> = self.page.items.iter().filter(|item| item.role == "row" && !item.covered).collect();
        let list = rows.chunk_by(|_, next| !next.header).filter(|list| list[0].header).max_by_key(|list| list.len())?;
        let header = &list[0].cells;
        let kept: Vec<_> = (0..header.len()).filter(|at| !words::of(&header[*at]).is_empty()).collect();
        let cells = |cells: &[String]| kept.iter().map(|at| cells[*at].clone()).collect::<Vec<_>>();
        let body = list[1..].iter().filter(|row| row.cells.len() == header.len());
        Some(Table::new(cells(header), body.map(|row| cells(&row.cells)).collect()))
            .filter(|table| table.rows.len() > 1)
    }

    /// `None` unless every word of the task is accounted for, since any other may be a condition.
    pub fn table_question(&self, table: &Table) -> Option<TableQuestion> {
        let task = self.task;
        let (sums, averages) = (task.says(SUMMING) || task.names("add up"), task.says(AVERAGING));
        let is_ranking = |list: &str| {
            task.plain_words.windows(2).any(|pair| pair[0] != "at" && is_in(list, &pair[1]))
                || is_in(list, &task.clauses[0].verb)
        };
        let ranks = [(MOST, true), (LEAST, false)]
            .into_iter()
            .find(|(list, _)| !task.clauses.is_empty() && is_ranking(list))
            .map(|(_, it)| it);
        let counts = task.says("many count");
        if task.changes_something()
            && task.clauses.iter().any(|clause| clause.is_order() && !is_in("tell add", &clause.verb))
        {
            return None;
        }
        let group = group_column(task, table, ranks.is_some());
        let sums = sums || (group.is_some() && ranks.is_none() && task.names("how much"));
        let is_unclear = task.says("except without") || (task.says("per") && group.is_none());
        // Groups are ranked by their sums alone.
        if !(sums || averages || counts || ranks.is_some())
            || is_unclear
            || (group.is_some() && averages && ranks.is_some())
        {
            return None;
        }
        let ranks_by_count =
            group.is_some() && ranks.is_some() && !sums && !task.says(SPENDING) && task.says("most fewest");
        let amount = amount_column(task, table);
        let amount = if sums || averages || (ranks.is_some() && !ranks_by_count) { Some(amount?) } else { amount };
        let mut conditions = named_cells(task, table)?;
        conditions.extend(amount.iter().flat_map(|column| bounds(task, column)));
        let is_bound = |word: &String| conditions.iter().any(|condition| words::of(&condition.value).contains(word));
        let mut sizes = task.plain_words.iter().filter(|word| !is_bound(word)).filter_map(|word| words::number(word));
        let limit = ranks.map(|_| sizes.next().unwrap_or(1));

        let headings = self.page.items.iter().filter(|item| item.role == "heading").map(|item| &item.name);
        let named = table.columns.iter().chain(headings).chain([&self.page.title]);
        let known: Vec<_> =
            named.chain(conditions.iter().map(|it| &it.value)).flat_map(|text| words::of(text)).collect();
        let is_explained = |word: &String| {
            [SUMMING, AVERAGING, MOST, LEAST, MONEY, SPENDING, NEUTRAL, vocabulary::POLITE]
                .iter()
                .any(|list| is_in(list, word))
                || is_of_bound(word, &conditions)
                || (group.is_some() && is_in("per", word))
                || (limit.is_some() && words::number(word) == limit)
                || known.iter().any(|own| is_same(own, word) || words::are_synonyms(own, word))
        };
        let is_summed = sums || averages || (group.is_some() && ranks.is_some() && !ranks_by_count);
        let (sum, sort) = (amount.clone().filter(|_| is_summed), amount.filter(|_| ranks.is_some() && group.is_none()));
        let is_clear = vocabulary::telling(&task.text).iter().all(is_explained) && !task.says("not");
        let query = Query { r#where: Some(conditions), group, sum, sort, descending: ranks, limit };
        is_clear.then_some(TableQuestion { query, sums, averages })
    }
}

/// Whether it is a word of comparison, and one of `conditions` compares.
pub(super) fn is_of_bound(word: &str, conditions: &[Condition]) -> bool {
    COMPARING.iter().any(|(list, _)| is_in(list, word)) && conditions.iter().any(|it| it.test != Test::Is)
}

fn cells(table: &Table, column: usize) -> Vec<&str> {
    table.rows.iter().map(|row| &*row[column]).collect()
}

/// The column of numbers that the task names, or else the one that holds money, or the only one.
pub(super) fn amount_column(task: &Task, table: &Table) -> Option<String> {
    let numeric: Vec<_> = (0..table.columns.len()).filter(|at| Column::of(&cells(table, *at)).is_numeric()).collect();
    let is_money = |at: &&usize| {
        vocabulary::says(&table.columns[**at], MONEY) || table.rows[0][**at].contains(['$', '€', '£', '¥'])
    };
    let is_named = |at: &&usize| {
        vocabulary::telling(&table.columns[**at]).iter().any(|word| task.has_word(word) && !is_in(SUMMING, word))
    };
    let only = |found: Vec<&usize>| if let [only] = found[..] { Some(*only) } else { None };
    let chosen =
        only(numeric.iter().filter(is_named).collect()).or_else(|| only(numeric.iter().filter(is_money).collect()));
    chosen.or_else(|| only(numeric.iter().collect())).map(|at| table.columns[at].clone())
}

/// The column of text with repeats that the task goes by: "per customer", "top three donors" or "who spent the most".
fn group_column(task: &Task, table: &Table, is_ranked: bool) -> Option<String> {
    let repeats = |at: &usize| {
        let all = cells(table, *at);
        let distinct: BTreeSet<_> = all.iter().map(|cell| words::fold(cell)).collect();
        Column::of(&all).is_text() && distinct.len() < all.len()
    };
    let is_totalled = is_ranked
        && (task.says(SUMMING)
            || task.plain_words.windows(2).any(|pair| pair[0] == "the" && is_in("most least fewest", &pair[1]))
                && !task.says("expensive recent"));
    let is_named = |at: &usize| {
        let own = vocabulary::telling(&table.columns[*at]);
        let follows = |marks: &str, reach: usize| {
            (0..task.plain_words.len())
                .filter(|place| own.iter().any(|word| is_same(word, &task.plain_words[*place])))
                .any(|place| {
                    task.plain_words[place.saturating_sub(reach)..place].iter().any(|before| is_in(marks, before))
                })
        };
        follows("per each by", 1)
            || (is_ranked && follows("top biggest largest", 2))
            || (is_totalled
                && (follows("which what", 2) || (task.says("who") && vocabulary::says(&table.columns[*at], PEOPLE))))
    };
    (0..table.columns.len()).filter(repeats).find(is_named).map(|at| table.columns[at].clone())
}

/// A condition for each cell of text that the task names. `None` if it names two in one column, or one in two.
pub(super) fn named_cells(task: &Task, table: &Table) -> Option<Vec<Condition>> {
    let mut conditions: Vec<Condition> = Vec::new();
    for (at, column) in table.columns.iter().enumerate() {
        let mut named = cells(table, at);
        named.retain(|cell| {
            cell.contains(char::is_alphabetic) && !vocabulary::telling(cell).is_empty() && task.names(cell)
        });
        named.sort_unstable();
        named.dedup();
        match named[..] {
            [] => {}
            [cell] if conditions.iter().all(|earlier| earlier.value != cell) => {
                conditions.push(Condition { column: column.clone(), test: Test::Is, value: cell.to_owned() })
            }
            _ => return None,
        }
    }
    Some(conditions)
}

/// The conditions of "over 50" and "less than $20".
pub(super) fn bounds(task: &Task, column: &str) -> Vec<Condition> {
    let said: Vec<_> = task.text.split_whitespace().filter(|word| *word != "than").collect();
    let bound = |pair: &[&str]| {
        let (_, test) = COMPARING.into_iter().find(|(list, _)| is_in(list, &words::fold(pair[0])))?;
        let value = text::notation::numerals_in(pair[1]).first()?.to_string();
        Some(Condition { column: column.to_owned(), test, value })
    };
    said.windows(2).filter_map(bound).collect()
}

impl TableQuestion {
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Whether it needs more than the figures that a screen has.
    pub fn is_beyond_screen(&self) -> bool {
        self.averages
            || self.query.group.is_some()
            || self.query.limit > Some(1)
            || self.query.r#where.iter().flatten().any(|it| it.test != Test::Is)
    }

    /// In Markdown. It says which rows were counted, so that the user can see if the question was misread.
    pub fn answer(&self, table: &Table) -> Option<String> {
        let rows = self.query.rows(table).ok()?;
        let conditions: Vec<_> = self.query.r#where.iter().flatten().map(Condition::to_string).collect();
        let which = match conditions.is_empty() {
            true => format!("all {} rows", rows.len()),
            false => format!("the {} rows where {}", rows.len(), conditions.join(" and ")),
        };
        let mut parts = Vec::new();
        if let Some(name) = self.query.sum.as_ref().filter(|_| self.sums || self.averages) {
            let figures =
                Column::of(&cells(table, table.columns.iter().position(|own| own == name)?)).figures(&rows)?;
            parts.extend(self.sums.then(|| format!("The total of “{name}” over {which} is **{}**.", figures.sum)));
            parts.extend(
                self.averages.then(|| format!("The average of “{name}” over {which} is **{}**.", figures.average)),
            );
            parts.extend((figures.left_out > 0).then(|| format!("{} rows have no number there.", figures.left_out)));
        }
        if let (Some(name), Some(limit)) = (&self.query.sort, self.query.limit) {
            let line = |(at, row): (usize, &usize)| {
                let filled =
                    table.rows[*row].iter().filter(|cell| !cell.is_empty()).map(|cell| protocol::clip(cell, 80));
                format!("{}. {}", at + 1, filled.collect::<Vec<_>>().join(" · "))
            };
            let lines: Vec<_> = rows.iter().take(limit as usize).enumerate().map(line).collect();
            let end = if self.query.descending == Some(true) { "highest" } else { "lowest" };
            parts.push(format!("The {end} by “{name}”, of {which}:\n\n{}", lines.join("\n")));
        }
        if let Some(name) = &self.query.group {
            let groups = self.query.grouped(table, &rows).ok()?;
            let limit = self.query.limit.map_or(MAX_GROUPS, |limit| limit as usize);
            let lines = groups.iter().take(limit).enumerate().map(|(at, line)| format!("{}. {line}", at + 1));
            parts.push(format!("By “{name}”, of {which}:\n\n{}", lines.collect::<Vec<_>>().join("\n")));
            parts.extend((groups.len() > limit).then(|| format!("{} more are not listed.", groups.len() - limit)));
        }
        if parts.is_empty() {
            parts.push(format!("**{}**: that is {which}.", rows.len()));
        }
        Some([parts, self.query.caveats(table)].concat().join("\n\n"))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::page::Page;
    use crate::small_model::Journal;
    use text::dates::Date;

    pub fn orders() -> Table {
        let rows = [["Ida", "Paid", "€40"], ["Bo", "Unpaid", "€60"], ["Ida", "Unpaid", "€50"]];
        let columns = ["Customer", "Status", "Amount"].map(String::from);
        Table::new(columns.into(), rows.map(|row| row.map(String::from).into()).into())
    }

    pub fn task(said: &str) -> Task {
        Task::new(said, Date::constant(2030, 5, 6))
    }

    fn answer(said: &str) -> String {
        let (task, page) = (task(said), Page::unreadable("https://shop.example/", "Orders"));
        let question = Situation { task: &task, page: &page, journal: &Journal::default() }.table_question(&orders());
        question.and_then(|question| question.answer(&orders())).unwrap_or_default()
    }

    #[test]
    fn a_name_that_repeats_is_ranked_by_its_total() {
        for (said, wanted) in [
            ("Which customer spent the most?", "1. Ida: 2 rows, sum 90,"),
            ("Who are the top two customers?", "1. Ida: 2 rows, sum 90,"),
            ("What is the total per status?", "1. Unpaid: 2 rows, sum 110,"),
            ("Which customer has the most orders?", "1. Ida: 2 rows\n"),
            ("Which is the largest order?", "1. Bo · Unpaid · €60"),
            ("How many orders are at least 50?", "**2**: that is the 2 rows where Amount is at least 50."),
        ] {
            assert!(answer(said).contains(wanted), "{said}: {}", answer(said));
        }
    }
}
