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

pub use bar::conversation_bar;

pub use actions::restore_undos;
pub use transfer::send_next_part;

use super::controls::{button, group, nothing};
use crate::library::{LibraryState, Section};
use crate::panel::{Panel, Screen};
use crate::words::{t, word};
use actions::{change, show};
use leptos::prelude::*;
use parts::{Binding, picks, piece, pieces};

type Draw = fn(Panel) -> AnyView;

/// The sections in the order of their tabs, each with the name that its label is found by.
const SECTIONS: [(Section, &str, Draw); 4] = [
    (Section::Chats, "chats", chats::chats),
    (Section::Memories, "memories", records::memories),
    (Section::Prompts, "prompts", records::prompts),
    (Section::Transfer, "transfer", transfer::transfer),
];

const SECTION: Binding = Binding {
    get: |state| if state.is_searching() { String::new() } else { section(state).0.to_owned() },
    set: |panel, name| {
        let chosen = SECTIONS.iter().find(|(_, own, _)| *own == name).map(|(section, ..)| *section);
        show(panel, |state| {
            state.search(String::new());
            (state.section, state.awaited) = (chosen.unwrap_or_default(), None);
        });
    },
};

pub fn library(panel: Panel) -> AnyView {
    let workspace = panel.state.with_untracked(|state| state.info.place.workspace.clone());
    show(panel, |state| state.open(workspace));
    Effect::new(move |_| {
        if panel.notice.with(Option::is_some) {
            change(panel, LibraryState::refused);
        }
    });
    let tabs = SECTIONS.iter().map(|&(_, name, _)| (name.to_owned(), word("library_section", name))).collect();
    let body = pieces(panel, move |state| {
        let (key, draw) = match state.form {
            Some(_) => ("form", editor::editor as Draw),
            None if state.is_searching() => ("hits", search::hits as Draw),
            None => section(state),
        };
        vec![piece(key.to_owned(), move || draw(panel))]
    });
    let automations = || button("automations", "quiet", t("automations_link"), move || panel.show(Screen::Automations));
    let content = vec![
        search::search_box(panel),
        picks(panel, "tabs", "section", t("library_sections"), tabs, SECTION),
        if panel.environment.tasks { automations() } else { nothing() },
        body,
        group("undos", vec![workspaces::undo_bars(panel)]),
        menu::menu(panel),
    ];
    super::screen(panel, "history library", t("library_title"), content)
}

fn section(state: &LibraryState) -> (&'static str, Draw) {
    let (_, name, draw) = SECTIONS.into_iter().find(|(section, ..)| *section == state.section).unwrap_or(SECTIONS[0]);
    (name, draw)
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
            SECTIONS.map(|(_, name, _)| format!("library_section_{name}")).to_vec(),
        ]
        .concat();
        missing.retain(|key| messages[key.as_str()]["message"].as_str().is_none_or(str::is_empty));
        assert_eq!(missing, Vec::<String>::new());
    }
}
