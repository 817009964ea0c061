//! The passwords, card numbers and codes that a run has typed, and taking them out of text.
//!
//! Unlike a stored secret, such a value came from the user's own words, in which it may be spaced differently.

use crate::view::line;
pub use privacy::written::MASK;
use serde::{Deserialize, Serialize};

/// A shorter value is treated as a piece of a code that has a box for each digit.
const MIN_CHARS: usize = 3;
/// A shorter value is masked only where it stands alone, and a shorter start of one is not masked at all.
const DISTINCT_CHARS: usize = 4;
const MAX_CODE_CHARS: usize = 8;
const KEPT_PIECE_CHARS: usize = 64;
/// What may stand between the digits of a number.
const SPACERS: [char; 4] = [' ', '-', '+', '/'];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mask {
    /// Every spelling of every value.
    forms: Vec<String>,
    /// The short values, in the order that they were typed.
    pieces: Vec<char>,
}

impl Mask {
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.chars().count() < MIN_CHARS {
            return value.chars().for_each(|piece| self.add_piece(piece));
        }
        if value.chars().all(|c| c.is_ascii_digit() || SPACERS.contains(&c)) {
            return self.add_form(value.replace(SPACERS, ""));
        }
        // A plan or a message may quote it without the punctuation at its ends.
        let bare = value.trim_matches(|c: char| !c.is_alphanumeric());
        if bare != value && bare.chars().count() > DISTINCT_CHARS {
            self.add_form(bare.to_owned());
        }
        let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let quoted = line::quoted(value, usize::MAX);
        let escaped = quoted[1..quoted.len() - 1].to_owned();
        for form in [value.to_owned(), line::plain(value, usize::MAX), escaped, encoded.replace('+', "%20"), encoded] {
            self.add_form(form);
        }
    }

    /// Nothing says where one code ends and the next begins, so every stretch that could be one is masked.
    fn add_piece(&mut self, piece: char) {
        self.pieces.push(piece);
        self.pieces.drain(..self.pieces.len().saturating_sub(KEPT_PIECE_CHARS));
        for length in DISTINCT_CHARS..=MAX_CODE_CHARS.min(self.pieces.len()) {
            let code = self.pieces[self.pieces.len() - length..].iter().collect();
            self.add_form(code);
        }
    }

    fn add_form(&mut self, form: String) {
        if form.chars().count() >= MIN_CHARS && !self.forms.contains(&form) {
            self.forms.push(form);
        }
    }

    pub fn text(&self, text: &mut String) {
        if self.forms.is_empty() {
            return;
        }
        let mut masked = String::with_capacity(text.len());
        let mut rest = text.as_str();
        while let Some(c) = rest.chars().next() {
            match self.forms.iter().filter_map(|form| after(form, &masked, rest)).min_by_key(|left| left.len()) {
                Some(left) => {
                    masked += MASK;
                    rest = left;
                }
                None => {
                    masked.push(c);
                    rest = &rest[c.len_utf8()..];
                }
            }
        }
        *text = masked;
    }
}

/// What follows `form`, if `text` starts with it or with a start of it that was cut off.
fn after<'a>(form: &str, before: &str, text: &'a str) -> Option<&'a str> {
    let mut rest = text.strip_prefix(form.chars().next()?)?;
    let is_number = form.bytes().all(|byte| byte.is_ascii_digit());
    for (matched, c) in form.chars().enumerate().skip(1) {
        if matched >= DISTINCT_CHARS && rest.starts_with('…') {
            break;
        }
        if is_number {
            rest = rest.strip_prefix(SPACERS).unwrap_or(rest);
        }
        rest = rest.strip_prefix(c)?;
    }
    let is_in_word = |c: char| c.is_ascii_alphanumeric();
    let stands_alone = !before.ends_with(is_in_word) && !rest.starts_with(is_in_word);
    (stands_alone || form.chars().count() >= DISTINCT_CHARS).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_however_it_is_spaced_escaped_or_cut() {
        let table: [(&[&str], &str, &str); 7] = [
            (&["4111111111111111"], "card 4111 1111-1111 1111, please", "card #, please"),
            (&["4111 1111 1111 1111"], "n=4111111111111111&m=4111+1111+1111+1111", "n=#&m=#"),
            (&["a\"b é&"], "a\"b é& \"a\\\"b é&\" ?p=a%22b+%C3%A9%26", "# \"#\" ?p=#"),
            (&["zebra99"], "\"use zebra…\" or zeb…", "\"use #…\" or zeb…"),
            (&["123"], "CVC 123, order 51234", "CVC #, order 51234"),
            (&["7", "3", "1", "9", "0", "5"], "code 731 905 for 7 days", "code # for 7 days"),
            (&["", " ", "- -"], "a - - b", "a - - b"),
        ];
        for (values, text, masked) in table {
            let (mut mask, mut text) = (Mask::default(), text.to_owned());
            values.iter().for_each(|value| mask.add(value));
            mask.text(&mut text);
            assert_eq!(text, masked.replace('#', MASK));
        }
    }
}
