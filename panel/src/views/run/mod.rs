//! A run's card. It is built once, and each part of it follows only the field that it shows.

mod ledger;
mod outcome;
mod progress;
mod request;

use super::controls::{aside, button, live, name_of, nothing, paragraph};
use crate::panel::Panel;
use crate::state::ShownRun;
use crate::words::{t, word};
use leptos::prelude::*;
use protocol::{Command, RunId, RunState, RunView, TroubleKind, clip};
use std::sync::Arc;

const SELECTION_CHARS: usize = 240;

/// One run, as the parts of its card see it.
#[derive(Clone, Copy)]
struct Run {
    panel: Panel,
    view: Memo<Arc<RunView>>,
}

impl Run {
    fn new(panel: Panel, id: RunId) -> Self {
        // A run that has left the conversation keeps its last value until its card is removed.
        let find = move |last: Option<&Arc<RunView>>| {
            let found = panel.state.with(|state| state.run(&id).map(|run| Arc::clone(&run.view)));
            found.or_else(|| last.cloned()).unwrap_or_default()
        };
        Self { panel, view: Memo::new_with_compare(find, |old, new| old.map(Arc::as_ptr) != new.map(Arc::as_ptr)) }
    }

    fn id(self) -> RunId {
        self.view.with_untracked(|view| view.id.clone())
    }

    fn field<T: PartialEq + Send + Sync + 'static>(self, field: fn(&RunView) -> T) -> Memo<T> {
        Memo::new(move |_| self.view.with(|view| field(view)))
    }

    /// Like [`Self::field`], for what the panel knows beside the run's own fields.
    fn extra<T: Default + PartialEq + Send + Sync + 'static>(self, field: fn(&ShownRun) -> T) -> Memo<T> {
        let id = self.id();
        self.panel.select(move |state| state.run(&id).map(field).unwrap_or_default())
    }

    /// Sends a command from a button that is about to vanish, so the focus needs somewhere to go.
    fn send(self, command: Command) {
        self.panel.send(command);
        self.panel.draft.focus();
    }
}

pub fn card(panel: Panel, id: RunId) -> AnyView {
    let run = Run::new(panel, id);
    let state = run.field(|view| view.state);
    let untrusted = run.field(|view| view.untrusted_input);
    let (task, selection) = run.view.with_untracked(|view| {
        (view.task.clone(), clip(view.selection.as_deref().unwrap_or_default(), SELECTION_CHARS))
    });
    let ledger_open = RwSignal::new(false);
    let input_note =
        move || if untrusted.get() { paragraph("untrusted-input", t("untrusted_input")) } else { nothing() };
    let body = vec![
        aside("selection", selection),
        progress::plan(run),
        progress::steps(run),
        progress::activity(run),
        outcome::answer(run),
        outcome::table(run),
        outcome::trouble(run),
        request::request(run),
        live(input_note),
    ];
    view! {
        <article class="run" data-run-state=move || name_of(state.get())>
            <h2 class="task">{task}</h2>
            {body}
            <div class="run-foot">
                <span class="state">{move || word("state", state.get())}</span>
                {controls(run)}
                {ledger::toggle(run, ledger_open)}
            </div>
            {ledger::ledger(run, ledger_open)}
        </article>
    }
    .into_any()
}

fn controls(run: Run) -> AnyView {
    let standing = run.field(|view| (view.state, view.trouble.as_ref().map(|trouble| trouble.kind)));
    let id = run.id();
    // Only a conversation's latest run is kept in a form that can go on.
    let is_latest = run.panel.select(move |state| state.last_run().is_some_and(|last| last.id == id));
    live(move || {
        let (state, trouble) = standing.get();
        let control = |action: &'static str, class: &'static str, label: String, command: fn(RunId) -> Command| {
            button(action, class, label, move || run.send(command(run.id())))
        };
        let mut buttons = Vec::new();
        if state == RunState::Paused
            || (state == RunState::Failed && is_latest.get() && trouble != Some(TroubleKind::GaveUp))
        {
            let label = if trouble == Some(TroubleKind::DebuggerCancelled) { t("resume_without") } else { t("resume") };
            buttons.push(control("resume", "primary", label, |run| Command::Resume { run }));
        }
        if state == RunState::Running {
            buttons.push(control("pause", "quiet", t("pause"), |run| Command::Pause { run }));
        }
        if matches!(state, RunState::Running | RunState::Waiting) {
            buttons.push(control("take-over", "quiet", t("take_over"), |run| Command::Pause { run }));
        }
        if !state.is_over() {
            buttons.push(control("stop", "quiet", t("stop"), |run| Command::Stop { run }));
        }
        buttons.into_any()
    })
}
