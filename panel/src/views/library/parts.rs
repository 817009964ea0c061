//! The markup that the library's views share. Each shape is compiled once, whatever it is given.

use super::focus;
use crate::library::{Library, LibraryState};
use crate::views::controls::{group, name_of};
use leptos::ev::{Event, KeyboardEvent};
use leptos::prelude::*;
use protocol::{Color, VariantArray};

/// Ties a field to a text in the state.
#[derive(Clone, Copy)]
pub struct Binding {
    pub get: fn(&LibraryState) -> String,
    pub set: fn(Library, String),
}

/// A part that is drawn once, and again only when its key changes. The key must cover all that is drawn.
pub struct Piece {
    key: String,
    draw: Box<dyn FnOnce() -> AnyView + Send>,
}

type Lister = Box<dyn Fn(&LibraryState) -> Vec<Piece> + Send>;

pub fn piece(key: String, draw: impl FnOnce() -> AnyView + Send + 'static) -> Piece {
    Piece { key, draw: Box::new(draw) }
}

/// Follows the state. A piece that stays keeps its elements, and with them the focus and any drag.
pub fn pieces(library: Library, list: impl Fn(&LibraryState) -> Vec<Piece> + Send + 'static) -> AnyView {
    any_pieces(library, Box::new(list))
}

fn any_pieces(library: Library, list: Lister) -> AnyView {
    let each = move || {
        library.with(|state| {
            focus::keep(&state.opener);
            list(state)
        })
    };
    let key = |piece: &Piece| piece.key.clone();
    let draw = |piece: Piece| (piece.draw)();
    view! { <For each=each key=key children=draw /> }.into_any()
}

/// A paragraph that follows the state, and is left out when it has no text.
pub fn remark(library: Library, class: &'static str, text: fn(&LibraryState) -> String) -> AnyView {
    pieces(library, move |state| {
        let text = text(state);
        if text.is_empty() { Vec::new() } else { vec![piece(text.clone(), move || phrase(class, None, text))] }
    })
}

/// A run of text, after a dot if it has a colour.
pub fn phrase(class: &'static str, color: Option<Color>, text: String) -> AnyView {
    let color = color.map(name_of);
    view! { <span class=class data-color=color>{text}</span> }.into_any()
}

/// A heading and, at the other end of its line, some buttons.
pub fn heading(title: AnyView, buttons: Vec<AnyView>) -> AnyView {
    group("heading", vec![view! { <h3>{title}</h3> }.into_any(), group("tools", buttons)])
}

/// A named group. `on_key` tells whether it has used a key, which then goes no further.
pub fn region(
    class: &'static str,
    role: &'static str,
    label: String,
    content: Vec<AnyView>,
    on_key: Box<dyn Fn(&KeyboardEvent) -> bool>,
) -> AnyView {
    let pressed = move |event: KeyboardEvent| {
        if !event.is_composing() && on_key(&event) {
            event.prevent_default();
            event.stop_propagation();
        }
    };
    view! { <div class=class role=role aria-label=label on:keydown=pressed>{content}</div> }.into_any()
}

/// `kind` is the input's type. A search field shows its label inside itself.
pub fn line(library: Library, name: &'static str, kind: &'static str, label: String, binding: Binding) -> AnyView {
    let placeholder = (kind == "search").then(|| label.clone());
    let value = move || library.with(binding.get);
    let typed = move |event: Event| (binding.set)(library, event_target_value(&event));
    let input = view! {
        <input type=kind name=name placeholder=placeholder autocomplete="off" prop:value=value on:input=typed />
    };
    labelled("field", label, input.into_any())
}

pub fn lines(library: Library, name: &'static str, label: String, binding: Binding) -> AnyView {
    let value = move || library.with(binding.get);
    let typed = move |event: Event| (binding.set)(library, event_target_value(&event));
    labelled("field", label, view! { <textarea name=name prop:value=value on:input=typed></textarea> }.into_any())
}

/// One of a few options, given by value and label. They are radio buttons, which have one tab stop and arrow keys.
pub fn picks(
    library: Library,
    class: &'static str,
    name: &'static str,
    label: String,
    options: Vec<(String, String)>,
    binding: Binding,
) -> AnyView {
    let option = |(value, label): (String, String)| {
        let own = value.clone();
        let is_picked = move || library.with(binding.get) == own;
        let picked = move |event: Event| (binding.set)(library, event_target_value(&event));
        let input = view! { <input type="radio" name=name value=value prop:checked=is_picked on:change=picked /> };
        labelled("pick", label, input.into_any())
    };
    region(class, "radiogroup", label, options.into_iter().map(option).collect(), Box::new(|_| false))
}

/// The variant that a value of [`picks`] names.
pub fn variant<T: VariantArray + Copy + Default + Into<&'static str>>(name: &str) -> T {
    T::VARIANTS.iter().copied().find(|&variant| Into::<&'static str>::into(variant) == name).unwrap_or_default()
}

fn labelled(class: &'static str, label: String, control: AnyView) -> AnyView {
    view! { <label class=class><span>{label}</span>{control}</label> }.into_any()
}
