//! A run of a workflow.

use super::Work;
use super::rules::{is_longer, uses};
use super::template::is_same;
use crate::citations;
use library::Entry;
use protocol::{
    AssistantMessage, ErrorCode, Labelled, MAX_CAPTURE_CHARS, MAX_QUESTION_CHARS, Message, PAGE_VARIABLE, RunId,
    RunState, RunView, Values, Workflow, WorkflowRun, clip,
};
use serde::{Deserialize, Serialize};

pub const FLOW_VERSION: u32 = 1;
/// The id of a step's entry is that of its card, this, and a random part.
const STEP_MARK: &str = "_step_";

/// Saved whenever it changes, it lets another process resume where this one stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flow {
    pub version: u32,
    /// Its context is what `{page}` stands for.
    pub card: AssistantMessage,
    /// As it was at the start, so that an edit cannot shift the steps under a run.
    pub(super) workflow: Workflow,
    pub(super) values: Values,
    /// One for each step that is done.
    pub(super) results: Vec<Labelled>,
    /// The answer or the run of the step under way.
    entry: Option<RunId>,
}

/// The card of the workflow that an entry is a step of.
pub fn card_of(entry: &RunId) -> Option<RunId> {
    entry.0.split_once(STEP_MARK).map(|(card, _)| RunId(card.to_owned()))
}

impl Flow {
    /// `card` needs its id, conversation and time, and `workflow` must have passed [`checked`](super::checked).
    pub fn new(card: AssistantMessage, workflow: Workflow, given: &Values) -> Result<Self, String> {
        let mut values = Values::new();
        for parameter in &workflow.parameters {
            let name = &parameter.name;
            let value = given.iter().find(|(other, value)| is_same(other, name) && !value.trim().is_empty());
            let value = value.map_or(&parameter.default, |(_, value)| value);
            if value.trim().is_empty() && workflow.steps.iter().any(|step| uses(step, name)) {
                return Err(format!("Give a value for “{name}”."));
            }
            if is_longer(value, MAX_QUESTION_CHARS) {
                return Err(format!("Shorten the value of “{name}” to {MAX_QUESTION_CHARS} characters."));
            }
            values.insert(name.clone(), value.clone());
        }
        let card = AssistantMessage { state: RunState::Running, agent: Some(workflow.name.clone()), ..card };
        let flow = Self { version: FLOW_VERSION, card, workflow, values, ..Self::default() };
        flow.check_lengths()?;
        Ok(flow)
    }

    pub fn checklist(&self) -> WorkflowRun {
        let steps = self.workflow.steps.iter().map(|step| (step.name.clone(), step.kind)).collect();
        WorkflowRun { name: self.workflow.name.clone(), steps, position: self.results.len() }
    }

    pub fn is_running(&self) -> bool {
        self.card.state == RunState::Running
    }

    /// The page is read before the first step, which may lead away from it.
    pub fn lacks_page(&self) -> bool {
        self.card.context.is_empty() && self.workflow.steps.iter().any(|step| uses(step, PAGE_VARIABLE))
    }

    pub fn entry(&self) -> Option<&RunId> {
        self.entry.as_ref()
    }

    /// Names the entry of the next step, unless it has one. Save the flow before making that entry: a later process
    /// then finds the step under this id, and does not do it again.
    pub fn open_step(&mut self, random: &str) -> RunId {
        self.entry.get_or_insert_with(|| RunId(format!("{}{STEP_MARK}{random}", self.card.id))).clone()
    }

    /// Abandons an entry that cannot continue, so that its step is done again.
    pub fn abandon_step(&mut self) {
        self.entry = None;
    }

    /// Handles the step's entry once it has ended. Any other entry is a late one, and is dropped.
    pub fn settle(&mut self, entry: &Entry) {
        if !self.is_running() || self.entry.as_ref() != Some(entry.id()) {
            return;
        }
        match entry.state() {
            RunState::Done => self.advance(result_of(entry)),
            // It was cut off, and nothing works on it.
            RunState::Running | RunState::Waiting => self.halt(RunState::Paused),
            state => self.halt(state),
        }
    }

    pub fn halt(&mut self, state: RunState) {
        if self.is_running() {
            self.card.state = state;
        }
    }

    /// For a step that could not start, and so has no entry to say why.
    pub fn fail(&mut self, kind: ErrorCode, detail: String) {
        if self.is_running() {
            (self.card.state, self.card.refusal) = (RunState::Failed, Some((kind, detail)));
        }
    }

    pub fn resume(&mut self) {
        if self.card.state != RunState::Done {
            (self.card.state, self.card.refusal) = (RunState::Running, None);
        }
    }

    /// Advances a new flow through the finished steps among `messages`, and opens the one that had halted. The workflow
    /// may have been edited since, so an answer counts only if its question is still that of the step that is due.
    pub fn restore_from_messages(&mut self, messages: &[Message]) {
        self.resume();
        let mut halted = None;
        for answer in messages.iter().filter_map(Message::answer) {
            let Some(asked) = messages.iter().find(|other| answer.question.as_ref() == Some(other.id())) else {
                continue;
            };
            let random = answer.id.0.rsplit('_').next().unwrap_or_default();
            self.open_step(random);
            let is_due =
                matches!(self.work(&[], &[], 0), Ok(Work::Ask { question, .. }) if question.text == asked.text());
            if is_due && answer.state == RunState::Done {
                self.settle(&Entry::Message(answer.clone().into()));
                halted = None;
            } else if is_due {
                halted = Some(random);
            }
            self.abandon_step();
        }
        if let Some(random) = halted {
            self.open_step(random);
        }
    }

    fn advance(&mut self, result: Labelled) {
        self.card.sources.absorb(&result.sources);
        self.results.push(result);
        self.entry = None;
        if self.results.len() >= self.workflow.steps.len() {
            self.card.state = RunState::Done;
        }
    }
}

fn result_of(entry: &Entry) -> Labelled {
    let (text, sources) = match entry {
        Entry::Message(message) => (message.answer().map(citations::stripped).unwrap_or_default(), message.sources()),
        Entry::Run(run) => (with_table(run), &run.sources),
    };
    Labelled::new(clip(text.trim(), MAX_CAPTURE_CHARS), sources.clone())
}

fn with_table(run: &RunView) -> String {
    let rows = run.table.iter().flat_map(|table| std::iter::once(&table.columns).chain(&table.rows));
    let text = rows.fold(format!("{}\n", run.answer), |text, cells| text + "\n" + &cells.join("\t"));
    run.table.iter().flat_map(|table| &table.notes).fold(text, |text, note| text + "\n" + note)
}
