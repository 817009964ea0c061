//! Holding the writes that an action causes until the user has answered.
//!
//! A request can come at any time, so this state is separate from the run's phase: while one is held, the phase waits.

use super::{Class, Context, Effect, Intent, Outcome, Pending, Phase, Report, Run, card};
use crate::page::{Description, Spot};
use crate::policy::{self, Expectation, Nature, Outline, Request};
use protocol::{ActionError, ActionErrorKind, ActionSummary, Approval, Need, Risk, RunErrorKind, RunState, Timing};
use serde::{Deserialize, Serialize};

const MAX_UNPROMPTED: usize = 64;
/// Any further request is refused.
const MAX_HELD: usize = 50;
const LAPSED: &str = "the page stopped waiting for the approval, so nothing was sent; do it again";

/// The decision on a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Pass,
    /// It is a write that may leave, and its response is to be judged.
    Watch,
    Hold,
    Refuse,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Writes {
    cause: Option<Cause>,
    held: Vec<Held>,
    stage: Stage,
    /// The shapes of the requests that pages sent without any input.
    unprompted: Vec<u64>,
    /// The page set a timer in reply to the last action, so its write may be yet to come.
    may_follow: bool,
    /// How the run ends once nothing can follow.
    ending: Option<RunState>,
    /// An action that was allowed too late for the page. Doing it again needs no second card.
    lapsed: Option<(ActionSummary, String, Risk)>,
    /// The shapes of the requests that were denied. A page may try one again after any later action.
    denied: Vec<u64>,
}

/// The last action that could make a page write.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Cause {
    card: Approval,
    #[serde(rename = "deed")]
    summary: ActionSummary,
    row: String,
    spot: Option<Spot>,
    expected: Expectation,
    allowed: Vec<Risk>,
    approved: Vec<Risk>,
    is_denied: bool,
    /// One of its writes has been let through, so no further write is awaited.
    has_written: bool,
    /// The previous action may still write, so only an immediate request is attributed to this one.
    follows_write: bool,
    /// The addresses, without queries, that the page was polling before any input.
    polled: Vec<String>,
    /// And those that it had sent a beacon to.
    #[serde(default)]
    beacons: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Held {
    id: String,
    risk: Risk,
    shape: u64,
    summary: String,
    /// It is on the card. One that came later is judged after the answer.
    is_shown: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    #[default]
    Unasked,
    Asked,
    /// The amounts on the card are being compared with the page's.
    Checking,
    Sending,
    /// The worker died while sending, so a request that is gone may have left.
    Resending,
    Refusing,
}

impl Run {
    /// Decides on a request of the run's tab. After [`Ruling::Hold`], the turn has moved on if the run now waits.
    pub fn screen(&mut self, request: &Request, context: &Context<'_>) -> Ruling {
        let shape = || Outline::of(request).shape(&request.method);
        let is_read = ["GET", "HEAD", "OPTIONS"].contains(&request.method.as_str());
        if !request.is_prompt && !self.writes.denied.is_empty() && self.writes.denied.contains(&shape()) {
            return Ruling::Refuse;
        }
        let risk = self.writes.cause.as_ref().and_then(|cause| cause.risk_of(request, &self.writes.unprompted));
        let (Some(cause), Some(risk)) = (&self.writes.cause, risk) else {
            let is_poll = |cause: &Cause| !request.is_prompt && request.is_to_any(&cause.polled);
            let is_unprompted = request.is_after_load || self.writes.cause.as_ref().is_none_or(is_poll);
            let unprompted = &mut self.writes.unprompted;
            if !is_read && is_unprompted && !unprompted.contains(&shape()) {
                unprompted.push(shape());
                unprompted.drain(..unprompted.len().saturating_sub(MAX_UNPROMPTED));
            }
            return Ruling::Pass;
        };
        if !self.must_hold(risk, context) {
            self.writes.cause.iter_mut().for_each(|cause| cause.has_written = true);
            return Ruling::Watch;
        }
        if cause.is_denied || self.writes.held.len() >= MAX_HELD {
            return Ruling::Refuse;
        }
        let is_private =
            cause.card.values.iter().any(|(_, value)| value == privacy::written::MASK || value.contains("{{"));
        let summary = card::summary(request, is_private, &self.scrubber(context));
        self.writes.held.push(Held { id: request.id.clone(), risk, shape: shape(), summary, is_shown: false });
        // An action in progress is completed first, so that its report is not lost.
        let is_performing = matches!(self.phase, Phase::Perform(_) | Phase::NewTab(_));
        if self.view.state == RunState::Running && self.writes.stage == Stage::Unasked && !is_performing {
            self.turn += 1;
            self.ask_about_held(context);
            self.show_activity();
        }
        Ruling::Hold
    }

