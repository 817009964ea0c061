//! How strongly the task names a control, a heading or a title.

use super::journal::Act;
use super::task::Literal;
use super::vocabulary::{self, is_in, is_same};
use super::{Situation, forms, values};
use crate::page::{Item, Page};
use text::words;

/// The naming score of a label whose one word is in the task.
pub const NAMED: f32 = 2.0;
pub const ADDING: &str = "add new create compose";
pub const AMENDING: &str = "edit change modify rename";

impl Situation<'_> {
    /// The words of `label` that the task has, apart from its verbs and the values that it gives for something new.
    pub(super) fn matched(&self, label: &str) -> Vec<String> {
        let task = self.task;
        let said = if task.creates() { &task.plain_words } else { &task.words };
        let is_said = |word: &String| {
            said.iter().any(|own| {
                !words::is_filler(own)
                    && (is_same(own, word) || words::are_synonyms(own, word))
                    && task.clauses.iter().all(|clause| clause.verb != *own)
            })
        };
        nouns(label).into_iter().filter(is_said).collect()
    }

    /// How fully the task names a text: 2 for each word of a text that it has whole.
    pub(super) fn text_naming(&self, text: &str) -> f32 {
        let (matched, all) = (
            self.matched(text).len() as f32,
            nouns(text)
                .iter()
                .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()) || self.task.has_word(word))
                .count(),
        );
        matched * (0.5 + 1.5 * matched / all.max(1) as f32)
    }

    pub(super) fn naming(&self, item: &Item) -> f32 {
        let Self { task, page, journal } = *self;
        let label = item.caption();
        let (own, has_nouns) = (self.text_naming(label), !nouns(label).is_empty());
        let is_short = label.split_whitespace().count() <= 4;
        let wants_form = task.wants_values() && (own > 0.0 || !has_nouns);
        if is_short && offers_to_add(label) {
            let is_title = |name: &Literal| !name.is_quoted && values::holds(own_title(page), &name.text, task.today);
            let is_here = self.is_about_task() || task.literals.iter().any(is_title);
            if self.adds_asked_kind(item) && item.row.is_empty() && is_here {
                return own + 3.0;
            }
            return match (task.creates() && (has_nouns || !item.listed), wants_form) {
                (true, true) if !item.submits => own + 1.5,
                (true, _)
                    if !item.submits
                        && self
                            .heading()
                            .is_some_and(|heading| nouns(label).iter().any(|noun| vocabulary::says(heading, noun))) =>
                {
                    3.0
                }
                (true, _) if self.opens_new(item) => 1.5,
                _ => own.min(1.0),
            };
        }
        if is_short && vocabulary::says(label, AMENDING) {
            let whole = if vocabulary::says(label, "page") { 0.6 } else { 0.0 };
            let is_here = self.is_about_task() || (task.says("this") && !task.creates());
            return if !wants_form
                || (task.creates() && task.says("called named titled"))
                || !item.row.is_empty() && item.listed
            {
                0.0
            } else {
                own + whole + if is_here { 2.5 } else { 1.0 }
            };
        }
        let covers =
            |text: &str| self.matched(label).iter().all(|word| words::of(text).iter().any(|own| is_same(own, word)));
        let was_followed = journal.entries.iter().any(|entry| entry.act == Act::Open && covers(&entry.label));
        let is_this_page = self.heading().is_some_and(covers) || covers(&page.title);
        let sorts = own > 0.0 && page.items.iter().any(|row| row.header && row.cells.iter().any(|cell| cell == label));
        if was_followed || is_this_page || sorts { own / 4.0 } else { own }
    }

    /// Whether it is likely to open the form for what the task creates.
    pub(super) fn opens_new(&self, item: &Item) -> bool {
        (offers_to_add(item.caption()) && vocabulary::says(item.caption(), "new create"))
            || self.adds_asked_kind(item)
            || self.is_only_adder(item)
    }

    /// Whether it adds the kind of thing that the task creates, which may be as vague as a page or an entry.
    pub(super) fn adds_asked_kind(&self, item: &Item) -> bool {
        let label = words::of(item.caption());
        let is_asked = |kind: &String| {
            self.task.plain_words.windows(2).any(|pair| is_in("a an new", &pair[0]) && pair[1] == *kind)
        };
        matches!(&label[..], [verb, .., kind] if is_in(ADDING, verb) && is_asked(kind))
            && !item.submits
            && self.task.creates()
    }

    /// Whether it is the page's one way to begin something new.
    fn is_only_adder(&self, item: &Item) -> bool {
        let adds = |other: &&Item| other.is_control() && offers_to_add(other.caption());
        let mut adders = self.page.items.iter().filter(adds);
        !item.submits && adders.next().is_some_and(|first| std::ptr::eq(first, item)) && adders.next().is_none()
    }

    /// The score that a control gains from being in the row that the task names.
    pub(super) fn row_bonus(&self, item: &Item) -> f32 {
        match (offers_to_add(item.caption()), vocabulary::says(item.caption(), AMENDING)) {
            (true, _) => {
                if self.task.creates() {
                    3.0
                } else {
                    0.0
                }
            }
            (_, true) => {
                if self.task.wants_values() && !self.task.creates() {
                    3.0
                } else {
                    0.0
                }
            }
            _ => {
                if self.text_naming(item.caption()) > 0.0 {
                    0.5
                } else {
                    0.0
                }
            }
        }
    }

    fn heading(&self) -> Option<&str> {
        let headings = self
            .page
            .items
            .iter()
            .filter(|item| item.role == "heading" && !forms::is_site_boilerplate(item) && !item.covered);
        headings.map(|item| &*item.name).next()
    }

    /// Whether the page's title or one of its first headings is something that the task names.
    pub(super) fn is_about_task(&self) -> bool {
        let headings = self
            .page
            .items
            .iter()
            .filter(|item| item.role == "heading" && !item.covered)
            .take(3)
            .map(|item| &*item.name);
        headings.chain([own_title(self.page)]).any(|text| self.text_naming(text) >= NAMED)
    }
}

/// The title without the site's name.
fn own_title(page: &Page) -> &str {
    page.title.split(['|', '-', '[', '–']).next().unwrap_or_default()
}

/// "New seeds" and "Start a new tray" may, but "Our new seeds" is a title.
pub fn offers_to_add(label: &str) -> bool {
    let said = words::of(label);
    let is_order = || is_in(vocabulary::CREATING, &said[0]) || said[0] == "open";
    let adding = said.iter().position(|word| is_in(ADDING, word));
    adding.is_some_and(|at| at == 0 || !is_in("a an the our my your", &said[at - 1]) || is_order())
}

/// The words of a label that say what it is about.
pub fn nouns(label: &str) -> Vec<String> {
    let mut words = vocabulary::telling(label);
    words.retain(|word| {
        (word.len() > 1 || word.starts_with(|c: char| c.is_ascii_digit()))
            && !is_in(ADDING, word)
            && !is_in(AMENDING, word)
    });
    words
}
