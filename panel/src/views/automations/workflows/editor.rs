//! The editor of a workflow. It stays, with the user's text, until the worker has saved it.

use crate::choices::Choices;
use crate::dom;
use crate::routines;
use crate::routines::RoutinesState;
use crate::store::Store;
use crate::views::controls::{
    Icon, button, card, choice, form, group, icon_button, live, name_of, nothing, paragraph, variants,
};
use crate::words::{t, tf};
use crate::workflows::{WorkflowsState, send};
use leptos::prelude::*;
use protocol::{
    Choice, MAX_WORKFLOW_PARAMETERS, MAX_WORKFLOW_STEPS, PAGE_VARIABLE, Parameter, StepKind, VariantArray, Workflow,
    WorkflowCommand, WorkflowStep,
};

/// Finds the text that a field changes.
type Slot = Box<dyn Fn(&mut Workflow) -> Option<&mut String>>;

pub fn editor(workflows: Store<WorkflowsState>, routines: Store<RoutinesState>, choices: Choices) -> AnyView {
    let held = workflows.with_untracked(|state| state.draft.clone().map(|draft| (draft, state.step)));
    let Some((draft, current)) = held else { return nothing() };
    let cancel = move || {
        workflows.shell.notice.set(None);
        workflows.update(|state| state.draft = None);
        routines::focus_row();
    };
    let submit = move || {
        if let Some(workflow) = workflows.with_untracked(|state| state.draft.clone()) {
            send(workflows.shell, WorkflowCommand::Save { workflow });
        }
    };
    let parts = vec![
        field(workflows, "name", t("library_name"), &draft.name, Box::new(|draft| Some(&mut draft.name))),
        field(workflows, "command", t("routine_command"), &draft.command, Box::new(|draft| Some(&mut draft.command))),
        group("stack part", parameters(workflows, &draft)),
        group(
            "stack part",
            steps(workflows, &draft, current, &|at, step| fields(workflows, routines, choices, at, step)),
        ),
        button("cancel-form", "", t("library_cancel"), cancel),
    ];
    let title = if draft.id.is_empty() { t("workflow_new") } else { t("workflow_edit") };
    let form = form("save-workflow", t("save"), parts, Box::new(submit));
    group("editor routine-editor workflow-editor", vec![card(title, vec![form])])
}

/// Changes the editor's shape, and makes `step` the current one.
fn reshape(workflows: Store<WorkflowsState>, step: usize, edit: &dyn Fn(&mut Workflow)) {
    workflows.update(|state| {
        if let Some(draft) = &mut state.draft {
            edit(draft);
        }
        state.step = step;
        state.layout += 1;
    });
}

/// The field named `text` takes several lines.
fn field(workflows: Store<WorkflowsState>, name: &'static str, label: String, value: &str, slot: Slot) -> AnyView {
    let typed = move |event: web_sys::Event| {
        workflows.update(|state| {
            if let Some(text) = state.draft.as_mut().and_then(&slot) {
                *text = event_target_value(&event);
            }
        });
    };
    let value = value.to_owned();
    let control = match name {
        "text" => view! { <textarea name=name prop:value=value on:input=typed></textarea> }.into_any(),
        _ => view! { <input type="text" name=name autocomplete="off" prop:value=value on:input=typed /> }.into_any(),
    };
    view! { <label class="field"><span>{label}</span>{control}</label> }.into_any()
}

fn parameters(workflows: Store<WorkflowsState>, draft: &Workflow) -> Vec<AnyView> {
    let mut rows = Vec::new();
    for (at, parameter) in draft.parameters.iter().enumerate() {
        let remove = move || {
            reshape(workflows, 0, &|draft| {
                if at < draft.parameters.len() {
                    draft.parameters.remove(at);
                }
            });
            dom::focus_soon("[data-do=add-parameter]");
        };
        let name: Slot = Box::new(move |draft| Some(&mut draft.parameters.get_mut(at)?.name));
        let default: Slot = Box::new(move |draft| Some(&mut draft.parameters.get_mut(at)?.default));
        let fields = vec![
            field(workflows, "parameter", t("library_name"), &parameter.name, name),
            field(workflows, "default", t("routine_default"), &parameter.default, default),
            icon_button("remove-parameter", Icon::Close, tf("routine_remove_parameter", &[&parameter.name]), remove),
        ];
        rows.push(group("parameter", fields));
    }
    let mut content = vec![paragraph("eyebrow", t("routine_parameters")), group("stack", rows)];
    if draft.parameters.len() < MAX_WORKFLOW_PARAMETERS {
        content.push(button("add-parameter", "quiet", t("routine_add_parameter"), move || {
            reshape(workflows, 0, &|draft| draft.parameters.push(Parameter::default()));
            dom::focus_soon(".workflow-editor .parameter:last-child input");
        }));
    }
    content
}

fn steps(
    workflows: Store<WorkflowsState>,
    draft: &Workflow,
    current: usize,
    fields: &dyn Fn(usize, &WorkflowStep) -> Vec<AnyView>,
) -> Vec<AnyView> {
    let count = draft.steps.len();
    let mut rows = Vec::new();
    for (at, step) in draft.steps.iter().enumerate() {
        let mut parts = vec![head(workflows, at, count)];
        parts.extend(fields(at, step));
        parts.push(live(move || paragraph("hint", workflows.with(|state| variables(state, at)))));
        rows.push(group(if at == current { "stack workflow-step moved" } else { "stack workflow-step" }, parts));
    }
    let mut content =
        vec![paragraph("eyebrow", t("steps")), paragraph("hint", t("workflow_steps_hint")), group("stack", rows)];
    if count < MAX_WORKFLOW_STEPS {
        content.push(button("add-step", "quiet", t("workflow_add_step"), move || {
            reshape(workflows, count, &|draft| draft.steps.push(WorkflowStep::default()));
            dom::focus_soon(".workflow-step.moved input");
        }));
    }
    content
}

