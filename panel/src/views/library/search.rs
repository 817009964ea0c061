//! The search over the whole library, and its hits.

use super::actions::{self, show};
use super::parts::{Binding, line, region, remark};
use super::rows::{Row, list, more};
use crate::library::{LibraryState, Section};
use crate::panel::Panel;
use crate::views::controls::{Icon, group, icon};
use crate::words::{t, word};
use crate::{dom, routines, workflows};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use protocol::{Command, Hit, HitKind, ScriptCommand, WorkspaceId};

const QUERY: Binding =
    Binding { get: |state| state.query.clone(), set: |panel, query| show(panel, |state| state.search(query)) };

pub fn search_box(panel: Panel) -> AnyView {
    let on_key = move |event: &KeyboardEvent| {
        if !panel.library.with_untracked(LibraryState::is_searching) {
            return false;
        }
        match event.key().as_str() {
            "Escape" => (QUERY.set)(panel, String::new()),
            "ArrowDown" | "Enter" => dom::focus_soon(".hits .entry"),
            _ => return false,
        }
        true
    };
    let field = line(panel, "query", "search", t("library_search"), QUERY);
    region("finder", "search", t("library_title"), vec![icon(Icon::Search), field], Box::new(on_key))
}

pub fn hits(panel: Panel) -> AnyView {
    let content = vec![
        outcome(remark(panel, "hint", |state| match state.hits.rows.as_deref() {
            Some([]) => t("library_no_hits"),
            Some(_) => String::new(),
            None => t("library_searching"),
        })),
        list(panel, |_, state| state.hits.shown().iter().map(row).collect()),
        more(panel, |state| state.hits.more.clone()),
    ];
    group("stack hits", content)
}

/// A remark that screen readers announce when it changes.
pub fn outcome(remark: AnyView) -> AnyView {
    view! { <div class="outcome" aria-live="polite">{remark}</div> }.into_any()
}

pub fn open(panel: Panel, id: &str) {
    let hit = panel.library.with_untracked(|state| state.hits.shown().iter().find(|hit| hit.id == id).cloned());
    let Some(hit) = hit else { return };
    match (hit.kind, hit.conversation) {
        // A hit has only a part of its memory. The list that the same words find has all of it.
        (HitKind::Memory, _) => show(panel, |state| {
            state.memory_query = std::mem::take(&mut state.query);
            (state.section, state.memories, state.awaited) = (Section::Memories, None, Some(hit.id));
        }),
        (HitKind::Workspace, _) => show(panel, |state| {
            state.search(String::new());
            state.section = Section::Chats;
            state.choose(WorkspaceId(hit.id));
        }),
        (HitKind::Routine | HitKind::Workflow | HitKind::Script, _) if !panel.environment.tasks => {
            panel.warn(t("error_needs_extension"), String::new());
        }
        (HitKind::Routine, _) => match panel.routines.with_untracked(|state| state.routine(id).cloned()) {
            Some(routine) => routines::edit(panel, routine),
            None => routines::show(panel, routines::Section::Routines),
        },
        // A workflow that is half written is not to be replaced.
        (HitKind::Workflow, _) => match panel.workflows.with_untracked(|state| {
            state.list.iter().find(|workflow| workflow.id == id && state.draft.is_none()).cloned()
        }) {
            Some(workflow) => workflows::edit(panel, &workflow),
            None => routines::show(panel, routines::Section::Workflows),
        },
        (HitKind::Script, _) => {
            routines::show(panel, routines::Section::Scripts);
            panel.send(Command::Scripts(ScriptCommand::Open { id: hit.id }));
        }
        (_, Some(conversation)) => panel.open(conversation, hit.entry),
        (_, None) => actions::open(panel, id),
    }
}

fn row(hit: &Hit) -> Row {
    Row {
        id: hit.id.clone(),
        title: hit.title.clone(),
        excerpt: hit.snippet.clone(),
        note: word("hit", hit.kind),
        at: Some(hit.at).filter(|at| *at > 0),
        is_hit: true,
        ..Row::default()
    }
}
