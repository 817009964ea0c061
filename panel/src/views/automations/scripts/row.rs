//! The list of scripts, those for the active tab first.

use super::{placed, unsupported};
use crate::dom;
use crate::scripts::{ScriptsState, send};
use crate::store::Store;
use crate::views::controls::{
    Icon, any_button, aside, button, group, icon_button, live, nothing, paragraph, span, toggle_button,
};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{PageScript, ScriptCommand, ScriptSurvey};

/// All that a row shows, so that it is drawn again only when that changes.
#[derive(Clone, PartialEq)]
struct Row {
    script: PageScript,
    applies: bool,
    has_run: bool,
    thrown: Vec<String>,
    is_confirming_delete: bool,
}

pub fn list(scripts: Store<ScriptsState>) -> AnyView {
    let order = Memo::new(move |_| {
        scripts.with(|state| {
            let ids = state.list.iter().map(|script| script.id.clone());
            let is_here = |id: &String| state.survey.as_ref().is_some_and(|survey| survey.applying.contains(id));
            ids.partition::<Vec<String>, _>(is_here)
        })
    });
    let rows = live(move || {
        let (here, elsewhere) = order.get();
        if here.is_empty() && elsewhere.is_empty() {
            return paragraph("hint", t("scripts_none"));
        }
        let part = |class: &'static str, title: String, ids: Vec<String>| {
            if ids.is_empty() {
                return nothing();
            }
            let rows = ids.into_iter().map(|id| followed(scripts, id));
            group(class, [paragraph("eyebrow", title)].into_iter().chain(rows).collect())
        };
        let here = part("stack here", t("scripts_here"), here);
        group("stack", vec![here, part("stack elsewhere", t("scripts_elsewhere"), elsewhere)])
    });
    let remark = Memo::new(move |_| scripts.with(|state| state.survey.as_ref().map(about_page)));
    group("stack", vec![live(move || aside("warning page", remark.get().unwrap_or_default())), rows])
}

fn about_page(survey: &ScriptSurvey) -> String {
    if survey.is_blocked {
        return t("scripts_blocked");
    }
    let unowned = survey.thrown.iter().find(|(id, _)| id.is_empty());
    unowned.map(|(_, fault)| tf("scripts_unowned", &[&fault.message])).unwrap_or_default()
}

fn followed(scripts: Store<ScriptsState>, id: String) -> AnyView {
    let shown = Memo::new(move |_| scripts.with(|state| row_of(state, &id)));
    live(move || shown.try_get().flatten().map_or_else(nothing, |shown| row(scripts, shown)))
}

fn row_of(state: &ScriptsState, id: &String) -> Option<Row> {
    let unknown = ScriptSurvey::default();
    let survey = state.survey.as_ref().unwrap_or(&unknown);
    Some(Row {
        script: state.list.iter().find(|script| script.id == *id)?.clone(),
        applies: survey.applying.contains(id),
        has_run: survey.ran.contains(id),
        thrown: survey.thrown.iter().filter(|(owner, _)| owner == id).map(|(_, fault)| placed(fault)).collect(),
        is_confirming_delete: state.doomed == *id,
    })
}

fn row(scripts: Store<ScriptsState>, Row { script, applies, has_run, thrown, is_confirming_delete }: Row) -> AnyView {
    let on = |command: fn(String) -> ScriptCommand| {
        let id = script.id.clone();
        move || {
            scripts.shell.notice.set(None);
            scripts.update(|state| state.imported.clear());
            send(scripts, command(id.clone()));
        }
    };
    let doom = |id: String, focus: &'static str| {
        move || {
            scripts.update(|state| state.doomed.clone_from(&id));
            dom::focus_soon(focus);
        }
    };
    let open = on(|id| ScriptCommand::Open { id });
    let places = match script.matches.as_slice() {
        [] => t("scripts_no_address"),
        [only] => only.clone(),
        [first, rest @ ..] => tf("scripts_more_addresses", &[first, &rest.len().to_string()]),
    };
    let note = format!("{} · {places}", word("script_type", script.script_type));
    let lines = vec![span("title", script.name.clone()), span("hint", note)];
    let mut head = vec![any_button("edit-script", "entry", None, lines.into_any(), Box::new(open.clone()))];
    let mut actions = Vec::new();
    if !script.needs_review {
        let flip = match script.enabled {
            true => on(|id| ScriptCommand::Toggle { id, enabled: false }),
            false => on(|id| ScriptCommand::Toggle { id, enabled: true }),
        };
        let label = tf("scripts_toggle", &[&script.name]);
        head.push(toggle_button("switch-script", label, Signal::stored(script.enabled), Box::new(flip)));
    }
    if is_confirming_delete {
        let delete = on(|id| ScriptCommand::Delete { id });
        actions.push(button("confirm-delete", "danger", t("history_delete_confirm"), move || {
            delete();
            dom::focus_soon(".automations h2");
        }));
        actions.push(button("keep", "", t("history_keep"), doom(String::new(), ".automations h2")));
    } else {
        if script.needs_review {
            actions.push(button("review-script", "", t("scripts_review"), open));
        } else if !script.enabled {
            actions.push(span("hint", t("scripts_off")));
        } else if applies {
            actions.push(button("run-script", "", t("scripts_run"), on(|id| ScriptCommand::Run { id, tab: None })));
        }
        if has_run && thrown.is_empty() {
            actions.push(span("good ran", t("scripts_ran")));
        }
        let export = on(|id| ScriptCommand::Export { id });
        actions.push(icon_button("export-script", Icon::Download, tf("scripts_export", &[&script.name]), export));
        let ask = doom(script.id.clone(), ".script [data-do=keep]");
        actions.push(icon_button("delete", Icon::Trash, tf("delete_named", &[&script.name]), ask));
    }
    let thrown = match thrown.is_empty() {
        true => nothing(),
        false => group("thrown", vec![paragraph("", t("scripts_threw")), paragraph("detail", thrown.join("\n"))]),
    };
    group("script", vec![group("spread", head), unsupported(&script), thrown, group("actions", actions)])
}
