//! The Routines section: the list, or the editor while one is open.

use super::editor::editor;
use super::preview::preview;
use crate::dom;
use crate::panel::Panel;
use crate::routines::{self, RoutinesState, Startable, change, send};
use crate::views::controls::{
    Icon, any_button, button, group, icon_button, live, nothing, paragraph, span, toggle_button,
};
use crate::words::{t, tf, word};
use leptos::html::Input;
use leptos::prelude::*;
use protocol::{ErrorCode, MAX_FILE_BYTES, Routine, RoutineCommand, Values};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

pub fn section(panel: Panel) -> AnyView {
    let layout = Memo::new(move |_| panel.routines.with(|state| state.editors.last().map(|_| state.layout)));
    let batch = Memo::new(move |_| {
        panel.routines.with(|state| {
            let batch = state.batch.as_ref()?;
            Some((tf("batch_title", &[&state.routine(&batch.routine)?.name, &batch.file.name]), batch.preview.clone()?))
        })
    });
    live(move || match (layout.get(), batch.get()) {
        (Some(_), _) => editor(panel),
        (None, Some((title, batch))) => preview(panel, title, &batch),
        (None, None) => list(panel),
    })
}

fn list(panel: Panel) -> AnyView {
    let chooser = NodeRef::<Input>::new();
    let chosen = move || {
        let Some(input) = chooser.get_untracked() else { return };
        if let Some(file) = dom::files(input.files()).pop() {
            spawn_local(run_rows(panel, panel.routines.with_untracked(|state| state.current.clone()), file));
        }
        // Choosing the same file again would otherwise fire no event.
        input.set_value("");
    };
    let record = move || {
        if panel.routines.with(|state| state.recording.is_some()) {
            return nothing();
        }
        button("record", "", t("routine_record"), move || spawn_local(record(panel)))
    };
    let rows = move || {
        panel.routines.with(|state| {
            if state.list.is_empty() {
                return paragraph("hint", t("routines_none"));
            }
            group("stack", state.list.iter().map(|routine| row(panel, state, routine, chooser)).collect())
        })
    };
    let input = view! {
        <input type="file" accept=".csv,.tsv,.txt,.xlsx,.xls,.ods,.docx" hidden=true node_ref=chooser on:change=move |_| chosen() />
    };
    group("stack routines", vec![paragraph("hint", t("routines_hint")), live(record), live(rows), input.into_any()])
}

fn row(panel: Panel, state: &RoutinesState, routine: &Routine, chooser: NodeRef<Input>) -> AnyView {
    // The routine is found when the button is pressed, so that the latest version is acted on.
    let on = |act: fn(Panel, Routine)| {
        let id = routine.id.clone();
        move || {
            change(panel, |state| (state.current, state.is_confirming) = (id.clone(), false));
            if let Some(routine) = panel.routines.with_untracked(|state| state.routine(&id).cloned()) {
                act(panel, routine);
            }
        }
    };
    let mut lines = vec![span("title", routine.name.clone()), span("hint", note(routine))];
    if let Some(due) = state.due.get(&routine.id).filter(|_| routine.enabled) {
        lines.push(span("hint due", tf("routine_next", &[&dom::date_time(*due)])));
    }
    let flip = on(|panel, routine| {
        send(panel, RoutineCommand::Save { routine: Routine { enabled: !routine.enabled, ..routine } });
    });
    let label = tf("routine_switch", &[&routine.name]);
    let head = vec![
        any_button("edit-routine", "entry", None, lines.into_any(), Box::new(on(routines::edit))),
        toggle_button("switch-routine", label, Signal::stored(routine.enabled), Box::new(flip)),
    ];
    let is_current = state.current == routine.id;
    let mut actions = Vec::new();
    if is_current && state.is_confirming {
        let delete = on(|panel, routine| {
            send(panel, RoutineCommand::Delete { id: routine.id });
            dom::focus_soon(".automations h2");
        });
        actions.push(button("confirm-delete", "danger", t("history_delete_confirm"), delete));
        actions.push(button("keep", "", t("history_keep"), on(|_, _| routines::focus_row())));
    } else {
        if routine.enabled {
            actions.push(button("run-routine", "", t("routine_run"), on(run)));
        } else {
            actions.push(span("hint", t("routine_off")));
        }
        if routine.enabled && !routine.parameters.is_empty() {
            let mark = on(|_, _| {});
            actions.push(button("run-rows", "quiet", t("routine_run_rows"), move || {
                mark();
                if let Some(input) = chooser.get_untracked() {
                    input.click();
                }
            }));
        }
        let ask = on(|panel, _| {
            change(panel, |state| state.is_confirming = true);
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

fn run(panel: Panel, routine: Routine) {
    let begin = if routine.parameters.is_empty() { routines::start } else { routines::ask_for_values };
    begin(panel, Startable::from(&routine), Values::new());
}

async fn record(panel: Panel) {
    let Some(tab) = chrome::tabs::active(Some(panel.window)).await else {
        return panel.warn(word("refusal", ErrorCode::NoTab), String::new());
    };
    send(panel, RoutineCommand::Record { tab: tab.id });
    dom::focus_soon(".automations h2");
}

async fn run_rows(panel: Panel, id: String, file: File) {
    if file.size() > MAX_FILE_BYTES as f64 {
        let megabytes = (MAX_FILE_BYTES / (1024 * 1024)).to_string();
        return panel.warn(tf("batch_file_too_large", &[&file.name(), &megabytes]), String::new());
    }
    let Some(file) = dom::read(&file).await else {
        return panel.warn(tf("library_error_unread", &[&file.name()]), String::new());
    };
    routines::batches::begin(panel, id, file);
}
