//! The form that edits a script. It is also where the user reads a model's code and agrees to it.

use super::{announced, placed, unsupported};
use crate::dom;
use crate::scripts::{Editor, ScriptsState, send};
use crate::store::Store;
use crate::views::controls::{aside, button, choice, group, live, name_of, nothing, paragraph, text_area, variants};
use crate::words::{t, word};
use leptos::prelude::*;
use protocol::{PageScript, RunAt, ScriptCommand, ScriptType, VariantArray};

pub fn editor(scripts: Store<ScriptsState>) -> AnyView {
    let Some(Editor { script, .. }) = scripts.with_untracked(|state| state.editor.clone()) else {
        return nothing();
    };
    let area = |name: &'static str, label: String, get: fn(&Editor) -> String, set: fn(&mut Editor, String)| {
        let typed = move |text: String| write(scripts, set, text);
        text_area(name, label, read(scripts, get).into(), Some(Box::new(typed)))
    };
    let name = read(scripts, |editor| editor.script.name.clone());
    let shown = move || name.try_get().unwrap_or_default();
    let named = move |event: web_sys::Event| {
        write(scripts, |editor, name| editor.script.name = name, event_target_value(&event))
    };
    let name = view! {
        <label class="field">
            <span>{t("library_name")}</span>
            <input type="text" name="name" autocomplete="off" prop:value=shown on:input=named />
        </label>
    };
    let fault = read(scripts, |editor| editor.fault.as_ref().map(placed).unwrap_or_default());
    let fault = live(move || match fault.try_get().unwrap_or_default() {
        fault if fault.is_empty() => nothing(),
        fault => {
            announced(group("thrown syntax", vec![paragraph("", t("scripts_unparsed")), paragraph("detail", fault)]))
        }
    });
    let mut moments = variants::<RunAt>("script_run_at");
    moments.push((name_of(ScriptType::OnDemand), word("script_type", ScriptType::OnDemand)));
    let chosen = move |name: String| write(scripts, set_moment, name);

    let (title, caution) = match script.needs_review {
        true => (t("scripts_review_title"), t("scripts_review_hint")),
        false => (t("scripts_edit_title"), String::new()),
    };
    let content = vec![
        view! { <h3 tabindex="-1">{title}</h3> }.into_any(),
        aside("warning", caution),
        name.into_any(),
        aside("hint", script.description.clone()),
        unsupported(&script),
        area("matches", t("scripts_matches"), |editor| editor.matches.clone(), |editor, text| editor.matches = text),
        area(
            "excludes",
            t("scripts_excludes"),
            |editor| editor.excludes.clone(),
            |editor, text| editor.excludes = text,
        ),
        paragraph("hint", t("scripts_patterns_hint")),
        choice("moment", t("scripts_moment"), moments, read(scripts, moment), Box::new(chosen)),
        area("code", t("scripts_code"), |editor| editor.script.code.clone(), |editor, text| editor.script.code = text),
        fault,
        group("actions", buttons(scripts, &script)),
    ];
    group(if script.needs_review { "card script-editor review" } else { "card script-editor" }, content)
}

/// There is no `<form>`, so that Enter in a field cannot agree to code.
fn buttons(scripts: Store<ScriptsState>, script: &PageScript) -> Vec<AnyView> {
    let close = move || {
        scripts.shell.notice.set(None);
        scripts.update(|state| state.editor = None);
        dom::focus_soon(".automations h2");
    };
    if !script.needs_review {
        return vec![
            button("save-script", "primary", t("save"), move || save(scripts)),
            button("close-script", "", t("library_cancel"), close),
        ];
    }
    let id = script.id.clone();
    let discard = move || {
        send(scripts, ScriptCommand::Delete { id: id.clone() });
        close();
    };
    vec![
        button("agree-script", "primary", t("scripts_agree"), move || save(scripts)),
        button("close-script", "", t("scripts_later"), close),
        button("discard-script", "", t("scripts_discard"), discard),
    ]
}

fn save(scripts: Store<ScriptsState>) {
    let Some(editor) = scripts.with_untracked(|state| state.editor.clone()) else { return };
    let patterns = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    let script = PageScript {
        enabled: editor.script.enabled || editor.script.needs_review,
        matches: patterns(&editor.matches),
        excludes: patterns(&editor.excludes),
        ..editor.script
    };
    scripts.shell.notice.set(None);
    write(scripts, |editor, _| editor.fault = None, String::new());
    send(scripts, ScriptCommand::Save { script: Box::new(script) });
}

fn moment(Editor { script, .. }: &Editor) -> String {
    if script.script_type == ScriptType::OnDemand { name_of(script.script_type) } else { name_of(script.run_at) }
}

fn set_moment(Editor { script, .. }: &mut Editor, name: String) {
    let run_at = RunAt::VARIANTS.iter().copied().find(|run_at| name_of(*run_at) == name);
    script.script_type = if run_at.is_some() { ScriptType::OnLoad } else { ScriptType::OnDemand };
    script.run_at = run_at.unwrap_or_default();
}

fn read(scripts: Store<ScriptsState>, get: fn(&Editor) -> String) -> Memo<String> {
    Memo::new(move |_| scripts.with(|state| state.editor.as_ref().map(get).unwrap_or_default()))
}

fn write(scripts: Store<ScriptsState>, set: fn(&mut Editor, String), text: String) {
    scripts.update(|state| {
        if let Some(editor) = &mut state.editor {
            set(editor, text);
        }
    });
}
