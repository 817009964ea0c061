//! Finds a target on a page. It never guesses: the answer is one clear candidate, none, or that there are several.

use super::target::{self, caption, has_words, heading_of, is_in_row, path_of, same};
use super::template::{self, Piece};
use crate::page::{Item, Page};
use protocol::{Target, Values};

const FIELD_ROLES: [&str; 6] = ["textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider"];
/// The roles given to an element with no role of its own. Which one depends on the listeners that are known.
const LOOSE_ROLES: [&str; 2] = ["clickable", "menu"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Match {
    One(usize),
    Nothing,
    Several,
}

pub fn is_at(page: &Page, item: &Item, origin: &str) -> bool {
    privacy::origin_of(&page.documents[item.document].url).as_deref() == Some(origin)
}

pub fn find(page: &Page, origin: &str, template: &Target, values: &Values) -> Match {
    let wanted = template::fill_target(template, values);
    let is_named = |item: &Item| match FIELD_ROLES.contains(&item.role.as_str()) {
        _ if template.is_search_result && template::has_parameter(&template.name) => {
            target::contains(&item.name, &wanted.name)
        }
        true => same(caption(&item.name), caption(&wanted.name)),
        false => same(&item.name, &wanted.name),
    };
    let mut found = candidates(page, origin, &wanted, &is_named);
    if found.is_empty() && !template::has_parameter(&template.name) {
        let has_other_count = |item: &Item| shows_count(item) && same(uncounted(&item.name), uncounted(&wanted.name));
        found = candidates(page, origin, &wanted, &has_other_count);
    }
    let item = |at: usize| &page.items[at];
    prefer(&mut found, &|at| item(at).name == wanted.name);
    prefer(&mut found, &|at| item(at).is_control());
    // Of dialogs that lie on each other, the top one is meant.
    prefer(&mut found, &|at| wanted.is_in_front && !item(at).covered);
    prefer(&mut found, &|at| !wanted.icon.is_empty() && item(at).hint == wanted.icon);
    prefer(&mut found, &|at| !wanted.path.is_empty() && path_of(page, item(at)) == wanted.path);
    // Rows come in any order, so the heading before one says nothing of it.
    prefer(&mut found, &|at| {
        let is_told = wanted.needs_heading || (wanted.row.is_empty() && !item(at).listed && !wanted.heading.is_empty());
        is_told && same(heading_of(page, at), &wanted.heading)
    });
    match found.split_first() {
        None => Match::Nothing,
        Some((first, others)) if others.iter().all(|at| target::is_same_link(page, item(*first), item(*at))) => {
            Match::One(found.iter().copied().find(|at| !item(*at).covered).unwrap_or(*first))
        }
        Some(_) => Match::Several,
    }
}

fn candidates(page: &Page, origin: &str, wanted: &Target, is_named: &dyn Fn(&Item) -> bool) -> Vec<usize> {
    let fits = |at: &usize| {
        let item = &page.items[*at];
        has_role(item, wanted)
            && is_named(item)
            && has_icon(item, wanted)
            && is_as_sensitive(item, wanted)
            && is_in_area(item, wanted)
            && is_at(page, item, origin)
            && leads_alike(&path_of(page, item), &wanted.path)
            && (is_in_row(page, *at, &wanted.row) || (wanted.is_search_result && has_in_row(page, *at, &wanted.row)))
            && is_in_section(page, *at, wanted)
    };
    (0..page.items.len()).filter(fits).collect()
}

fn has_in_row(page: &Page, at: usize, text: &str) -> bool {
    target::parts_of(page, at).iter().any(|part| target::contains(part, text))
}

fn prefer(found: &mut Vec<usize>, is_better: &dyn Fn(usize) -> bool) {
    if found.len() > 1 && found.iter().any(|at| is_better(*at)) {
        found.retain(|at| is_better(*at));
    }
}

fn has_role(item: &Item, wanted: &Target) -> bool {
    let is_loose = LOOSE_ROLES.contains(&item.role.as_str());
    match wanted.role.as_str() {
        "" => item.is_control(),
        "text" => is_loose || (target::role_of(item) == "text" && item.node != 0),
        role => item.is_control() && (item.role == role || (is_loose && LOOSE_ROLES.contains(&role))),
    }
}

/// Without a name, only markup tells a delete icon from an edit icon, and only the row identifies a checkbox.
fn has_icon(item: &Item, wanted: &Target) -> bool {
    if !wanted.name.is_empty() {
        return true;
    }
    let is_told_by_role = FIELD_ROLES.contains(&item.role.as_str()) || !target::state_after_click(item).is_empty();
    let has_its_words = wanted.icon.split_whitespace().all(|word| has_words(&item.hint, word));
    if wanted.row.is_empty() && item.listed {
        return has_its_words && !wanted.icon.is_empty();
    }
    is_told_by_role || (has_its_words && wanted.icon.is_empty() == item.hint.is_empty())
}

/// A plain field turns sensitive when a secret or a card number is put in it.
fn is_as_sensitive(item: &Item, wanted: &Target) -> bool {
    match item.sensitive {
        Some(kind) => {
            kind.word() == wanted.sensitive
                || (wanted.sensitive.is_empty() && (item.has("filled") || wanted.area.is_none()))
        }
        None => wanted.sensitive.is_empty(),
    }
}

fn is_in_area(item: &Item, wanted: &Target) -> bool {
    match &wanted.area {
        Some(area) => item.area == *area && (item.covered || target::is_in_front(item) == wanted.is_in_front),
        None => true,
    }
}

/// The end of a path may name a record, which need not be the same one each time.
fn leads_alike(path: &str, wanted: &str) -> bool {
    let shape = |path: &str| (path.matches('/').count(), path.split('/').nth(1).map(str::to_lowercase));
    wanted.is_empty() || shape(path) == shape(wanted)
}

/// Whether the item is under the target's heading, where nothing better tells it from a banner's. A heading that is
/// gone may have been reworded, and says nothing.
fn is_in_section(page: &Page, at: usize, wanted: &Target) -> bool {
    let is_under = |at: usize| same(heading_of(page, at), &wanted.heading);
    if wanted.needs_heading {
        return is_under(at);
    }
    let item = &page.items[at];
    let is_told_otherwise = !wanted.row.is_empty()
        || item.listed
        || FIELD_ROLES.contains(&item.role.as_str())
        || ["nav", "footer"].contains(&item.area.as_str())
        || (!wanted.path.is_empty() && path_of(page, item) == wanted.path);
    let is_heading = |other: &Item| other.role == "heading" && same(&other.name, &wanted.heading);
    let Some(heading) = page.items.iter().position(is_heading).filter(|_| !is_told_otherwise) else { return true };
    // A form may have moved away from its heading as a whole.
    let mut section = page.items[heading + 1..].iter().take_while(|other| other.role != "heading");
    heading == at || is_under(at) || (item.area == "form" && section.all(|other| other.area != "form"))
}

/// In a row, "Report (2)" is another report rather than a count.
fn shows_count(item: &Item) -> bool {
    item.role == "tab" || item.area == "nav" || (item.role == "button" && !item.listed)
}

/// "Inbox" for "Inbox (3)".
fn uncounted(name: &str) -> &str {
    match name.strip_suffix(')').and_then(|name| name.rsplit_once('(')) {
        Some((before, count)) if !before.is_empty() && count.parse::<u32>().is_ok() => before,
        _ => name,
    }
}

/// The items that may show the target when they are hovered.
pub fn revealers(page: &Page, origin: &str, wanted: &Target) -> Vec<usize> {
    let may_reveal = |at: &usize| {
        let item = &page.items[*at];
        let is_near = || match wanted.row.as_str() {
            "" => wanted.area.as_ref() == Some(&item.area) && target::state_after_click(item).is_empty(),
            row => same(&item.name, row) || is_in_row(page, *at, row),
        };
        item.has("hover-for-more") && !item.covered && is_at(page, item, origin) && is_near()
    };
    (0..page.items.len()).filter(may_reveal).collect()
}

/// A description of the item that a model chose in place of `lost`, with its values still in it.
///
/// A control may be renamed or moved. `None` when the item is in another row, stands for another value, has the same
/// name but is elsewhere on the page, or has an equally good duplicate.
pub fn stand_in(page: &Page, origin: &str, at: usize, lost: &Target, values: &Values) -> Option<Target> {
    let (item, wanted) = (&page.items[at], template::fill_target(lost, values));
    let mut described = target::describe(page, at);
    let is_namesake = !item.name.is_empty() && item.role == wanted.role && same(&item.name, &wanted.name);
    let has_moved = described.area != wanted.area || !same(&described.heading, &wanted.heading);
    let is_stray = is_namesake && has_moved && (item.front || !["main", "form"].contains(&item.area.as_str()));
    if lost.needs_heading || !target::twins_of(page, at).is_empty() {
        described.heading.clone_from(&wanted.heading);
    }
    described = Target { row: wanted.row.clone(), needs_heading: lost.needs_heading, ..described };
    let is_clear = match find(page, origin, &described, &Values::new()) {
        Match::One(found) => found == at || target::is_same_link(page, item, &page.items[found]),
        _ => false,
    };
    // If only the name identified the row, a different name means a different row.
    let is_other_row = item.listed
        && !is_namesake
        && !FIELD_ROLES.contains(&item.role.as_str())
        && lost.row.is_empty()
        && !template::has_parameter(&lost.name);
    let is_sound = !is_stray && !is_other_row && is_as_sensitive(item, &wanted);
    (is_clear && is_sound && shows_values(page, at, lost, values)).then_some(described)
}

/// Whether the item is about the values in the name of `lost`. "Delete Milk shake" is not about "Milk".
fn shows_values(page: &Page, at: usize, lost: &Target, values: &Values) -> bool {
    let name = &page.items[at].name;
    let has_old_wording = template::pieces(&lost.name).into_iter().all(|piece| match piece {
        Piece::Text(text) => target::plain(name).contains(&target::plain(text)),
        _ => true,
    });
    template::parameters_in(&lost.name).into_iter().all(|parameter| {
        let value = template::value_of(parameter, values);
        same(name, &template::fill(&lost.name, values))
            || same(name, value)
            || (page.items[at].listed && target::parts_of(page, at).iter().any(|part| same(part, value)))
            || (!has_old_wording && !page.items[at].listed && has_words(name, value))
    })
}
