//! The Workflows section: the list, or the editor while one is open.

mod card;
mod editor;

pub use card::card;

use crate::dom;
use crate::panel::Panel;
use crate::routines::{self, Startable};
use crate::views::controls::{Icon, any_button, button, group, icon_button, live, paragraph, span, toggle_button};
use crate::words::{t, tf};
use crate::workflows::{self, WorkflowsState, change, send};
use leptos::prelude::*;
use protocol::{Values, Workflow, WorkflowCommand, WorkflowStep};

pub fn section(panel: Panel) -> AnyView {
    let layout = Memo::new(move |_| panel.workflows.with(|state| state.draft.as_ref().map(|_| state.layout)));
    live(move || if layout.get().is_some() { editor::editor(panel) } else { list(panel) })
}

fn list(panel: Panel) -> AnyView {
    let add = move || {
        let blank = Workflow { enabled: true, steps: vec![WorkflowStep::default()], ..Workflow::default() };
        workflows::edit(panel, &blank);
    };
    let rows = move || {
        panel.workflows.with(|state| {
            if state.list.is_empty() {
                return paragraph("hint", t("workflows_none"));
            }
            group("stack", state.list.iter().map(|workflow| row(panel, state, workflow)).collect())
        })
    };
    let content =
        vec![paragraph("hint", t("workflows_hint")), button("add-workflow", "", t("workflow_new"), add), live(rows)];
    group("stack workflows", content)
}

/// It looks as a routine's row does.
fn row(panel: Panel, state: &WorkflowsState, workflow: &Workflow) -> AnyView {
    let on = |act: fn(Panel, &Workflow)| {
        let workflow = workflow.clone();
        move || {
            change(panel, &|state| (state.current, state.is_confirming) = (workflow.id.clone(), false));
            act(panel, &workflow);
        }
    };
    let names: Vec<&str> = workflow.steps.iter().map(|step| step.name.as_str()).collect();
    let note = format!("/{} · {}", workflow.command, names.join(" → "));
    let lines = vec![span("title", workflow.name.clone()), span("hint", note)];
    let flip = on(|panel, workflow| {
        send(panel, WorkflowCommand::Switch { id: workflow.id.clone(), enabled: !workflow.enabled });
    });
    let label = tf("routine_switch", &[&workflow.name]);
    let head = vec![
        any_button("edit-workflow", "entry", None, lines.into_any(), Box::new(on(workflows::edit))),
        toggle_button("switch-routine", label, Signal::stored(workflow.enabled), Box::new(flip)),
    ];
    let is_current = state.current == workflow.id;
    let actions = if is_current && state.is_confirming {
        let delete = on(|panel, workflow| {
            send(panel, WorkflowCommand::Delete { id: workflow.id.clone() });
            dom::focus_soon(".automations h2");
        });
        vec![
            button("confirm-delete", "danger", t("history_delete_confirm"), delete),
            button("keep", "", t("history_keep"), on(|_, _| routines::focus_row())),
        ]
    } else {
        let ask = on(|panel, _| {
            change(panel, &|state| state.is_confirming = true);
            dom::focus_soon(".automations .current [data-do=keep]");
        });
        let start = match workflow.enabled {
            true => button("run-workflow", "", t("routine_run"), on(run)),
            false => span("hint", t("routine_off")),
        };
        vec![start, icon_button("delete", Icon::Trash, tf("delete_named", &[&workflow.name]), ask)]
    };
    let class = if is_current { "routine current" } else { "routine" };
    group(class, vec![group("spread", head), group("actions", actions)])
}

fn run(panel: Panel, workflow: &Workflow) {
    let begin = if workflow.parameters.is_empty() { routines::start } else { routines::ask_for_values };
    begin(panel, Startable::from(workflow), Values::new());
}
