//! What a workflow must be like to be saved or run. Each error names the step, and says what to do.

use super::template::{MAX_VARIABLE_CHARS, is_name, is_same, variables};
use protocol::{
    Choice, INPUT_VARIABLE, MAX_NAME_CHARS, MAX_PROMPT_CHARS, MAX_TASK_CHARS, MAX_WORKFLOW_PARAMETERS,
    MAX_WORKFLOW_STEPS, PAGE_VARIABLE, Parameter, Routine, StepKind, Values, Workflow, WorkflowStep, clip,
};

/// The workflow as it is to be saved: trimmed, with a command, and with only the fields that each step's kind uses.
pub fn checked(mut workflow: Workflow, routines: &[Routine]) -> Result<Workflow, String> {
    workflow.name = workflow.name.split_whitespace().collect::<Vec<_>>().join(" ");
    if workflow.name.is_empty() || is_longer(&workflow.name, MAX_NAME_CHARS) {
        return Err(format!("Give the workflow a name of 1 to {MAX_NAME_CHARS} characters."));
    }
    workflow.command = command_of(&workflow)?;
    if !(1..=MAX_WORKFLOW_STEPS).contains(&workflow.steps.len()) {
        return Err(format!("A workflow needs 1 to {MAX_WORKFLOW_STEPS} steps."));
    }
    for (at, step) in workflow.steps.iter_mut().enumerate() {
        tidy(step, at);
    }
    workflow.parameters.iter_mut().for_each(|parameter| parameter.name = parameter.name.trim().to_owned());
    let has_input = workflow.parameters.iter().any(|parameter| is_same(&parameter.name, INPUT_VARIABLE))
        || workflow.steps.iter().any(|step| is_same(&step.name, INPUT_VARIABLE));
    if !has_input && workflow.steps.iter().any(|step| uses(step, INPUT_VARIABLE)) {
        workflow.parameters.insert(0, Parameter { name: INPUT_VARIABLE.to_owned(), default: String::new() });
    }
    if workflow.parameters.len() > MAX_WORKFLOW_PARAMETERS {
        return Err(format!("A workflow can have at most {MAX_WORKFLOW_PARAMETERS} parameters. Remove some."));
    }

    let mut known = vec![PAGE_VARIABLE];
    for (at, parameter) in workflow.parameters.iter().enumerate() {
        let checks = check_name(&parameter.name, &known).and(check_length(&parameter.default, MAX_PROMPT_CHARS));
        checks.map_err(|cause| format!("Parameter {}: {cause}", at + 1))?;
        known.push(&parameter.name);
    }
    for (at, step) in workflow.steps.iter().enumerate() {
        check_name(&step.name, &known)
            .and_then(|()| check_content(step, routines))
            .and_then(|()| check_variables(step, &known, &workflow.steps[at..]))
            .map_err(|cause| in_step(at, step, &cause))?;
        known.push(&step.name);
    }
    Ok(workflow)
}

pub(super) fn in_step(at: usize, step: &WorkflowStep, cause: &str) -> String {
    format!("Step {} ({}): {cause}", at + 1, clip(&step.name, MAX_VARIABLE_CHARS))
}

/// The variables of all of a step's templates.
pub(super) fn variables_of(step: &WorkflowStep) -> impl Iterator<Item = &str> {
    step.values.values().chain([&step.text]).flat_map(|template| variables(template))
}

pub(super) fn uses(step: &WorkflowStep, variable: &str) -> bool {
    variables_of(step).any(|name| is_same(name, variable))
}

pub(super) fn is_longer(text: &str, max_chars: usize) -> bool {
    text.chars().nth(max_chars).is_some()
}

/// The step's routine, if it still takes the step's values.
pub(super) fn routine_of<'a>(step: &WorkflowStep, routines: &'a [Routine]) -> Result<&'a Routine, String> {
    let routine = routines.iter().find(|routine| routine.id == step.routine);
    let routine = routine.ok_or("It has no routine, or its routine was deleted. Choose one.")?;
    match step.values.keys().find(|name| routine.parameters.iter().all(|held| held.name != **name)) {
        Some(name) => {
            Err(format!("Its routine has no parameter “{}”. Clear that value.", clip(name, MAX_VARIABLE_CHARS)))
        }
        None => Ok(routine),
    }
}

