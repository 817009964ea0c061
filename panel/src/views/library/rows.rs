//! The one kind of row that lists conversations, memories, prompts, agents and search hits.

use super::actions::{self, send};
use super::parts::{Piece, phrase, piece, pieces};
use crate::dom;
use crate::library::{Library, LibraryState};
use crate::views::controls::{Icon, button, group, icon_button};
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{ConversationId, MAX_NAME_CHARS, Mark, Millis, clip};

#[derive(Default)]
pub struct Row {
    pub id: String,
    pub title: String,
    /// Text under the title. Every second stretch, from the second on, is marked.
    pub excerpt: Vec<String>,
    pub note: String,
    pub at: Option<Millis>,
    /// What a click does with its id, if not to open it as an item.
    pub open: Option<Callback<String>>,
    pub has_menu: bool,
    pub can_delete: bool,
    pub can_drag: bool,
}

pub fn list(library: Library, rows: impl Fn(&LibraryState) -> Vec<Row> + Send + 'static) -> AnyView {
    let rows = pieces(library, move |state| rows(state).into_iter().map(|row| keyed(library, state, row)).collect());
    view! { <ul class="rows">{rows}</ul> }.into_any()
}

/// The button that asks for a list's next page, while there is one.
pub fn more(library: Library, mark: fn(&LibraryState) -> Option<Mark>) -> AnyView {
    let ask = move || {
        if let Some(command) = library.with_untracked(|state| state.request(mark(state))) {
            send(library, command);
        }
    };
    let draw = move || button("show-more", "", t("library_more"), ask);
    pieces(library, move |state| if mark(state).is_some() { vec![piece(String::new(), draw)] } else { Vec::new() })
}

fn keyed(library: Library, state: &LibraryState, row: Row) -> Piece {
    let is_confirming = row.can_delete && state.confirming.as_ref() == Some(&row.id);
    let Row { id, title, note, .. } = &row;
    let key = format!("{id}\n{is_confirming}\n{}\n{title}\n{note}\n{}", row.at.unwrap_or(0), row.excerpt.join("\n"));
    piece(key, move || draw(library, row, is_confirming))
}

fn draw(library: Library, row: Row, is_confirming: bool) -> AnyView {
    let Row { id, title, excerpt, mut note, at, open, has_menu, can_delete, can_drag } = row;
    let on = |act: fn(Library, &str)| {
        let id = id.clone();
        move || act(library, &id)
    };
    let name = clip(&title, MAX_NAME_CHARS);
    let mut buttons = Vec::new();
    if can_delete {
        let ask = on(|library, id| actions::confirm(library, Some(id.to_owned())));
        buttons.push(icon_button("delete", Icon::Trash, tf("delete_named", &[&name]), ask));
    }
    if has_menu {
        let open = on(|library, id| actions::open_menu(library, id, false));
        buttons.push(icon_button("row-menu", Icon::More, tf("library_menu_named", &[&name]), open));
    }
    if is_confirming {
        let sure = button("confirm-delete", "danger", t("history_delete_confirm"), on(actions::delete));
        let keep = button("keep", "", t("history_keep"), on(|library, _| actions::confirm(library, None)));
        buttons.push(group("actions", vec![sure, keep]));
    }
    if let Some(at) = at {
        note = if note.is_empty() { dom::date_time(at) } else { format!("{note} · {}", dom::date_time(at)) };
    }
    let stretch = |(index, text): (usize, String)| {
        if index % 2 == 1 { view! { <mark>{text}</mark> }.into_any() } else { text.into_any() }
    };
    let excerpt: Vec<AnyView> = excerpt.into_iter().enumerate().map(stretch).collect();
    let own = id.clone();
    let open = move || open.map_or_else(|| actions::open(library, &own), |open| open.run(own.clone()));
    let draggable = can_drag.then_some("true");
    let own = Some(ConversationId(id.clone()));
    let current = move || (library.info.read().id == own).then_some("true");
    view! {
        <li data-id=id draggable=draggable aria-current=current>
            <button type="button" class="entry" data-do="open" on:click=move |_| open()>
                {phrase("title", None, title)}
                <span class="excerpt">{excerpt}</span>
                {phrase("hint", None, note)}
            </button>
            {buttons}
        </li>
    }
    .into_any()
}
