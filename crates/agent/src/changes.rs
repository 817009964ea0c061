//! What an action changed, in a few words for the model.

use crate::page::{Item, Page};
use crate::view::{is_redundant, line};
use std::collections::{HashMap, HashSet};
use text::tokens;

const NAMED: usize = 3;

/// The indices of the items of `after` that `before` lacked, and the number that it had and are gone.
pub fn compare(before: &Page, after: &Page) -> (HashSet<usize>, usize) {
    let mut unmatched: HashMap<u64, usize> = HashMap::new();
    before.items.iter().filter(|item| !item.covered).for_each(|item| *unmatched.entry(item.digest()).or_default() += 1);
    let mut fresh = HashSet::new();
    for (index, item) in after.items.iter().enumerate().filter(|(_, item)| !item.covered) {
        match unmatched.get_mut(&item.digest()) {
            Some(count @ 1..) => *count -= 1,
            _ => drop(fresh.insert(index)),
        }
    }
    (fresh, unmatched.values().sum())
}

pub fn describe(before: &Page, after: &Page, fresh: &HashSet<usize>, gone: usize, was_scrolled: bool) -> String {
    let known: HashSet<_> = before
        .items
        .iter()
        .filter(|item| item.is_control() && !item.covered)
        .map(|item| before.node_of(item))
        .collect();
    let is_altered = |item: &&Item| item.is_control() && known.contains(&after.node_of(item));
    let items = after
        .items
        .iter()
        .enumerate()
        .filter(|(index, _)| fresh.contains(index) && !is_redundant(after, *index))
        .map(|(_, item)| item);
    let (mut altered, mut new): (Vec<_>, Vec<_>) = items.partition(is_altered);
    let gone = gone.saturating_sub(altered.len());
    // Reaching a control may scroll, which is no effect of the action.
    altered.retain(|item| was_scrolled || item.role != "pane");
    new.sort_by_key(|item| (item.role != "alert", !item.front));
    let list = |items: &[&Item], word: &dyn Fn(&Item) -> String| {
        let more = (items.len() > NAMED).then(|| format!("{} more", items.len() - NAMED));
        items.iter().take(NAMED).map(|item| word(item)).chain(more).collect::<Vec<_>>().join(", ")
    };
    let name = |item: &Item| line::quoted(&tokens::clip(&after.title_of(item), 16), usize::MAX);
    let state = |item: &Item| {
        let value = (!item.value.is_empty()).then(|| line::quoted(&item.value, 40));
        let states = item
            .states
            .iter()
            .filter(|state| !["focused", "required", "readonly", "hover-for-more"].contains(&state.as_str()))
            .map(|state| line::plain(state, 60));
        let now: Vec<_> = value.into_iter().chain(states).collect();
        let blank = if matches!(item.role.as_str(), "checkbox" | "radio" | "switch") {
            "unchecked"
        } else if before.control(&after.node_of(item)).is_some_and(|old| old.has("disabled")) {
            "enabled"
        } else {
            "plain"
        };
        format!("{} now {}", name(item), if now.is_empty() { blank.to_owned() } else { now.join(" ") })
    };
    let parts = [
        (!altered.is_empty()).then(|| list(&altered, &state)),
        (!new.is_empty()).then(|| format!("appeared: {}", list(&new, &name))),
        (gone > new.len()).then(|| format!("{} fewer items", gone - new.len())),
        (before.url != after.url).then(|| "the address changed".to_owned()),
        (before.title != after.title).then(|| format!("the title is now {}", line::quoted(&after.title, 60))),
        (was_scrolled && (before.above - after.above).abs() >= 1.0).then(|| "the page scrolled".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// A new page's title, with its address if the title is the same as before, and any message shown on load.
pub fn arrival(before: Option<&Page>, page: &Page) -> String {
    let mut told = format!("now on the page {}", line::quoted(&page.title, 60));
    if before.is_some_and(|before| before.title == page.title) {
        told += &format!(" at {}", line::quoted(page.url.rsplit('/').next().unwrap_or_default(), 50));
    }
    if let Some(alert) = page.items.iter().find(|item| item.role == "alert") {
        told += &format!(", which says {}", line::quoted(&alert.name, 90));
    }
    told
}
