//! The one kind of row that lists conversations, memories, prompts, agents and search hits.

use super::actions::{self, send};
use super::parts::{Piece, phrase, piece, pieces};
use super::search;
use crate::dom;
use crate::library::LibraryState;
use crate::panel::Panel;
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
    pub is_hit: bool,
    pub has_menu: bool,
    pub can_delete: bool,
    pub can_drag: bool,
}

pub fn list(panel: Panel, rows: fn(Panel, &LibraryState) -> Vec<Row>) -> AnyView {
    let rows = pieces(panel, move |state| rows(panel, state).into_iter().map(|row| keyed(panel, state, row)).collect());
    view! { <ul class="rows">{rows}</ul> }.into_any()
}

/// The button that asks for a list's next page, while there is one.
pub fn more(panel: Panel, mark: fn(&LibraryState) -> Option<Mark>) -> AnyView {
    let ask = move || {
        if let Some(command) = panel.library.with_untracked(|state| state.request(mark(state))) {
            send(panel, command);
        }
    };
    let draw = move || button("show-more", "", t("library_more"), ask);
    pieces(panel, move |state| if mark(state).is_some() { vec![piece(String::new(), draw)] } else { Vec::new() })
}

fn keyed(panel: Panel, state: &LibraryState, row: Row) -> Piece {
    let is_confirming = row.can_delete && state.confirming.as_ref() == Some(&row.id);
    let Row { id, title, note, .. } = &row;
    let key = format!("{id}\n{is_confirming}\n{}\n{title}\n{note}\n{}", row.at.unwrap_or(0), row.excerpt.join("\n"));
    piece(key, move || draw(panel, row, is_confirming))
}

fn draw(panel: Panel, row: Row, is_confirming: bool) -> AnyView {
    let Row { id, title, excerpt, mut note, at, is_hit, has_menu, can_delete, can_drag } = row;
    let on = |act: fn(Panel, &str)| {
        let id = id.clone();
        move || act(panel, &id)
    };
    let name = clip(&title, MAX_NAME_CHARS);
    let mut buttons = Vec::new();
    if can_delete {
        let ask = on(|panel, id| actions::confirm(panel, Some(id.to_owned())));
        buttons.push(icon_button("delete", Icon::Trash, tf("delete_named", &[&name]), ask));
    }
    if has_menu {
        let open = on(|panel, id| actions::open_menu(panel, id, false));
        buttons.push(icon_button("row-menu", Icon::More, tf("library_menu_named", &[&name]), open));
    }
    if is_confirming {
        let sure = button("confirm-delete", "danger", t("history_delete_confirm"), on(actions::delete));
        let keep = button("keep", "", t("history_keep"), on(|panel, _| actions::confirm(panel, None)));
        buttons.push(group("actions", vec![sure, keep]));
    }
    if let Some(at) = at {
        note = if note.is_empty() { dom::date_time(at) } else { format!("{note} · {}", dom::date_time(at)) };
    }
    let stretch = |(index, text): (usize, String)| {
        if index % 2 == 1 { view! { <mark>{text}</mark> }.into_any() } else { text.into_any() }
    };
    let excerpt: Vec<AnyView> = excerpt.into_iter().enumerate().map(stretch).collect();
    let open = if is_hit { on(search::open) } else { on(actions::open) };
    let draggable = can_drag.then_some("true");
    let own = Some(ConversationId(id.clone()));
    let current = move || panel.state.with(|state| state.conversation == own).then_some("true");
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
