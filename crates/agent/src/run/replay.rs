//! Replays a routine. Its steps take the navigator's place, and pass the same policy check.
//!
//! The observation that reviews one step also finds the target of the next.

use super::operation::edit_from_words;
use super::replay_result::PageMessages;
use super::{Context, Decision, Intent, Operation, Pending, Phase, Report, Run};
use crate::action::Button;
use crate::mask::MASK;
use crate::page::{Ability, Item, Page, digest};
use crate::private_values::PrivateValues;
use crate::rejection::complaints;
use crate::routine::locator::{self, Match};
use crate::routine::{self, detours, target, template};
use crate::{Action, Direction};
use protocol::{
    ActionError, ActionErrorKind, ReplayView, Risk, Routine, RoutineStep, RunError, RunErrorKind, RunState, Target,
    Values, Verb,
};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use text::notation;

/// A wait ends at the page's next change, or after two seconds without one.
const MAX_WAITS: u32 = 5;
const MAX_HOVERS: usize = 4;
const MAX_RETRIES: u32 = 2;
/// A page may raise alerts, redirect or reload itself for ever.
const MAX_INTERRUPTIONS: u32 = 8;
const MAX_REWINDS: u32 = 3;
const NATIVE_ROLES: [&str; 8] =
    ["button", "link", "textbox", "searchbox", "spinbutton", "combobox", "checkbox", "radio"];

/// A routine to be run, with a value for each parameter that is not to have its default.
#[derive(Debug, Clone, Default)]
pub struct Replay {
    pub routine: Routine,
    pub values: Values,
    /// It is one row of a batch, so the first page may be as the row before left it.
    pub is_unattended_row: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Replaying {
    pub steps: Vec<RoutineStep>,
    pub values: Values,
    pub start: String,
    pub position: usize,
    is_unattended_row: bool,
    pub has_started: bool,
    pub approved: Vec<Risk>,
    pub doing: ReplayAction,
    pub tries: Tries,
    /// The first step whose entry is yet to be sent, and the top document that holds it.
    unsent: Option<(usize, String)>,
    rewinds: u32,
    pub said: PageMessages,
}

/// The role of the current action in the routine.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ReplayAction {
    Step,
    /// The step as a model repaired it. With `may_open`, the control may turn out only to reveal the target.
    Repair {
        step: Box<RoutineStep>,
        may_open: bool,
    },
    Starting,
    Waiting,
    Hovering,
    #[default]
    Aside,
}

/// What has been tried for the present step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tries {
    waits: u32,
    hovers: usize,
    retries: u32,
    asides: u32,
    pub mends: u32,
    /// The target is there, but something lies over it.
    pub is_covered: bool,
    /// The last input found its target covered, which a snapshot does not always show.
    was_blocked: bool,
}

/// Why a step cannot be done now.
enum Obstacle {
    /// A model may know what to do.
    Missing,
    Covered,
    /// Only waiting can help.
    Unready(String),
    Final(String),
    BadValue(String),
}

impl Replaying {
    pub fn new(
        Replay { routine, mut values, is_unattended_row }: Replay,
        private: &mut PrivateValues,
    ) -> (Self, ReplayView) {
        let Routine { id, name, start, parameters, mut steps, approved, .. } = routine;
        values.retain(|name, _| parameters.iter().any(|parameter| parameter.name == *name));
        for parameter in parameters {
            values.entry(parameter.name).or_insert(parameter.default);
        }
        for (name, value) in values.iter_mut().filter(|(name, _)| is_only_typed(name, &start, &steps)) {
            let is_concealed = private.placeholders().any(|placeholder| placeholder == *value);
            if let Some(kind) = routine::private_kind(name, value, &steps).filter(|_| !is_concealed) {
                *value = private.add(value, kind);
            }
        }
        for step in steps.iter_mut().filter(|step| step.origin.is_empty() && step.target.is_some()) {
            step.origin = privacy::origin_of(&start).unwrap_or_default();
        }
        let (total, is_row) = (steps.len(), is_unattended_row);
        let view = ReplayView { routine: id, name, total, is_row, ..ReplayView::default() };
        (Self { steps, values, start, is_unattended_row, approved, ..Self::default() }, view)
    }