    /// Whether the request with this id still waits for this run.
    pub fn holds(&self, id: &str) -> bool {
        self.writes.held.iter().any(|held| held.id == id)
    }

    fn must_hold(&self, risk: Risk, context: &Context<'_>) -> bool {
        self.writes.cause.as_ref().is_some_and(|cause| {
            self.permissions(&cause.allowed, &cause.approved, context).must_hold(risk, &cause.card.site)
        })
    }

    /// What was allowed before this action came up: for the click that opened its dialog, or for its last try.
    pub(super) fn inherited(&mut self, pending: &Pending) -> Vec<Risk> {
        let opener = self.writes.cause.as_ref().filter(|_| pending.operation.properties().class == Class::DialogAnswer);
        // A dialog may be the first to name the price.
        let mut allowed: Vec<_> =
            opener.iter().flat_map(|cause| cause.allowed.clone()).filter(|risk| risk.is_write()).collect();
        allowed.retain(|risk| *risk != Risk::Pay || !policy::has_amount(&pending.question));
        let lapsed = self.writes.lapsed.take_if(|_| pending.operation.is_input());
        let is_retry =
            |(summary, row, _): &(ActionSummary, String, Risk)| *summary == pending.summary && *row == pending.row;
        allowed.extend(lapsed.filter(is_retry).map(|(.., risk)| risk));
        allowed
    }

    /// Makes an action that is about to be performed the cause of whatever the page sends next.
    pub(super) fn note_cause(
        &mut self,
        pending: &Pending,
        target: &Description,
        expected: Expectation,
        card: Approval,
    ) {
        let class = pending.operation.properties().class;
        let before = self.writes.cause.take();
        self.writes.cause = match (class, before) {
            (Class::Passive, before) => before,
            // The page goes on with the action that opened the dialog.
            (Class::DialogAnswer, Some(mut opener)) => {
                opener.allowed.clone_from(&pending.allowed);
                opener.expected.risk = expected.risk.or(opener.expected.risk);
                opener.card.details.item =
                    Some(pending.question.clone()).filter(|text| !text.is_empty()).unwrap_or(opener.card.details.item);
                Some(opener)
            }
            (_, before) => {
                let could_write = |cause: &Cause| cause.expected.nature != Nature::Reads || cause.follows_write;
                let follows_write =
                    (self.writes.may_follow || class == Class::Pointing) && before.as_ref().is_some_and(could_write);
                let (polled, beacons) = if class == Class::Pointing {
                    before.map(|cause| (cause.polled, cause.beacons)).unwrap_or_default()
                } else {
                    (target.polled.clone(), target.beacons.clone())
                };
                let (summary, spot) = (pending.summary.clone(), pending.operation.spot().cloned());
                let (allowed, approved) = (pending.allowed.clone(), self.approved_writes().to_vec());
                let row = pending.row.clone();
                Some(Cause {
                    card,
                    summary,
                    row,
                    spot,
                    expected,
                    allowed,
                    approved,
                    is_denied: false,
                    has_written: false,
                    follows_write,
                    polled,
                    beacons,
                })
            }
        };
    }

    pub(super) fn note_timers(&mut self, report: &Report, context: &Context<'_>) {
        let is_open = |cause: &Cause| !cause.has_written && !cause.allowed.iter().any(|risk| risk.is_write());
        self.writes.may_follow = report.may_write_later
            && self.writes.cause.as_ref().is_some_and(is_open)
            && Risk::WRITES.into_iter().any(|risk| self.must_hold(risk, context));
    }

    /// Ends the run, once a write that its last action may have delayed can no longer come.
    pub(super) fn finish(&mut self, state: RunState) {
        if self.writes.may_follow && self.tab().is_some() && !self.is_driven() {
            self.writes.ending = Some(state);
            self.phase = Phase::Look(Intent::Navigate);
            return;
        }
        if let Some(error) = self.outstanding_rejection().filter(|_| state == RunState::Done && !self.is_driven()) {
            // Otherwise the success message would be shown beside the reason for the failure.
            (self.view.answer, self.view.error) = (String::new(), Some(error));
            return self.end(RunState::Failed);
        }
        // Any other failure keeps its own reason, and can be resumed.
        let has_given_up = self
            .view
            .error
            .as_ref()
            .is_none_or(|error| matches!(error.kind, RunErrorKind::GaveUp | RunErrorKind::Unconfirmed));
        if !self.denied.is_empty() && has_given_up && self.controller.is_model() {
            self.view.answer.retain(|_| state != RunState::Done);
            self.view.error = Some(RunErrorKind::Denied.into());
            return self.end(RunState::Cancelled);
        }
        if state == RunState::Done {
            self.view.plan_position = self.view.plan.len();
            self.view.denied_items.clear();
        }
        self.end(state);
    }

