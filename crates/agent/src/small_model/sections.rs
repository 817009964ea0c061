//! Opening tabs, folded sections and a row's menu to find what the task is about. It changes nothing and needs no model.

use super::Situation;
use super::exploration::MAX_OPENINGS;
use super::forms::{self, Kind};
use super::mentions::NAMED;
use super::rows::{Row, Rows, Standing};
use super::task::{Aim, Literal};
use super::vocabulary;
use crate::page::{Ability, Item, digest};
use std::collections::BTreeSet;
use text::words;

/// A page with more closed sections than this is not searched blindly.
const MAX_SECTIONS: usize = 6;
/// With this many of the task's words visible, no other section is looked at.
const GOOD_FIT: u32 = 3;
const MAX_TEXTS: usize = 2_000;

fn is_closed(item: &Item) -> bool {
    item.has("collapsed") || (item.role == "tab" && !item.has("selected"))
}

fn opens_menu(item: &Item) -> bool {
    !item.has("expanded") && (item.has("collapsed") || vocabulary::says(item.caption(), "more options menu actions"))
}

impl<'a> Situation<'a> {
    fn is_unopened(&self, item: &Item) -> bool {
        item.can(Ability::Click)
            && !item.covered
            && !forms::is_site_boilerplate(item)
            && !self.journal.has_touched(self.page, item)
    }