    /// Whether its steps are all on native controls, and the present one has met no obstacle.
    pub fn needs_only_markup(&self) -> bool {
        let is_native = |step: &RoutineStep| {
            matches!(step.verb, Verb::Click | Verb::Type | Verb::TypeAndSubmit | Verb::Select)
                && step.target.as_ref().is_some_and(|it| NATIVE_ROLES.contains(&&*it.role))
        };
        let Tries { waits, hovers, retries, mends, .. } = self.tries;
        self.position < self.steps.len()
            && self.steps.iter().all(is_native)
            && (waits, hovers, retries, mends) == (0, 0, 0, 0)
    }

    /// Whether the present step opens a list only for an option that is left out.
    fn opens_unused_list(&self) -> bool {
        let is_option = |next: &&RoutineStep| next.target.as_ref().is_some_and(|it| it.role == "option");
        self.steps.get(self.position + 1).filter(is_option).is_some_and(|next| is_left_out(next, &self.values))
    }

    /// The sites that the user has named by running the routine. No value can add to them.
    pub fn origins(&self) -> String {
        let addresses = self.steps.iter().map(|step| match step.verb {
            Verb::Go | Verb::OpenTab | Verb::SwitchTab => &step.value,
            _ => &step.origin,
        });
        let mut origins: Vec<_> = addresses.chain([&self.start]).filter_map(|url| privacy::origin_of(url)).collect();
        origins.sort();
        origins.dedup();
        origins.join(" ")
    }
}

impl Run {
    /// The repaired steps by their index. Each is returned only once.
    pub fn take_repairs(&mut self) -> Vec<(usize, RoutineStep)> {
        self.view.replay.as_mut().map(|replay| std::mem::take(&mut replay.repairs)).unwrap_or_default()
    }

    /// Whether it is a replay that has not yet gone to its first page, and so need not read the current one.
    pub fn is_before_start_page(&self) -> bool {
        let has_way_to_go = |replay: &Replaying| !replay.has_started && !replay.start.is_empty();
        matches!(self.phase, Phase::Look(_)) && self.controller.replay().is_some_and(has_way_to_go)
    }

    pub fn starts_at(&self, address: &str) -> bool {
        let start = |replay: &Replaying| template::fill_address(&replay.start, &replay.values);
        self.controller.replay().map(start).is_none_or(|start| start.is_empty() || is_same_address(&start, address))
    }

    pub(super) fn replaying(&mut self) -> &mut Replaying {
        self.controller.replay_mut().expect("only a replay comes here")
    }

    pub(super) fn replay_view(&mut self) -> &mut ReplayView {
        self.view.replay.get_or_insert_default()
    }

    pub(super) fn present_step(&self) -> Option<RoutineStep> {
        self.controller.replay().and_then(|replay| replay.steps.get(replay.position)).cloned()
    }

    /// Takes the routine's next step on the observed page.
    pub(super) fn follow(&mut self, context: &Context<'_>) {
        let Some(page) = self.observation.page.clone() else {
            self.phase = Phase::Look(Intent::Navigate);
            return;
        };
        self.decision = Decision::default();
        if !self.replaying().has_started && !self.open_start_page(&page, context) {
            return;
        }
        // A reload empties a form, which must not then be sent half filled in.
        let replay = self.replaying();
        if let Some((first, document)) = replay.unsent.clone()
            && document != page.document()
            && replay.steps.get(first).is_some_and(|step| is_found(step, &page, &replay.values))
        {
            replay.rewinds += 1;
            if replay.rewinds > MAX_REWINDS {
                return self.halt(None, "The page keeps reloading, which empties its form. Try again.".to_owned());
            }
            replay.unsent = None;
            self.move_to(first);
        }
        loop {
            let step = self.present_step();
            let is_answer =
                step.as_ref().is_some_and(|step| matches!(step.verb, Verb::AcceptDialog | Verb::DismissDialog));
            if let Some(alert) = page.dialog.as_ref().filter(|dialog| dialog.kind == "alert" && !is_answer)
                && self.replaying().tries.asides < MAX_INTERRUPTIONS
            {
                self.replaying().said.alert.clone_from(&alert.message);
                return self.act(ReplayAction::Aside, Action::Dialog { accept: true, text: None }, context);
            }
            if let Some(error) = self.outstanding_rejection() {
                return self.fail(error);
            }
            let Some(step) = step else { return self.conclude(&page) };
            match self.action_for(&step, &page) {
                Ok(Some((doing, action))) => return self.act(doing, action, context),
                Ok(None) => self.pass(&page),
                Err(obstacle) => return self.handle_obstacle(obstacle, &step, &page, context),
            }
        }
    }

