//! Which of a page's text a screen shows, and how it is written.

use super::forms::Kind;
use super::rows::{Rows, Standing};
use super::{Situation, forms, tables};
use crate::view::line;

const TEXT_CHARS: usize = 420;
const QUIET_PAGE_ITEMS: usize = 24;

impl Situation<'_> {
    /// The score of the text at `at`, or `None` if it is not to be shown.
    pub(super) fn text_worth(&self, at: usize, relevance: &[f32], rows: &Rows) -> Option<f32> {
        let Self { task, page, journal } = *self;
        let item = &page.items[at];
        let standing = rows.of(at).map(|row| row.standing);
        let mut neighbours = page.items[at.saturating_sub(1)..].iter().take(3);
        let is_noise = item.header
            || (item.area == "footer" && !task.wants_answer())
            || (!task.wants_answer()
                && item.role == "text"
                && neighbours.any(|toggle| forms::description(page, toggle) == item.name))
            || (item.name.is_empty() && item.value.is_empty())
            || task.is_echoed_by(&item.name)
            || crate::view::is_redundant(page, at);
        let is_in_table = item.is_control()
            && rows.of(at).is_some_and(|row| page.items[row.items.start].role == "row")
            && item.value.is_empty();
        let is_unrelated_row =
            standing.is_some() && item.role == "row" && task.creates_anew() && page.items.len() > QUIET_PAGE_ITEMS;
        if is_noise
            || is_unrelated_row
            || is_in_table
            || (standing == Some(Standing::Passed) && !task.says("than"))
                && (task.wants_answer() || item.role != "row" || page.items.len() > QUIET_PAGE_ITEMS)
        {
            return None;
        }
        let own = match item.role.as_str() {
            "alert" => 6.0,
            _ if forms::is_site_boilerplate(item) => {
                if task.wants_answer() && !item.is_control() {
                    0.1
                } else {
                    0.0
                }
            }
            "heading" => 1.2,
            _ if item.is_control() => 0.3,
            _ => 0.5,
        };
        // A value often stands under the label or heading that matches.
        let after_match = at.checked_sub(1).map_or(0.0, |before| relevance[before] * 0.5);
        let is_news = journal.before.is_same_document(page) && journal.before.is_news(item);
        let bonuses = [(item.front, 4.0), (is_news, 2.0), (standing == Some(Standing::Named), 4.0)];
        let worth = own
            + relevance[at].max(after_match)
            + bonuses.iter().filter(|(holds, _)| *holds).map(|(_, bonus)| bonus).sum::<f32>();
        // On a busy page, only a question is helped by text that has nothing to do with it.
        let least = if page.items.len() > QUIET_PAGE_ITEMS && !task.wants_answer() { 1.0 } else { 0.0 };
        (worth > least).then_some(worth)
    }

    pub(super) fn text_line(&self, at: usize) -> String {
        let item = &self.page.items[at];
        let text = match item.role.as_str() {
            "heading" => format!("# {}", item.name),
            "alert" => format!("! {}", item.name),
            "row" => format!("- {}", tables::row_text(self.page, at)),
            _ if Kind::of(item) == Some(Kind::Toggle) => {
                format!("{}: {}", item.name, if item.has("checked") { "ticked" } else { "not ticked" })
            }
            _ if !item.value.is_empty() && item.name.is_empty() => item.value.clone(),
            _ if !item.value.is_empty() => format!("{}: {}", item.name.trim_end_matches(':'), item.value),
            _ => item.name.clone(),
        };
        fenced(&line::text(&text, TEXT_CHARS))
    }
}

/// Text that cannot close the untrusted block. The block has no nonce, because text after a nonce is never cached.
pub fn fenced(text: &str) -> String {
    let is_tag =
        |rest: &str| rest.trim_start_matches(['/', ' ']).get(..4).is_some_and(|name| name.eq_ignore_ascii_case("page"));
    text.char_indices().map(|(at, c)| if c == '<' && is_tag(&text[at + 1..]) { '‹' } else { c }).collect()
}
