//! The bar over the composer while a routine is being recorded.

use super::sentence;
use crate::routines::send;
use crate::shell::Shell;
use crate::views::controls::{button, group, live, nothing, paragraph};
use crate::words::{Tense, t, tf};
use leptos::prelude::*;
use protocol::{RoutineCommand, RoutineStep};

/// The bar must leave room for the screen above it. The editor shows them all.
const RECENT_STEPS: usize = 4;

#[component]
pub fn Recording(shell: Shell, steps: Memo<Option<Vec<RoutineStep>>>) -> AnyView {
    live(move || steps.read().as_ref().map_or_else(nothing, |steps| bar(shell, steps)))
}

fn bar(shell: Shell, steps: &[RoutineStep]) -> AnyView {
    let stop = |action: &'static str, class: &'static str, label: String, keep: bool| {
        button(action, class, label, move || {
            send(shell, RoutineCommand::StopRecording { keep });
            shell.draft.focus();
        })
    };
    let recent = steps.iter().skip(steps.len().saturating_sub(RECENT_STEPS));
    let mut lines: Vec<AnyView> = recent.map(|step| sentence(step, Tense::Did)).collect();
    if lines.is_empty() {
        lines.push(paragraph("hint", t("recording_hint")));
    }
    let actions = vec![
        stop("stop-recording", "primary", t("recording_stop"), true),
        stop("discard-recording", "", t("recording_discard"), false),
    ];
    let title = paragraph("activity", tf("recording_steps", &[&steps.len().to_string()]));
    group("recording", vec![title, group("recorded", lines), group("actions", actions)])
}
