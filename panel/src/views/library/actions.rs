//! What rows, menus, keys and drags do. Each finds its item by id when it happens, so it acts on the latest version.

use super::focus;
use crate::dom;
use crate::library::{Deletion, FIRST_FIELD, Form, Item, Library, LibraryState, Menu};
use leptos::prelude::*;
use protocol::{Command, DEFAULT_PROMPT, LibraryCommand, LibraryOverview, Millis, UNDO_MS, Workspace, WorkspaceId};
use std::time::Duration;

pub fn send(library: Library, command: LibraryCommand) {
    library.shell.send(Command::Library(command));
}

/// Changes what is shown, and asks for its list.
pub fn show(library: Library, edit: impl FnOnce(&mut LibraryState)) {
    library.update(edit);
    refresh(library);
}

fn refresh(library: Library) {
    if let Some(command) = library.with_untracked(|state| state.request(None)) {
        send(library, command);
    }
}

pub fn item(library: Library, id: &str) -> Option<Item> {
    library.with_untracked(|state| state.item(id))
}

pub fn open(library: Library, id: &str) {
    match item(library, id) {
        Some(Item::Workspace(workspace)) => show(library, |state| state.choose(workspace.id)),
        Some(Item::Conversation(summary)) => library.shell.open(summary.id, None),
        Some(item) => edit(library, item),
        None => {}
    }
}

pub fn edit(library: Library, item: Item) {
    note_opener(library);
    library.update(|state| state.form = Some(Form::new(item)));
    dom::focus_soon(FIRST_FIELD);
}

pub fn open_menu(library: Library, id: &str, is_moving: bool) {
    let Some(row) = focus::find(&format!(".library {}", focus::having("data-id", id))) else { return };
    let top = row.get_bounding_client_rect().bottom() as i32;
    note_opener(library);
    library.update(|state| state.menu = Some(Menu { id: id.to_owned(), is_moving, top }));
    dom::focus_soon(".library [role=menuitem]");
}

/// Asks whether a row is to be deleted, or stops asking.
pub fn confirm(library: Library, id: Option<String>) {
    if id.is_some() {
        note_opener(library);
        dom::focus_soon(".library [data-do=keep]");
    }
    library.update(|state| state.confirming = id);
}

pub fn delete(library: Library, id: &str) {
    let Some(item) = item(library, id) else { return };
    let id = id.to_owned();
    library.shell.send(match item {
        Item::Workspace(workspace) => {
            offer_undo(library, workspace.id, workspace.name, UNDO_MS);
            Command::Library(LibraryCommand::DeleteWorkspace { id: WorkspaceId(id) })
        }
        Item::Conversation(summary) => Command::DeleteConversation { conversation: summary.id },
        Item::Memory(_) => Command::Library(LibraryCommand::DeleteMemory { id }),
        Item::Prompt(prompt) => {
            if library.default_prompt.get_untracked() == prompt.name {
                library.shell.change_setting("defaultPrompt", DEFAULT_PROMPT.into());
            }
            Command::Library(LibraryCommand::DeletePrompt { id })
        }
        Item::Agent(_) => Command::Library(LibraryCommand::DeleteAgent { id }),
    });
    refresh(library);
}

fn offer_undo(library: Library, id: WorkspaceId, name: String, ms: Millis) {
    let serial = next_serial(library);
    library.update(|state| {
        state.deletions.retain(|deletion| deletion.id != id);
        state.deletions.insert(0, Deletion { id, name, serial });
    });
    set_timeout(move || forget_deletion(library, serial), Duration::from_millis(ms));
}

/// A panel that has just opened offers to undo what an earlier one deleted.
pub fn restore_undos(library: Library, overview: &LibraryOverview) {
    if library.with_untracked(|state| state.overview.workspaces.is_empty()) {
        for (id, name, at) in overview.deleted.iter().cloned() {
            offer_undo(library, id, name, (at + UNDO_MS).saturating_sub(chrome::now()));
        }
    }
}

pub fn forget_deletion(library: Library, serial: u32) {
    library.update(|state| state.deletions.retain(|deletion| deletion.serial != serial));
}

pub fn next_serial(library: Library) -> u32 {
    let mut state = library.write();
    state.serial += 1;
    state.serial
}

/// The new parent `home` is `None` for the top level of the tree.
pub fn move_to(library: Library, id: &str, home: Option<WorkspaceId>) {
    match (item(library, id), home) {
        (Some(Item::Workspace(workspace)), parent) => {
            send(
                library,
                LibraryCommand::SaveWorkspace { workspace: Workspace { parent: parent.clone(), ..workspace } },
            );
            if let Some(parent) = parent {
                expand(library, &parent.0, true);
            }
        }
        (Some(Item::Conversation(summary)), Some(workspace)) => {
            send(library, LibraryCommand::MoveConversation { conversation: summary.id, workspace });
        }
        _ => {}
    }
}

/// The tree changes at once, so that the next key does not have to wait for the worker.
pub fn expand(library: Library, id: &str, expanded: bool) {
    let mut changed = None;
    library.update(|state| {
        let is_meant = |workspace: &&mut Workspace| workspace.id.0 == id && workspace.expanded != expanded;
        if let Some(workspace) = state.overview.workspaces.iter_mut().find(is_meant) {
            workspace.expanded = expanded;
            changed = Some(workspace.clone());
        }
    });
    if let Some(workspace) = changed {
        send(library, LibraryCommand::SaveWorkspace { workspace });
    }
}

/// What is opened from a menu returns to the control that opened the menu.
fn note_opener(library: Library) {
    if focus::find("[role=menu]:focus-within").is_none() {
        let opener = focus::place().unwrap_or_default();
        library.update(|state| state.opener = opener);
    }
}