    /// A closed tab or section to click, while something that the task says to click is not visible.
    pub fn section_with_target(&self) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let is_sought = |literal: &&Literal| {
            literal.is_quoted && matches!(task.clauses[literal.clause].aim, Aim::Press | Aim::Reach)
        };
        let is_there = |text: &str| {
            page.items.iter().any(|item| {
                item.is_control()
                    && words::of(item.caption()).join(" ").contains(&words::of(text).join(" "))
                    && (item.caption().contains(text) || !item.caption().eq_ignore_ascii_case(text))
            })
        };
        let is_missing = self.unmet().filter(is_sought).any(|literal| !is_there(&literal.text));
        let has_field =
            page.items.iter().any(|item| Kind::of(item) == Some(Kind::Field) && !forms::is_site_boilerplate(item));
        if !is_missing || has_field || journal.entries.len() >= MAX_OPENINGS {
            return None;
        }
        let rows = Rows::new(*self);
        let may_hide_it =
            |(at, item): &(usize, &Item)| match rows.of(*at).filter(|_| rows.has_named && !item.row.is_empty()) {
                Some(row) => row.standing == Standing::Named && opens_menu(item),
                None => is_closed(item) || item.has("submenu") || vocabulary::says(item.caption(), "expand expandable"),
            };
        page.items.iter().enumerate().filter(may_hide_it).map(|(_, item)| item).find(|item| self.is_unopened(item))
    }

    /// A tab, closed section or menu to click, while too little of what is visible matches the task.
    pub fn section_to_search(&self) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let names_clicks = task.says(vocabulary::PRESSING);
        let is_under_way = journal.changes().next().is_some() || journal.entries.len() >= MAX_OPENINGS;
        // The form that was opened to add something is filled in before its other tabs are looked at.
        let was_opened = journal.last().is_some_and(|last| vocabulary::says(&last.label, super::mentions::ADDING));
        let is_form_waiting = was_opened && task.creates() && self.has_required_blank();
        if names_clicks || is_under_way || is_form_waiting || page.items.iter().any(|item| item.covered) {
            return None;
        }
        let rows = Rows::new(*self);
        let is_link = |item: &&Item| item.role == "link" && !forms::is_site_boilerplate(item);
        let has_link = page.items.iter().filter(is_link).any(|item| self.naming(item) >= NAMED);
        let lacks_name =
            !task.wants_values() && self.unmet().any(|literal| !self.shows(&literal.text) && !literal.is_resolved);
        let has_row = self.names_a_row(&rows) || (rows.has_named && !task.creates_anew() && !task.wants_values());
        let is_served = has_link || (has_row && !lacks_name);
        let section = || self.folded_section(&rows, lacks_name);
        let next = if is_served && !task.wants_answer() {
            None
        } else {
            self.next_tab(lacks_name).filter(|_| !is_served).or_else(section)
        };
        next.or_else(|| self.row_menu(&rows))
    }

    /// The next section to unfold, until one fits. Where unfolding one folds another, the best is then unfolded again.
    fn folded_section(&self, rows: &Rows, lacks_name: bool) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let is_section = |(at, item): &(usize, &Item)| {
            Kind::of(item) == Some(Kind::Button)
                && item.has("collapsed")
                && (rows.of(*at).is_none() || (task.wants_answer() && task.relates_to(item.caption())))
                && !vocabulary::says(item.caption(), "sort filter filters")
        };
        let folded: Vec<_> = page.items.iter().enumerate().filter(is_section).map(|(_, item)| item).collect();
        let opened: Vec<_> = journal.entries.iter().filter(|entry| entry.fit.is_some()).collect();
        let fit = self.fit();
        let has_found = opened.last().is_some_and(|last| {
            let gain = fit.saturating_sub(last.fit.unwrap_or_default());
            gain > u32::from(!task.relates_to(&last.label))
                || opened.iter().filter(|entry| entry.key == last.key).count() > 1
        });
        let unopened: Vec<_> = folded.iter().copied().filter(|item| self.is_unopened(item)).collect();
        let is_stumped = journal.is_wide && task.wants_answer();
        let is_worth_opening = |item: &&Item| match task.relates_to(item.caption()) {
            true => task.wants_answer() || fit < GOOD_FIT || lacks_name,
            false => {
                unopened.len() <= MAX_SECTIONS
                    && (is_stumped || lacks_name || (fit < GOOD_FIT && !self.names_a_row(rows)))
            }
        };
        let best = || {
            let fits = opened.windows(2).map(|pair| (pair[0], pair[1].fit.unwrap_or_default()));
            let (entry, _) = fits.rev().max_by_key(|(_, own)| *own).filter(|(_, own)| *own > fit)?;
            folded.iter().copied().find(|item| item.caption() == entry.label)
        };
        let is_over = has_found && !is_stumped && !lacks_name;
        self.best_named(&unopened)
            .filter(is_worth_opening)
            .or_else(|| best().filter(|_| !has_found))
            .filter(|_| !is_over)
    }

    /// Whether a section is still folded, which a second try would unfold.
    pub(super) fn has_folded_section(&self) -> bool {
        self.page.items.iter().any(|item| item.role == "button" && item.has("collapsed") && self.is_unopened(item))
    }

    fn best_named(&self, items: &[&'a Item]) -> Option<&'a Item> {
        items
            .iter()
            .rev()
            .copied()
            .max_by(|a, b| self.text_naming(a.caption()).total_cmp(&self.text_naming(b.caption())))
    }

    fn tabs(&self) -> Vec<&'a Item> {
        self.page.items.iter().filter(|item| forms::is_tab(self.page, item) && item.can(Ability::Click)).collect()
    }

    pub(super) fn open_tab(&self) -> Option<&'a Item> {
        let tabs = self.tabs();
        let is_open = |tab: &&&Item| tab.has("selected") || tab.has("current") || tab.href == self.page.url;
        tabs.iter().find(is_open).or(tabs.first()).copied()
    }

    /// Each tab is looked at until one fits well. Failing that, the best is opened again.
    fn next_tab(&self, lacks_name: bool) -> Option<&'a Item> {
        let (tabs, open, fit) = (self.tabs(), self.open_tab()?, self.fit());
        let seen: Vec<_> = self.journal.entries.iter().filter_map(|entry| entry.left).collect();
        let was_seen = |tab: &Item| seen.iter().any(|(label, _)| *label == digest(&tab.caption()));
        let is_likely = seen.is_empty() || self.text_naming(open.caption()) >= NAMED;
        if (fit >= GOOD_FIT && is_likely && !lacks_name) || was_seen(open) || seen.len() >= tabs.len() {
            return None;
        }
        let unseen: Vec<_> = tabs.iter().copied().filter(|tab| !std::ptr::eq(*tab, open) && !was_seen(tab)).collect();
        let best = || {
            let (label, _) = seen.iter().rev().max_by_key(|(_, fit)| *fit).filter(|(_, best)| *best >= fit)?;
            tabs.iter().copied().find(|tab| digest(&tab.caption()) == *label)
        };
        self.best_named(&unseen)
            .filter(|tab| tabs.len() <= MAX_SECTIONS || self.task.relates_to(tab.caption()))
            .or_else(best)
    }

    /// Whether the model should choose the tab, since code found none that fits well.
    pub(super) fn is_unsure_of_tab(&self) -> bool {
        self.journal.changes().next().is_none() && self.open_tab().is_some() && self.fit() < GOOD_FIT
    }

    /// How many words of the task the page's own controls have, or for a question its text.
    pub(super) fn fit(&self) -> u32 {
        let Self { task, page, .. } = *self;
        let counts = |item: &&Item| {
            (item.is_control() || task.wants_answer() || item.role != "text")
                && !forms::is_site_boilerplate(item)
                && !forms::only_reveals(item)
                && !task.is_echoed_by(&item.name)
        };
        let texts = page.items.iter().filter(counts).flat_map(|item| {
            item.options.iter().map(String::as_str).chain([&item.name, &item.row, forms::description(page, item)])
        });
        let in_sight: BTreeSet<_> = texts.take(MAX_TEXTS).flat_map(vocabulary::telling).collect();
        let mut said: BTreeSet<_> = vocabulary::telling(&task.text).into_iter().collect();
        said.retain(|word| !vocabulary::is_verb(word) || task.clauses.iter().all(|clause| clause.verb != *word));
        let is_alike =
            |a: &str, b: &str| vocabulary::are_equivalent(a, b) || (a.len() > 4 && words::likeness(a, b) >= 0.8);
        // Values that are not on the page need fields to go into.
        let values = self.unmet().filter(|literal| task.wants_values() && !self.shows(&literal.text)).count();
        let fields = page
            .items
            .iter()
            .filter(counts)
            .filter(|item| Kind::of(item) == Some(Kind::Field) && !forms::is_search(item));
        (said.iter().filter(|word| in_sight.iter().any(|own| is_alike(word, own))).count() + fields.count().min(values))
            as u32
    }

    /// Whether a row is named by more than an incidental word.
    pub(super) fn names_a_row(&self, rows: &Rows) -> bool {
        let has_literal = |text: &str| {
            self.task.literals.iter().any(|literal| super::values::holds(text, &literal.text, self.task.today))
        };
        let can_serve = |row: &&Row| {
            !self.task.changes_something() || self.page.items[row.items.clone()].iter().any(Item::is_control)
        };
        rows.named()
            .filter(can_serve)
            .any(|row| !self.task.creates_anew() && (has_literal(&row.text) || self.matched(&row.text).len() >= 2))
    }

    /// The menu of the one row that the task names, if that row shows nothing else for it.
    fn row_menu(&self, rows: &Rows) -> Option<&'a Item> {
        let Self { task, page, .. } = *self;
        let named: Vec<_> = rows.named().collect();
        let [row] = named[..] else { return None };
        let items = &page.items[row.items.clone()];
        let serves = |item: &Item| {
            item.is_control()
                && item.role != "link"
                && !opens_menu(item)
                && (self.is_asked_effect(item.caption())
                    || task.relates_to(item.caption())
                    || (task.wants_values()
                        && !item.row.is_empty()
                        && Kind::of(item).is_some_and(|kind| kind != Kind::Toggle && kind.is_set())))
        };
        let is_menu = |item: &&Item| item.role == "button" && opens_menu(item) && self.is_unopened(item);
        items
            .iter()
            .find(is_menu)
            .filter(|_| task.changes_something() && !task.creates_anew() && !items.iter().any(serves))
    }
}
