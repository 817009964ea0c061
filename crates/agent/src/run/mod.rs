//! A run: a value that can be stepped, saved and resumed.
//!
//! It has one pending [`Effect`] at a time, which [`Run::effect`] gives and [`Run::advance`] takes the outcome of. The
//! usual cycle is observe, call the model, inspect, check the policy, perform, and observe again. The page is never
//! saved, so a restored run observes it before calling a model.

mod actions;
mod approval;
mod card;
mod control;
mod controller;
mod driven;
mod each_row;
mod effects;
mod extraction;
mod filling;
mod history;
mod masks;
mod model_requests;
mod observation;
mod operation;
mod paging;
mod progress;
mod recovery;
mod rejections;
mod repair;
mod replacing;
mod replay;
mod replay_result;
mod replies;
mod small_model_errands;
mod small_model_steps;
mod tabs;
mod texts;
mod trace;
mod writes;

pub use control::RestoreError;
pub use driven::{MAX_DRIVEN_STEPS, Request, Served};
pub use effects::*;
pub(crate) use operation::Class;
pub use operation::Operation;
pub use replay::Replay;
pub use replay_result::without_links;
pub use texts::{Download, MAX_KEPT_CHARS};
pub use writes::Ruling;

use crate::page::Page;
use crate::policy::Trail;
use crate::private_values::PrivateValues;
use crate::rejection::Baseline;
use crate::small_model::Journal;
use crate::{Action, Refs, prompt};
use controller::Controller;
use privacy::written;
use protocol::{
    ActionSummary, Activity, ConversationId, Image, Labelled, Millis, Provider, Recalled, Risk, RoutineStep, RunError,
    RunErrorKind, RunId, RunState, RunView, TabId,
};
use serde::{Deserialize, Serialize};
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

pub const RUN_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    version: u32,
    view: RunView,
    phase: Phase,
    /// Counts transitions. It identifies the pending effect, so that a late outcome is dropped.
    turn: u32,
    tabs: tabs::Tabs,
    trail: Trail,
    refs: Refs,
    memory: history::Memory,
    progress: progress::Progress,
    files: Vec<String>,
    /// The rest of a batch, with the layout of the page that it was meant for.
    batch: VecDeque<Action>,
    batch_layout: u64,
    decision: Decision,
    /// The document that was last handed to the user, so that it is handed over once.
    handed_over: String,
    #[serde(default)]
    typed: masks::Typed,
    #[serde(default)]
    private: PrivateValues,
    #[serde(default)]
    writes: writes::Writes,
    /// The actions that the user has denied and not allowed since, as their cards named them.
    #[serde(default)]
    denied: Vec<ActionSummary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rejections: Vec<rejections::Outstanding>,
    #[serde(default)]
    collected: extraction::Collected,
    #[serde(default)]
    journal: Journal,
    #[serde(default)]
    texts: texts::Texts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    paging: Option<paging::Paging>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    each_row: Option<each_row::EachRow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    round: Option<replacing::Round>,
    /// The old and the new words of a replacement, as the model pointed at them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pointed: Option<(String, String)>,
    #[serde(flatten)]
    controller: Controller,
    #[serde(skip)]
    observation: Observation,
}