/// The focus follows a step that is moved, so that one key can take it all the way.
fn head(workflows: Store<WorkflowsState>, at: usize, count: usize) -> AnyView {
    let number = (at + 1).to_string();
    let mover = |action: &'static str, label: String, to: usize, focus: &'static str| {
        icon_button(action, Icon::Chevron, label, move || {
            reshape(workflows, to, &|draft| {
                if at.max(to) < draft.steps.len() {
                    draft.steps.swap(at, to);
                }
            });
            dom::focus_soon(focus);
        })
    };
    let mut parts = vec![paragraph("number", tf("workflow_step", &[&number]))];
    if at > 0 {
        let focus = ".moved [data-do=move-up], .moved:first-child [data-do=move-down]";
        parts.push(mover("move-up", tf("workflow_move_up", &[&number]), at - 1, focus));
    }
    if at + 1 < count {
        let focus = ".moved [data-do=move-down], .moved:last-child [data-do=move-up]";
        parts.push(mover("move-down", tf("workflow_move_down", &[&number]), at + 1, focus));
    }
    parts.push(icon_button("remove-step", Icon::Trash, tf("workflow_remove_step", &[&number]), move || {
        reshape(workflows, at, &|draft| {
            if at < draft.steps.len() {
                draft.steps.remove(at);
            }
        });
        dom::focus_soon("[data-do=add-step]");
    }));
    group("head", parts)
}

fn fields(
    workflows: Store<WorkflowsState>,
    routines: Store<RoutinesState>,
    choices: Choices,
    at: usize,
    step: &WorkflowStep,
) -> Vec<AnyView> {
    let one_of = |name: &'static str, label: String, options, now: String, pick: fn(&mut WorkflowStep, &str)| {
        let picked = move |value: String| {
            reshape(workflows, at, &|draft| draft.steps.get_mut(at).into_iter().for_each(|step| pick(step, &value)));
        };
        choice(name, label, options, Memo::new(move |_| now.clone()), Box::new(picked))
    };
    let name: Slot = Box::new(move |draft| Some(&mut draft.steps.get_mut(at)?.name));
    let kinds = variants::<StepKind>("step_kind");
    let first = vec![
        field(workflows, "step", t("workflow_result_name"), &step.name, name),
        one_of("kind", t("library_kind"), kinds, name_of(step.kind), |step, name| {
            step.kind = StepKind::VARIANTS.iter().copied().find(|kind| name_of(*kind) == name).unwrap_or_default();
        }),
    ];
    let mut fields = vec![group("pair", first)];
    if step.kind == StepKind::Routine {
        let mut options = vec![(String::new(), t("workflow_choose_routine"))];
        let mut names: Vec<String> = Vec::new();
        routines.with_untracked(|state| {
            options.extend(state.list.iter().map(|routine| (routine.id.clone(), routine.name.clone())));
            let parameters = state.routine(&step.routine).into_iter().flat_map(|routine| &routine.parameters);
            names.extend(parameters.map(|parameter| parameter.name.clone()));
        });
        // A value that the routine no longer takes is shown too, so that it can be cleared.
        for name in step.values.keys() {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        fields.push(one_of("routine", t("step_kind_routine"), options, step.routine.clone(), |step, id| {
            id.clone_into(&mut step.routine);
            step.values.retain(|_, template| !template.is_empty());
        }));
        for name in names {
            let (label, value) = (name.clone(), step.values.get(&name).map_or("", String::as_str));
            let slot: Slot =
                Box::new(move |draft| Some(draft.steps.get_mut(at)?.values.entry(name.clone()).or_default()));
            fields.push(field(workflows, "value", label, value, slot));
        }
        return fields;
    }
    let label = if step.kind == StepKind::Task { t("step_kind_task") } else { t("workflow_question") };
    let text: Slot = Box::new(move |draft| Some(&mut draft.steps.get_mut(at)?.text));
    fields.push(field(workflows, "text", label, &step.text, text));
    if step.kind == StepKind::Prompt {
        let now = step.model.to_string();
        let options = models(choices, &step.model);
        fields.push(one_of("model", t("library_model"), options, now, |step, model| step.model = Choice::parse(model)));
    }
    fields
}

/// `now` is among them even if its site has been turned off since.
fn models(choices: Choices, now: &Choice) -> Vec<(String, String)> {
    let mut options = untrack(|| choices.models(std::slice::from_ref(now)));
    if options.iter().all(|(value, _)| *value != now.to_string()) {
        options.push((now.to_string(), now.to_string()));
    }
    options
}

/// What the step at `at` can name.
fn variables(state: &WorkflowsState, at: usize) -> String {
    let mut list = format!("{{{PAGE_VARIABLE}}}");
    if let Some(draft) = &state.draft {
        let results = draft.steps.iter().take(at).map(|step| &step.name);
        for name in draft.parameters.iter().map(|parameter| &parameter.name).chain(results) {
            if !name.trim().is_empty() {
                list.extend([" {", name.trim(), "}"]);
            }
        }
    }
    tf("workflow_variables", &[&list])
}