    /// Gives whether the first step can follow at once.
    fn open_start_page(&mut self, page: &Page, context: &Context<'_>) -> bool {
        let replay = self.replaying();
        let typed = replay.steps.iter().filter(|step| matches!(step.verb, Verb::Type | Verb::TypeAndSubmit));
        let is_missing = |name: &&str| context.secrets.iter().all(|secret| secret.name != *name);
        let missing = typed.flat_map(|step| template::secrets_in(&step.value)).find(is_missing).map(str::to_owned);
        let url = template::fill_address(&replay.start, &replay.values);
        // Values and messages left by the previous row must not be mistaken for this row's.
        let has_remains = || complaints(page, false).next().is_some() || replay.values.values().any(String::is_empty);
        let is_spoilt = page.failed || page.status >= 400 || (replay.is_unattended_row && has_remains());
        if let Some(name) = missing {
            self.halt(None, format!("It needs the secret “{name}”. Store that in Settings, then resume."));
        } else if url.is_empty() || (is_same_address(&url, &page.url) && !is_spoilt) {
            self.replaying().has_started = true;
        } else if page.dialog.is_some() {
            self.halt(None, "The page has a dialog open. Answer it, then resume.".to_owned());
        } else {
            self.act(ReplayAction::Starting, Action::Go { url }, context);
        }
        self.replaying().has_started
    }

    pub(super) fn act(&mut self, doing: ReplayAction, action: Action, context: &Context<'_>) {
        let page = self.page();
        let replay = self.replaying();
        if matches!(doing, ReplayAction::Step | ReplayAction::Repair { .. })
            && replay.position + 1 == replay.steps.len()
        {
            replay.said.note_texts(&page);
        }
        replay.doing = doing;
        self.prepare(action, context);
    }

