//! A domain's workspaces as an ARIA tree of flat rows, and the bars that undo a deletion.

use super::actions::{self, send};
use super::focus;
use super::parts::{Piece, heading, phrase, piece, pieces, region};
use super::tree::{self, Row, Step, Typing};
use crate::dom;
use crate::library::{Deletion, Item, Library, LibraryState};
use crate::views::controls::{Icon, button, group, icon, icon_button, name_of};
use crate::words::{t, tf};
use leptos::ev::KeyboardEvent;
use leptos::html;
use leptos::prelude::*;
use protocol::{LibraryCommand, Workspace, WorkspaceId};
use std::cell::RefCell;
use web_sys::Element;

/// An attribute that changes without its row being drawn again, which would drop the focus between two keys.
type LiveAttribute = Box<dyn Fn() -> Option<&'static str> + Send>;

pub fn workspaces(library: Library) -> AnyView {
    let stop = Memo::new(move |_| {
        library.with(|state| {
            let rows = visible(state);
            rows.get(tree::stop(&rows, &state.cursor)).map(|row| row.workspace.id.0.clone()).unwrap_or_default()
        })
    });
    let rows = pieces(library, move |state| visible(state).into_iter().map(|row| branch(library, row, stop)).collect());
    let typing = RefCell::new(Typing::default());
    let on_key = move |event: &KeyboardEvent| press(library, event, &mut typing.borrow_mut()).is_some();
    let add = icon_button("add-workspace", Icon::New, t("library_new_workspace"), move || add(library, None));
    let content = vec![
        heading(t("library_workspaces").into_any(), vec![add]),
        region("tree", "tree", t("library_workspaces"), vec![rows], Box::new(on_key)),
    ];
    group("workspaces", content)
}

/// Opens the form for a new workspace. One inside another starts with its parent's colour.
pub fn add(library: Library, parent: Option<&Workspace>) {
    let mut workspace = Workspace { domain: library.with_untracked(LibraryState::domain), ..Workspace::default() };
    if let Some(parent) = parent {
        actions::expand(library, &parent.id.0, true);
        (workspace.parent, workspace.color) = (Some(parent.id.clone()), parent.color);
    }
    actions::edit(library, Item::Workspace(workspace));
}

/// The id of the tree's row that an element is in.
pub fn row_of(element: &Element) -> Option<String> {
    focus::closest(element, "[role=treeitem]")?.get_attribute("data-id")
}

/// Acts on a click, if it was in a row of the tree.
pub fn click(library: Library, target: &Element) {
    let Some(id) = row_of(target) else { return };
    let Some(Item::Workspace(workspace)) = actions::item(library, &id) else { return };
    point_at(library, id.clone());
    if focus::closest(target, "[aria-expanded] > .twist").is_some() {
        actions::expand(library, &id, !workspace.expanded);
    } else if focus::closest(target, ".dots").is_some() {
        actions::open_menu(library, &id, false);
    } else {
        actions::open(library, &id);
    }
}

pub fn point_at(library: Library, id: String) {
    library.update(|state| state.cursor = WorkspaceId(id));
}

pub fn undo_bars(library: Library) -> AnyView {
    let bar = move |Deletion { id, name, serial }: Deletion| {
        let dismiss = move || actions::forget_deletion(library, serial);
        let undo = move || {
            dismiss();
            library.update(|state| state.awaited = Some(id.0.clone()));
            send(library, LibraryCommand::RestoreWorkspace { id: id.clone() });
        };
        let text = tf("library_deleted", &[&name]);
        let content = vec![
            phrase("what", None, text.clone()),
            button("undo", "quiet", t("library_undo"), undo),
            icon_button("dismiss-undo", Icon::Close, t("dismiss"), dismiss),
        ];
        region("undo", "group", text, content, Box::new(|_| false))
    };
    pieces(library, move |state| {
        state.undoable().cloned().map(|deletion| piece(deletion.serial.to_string(), move || bar(deletion))).collect()
    })
}

fn visible(state: &LibraryState) -> Vec<Row<'_>> {
    tree::rows(&state.overview.workspaces, state.domain())
}

fn press(library: Library, event: &KeyboardEvent, typing: &mut Typing) -> Option<()> {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let (step, workspace) = library.with_untracked(|state| {
        let rows = visible(state);
        let at = tree::stop(&rows, &state.cursor);
        let step = tree::step(&rows, at, &event.key(), event.shift_key(), typing, event.time_stamp())?;
        let index = if let Step::Go(index) = step { index } else { at };
        Some((step, rows.get(index)?.workspace.clone()))
    })?;
    let id = workspace.id.0.clone();
    match step {
        Step::Go(_) => {
            point_at(library, id);
            dom::focus_soon("[role=treeitem][tabindex='0']");
        }
        Step::Expand(expanded) => actions::expand(library, &id, expanded),
        Step::Choose => actions::open(library, &id),
        Step::Rename => actions::edit(library, Item::Workspace(workspace)),
        Step::Delete => actions::delete(library, &id),
        Step::Menu => actions::open_menu(library, &id, false),
    }
    Some(())
}

fn branch(library: Library, row: Row, stop: Memo<String>) -> Piece {
    let Row { level, position, siblings, has_children, .. } = row;
    let Workspace { id: WorkspaceId(id), name, color, .. } = row.workspace.clone();
    let draggable = word_for(!tree::is_general(row.workspace));
    let key = format!("{id} {level} {position} {siblings} {has_children} {} {name}", name_of(color));
    piece(key, move || {
        let own = id.clone();
        let expanded: LiveAttribute = Box::new(move || {
            let is_expanded = |state: &LibraryState| state.workspace(&own).is_some_and(|workspace| workspace.expanded);
            has_children.then(|| word_for(library.with(is_expanded)))
        });
        let own = id.clone();
        let selected: LiveAttribute = Box::new(move || Some(word_for(library.with(|state| state.chosen.0 == own))));
        let own = id.clone();
        let tab_index: LiveAttribute = Box::new(move || stop.try_with(|stop| if *stop == own { "0" } else { "-1" }));
        let content = vec![
            group("twist", vec![icon(Icon::Chevron)]),
            phrase("name", Some(color), name),
            group("dots", vec![icon(Icon::More)]),
        ];
        // The `view!` macro does not know `aria-level`.
        html::div()
            .attr("role", "treeitem")
            .attr("data-id", id)
            .attr("draggable", draggable)
            .attr("aria-level", level.to_string())
            .attr("aria-posinset", position.to_string())
            .attr("aria-setsize", siblings.to_string())
            .attr("aria-expanded", expanded)
            .attr("aria-selected", selected)
            .attr("tabindex", tab_index)
            .child(content)
            .into_any()
    })
}

fn word_for(truth: bool) -> &'static str {
    if truth { "true" } else { "false" }
}
