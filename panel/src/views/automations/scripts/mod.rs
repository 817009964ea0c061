//! The Scripts section: the field that asks a model for one and the list, or the editor while one is open.

mod editor;
mod row;

use crate::dom;
use crate::panel::Panel;
use crate::scripts::{Editor, Writing, change, send};
use crate::views::controls::{aside, button, card, form, group, live, nothing, paragraph, route_failure, text_area};
use crate::words::{t, tf};
use leptos::html::Input;
use leptos::prelude::*;
use protocol::{MAX_SCRIPT_FILE_BYTES, PageScript, ScriptCommand, SyntaxError};
use std::time::Duration;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

/// Chrome has no event for its switch, and a script has no way to report an error.
const SURVEY_EVERY: Duration = Duration::from_secs(1);

pub fn section(panel: Panel) -> AnyView {
    let survey = move || send(panel, ScriptCommand::Survey { tab: None });
    survey();
    let ticked = move || {
        if !document().hidden() {
            survey();
        }
    };
    if let Ok(timer) = set_interval_with_handle(ticked, SURVEY_EVERY) {
        on_cleanup(move || timer.clear());
    }
    let edited = Memo::new(move |_| panel.scripts.with(|state| Some(state.editor.as_ref()?.script.id.clone())));
    let body = live(move || {
        let is_editing = edited.with(Option::is_some);
        untrack(|| if is_editing { editor::editor(panel) } else { overview(panel) })
    });
    group("stack scripts", vec![guidance(panel), body])
}

fn guidance(panel: Panel) -> AnyView {
    let is_off = Memo::new(move |_| panel.scripts.with(|state| state.survey.as_ref().is_some_and(|s| !s.is_allowed)));
    live(move || {
        if !is_off.get() {
            return nothing();
        }
        let show = button("show-switch", "primary", t("scripts_switch_open"), move || {
            send(panel, ScriptCommand::ShowSwitch);
        });
        group(
            "guidance",
            vec![card(t("scripts_switch_title"), vec![paragraph("hint", t("scripts_switch_hint")), show])],
        )
    })
}

fn overview(panel: Panel) -> AnyView {
    let chooser = NodeRef::<Input>::new();
    let chosen = move || {
        let Some(input) = chooser.get_untracked() else { return };
        if let Some(file) = dom::files(input.files()).pop() {
            spawn_local(import(panel, file));
        }
        // Choosing the same file again would otherwise fire no event.
        input.set_value("");
    };
    let choose = move || {
        if let Some(input) = chooser.get_untracked() {
            input.click();
        }
    };
    let tools = vec![
        button("new-script", "", t("scripts_new"), move || spawn_local(begin(panel))),
        button("import-script", "", t("scripts_import"), choose),
        view! { <input type="file" accept=".js,.txt" hidden=true node_ref=chooser on:change=move |_| chosen() /> }
            .into_any(),
    ];
    let imported = Memo::new(move |_| panel.scripts.with(|state| state.imported.clone()));
    let outcome = live(move || match imported.get().as_str() {
        "" => nothing(),
        name => announced(paragraph("good imported", tf("scripts_imported", &[name]))),
    });
    group("stack", vec![script_request(panel), group("actions", tools), outcome, row::list(panel)])
}

fn script_request(panel: Panel) -> AnyView {
    let writing = Memo::new(move |_| panel.scripts.with(|state| state.writing.clone()));
    let request = Memo::new(move |_| panel.scripts.with(|state| state.request.clone()));
    live(move || {
        let error = match writing.get() {
            Writing::Working => return progress(panel, t("scripts_writing"), request.get_untracked()),
            Writing::Mending => return progress(panel, t("scripts_mending"), request.get_untracked()),
            Writing::Failed(failures) => failures.iter().map(route_failure).collect::<Vec<_>>().into_any(),
            Writing::Lost => paragraph("warning", t("scripts_lost")),
            Writing::Idle => nothing(),
        };
        let typed = move |text: String| change(panel, |state| state.request = text);
        let field = text_area("request", t("scripts_request"), request.into(), Some(Box::new(typed)));
        let submit = move || {
            panel.notice.set(None);
            let request = panel.scripts.with_untracked(|state| state.request.clone());
            send(panel, ScriptCommand::Generate { request, tab: None });
        };
        let fields = vec![field, paragraph("hint", t("scripts_request_hint"))];
        group("card commission", vec![form("write-script", t("scripts_write"), fields, Box::new(submit)), error])
    })
}

fn progress(panel: Panel, stage: String, request: String) -> AnyView {
    let stop = button("stop-writing", "", t("scripts_stop"), move || send(panel, ScriptCommand::StopGenerating));
    group("card commission", vec![announced(paragraph("message working", stage)), aside("hint", request), stop])
}

/// A screen reader says it as it appears.
fn announced(content: AnyView) -> AnyView {
    view! { <div role="alert">{content}</div> }.into_any()
}

fn placed(fault: &SyntaxError) -> String {
    match fault.line {
        0 => fault.message.clone(),
        line => tf("scripts_fault_at", &[&line.to_string(), &fault.column.to_string(), &fault.message]),
    }
}

fn unsupported(script: &PageScript) -> AnyView {
    if script.unsupported.is_empty() {
        return nothing();
    }
    let lines = paragraph("detail", script.unsupported.join("\n"));
    group("warning unsupported", vec![paragraph("", t("scripts_unsupported")), lines])
}

/// Opens the editor on a new script for the site of the active tab.
async fn begin(panel: Panel) {
    let address = chrome::tabs::active(Some(panel.window)).await.map(|tab| tab.url).unwrap_or_default();
    let scheme = address.split(':').next().filter(|scheme| scheme.starts_with("http"));
    let matches = scheme.map(|scheme| format!("{scheme}://{}/*", dom::host(&address))).into_iter().collect();
    let script = PageScript { id: chrome::random_id(), enabled: true, matches, ..PageScript::default() };
    change(panel, |state| state.editor = Some(Editor::new(script, None)));
    dom::focus_soon(".script-editor input");
}

async fn import(panel: Panel, file: File) {
    panel.notice.set(None);
    change(panel, |state| state.imported.clear());
    if file.size() > MAX_SCRIPT_FILE_BYTES as f64 {
        let megabytes = (MAX_SCRIPT_FILE_BYTES >> 20).to_string();
        return panel.warn(tf("scripts_too_large", &[&file.name(), &megabytes]), String::new());
    }
    match dom::read(&file).await {
        Some(file) => send(panel, ScriptCommand::Import { file }),
        None => panel.warn(tf("library_error_unread", &[&file.name()]), String::new()),
    }
}
