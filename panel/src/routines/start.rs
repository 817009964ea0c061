//! Starts a routine or a workflow, whether a command, a form or a button asked for it.

use super::arguments::{ArgumentError, arguments};
use super::{Section, ask_for_values};
use crate::routines::RoutinesState;
use crate::shell::{Screen, Shell};
use crate::store::Store;
use crate::words::{tf, word};
use crate::workflows::WorkflowsState;
use leptos::prelude::*;
use protocol::{Command, ErrorCode, Parameter, Routine, RoutineCommand, TabId, Values, Workflow, WorkflowCommand};
use wasm_bindgen_futures::spawn_local;

/// What a routine and a workflow have in common.
#[derive(Clone, PartialEq)]
pub struct Startable {
    pub section: Section,
    pub id: String,
    pub name: String,
    pub command: String,
    pub enabled: bool,
    pub parameters: Vec<Parameter>,
}

/// Every routine, then every workflow. It follows both lists.
pub fn startables(routines: Store<RoutinesState>, workflows: Store<WorkflowsState>) -> Vec<Startable> {
    if !routines.shell.environment.tasks {
        return Vec::new();
    }
    let mut all: Vec<Startable> = routines.with(|state| state.list.iter().map(Startable::from).collect());
    workflows.with(|state| all.extend(state.list.iter().map(Startable::from)));
    all
}

/// Starts it and shows the conversation, where its card will be.
pub fn start(shell: Shell, startable: Startable, values: Values) {
    shell.notice.set(None);
    shell.following.set_value(true);
    shell.show(Screen::Conversation);
    spawn_local(async move { shell.send(startable.run(values, working_tab(shell).await)) });
}

/// Runs the one of `named` that `/command line` means, or opens the form if a value is missing.
/// Fails with the message to show.
pub fn start_typed(
    routines: Store<RoutinesState>,
    mut named: Vec<Startable>,
    command: &str,
    line: &str,
) -> Result<(), String> {
    named.retain(|startable| startable.command == command);
    let startable = named.into_iter().find(|startable| startable.enabled);
    let startable = startable.ok_or_else(|| word("refusal", ErrorCode::SwitchedOff))?;
    let values = arguments(line, &startable.parameters).map_err(|mistake| match mistake {
        ArgumentError::Unknown(word) => tf("command_unknown_value", &[&word, &startable.usage()]),
        ArgumentError::OpenQuote(name) => tf("command_open_quote", &[&name]),
        ArgumentError::Twice(name) => tf("command_value_twice", &[&name]),
    })?;
    if values.len() < startable.parameters.len() {
        routines.shell.draft.accepted();
    }
    start_or_ask(routines, startable, values);
    Ok(())
}

/// Starts it if it has a value for each parameter, and opens the form if not.
pub fn start_or_ask(routines: Store<RoutinesState>, startable: Startable, values: Values) {
    match values.len() < startable.parameters.len() {
        true => ask_for_values(routines, startable, values),
        false => start(routines.shell, startable, values),
    }
}

/// The tab in front, unless the user has removed its pill from the composer.
pub async fn working_tab(shell: Shell) -> Option<TabId> {
    let active = chrome::tabs::active(Some(shell.window)).await;
    active.filter(|_| shell.draft.with_tab.get_untracked()).map(|tab| tab.id)
}

impl Startable {
    /// What the `/` menu says of it.
    pub fn hint(&self) -> String {
        let mut hint = self.name.clone();
        for parameter in &self.parameters {
            hint.extend([" · ", parameter.name.as_str()]);
        }
        hint
    }

    /// The command with a place for each value.
    fn usage(&self) -> String {
        let mut usage = format!("/{}", self.command);
        for parameter in &self.parameters {
            usage.extend([" ", parameter.name.as_str(), "=\"…\""]);
        }
        usage
    }

    fn run(self, values: Values, tab: Option<TabId>) -> Command {
        match self.section {
            Section::Routines => Command::Routines(RoutineCommand::Run { id: self.id, values, tab }),
            _ => Command::Workflows(WorkflowCommand::Run { id: self.id, values, tab }),
        }
    }
}

impl From<&Routine> for Startable {
    fn from(routine: &Routine) -> Self {
        Self {
            section: Section::Routines,
            id: routine.id.clone(),
            name: routine.name.clone(),
            command: routine.command.clone(),
            enabled: routine.enabled,
            parameters: routine.parameters.clone(),
        }
    }
}

impl From<&Workflow> for Startable {
    fn from(workflow: &Workflow) -> Self {
        Self {
            section: Section::Workflows,
            id: workflow.id.clone(),
            name: workflow.name.clone(),
            command: workflow.command.clone(),
            enabled: workflow.enabled,
            parameters: workflow.parameters.clone(),
        }
    }
}
