//! A run's card. It is built once, and each part of it follows only the field that it shows.

mod approval;
mod outcome;
mod progress;
mod replay;
mod request;

use super::automations::watches;
use super::controls::{Icon, aside, button, group, live, name_of, nothing, paragraph};
use super::row::{self, Row};
use super::{ledger, pills};
use crate::shell::Shell;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Batch, Command, RowState, RunErrorKind, RunId, RunState, RunView, WatchView, clip};
use std::sync::Arc;

const SELECTION_CHARS: usize = 240;

/// One run, as the parts of its card see it.
#[derive(Clone, Copy)]
struct Run {
    shell: Shell,
    row: Row,
    view: Memo<Arc<RunView>>,
}

impl Run {
    fn new(row: Row) -> Self {
        let find =
            move |_: Option<&Arc<RunView>>| row.content.with(|content| content.run().cloned()).unwrap_or_default();
        let view = Memo::new_with_compare(find, |old, new| old.map(Arc::as_ptr) != new.map(Arc::as_ptr));
        Self { shell: row.shell, row, view }
    }

    fn id(self) -> RunId {
        self.view.with_untracked(|view| view.id.clone())
    }

    fn field<T: PartialEq + Send + Sync + 'static>(self, field: fn(&RunView) -> T) -> Memo<T> {
        Memo::new(move |_| self.view.with(|view| field(view)))
    }

    /// Sends a command from a button that is about to vanish, so the focus needs somewhere to go.
    fn send(self, command: Command) {
        self.shell.send(command);
        self.shell.draft.focus();
    }
}

pub fn card(row: Row) -> AnyView {
    let run = Run::new(row);
    let state = run.field(|view| view.state);
    let untrusted = run.field(|view| view.untrusted_input);
    // Either may have a private value masked when the run ends.
    let task = run.field(|view| view.task.clone());
    let task = live(move || task.get().into_any());
    let selection = run.field(|view| clip(view.selection.as_deref().unwrap_or_default(), SELECTION_CHARS));
    let memories = run.field(|view| view.memories.clone());
    let driver = run.field(|view| view.driver.clone());
    let ledger_open = RwSignal::new(false);
    let input_note =
        move || if untrusted.get() { paragraph("untrusted-input", t("untrusted_input")) } else { nothing() };
    let mut body = vec![
        live(move || driver.get().map_or_else(nothing, |name| paragraph("hint driver", tf("run_driver", &[&name])))),
        live(move || aside("selection", selection.get())),
        attachments(run),
        replay::progress(run),
        progress::plan(run),
        progress::steps(run),
        progress::activity(run),
        watch_status(run),
        outcome::answer(run),
        outcome::table(run),
        live(move || row::memories(&memories.get())),
        replay::misfit(run),
        outcome::error(run),
    ];
    if !run.shell.environment.tasks {
        return frame(row, "run", task, state, body, vec![elsewhere(state)], nothing());
    }
    body.extend([replay::repairs(run), request::request(run), live(input_note)]);
    // What a row sends is in the ledger of its batch, so its own would claim that nothing was sent.
    let is_row = run.view.with_untracked(|view| view.replay.as_ref().is_some_and(|replay| replay.is_row));
    let privacy = if is_row { nothing() } else { ledger::toggle(row, ledger_open) };
    let buttons = vec![controls(run), replay::saving(run), privacy];
    frame(row, "run", task, state, body, buttons, ledger::ledger(row, ledger_open))
}

fn attachments(run: Run) -> AnyView {
    let names = run.view.with_untracked(|view| view.attachments.clone());
    let pill = |name: &String| pills::pill("file", Icon::Attach, name, None, nothing());
    if names.is_empty() { nothing() } else { group("pills", names.iter().map(pill).collect()) }
}

/// The card itself, which a batch has too.
pub fn frame(
    row: Row,
    class: &'static str,
    task: AnyView,
    state: Memo<RunState>,
    body: Vec<AnyView>,
    buttons: Vec<AnyView>,
    below: AnyView,
) -> AnyView {
    let anchor = row::anchor(&row.id());
    let is_partly_done = Memo::new(move |_| {
        let has_bad_rows = |batch: &Batch| batch.rows.iter().any(|row| row.state != RowState::Done);
        state.get() == RunState::Done
            && row.content.with(|content| content.batch().map(|card| &card.batch).is_some_and(has_bad_rows))
    });
    let is_unfinished =
        Memo::new(move |_| row.content.with(|content| content.run().is_some_and(|run| outcome::is_unfinished(run))));
    let is_scheduled =
        Memo::new(move |_| row.content.with(|content| Some(content.run()?.watch.as_ref()?.schedule.is_some())));
    let label = move || match (state.get(), is_scheduled.get()) {
        _ if is_partly_done.get() => t("batch_partly_done"),
        _ if is_unfinished.get() => t("state_unfinished"),
        (RunState::Waiting, Some(true)) => t("watch_state_scheduled"),
        (RunState::Waiting, Some(false)) => t("watch_state"),
        (state, _) => word("state", state),
    };
    view! {
        <article class=class id=anchor class:unfinished=is_unfinished data-run-state=move || name_of(state.get())>
            <h2 class="task">{task}</h2>
            {body}
            <div class="run-foot">
                <span class="state" class:partly=is_partly_done>{label}</span>
                {buttons}
            </div>
            {below}
        </article>
    }
    .into_any()
}

/// Stands in for the controls of unfinished work that cannot be controlled from here.
pub fn elsewhere(state: Memo<RunState>) -> AnyView {
    live(move || if state.get().is_over() { nothing() } else { paragraph("hint", t("run_elsewhere")) })
}

fn watch_status(run: Run) -> AnyView {
    let watch = run.field(|view| view.watch.clone().filter(|_| !view.state.is_over()));
    let status =
        |watch: Box<WatchView>| vec![paragraph("hint", watches::next_time(&watch)), aside("warning", watch.problem)];
    live(move || watch.get().map(status).unwrap_or_default().into_any())
}

fn controls(run: Run) -> AnyView {
    let standing = run.field(|view| (view.state, view.error.as_ref().map(|error| error.kind)));
    let id = run.id();
    // Only a conversation's latest run is kept in a form that can go on.
    let is_latest = Memo::new(move |_| run.row.last_run.read().as_ref() == Some(&id));
    live(move || {
        let (state, error) = standing.get();
        if let Some(watch) = run.view.with_untracked(|view| view.watch.clone()).filter(|_| !state.is_over()) {
            return watches::buttons(run.shell, &run.id(), &watch).into_any();
        }
        let control = |action: &'static str, class: &'static str, label: String, command: fn(RunId) -> Command| {
            button(action, class, label, move || run.send(command(run.id())))
        };
        let mut buttons = Vec::new();
        if state == RunState::Paused
            || (state == RunState::Failed && is_latest.get() && error != Some(RunErrorKind::GaveUp))
        {
            let label = if matches!(error, Some(RunErrorKind::DebuggerCancelled | RunErrorKind::RequestReleased)) {
                t("resume_without")
            } else {
                t("resume")
            };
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
