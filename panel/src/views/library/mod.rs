//! The library screen: one search box over its sections. Every part is drawn from [`LibraryState`].

mod actions;
mod bar;
mod chats;
mod editor;
mod focus;
mod menu;
mod parts;
mod records;
mod rows;
mod search;
mod transfer;
mod tree;
mod workspaces;

pub use bar::ConversationBar;

pub use actions::restore_undos;
pub use transfer::send_next_part;

use super::controls::{button, group, nothing};
use crate::choices::Choices;
use crate::library::{Library, LibraryState, Section};
use crate::routines::RoutinesState;
use crate::shell::Screen;
use crate::store::Store;
use crate::words::{t, word};
use crate::workflows::WorkflowsState;
use actions::show;
use leptos::prelude::*;
use parts::{Binding, picks, piece, pieces};

/// The sections in the order of their tabs, each with the name that its label is found by.
const SECTIONS: [(Section, &str); 4] = [
    (Section::Chats, "chats"),
    (Section::Memories, "memories"),
    (Section::Prompts, "prompts"),
    (Section::Transfer, "transfer"),
];

const SECTION: Binding = Binding {
    get: |state| if state.is_searching() { String::new() } else { section_name(state).to_owned() },
    set: |library, name| {
        let chosen = SECTIONS.iter().find(|(_, own)| *own == name).map(|(section, ..)| *section);
        show(library, |state| {
            state.search(String::new());
            (state.section, state.awaited) = (chosen.unwrap_or_default(), None);
        });
    },
};

#[component]
pub fn LibraryScreen(
    library: Library,
    routines: Store<RoutinesState>,
    workflows: Store<WorkflowsState>,
    choices: Choices,
) -> AnyView {
    let workspace = library.info.read_untracked().place.workspace.clone();
    show(library, |state| state.open(workspace));
    Effect::new(move |_| {
        if library.shell.notice.with(Option::is_some) {
            library.update(LibraryState::refused);
        }
    });
    let tabs = SECTIONS.iter().map(|&(_, name)| (name.to_owned(), word("library_section", name))).collect();
    let body = pieces(library, move |state| {
        let (key, section) = (section_name(state).to_owned(), state.section);
        vec![match state.form {
            Some(_) => piece("form".to_owned(), move || editor::editor(library, workflows, choices)),
            None if state.is_searching() => {
                piece("hits".to_owned(), move || search::hits(library, routines, workflows))
            }
            None => piece(key, move || match section {
                Section::Chats => chats::chats(library),
                Section::Memories => records::memories(library),
                Section::Prompts => records::prompts(library, choices),
                Section::Transfer => transfer::transfer(library),
            }),
        }]
    });
    let automations =
        || button("automations", "quiet", t("automations_link"), move || library.shell.show(Screen::Automations));
    let content = vec![
        search::search_box(library),
        picks(library, "tabs", "section", t("library_sections"), tabs, SECTION),
        if library.shell.environment.tasks { automations() } else { nothing() },
        body,
        group("undos", vec![workspaces::undo_bars(library)]),
        menu::menu(library),
    ];
    super::screen(library.shell, "history library", t("library_title"), content)
}

fn section_name(state: &LibraryState) -> &'static str {
    SECTIONS.into_iter().find(|(section, _)| *section == state.section).unwrap_or(SECTIONS[0]).1
}

#[cfg(test)]
mod tests {
    use super::SECTIONS;
    use protocol::{ClaimType, Color, Domain, HitKind, Reading, VariantArray};
    use serde_json::Value;

    fn keys<T: VariantArray + Copy + Into<&'static str>>(prefix: &str) -> Vec<String> {
        let names = T::VARIANTS.iter().map(|variant| -> &'static str { (*variant).into() });
        names.map(|name| format!("{prefix}_{name}")).collect()
    }

    #[test]
    fn every_variant_and_section_has_its_words() {
        let messages = include_str!("../../../../public/_locales/en/messages.json");
        let messages: Value = serde_json::from_str(messages).unwrap();
        let mut missing = [
            keys::<ClaimType>("claim"),
            keys::<Color>("color"),
            keys::<Domain>("domain"),
            keys::<HitKind>("hit"),
            keys::<Reading>("reading"),
            keys::<Reading>("reading_hint"),
            SECTIONS.map(|(_, name)| format!("library_section_{name}")).to_vec(),
        ]
        .concat();
        missing.retain(|key| messages[key.as_str()]["message"].as_str().is_none_or(str::is_empty));
        assert_eq!(missing, Vec::<String>::new());
    }
}
