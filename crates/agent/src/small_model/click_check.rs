//! The last check before a click: whether its form is complete, and whether it is about the right thing.

use super::forms::{self, Kind};
use super::journal::Act;
use super::vocabulary::{self, Effect};
use super::{Situation, values};
use crate::page::Item;

/// Whether a click may be made, judged just before it is made.
#[derive(Debug, PartialEq)]
pub enum Admission {
    Go,
    /// Its form is missing a value from the task.
    HoldBack,
    /// It would change something other than what the task names.
    Refuse,
}

impl Situation<'_> {
    pub fn admit(&self, button: &Item) -> Admission {
        let Self { task, page, journal } = *self;
        if Kind::of(button) == Some(Kind::Toggle) {
            return Admission::Go;
        }
        let set: Vec<_> = journal
            .unsent
            .iter()
            .filter_map(|node| page.control(node))
            .filter(|field| !forms::is_search(field))
            .collect();
        let is_sender = set.iter().any(|field| forms::sends(page, button, field));
        let is_absent = |literal: &&super::task::Literal| {
            !self.shows(&literal.text) && !self.is_aside(literal) && (is_sender || !literal.is_resolved)
        };
        let absent: Vec<_> = self.unmet().filter(is_absent).collect();
        let lacks_name = absent.iter().any(|literal| {
            values::number(&literal.text).is_none() || !vocabulary::is_in("to at for of by", &literal.after)
        });
        let is_blank = |item: &&Item| {
            Kind::of(item) == Some(Kind::Field) && forms::is_empty(item) && !item.covered && !forms::is_search(item)
        };
        let has_blank = page.items.iter().filter(is_blank).any(|field| forms::sends(page, button, field));
        let leads_on = vocabulary::says(button.caption(), vocabulary::CONTINUING) && !has_blank;
        let is_incomplete =
            (!absent.is_empty() && (has_blank || is_sender) && !leads_on) || (is_sender && !self.unset().is_empty());
        // Saving an unchanged form would be mistaken for the requested change.
        let is_idle = button.submits
            && !self.is_next_step(button)
            && set.is_empty()
            && journal.unsent.is_empty()
            && !button.front
            && !task.names(button.caption())
            && Effect::of_label(button.caption()).is_none()
            && !vocabulary::says(button.caption(), "yes sure confirm")
            && journal.changes().last().is_none_or(|last| last.act != Act::Set)
            && button.row.is_empty()
            && page.items.iter().any(|field| field.form == button.form && Kind::of(field).is_some_and(Kind::is_set));
        let is_final = Effect::of_label(button.caption()).is_some_and(Effect::is_final) && !button.front;
        // With a value of the task's still to be placed, a row's button is of use only if it opens a form.
        let is_premature = !button.row.is_empty()
            && Kind::of(button) == Some(Kind::Button)
            && ["button", "menuitem"].contains(&button.role.as_str())
            && !is_sender
            && self.has_unplaced_literal()
            && !task.relates_to(button.caption())
            && !self.is_asked_effect(button.caption())
            && !(forms::only_reveals(button)
                || forms::is_stepper(button)
                || vocabulary::says(button.caption(), vocabulary::OPENING))
            && !vocabulary::says(button.caption(), "add select choose book buy");
        match () {
            () if is_premature => Admission::Refuse,
            () if journal.unoffered.is_some() && (is_sender || button.submits) => Admission::Refuse,
            () if is_incomplete && journal.held_back == 0 => Admission::HoldBack,
            () if is_idle => Admission::Refuse,
            () if lacks_name
                && (is_final || (is_sender && journal.has_overwritten && !task.says(vocabulary::CREATING))) =>
            {
                Admission::Refuse
            }
            () => Admission::Go,
        }
    }
}
