//! An item's menu, and the list of the places that it can move to.

use super::actions::{self, send};
use super::parts::{phrase, piece, pieces, region};
use super::{focus, records, tree, workspaces};
use crate::library::{Item, Library, LibraryState, Menu};
use crate::views::controls::nothing;
use crate::words::{t, word};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use protocol::{Color, LibraryCommand, Memory, Workspace};

struct Entry {
    action: &'static str,
    label: String,
    color: Option<Color>,
    act: Box<dyn Fn()>,
}

pub fn menu(library: Library) -> AnyView {
    pieces(library, move |state| {
        let Some(menu) = state.menu.clone() else { return Vec::new() };
        // The entries stay as they are while the menu is open, so that none moves from under the pointer.
        vec![piece(format!("{} {}", menu.id, menu.is_moving), move || untrack(|| draw(library, menu)))]
    })
}

fn draw(library: Library, menu: Menu) -> AnyView {
    let Some(item) = actions::item(library, &menu.id) else { return nothing() };
    let (label, entries) = if menu.is_moving {
        (t("library_move"), library.with_untracked(|state| homes(library, state, &item)))
    } else {
        (t("library_menu"), entries(library, item))
    };
    let buttons = entries.into_iter().map(|entry| menu_item(library, entry)).collect();
    let list = region("popup", "menu", label, buttons, Box::new(move |event: &KeyboardEvent| press(library, event)));
    let top = ("--top", format!("{}px", menu.top));
    let clicked = move |_: MouseEvent| close(library);
    // On Windows the key that opened this menu goes on to open the browser's own.
    let right_clicked = |event: MouseEvent| event.prevent_default();
    view! { <div class="backdrop" style=top on:click=clicked on:contextmenu=right_clicked>{list}</div> }.into_any()
}

fn entries(library: Library, item: Item) -> Vec<Entry> {
    let id = item.id().to_owned();
    let by_id = |action: &'static str, label: String, act: fn(Library, &str)| {
        let id = id.clone();
        entry(action, label, move || act(library, &id))
    };
    let sending = |action: &'static str, label: String, command: LibraryCommand| {
        entry(action, label, move || send(library, command.clone()))
    };
    let edit = |label: String| {
        by_id("edit-item", label, |library, id| {
            if let Some(item) = actions::item(library, id) {
                actions::edit(library, item);
            }
        })
    };
    let moving = by_id("move", t("library_move"), |library, id| actions::open_menu(library, id, true));
    match item {
        Item::Workspace(workspace) => {
            let is_general = tree::is_general(&workspace);
            let inside =
                entry("add-inside", t("library_new_inside"), move || workspaces::add(library, Some(&workspace)));
            let mut entries = vec![inside, edit(t("library_rename_or_color"))];
            if !is_general {
                entries.extend([moving, by_id("delete-workspace", t("library_delete"), actions::delete)]);
            }
            entries
        }
        Item::Conversation(summary) => {
            let export = LibraryCommand::ExportConversation { conversation: summary.id };
            vec![edit(t("library_rename")), moving, sending("export-chat", t("library_export_markdown"), export)]
        }
        Item::Memory(memory) => {
            let mut entries = vec![edit(t("library_edit"))];
            if let Some(conversation) = library.info.get_untracked().id {
                let pinned = !records::is_pinned(library, &id);
                let label = if pinned { t("library_pin") } else { t("library_unpin") };
                entries.push(sending("pin", label, LibraryCommand::Pin { conversation, memory: id.clone(), pinned }));
            }
            let archived = !memory.archived;
            let label = if archived { t("library_archive") } else { t("library_unarchive") };
            entries.push(sending(
                "archive",
                label,
                LibraryCommand::SaveMemory { memory: Memory { archived, ..memory } },
            ));
            entries
        }
        Item::Prompt(prompt) => {
            let mut entries = vec![edit(if prompt.built_in { t("library_copy_prompt") } else { t("library_edit") })];
            if !records::is_default(library, &prompt) {
                let choose = move || library.shell.change_setting("defaultPrompt", prompt.name.as_str().into());
                entries.push(entry("make-default", t("library_make_default"), choose));
            }
            entries
        }
        Item::Agent(_) => vec![edit(t("library_edit"))],
    }
}

fn homes(library: Library, state: &LibraryState, item: &Item) -> Vec<Entry> {
    let home = |home: Option<&Workspace>| {
        let (id, target) = (item.id().to_owned(), home.map(|workspace| workspace.id.clone()));
        let label = home.map_or_else(|| t("library_top_level"), |workspace| address(state, workspace));
        let act = move || actions::move_to(library, &id, target.clone());
        Entry { color: home.map(|workspace| workspace.color), ..entry("move-here", label, act) }
    };
    tree::homes(&state.overview.workspaces, item).into_iter().map(home).collect()
}

/// A workspace's name after its parent's, and after its domain's if that is not the one shown.
fn address(state: &LibraryState, workspace: &Workspace) -> String {
    let mut parts = Vec::new();
    if workspace.domain != state.domain() {
        parts.push(word("domain", workspace.domain));
    }
    if let Some(parent) = workspace.parent.as_ref().and_then(|parent| state.workspace(&parent.0)) {
        parts.push(parent.name.clone());
    }
    parts.push(workspace.name.clone());
    parts.join(" / ")
}

fn entry(action: &'static str, label: String, act: impl Fn() + 'static) -> Entry {
    Entry { action, label, color: None, act: Box::new(act) }
}

fn menu_item(library: Library, entry: Entry) -> AnyView {
    let Entry { action, label, color, act } = entry;
    let clicked = move |event: MouseEvent| {
        // The backdrop would close the menu that this entry may open.
        event.stop_propagation();
        close(library);
        act();
    };
    let label = phrase("name", color, label);
    view! { <button type="button" role="menuitem" data-do=action on:click=clicked>{label}</button> }.into_any()
}

fn press(library: Library, event: &KeyboardEvent) -> bool {
    let (first, last) = ("[role=menuitem]:first-child", "[role=menuitem]:last-child");
    let (next, round) = match event.key().as_str() {
        "ArrowDown" => ("[role=menuitem]:focus + *", first),
        "ArrowUp" => ("[role=menuitem]:has(+ :focus)", last),
        "Home" => (first, first),
        "End" => (last, last),
        "Escape" | "Tab" => {
            close(library);
            return true;
        }
        _ => return false,
    };
    let find = |selector: &str| focus::find(&format!(".library {selector}"));
    if let Some(element) = find(next).or_else(|| find(round)) {
        focus::move_to(element);
    }
    true
}

fn close(library: Library) {
    library.update(|state| state.menu = None);
}
