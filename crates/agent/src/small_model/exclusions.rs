//! Why a button is not offered: it repeats what was done, is unrelated to the task, or has another effect.

use super::Situation;
use super::forms::{self, Kind};
use super::journal::{Act, Entry};
use super::rows::{Row, Rows};
use super::vocabulary::{self, Effect};
use crate::page::Item;

/// What a "Delete" may be about that is more than one item.
const WIDE_OBJECTS: &str = "all account everything project repository workspace completed history";

impl Situation<'_> {
    /// Whether a row's control would do again what the task asked for once. With that row gone, the next best is named.
    pub(super) fn is_spent(&self, item: &Item) -> bool {
        let Self { task, page, journal } = *self;
        let effect = Effect::of_label(item.caption());
        if item.row.is_empty() && !(item.listed && effect.is_some()) || forms::is_stepper(item) || task.repeats() > 1 {
            return false;
        }
        let is_like_it = |entry: &&Entry| {
            entry.label == item.caption() || (effect.is_some() && Effect::of_label(&entry.label) == effect)
        };
        let done = journal.changes().filter(|entry| entry.act == Act::Press).filter(is_like_it);
        done.count() >= task.ordered_pieces().max(task.count().unwrap_or(1).min(20) as usize).max(1)
            && !task.says(vocabulary::EVERY)
            && !self.confirms(item)
            && !journal.before.has_revealed(page, item)
    }

    /// Whether the task asks for one effect and no value, and a click has had that effect.
    pub(super) fn has_had_effect(&self) -> bool {
        let Self { task, journal, .. } = *self;
        task.ordered_pieces() == 1
            && !task.wants_values()
            && !task.says(vocabulary::EVERY)
            && self.unmet().next().is_none()
            && journal.changes().any(|entry| entry.act == Act::Press && self.is_asked_effect(&entry.label))
    }

    /// Whether it is another of a set of offers, as "Hire for $9" is once "Hire for $12" was clicked.
    pub(super) fn is_alternative_to_clicked(&self, item: &Item) -> bool {
        let opening = |label: &str| label.rsplit_once(' ').map(|(start, _)| start.to_owned());
        let is_rival = |entry: &Entry| {
            entry.act == Act::Press && opening(&entry.label).is_some_and(|start| Some(start) == opening(item.caption()))
        };
        item.row.is_empty()
            && !item.front
            && self.journal.changes().any(is_rival)
            && !self.task.names(item.caption())
            && !self.task.says(vocabulary::EVERY)
    }

    /// Whether a control has no word of the task, on a page that shows it to be irrelevant.
    pub(super) fn is_stray(&self, at: usize, rows: &Rows) -> bool {
        let Self { task, page, journal } = *self;
        let (item, name) = (&page.items[at], page.items[at].caption());
        let is_hinted = task.relates_to(name) || self.text_naming(name) > 0.0 || self.is_asked_effect(name);
        if is_hinted
            || item.front
            || !text::words::is_english(&task.text)
                && !task.clauses.iter().any(|clause| vocabulary::is_verb(&clause.verb))
        {
            return false;
        }
        if item.role == "link" && forms::is_site_boilerplate(item) {
            let was_sent = journal.changes().any(|entry| entry.act == Act::Send) && self.unmet().next().is_none();
            return task.changes_something() && (item.area == "footer" || was_sent || self.names_a_row(rows));
        }
        let is_apart = item.role == "button"
            && !forms::only_reveals(item)
            && !rows.is_named(at)
            && !journal.before.has_appeared(page, item)
            && !vocabulary::says(name, vocabulary::PAGING)
            && journal.entries.iter().all(|entry| entry.act != Act::Set);
        let adds = vocabulary::says(name, super::mentions::ADDING)
            && !item.submits
            && !task.creates()
            && self.names_a_row(rows);
        is_apart
            && (adds
                || rows.lack_the_item(*self)
                || (!task.wants_values()
                    && !task.effects().is_empty()
                    && ![vocabulary::OPENING, "go apply"].iter().any(|list| vocabulary::says(name, list))))
    }

    pub(super) fn is_closed_tab(&self, item: &Item) -> bool {
        forms::is_tab(self.page, item) && self.open_tab().is_none_or(|open| !std::ptr::eq(open, item))
    }

    /// Whether a row's button does something other than the effect that the task asks for.
    pub(super) fn is_other_effect(&self, at: usize, rows: &Rows) -> bool {
        let (task, item) = (self.task, &self.page.items[at]);
        let only_opens = forms::only_reveals(item) || vocabulary::says(item.caption(), vocabulary::OPENING);
        rows.is_named(at)
            && ["button", "menuitem"].contains(&item.role.as_str())
            && !task.effects().is_empty()
            && !task.wants_values()
            && !(only_opens || self.is_asked_effect(item.caption()) || self.stands_in(item) || self.confirms(item))
            && !task.relates_to(item.caption())
            && !item.caption().is_empty()
    }

    /// Whether it removes where the task says to cancel, or the reverse, on a page that offers only the one.
    pub(super) fn stands_in(&self, item: &Item) -> bool {
        let is_like = |effect: Effect| self.task.effects().iter().any(|asked| asked.is_like(effect));
        !item.row.is_empty()
            && Effect::of_label(item.caption()).is_some_and(is_like)
            && !self.page.items.iter().any(|other| !other.row.is_empty() && self.is_asked_effect(other.caption()))
    }

    pub(super) fn is_another_row(&self, item: &Item) -> bool {
        self.journal.last().is_none_or(|last| last.row != item.row)
    }

    pub(super) fn has_asked_effect(&self, row: &Row) -> bool {
        self.page.items[row.items.clone()].iter().any(|item| item.is_control() && self.is_asked_effect(item.caption()))
    }

    /// Whether a button only duplicates another control, or competes with the one that the task plainly means.
    pub(super) fn is_redundant_button(&self, at: usize, rows: &Rows) -> bool {
        let Self { task, page, .. } = *self;
        let (item, row) = (&page.items[at], rows.of(at));
        let name = item.caption();
        let near = || {
            page.items[at.saturating_sub(1)..]
                .iter()
                .take(3)
                .filter(|other| !std::ptr::eq(*other, item) && other.caption() == name)
        };
        let is_label = item.role == "clickable" && near().any(|other| Kind::of(other) == Some(Kind::Toggle));
        let is_wrapper = item.role != "button" && near().any(|other| other.role == "button");
        let own_effect = row.is_some_and(|row| self.has_asked_effect(row));
        let is_rival = own_effect
            && !self.is_asked_effect(name)
            && !task.wants_values()
            && (item.role != "link" || item.listed)
            && !task.names(name);
        let has_named_row = rows.has_named;
        let objects: Vec<_> = vocabulary::telling(name)
            .into_iter()
            .filter(|word| Effect::of_word(word).is_none() && !task.has_word(word))
            .collect();
        let is_wider = objects.iter().any(|word| vocabulary::is_in(WIDE_OBJECTS, word))
            || (has_named_row && !objects.is_empty() && !item.name.is_empty());
        let is_other_object = self.is_asked_effect(name) && row.is_none() && !item.front && is_wider;
        let is_needless_search = has_named_row && vocabulary::says(name, "search") && !task.asks_to_search();
        let is_for_changes = !task.changes_something()
            && name.split_whitespace().count() <= 4
            && vocabulary::says(name, "add edit change")
            && !task.names(name);
        // A search's results may offer to create what was not found.
        let creates_unasked = !task.creates()
            && !vocabulary::says(name, "edit change")
            && ["=edit", "=create", "redlink"].iter().any(|mark| item.href.contains(mark));
        let removes = task.effects().iter().any(|effect| effect.is_final()) && !task.wants_values();
        let is_opposite = removes && vocabulary::says(name, super::mentions::ADDING) && !self.is_asked_effect(name);
        is_opposite
            || creates_unasked
            || is_label
            || is_wrapper
            || is_rival
            || is_other_object
            || is_needless_search
            || is_for_changes
    }
}