    /// The effect that goes before that of the phase, if any.
    pub(super) fn writes_effect(&self) -> Option<Effect> {
        let Writes { cause, held, stage, ending, .. } = &self.writes;
        let ids = || held.iter().filter(|held| held.is_shown).map(|held| held.id.clone()).collect();
        let tab = self.tab()?;
        match stage {
            Stage::Checking => Some(Effect::Inspect { tab, spot: cause.as_ref()?.spot.clone(), enter: false }),
            Stage::Sending | Stage::Resending => Some(Effect::Release { tab, requests: ids(), send: true }),
            Stage::Refusing => Some(Effect::Release { tab, requests: ids(), send: false }),
            Stage::Unasked | Stage::Asked => {
                // Leaving would lose the write, or let it go unseen.
                let is_leaving = matches!(&self.phase, Phase::NewTab(pending) | Phase::Perform(pending) if pending.operation.leaves_page());
                (ending.is_some() || (is_leaving && self.writes.may_follow)).then_some(Effect::AwaitTimers { tab })
            }
        }
    }

    /// Handles the outcome of [`Self::writes_effect`].
    pub(super) fn advance_writes(&mut self, outcome: Outcome, context: &Context<'_>) {
        match (self.writes.stage, outcome) {
            (Stage::Checking, Outcome::Inspected(target)) => {
                let cause = self.writes.cause.as_mut().expect("a held request has a cause");
                let amounts = target.map(|target| target.prices).unwrap_or_default();
                let has_changed = !amounts.is_empty() && amounts != cause.card.details.amounts;
                self.writes.stage = if has_changed { Stage::Unasked } else { Stage::Sending };
                if has_changed {
                    (cause.card.details.amounts, cause.card.details.has_changed) = (amounts, true);
                    cause.allowed.retain(|risk| *risk != Risk::Pay);
                }
            }
            (stage, Outcome::Released(report)) => self.released(stage, report, context),
            _ => self.writes.may_follow = false,
        }
        if let Some(state) = self.writes.ending.take_if(|_| self.writes.held.is_empty()) {
            self.finish(state);
        }
    }

    /// Shows the card for what is held, if anything is and no other card is up.
    pub(super) fn ask_about_held(&mut self, context: &Context<'_>) {
        let is_free = self.view.state == RunState::Running && self.writes.stage == Stage::Unasked;
        if self.writes.held.is_empty() || !is_free {
            return;
        }
        let mut open: Vec<_> =
            self.writes.held.iter().map(|held| held.risk).filter(|risk| self.must_hold(*risk, context)).collect();
        open.sort_by_key(|risk| (*risk != Risk::Pay, *risk != Risk::Delete, *risk == Risk::Save));
        let Writes { cause: Some(cause), held, stage, .. } = &mut self.writes else { return };
        held.iter_mut().for_each(|held| held.is_shown = true);
        *stage = match open.first() {
            None => Stage::Sending,
            Some(_) if cause.is_denied => Stage::Refusing,
            Some(_) => Stage::Asked,
        };
        if let (Stage::Asked, Some(risk)) = (*stage, open.first()) {
            let mut card = card::of_kind(cause.card.clone(), *risk, cause.card.site.clone());
            card.details.timing = Timing::Held;
            card.details.requests = held.iter().map(|held| held.summary.clone()).collect();
            self.request(Need::Approval(card));
        }
    }

    pub(super) fn answer_held(&mut self, card: &Approval, is_allowed: bool) {
        let Some(cause) = &mut self.writes.cause else { return };
        cause.is_denied = !is_allowed;
        self.writes.may_follow = false;
        let shown = self.writes.held.iter().filter(|held| held.is_shown).map(|held| held.shape);
        self.writes.denied.extend(shown.filter(|_| !is_allowed));
        cause.allowed.extend(is_allowed.then_some(card.risk));
        self.writes.stage = match () {
            () if !is_allowed => Stage::Refusing,
            () if cause.spot.is_some() && !card.details.amounts.is_empty() => Stage::Checking,
            () => Stage::Sending,
        };
    }

