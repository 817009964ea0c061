//! What the panel knows of workflows. The editor's text is kept here, so a half-written workflow outlasts its screen.

use crate::dom;
use crate::routines;
use crate::shell::Shell;
use crate::store::Store;
use leptos::prelude::*;
use protocol::{Command, Workflow, WorkflowCommand, WorkflowEvent};

#[derive(Default)]
pub struct WorkflowsState {
    pub list: Vec<Workflow>,
    pub draft: Option<Workflow>,
    /// Changes whenever the editor has to be drawn again. Typing alone leaves it as it is.
    pub layout: u32,
    /// The step that was last added or moved, which has the focus.
    pub step: usize,
    /// The id of the workflow that was last acted on.
    pub current: String,
    /// Whether that workflow's row asks if it is to be deleted.
    pub is_confirming: bool,
}

pub fn send(shell: Shell, command: WorkflowCommand) {
    shell.request(Command::Workflows(command));
}

pub fn edit(workflows: Store<WorkflowsState>, workflow: &Workflow) {
    workflows.update(|state| {
        (state.current, state.draft) = (workflow.id.clone(), Some(workflow.clone()));
        state.layout += 1;
    });
    dom::focus_soon(".workflow-editor input");
}

pub fn receive(workflows: Store<WorkflowsState>, event: WorkflowEvent) {
    match event {
        WorkflowEvent::Workflows { list } => workflows.update(|state| state.list = list),
        WorkflowEvent::Saved { id } => {
            workflows.update(|state| (state.current, state.draft) = (id.clone(), None));
            routines::focus_row();
        }
    }
}