    /// The action for a step, or `None` if the page is already as the step would leave it.
    fn action_for(&mut self, step: &RoutineStep, page: &Page) -> Result<Option<(ReplayAction, Action)>, Obstacle> {
        let values = self.replaying().values.clone();
        let (value, url) = (template::fill(&step.value, &values), template::fill_address(&step.value, &values));
        if value.contains(MASK) {
            return Err(Obstacle::Final("Its value was not kept, because it is sensitive. Run it anew.".to_owned()));
        }
        let is_answer = matches!(step.verb, Verb::AcceptDialog | Verb::DismissDialog);
        if page.dialog.is_some() != is_answer {
            return Err(Obstacle::Missing);
        }
        let is_there = |address: &&str| privacy::origin_of(address).as_ref() == Some(&step.origin);
        if !step.origin.is_empty() && !page.addresses().iter().any(is_there) {
            return Err(Obstacle::Unready(format!("The page is not on {}. Go there, then resume.", step.origin)));
        }
        let action = match (step.verb, &step.target) {
            (Verb::AcceptDialog | Verb::DismissDialog, wanted) => {
                let message = page.dialog.as_ref().map_or("", |dialog| &dialog.message);
                if wanted.as_ref().is_some_and(|wanted| !target::same(&template::fill(&wanted.name, &values), message))
                {
                    return Err(Obstacle::Missing);
                }
                answer_for(step, &values)
            }
            (Verb::Go, _) => Action::Go { url },
            (Verb::OpenTab, _) => Action::OpenTab { url },
            (Verb::SwitchTab, _) => match self.tabs.visited_at(&url) {
                Some(tab) => Action::SwitchTab { tab: tab.0 },
                None => Action::OpenTab { url },
            },
            (Verb::CloseTab, _) => match self.tab().filter(|_| self.tabs.can_fall_back()) {
                Some(tab) => Action::CloseTab { tab: tab.0 },
                None => return Ok(None),
            },
            (Verb::Back, _) => Action::Back,
            (Verb::Reload, _) => Action::Reload,
            (Verb::Search, _) => Action::Search { query: value },
            (Verb::Wait, _) => Action::Wait { text: Some(value) },
            (Verb::Scroll, _) => {
                Action::Scroll { direction: Direction::parse(&value).unwrap_or(Direction::Down), r#ref: None }
            }
            (Verb::Press, None) => Action::Press { keys: value },
            // An empty value leaves its field as the page has it.
            (Verb::Type | Verb::Select | Verb::Click | Verb::Slide, _) if is_left_out(step, &values) => {
                return Ok(None);
            }
            (Verb::Click, _) if self.replaying().opens_unused_list() => return Ok(None),
            (Verb::Click, _) if !value.is_empty() && notation::flag(&value).is_none() => {
                return Err(Obstacle::BadValue(format!("“{}” is neither yes nor no.", protocol::clip(&value, 40))));
            }
            (_, Some(wanted)) => return self.aimed_action(step, locate(page, step, wanted, &values)?, page),
            (_, None) => return Err(Obstacle::Final("It names no control. Edit the routine.".to_owned())),
        };
        Ok(Some((ReplayAction::Step, action)))
    }

    fn aimed_action(
        &mut self,
        step: &RoutineStep,
        at: usize,
        page: &Page,
    ) -> Result<Option<(ReplayAction, Action)>, Obstacle> {
        let (item, values) = (&page.items[at], self.replaying().values.clone());
        let value = template::fill(&step.value, &values);
        if step.verb == Verb::Click && is_set_already(step, item, &values) {
            return Ok(None);
        }
        if item.covered || self.replaying().tries.was_blocked {
            return Err(Obstacle::Covered);
        }
        if item.has("disabled") {
            return Err(Obstacle::Unready("Its control is disabled. See what the page needs, then resume.".to_owned()));
        }
        if step.verb == Verb::Select && lacks_option(item, &value) {
            return Err(Obstacle::Unready(format!("The list has no option “{}”.", protocol::clip(&value, 80))));
        }
        if step.verb == Verb::Press && !item.has("focused") {
            if !item.can(Ability::Type) || self.replaying().tries.asides > 0 {
                return Err(Obstacle::Unready("Its control does not have the focus.".to_owned()));
            }
            return Ok(Some((ReplayAction::Aside, Action::click(self.reference(at)))));
        }
        let to = step.to.as_ref().map(|to| locate(page, step, to, &values)).transpose()?;
        Ok(Some((ReplayAction::Step, self.action_on(step, at, to))))
    }

    /// What `step` does, done to the item at `at`.
    pub(super) fn action_on(&mut self, step: &RoutineStep, at: usize, to: Option<usize>) -> Action {
        let values = self.replaying().values.clone();
        // The placeholder of a private value is the only one that a value may hold.
        let typed = template::rewrite(&step.value, &|name| match template::value_of(name, &values) {
            value if self.private.placeholders().any(|placeholder| placeholder == value) => value.to_owned(),
            _ => format!("{{{name}}}"),
        });
        let (value, text) = (template::fill(&step.value, &values), template::fill_typed(&typed, &values));
        let r#ref = self.reference(at);
        match step.verb {
            Verb::Hover => Action::Hover { r#ref },
            Verb::DoubleClick => Action::Click { r#ref, count: Some(2), button: None },
            Verb::RightClick => Action::Click { r#ref, count: None, button: Some(Button::Right) },
            Verb::Slide => Action::Slide { r#ref, value },
            Verb::Paste => Action::Paste { r#ref, name: value, place: None },
            Verb::DragBy => {
                let (dx, dy) = routine::distance(&value).unzip();
                Action::DragBy { r#ref, dx, dy }
            }
            Verb::Edit => edit_from_words(r#ref, &step.value, |part| template::fill_typed(part, &values)),
            Verb::Type => Action::Type { r#ref, text, submit: None },
            Verb::TypeAndSubmit => Action::Type { r#ref, text, submit: Some(true) },
            Verb::Select => Action::Select { r#ref, option: value },
            Verb::Upload => Action::Upload { r#ref, file: value },
            Verb::Press => Action::Press { keys: value },
            Verb::Drag => Action::Drag { r#ref, to: to.map_or(r#ref, |to| self.reference(to)) },
            _ => Action::click(r#ref),
        }
    }

    fn reference(&mut self, at: usize) -> u32 {
        let page = self.observation.page.get_or_insert_default();
        if !page.items[at].is_control() {
            Rc::make_mut(page).items[at].can = Some(vec![Ability::Click]);
        }
        self.refs.assign(page.node_of(&page.items[at]))
    }

    /// Hovers where the target may hide, then waits a little, then asks a model, then stops.
    fn handle_obstacle(&mut self, obstacle: Obstacle, step: &RoutineStep, page: &Page, context: &Context<'_>) {
        let replay = self.replaying();
        let wanted = step.target.as_ref().map(|wanted| template::fill_target(wanted, &replay.values));
        let is_missing = matches!(obstacle, Obstacle::Missing);
        let revealers = wanted.filter(|_| is_missing).map(|wanted| locator::revealers(page, &step.origin, &wanted));
        let hovers = replay.tries.hovers;
        let revealer = revealers.and_then(|revealers| revealers.get(hovers).copied()).filter(|_| hovers < MAX_HOVERS);
        let may_wait = replay.tries.waits < MAX_WAITS && page.dialog.is_none();
        let refusal =
            replay.said.refusal(page).filter(|_| is_missing && replay.position > 0 && replay.unsent.is_none());
        replay.tries.is_covered = matches!(obstacle, Obstacle::Covered);
        match (obstacle, revealer, refusal) {
            (Obstacle::BadValue(why), ..) => self.fail(RunError::new(RunErrorKind::BadValue, why)),
            (Obstacle::Final(why), ..) => self.halt(Some(step), why),
            (_, Some(at), _) => {
                let r#ref = self.reference(at);
                self.act(ReplayAction::Hovering, Action::Hover { r#ref }, context);
            }
            _ if may_wait && self.tab().is_some() => {
                self.act(ReplayAction::Waiting, Action::Wait { text: None }, context)
            }
            (Obstacle::Unready(why), ..) | (_, _, Some(why)) => self.halt(Some(step), why),
            _ => self.repair(step, page, context),
        }
    }

    /// Continues after an action has happened. `page` is what it led to.
    pub(super) fn replayed(&mut self, pending: &Pending, report: Report, told: String, context: &Context<'_>) {
        let page = self.page();
        if matches!(self.replaying().doing, ReplayAction::Waiting) {
            let tries = &mut self.replaying().tries;
            tries.waits = if report.inert && !page.busy { MAX_WAITS } else { tries.waits + 1 };
            tries.was_blocked &= report.inert || tries.retries >= MAX_RETRIES;
            return self.follow(context);
        }
        self.record(pending.summary.clone(), &pending.row, Ok(told));
        self.view.steps.last_mut().expect("a step was just recorded").download = report.download;
        if let Some(rejection) = &report.rejection {
            self.mark_rejected(rejection);
            return self.follow(context);
        }
        let fault = match (&pending.operation, report.read_back) {
            (Operation::Type { text, submit: false, .. }, Some(held)) if is_cut_short(text, &held) => {
                Some(format!("The field took only “{}” of its text. Check the value.", protocol::clip(&held, 80)))
            }
            (Operation::Wait { text }, _) if !page.says(text) => Some("The text did not appear.".to_owned()),
            _ => None,
        };
        if let Some(why) = fault {
            return self.halt(self.present_step().as_ref(), why);
        }
        self.count_done(pending, &page);
        match report.diverted {
            Some(_) if self.replaying().tries.asides >= MAX_INTERRUPTIONS => {
                self.halt(None, "The site keeps redirecting. Check the page, then resume.".to_owned());
            }
            Some(url) => self.act(ReplayAction::Aside, Action::Go { url }, context),
            None => self.follow(context),
        }
    }

    /// Takes note that the action under way has happened, so that it is never done again.
    pub(super) fn count_done(&mut self, pending: &Pending, page: &Page) {
        let step = self.present_step();
        let replay = self.replaying();
        let is_same_page = page.document() == pending.before.0;
        if let Operation::Type { spot, text, .. } = &pending.operation
            && !text.is_empty()
        {
            replay.said.filled.push(digest(&spot.at));
        }
        replay.tries.was_blocked = false;
        match std::mem::take(&mut replay.doing) {
            ReplayAction::Starting => replay.has_started = true,
            ReplayAction::Hovering => replay.tries.hovers += 1,
            ReplayAction::Waiting | ReplayAction::Aside => replay.tries.asides += 1,
            ReplayAction::Repair { may_open: true, .. }
                if is_same_page && step.as_ref().is_some_and(|step| is_found(step, page, &replay.values)) => {}
            doing @ (ReplayAction::Step | ReplayAction::Repair { .. }) => {
                let position = replay.position;
                self.pass(page);
                if let ReplayAction::Repair { step, .. } = doing {
                    let repairs = &mut self.replay_view().repairs;
                    repairs.retain(|(repaired, _)| *repaired != position);
                    repairs.push((position, *step));
                }
            }
        }
    }

    fn pass(&mut self, page: &Page) {
        let is_entry = self.present_step().is_some_and(|step| detours::is_entry(&step));
        let replay = self.replaying();
        let position = replay.position;
        let unsent = replay.unsent.take().filter(|(_, document)| document == page.document());
        let unsent = unsent.unwrap_or_else(|| (position, page.document().to_owned()));
        replay.unsent = Some(unsent).filter(|_| is_entry && page.is_readable() && position + 1 < replay.steps.len());
        self.move_to(position + 1);
    }

    fn move_to(&mut self, position: usize) {
        let replay = self.replaying();
        (replay.position, replay.tries) = (position, Tries::default());
        let view = self.replay_view();
        (view.position, view.misfit) = (position, None);
    }

    /// Continues after an action has failed. Only one that cannot have reached the page is tried again.
    pub(super) fn handle_replay_failure(&mut self, ActionError { kind, detail }: ActionError) {
        use ActionErrorKind::*;
        let step = self.present_step();
        let replay = self.replaying();
        replay.tries.retries += 1;
        replay.tries.was_blocked = kind == Covered;
        let step = step.filter(|_| replay.has_started);
        let may_retry = replay.tries.retries <= MAX_RETRIES + replay.tries.mends;
        let why = match kind {
            Denied | Unsent => {
                self.note_unfinished_rows();
                return self.end(RunState::Cancelled);
            }
            Stale | Hidden | Disabled | Covered | Moving | NotOffered if may_retry => {
                self.phase = Phase::Look(Intent::Navigate);
                return;
            }
            BadValue => return self.fail(RunError::new(RunErrorKind::BadValue, detail)),
            NoOption => format!("The list has no such option. It has: {detail}"),
            BlockedSite => format!("You have blocked {detail}. Change its rule in Settings, then resume."),
            WrongSiteForSecret => format!("The secret {detail} is for another site. Store one for this site."),
            UnencryptedForSecret => format!("The page is not encrypted, so it does not get the secret {detail}."),
            UnknownSecret => format!("There is no secret {detail}. Store it in Settings, then resume."),
            _ => "It could not be done. Check the page, then resume.".to_owned(),
        };
        self.halt(step.as_ref(), why);
    }

    /// Fails in a way that can be resumed. `misfit` is the step to show.
    pub(super) fn halt(&mut self, misfit: Option<&RoutineStep>, why: String) {
        self.replay_view().misfit = misfit.cloned();
        self.fail(RunError::new(RunErrorKind::Misfit, why));
    }

    /// Continues with the routine as the user edited it. Returns `false` if the run's position in it is unclear.
    pub fn adopt(&mut self, routine: Routine) -> bool {
        let Some(old) = self.controller.replay_mut() else { return true };
        let given = Replay { routine, values: old.values.clone(), is_unattended_row: old.is_unattended_row };
        let (new, view) = Replaying::new(given, &mut self.private);
        let (done, left) = old.steps.split_at(old.position.min(old.steps.len()));
        let position = match () {
            () if new.steps.len() == old.steps.len() || new.steps.starts_with(done) => old.position,
            () if new.steps.ends_with(left) => new.steps.len() - left.len(),
            () => return false,
        };
        self.trail.hear(&new.origins());
        (old.steps, old.values, old.start, old.approved) = (new.steps, new.values, new.start, new.approved);
        old.position = position;
        let shown = self.replay_view();
        (shown.total, shown.position) = (view.total, position);
        true
    }

    /// Lets a resumed run try its step afresh.
    pub(super) fn reset_step_tries(&mut self) {
        if let Some(replay) = self.controller.replay_mut() {
            (replay.tries, replay.rewinds) = (Tries::default(), 0);
            self.replay_view().misfit = None;
        }
    }
}

/// Whether the parameter is used for nothing but typing, where a placeholder can stand in for its value.
fn is_only_typed(name: &str, start: &str, steps: &[RoutineStep]) -> bool {
    let uses = |text: &str| template::parameters_in(text).contains(&name);
    let is_other_use = |step: &RoutineStep| {
        let mut targets = step.target.iter().chain(&step.to).flat_map(|to| [&to.name, &to.row, &to.heading, &to.path]);
        targets.any(|text| uses(text)) || (uses(&step.value) && !matches!(step.verb, Verb::Type | Verb::TypeAndSubmit))
    };
    !uses(start) && !steps.iter().any(is_other_use)
}

/// Whether the step would enter, tick or choose an empty value.
fn is_left_out(step: &RoutineStep, values: &Values) -> bool {
    let option = step.target.as_ref().filter(|target| target.role == "option");
    let text = option.map_or(&step.value, |option| &option.name);
    let is_empty = |name| template::value_of(name, values).trim().is_empty();
    template::sole_parameter(text).is_some_and(is_empty) || (step.verb == Verb::Select && text.trim().is_empty())
}

fn is_same_address(one: &str, other: &str) -> bool {
    let bare = |address: &str| url::Url::parse(address.trim_end_matches("#/").trim_end_matches('#')).ok();
    bare(one) == bare(other)
}

fn locate(page: &Page, step: &RoutineStep, wanted: &Target, values: &Values) -> Result<usize, Obstacle> {
    let mut names = template::parameters_in(&wanted.name).into_iter().chain(template::parameters_in(&wanted.row));
    if let Some(name) = names.find(|name| template::value_of(name, values).trim().is_empty()) {
        return Err(Obstacle::Final(format!("“{name}” is empty, and the step needs it to find its control.")));
    }
    match locator::find(page, &step.origin, wanted, values) {
        Match::One(at) => Ok(at),
        Match::Nothing => Err(Obstacle::Missing),
        Match::Several => Err(Obstacle::Final(
            "Several controls fit it equally well, and Shannon does not guess. Add the text of its row to the step."
                .to_owned(),
        )),
    }
}

fn is_found(step: &RoutineStep, page: &Page, values: &Values) -> bool {
    step.target.as_ref().is_some_and(|wanted| locate(page, step, wanted, values).is_ok())
}

/// Whether a field kept only the start of its text. One that writes 10 for 10.00 has lost nothing.
fn is_cut_short(text: &str, held: &str) -> bool {
    let is_nothing = |lost: &str| lost.starts_with(['.', ',', ':']) && lost.chars().all(|c| ".,:0".contains(c));
    text.trim_end().strip_prefix(held).is_some_and(|lost| !lost.is_empty() && !is_nothing(lost))
}

/// Whether a tick box is as the step is meant to leave it.
pub(super) fn is_set_already(step: &RoutineStep, item: &Item, values: &Values) -> bool {
    let is_toggle = detours::is_entry(step) && step.verb == Verb::Click && !target::state_after_click(item).is_empty();
    is_toggle && Some(item.has(target::CHECKED)) == notation::flag(&template::fill(&step.value, values))
}

/// The page script would match "Fiction" to "Science Fiction". It lists only the first options of a long list.
pub(super) fn lacks_option(item: &Item, option: &str) -> bool {
    const LISTED_OPTIONS: usize = 200;
    let is_listed = |option: &String| {
        let is_it = |listed: &String| target::same(&text::words::fold(listed), &text::words::fold(option));
        item.options.iter().any(is_it)
    };
    let wanted = crate::options_in(option).unwrap_or_else(|| vec![option.to_owned()]);
    (1..LISTED_OPTIONS).contains(&item.options.len()) && !wanted.iter().all(is_listed)
}

pub(super) fn answer_for(step: &RoutineStep, values: &Values) -> Action {
    let text = Some(template::fill(&step.value, values)).filter(|_| !step.value.is_empty());
    Action::Dialog { accept: step.verb == Verb::AcceptDialog, text }
}
