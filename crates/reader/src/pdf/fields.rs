//! The values of a PDF's form fields.

use hayro_interpret::RectExt;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;

/// A field inherits from its parents, which a damaged file may link in a circle.
const MAX_PARENTS: usize = 8;
const HIDDEN: u32 = 1 << 1;
const PASSWORD: u32 = 1 << 13;

pub struct Field {
    pub name: String,
    pub value: String,
    pub area: Rect,
}

pub fn on(page: &Page<'_>) -> Vec<Field> {
    let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else { return Vec::new() };
    annotations.filter_iter::<Dict<'_>>().filter_map(|widget| field(&widget)).collect()
}

fn field(widget: &Dict<'_>) -> Option<Field> {
    let family: Vec<_> =
        std::iter::successors(Some(widget.clone()), |own| own.get::<Dict<'_>>("Parent")).take(MAX_PARENTS).collect();
    let inherited = |key: &str| family.iter().find_map(|own| own.get::<Object<'_>>(key));
    let flags = family.iter().find_map(|own| own.get::<u32>("Ff")).unwrap_or(0);
    if widget.get::<Name<'_>>("Subtype")?.as_str() != "Widget" || widget.get::<u32>("F").unwrap_or(0) & HIDDEN != 0 {
        return None;
    }
    // Each button of a radio group has a state of its own, and they share the value.
    let state = widget
        .get::<Object<'_>>("AS")
        .filter(|_| matches!(inherited("FT"), Some(Object::Name(kind)) if kind.as_str() == "Btn"));
    let value = state.or(inherited("V")).filter(|_| flags & PASSWORD == 0).map(text).unwrap_or_default();
    let name = inherited("TU").or(inherited("T")).map(text).unwrap_or_default();
    Some(Field { name, value, area: widget.get::<object::Rect>("Rect")?.to_kurbo() })
}

fn text(value: Object<'_>) -> String {
    match value {
        // A text string is Unicode with a byte order mark, or else close to Latin-1.
        Object::String(string) => encoding_rs::WINDOWS_1252.decode(string.as_bytes()).0.into_owned(),
        Object::Name(state) => if state.as_str() == "Off" { "[ ]" } else { "[x]" }.to_owned(),
        Object::Array(chosen) => {
            let strings = chosen.filter_iter::<object::String<'_>>().map(Object::String);
            strings.map(text).collect::<Vec<_>>().join(", ")
        }
        _ => String::new(),
    }
}
