//! The Chats section: a domain's tree, the chosen workspace's conversations, and dragging between them.

use super::actions::{self, change, show};
use super::parts::{Binding, heading, phrase, picks, piece, pieces, remark, variant};
use super::rows::{Row, list, more};
use super::{focus, tree, workspaces};
use crate::library::LibraryState;
use crate::panel::Panel;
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
    set: |panel, name| show(panel, |state| state.choose(variant::<Domain>(&name).general())),
};

pub fn chats(panel: Panel) -> AnyView {
    let content = vec![
        picks(panel, "chips", "domain", t("library_domains"), variants::<Domain>("domain"), DOMAIN),
        workspaces::workspaces(panel),
        pieces(panel, move |state| {
            let Some(workspace) = state.workspace(&state.chosen.0).cloned() else { return Vec::new() };
            let key = format!("{} {} {}", workspace.id, name_of(workspace.color), workspace.name);
            vec![piece(key, move || chosen(panel, workspace))]
        }),
        remark(panel, "hint", |state| match state.conversations.rows.as_deref() {
            Some([]) => t("library_no_chats"),
            Some(_) => String::new(),
            None => t("loading"),
        }),
        list(panel, |_, state| state.conversations.shown().iter().map(row).collect()),
        more(panel, |state| state.conversations.more.clone()),
    ];
    let clicked = move |event: MouseEvent| {
        if let Some(target) = target(&event) {
            workspaces::click(panel, &target);
        }
    };
    let focused = move |event: FocusEvent| {
        if let Some(id) = target(&event).as_ref().and_then(workspaces::row_of) {
            workspaces::point_at(panel, id);
        }
    };
    let right_clicked = move |event: MouseEvent| {
        if let Some(id) = row_id(&event) {
            event.prevent_default();
            actions::open_menu(panel, &id, false);
        }
    };
    let started = move |event: DragEvent| start_drag(panel, &event);
    let hovered = move |event: DragEvent| hover(panel, &event);
    let dropped = move |event: DragEvent| land(panel, &event);
    let left = move |_: DragEvent| highlight(None);
    let ended = move |_: DragEvent| end_drag(panel);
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
fn chosen(panel: Panel, workspace: Workspace) -> AnyView {
    let start = |action: &'static str, label: String, temporary: bool| {
        let place = Place { workspace: workspace.id.clone(), temporary };
        button(action, "quiet", label, move || panel.begin(place.clone()))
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

fn start_drag(panel: Panel, event: &DragEvent) {
    let id = row_id(event);
    if let (Some(id), Some(transfer)) = (&id, event.data_transfer()) {
        transfer.set_effect_allowed("move");
        // Some browsers start no drag without data. A type of our own keeps it out of pages and text fields.
        let _ = transfer.set_data("application/x-shannon", id);
    }
    change(panel, |state| state.dragged = id);
}

fn hover(panel: Panel, event: &DragEvent) {
    let area = drop_target(panel, event).map(|(area, ..)| area);
    if area.is_some() {
        event.prevent_default();
    }
    highlight(area);
}

fn land(panel: Panel, event: &DragEvent) {
    if let Some((_, id, home)) = drop_target(panel, event) {
        event.prevent_default();
        actions::move_to(panel, &id, home);
    }
    end_drag(panel);
}

fn end_drag(panel: Panel) {
    highlight(None);
    change(panel, |state| state.dragged = None);
}

/// The area under the pointer, the dragged item's id and its new parent, if it may move there. The part of the tree's
/// card that is not a row stands for the top level.
fn drop_target(panel: Panel, event: &Event) -> Option<(Element, String, Option<WorkspaceId>)> {
    let area = focus::closest(&target(event)?, "[role=treeitem], .workspaces")?;
    let home = area.get_attribute("data-id").map(WorkspaceId);
    let id = panel.library.with_untracked(|state: &LibraryState| {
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