    /// `report` is `None` if the page had aborted a request.
    fn released(&mut self, stage: Stage, report: Option<Report>, context: &Context<'_>) {
        // A price may have changed by the next try.
        let risk = self.writes.held.first().map(|held| held.risk).filter(|risk| *risk != Risk::Pay);
        self.writes.held.retain(|held| !held.is_shown);
        self.writes.stage = Stage::Unasked;
        match (stage, report) {
            (Stage::Refusing, _) => self.fail_cause(ActionErrorKind::Unsent.into(), context),
            (Stage::Resending, None) => {
                self.memory.remark("The last request may or may not have left. Check the page.")
            }
            (_, None) => {
                self.writes.lapsed = self
                    .writes
                    .cause
                    .as_ref()
                    .zip(risk)
                    .map(|(cause, risk)| (cause.summary.clone(), cause.row.clone(), risk));
                self.fail_cause(ActionError::new(ActionErrorKind::Failed, LAPSED), context);
            }
            (_, Some(mut later)) => {
                let scrubber = self.scrubber(context);
                later.diverted.iter_mut().for_each(|address| scrubber.address(address));
                later.opened.into_iter().for_each(|tab| self.tabs.enter(tab, true));
                match &mut self.phase {
                    Phase::Review(_, report) => {
                        (report.inert, report.opened) = (false, later.opened.or(report.opened));
                        (report.has_written, report.rejection) = (true, later.rejection.take());
                        report.rejection.iter_mut().for_each(|it| scrubber.text(&mut it.reason));
                        report.download = later.download.or(report.download.take());
                        report.diverted = later.diverted.or(report.diverted.take());
                    }
                    Phase::Think(intent) => self.phase = Phase::Look(intent.clone()),
                    _ => {}
                }
                later.rejection.into_iter().for_each(|rejection| self.note_late_rejection(rejection, context));
            }
        }
    }

    /// Records that the action whose request was held has had no effect on the site.
    fn fail_cause(&mut self, error: ActionError, context: &Context<'_>) {
        let Some(Cause { summary, row, .. }) = self.writes.cause.clone() else { return };
        let is_its = |pending: &Pending| {
            pending.summary == summary || pending.operation.properties().class == Class::DialogAnswer
        };
        let (summary, row) = match self.phase.clone() {
            Phase::Review(pending, _) if is_its(&pending) => (pending.summary, pending.row),
            // The request came late, so the step is on record as done.
            _ => {
                if let Some(at) =
                    self.view.steps.iter().rposition(|step| step.summary == summary && step.error.is_none())
                {
                    self.view.steps.remove(at);
                }
                (summary, row)
            }
        };
        if self.writes.ending.take().is_some() {
            (self.view.answer, self.view.error) = Default::default();
        }
        self.fail_action(summary, &row, error, context);
    }

    /// Drops the held requests, which the driver then refuses. Returns how the run ends, if it was about to.
    pub(super) fn drop_held(&mut self) -> Option<RunState> {
        let may_have_left = matches!(self.writes.stage, Stage::Sending | Stage::Resending);
        if !std::mem::take(&mut self.writes.held).is_empty() && !may_have_left {
            self.memory.remark("The last request was not sent, whatever the page shows.");
            self.writes.ending = None;
            if let Phase::Review(pending, _) | Phase::Perform(pending) = self.phase.clone() {
                self.journal.finish(crate::small_model::Outcome::Failed);
                self.record(
                    pending.summary,
                    &pending.row,
                    Err(ActionError::new(ActionErrorKind::Failed, "its request was not sent")),
                );
            }
            self.phase = Phase::Look(Intent::Navigate);
        }
        // The user controls the page now, so its requests are no longer attributed to the last action.
        std::mem::take(&mut self.writes).ending
    }

    /// Records that Chrome has sent what was held, as it does when the debugger is cancelled. Gives whether any was.
    pub(super) fn note_release(&mut self) -> bool {
        if self.has_held() {
            (self.writes.stage, self.writes.ending) = (Stage::Sending, None);
            self.memory.remark("The last request was sent. Do not send it again.");
        }
        self.has_held()
    }

    /// Requests sent while the user controls the page are not attributed to the run.
    pub(super) fn forget_cause(&mut self) {
        self.writes.cause.take_if(|_| self.writes.held.is_empty());
    }

    pub(super) fn is_write_denied(&self) -> bool {
        self.writes.cause.as_ref().is_some_and(|cause| cause.is_denied)
    }

    pub(super) fn has_held(&self) -> bool {
        !self.writes.held.is_empty()
    }

    pub(super) fn restore_writes(&mut self) {
        if self.writes.stage == Stage::Sending {
            self.writes.stage = Stage::Resending;
        }
    }
}

impl Cause {
    fn risk_of(&self, request: &Request, unprompted: &[u64]) -> Option<Risk> {
        let is_polled = request.is_to_any(&self.polled);
        let is_tracked = request.is_beacon && request.is_to_any(&self.beacons);
        let is_telling = self.expected.risk.is_some() || self.expected.nature == Nature::Saves;
        let is_poll = is_polled && (!request.is_prompt || (request.body.as_deref() == Some("") && !is_telling));
        let nature = match self.expected.nature {
            _ if is_poll || is_tracked => Nature::Reads,
            Nature::Reads if self.follows_write && !request.is_prompt => Nature::Unknown,
            nature => nature,
        };
        policy::write_risk(request, Expectation { nature, ..self.expected }, unprompted)
    }
}
