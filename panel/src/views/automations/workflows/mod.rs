//! The Workflows section: the list, or the editor while one is open.

mod card;
mod editor;

pub use card::card;

use crate::choices::Choices;
use crate::dom;
use crate::routines;
use crate::routines::RoutinesState;
use crate::store::Store;
use crate::views::controls::{Icon, any_button, button, group, icon_button, live, paragraph, span, toggle_button};
use crate::words::{t, tf};
use crate::workflows::{self, WorkflowsState, send};
use leptos::prelude::*;
use protocol::{Values, Workflow, WorkflowCommand, WorkflowStep};

pub fn section(workflows: Store<WorkflowsState>, routines: Store<RoutinesState>, choices: Choices) -> AnyView {
    let layout = workflows.select(|state| state.draft.as_ref().map(|_| state.layout));
    live(
        move || {
            if layout.get().is_some() {
                editor::editor(workflows, routines, choices)
            } else {
                list(workflows, routines)
            }
        },
    )
}

fn list(workflows: Store<WorkflowsState>, routines: Store<RoutinesState>) -> AnyView {
    let add = move || {
        let blank = Workflow { enabled: true, steps: vec![WorkflowStep::default()], ..Workflow::default() };
        workflows::edit(workflows, &blank);
    };
    let rows = move || {
        workflows.with(|state| {
            if state.list.is_empty() {
                return paragraph("hint", t("workflows_none"));
            }
            group("stack", state.list.iter().map(|workflow| row(workflows, routines, state, workflow)).collect())
        })
    };
    let content =
        vec![paragraph("hint", t("workflows_hint")), button("add-workflow", "", t("workflow_new"), add), live(rows)];
    group("stack workflows", content)
}

/// It looks as a routine's row does.
fn row(
    workflows: Store<WorkflowsState>,
    routines: Store<RoutinesState>,
    state: &WorkflowsState,
    workflow: &Workflow,
) -> AnyView {
    let on = |act: fn(Store<WorkflowsState>, Store<RoutinesState>, &Workflow)| {
        let workflow = workflow.clone();
        move || {
            workflows.update(|state| (state.current, state.is_confirming) = (workflow.id.clone(), false));
            act(workflows, routines, &workflow);
        }
    };
    let names: Vec<&str> = workflow.steps.iter().map(|step| step.name.as_str()).collect();
    let note = format!("/{} · {}", workflow.command, names.join(" → "));
    let lines = vec![span("title", workflow.name.clone()), span("hint", note)];
    let flip = on(|workflows, _, workflow| {
        send(workflows.shell, WorkflowCommand::Switch { id: workflow.id.clone(), enabled: !workflow.enabled });
    });
    let label = tf("routine_switch", &[&workflow.name]);
    let edit = on(|workflows, _, workflow| workflows::edit(workflows, workflow));
    let head = vec![
        any_button("edit-workflow", "entry", None, lines.into_any(), Box::new(edit)),
        toggle_button("switch-routine", label, Signal::stored(workflow.enabled), Box::new(flip)),
    ];
    let is_current = state.current == workflow.id;
    let actions = if is_current && state.is_confirming {
        let delete = on(|workflows, _, workflow| {
            send(workflows.shell, WorkflowCommand::Delete { id: workflow.id.clone() });
            dom::focus_soon(".automations h2");
        });
        vec![
            button("confirm-delete", "danger", t("history_delete_confirm"), delete),
            button("keep", "", t("history_keep"), on(|_, _, _| routines::focus_row())),
        ]
    } else {
        let ask = on(|workflows, _, _| {
            workflows.update(|state| state.is_confirming = true);
            dom::focus_soon(".automations .current [data-do=keep]");
        });
        let run = on(|_, routines, workflow| routines::start_or_ask(routines, workflow.into(), Values::new()));
        let start = match workflow.enabled {
            true => button("run-workflow", "", t("routine_run"), run),
            false => span("hint", t("routine_off")),
        };
        vec![start, icon_button("delete", Icon::Trash, tf("delete_named", &[&workflow.name]), ask)]
    };
    let class = if is_current { "routine current" } else { "routine" };
    group(class, vec![group("spread", head), group("actions", actions)])
}
