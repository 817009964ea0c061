//! Workflows: named sequences of steps that hand their results on.

use crate::{Parameter, RunId, TabId, Values};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub const MAX_WORKFLOW_STEPS: usize = 20;
pub const MAX_WORKFLOW_PARAMETERS: usize = 20;
/// The variable for the page that is open when a workflow starts.
pub const PAGE_VARIABLE: &str = "page";
/// The parameter that takes the question when an agent answers by a workflow.
pub const INPUT_VARIABLE: &str = "input";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workflow {
    pub id: String,
    pub name: String,
    /// What follows the `/`. Saving makes an empty one from the name.
    pub command: String,
    /// One that is off cannot be started in any way.
    pub enabled: bool,
    /// Saving adds [`INPUT_VARIABLE`] if a step uses it.
    pub parameters: Vec<Parameter>,
    pub steps: Vec<WorkflowStep>,
}

/// In `text` and `values`, `{name}` is the page, a parameter or an earlier step's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkflowStep {
    /// What later steps call its result.
    pub name: String,
    pub kind: StepKind,
    /// The question or the task.
    pub text: String,
    /// Who answers a prompt: a [`Choice`](crate::Choice) in its text form.
    pub model: crate::Choice,
    /// A routine's id, and a template for each of its parameters that is not left to its default.
    pub routine: String,
    pub values: Values,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    #[default]
    Prompt,
    Task,
    Routine,
    Council,
}

/// What a workflow's card shows. The state, and the reason why a step could not start, are its message's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkflowRun {
    pub name: String,
    /// The name and kind of each step.
    pub steps: Vec<(String, StepKind)>,
    /// How many steps are done.
    pub position: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum WorkflowCommand {
    /// An empty id makes a new one.
    Save {
        workflow: Workflow,
    },
    Switch {
        id: String,
        enabled: bool,
    },
    Delete {
        id: String,
    },
    /// Runs it in the window's conversation. `Command::Stop` with the id of its card stops it.
    Run {
        id: String,
        values: Values,
        tab: Option<TabId>,
    },
    /// `tab` is used only if the page has yet to be read.
    Resume {
        card: RunId,
        tab: Option<TabId>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum WorkflowEvent {
    /// Sent to a new panel, and to all after each change.
    Workflows {
        list: Vec<Workflow>,
    },
    Saved {
        id: String,
    },
}
