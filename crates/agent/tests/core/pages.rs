//! Items of simulated pages. One JSON object serves as the snapshot's item and as its description.
//!
//! `does` says what activating the item does: `go`, `popup`, `show`, `vanish`, `close`, `send` or `send_later`.

use serde_json::{Value, json};

pub fn text(words: &str) -> Value {
    json!({"role": "text", "name": words})
}

pub fn heading(words: &str) -> Value {
    json!({"role": "heading", "name": words})
}

pub fn button(name: &str) -> Value {
    json!({"role": "button", "name": name, "can": ["click"]})
}

pub fn link(name: &str, href: &str) -> Value {
    json!({"role": "link", "name": name, "can": ["click"], "href": href, "does": {"go": href}})
}

pub fn field(name: &str) -> Value {
    json!({"role": "textbox", "name": name, "can": ["type"], "editable": true})
}

/// A page has one frame at most.
pub fn frame(url: &str) -> Value {
    json!({"role": "frame", "frame": {"index": 0, "src": url}})
}

/// A button that answers each click with a new line of text.
pub fn saver(name: &str) -> Value {
    with(button(name), json!({"does": {"show": [text("Saved")]}}))
}

/// `item` as the sender of a POST form whose button is called `submit`.
pub fn posting(item: Value, submit: &str) -> Value {
    let form = json!({"method": "post", "action": "https://shop.example/form", "submit": submit});
    with(item, json!({"submits": true, "form": form}))
}

pub fn with(mut item: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        item[key.as_str()] = value.clone();
    }
    item
}
