//! The slim bar over a conversation: where it is kept, its title, and the memories pinned to it.

use super::actions::send;
use super::parts::{phrase, piece, pieces};
use crate::library::Library;
use crate::views::controls::{Icon, button, group, icon, icon_button, name_of};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Color, ConversationId, ConversationInfo, Domain, LibraryCommand, Place, Recalled};

#[component]
pub fn ConversationBar(library: Library) -> AnyView {
    pieces(library, move |state| {
        let is_worth_a_bar = |info: &ConversationInfo| info.id.is_some() || info.place != Place::default();
        let Some(info) = library.info.try_get().filter(is_worth_a_bar) else { return Vec::new() };
        let (color, name) = match state.workspace(&info.place.workspace.0) {
            // Most people never make a workspace, and its name would mean nothing to them.
            _ if info.place.workspace == Domain::Assistant.general() => (Color::Gray, String::new()),
            Some(workspace) if workspace.domain == Domain::Assistant => (workspace.color, workspace.name.clone()),
            Some(workspace) => (workspace.color, format!("{} / {}", word("domain", workspace.domain), workspace.name)),
            None => (Color::Gray, String::new()),
        };
        let (id, Place { workspace, temporary }) = (info.id.clone().unwrap_or_default(), &info.place);
        let mut key = format!("{id}\n{workspace}\n{temporary}\n{}\n{name}\n{}", name_of(color), info.title);
        for Recalled { id, statement } in &info.pinned {
            key = format!("{key}\n{id}\n{statement}");
        }
        vec![piece(key, move || draw(library, info, color, name))]
    })
}

fn draw(library: Library, info: ConversationInfo, color: Color, name: String) -> AnyView {
    let mut line = Vec::from_iter((!name.is_empty()).then(|| phrase("name", Some(color), name)));
    line.push(phrase("title", None, info.title));
    if info.place.temporary {
        line.push(phrase("badge", None, t("library_temporary")));
    }
    let mut pins = Vec::new();
    if let Some(id) = info.id {
        if info.place.temporary {
            let save = LibraryCommand::MoveConversation { conversation: id.clone(), workspace: info.place.workspace };
            line.push(button("save-chat", "quiet", t("save"), send_and_focus_composer(library, save)));
        }
        pins = info.pinned.into_iter().map(|memory| pin(library, id.clone(), memory)).collect();
        let export = move || send(library, LibraryCommand::ExportConversation { conversation: id.clone() });
        line.push(icon_button("export-markdown", Icon::Download, t("library_export_markdown"), export));
    }
    group("conversation-bar", vec![group("line", line), group("pins", pins)])
}

fn pin(library: Library, conversation: ConversationId, memory: Recalled) -> AnyView {
    let unpin =
        send_and_focus_composer(library, LibraryCommand::Pin { conversation, memory: memory.id, pinned: false });
    let unpin = icon_button("unpin", Icon::Close, tf("library_unpin_named", &[&memory.statement]), unpin);
    group("pill", vec![icon(Icon::Pin), phrase("label statement", None, memory.statement), unpin])
}

/// The handler of a button that its own command removes, which is why the focus goes to the composer.
fn send_and_focus_composer(library: Library, command: LibraryCommand) -> impl Fn() + 'static {
    move || {
        send(library, command.clone());
        library.shell.draft.focus();
    }
}