/// What a new run begins with.
#[derive(Debug, Clone, Default)]
pub struct Start {
    pub id: RunId,
    pub conversation: ConversationId,
    pub now: Millis,
    pub task: String,
    pub tab: Option<TabId>,
    pub selection: Option<Labelled>,
    /// The names of the attached files.
    pub files: Vec<String>,
    /// The titles and texts of the tabs and files that the user has attached, and that have been read.
    pub documents: Vec<(String, Labelled)>,
    /// The conversation's last answer, in Markdown.
    pub answer: Option<Labelled>,
    /// What the user has asked Shannon to remember, the most relevant first.
    pub memories: Vec<Recalled>,
    /// The chat messages since the previous run, oldest first, as lines such as `User: …` and `Shannon: …`.
    pub chat: Vec<Labelled>,
    /// A summary of the chat before those.
    pub recap: Option<Labelled>,
    /// The routine that takes the place of the planner and the navigator.
    pub replay: Option<Replay>,
    /// The values in the task that are private, whatever words stand around them.
    pub private: Vec<(String, written::Kind)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Look(Intent),
    Think(Intent),
    Inspect(Pending),
    NewTab(Pending),
    /// The action has been started.
    Perform(Pending),
    Recall(Pending),
    /// Observes what the action did.
    Review(Pending, Report),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Intent {
    Plan,
    Navigate,
    Confirm {
        claim: String,
    },
    Collect(extraction::Collection),
    /// Fills in the form from the kept text of this name.
    Fill(String),
    /// Says which of two texts is to be replaced by the other.
    Point([String; 2]),
}

/// Who chose the current actions, and why.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Decision {
    provider: Option<Provider>,
    why: String,
}

/// An action that has been chosen and has not finished.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Pending {
    operation: Operation,
    #[serde(rename = "deed")]
    summary: ActionSummary,
    /// The text that tells the target from others of its name.
    row: String,
    in_new_tab: bool,
    /// The address and the document of the frame that is acted in.
    address: String,
    document: String,
    /// The addresses of the page and its frames.
    page: Vec<String>,
    #[serde(default)]
    title: String,
    /// The top document and the page's fingerprint beforehand.
    before: (String, u64),
    question: String,
    /// What the user has allowed, and the digest of the card that they were shown.
    allowed: Vec<Risk>,
    shown: u64,
    /// The kind of the last card, which `shown` is the digest of.
    #[serde(default)]
    asked: Option<Risk>,
    stamp: String,
    #[serde(default)]
    cut: Option<recovery::Cut>,
    /// It is expected to submit something, so errors on the page are attributed to it.
    #[serde(default)]
    sends: bool,
    #[serde(default)]
    baseline: Baseline,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    html: Option<String>,
    #[serde(default)]
    counts_on_holding: bool,
    /// What the trace gets if it works.
    #[serde(default)]
    step: Option<Box<RoutineStep>>,
}

/// The current page. It is not saved, because it is large and soon out of date.
#[derive(Debug, Clone, Default)]
struct Observation {
    page: Option<Rc<Page>>,
    fresh: HashSet<usize>,
    shown: HashSet<u64>,
    marks: Vec<u32>,
    image: Option<Image>,
    /// A tool's result, until the review of its call.
    returned: Option<serde_json::Value>,
    /// The text that a model extracts rows from, in parts.
    parts: Vec<String>,
    small: small_model_steps::Shown,
    /// How many steps the run will have once the whole of the cloud's last reply is done.
    steps_after_reply: usize,
}

