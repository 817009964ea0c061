//! From the model's steps to actions: dropping what the task did not ask for, and putting the rest in order.

use super::forms::{self, Kind};
use super::moves::{ACCEPT, Ending, Extras, Move};
use super::rows::{Rows, Standing};
use super::screen::{Screen, label, tame};
use super::task::Aim;
use super::vocabulary::{self, Effect};
use super::{Gap, Situation, values};
use crate::page::Item;
use crate::{Action, Refs};
use text::words;

/// Longer text in a field is the user's work, and is replaced only when the task says so.
const SHORT_TEXT_CHARS: usize = 120;

#[derive(Debug, Default)]
pub struct Decision {
    pub actions: Vec<Action>,
    /// The items that hold what they were to be set to, each with that value.
    pub held: Vec<(usize, String)>,
    pub answer: Option<String>,
    /// The model says that the task is finished.
    pub claims_done: bool,
}

/// Whether a click may go ahead, judged just before it is made.
#[derive(Debug, PartialEq)]
pub enum Admission {
    Go,
    /// Its form lacks a value of the task's.
    HoldBack,
    /// It would change something other than what the task names.
    Refuse,
}

/// A value for a control.
struct Setting<'a> {
    at: usize,
    item: &'a Item,
    value: String,
}

impl<'a> Situation<'a> {
    pub fn decide(&self, screen: &Screen, steps: Vec<Move>, extras: &Extras, refs: &mut Refs) -> Decision {
        let Self { task, page, .. } = *self;
        let mut decision = Decision::default();
        let (mut settings, mut clicks, mut other) = (Vec::<Setting>::new(), Vec::<&Item>::new(), None);
        let mut reference = |item: &Item| refs.assign(page.node_of(item));
        let named =
            |name: &str| screen.control(name).map(|control| (control.at, &page.items[control.at], control.kind));
        for step in steps {
            match step {
                Move::Set { to, .. } if page.dialog.is_some() => {
                    other = other.or(Some(Action::Dialog { accept: true, text: Some(to) }))
                }
                Move::Click { click } if page.dialog.is_some() => {
                    other = other.or(Some(Action::Dialog { accept: click == ACCEPT, text: None }))
                }
                Move::Set { set, .. }
                    if task.clauses.iter().all(|clause| clause.aim == Aim::Press)
                        && named(&set).is_some_and(|(_, _, kind)| kind == Kind::Field) =>
                {
                    clicks.extend(named(&set).map(|(_, item, _)| item));
                }
                Move::Set { set, to } => settings.extend(
                    named(&set).and_then(|(at, item, _)| Some(Setting { at, item, value: self.new_value(item, &to)? })),
                ),
                Move::Edit { edit, replace, with } => {
                    settings.extend(named(&edit).and_then(|(at, item, _)| {
                        Some(Setting { at, item, value: self.edited(item, &replace, &with)? })
                    }))
                }
                Move::Click { click } => match named(&click) {
                    Some((at, item, Kind::Toggle)) => {
                        let is_off = item.has("checked") && item.role != "radio" && task.says(vocabulary::NEGATING);
                        settings.push(Setting { at, item, value: if is_off { "off" } else { "on" }.to_owned() });
                    }
                    Some((_, item, Kind::Button)) => clicks.push(self.as_spelled(item, screen)),
                    Some((_, item, _)) if !task.wants_values() => clicks.push(item),
                    _ => {}
                },
                Move::Answer { answer } => decision.answer = decision.answer.or(Some(answer)),
                Move::Stop { stop } => decision.claims_done |= stop == Ending::Done,
                Move::Drag { drag, onto } => {
                    let ends = named(&drag).zip(named(&onto));
                    other =
                        other.or(ends.map(|(from, to)| Action::Drag { r#ref: reference(from.1), to: reference(to.1) }));
                }
                rare => other = other.or(rare_action(rare, extras)),
            }
        }
        let others: Vec<_> = settings.iter().map(|setting| setting.value.clone()).collect();
        for setting in settings.iter_mut().filter(|setting| {
            !setting.item.multiline && task.literals.iter().all(|literal| literal.text != setting.value)
        }) {
            setting.value = others
                .iter()
                .find_map(|other| values::without_tail(&setting.value, other))
                .unwrap_or(setting.value.clone());
        }
        let typed: Vec<_> =
            settings.iter().map(|setting| setting.item).filter(|item| Kind::of(item) == Some(Kind::Field)).collect();
        let (settings, question) = self.asked_for(settings, screen);
        // A form whose every value was made up is not sent empty.
        clicks.retain(|button| {
            !settings.is_empty()
                || !self.journal.unsent.is_empty()
                || !typed.iter().any(|field| forms::sends(page, button, field))
        });
        for (position, Setting { at, item, value }) in settings.iter().enumerate() {
            let is_entered = Kind::of(item) == Some(Kind::Field)
                && !item.multiline
                && !item.has("readonly")
                && !task.leaves_form_unsent();
            let is_last_of_form = settings[position + 1..].first().is_none_or(|next| next.at == *at);
            let has_no_button = forms::senders(page, item).is_empty() && clicks.is_empty() && item.role != "combobox";
            let submits = is_entered && is_last_of_form && (forms::is_search(item) || has_no_button);
            let r#ref = reference(item);
            decision.actions.push(match Kind::of(item) {
                Some(Kind::Toggle)
                    if item.has("checked") == (value == "on") || (item.role == "radio" && value == "off") =>
                {
                    decision.held.push((*at, value.clone()));
                    continue;
                }
                _ if values::is_equal(&item.value, value) && !item.has("filled") && !forms::is_search(item) => {
                    decision.held.push((*at, value.clone()));
                    continue;
                }
                Some(Kind::Toggle) => Action::Click { r#ref },
                Some(Kind::Dropdown) => Action::Select { r#ref, option: value.clone() },
                Some(Kind::File) => Action::Upload { r#ref, file: value.clone() },
                _ => Action::Type { r#ref, text: value.clone(), submit: Some(submits) },
            });
        }
        decision.claims_done |= decision.actions.is_empty() && !decision.held.is_empty();
        if let Some(question) = question {
            decision.actions.push(Action::Ask { question });
        } else if !decision.actions.iter().any(|action| matches!(action, Action::Type { submit: Some(true), .. })) {
            for item in self.clicks_to_make(clicks, &settings) {
                // A menu's item that leads on to more is chosen by a click, and opened by the pointer.
                let leads_on = item.has("submenu") && self.unmet().any(|literal| !self.shows(&literal.text));
                decision.actions.push(if leads_on {
                    Action::Hover { r#ref: reference(item) }
                } else {
                    Action::Click { r#ref: reference(item) }
                });
            }
        }
        // Going elsewhere comes before anything on this page.
        match other {
            Some(leaving @ (Action::Go { .. } | Action::Read { .. } | Action::Dialog { .. })) => {
                decision.actions = vec![leaving]
            }
            other => decision.actions.extend(other),
        }
        decision
    }

    /// The first of `steps` as it stands, for a caller that has guards of its own.
    pub fn first_action(&self, screen: &Screen, steps: &[Move], refs: &mut Refs) -> Option<Action> {
        let (Move::Set { set: name, .. } | Move::Click { click: name }) = steps.first()? else { return None };
        if self.page.dialog.is_some() {
            return Some(Action::Dialog { accept: name == ACCEPT, text: None });
        }
        let control = screen.control(name)?;
        let r#ref = refs.assign(self.page.node_of(&self.page.items[control.at]));
        Some(match control.kind {
            Kind::Field => Action::Type { r#ref, text: String::new(), submit: None },
            Kind::Dropdown => Action::Select { r#ref, option: String::new() },
            Kind::File => Action::Upload { r#ref, file: String::new() },
            Kind::Toggle | Kind::Button => Action::Click { r#ref },
        })
    }

    pub fn admit(&self, button: &Item) -> Admission {
        let Self { task, page, journal } = *self;
        let set: Vec<_> = journal
            .unsent
            .iter()
            .filter_map(|node| page.control(node))
            .filter(|field| !forms::is_search(field))
            .collect();
        let is_sender = set.iter().any(|field| forms::sends(page, button, field));
        let is_absent = |literal: &&super::task::Literal| !self.shows(&literal.text);
        let absent: Vec<_> = self.unmet().filter(is_absent).collect();
        let lacks_name = absent.iter().any(|literal| {
            values::number(&literal.text).is_none() || !vocabulary::is_in("to at for of by", &literal.after)
        });
        let is_blank = |item: &&Item| {
            Kind::of(item) == Some(Kind::Field) && forms::is_empty(item) && !item.covered && !forms::is_search(item)
        };
        let has_blank = page.items.iter().filter(is_blank).any(|field| forms::sends(page, button, field));
        let is_incomplete = (!absent.is_empty() && (has_blank || is_sender)) || (is_sender && !self.unset().is_empty());
        // Saving a form as it stands would pass for the change that was asked for.
        let is_idle = button.submits
            && set.is_empty()
            && journal.unsent.is_empty()
            && !button.front
            && !task.relates_to(button.caption())
            && Effect::of_label(button.caption()).is_none()
            && journal.changes().next().is_none()
            && page.items.iter().any(|field| field.form == button.form && Kind::of(field).is_some_and(Kind::is_set));
        let is_final = Effect::of_label(button.caption()).is_some_and(Effect::is_final) && !button.front;
        match () {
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

    /// The gaps that the model should hear of. Before anything is done, all of them are plain from the task.
    pub fn notes(&self) -> Vec<String> {
        let is_under_way = self.journal.changes().next().is_some() || self.journal.held_back > 0;
        let gaps = if is_under_way { self.gaps() } else { Vec::new() };
        let lacks_value = gaps.iter().any(|gap| matches!(gap, Gap::Value(_) | Gap::Unset(_)));
        gaps.iter()
            .filter(|gap| !(lacks_value && matches!(gap, Gap::Unsent(_))))
            .filter_map(Gap::note)
            .take(4)
            .collect()
    }

    /// The control that the task spells exactly, where another differs from it only in capitals.
    fn as_spelled(&self, item: &'a Item, screen: &Screen) -> &'a Item {
        let is_spelled = |other: &&Item| {
            self.task.literals.iter().any(|literal| literal.is_quoted && literal.text == other.caption())
        };
        let twins = screen.controls.iter().map(|control| &self.page.items[control.at]);
        let mut twins =
            twins.filter(|other| other.caption().eq_ignore_ascii_case(item.caption()) && !is_spelled(&item));
        twins.find(is_spelled).unwrap_or(item)
    }

    /// What a control is to hold when the model sets it to `to`. A long text is added to, and never lost.
    fn new_value(&self, item: &Item, to: &str) -> Option<String> {
        if Kind::of(item) != Some(Kind::Field) {
            let option = item.options.iter().find(|option| tame(option, 200) == to);
            // An option that the task names beats one that it has no word of.
            let named: Vec<_> = item
                .options
                .iter()
                .filter(|own| !vocabulary::telling(own).is_empty() && self.task.names(own))
                .collect();
            let is_stray = !self.task.relates_to(to) && !values::is_given(self.task, to);
            let option = if is_stray && named.len() == 1 { Some(named[0]) } else { option };
            return Some(option.map_or(to, String::as_str).to_owned());
        }
        let (value, old) = (self.exact(to, item), item.value.trim_end());
        let is_owners_name =
            |literal: &super::task::Literal| literal.is_owner && values::holds(&value, &literal.text, self.task.today);
        let invents_item = old.is_empty()
            && !forms::is_search(item)
            && self.task.says("change update edit rename fix correct")
            && self.task.literals.iter().any(is_owners_name);
        let reuses_item = item.multiline
            && old.len() > SHORT_TEXT_CHARS
            && self.task.creates()
            && self.task.says("called named titled");
        if invents_item || reuses_item {
            return None;
        }
        let is_rewrite = self.task.says("replace rewrite overwrite")
            || (old.len() < SHORT_TEXT_CHARS && !self.task.says(vocabulary::CREATING));
        if !item.multiline || old.is_empty() || is_rewrite || self.journal.has_touched(self.page, item) {
            return Some(if self.journal.has_touched(self.page, item) && item.multiline && old.contains(&value) {
                item.value.clone()
            } else {
                value
            });
        }
        // The model may write the old text out again before its addition.
        let added: Vec<_> = value.lines().filter(|line| !old.contains(line.trim().trim_end_matches('…'))).collect();
        (!old.ends_with('…') && !added.is_empty()).then(|| format!("{old}\n{}", added.join("\n")))
    }

    fn edited(&self, item: &Item, old: &str, new: &str) -> Option<String> {
        let is_addition = self.task.says("add append") && !self.task.says("replace change instead");
        match item.value.matches(old).count() {
            _ if is_addition || old.is_empty() => self.new_value(item, new.strip_prefix(old).unwrap_or(new).trim()),
            // The page script cuts a very long value, and typing that back would lose the rest.
            1 if !item.value.ends_with('…') => {
                let stop = old
                    .strip_prefix(old.trim_end_matches(['.', ',', ';', '!', '?']))
                    .filter(|_| new.ends_with(char::is_alphanumeric));
                Some(item.value.replacen(old, &format!("{new}{}", stop.unwrap_or_default()), 1))
            }
            _ => None,
        }
    }

    /// The settings that the task asks for, and a question about a required field for which it gives no value.
    fn asked_for(&self, settings: Vec<Setting<'a>>, screen: &Screen) -> (Vec<Setting<'a>>, Option<String>) {
        let Self { task, page, journal } = *self;
        let shown = |kind: Kind| {
            screen.controls.iter().filter(move |control| control.kind == kind).map(|control| &page.items[control.at])
        };
        let is_related =
            |item: &Item| task.relates_to(item.caption()) || (!item.row.is_empty() && task.relates_to(&item.row));
        let is_named = |item: &Item| task.names(item.caption());
        let has_named_toggle = shown(Kind::Toggle).any(is_named);
        let is_unexplained = |word: &String| {
            !vocabulary::is_verb(word)
                && !vocabulary::is_in(vocabulary::NEGATING, word)
                && word != "nothing"
                && !self.shows(word)
                && !settings.iter().any(|setting| words::of(&setting.value).contains(word))
        };
        let spare_words = vocabulary::telling(&task.text).into_iter().filter(is_unexplained).count();
        let has_field = settings.iter().any(|setting| Kind::of(setting.item) == Some(Kind::Field));
        let is_guess = |setting: &&Setting| {
            Kind::of(setting.item) == Some(Kind::Toggle)
                && !is_related(setting.item)
                && setting.item.has("checked") != (setting.value == "on")
        };
        let pieces: usize =
            task.clauses.iter().filter(|clause| clause.aim == Aim::Change).map(|clause| clause.pieces.len()).sum();
        let related = shown(Kind::Toggle).filter(|item| is_related(item)).count();
        // A checkbox with no word of the task can be meant only by a part of it that nothing else answers to.
        let may_guess = !has_field
            && !task.says("mark complete")
            && settings.iter().filter(is_guess).count() <= spare_words.min(pieces.saturating_sub(related));
        let rows = Rows::new(*self);
        let only_searches = settings.iter().all(|setting| forms::is_search(setting.item));
        let (mut kept, mut question) = (Vec::<Setting>::new(), None);
        for setting in settings {
            let Setting { item, value, .. } = &setting;
            let is_given = values::is_given(task, value)
                || value.contains("{{")
                || values::holds(&task.background, value, task.today);
            let is_wanted = match Kind::of(item) {
                Some(Kind::Toggle) if item.has("checked") == (value == "on") => is_related(item),
                Some(Kind::Toggle) if journal.changes().any(|entry| entry.key == super::journal::key(page, item)) => {
                    false
                }
                Some(Kind::Toggle)
                    if is_named(item)
                        || task.says(vocabulary::EVERY)
                        || rows.of(setting.at).is_some_and(|row| row.standing == Standing::Named) =>
                {
                    true
                }
                Some(Kind::Toggle) if is_related(item) => !has_named_toggle || spare_words > 0 || has_field,
                Some(Kind::Toggle) if item.has("required") || (task.ordinal().is_some() && !has_named_toggle) => true,
                Some(Kind::Toggle) => may_guess,
                Some(Kind::Dropdown) => {
                    is_given
                        || task.relates_to(value)
                        || (is_related(item) && item.value != *value)
                        || self.is_asked_effect(value)
                        || (item.has("required") && item.value.is_empty())
                }
                Some(Kind::Field) if forms::is_search(item) => only_searches && !value.is_empty(),
                Some(Kind::Field) if value.trim().is_empty() => {
                    is_related(item) && task.says("clear empty remove delete blank")
                }
                Some(Kind::Field) => {
                    let is_copy = kept.iter().any(|other| other.value == *value && other.at != setting.at)
                        && item.sensitive.is_none();
                    let is_looked_up = page.items.iter().any(|row| {
                        row.role == "row"
                            && [&label(page, item), value].iter().all(|part| values::holds(&row.name, part, task.today))
                    });
                    let is_worked_out = (shown(Kind::Field).count() == 1
                        && task.says("enter type solve answer paste put fill"))
                        || self.shows(value) && (is_related(item) || task.says("copy paste") || is_looked_up);
                    let is_composed = item.multiline
                        && !self.unmet().any(|literal| literal.is_quoted && literal.text.contains(' '))
                        && (is_related(item) || task.says("write tell ask say saying reply comment message thank"));
                    let is_edit =
                        !item.value.is_empty() && value.contains(item.value.lines().next().unwrap_or_default());
                    let is_wanted = (is_given && (!is_copy || is_related(item) || task.says(vocabulary::EVERY)))
                        || is_worked_out
                        || is_composed
                        || (is_edit && item.multiline)
                        || (is_related(item) && values::number(value).is_some());
                    if !is_wanted && item.has("required") && forms::is_empty(item) && item.sensitive.is_none() {
                        question = question
                            .or(Some(format!("What goes into “{}”? The task does not say.", label(page, item))));
                    }
                    is_wanted
                }
                _ => true,
            };
            // Only a field that is sent with Enter, or a list, takes several values in a row.
            let takes_several = item.role == "listbox"
                || (Kind::of(item) == Some(Kind::Field)
                    && forms::is_empty(item)
                    && !forms::is_search(item)
                    && forms::senders(page, item).is_empty());
            let is_repeat =
                kept.iter().any(|other| other.at == setting.at && (other.value == *value || !takes_several));
            let was_sent = journal.entries.iter().any(|entry| {
                entry.act != super::journal::Act::Set
                    && entry.key == super::journal::key(page, item)
                    && entry.value == *value
            });
            if is_wanted && !is_repeat && !was_sent {
                kept.push(setting);
            }
        }
        (kept, question)
    }

    /// One click, unless the task names several. After fields were set, it is one that belongs with them.
    fn clicks_to_make(&self, mut clicks: Vec<&'a Item>, settings: &[Setting<'a>]) -> Vec<&'a Item> {
        let Self { task, page, .. } = *self;
        let is_sender = |item: &Item| settings.iter().any(|setting| forms::sends(page, item, setting.item));
        if settings.iter().any(|setting| !forms::senders(page, setting.item).is_empty()) {
            clicks.retain(|item| {
                (is_sender(item) && !task.leaves_form_unsent()) || (task.names(item.caption()) && item.role != "link")
            });
        } else if !settings.is_empty() {
            clicks.retain(|item| task.names(item.caption()));
        }
        let mut kept: Vec<&Item> = Vec::new();
        for item in clicks {
            let is_more = task.names(item.caption())
                && item.role != "link"
                && kept.iter().all(|earlier| !is_sender(earlier) && !std::ptr::eq(*earlier, item));
            if kept.is_empty() || is_more {
                kept.push(item);
            }
        }
        if let [only] = kept[..] {
            kept = vec![only; task.repeats().saturating_sub(self.journal.clicks(page, only)).clamp(1, 100)];
        }
        kept
    }
}

fn rare_action(step: Move, extras: &Extras) -> Option<Action> {
    Some(match step {
        Move::Press { press } => Action::Press { keys: press },
        Move::Scroll { scroll } => Action::Scroll { direction: scroll, r#ref: None },
        Move::Go { go } => Action::Go { url: go },
        Move::Search { web_search } => Action::Search { query: web_search },
        Move::SwitchTab { switch_tab } => {
            Action::SwitchTab { tab: extras.tabs.iter().find(|(name, _)| *name == switch_tab)?.1.0 }
        }
        Move::Tool { tool, args } => Action::Tool { name: tool, args: Some(args) },
        Move::CopyTable { copy_table } => Action::Read { query: None, columns: Some(copy_table) },
        _ => return None,
    })
}
