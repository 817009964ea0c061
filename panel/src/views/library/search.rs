//! The search over the whole library, and its hits.

use super::actions::{self, show};
use super::parts::{Binding, line, region, remark};
use super::rows::{Row, list, more};
use crate::library::{Library, LibraryState, Section};
use crate::routines::RoutinesState;
use crate::store::Store;
use crate::views::controls::{Icon, group, icon};
use crate::words::{t, word};
use crate::workflows::WorkflowsState;
use crate::{dom, routines, workflows};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use protocol::{Command, Hit, HitKind, ScriptCommand, WorkspaceId};

const QUERY: Binding =
    Binding { get: |state| state.query.clone(), set: |library, query| show(library, |state| state.search(query)) };

pub fn search_box(library: Library) -> AnyView {
    let on_key = move |event: &KeyboardEvent| {
        if !library.with_untracked(LibraryState::is_searching) {
            return false;
        }
        match event.key().as_str() {
            "Escape" => (QUERY.set)(library, String::new()),
            "ArrowDown" | "Enter" => dom::focus_soon(".hits .entry"),
            _ => return false,
        }
        true
    };
    let field = line(library, "query", "search", t("library_search"), QUERY);
    region("finder", "search", t("library_title"), vec![icon(Icon::Search), field], Box::new(on_key))
}

pub fn hits(library: Library, routines: Store<RoutinesState>, workflows: Store<WorkflowsState>) -> AnyView {
    let open = Callback::new(move |id: String| open(library, routines, workflows, &id));
    let content = vec![
        outcome(remark(library, "hint", |state| match state.hits.rows.as_deref() {
            Some([]) => t("library_no_hits"),
            Some(_) => String::new(),
            None => t("library_searching"),
        })),
        list(library, move |state| state.hits.shown().iter().map(|hit| row(hit, open)).collect()),
        more(library, |state| state.hits.more.clone()),
    ];
    group("stack hits", content)
}

/// A remark that screen readers announce when it changes.
pub fn outcome(remark: AnyView) -> AnyView {
    view! { <div class="outcome" aria-live="polite">{remark}</div> }.into_any()
}

fn open(library: Library, routines: Store<RoutinesState>, workflows: Store<WorkflowsState>, id: &str) {
    let hit = library.with_untracked(|state| state.hits.shown().iter().find(|hit| hit.id == id).cloned());
    let Some(hit) = hit else { return };
    match (hit.kind, hit.conversation) {
        // A hit has only a part of its memory. The list that the same words find has all of it.
        (HitKind::Memory, _) => show(library, |state| {
            state.memory_query = std::mem::take(&mut state.query);
            (state.section, state.memories, state.awaited) = (Section::Memories, None, Some(hit.id));
        }),
        (HitKind::Workspace, _) => show(library, |state| {
            state.search(String::new());
            state.section = Section::Chats;
            state.choose(WorkspaceId(hit.id));
        }),
        (HitKind::Routine | HitKind::Workflow | HitKind::Script, _) if !library.shell.environment.tasks => {
            library.shell.warn(t("error_needs_extension"), String::new());
        }
        (HitKind::Routine, _) => match routines.with_untracked(|state| state.routine(id).cloned()) {
            Some(routine) => routines::edit(routines, routine),
            None => routines::show(routines, routines::Section::Routines),
        },
        (HitKind::Workflow, _) => {
            routines::show(routines, routines::Section::Workflows);
            // A workflow that is half written is not to be replaced.
            let found = workflows.with_untracked(|state| {
                state.list.iter().find(|workflow| workflow.id == id && state.draft.is_none()).cloned()
            });
            found.inspect(|workflow| workflows::edit(workflows, workflow));
        }
        (HitKind::Script, _) => {
            routines::show(routines, routines::Section::Scripts);
            library.shell.send(Command::Scripts(ScriptCommand::Open { id: hit.id }));
        }
        (_, Some(conversation)) => library.shell.open(conversation, hit.entry),
        (_, None) => actions::open(library, id),
    }
}

fn row(hit: &Hit, open: Callback<String>) -> Row {
    Row {
        id: hit.id.clone(),
        title: hit.title.clone(),
        excerpt: hit.snippet.clone(),
        note: word("hit", hit.kind),
        at: Some(hit.at).filter(|at| *at > 0),
        open: Some(open),
        ..Row::default()
    }
}
