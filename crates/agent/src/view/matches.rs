//! What `find` found.

use super::{Query, line};
use crate::page::{Ability, Page};

const NAMED: usize = 3;
/// A lower score comes from a synonym, or from a word that half of the page has.
const MIN_SCORE: f32 = 0.3;

/// The indices of the items whose own words match, the best first.
fn best(page: &Page, wanted: &str) -> Vec<usize> {
    let mut query = Query::default();
    query.add(wanted, 1.0);
    let scores = query.scores(page.items.iter().map(|item| [(if item.covered { "" } else { item.label() }, 1.0)]));
    let mut found: Vec<_> = (0..scores.len()).filter(|at| scores[*at] >= MIN_SCORE).collect();
    found.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    found.truncate(NAMED);
    found
}

pub fn describe_matches(page: &Page, wanted: &str) -> String {
    let names: Vec<_> = best(page, wanted).into_iter().map(|at| line::quoted(page.items[at].label(), 40)).collect();
    if names.is_empty() {
        "nothing on the page has those words".into()
    } else {
        format!("best matches: {}", names.join(", "))
    }
}

/// Gives refs to short texts that match. Some pages take clicks on text that shows no sign of it.
pub fn offer_matching_text(page: &mut Page, wanted: &str) {
    for at in best(page, wanted) {
        let item = &mut page.items[at];
        if item.node != 0 && !item.is_control() {
            item.can = Some(vec![Ability::Click]);
        }
    }
}
