//! A workflow's card: its steps as a checklist. The steps themselves follow it as ordinary entries.

use crate::entry::Content;
use crate::shell::Shell;
use crate::views::controls::{aside, button, group, live, name_of, nothing, paragraph, span};
use crate::views::row::{self, Row};
use crate::words::{t, tf, word};
use crate::workflows::send;
use leptos::prelude::*;
use protocol::{AssistantMessage, Command, RunState, StepKind, WorkflowCommand, WorkflowRun};
use std::cmp::Ordering;
use wasm_bindgen_futures::spawn_local;

pub fn card(row: Row) -> AnyView {
    let anchor = row::anchor(&row.id());
    let state = move || row.content.with(|content| name_of(content.state()));
    let body = live(move || match row.content.get() {
        Content::Workflow(card, run) => parts(row.shell, &card, &run).into_any(),
        _ => nothing(),
    });
    view! { <article class="run workflow" id=anchor data-run-state=state>{body}</article> }.into_any()
}

fn parts(shell: Shell, message: &AssistantMessage, run: &WorkflowRun) -> Vec<AnyView> {
    let item = |(at, (name, kind)): (usize, &(String, StepKind))| {
        let (standing, label) = match at.cmp(&run.position) {
            Ordering::Less => ("done", t("plan_done")),
            Ordering::Equal => ("current", t("plan_current")),
            Ordering::Greater => ("ahead", t("plan_ahead")),
        };
        let words = vec![span("name", name.clone()), span("hint", word("step_kind", *kind))];
        view! { <li data-plan=standing><span class="tick" role="img" aria-label=label></span>{words}</li> }
    };
    let items: Vec<_> = run.steps.iter().enumerate().map(item).collect();
    let title = run.name.clone();
    vec![
        view! { <h2 class="task">{title}</h2> }.into_any(),
        view! { <ol class="plan" aria-label=t("steps")>{items}</ol> }.into_any(),
        error(message, run),
        group("run-foot", vec![span("state", word("state", message.state)), control(shell, message)]),
    ]
}

fn error(message: &AssistantMessage, run: &WorkflowRun) -> AnyView {
    let number = (run.position + 1).to_string();
    let content = match (message.state, &message.refusal) {
        (RunState::Failed, Some((kind, detail))) => {
            vec![paragraph("message", word("refusal", *kind)), aside("detail", detail.clone())]
        }
        (RunState::Failed, None) => {
            vec![paragraph("message", tf("workflow_failed", &[&number])), paragraph("remedy", t("workflow_remedy"))]
        }
        (RunState::Paused, _) => vec![paragraph("message", tf("workflow_paused", &[&number]))],
        _ => return nothing(),
    };
    group("trouble", content)
}

/// Either button is about to change, so the focus needs somewhere to go.
fn control(shell: Shell, message: &AssistantMessage) -> AnyView {
    let id = message.id.clone();
    match message.state {
        RunState::Done => nothing(),
        RunState::Running => button("stop-workflow", "quiet", t("stop"), move || {
            shell.send(Command::Stop { run: id.clone() });
            shell.draft.focus();
        }),
        _ => button("resume-workflow", "primary", t("resume"), move || {
            let card = id.clone();
            shell.following.set_value(true);
            shell.draft.focus();
            spawn_local(async move {
                let tab = if shell.environment.tasks { chrome::tabs::active(Some(shell.window)).await } else { None };
                send(shell, WorkflowCommand::Resume { card, tab: tab.map(|tab| tab.id) });
            });
        }),
    }
}
