//! Which controls are moves just now, and how much each is worth showing.

use super::Situation;
use super::forms::{self, Kind};
use super::journal::{Act, Entry, Outcome};
use super::rows::{Row, Rows};
use super::vocabulary::{self, Effect};
use crate::page::Item;
use crate::policy;
use protocol::Risk;
use text::Query;

/// The worth of a word of the task that only one item has.
const MATCH: f32 = 6.0;
/// Below this, a link has nothing to do with the task.
pub const RELATED: f32 = 1.6;
/// What a "Delete" may be about that is more than one item.
const WIDE_OBJECTS: &str = "all account everything project repository workspace completed history";
/// Clicks in a row on controls that have no word of the task.
const MAX_STRAY_CLICKS: usize = 3;

impl Situation<'_> {
    /// How well each item of the page answers to the task.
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

    /// Whether looking elsewhere is pointless. A small model would tour the whole site and never stop.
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
        let last_effect = journal
            .entries
            .iter()
            .rfind(|entry| entry.key == super::journal::key(page, item))
            .map(|entry| entry.outcome);
        let may_repeat = (vocabulary::says(name, vocabulary::PAGING) || forms::is_stepper(item))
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
        // After one of a row's buttons, another takes more than a shared word.
        let is_second_action = !item.row.is_empty()
            && journal.row_presses().any(|entry| entry.label != name)
            && !(journal.before.has_appeared(page, item) && journal.before.is_news(item))
            && !(self.is_asked_effect(name) || task.names(name) || vocabulary::says(name, vocabulary::SENDING));
        if is_second_action
            || self.is_spent(item)
            || self.is_rival_of_pressed(item)
            || self.is_other_effect(at, rows)
            || self.is_stray(at, rows)
            || self.is_beside_the_point(at, rows)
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
            && is_lost
        {
            return false;
        }
        if task.names(name) && task.changes_something() {
            return true;
        }
        // The whole page is read at once, so a link to a part of it leads nowhere.
        let here = page.url.split('#').next().unwrap_or_default();
        let is_anchor = |rest: &str| rest.strip_prefix('#').is_some_and(|part| part.starts_with(char::is_alphabetic));
        let is_here = item.role == "link"
            && !forms::only_reveals(item)
            && !self.is_closed_tab(item)
            && !task.names(name)
            && item.href.strip_prefix(here).is_some_and(is_anchor);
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

    /// Whether a row's control would do again what the task asked for once. With that row gone, the next best is named.
    fn is_spent(&self, item: &Item) -> bool {
        let Self { task, page, journal } = *self;
        let effect = Effect::of_label(item.caption());
        if item.row.is_empty() && !(item.listed && effect.is_some()) || forms::is_stepper(item) || task.repeats() > 1 {
            return false;
        }
        let pieces = task.clauses.iter().filter(|clause| clause.is_order()).flat_map(|clause| &clause.pieces);
        let is_like_it = |entry: &&Entry| {
            entry.label == item.caption() || (effect.is_some() && Effect::of_label(&entry.label) == effect)
        };
        let done = journal.changes().filter(|entry| entry.act == Act::Press).filter(is_like_it);
        done.count() >= pieces.count().max(task.count().unwrap_or(1).min(20) as usize).max(1)
            && !task.says(vocabulary::EVERY)
            && !self.confirms(item)
            && !(journal.before.has_appeared(page, item) && journal.before.is_news(item))
    }

    /// Whether the task asks for one effect and no value, and a click has had that effect.
    fn has_had_effect(&self) -> bool {
        let Self { task, journal, .. } = *self;
        let is_one =
            task.clauses.iter().filter(|clause| clause.is_order()).flat_map(|clause| &clause.pieces).count() == 1;
        is_one
            && !task.wants_values()
            && !task.says(vocabulary::EVERY)
            && self.unmet().next().is_none()
            && journal.changes().any(|entry| entry.act == Act::Press && self.is_asked_effect(&entry.label))
    }

    /// Whether it is another of a set of offers, as "Hire for $9" is once "Hire for $12" was clicked.
    fn is_rival_of_pressed(&self, item: &Item) -> bool {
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

    /// Whether a control has no word of the task, on a page that shows that it is not the way.
    fn is_stray(&self, at: usize, rows: &Rows) -> bool {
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
        if item.role == "link" && forms::is_furniture(item) {
            let was_sent = journal.changes().any(|entry| entry.act == Act::Send) && self.unmet().next().is_none();
            return task.changes_something() && (item.area == "footer" || was_sent || self.names_a_row(rows));
        }
        let is_apart = item.role == "button"
            && !forms::only_reveals(item)
            && !rows.is_named(at)
            && !journal.before.has_appeared(page, item)
            && !vocabulary::says(name, vocabulary::PAGING)
            && journal.entries.iter().all(|entry| entry.act != Act::Set);
        let adds =
            vocabulary::says(name, super::naming::ADDING) && !item.submits && !task.creates() && self.names_a_row(rows);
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
    fn is_other_effect(&self, at: usize, rows: &Rows) -> bool {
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
    fn stands_in(&self, item: &Item) -> bool {
        let is_like = |effect: Effect| self.task.effects().iter().any(|asked| asked.is_like(effect));
        !item.row.is_empty()
            && Effect::of_label(item.caption()).is_some_and(is_like)
            && !self.page.items.iter().any(|other| !other.row.is_empty() && self.is_asked_effect(other.caption()))
    }

    fn is_another_row(&self, item: &Item) -> bool {
        self.journal.last().is_none_or(|last| last.row != item.row)
    }

    fn has_asked_effect(&self, row: &Row) -> bool {
        self.page.items[row.items.clone()].iter().any(|item| item.is_control() && self.is_asked_effect(item.caption()))
    }

    /// Whether a button only doubles another control, or competes with the one that the task plainly means.
    fn is_beside_the_point(&self, at: usize, rows: &Rows) -> bool {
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
        let is_opposite = removes && vocabulary::says(name, super::naming::ADDING) && !self.is_asked_effect(name);
        is_opposite
            || creates_unasked
            || is_label
            || is_wrapper
            || is_rival
            || is_other_object
            || is_needless_search
            || is_for_changes
    }

    /// A control that deletes, pays or the like is a move only for a task that asks for that.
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
        let is_aside = forms::is_furniture(item);
        let own = match Kind::of(item) {
            Some(Kind::Field) if forms::is_search(item) => 2.0,
            Some(Kind::Button) if item.caption().is_empty() => 0.4,
            Some(Kind::Button) if self.is_asked_effect(item.caption()) => 6.0,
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
