//! The texts of a routine, in which `{name}` is a parameter and `{{name}}` a secret.

use crate::is_secret_name;
use crate::page::Sensitivity;
use protocol::{Target, Values};

const MAX_NAME_CHARS: usize = 40;
/// The rest of a name's maximum length is reserved for a number.
const IDENTIFIER_CHARS: usize = 30;
/// Inserted around a value's braces so that they cannot form a secret's placeholder. Unicode reserves it.
pub const INERT: char = '\u{fdd0}';

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Parameter(&'a str),
    Secret(&'a str),
}

pub fn is_parameter_name(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut taken, mut at) = (0, 0);
    while let Some(skipped) = text[at..].find('{') {
        at += skipped;
        let rest = &text[at..];
        let secret = rest.strip_prefix("{{").and_then(|rest| rest.split_once("}}"));
        let (piece, after) = match (secret, rest[1..].split_once('}')) {
            (Some((name, after)), _) if is_secret_name(name) => (Piece::Secret(name), after),
            (_, Some((name, after))) if is_parameter_name(name) => (Piece::Parameter(name), after),
            _ => {
                at += 1;
                continue;
            }
        };
        pieces.extend([Piece::Text(&text[taken..at]), piece]);
        at = text.len() - after.len();
        taken = at;
    }
    pieces.push(Piece::Text(&text[taken..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

pub fn parameters_in(text: &str) -> Vec<&str> {
    let named = |piece| if let Piece::Parameter(name) = piece { Some(name) } else { None };
    pieces(text).into_iter().filter_map(named).collect()
}

pub fn secrets_in(text: &str) -> Vec<&str> {
    let named = |piece| if let Piece::Secret(name) = piece { Some(name) } else { None };
    pieces(text).into_iter().filter_map(named).collect()
}

pub fn has_parameter(text: &str) -> bool {
    !parameters_in(text).is_empty()
}

/// The parameter that is all of `text`.
pub fn sole_parameter(text: &str) -> Option<&str> {
    if let [Piece::Parameter(name)] = pieces(text)[..] { Some(name) } else { None }
}

pub fn is_one_secret(text: &str) -> bool {
    matches!(pieces(text)[..], [Piece::Secret(_)])
}

/// `text` with `change(name)` for each parameter. What is put in is never read again.
pub fn rewrite(text: &str, change: &dyn Fn(&str) -> String) -> String {
    let write = |piece: Piece<'_>| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Parameter(name) => change(name),
        Piece::Secret(name) => ["{{", name, "}}"].concat(),
    };
    pieces(text).into_iter().map(write).collect()
}

pub fn value_of<'a>(name: &str, values: &'a Values) -> &'a str {
    values.get(name).map_or("", String::as_str)
}

pub fn fill(text: &str, values: &Values) -> String {
    rewrite(text, &|name| value_of(name, values).to_owned())
}

/// Like [`fill`], for text whose secrets are yet to be filled in. [`INERT`] is taken out after that.
pub fn fill_typed(text: &str, values: &Values) -> String {
    let filled = fill(text, values);
    if !filled.contains("{{") {
        return filled;
    }
    rewrite(text, &|name| format!("{INERT}{}", value_of(name, values).replace('{', &format!("{{{INERT}"))))
}

pub fn fill_address(address: &str, values: &Values) -> String {
    let encode = |value: &str| url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>();
    rewrite(address, &|name| encode(value_of(name, values)).replace('+', "%20"))
}

pub fn fill_target(target: &Target, values: &Values) -> Target {
    Target {
        name: fill(&target.name, values),
        row: rewrite(&target.row, &|name| value_of(name, values).replace('|', " ")),
        heading: fill(&target.heading, values),
        path: fill_address(&target.path, values),
        ..target.clone()
    }
}

/// Text from a page, in which nothing is a parameter.
pub fn literal(text: &str) -> String {
    rewrite(text, &|name| format!("({name})"))
}

/// The first words of a label, as in `first_name`. It may be empty.
pub fn identifier(label: &str, words: usize) -> String {
    let folded = text::words::fold(label);
    let kept: Vec<_> =
        folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(words).collect();
    kept.join("_").chars().take(IDENTIFIER_CHARS).collect::<String>().trim_end_matches('_').to_owned()
}

/// The placeholder that stands for what was typed into a sensitive field.
pub fn secret_for(label: &str, kind: Sensitivity) -> String {
    let name = identifier(label, 3);
    ["{{", if name.is_empty() { kind.word() } else { &name }, "}}"].concat()
}
