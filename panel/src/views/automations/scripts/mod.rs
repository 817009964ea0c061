//! The Scripts section: the field that asks a model for one and the list, or the editor while one is open.

mod editor;
mod row;

use crate::dom;
use crate::scripts::{Editor, ScriptsState, Writing, send};
use crate::store::Store;
use crate::views::controls::{
    aside, button, card, form, group, live, nothing, one_file_input, paragraph, route_failure, text_area,
};
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{MAX_SCRIPT_FILE_BYTES, PageScript, ScriptCommand, SyntaxError};
use std::time::Duration;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

/// Chrome has no event for its switch, and a script has no way to report an error.
const SURVEY_EVERY: Duration = Duration::from_secs(1);

pub fn section(scripts: Store<ScriptsState>) -> AnyView {
    let survey = move || send(scripts, ScriptCommand::Survey { tab: None });
    survey();
    let ticked = move || {
        if !document().hidden() {
            survey();
        }
    };
    if let Ok(timer) = set_interval_with_handle(ticked, SURVEY_EVERY) {
        on_cleanup(move || timer.clear());
    }
    let edited = scripts.select(|state| Some(state.editor.as_ref()?.script.id.clone()));
    let body = live(move || {
        let is_editing = edited.with(Option::is_some);
        untrack(|| if is_editing { editor::editor(scripts) } else { overview(scripts) })
    });
    group("stack scripts", vec![guidance(scripts), body])
}

fn guidance(scripts: Store<ScriptsState>) -> AnyView {
    let is_off = scripts.select(|state| state.survey.as_ref().is_some_and(|s| !s.is_allowed));
    live(move || {
        if !is_off.get() {
            return nothing();
        }
        let show = button("show-switch", "primary", t("scripts_switch_open"), move || {
            send(scripts, ScriptCommand::ShowSwitch);
        });
        group(
            "guidance",
            vec![card(t("scripts_switch_title"), vec![paragraph("hint", t("scripts_switch_hint")), show])],
        )
    })
}

fn overview(scripts: Store<ScriptsState>) -> AnyView {
    let (input, choose) = one_file_input(".js,.txt", move |file| spawn_local(import(scripts, file)));
    let tools = vec![
        button("new-script", "", t("scripts_new"), move || spawn_local(begin(scripts))),
        button("import-script", "", t("scripts_import"), move || choose.run(())),
        input,
    ];
    let imported = scripts.select(|state| state.imported.clone());
    let outcome = live(move || match imported.get().as_str() {
        "" => nothing(),
        name => announced(paragraph("good imported", tf("scripts_imported", &[name]))),
    });
    group("stack", vec![script_request(scripts), group("actions", tools), outcome, row::list(scripts)])
}

fn script_request(scripts: Store<ScriptsState>) -> AnyView {
    let writing = scripts.select(|state| state.writing.clone());
    let request = scripts.select(|state| state.request.clone());
    live(move || {
        let error = match writing.get() {
            Writing::Working => return progress(scripts, t("scripts_writing"), request.get_untracked()),
            Writing::Mending => return progress(scripts, t("scripts_mending"), request.get_untracked()),
            Writing::Failed(failures) => failures.iter().map(route_failure).collect::<Vec<_>>().into_any(),
            Writing::Lost => paragraph("warning", t("scripts_lost")),
            Writing::Idle => nothing(),
        };
        let typed = move |text: String| scripts.update(|state| state.request = text);
        let field = text_area("request", t("scripts_request"), request.into(), Some(Box::new(typed)));
        let submit = move || {
            scripts.shell.notice.set(None);
            let request = scripts.with_untracked(|state| state.request.clone());
            send(scripts, ScriptCommand::Generate { request, tab: None });
        };
        let fields = vec![field, paragraph("hint", t("scripts_request_hint"))];
        group("card commission", vec![form("write-script", t("scripts_write"), fields, Box::new(submit)), error])
    })
}

fn progress(scripts: Store<ScriptsState>, stage: String, request: String) -> AnyView {
    let stop = button("stop-writing", "", t("scripts_stop"), move || send(scripts, ScriptCommand::StopGenerating));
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
async fn begin(scripts: Store<ScriptsState>) {
    let address = chrome::tabs::active(Some(scripts.shell.window)).await.map(|tab| tab.url).unwrap_or_default();
    let scheme = address.split(':').next().filter(|scheme| scheme.starts_with("http"));
    let matches = scheme.map(|scheme| format!("{scheme}://{}/*", dom::host(&address))).into_iter().collect();
    let script = PageScript { id: chrome::random_id(), enabled: true, matches, ..PageScript::default() };
    scripts.update(|state| state.editor = Some(Editor::new(script, None)));
    dom::focus_soon(".script-editor input");
}

async fn import(scripts: Store<ScriptsState>, file: File) {
    scripts.shell.notice.set(None);
    scripts.update(|state| state.imported.clear());
    if file.size() > MAX_SCRIPT_FILE_BYTES as f64 {
        let megabytes = (MAX_SCRIPT_FILE_BYTES >> 20).to_string();
        return scripts.shell.warn(tf("scripts_too_large", &[&file.name(), &megabytes]), String::new());
    }
    match dom::read(&file).await {
        Some(file) => send(scripts, ScriptCommand::Import { file }),
        None => scripts.shell.warn(tf("library_error_unread", &[&file.name()]), String::new()),
    }
}
