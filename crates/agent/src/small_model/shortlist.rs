//! Narrows a busy page's controls to those that advance the task. Given many, a small model takes the first.

use super::Situation;
use super::forms::{self, Kind};
use super::journal::Act;
use super::mentions::{ADDING, AMENDING, NAMED, nouns, offers_to_add};
use super::rows::{Rows, Standing};
use super::task::Aim;
use super::vocabulary::{self, Effect, is_in, is_same};
use crate::page::Item;
use std::cell::RefCell;
use std::collections::HashMap;
use text::words;

/// A page with no more moves than this is shown whole.
const FEW_MOVES: usize = 10;
/// How far a link must be ahead of the next to be followed without asking the model.
const CLEAR_LEAD: f32 = 1.2;
const MAX_LEADS: usize = 5;
/// Past this many, fields outside any `<form>` are not looked at.
const MAX_FIELDS: usize = 80;
const MAX_SEARCHES: usize = 2;
/// What follows one of these is a value to enter, and nothing to look for.
const VALUE_MARKS: &str = "to now is says saying say as at with text";

#[derive(Debug, Default)]
pub struct Leads {
    /// The indices of the controls to offer.
    pub moves: Vec<usize>,
    /// A link that the task points at beyond doubt.
    pub sure: Option<usize>,
    /// What a search field may be given. Empty when any text will do.
    pub search_terms: Vec<String>,
}

