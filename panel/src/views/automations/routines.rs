//! The Routines section: the list, or the editor while one is open.

use super::editor::editor;
use super::preview::preview;
use crate::dom;
use crate::routines::{self, RoutinesState, send};
use crate::store::Store;
use crate::views::controls::{
    Icon, any_button, button, group, icon_button, live, nothing, one_file_input, paragraph, span, toggle_button,
};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{ErrorCode, MAX_FILE_BYTES, Routine, RoutineCommand, Values};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

pub fn section(routines: Store<RoutinesState>) -> AnyView {
    let layout = routines.select(|state| state.editors.last().map(|_| state.layout));
    let batch = Memo::new(move |_| {
        routines.with(|state| {
            let batch = state.batch.as_ref()?;
            Some((tf("batch_title", &[&state.routine(&batch.routine)?.name, &batch.file.name]), batch.preview.clone()?))
        })
    });
    live(move || match (layout.get(), batch.get()) {
        (Some(_), _) => editor(routines),
        (None, Some((title, batch))) => preview(routines, title, &batch),
        (None, None) => list(routines),
    })
}

fn list(routines: Store<RoutinesState>) -> AnyView {
    let chosen = move |file| spawn_local(run_rows(routines, routines.read_untracked().current.clone(), file));
    let (input, choose) = one_file_input(".csv,.tsv,.txt,.xlsx,.xls,.ods,.docx", chosen);
    let record = move || {
        if routines.with(|state| state.recording.is_some()) {
            return nothing();
        }
        button("record", "", t("routine_record"), move || spawn_local(record(routines)))
    };
    let rows = move || {
        routines.with(|state| {
            if state.list.is_empty() {
                return paragraph("hint", t("routines_none"));
            }
            group("stack", state.list.iter().map(|routine| row(routines, state, routine, choose)).collect())
        })
    };
    group("stack routines", vec![paragraph("hint", t("routines_hint")), live(record), live(rows), input])
}

fn row(routines: Store<RoutinesState>, state: &RoutinesState, routine: &Routine, choose_file: Callback<()>) -> AnyView {
    // The routine is found when the button is pressed, so that the latest version is acted on.
    let on = |act: fn(Store<RoutinesState>, Routine)| {
        let id = routine.id.clone();
        move || {
            routines.update(|state| (state.current, state.is_confirming) = (id.clone(), false));
            if let Some(routine) = routines.with_untracked(|state| state.routine(&id).cloned()) {
                act(routines, routine);
            }
        }
    };
    let mut lines = vec![span("title", routine.name.clone()), span("hint", note(routine))];
    if let Some(due) = state.due.get(&routine.id).filter(|_| routine.enabled) {
        lines.push(span("hint due", tf("routine_next", &[&dom::date_time(*due)])));
    }
    let flip = on(|routines, routine| {
        send(routines.shell, RoutineCommand::Save { routine: Routine { enabled: !routine.enabled, ..routine } });
    });
    let label = tf("routine_switch", &[&routine.name]);
    let head = vec![
        any_button("edit-routine", "entry", None, lines.into_any(), Box::new(on(routines::edit))),
        toggle_button("switch-routine", label, Signal::stored(routine.enabled), Box::new(flip)),
    ];
    let is_current = state.current == routine.id;
    let mut actions = Vec::new();
    if is_current && state.is_confirming {
        let delete = on(|routines, routine| {
            send(routines.shell, RoutineCommand::Delete { id: routine.id });
            dom::focus_soon(".automations h2");
        });
        actions.push(button("confirm-delete", "danger", t("history_delete_confirm"), delete));
        actions.push(button("keep", "", t("history_keep"), on(|_, _| routines::focus_row())));
    } else {
        if routine.enabled {
            let run = on(|routines, routine| routines::start_or_ask(routines, (&routine).into(), Values::new()));
            actions.push(button("run-routine", "", t("routine_run"), run));
        } else {
            actions.push(span("hint", t("routine_off")));
        }
        if routine.enabled && !routine.parameters.is_empty() {
            let mark = on(|_, _| {});
            actions.push(button("run-rows", "quiet", t("routine_run_rows"), move || {
                mark();
                choose_file.run(());
            }));
        }
        let ask = on(|routines, _| {
            routines.update(|state| state.is_confirming = true);
            dom::focus_soon(".automations .current [data-do=keep]");
        });
        actions.push(icon_button("delete", Icon::Trash, tf("delete_named", &[&routine.name]), ask));
    }
    group(
        if is_current { "routine current" } else { "routine" },
        vec![group("spread", head), group("actions", actions)],
    )
}

fn note(routine: &Routine) -> String {
    let mut parts = vec![tf("routine_step_count", &[&routine.steps.len().to_string()]), dom::host(&routine.start)];
    if !routine.command.is_empty() {
        parts.insert(0, format!("/{}", routine.command));
    }
    parts.retain(|part| !part.is_empty());
    parts.join(" · ")
}

async fn record(routines: Store<RoutinesState>) {
    let Some(tab) = chrome::tabs::active(Some(routines.shell.window)).await else {
        return routines.shell.warn(word("refusal", ErrorCode::NoTab), String::new());
    };
    send(routines.shell, RoutineCommand::Record { tab: tab.id });
    dom::focus_soon(".automations h2");
}

async fn run_rows(routines: Store<RoutinesState>, id: String, file: File) {
    if file.size() > MAX_FILE_BYTES as f64 {
        let megabytes = (MAX_FILE_BYTES / (1024 * 1024)).to_string();
        return routines.shell.warn(tf("batch_file_too_large", &[&file.name(), &megabytes]), String::new());
    }
    let Some(file) = dom::read(&file).await else {
        return routines.shell.warn(tf("library_error_unread", &[&file.name()]), String::new());
    };
    routines::batches::begin(routines, id, file);
}
