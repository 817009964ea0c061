//! What rows, menus, keys and drags do. Each finds its item by id when it happens, so it acts on the latest version.

use super::focus;
use crate::dom;
use crate::library::{Deletion, FIRST_FIELD, Form, Item, LibraryState, Menu};
use crate::panel::Panel;
use leptos::prelude::*;
use protocol::{Command, DEFAULT_PROMPT, LibraryCommand, LibraryOverview, Millis, UNDO_MS, Workspace, WorkspaceId};
use std::time::Duration;

pub fn send(panel: Panel, command: LibraryCommand) {
    panel.send(Command::Library(command));
}

pub fn change(panel: Panel, edit: impl FnOnce(&mut LibraryState)) {
    panel.library.update(edit);
}

/// Changes what is shown, and asks for its list.
pub fn show(panel: Panel, edit: impl FnOnce(&mut LibraryState)) {
    change(panel, edit);
    refresh(panel);
}

fn refresh(panel: Panel) {
    if let Some(command) = panel.library.with_untracked(|state| state.request(None)) {
        send(panel, command);
    }
}

pub fn item(panel: Panel, id: &str) -> Option<Item> {
    panel.library.with_untracked(|state| state.item(id))
}

pub fn open(panel: Panel, id: &str) {
    match item(panel, id) {
        Some(Item::Workspace(workspace)) => show(panel, |state| state.choose(workspace.id)),
        Some(Item::Conversation(summary)) => panel.open(summary.id, None),
        Some(item) => edit(panel, item),
        None => {}
    }
}

pub fn edit(panel: Panel, item: Item) {
    note_opener(panel);
    change(panel, |state| state.form = Some(Form::new(item)));
    dom::focus_soon(FIRST_FIELD);
}

pub fn open_menu(panel: Panel, id: &str, is_moving: bool) {
    let Some(row) = focus::find(&format!(".library {}", focus::having("data-id", id))) else { return };
    let top = row.get_bounding_client_rect().bottom() as i32;
    note_opener(panel);
    change(panel, |state| state.menu = Some(Menu { id: id.to_owned(), is_moving, top }));
    dom::focus_soon(".library [role=menuitem]");
}

/// Asks whether a row is to be deleted, or stops asking.
pub fn confirm(panel: Panel, id: Option<String>) {
    if id.is_some() {
        note_opener(panel);
        dom::focus_soon(".library [data-do=keep]");
    }
    change(panel, |state| state.confirming = id);
}

pub fn delete(panel: Panel, id: &str) {
    let Some(item) = item(panel, id) else { return };
    let id = id.to_owned();
    panel.send(match item {
        Item::Workspace(workspace) => {
            offer_undo(panel, workspace.id, workspace.name, UNDO_MS);
            Command::Library(LibraryCommand::DeleteWorkspace { id: WorkspaceId(id) })
        }
        Item::Conversation(summary) => Command::DeleteConversation { conversation: summary.id },
        Item::Memory(_) => Command::Library(LibraryCommand::DeleteMemory { id }),
        Item::Prompt(prompt) => {
            if panel.settings.with_untracked(|settings| settings.default_prompt == prompt.name) {
                panel.change_setting("defaultPrompt", DEFAULT_PROMPT.into());
            }
            Command::Library(LibraryCommand::DeletePrompt { id })
        }
        Item::Agent(_) => Command::Library(LibraryCommand::DeleteAgent { id }),
    });
    refresh(panel);
}

fn offer_undo(panel: Panel, id: WorkspaceId, name: String, ms: Millis) {
    let serial = next_serial(panel);
    change(panel, |state| {
        state.deletions.retain(|deletion| deletion.id != id);
        state.deletions.insert(0, Deletion { id, name, serial });
    });
    set_timeout(move || forget_deletion(panel, serial), Duration::from_millis(ms));
}

/// A panel that has just opened offers to undo what an earlier one deleted.
pub fn restore_undos(panel: Panel, overview: &LibraryOverview) {
    if panel.library.with_untracked(|state| state.overview.workspaces.is_empty()) {
        for (id, name, at) in overview.deleted.iter().cloned() {
            offer_undo(panel, id, name, (at + UNDO_MS).saturating_sub(chrome::now()));
        }
    }
}

pub fn forget_deletion(panel: Panel, serial: u32) {
    change(panel, |state| state.deletions.retain(|deletion| deletion.serial != serial));
}

pub fn next_serial(panel: Panel) -> u32 {
    let mut state = panel.library.write();
    state.serial += 1;
    state.serial
}

/// The new parent `home` is `None` for the top level of the tree.
pub fn move_to(panel: Panel, id: &str, home: Option<WorkspaceId>) {
    match (item(panel, id), home) {
        (Some(Item::Workspace(workspace)), parent) => {
            send(panel, LibraryCommand::SaveWorkspace { workspace: Workspace { parent: parent.clone(), ..workspace } });
            if let Some(parent) = parent {
                expand(panel, &parent.0, true);
            }
        }
        (Some(Item::Conversation(summary)), Some(workspace)) => {
            send(panel, LibraryCommand::MoveConversation { conversation: summary.id, workspace });
        }
        _ => {}
    }
}

/// The tree changes at once, so that the next key does not have to wait for the worker.
pub fn expand(panel: Panel, id: &str, expanded: bool) {
    let mut changed = None;
    change(panel, |state| {
        let is_meant = |workspace: &&mut Workspace| workspace.id.0 == id && workspace.expanded != expanded;
        if let Some(workspace) = state.overview.workspaces.iter_mut().find(is_meant) {
            workspace.expanded = expanded;
            changed = Some(workspace.clone());
        }
    });
    if let Some(workspace) = changed {
        send(panel, LibraryCommand::SaveWorkspace { workspace });
    }
}

/// What is opened from a menu returns to the control that opened the menu.
fn note_opener(panel: Panel) {
    if focus::find("[role=menu]:focus-within").is_none() {
        let opener = focus::place().unwrap_or_default();
        change(panel, |state| state.opener = opener);
    }
}
