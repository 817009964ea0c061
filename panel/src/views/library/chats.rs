//! The Chats section: a domain's tree, the chosen workspace's conversations, and dragging between them.

use super::actions::{self, show};
use super::parts::{Binding, heading, phrase, picks, piece, pieces, remark, variant};
use super::rows::{Row, list, more};
use super::{focus, tree, workspaces};
use crate::library::{Library, LibraryState};
use crate::views::controls::{button, group, name_of, variants};
use crate::words::{t, word};
use leptos::ev::{DragEvent, FocusEvent, MouseEvent};
use leptos::prelude::*;
use protocol::{ConversationSummary, Domain, Place, RunState, Workspace, WorkspaceId};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event};

/// Marks where a drop would land.
const OVER: &str = "data-over";

const DOMAIN: Binding = Binding {
    get: |state| name_of(state.domain()),
    set: |library, name| show(library, |state| state.choose(variant::<Domain>(&name).general())),
};

pub fn chats(library: Library) -> AnyView {
    let content = vec![
        picks(library, "chips", "domain", t("library_domains"), variants::<Domain>("domain"), DOMAIN),
        workspaces::workspaces(library),
        pieces(library, move |state| {
            let Some(workspace) = state.workspace(&state.chosen.0).cloned() else { return Vec::new() };
            let key = format!("{} {} {}", workspace.id, name_of(workspace.color), workspace.name);
            vec![piece(key, move || chosen(library, workspace))]
        }),
        remark(library, "hint", |state| match state.conversations.rows.as_deref() {
            Some([]) => t("library_no_chats"),
            Some(_) => String::new(),
            None => t("loading"),
        }),
        list(library, |state| state.conversations.shown().iter().map(row).collect()),
        more(library, |state| state.conversations.more.clone()),
    ];
    let clicked = move |event: MouseEvent| {
        if let Some(target) = target(&event) {
            workspaces::click(library, &target);
        }
    };
    let focused = move |event: FocusEvent| {
        if let Some(id) = target(&event).as_ref().and_then(workspaces::row_of) {
            workspaces::point_at(library, id);
        }
    };
    let right_clicked = move |event: MouseEvent| {
        if let Some(id) = row_id(&event) {
            event.prevent_default();
            actions::open_menu(library, &id, false);
        }
    };
    let started = move |event: DragEvent| start_drag(library, &event);
    let hovered = move |event: DragEvent| hover(library, &event);
    let dropped = move |event: DragEvent| land(library, &event);
    let left = move |_: DragEvent| highlight(None);
    let ended = move |_: DragEvent| end_drag(library);
    view! {
        <div
            class="stack"
            on:click=clicked
            on:focusin=focused
            on:contextmenu=right_clicked
            on:dragstart=started
            on:dragenter=hovered
            on:dragover=hovered
            on:dragleave=left
            on:drop=dropped
            on:dragend=ended
        >
            {content}
        </div>
    }
    .into_any()
}

/// The chosen workspace's name, and the ways to start a chat in it.
fn chosen(library: Library, workspace: Workspace) -> AnyView {
    let start = |action: &'static str, label: String, temporary: bool| {
        let place = Place { workspace: workspace.id.clone(), temporary };
        button(action, "quiet", label, move || library.shell.begin(place.clone()))
    };
    let is_search = workspace.domain == Domain::Search;
    let mut buttons = vec![start("new-here", t("library_new_chat"), is_search)];
    if !is_search {
        buttons.push(start("quick-chat", t("library_quick_chat"), true));
    }
    let mut content = vec![heading(phrase("name", Some(workspace.color), workspace.name), buttons)];
    if is_search {
        content.push(phrase("hint", None, t("library_search_temporary")));
    }
    group("chosen", content)
}

fn row(summary: &ConversationSummary) -> Row {
    Row {
        id: summary.id.0.clone(),
        title: summary.title.clone(),
        note: if summary.state == RunState::Done { String::new() } else { word("state", summary.state) },
        at: Some(summary.updated_at),
        has_menu: true,
        can_delete: true,
        can_drag: true,
        ..Row::default()
    }
}

fn target(event: &Event) -> Option<Element> {
    event.target()?.dyn_into().ok()
}

fn row_id(event: &Event) -> Option<String> {
    focus::inherited(&target(event)?, "data-id")
}

fn start_drag(library: Library, event: &DragEvent) {
    let id = row_id(event);
    if let (Some(id), Some(transfer)) = (&id, event.data_transfer()) {
        transfer.set_effect_allowed("move");
        // Some browsers start no drag without data. A type of our own keeps it out of pages and text fields.
        let _ = transfer.set_data("application/x-shannon", id);
    }
    library.update(|state| state.dragged = id);
}

fn hover(library: Library, event: &DragEvent) {
    let area = drop_target(library, event).map(|(area, ..)| area);
    if area.is_some() {
        event.prevent_default();
    }
    highlight(area);
}

fn land(library: Library, event: &DragEvent) {
    if let Some((_, id, home)) = drop_target(library, event) {
        event.prevent_default();
        actions::move_to(library, &id, home);
    }
    end_drag(library);
}

fn end_drag(library: Library) {
    highlight(None);
    library.update(|state| state.dragged = None);
}

/// The area under the pointer, the dragged item's id and its new parent, if it may move there. The part of the tree's
/// card that is not a row stands for the top level.
fn drop_target(library: Library, event: &Event) -> Option<(Element, String, Option<WorkspaceId>)> {
    let area = focus::closest(&target(event)?, "[role=treeitem], .workspaces")?;
    let home = area.get_attribute("data-id").map(WorkspaceId);
    let id = library.with_untracked(|state: &LibraryState| {
        let id = state.dragged.clone()?;
        let homes = tree::homes(&state.overview.workspaces, &state.item(&id)?);
        homes.into_iter().any(|legal| legal.map(|workspace| &workspace.id) == home.as_ref()).then_some(id)
    })?;
    Some((area, id, home))
}

fn highlight(area: Option<Element>) {
    if let Some(old) = focus::find(&format!("[{OVER}]")) {
        let _ = old.remove_attribute(OVER);
    }
    if let Some(area) = area {
        let _ = area.set_attribute(OVER, "");
    }
}
