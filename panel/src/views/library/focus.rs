//! Keeps the keyboard's place on the screen when the focused control is drawn again or goes away.

use leptos::prelude::{document, request_animation_frame};
use serde_json::Value;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

/// Call before a redraw. If that loses the focus, it goes to the same control, else to `opener`, else to the title.
pub fn keep(opener: &str) {
    let Some(place) = place() else { return };
    let opener = opener.to_owned();
    request_animation_frame(move || {
        if document().active_element().is_some_and(|element| element.tag_name() != "BODY") {
            return;
        }
        if let Some(element) = [place.as_str(), opener.as_str(), ".library h2"].into_iter().find_map(find) {
            move_to(element);
        }
    });
}

/// A selector for the focused control, by its row and its action. `None` if the focus is not on the screen.
pub fn place() -> Option<String> {
    let element = document().active_element()?;
    closest(&element, ".library")?;
    let part = |name: &str| inherited(&element, name).map(|value| having(name, &value)).unwrap_or_default();
    let (row, action) = (part("data-id"), part("data-do"));
    Some(if row.is_empty() && action.is_empty() { row } else { format!(".library {row} {action}") })
}

/// A selector for an attribute's value.
pub fn having(name: &str, value: &str) -> String {
    format!("[{name}={}]", Value::from(value))
}

/// An attribute of the element, or of the nearest one around it that has it.
pub fn inherited(element: &Element, name: &str) -> Option<String> {
    closest(element, &format!("[{name}]"))?.get_attribute(name)
}

pub fn closest(element: &Element, selector: &str) -> Option<Element> {
    element.closest(selector).ok().flatten()
}

pub fn find(selector: &str) -> Option<Element> {
    document().query_selector(selector).ok().flatten()
}

pub fn move_to(element: Element) {
    let _ = element.unchecked_into::<HtmlElement>().focus();
}
