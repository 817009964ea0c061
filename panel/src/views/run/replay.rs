//! What a run's card says of routines: a replay's progress and repairs, and the offer to save a run as one.

use super::Run;
use crate::views::automations::sentence;
use crate::views::controls::{button, group, live, meter, nothing, paragraph};
use crate::words::{Tense, t, tf};
use leptos::prelude::*;
use protocol::{Command, ReplayView, RoutineCommand, RunState};

/// The label says "no model" only for as long as that is true.
pub fn progress(run: Run) -> AnyView {
    part(run, |run, replay| {
        let (state, used_model) = run.view.with(|view| (view.state, view.spent.iter().any(|spent| spent.calls > 0)));
        let label = if used_model { t("replay_mended") } else { t("replay_no_model") };
        let done = if state == RunState::Done { replay.total } else { replay.position.min(replay.total) };
        let steps = tf("replay_progress", &[&done.to_string(), &replay.total.to_string()]);
        group("replay", vec![paragraph("replay-label", label), meter(steps, done, replay.total)])
    })
}

pub fn misfit(run: Run) -> AnyView {
    part(run, |_, replay| {
        let Some(step) = &replay.misfit else { return nothing() };
        let title = tf("replay_misfit", &[&(replay.position + 1).to_string()]);
        group("misfit", vec![paragraph("eyebrow", title), sentence(step, Tense::Will)])
    })
}

/// Asked once the run has stopped, so that all its repairs are seen together.
pub fn repairs(run: Run) -> AnyView {
    part(run, |run, replay| {
        let is_working = run.view.with(|view| matches!(view.state, RunState::Running | RunState::Waiting));
        if is_working || replay.repairs.is_empty() {
            return nothing();
        }
        let mut content = Vec::new();
        for (index, step) in &replay.repairs {
            content.push(paragraph("eyebrow", tf("replay_repaired", &[&(index + 1).to_string()])));
            content.push(sentence(step, Tense::Will));
        }
        let answer = |action: &'static str, class: &'static str, label: String, keep: bool| {
            let command = move || Command::Routines(RoutineCommand::KeepRepairs { run: run.id(), keep });
            button(action, class, label, move || run.send(command()))
        };
        let buttons = vec![
            answer("keep-repair", "primary", t("replay_keep"), true),
            answer("decline-repair", "", t("replay_decline"), false),
        ];
        content.push(group("actions", buttons));
        group("request repairs", content)
    })
}

pub fn saving(run: Run) -> AnyView {
    let can_save = run.field(|view| view.state == RunState::Done && view.replay.is_none() && !view.trace.is_empty());
    let save = move || crate::routines::send(run.shell, RoutineCommand::FromRun { run: run.id() });
    live(
        move || if can_save.get() { button("save-as-routine", "quiet", t("routine_save_as"), save) } else { nothing() },
    )
}

fn part(run: Run, draw: fn(Run, &ReplayView) -> AnyView) -> AnyView {
    live(move || run.view.get().replay.as_ref().map_or_else(nothing, |replay| draw(run, replay)))
}