fn command_of(workflow: &Workflow) -> Result<String, String> {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let words: Vec<&str> = match workflow.command.trim().trim_start_matches('/') {
        "" => workflow.name.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).collect(),
        typed => typed.split_whitespace().collect(),
    };
    let command = words.join("-").to_lowercase();
    if command.is_empty() || is_longer(&command, MAX_NAME_CHARS) || !command.chars().all(is_allowed) {
        return Err(format!("Give it a command of 1 to {MAX_NAME_CHARS} letters, digits, - and _."));
    }
    Ok(command)
}

fn tidy(step: &mut WorkflowStep, at: usize) {
    step.name = match step.name.trim() {
        "" => format!("step{}", at + 1),
        name => name.to_owned(),
    };
    if step.kind != StepKind::Prompt {
        step.model = Choice::Auto;
    }
    if step.kind == StepKind::Routine {
        step.text.clear();
        step.values.retain(|_, template| !template.is_empty());
    } else {
        (step.text, step.routine, step.values) = (step.text.trim().to_owned(), String::new(), Values::new());
    }
}

fn check_name(name: &str, known: &[&str]) -> Result<(), String> {
    if !is_name(name) {
        return Err(format!(
            "Give it a name that starts with a letter and has at most {MAX_VARIABLE_CHARS} letters, digits, spaces, \
             - and _."
        ));
    }
    if known.iter().any(|other| is_same(other, name)) {
        return Err(format!("The name “{name}” is taken by the page, a parameter or a step. Choose another."));
    }
    Ok(())
}

fn check_length(text: &str, max_chars: usize) -> Result<(), String> {
    if is_longer(text, max_chars) { Err(format!("Shorten its text to {max_chars} characters.")) } else { Ok(()) }
}

fn check_content(step: &WorkflowStep, routines: &[Routine]) -> Result<(), String> {
    match step.kind {
        StepKind::Routine => {
            routine_of(step, routines)?;
            step.values.values().try_for_each(|template| check_length(template, MAX_PROMPT_CHARS))
        }
        _ if step.text.is_empty() => Err("Write what it is to ask or do.".to_owned()),
        StepKind::Task => check_length(&step.text, MAX_TASK_CHARS),
        // An agent could answer by this very workflow.
        _ if matches!(step.model, Choice::Agent(_)) || is_longer(&step.model.to_string(), MAX_NAME_CHARS) => {
            Err("Choose a model for it. An agent cannot answer a step.".to_owned())
        }
        StepKind::Prompt | StepKind::Council => check_length(&step.text, MAX_PROMPT_CHARS),
    }
}

/// `ahead` begins with the step itself.
fn check_variables(step: &WorkflowStep, known: &[&str], ahead: &[WorkflowStep]) -> Result<(), String> {
    let Some(name) = variables_of(step).find(|name| !known.iter().any(|other| is_same(other, name))) else {
        return Ok(());
    };
    Err(match ahead.iter().position(|other| is_same(&other.name, name)) {
        Some(0) => format!("{{{name}}} is this step’s own result. Use that of an earlier step."),
        Some(_) => format!("{{{name}}} is the result of a later step. Move that step above this one."),
        None => format!(
            "{{{name}}} is not the page, a parameter or an earlier step. Correct it, or add it as a parameter. \
             For plain braces, write {{ {name} }}."
        ),
    })
}

/// Renames the values that a workflow gives to a routine whose parameters were renamed. Gives whether any was.
pub fn follow_renames(workflow: &mut Workflow, old: &Routine, new: &Routine) -> bool {
    let only_in = |own: &Routine, other: &Routine| -> Vec<String> {
        let names = own.parameters.iter().map(|parameter| parameter.name.clone());
        names.filter(|name| other.parameters.iter().all(|parameter| parameter.name != *name)).collect()
    };
    // A parameter that was renamed has its new name in the steps that had the old one.
    let uses = |routine: &Routine, name: &str| -> Vec<bool> {
        routine.steps.iter().map(|step| serde_json::json!(step).to_string().contains(&format!("{{{name}}}"))).collect()
    };
    let (gone, added, before) = (only_in(old, new), only_in(new, old), workflow.steps.clone());
    for step in workflow.steps.iter_mut().filter(|step| step.routine == old.id) {
        for name in &gone {
            let is_only_change = gone.len() == 1 && added.len() == 1;
            let renamed = added.iter().find(|other| is_only_change || uses(new, other) == uses(old, name));
            if let Some((renamed, value)) = renamed.and_then(|renamed| Some((renamed, step.values.remove(name)?))) {
                step.values.insert(renamed.clone(), value);
            }
        }
    }
    workflow.steps != before
}