impl Run {
    /// `previous` is the conversation's last run, which this one follows up.
    pub fn new(start: Start, previous: Option<&Run>) -> Self {
        let Start {
            id,
            conversation,
            now,
            task,
            tab,
            selection,
            files,
            documents,
            answer,
            memories,
            mut chat,
            recap,
            replay,
            private: known,
        } = start;
        let mut private = PrivateValues::default();
        let task = private.conceal(&task, written::find_with(&task, &known));
        for message in chat.iter_mut().filter(|message| message.value.starts_with("User:")) {
            message.value = private.conceal(&message.value, written::find(&message.value));
        }
        let mut trail = previous.map(|previous| previous.trail.for_next_run()).unwrap_or_default();
        trail.hear(&task);
        let mut sources = previous.map(|previous| previous.view.sources.clone()).unwrap_or_default();
        let texts = texts::Texts::new(previous, &files, &documents, answer.as_ref(), selection.as_ref());
        for given in
            selection.iter().chain(&chat).chain(&recap).chain(&answer).chain(documents.iter().map(|(_, it)| it))
        {
            given.sources.iter().for_each(|origin| trail.read(origin));
            sources.absorb(&given.sources);
        }
        let mut memory = previous.map(|previous| previous.memory.for_next_run(&previous.view)).unwrap_or_default();
        memory.catch_up(recap.as_ref(), &chat);
        let selection = selection.map(|selection| selection.value);
        replay.iter().for_each(|replay| sources.absorb(&replay.routine.sources));
        let (replay, replay_view) = replay.map(|replay| replay::Replaying::new(replay, &mut private)).unzip();
        replay.iter().for_each(|replay| trail.hear(&replay.origins()));
        let (intent, activity) = match replay {
            Some(_) => (Intent::Navigate, Some(Activity::Acting)),
            None => (Intent::Plan, Some(Activity::Looking)),
        };
        let mut attachments = files.clone();
        attachments.extend(documents.into_iter().map(|(name, _)| name).filter(|name| !files.contains(name)));
        Self {
            version: RUN_VERSION,
            view: RunView {
                id,
                conversation,
                started_at: now,
                task,
                selection,
                attachments,
                sources,
                activity,
                memories: prompt::fitting(memories),
                replay: replay_view,
                ..RunView::default()
            },
            phase: Phase::Look(intent),
            turn: 0,
            tabs: tabs::Tabs::new(tab, previous.map(|previous| &previous.tabs)),
            trail,
            refs: Refs::default(),
            memory,
            progress: progress::Progress::default(),
            files,
            batch: VecDeque::new(),
            batch_layout: 0,
            decision: Decision::default(),
            handed_over: String::new(),
            typed: masks::Typed::default(),
            private,
            writes: writes::Writes::default(),
            denied: Vec::new(),
            rejections: Vec::new(),
            collected: previous.map(extraction::Collected::after).unwrap_or_default(),
            journal: Journal::default(),
            texts,
            paging: None,
            each_row: None,
            round: None,
            pointed: None,
            controller: replay.map_or(Controller::Model, Controller::Replay),
            observation: Observation::default(),
        }
    }

    pub fn view(&self) -> &RunView {
        &self.view
    }

    /// The tab that the run is working in.
    pub fn tab(&self) -> Option<TabId> {
        self.tabs.current()
    }

    pub fn turn(&self) -> u32 {
        self.turn
    }

    /// Whether the next effect is a model call, for which [`Context`] must say what the models can do.
    pub fn needs_model_call(&self) -> bool {
        matches!(self.phase, Phase::Think(_))
    }

    /// What is to be done now, or `None` if the run is waiting, idle, paused or over.
    pub fn effect(&mut self, context: &Context<'_>) -> Option<Effect> {
        self.ask_about_held(context);
        if self.view.state != RunState::Running || self.is_idle() {
            return None;
        }
        if let Some(effect) = self.writes_effect() {
            return Some(effect);
        }
        if matches!(self.phase, Phase::Think(Intent::Plan)) && context.plans_on_device {
            self.plan_from_task(context);
            self.show_activity();
            return self.effect(context);
        }
        let is_small_models_turn = matches!(self.phase, Phase::Think(Intent::Navigate)) && self.journal.is_active;
        if is_small_models_turn && !self.controller.is_replay() && self.stop_without_model(context) {
            self.show_activity();
            return self.effect(context);
        }
        let tab = self.tab();
        Some(match (self.phase.clone(), tab) {
            (Phase::Think(intent), _) => Effect::Think(Box::new(self.model_request(&intent, context))),
            (Phase::NewTab(_), beside) => Effect::NewTab { beside },
            (Phase::Inspect(Pending { operation, .. }), Some(tab)) => {
                Effect::Inspect { tab, spot: operation.spot().cloned(), enter: operation.presses_enter() }
            }
            (Phase::Perform(pending), Some(tab)) => Effect::Perform(Box::new(self.order(pending, tab, context))),
            (Phase::Recall(Pending { stamp, document, .. }), Some(tab)) => Effect::Recall { tab, stamp, document },
            (_, tab) => Effect::Look { tab },
        })
    }