impl Situation<'_> {
    pub(super) fn leads(&self, rows: &Rows) -> Leads {
        let Self { task, page, journal } = *self;
        let item = |at: &usize| &page.items[*at];
        let is_search = |at: &usize| forms::is_search(item(at));
        let is_asked_to_search = task.asks_to_search();
        let search_terms = if is_asked_to_search { Vec::new() } else { self.search_terms() };
        let searches = journal.entries.iter().filter(|entry| entry.act == Act::Search).count();
        let moves = self.all_moves(rows, searches < MAX_SEARCHES && (is_asked_to_search || !search_terms.is_empty()));
        let search = moves.iter().copied().find(is_search);
        if journal.is_wide || (moves.len() <= FEW_MOVES && moves.iter().all(|at| !forms::is_site_boilerplate(item(at))))
        {
            let opens_row = |at: &usize| forms::opens_card(item(at)) && rows.is_named(*at);
            let sure = moves.first().copied().filter(|at| moves.len() == 1 && opens_row(at) && !task.wants_answer());
            return Leads { moves, sure, search_terms };
        }

        let is_named_row = |at: &usize| rows.is_named(*at);
        let (settable, buttons): (Vec<usize>, Vec<usize>) =
            moves.iter().filter(|at| !is_search(at)).partition(|at| Kind::of(item(at)).is_some_and(Kind::is_set));
        let named = self.best_named_buttons(&buttons, rows);
        let best = named.first().map_or(0.0, |(_, naming)| *naming);
        let wanted = self.wanted_fields(&settable, rows);
        let has_form = !wanted.is_empty();
        let is_at_hand = |at: &usize| {
            item(at).front
                || self.is_next_step(item(at))
                || (journal.before.has_appeared(page, item(at)) && !has_form)
                || (is_named_row(at)
                    && item(at).role != "link"
                    && task.changes_something()
                    && (!task.creates_anew() || offers_to_add(item(at).caption())))
        };
        let has_effect = buttons.iter().any(|at| self.is_asked_effect(item(at).caption()))
            && self.unmet().all(|literal| self.shows(&literal.text));
        let has_answer = task.wants_answer() && !task.changes_something() && self.may_hold_answer(rows);

        let mut kept: Vec<_> = buttons
            .iter()
            .copied()
            .filter(|at| is_at_hand(at) || self.confirms(item(at)) || self.is_asked_effect(item(at).caption()))
            .collect();
        let is_link = |at: &usize| item(at).role == "link" && Effect::of_label(item(at).caption()).is_none();
        let stays = has_form || has_effect || has_answer;
        kept.extend(
            named
                .iter()
                .filter(|(at, naming)| !stays || (!is_link(at) && !has_answer && *naming >= NAMED))
                .map(|(at, _)| *at),
        );
        let is_still_named = |at: &&usize| {
            journal.changes().next().is_some() && self.unmet().any(|literal| literal.text == item(at).caption())
        };
        kept.extend(buttons.iter().filter(is_still_named));
        let is_clear = best >= NAMED && named.get(1).is_none_or(|(_, next)| best >= next * CLEAR_LEAD);
        let is_finished = !task.wants_values() && journal.changes().next().is_some();
        let sure = named.first().map(|(at, _)| *at).filter(|at| {
            is_clear
                && !stays
                && !is_finished
                && is_link(at)
                && !buttons.iter().any(|at| item(at).front && item(at).role == "button")
        });
        let has_opener = named.iter().any(|(at, _)| task.creates() && self.opens_new(item(at)));
        let has_lead = stays || best >= NAMED || has_opener;
        let adds = |at: &usize| {
            task.creates()
                && task.literals.len() < 2
                && task.literals.iter().all(|literal| super::values::number(&literal.text).is_none())
                && vocabulary::says(item(at).caption(), ADDING)
        };
        let may_serve = |at: &usize| match has_lead {
            true => wanted.contains(at) || (!stays && adds(at)),
            false => {
                task.wants_values()
                    || is_named_row(at)
                    || (moves.iter().any(is_named_row)
                        && item(at).options.iter().any(|option| self.is_asked_effect(option)))
            }
        };
        let fields: Vec<_> = settable.iter().copied().filter(may_serve).collect();
        let senders: Vec<_> = fields
            .iter()
            .flat_map(|at| forms::senders(page, item(at)).into_iter().take(1))
            .chain(self.due_sender())
            .collect();
        kept.extend(buttons.iter().filter(|at| senders.iter().any(|sender| std::ptr::eq(*sender, item(at)))));
        kept.extend(fields);
        if !has_lead {
            kept.extend(search);
            let is_way_on = |at: &&usize| {
                (is_link(at) && item(at).area != "footer")
                    || vocabulary::says(item(at).caption(), vocabulary::PAGING)
                    || forms::is_tab(page, item(at))
                    || buttons.len() <= FEW_MOVES
            };
            // A search finds what is not here more surely than a guess at a link.
            kept.extend(buttons.iter().filter(is_way_on).filter(|_| search.is_none() || searches > 0));
        } else if is_asked_to_search || (!stays && self.unmet().any(|literal| search_terms.contains(&literal.text))) {
            kept.extend(search);
        }
        if !moves.iter().any(is_named_row) && self.is_unsure_of_tab() {
            kept.extend(buttons.iter().filter(|at| self.is_closed_tab(item(at))));
        }
        kept.extend(self.menu_beside_draft().filter(|at| buttons.contains(at)));
        kept.sort_unstable();
        kept.dedup();
        Leads { moves: kept, sure, search_terms }
    }

    /// Every move on the page, with one search field at most.
    fn all_moves(&self, rows: &Rows, may_search: bool) -> Vec<usize> {
        let Self { task, page, journal } = *self;
        let is_lost = self.is_lost(rows);
        let is_move = |at: &usize| {
            !page.items[*at].covered && !crate::view::is_redundant(page, *at) && self.is_move(*at, rows, is_lost)
        };
        let mut moves: Vec<_> = (0..page.items.len()).filter(is_move).collect();
        let item = |at: &usize| &page.items[*at];
        let is_search = |at: &usize| forms::is_search(item(at));
        // Enter sends a search, so its button would only be a way to send it again.
        let search_buttons: Vec<_> =
            moves.iter().filter(|at| is_search(at)).flat_map(|at| forms::senders(page, item(at))).collect();
        moves.retain(|at| {
            !search_buttons
                .iter()
                .any(|button| std::ptr::eq(*button, item(at)) && vocabulary::says(button.caption(), "search go find"))
        });
        let search = moves.iter().copied().find(is_search).filter(|_| may_search);
        moves.retain(|at| !is_search(at) || Some(*at) == search);
        let is_spelled = |at: &usize| {
            Kind::of(item(at)) == Some(Kind::Button)
                && self.unmet().any(|literal| {
                    let is_pressed = task.clauses[literal.clause].aim == Aim::Press
                        || is_in("select choose pick", &task.clauses[literal.clause].verb);
                    is_pressed && literal.text == item(at).caption()
                })
        };
        if !journal.is_wide && task.clauses.len() == 1 && moves.iter().any(is_spelled) {
            moves.retain(|at| {
                task.names(item(at).caption())
                    || Kind::of(item(at)).is_some_and(Kind::is_set)
                    || item(at).front
                    || vocabulary::says(item(at).caption(), vocabulary::SENDING)
            });
        }
        moves
    }

    /// The few `buttons` that the task names most fully, each with its score, the best first.
    fn best_named_buttons(&self, buttons: &[usize], rows: &Rows) -> Vec<(usize, f32)> {
        let page = self.page;
        let item = |at: &usize| &page.items[*at];
        let naming =
            |at: &usize| self.naming(item(at)) + if rows.is_named(*at) { self.row_bonus(item(at)) } else { 0.0 };
        let mut named: Vec<_> =
            buttons.iter().map(|at| (*at, naming(at))).filter(|(_, naming)| *naming >= 1.0).collect();
        // Of two links with one name, the one in this part of the site is meant.
        let nearness = |at: &usize| item(at).href.bytes().zip(page.url.bytes()).take_while(|(a, b)| a == b).count();
        named.sort_by(|a, b| b.1.total_cmp(&a.1).then(nearness(&b.0).cmp(&nearness(&a.0))));
        named.dedup_by(|later, earlier| {
            item(&later.0).role == "link"
                && later.1 == earlier.1
                && self.matched(item(&later.0).caption()) == self.matched(item(&earlier.0).caption())
                && (item(&later.0).href == item(&earlier.0).href || nearness(&later.0) < nearness(&earlier.0))
        });
        let best = named.first().map_or(0.0, |(_, naming)| *naming);
        named.retain(|(_, naming)| *naming * 2.0 > best);
        named.truncate(MAX_LEADS);
        named
    }

    /// Those of `settable` that are in the task's row or in the form where it is done.
    fn wanted_fields(&self, settable: &[usize], rows: &Rows) -> Vec<usize> {
        let Self { task, page, .. } = *self;
        let item = |at: &usize| &page.items[*at];
        // A row's checkbox that only selects it for a button elsewhere changes nothing by itself.
        let is_rows_own = |at: &usize| {
            rows.is_named(*at)
                && task.wants_values()
                && !task.creates_anew()
                && (Kind::of(item(at)) != Some(Kind::Toggle) || forms::senders(page, item(at)).is_empty())
        };
        // Fields with one button are judged once, since a form may have thousands.
        let verdicts = RefCell::new(HashMap::new());
        let is_in_wanted_form = |at: &usize| {
            let form = if item(at).form == 0 { (None, *at) } else { (Some(item(at).document), item(at).form as usize) };
            let is_near = settable.binary_search(at).is_ok_and(|position| position < MAX_FIELDS) || item(at).form != 0;
            is_near && *verdicts.borrow_mut().entry(form).or_insert_with(|| self.is_wanted_form(item(at), settable))
        };
        settable.iter().copied().filter(|at| is_rows_own(at) || is_in_wanted_form(at)).collect()
    }

    /// The link to follow without asking the model.
    pub fn sure_link(&self) -> Option<&Item> {
        self.leads(&Rows::new(*self)).sure.map(|at| &self.page.items[at])
    }

    /// Whether the form that `control` is in is where the task is done.
    fn is_wanted_form(&self, control: &Item, settable: &[usize]) -> bool {
        let Self { task, page, journal } = *self;
        let senders = forms::senders(page, control);
        let is_mate = |other: &&Item| {
            std::ptr::eq(*other, control) || senders.first().is_some_and(|sender| forms::sends(page, sender, other))
        };
        let mates: Vec<_> = settable.iter().take(MAX_FIELDS).map(|at| &page.items[*at]).filter(is_mate).collect();
        let has_text = mates.iter().any(|mate| Kind::of(mate) == Some(Kind::Field));
        let is_related = |mate: &&Item| {
            let is_bulk = Kind::of(mate) == Some(Kind::Toggle) && mate.listed && !senders.is_empty();
            let name = super::screen::label(page, mate);
            let is_verbs_object = nouns(&name).iter().any(|noun| {
                task.clauses.iter().any(|clause| is_same(&clause.verb, noun) || words::are_synonyms(&clause.verb, noun))
            });
            !is_bulk
                && (is_verbs_object
                    || self.text_naming(&name) >= 1.0
                    || mate
                        .options
                        .iter()
                        .any(|option| self.text_naming(option) >= NAMED && !self.is_asked_effect(option)))
        };
        let opener = journal.entries.iter().rfind(|entry| matches!(entry.act, Act::Open | Act::Press));
        let was_opened = opener
            .is_some_and(|entry| vocabulary::says(&entry.label, ADDING) || vocabulary::says(&entry.label, AMENDING));
        let is_sent_as_asked = senders.first().is_some_and(|sender| self.naming(sender) >= NAMED);
        // Values that the page does not show have to go somewhere, and this is its only form.
        let is_only_form = || {
            let fields = settable.iter().take(MAX_FIELDS).map(|at| &page.items[*at]);
            control.form != 0
                && mates.len() > 2
                && fields.filter(|field| !forms::is_site_boilerplate(field)).all(|field| field.form == control.form)
                && self.unmet().filter(|literal| !self.shows(&literal.text)).count() >= 2
        };
        control.front
            || (journal.is_mid_form(task)
                && !forms::is_site_boilerplate(control)
                && senders.iter().any(|sender| self.is_next_step(sender)))
            || (has_text && is_only_form())
            || mates
                .iter()
                .any(|mate| journal.unsent.contains(&page.node_of(mate)) || journal.before.has_appeared(page, mate))
            || (task.wants_values() && mates.iter().any(is_related))
            || (task.wants_values()
                && has_text
                && (was_opened || is_sent_as_asked || (self.is_about_task() && mates.len() > 1)))
    }

    /// Whether the page has text on what a question asks about.
    fn may_hold_answer(&self, rows: &Rows) -> bool {
        let is_on_topic = |item: &Item| {
            (!item.is_control() || item.role == "clickable")
                && !forms::is_site_boilerplate(item)
                && !self.task.is_echoed_by(&item.name)
                && self.matched(&item.name).len() >= 2
        };
        let has_row = rows
            .all
            .iter()
            .any(|row| row.standing == Standing::Named && self.page.items[row.items.start].cells.len() > 2);
        self.unmet().all(|literal| self.shows(&literal.text))
            && (has_row
                || self.page.items.iter().any(is_on_topic)
                || super::tables::figures(self.task, self.page, rows).is_some())
    }

    /// What the task names that is not on this page: its literals, or else its words.
    fn search_terms(&self) -> Vec<String> {
        let Self { task, journal, .. } = *self;
        let is_value = |literal: &&super::task::Literal| {
            task.clauses[literal.clause].aim == Aim::Change && (is_in(VALUE_MARKS, &literal.after) || task.creates())
        };
        let mut terms: Vec<_> =
            self.unmet().filter(|literal| !is_value(literal)).map(|literal| literal.text.clone()).collect();
        if task.literals.iter().all(|literal| is_value(&literal)) && !task.creates() {
            let is_in_literal =
                |word: &String| task.literals.iter().any(|literal| words::of(&literal.text).contains(word));
            let is_noun = |word: &String| {
                word.len() > 2
                    && !vocabulary::is_verb(word)
                    && ![vocabulary::POLITE, vocabulary::ASKING, "much many per"].iter().any(|list| is_in(list, word))
            };
            terms = vocabulary::telling(&task.text)
                .into_iter()
                .filter(|word| is_noun(word) && !is_in_literal(word))
                .collect();
        }
        terms.retain(|term| !self.shows(term) && journal.entries.iter().all(|entry| entry.value != *term));
        terms
    }
}
