//! Which controls the model may use now (its moves), and their relevance scores.

use super::Situation;
use super::forms::{self, Kind};
use super::journal::{Act, Outcome};
use super::rows::Rows;
use super::vocabulary::{self, Effect};
use crate::page::Item;
use crate::policy;
use protocol::Risk;
use text::Query;

/// The score of a word of the task that only one item has.
const MATCH: f32 = 6.0;
/// Below this, a link has nothing to do with the task.
pub const RELATED: f32 = 1.6;
/// Clicks in a row on controls that have no word of the task.
const MAX_STRAY_CLICKS: usize = 3;

impl Situation<'_> {
    /// How well each item of the page matches the task.
    pub(super) fn relevance(&self) -> Vec<f32> {
        let mut query = Query::default();
        let words = self.task.words.iter().filter(|word| !vocabulary::is_in(vocabulary::GENERIC, word));
        query.add(&words.cloned().collect::<Vec<_>>().join(" "), 1.0);
        let scores = query.scores(self.page.items.iter().map(|item| {
            let own = if !item.is_control() && self.task.is_echoed_by(&item.name) { "" } else { item.caption() };
            let options = item.options.iter().map(|option| (&**option, 0.7));
            [(own, 1.0), (&*item.row, 0.3), (&*item.value, 0.4)].into_iter().chain(options)
        }));
        scores.into_iter().map(|score| MATCH * score).collect()
    }

    /// Whether looking elsewhere is pointless. A small model would browse the whole site and never stop.
    pub(super) fn is_lost(&self, rows: &Rows) -> bool {
        if !self.task.wants_values()
            && !self.task.wants_answer()
            && self.journal.changes().any(|entry| self.is_asked_effect(&entry.label))
        {
            return true;
        }
        let since_change =
            self.journal.entries.iter().rev().take_while(|entry| matches!(entry.act, Act::Open | Act::Search));
        since_change
            .filter(|entry| entry.act == Act::Open && entry.left.is_none() && !self.task.relates_to(&entry.label))
            .count()
            >= MAX_STRAY_CLICKS
            || rows.lack_the_item(*self)
    }

    /// Whether the model may use the control at `at`.
    pub(super) fn is_move(&self, at: usize, rows: &Rows, is_lost: bool) -> bool {
        let Self { task, page, journal } = *self;
        let item = &page.items[at];
        let Some(kind) = Kind::of(item).filter(|_| !rows.rules_out(at, item, task, page)) else { return false };
        let name = item.caption();
        let is_effect = kind == Kind::Button && Effect::of_label(name).is_some();
        if (kind == Kind::Toggle || is_effect) && !item.front && !rows.is_named(at) && self.is_namesake(name) {
            return false;
        }
        if kind.is_set() {
            if kind == Kind::Toggle && item.role != "radio" && !self.may_be_ticked(at, rows) {
                return false;
            }
            if self.has_had_effect() && !item.front && !journal.before.has_appeared(page, item) {
                return false;
            }
            let is_removal = item.row.is_empty() && !task.wants_values() && !task.effects().is_empty();
            let is_list_page = || rows.lack_the_item(*self) || rows.named().any(|row| self.has_asked_effect(row));
            if is_removal && is_list_page() && !forms::is_search(item) && !item.front {
                return false;
            }
            if kind == Kind::Field && task.changes_something() && !forms::is_search(item) {
                return task.wants_text() || task.says(vocabulary::PRESSING) || item.front || item.has("required");
            }
            return task.changes_something()
                || forms::is_search(item)
                || (task.relates_to(name) && kind != Kind::Toggle && !item.multiline && !task.wants_answer());
        }
        if self.is_next_step(item) {
            return true;
        }
        let last_effect = journal
            .entries
            .iter()
            .rfind(|entry| entry.key == super::journal::key(page, item))
            .map(|entry| entry.outcome);
        // Whatever was in its way may have gone since.
        let may_retry = last_effect == Some(Outcome::Failed)
            && journal.clicks(page, item) < 2
            && journal.last().is_some_and(|last| last.outcome == Outcome::Worked)
            && item.role == "link";
        let may_repeat = may_retry
            || (vocabulary::says(name, vocabulary::PAGING) || forms::is_stepper(item))
                && last_effect == Some(Outcome::Worked)
            || (self.is_closed_tab(item) || item.has("collapsed"))
                && journal.clicks(page, item) < 2
                && journal.changes().next().is_none();
        // Having made its choice, a small model would go on to click each of the others.
        let has_chosen = journal.last().is_some_and(|last| last.act == Act::Press && last.outcome == Outcome::Worked)
            && journal.before.is_same_document(page)
            && !journal.before.has_appeared(page, item);
        let is_called_for = task.relates_to(name)
            || self.is_asked_effect(name)
            || item.front
            || vocabulary::says(name, vocabulary::SENDING)
            || (rows.is_named(at) && self.is_another_row(item));
        // After a click on one of a row's buttons, a second one needs a stronger match than one shared word.
        let may_follow = journal.before.has_revealed(page, item)
            || self.is_asked_effect(name)
            || task.names(name)
            || vocabulary::says(name, vocabulary::SENDING);
        let is_second_action =
            !item.row.is_empty() && !may_follow && journal.row_presses().any(|entry| entry.label != name);
        if is_second_action
            || self.is_spent(item)
            || self.is_alternative_to_clicked(item)
            || self.is_other_effect(at, rows)
            || self.is_stray(at, rows)
            || self.is_redundant_button(at, rows)
            || (has_chosen && !is_called_for && item.role != "link")
        {
            return false;
        }
        if journal.clicks(page, item) >= task.repeats() && !may_repeat {
            return false;
        }
        if item.role != "button"
            && !item.front
            && !task.relates_to(name)
            && !self.is_asked_effect(name)
            && !vocabulary::says(name, vocabulary::PAGING)
            && !self.adds_asked_kind(item)
            && is_lost
        {
            return false;
        }
        if task.names(name) && task.changes_something() {
            return true;
        }
        // The whole page is read at once, so a link to a part of it leads nowhere.
        let is_here = forms::is_anchor(page, item)
            && !forms::only_reveals(item)
            && !self.is_closed_tab(item)
            && !task.names(name);
        let is_elsewhere = item.href.starts_with("http")
            && privacy::origin_of(&item.href) != privacy::origin_of(&page.url)
            && !task.relates_to(name);
        // Following a link would lose what was typed.
        let would_leave_form = item.role == "link"
            && !item.front
            && !journal.before.has_appeared(page, item)
            && !journal.unsent.is_empty()
            && self.due_sender().is_some();
        let is_rows_only_lead = rows.is_named(at) && (task.hints_at_change() || self.stands_in(item));
        !is_here
            && !is_elsewhere
            && !would_leave_form
            && (item.front || is_rows_only_lead || self.is_wanted_effect(item))
    }

    /// A control that deletes, pays or the like is offered only for a task that asks for that.
    fn is_wanted_effect(&self, item: &Item) -> bool {
        let (task, name) = (self.task, item.caption());
        let is_short = name.split_whitespace().count() <= 4;
        // Its form cannot be sent as it stands, so it is offered along with the fields.
        let is_due = |field: &Item| {
            item.form != 0
                && field.form == item.form
                && field.has("required")
                && forms::is_empty(field)
                && task.wants_values()
                && task.literals.iter().any(|literal| !self.shows(&literal.text))
        };
        let only_opens = text::words::of(name).first().is_some_and(|verb| vocabulary::is_in("edit view show", verb));
        match (Effect::of_label(name), policy::risk_in_words(name).filter(|_| is_short && !only_opens)) {
            (Some(effect), _) if task.effects().contains(&effect) => true,
            (Some(effect), _) if !effect.is_final() => task.effects().is_empty() && task.changes_something(),
            (_, Some(risk @ Risk::Delete)) => policy::speaks_of(&task.text, risk),
            (Some(_), _) => !text::words::is_english(&task.text) && task.relates_to(name),
            (None, Some(risk @ (Risk::Pay | Risk::Grant))) => {
                policy::speaks_of(&task.text, risk)
                    || task.relates_to(name)
                    || (item.submits && (!self.journal.unsent.is_empty() || self.page.items.iter().any(is_due)))
            }
            _ if task.changes_something() => true,
            _ => {
                item.role != "button"
                    || forms::only_reveals(item)
                    || task.relates_to(name)
                    || vocabulary::says(name, "search go filter find")
                    || vocabulary::says(name, vocabulary::PAGING)
            }
        }
    }

    pub(super) fn worth(&self, at: usize, relevance: f32, rows: &Rows) -> f32 {
        let Self { page, journal, .. } = *self;
        let item = &page.items[at];
        let is_aside = forms::is_site_boilerplate(item);
        let own = match Kind::of(item) {
            Some(Kind::Field) if forms::is_search(item) => 2.0,
            Some(Kind::Button) if item.caption().is_empty() => 0.4,
            Some(Kind::Button) if self.is_asked_effect(item.caption()) => 6.0,
            Some(Kind::Button) if self.adds_asked_kind(item) => 4.0,
            Some(Kind::Button) if item.area == "footer" => 0.1,
            Some(Kind::Button) if item.role == "link" || is_aside => 0.8,
            Some(Kind::Button) => 1.3,
            _ if is_aside => 1.0,
            _ if journal.has_touched(page, item) => 2.5,
            _ => 4.0,
        };
        let bonus = |holds: bool, worth: f32| if holds { worth } else { 0.0 };
        own + relevance
            + bonus(item.front, 4.0)
            + bonus(item.is_invalid(), 4.0)
            + bonus(journal.before.has_appeared(page, item), 1.5)
            + bonus(rows.is_named(at), 2.5)
            + bonus(item.is_on_screen(), 0.2)
    }
}