    /// Takes the outcome of the effect that was given at `turn`.
    pub fn advance(&mut self, turn: u32, outcome: Outcome, context: &Context<'_>) {
        if turn != self.turn || self.view.state != RunState::Running {
            return;
        }
        self.turn += 1;
        match (self.phase.clone(), outcome) {
            (_, Outcome::Interrupted(kind)) => self.interrupt(kind),
            (_, outcome) if self.writes_effect().is_some() => self.advance_writes(outcome, context),
            (phase, Outcome::Seen { page, tabs }) => self.see(phase, *page, &tabs, context),
            (Phase::Think(intent), Outcome::Answered(reply)) => self.hear(intent, &reply, context),
            (_, Outcome::Unanswered(routes)) => self.unanswered(routes),
            (Phase::Inspect(pending), Outcome::Inspected(target)) => {
                self.judge(pending, target.map(|target| *target), context)
            }
            (Phase::NewTab(pending), Outcome::TabOpened(tab)) => {
                self.tabs.enter(tab, true);
                self.phase = Phase::Perform(pending);
            }
            (Phase::Perform(pending), Outcome::Performed(result)) => self.performed(pending, result, context),
            (Phase::Recall(pending), Outcome::Recalled(delivery)) => self.recalled(pending, delivery),
            (phase, _) => unreachable!("the outcome does not belong to the effect of {phase:?}"),
        }
        if self.trail.shares_files {
            self.view.sources = privacy::with_files_shared(&self.view.sources);
        }
        self.ask_about_held(context);
        self.show_activity();
    }

    fn show_activity(&mut self) {
        self.view.activity =
            (self.view.state == RunState::Running).then_some(match &self.phase {
                Phase::Think(_) if self.is_driven() => Activity::Listening,
                _ if self.is_driven() => Activity::Acting,
                Phase::Look(_) if self.controller.is_replay() => Activity::Acting,
                Phase::Look(Intent::Plan) | Phase::Recall(_) => Activity::Looking,
                Phase::Think(Intent::Plan) => Activity::Planning,
                Phase::Look(Intent::Navigate | Intent::Point(_))
                | Phase::Think(Intent::Navigate | Intent::Point(_)) => Activity::Deciding,
                Phase::Look(Intent::Confirm { .. }) | Phase::Think(Intent::Confirm { .. }) => Activity::Confirming,
                Phase::Look(Intent::Collect(_) | Intent::Fill(_))
                | Phase::Think(Intent::Collect(_) | Intent::Fill(_)) => Activity::Reading,
                Phase::Inspect(_) | Phase::NewTab(_) | Phase::Perform(_) | Phase::Review(..) => Activity::Acting,
            });
    }

    fn page(&self) -> Rc<Page> {
        self.observation.page.clone().unwrap_or_default()
    }

    fn fail(&mut self, mut error: RunError) {
        if let Some(replay) = self.controller.replay_mut() {
            if !matches!(error.kind, RunErrorKind::BadValue | RunErrorKind::Rejected | RunErrorKind::Uncertain) {
                error.kind = RunErrorKind::Misfit;
            }
            // The user may have to sign in, which leads away from the first page.
            replay.has_started &= replay.position > 0;
        }
        self.note_unfinished_rows();
        self.view.error = Some(error);
        self.finish(RunState::Failed);
    }

    fn end(&mut self, state: RunState) {
        self.view.state = state;
        self.view.request = None;
        self.batch.clear();
        self.observation = Observation::default();
        self.writes = writes::Writes::default();
        self.forget_typed();
        let needs_plan = self.view.plan.is_empty() && !self.controller.is_replay();
        self.phase = Phase::Look(if needs_plan { Intent::Plan } else { Intent::Navigate });
    }
}
