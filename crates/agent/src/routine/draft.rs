//! From a trace to a routine that the user can edit and save.

use super::{detours, parameters, target, template};
use protocol::{MAX_ROUTINE_STEPS, Risk, Routine, RoutineStep, RunView, Sources, Verb, clip};

const NAME_CHARS: usize = 60;

/// A routine that repeats what a run did. It has no id yet.
pub fn from_run(run: &RunView) -> Result<Routine, String> {
    if !run.state.is_over() {
        return Err("The task has not ended yet. Let it finish, then save it as a routine.".to_owned());
    }
    let name = run.replay.as_ref().map_or(&run.task, |replay| &replay.name);
    of(
        name.lines().next().unwrap_or_default(),
        &run.start,
        detours::without(&run.trace, detours::orders_nothing),
        &run.sources,
    )
}

pub(super) fn of(name: &str, start: &str, mut steps: Vec<RoutineStep>, sources: &Sources) -> Result<Routine, String> {
    if steps.is_empty() {
        return Err("Nothing was done that a routine could repeat. Click or type on a page first.".to_owned());
    }
    if steps.len() > MAX_ROUTINE_STEPS {
        return Err(format!("A routine has at most {MAX_ROUTINE_STEPS} steps. Do the job in smaller parts."));
    }
    let leads_to_start = |step: &RoutineStep| {
        matches!(step.verb, Verb::Go | Verb::OpenTab | Verb::SwitchTab) && target::web_address(&step.value).is_some()
    };
    let mut start = start.to_owned();
    if steps.len() > 1 && leads_to_start(&steps[0]) {
        start = steps.remove(0).value;
    }
    let site = privacy::Site::of_address(&start).map(|site| site.to_string()).unwrap_or_default();
    let name = clip(if name.trim().is_empty() { &site } else { name.trim() }, NAME_CHARS);
    let words = template::identifier(&name, 3).replace('_', "-");
    let command = if words.starts_with(|c: char| c.is_ascii_lowercase()) && words.is_ascii() {
        words.as_str()
    } else {
        "routine"
    };
    let parameters = parameters::extract(&mut steps, &start);
    let (command, sources) = (command.to_owned(), sources.clone());
    // The editor shows this, so saving the routine is the approval.
    let approved = vec![Risk::Save];
    Ok(Routine { name, command, enabled: true, start, parameters, steps, sources, approved, ..Routine::default() })
}
