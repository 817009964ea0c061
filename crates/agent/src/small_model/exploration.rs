//! Steps that need no model: taking a suggestion that fits, paging, confirming and sending.

use super::forms::{self, Kind};
use super::journal::{Act, Entry, Outcome};
use super::rows::{Rows, Standing};
use super::task::Aim;
use super::vocabulary::{self, Effect};
use super::{Gap, Situation};
use crate::page::{Ability, Item};
use text::words;

pub(super) const MAX_OPENINGS: usize = 12;

impl<'a> Situation<'a> {
    /// The choices that came up under the field that was just typed into.
    pub fn suggestions(&self) -> Vec<&'a Item> {
        let Self { page, journal, .. } = *self;
        let typed = journal
            .last()
            .filter(|last| last.act == Act::Set && last.outcome == Outcome::Worked && !last.value.is_empty());
        let field = journal
            .unsent
            .last()
            .and_then(|node| page.control(node))
            .filter(|field| Kind::of(field) == Some(Kind::Field));
        let Some(typed) = typed.filter(|_| field.is_some()).map(|last| words::fold(&last.value)) else {
            return Vec::new();
        };
        let is_suggestion = |item: &&Item| {
            let is_new = Kind::of(item) == Some(Kind::Button) && journal.before.has_appeared(page, item);
            is_new && (item.role == "option" || words::fold(item.caption()).contains(&typed))
        };
        page.items.iter().filter(is_suggestion).collect()
    }

    /// The suggestion that the task leaves no doubt about.
    pub fn plain_suggestion(&self) -> Option<&'a Item> {
        let typed = words::of(&self.journal.last()?.value);
        let mut suggestions = self.suggestions();
        suggestions.retain(|item| words::of(item.caption()).join(" ").contains(&typed.join(" ")));
        let fit = |item: &&Item| {
            words::of(item.caption()).iter().filter(|word| self.task.has_word(word)).count()
                + self.unmet().filter(|literal| item.caption().contains(&literal.text)).count()
        };
        let best = suggestions.iter().map(fit).max()?;
        let has_more_to_say = self.unmet().next().is_some();
        let exact =
            suggestions.iter().find(|item| fit(item) == best && words::of(item.caption()) == typed && !has_more_to_say);
        let leaders: Vec<_> = suggestions.iter().filter(|item| fit(item) == best).collect();
        exact.or(leaders.first().copied().filter(|_| leaders.len() == 1)).copied()
    }

    /// The next page of a list that lacks the name which the task looks for, and has no search.
    pub fn next_page(&self) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let is_name =
            |literal: &&super::task::Literal| task.clauses[literal.clause].aim != Aim::Change || !task.wants_values();
        let is_missing = self.unmet().filter(is_name).any(|literal| !self.shows(&literal.text));
        let is_list =
            page.items.iter().all(|item| Kind::of(item) != Some(Kind::Field)) && journal.changes().next().is_none();
        let may_go_on =
            journal.entries.len() < MAX_OPENINGS && journal.last().is_none_or(|last| last.outcome == Outcome::Worked);
        forms::next_link(page).filter(|_| is_missing && is_list && may_go_on)
    }

    /// The control that was just clicked, in the next row, for a task about all rows.
    pub fn next_row(&self) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let last = journal.last().filter(|last| {
            last.act == Act::Press
                && last.outcome == Outcome::Worked
                && !last.row.is_empty()
                && task.says(vocabulary::EVERY)
        })?;
        let rows = Rows::new(*self);
        let is_every_row = rows.means_every_row(task, page);
        let named = rows.all.iter().filter(|row| row.standing == Standing::Named || is_every_row);
        named.flat_map(|row| &page.items[row.items.clone()]).find(|item| {
            Kind::of(item) == Some(Kind::Button)
                && !item.covered
                && item.caption() == last.label
                && !journal.has_touched(page, item)
        })
    }

    /// After a click on a row's plus or minus: that row's items, its quantity, and the quantity that the task asks for.
    pub(super) fn quantity(&self) -> Option<(&'a [Item], u32, u32)> {
        let Self { task, page, journal } = *self;
        let last = journal.last().filter(|last| last.outcome == Outcome::Worked && !last.row.is_empty())?;
        let wanted = task.count().filter(|_| !task.says("more another extra by"))?;
        let rows = Rows::new(*self);
        let items = &page.items[rows.all.iter().find(|row| row.standing == Standing::Named)?.items.clone()];
        items.iter().find(|item| forms::is_stepper(item) && item.caption() == last.label)?;
        let held = items.iter().find_map(|item| item.name.parse().or(item.value.parse()).ok())?;
        Some((items, held, wanted))
    }

    /// The plus or minus that brings the quantity nearer to the one asked for.
    pub fn stepper(&self) -> Option<&'a Item> {
        let (items, held, wanted) = self
            .quantity()
            .filter(|(_, held, wanted)| held != wanted && held.abs_diff(*wanted) <= MAX_OPENINGS as u32)?;
        let raises = |item: &Item| item.caption() == "+" || vocabulary::says(item.caption(), "increase increment plus");
        items.iter().find(|item| forms::is_stepper(item) && item.can(Ability::Click) && raises(item) == (wanted > held))
    }

    /// Whether the last click may yet show something, as a dialog that fades in does.
    pub fn is_awaiting_page(&self) -> bool {
        let Self { page, journal, .. } = *self;
        let has_news = page.items.iter().any(|item| journal.before.has_appeared(page, item) && item.is_control())
            || !self.messages().is_empty();
        let was_click = journal.last().is_some_and(|last| {
            last.act == Act::Open
                && last.value.is_empty()
                && last.outcome == Outcome::Worked
                && vocabulary::says(&last.label, "add new edit create")
        });
        !journal.has_waited && (page.busy || (was_click && journal.before.is_same_document(page) && !has_news))
    }

    /// A row's delete button that was clicked and is still there, as one is that asks for a second click.
    pub fn undeleted(&self) -> Option<&'a Item> {
        let Self { page, journal, .. } = *self;
        let deletes = |label: &str| Effect::of_label(label) == Effect::of_word("delete") && self.is_asked_effect(label);
        let last = journal.last().filter(|last| {
            last.act == Act::Press && last.outcome != Outcome::Failed && deletes(&last.label) && !last.row.is_empty()
        })?;
        let is_unanswered = self.messages().is_empty()
            && !page.items.iter().any(|item| item.is_control() && journal.before.has_appeared(page, item));
        page.control(last.node.as_ref()?)
            .filter(|item| !item.covered && item.row == last.row && item.listed && is_unanswered)
    }

    /// The one button that confirms an effect which the task asks for, on a page that asks for nothing else.
    pub fn confirmation(&self) -> Option<&'a Item> {
        let Self { page, journal, .. } = *self;
        let is_asked = journal
            .entries
            .iter()
            .rev()
            .take(2)
            .any(|entry| self.is_asked_effect(&entry.label) || self.is_asked_effect(&entry.value));
        let has_field = page.items.iter().any(|item| {
            item.can(Ability::Type) && !item.covered && !forms::is_search(item) && journal.before.is_news(item)
        });
        let buttons: Vec<_> =
            page.items.iter().filter(|item| item.can(Ability::Click) && self.confirms(item)).collect();
        buttons.first().copied().filter(|only| {
            buttons.len() == 1
                && is_asked
                && !has_field
                && journal.clicks(page, only) == 0
                && self.unmet().next().is_none()
        })
    }

    /// The button of a form that has all the task's values and nothing else to set.
    pub fn ready_sender(&self) -> Option<&'a Item> {
        let Self { page, journal, .. } = *self;
        let sender =
            self.due_sender().filter(|sender| sender.can(Ability::Click) && journal.clicks(page, sender) == 0)?;
        let is_open = |item: &Item| {
            Kind::of(item).is_some_and(Kind::is_set)
                && !journal.has_touched(page, item)
                && forms::sends(page, sender, item)
        };
        (self.is_all_that_is_left(sender) && !page.items.iter().any(is_open)).then_some(sender)
    }

    /// Whether every gap is closed by a click on `button`.
    pub fn is_all_that_is_left(&self, button: &Item) -> bool {
        self.gaps().iter().all(|gap| match gap {
            Gap::Unsent(_) | Gap::Unpressed(_) | Gap::Undone(_) => true,
            Gap::Value(text) => words::of(text) == words::of(button.caption()),
            _ => false,
        })
    }

    /// Whether the page's `confirm()` only asks if the click that the task called for was meant.
    pub fn is_asked_to_confirm(&self) -> bool {
        let is_asked = |last: &Entry| last.act == Act::Press && self.is_asked_effect(&last.label);
        self.page.dialog.as_ref().is_some_and(|dialog| dialog.kind == "confirm")
            && self.journal.last().is_some_and(is_asked)
            && self.unmet().next().is_none()
    }

    /// A row that the task names and whose buttons appear only on hover, while no control has the effect asked for.
    pub fn row_to_hover(&self) -> Option<&'a Item> {
        let Self { task, page, journal } = *self;
        let is_in_sight =
            page.items.iter().any(|item| item.is_control() && self.is_asked_effect(item.caption()) && item.listed);
        if task.effects().is_empty()
            || is_in_sight
            || journal.entries.iter().any(|entry| self.is_asked_effect(&entry.label))
        {
            return None;
        }
        let rows = Rows::new(*self);
        let named = rows
            .all
            .iter()
            .filter(|row| row.standing == Standing::Named)
            .flat_map(|row| &page.items[row.items.clone()]);
        named.into_iter().find(|item| item.has("hover-for-more") && !journal.has_touched(page, item))
    }
}
