//! Which rows of a table a task means by "for each row".

use super::table_questions::{amount_column, bounds, is_of_bound, named_cells};
use super::task::Task;
use super::vocabulary::{is_in, is_same};
use crate::table::Condition;
use protocol::Table;
use text::words;

const ROWS: &str = "row rows one of entry";
/// With one of these, some rows are to be left out.
const LIMITING: &str = "if unless except only skip without not that which where whose who when";

/// The places of "for each" and of the word for a row after it.
fn each_row_at(said: &[String]) -> Option<(usize, usize)> {
    let start = said.windows(2).position(|pair| pair[0] == "for" && is_in("each every", &pair[1]))?;
    let is_row = |at: &usize| is_in(if *at == start + 2 { ROWS } else { "row rows" }, &said[*at]);
    Some((start, (start + 2..said.len().min(start + 5)).find(is_row)?))
}

pub fn says_each_row(task: &str) -> bool {
    each_row_at(&words::of(task)).is_some()
}

impl Task {
    /// Which rows "for each row that is unpaid" means. `None` unless every word that may limit them is understood.
    pub fn row_conditions(&self, table: &Table) -> Option<Vec<Condition>> {
        let (phrase, rest) =
            self.text.split_once(", ").filter(|(first, _)| says_each_row(first)).unwrap_or(("", &self.text));
        let said = if phrase.is_empty() { self.plain_words.clone() } else { words::of(phrase) };
        let (start, row) = each_row_at(&said)?;
        if Self::new(rest, self.today).says(LIMITING)
            || (phrase.is_empty() && (row > start + 2 || said.get(row + 1).is_some_and(|next| next == "with")))
        {
            return None;
        }
        let limit = Self::new(phrase, self.today);
        let mut conditions = named_cells(&limit, table)?;
        conditions.extend(amount_column(&limit, table).iter().flat_map(|column| bounds(&limit, column)));
        let known: Vec<_> = table
            .columns
            .iter()
            .chain(conditions.iter().map(|it| &it.value))
            .flat_map(|text| words::of(text))
            .collect();
        let is_explained = |word: &String| {
            is_in("for each every the in them these those my table list please now then", word)
                || is_in(ROWS, word)
                || (!conditions.is_empty()
                    && (is_in("that which where whose with is are has a an marked as at than", word)
                        || is_of_bound(word, &conditions)
                        || known.iter().any(|own| is_same(own, word))))
        };
        limit.words.iter().all(is_explained).then_some(conditions)
    }
}

#[cfg(test)]
mod tests {
    use crate::small_model::table_questions::tests::{orders, task};
    use crate::table::Query;

    #[test]
    fn a_condition_on_the_rows_is_applied_or_left_to_a_larger_model() {
        let rows = |said| {
            let query = Query { r#where: Some(task(said).row_conditions(&orders())?), ..Query::default() };
            query.rows(&orders()).ok()
        };
        assert_eq!(rows("For each row, send a reminder"), Some(vec![0, 1, 2]));
        assert_eq!(rows("Add a guest for every row"), Some(vec![0, 1, 2]));
        assert_eq!(rows("For each row that is unpaid, send a reminder"), Some(vec![1, 2]));
        assert_eq!(rows("For each unpaid row over 55, send a reminder"), Some(vec![1]));
        for said in [
            "For each row that is not paid, send a reminder",
            "For each row, send a reminder if it is unpaid",
            "For each row from last week, send a reminder",
            "Send a reminder for each unpaid row",
        ] {
            assert_eq!(rows(said), None, "{said}");
        }
    }
}
