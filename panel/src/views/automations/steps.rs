//! A routine's steps in plain words. In the editor, one at a time opens to be changed, moved or removed.

use super::editor::{Slot, field, reshape};
use crate::dom;
use crate::routines::{Editing, RoutinesState};
use crate::store::Store;
use crate::views::controls::{any_button, button, group, live, nothing, span};
use crate::views::prose;
use crate::words::{Tense, t, tf};
use leptos::prelude::*;
use protocol::{ActionSummary, RoutineStep, Target, Verb, clip};

const STEP_CHARS: usize = 140;

/// What a step does, and the row that it does it in.
pub fn sentence(step: &RoutineStep, tense: Tense) -> AnyView {
    let name = |target: &Option<Target>| match target {
        Some(target) if target.name.is_empty() => target.icon.clone(),
        Some(target) => target.name.clone(),
        None => String::new(),
    };
    let (target, value) = match step.verb {
        Verb::Go | Verb::OpenTab | Verb::SwitchTab | Verb::CloseTab => (step.value.clone(), String::new()),
        Verb::Drag => (name(&step.target), name(&step.to)),
        _ => (name(&step.target), step.value.clone()),
    };
    let mut parts = vec![prose::summary(&ActionSummary { verb: step.verb, target, value }, tense, STEP_CHARS)];
    match (step.verb, step.value.as_str()) {
        (Verb::Click, "checked") => parts.push(span("within", t("routine_to_tick"))),
        (Verb::Click, "unchecked") => parts.push(span("within", t("routine_to_untick"))),
        (Verb::Click, value) if !value.is_empty() => parts.push(span("within", tf("routine_to_set", &[value]))),
        _ => {}
    }
    if let Some(target) = step.target.as_ref().filter(|target| !target.row.is_empty()) {
        parts.push(span("within", tf("routine_in_row", &[&clip(&target.row, STEP_CHARS)])));
    }
    group("sentence", parts)
}

pub fn steps(routines: Store<RoutinesState>, editing: &Editing) -> AnyView {
    let row = |(index, step): (usize, &RoutineStep)| {
        let is_open = editing.open_step == Some(index);
        let flip = Box::new(move || reshape(routines, &|editing| editing.open_step = (!is_open).then_some(index)));
        if !is_open {
            return group("routine-step", vec![any_button("edit-step", "", None, sentence(step, Tense::Will), flip)]);
        }
        let words = live(move || {
            routines.with(|state| {
                let step = state.editors.last().and_then(|editing| editing.routine.steps.get(index));
                step.map_or_else(nothing, |step| sentence(step, Tense::Will))
            })
        });
        group("routine-step open", vec![any_button("edit-step", "", None, words, flip), fields(routines, index, step)])
    };
    group("routine-steps", editing.routine.steps.iter().enumerate().map(row).collect())
}

fn fields(routines: Store<RoutinesState>, index: usize, step: &RoutineStep) -> AnyView {
    let mut fields = Vec::new();
    let mut add = |name: &'static str, label: String, value: &str, slot: Slot| {
        fields.push(field(routines, (name, "text"), label, value, index, slot));
    };
    if let Some(target) = &step.target {
        add("target", tf("routine_target", &[&target.role]), &target.name, |editing, index| {
            Some(&mut editing.routine.steps.get_mut(index)?.target.as_mut()?.name)
        });
        add("row", t("routine_row"), &target.row, |editing, index| {
            Some(&mut editing.routine.steps.get_mut(index)?.target.as_mut()?.row)
        });
    }
    if let Some(to) = &step.to {
        add("to", t("routine_to"), &to.name, |editing, index| {
            Some(&mut editing.routine.steps.get_mut(index)?.to.as_mut()?.name)
        });
        add("to-row", t("routine_row"), &to.row, |editing, index| {
            Some(&mut editing.routine.steps.get_mut(index)?.to.as_mut()?.row)
        });
    }
    let takes_none = matches!(step.verb, Verb::Click | Verb::Hover | Verb::Drag | Verb::Back | Verb::DismissDialog);
    if !takes_none || !step.value.is_empty() {
        add("value", t("routine_value"), &step.value, |editing, index| {
            Some(&mut editing.routine.steps.get_mut(index)?.value)
        });
    }
    // The focus follows the step, so that the same key moves it further.
    let action = |action: &'static str, label: String, edit: fn(&mut Editing), focus: &'static str| {
        button(action, "quiet", label, move || {
            reshape(routines, &edit);
            dom::focus_soon(focus);
        })
    };
    let next = ".routine-step.open > button, .routine-editor:not(:has(.open)) [name=repeat]";
    let actions = vec![
        action("step-up", t("routine_step_up"), |editing| editing.move_step(-1), "[data-do=step-up]"),
        action("step-down", t("routine_step_down"), |editing| editing.move_step(1), "[data-do=step-down]"),
        action("remove-step", t("routine_step_remove"), Editing::remove_step, next),
    ];
    fields.push(group("actions", actions));
    group("stack", fields)
}
