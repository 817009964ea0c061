//! A step's text, in which `{name}` is a variable. Other braces are text, such as JSON's and a `{{secret}}`'s.

pub const MAX_VARIABLE_CHARS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
}

pub fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (open, _) in template.match_indices('{') {
        let after = &template[open + 1..];
        let name = after.find(['{', '}']).filter(|end| after[*end..].starts_with('}')).map(|end| &after[..end]);
        if let Some(name) = name.filter(|name| is_name(name) && !template[..open].ends_with('{')) {
            pieces.extend([Piece::Text(&template[start..open]), Piece::Variable(name)]);
            start = open + name.len() + 2;
        }
    }
    pieces.push(Piece::Text(&template[start..]));
    pieces
}

pub fn variables(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable(name) => Some(name),
        Piece::Text(_) => None,
    })
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && !name.ends_with(' ')
        && name.chars().nth(MAX_VARIABLE_CHARS).is_none()
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | ' '))
}

pub fn is_same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Appends data in such a way that it names no secret, alone or together with what stands around it.
pub fn push_data(text: &mut String, data: &str) {
    for c in data.chars() {
        if text.ends_with('{') && !matches!(c, '"' | ' ') {
            text.push(' ');
        }
        // In an address `%7B` is read as a brace, and line breaks are dropped. `%7b` means the same to a site.
        let is_brace = c == 'B' && text.chars().rev().filter(|c| !c.is_control()).take(2).eq(['7', '%']);
        text.push(if is_brace { 'b' } else { c });
    }
    if text.ends_with('{') {
        text.push(' ');
    }
}
