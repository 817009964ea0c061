//! Card numbers and IBANs, known by their checksums, and the placeholders that leave the device in their place.

use std::ops::{Range, RangeInclusive};

const SEPARATORS: [char; 5] = [' ', '-', '\u{a0}', '\u{202f}', '\u{2009}'];
const MAX_CARD_DIGITS: usize = 19;
const IBAN_CHARS: RangeInclusive<usize> = 15..=34;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Card,
    Iban,
}

/// Each card number and IBAN in `text`, in order.
pub fn find(text: &str) -> Vec<(Range<usize>, Kind)> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let number = match &bytes[..at] {
            [.., b'0'..=b'9'] | [.., b'0'..=b'9', b'.'] => None,
            _ if bytes[at].is_ascii_digit() => card_length(&text[at..]).map(|length| (length, Kind::Card)),
            [.., before] if before.is_ascii_alphabetic() => None,
            _ if bytes[at].is_ascii_alphabetic() => iban_length(&text[at..]).map(|length| (length, Kind::Iban)),
            _ => None,
        };
        found.extend(number.map(|(length, kind)| (at..at + length, kind)));
        at += number.map_or(1, |(length, _)| length);
    }
    found
}

/// The characters of `text` up to the end of each of its groups, with the bytes that they take.
fn groups(text: &str, is_part: fn(&char) -> bool, limit: usize) -> Vec<(String, usize)> {
    let (mut joined, mut ends, mut at) = (String::new(), Vec::new(), 0);
    loop {
        let length = text[at..].chars().take(limit + 1).take_while(is_part).count();
        joined += &text[at..at + length];
        if length == 0 || joined.len() > limit {
            return ends;
        }
        at += length;
        ends.push((joined.clone(), at));
        at += text[at..].chars().next().filter(|c| SEPARATORS.contains(c)).map_or(0, char::len_utf8);
    }
}

fn card_length(text: &str) -> Option<usize> {
    // A row of figures does not begin with a group of four.
    text.as_bytes().get(..4).filter(|start| start.iter().all(u8::is_ascii_digit))?;
    let groups = groups(text, char::is_ascii_digit, MAX_CARD_DIGITS);
    let (digits, length) = groups.iter().find(|(digits, _)| has_issuer(digits) && passes_luhn(digits))?;
    (groups[0].0.len() == 4 || groups[0].0 == *digits).then_some(*length)
}

/// One number in ten passes the checksum, so order numbers and timestamps are ruled out by their start and length.
fn has_issuer(digits: &str) -> bool {
    matches!(
        (digits[..4].parse().unwrap_or(0), digits.len()),
        (4000..=6999, 16 | 19)
            | (2200..=2720 | 3528..=3589, 16)
            | (3400..=3499 | 3700..=3799, 15)
            | (3000..=3059 | 3600..=3699 | 3800..=3999, 14 | 16)
    )
}

fn passes_luhn(digits: &str) -> bool {
    let values = digits.bytes().rev().map(|digit| u32::from(digit - b'0')).enumerate();
    values.map(|(place, value)| if place % 2 == 1 { value * 2 / 10 + value * 2 % 10 } else { value }).sum::<u32>() % 10
        == 0
}

fn iban_length(text: &str) -> Option<usize> {
    text.as_bytes().get(2..4).filter(|check| check.iter().all(u8::is_ascii_digit))?;
    let is_iban = |joined: &str| joined.to_ascii_uppercase().parse::<iban::Iban>().is_ok();
    let groups = groups(text, char::is_ascii_alphanumeric, *IBAN_CHARS.end());
    groups.iter().find(|(joined, _)| IBAN_CHARS.contains(&joined.len()) && is_iban(joined)).map(|(_, length)| *length)
}

/// The placeholders of one message, such as `{{card1}}`, each with the number as it was first written.
#[derive(Default)]
pub struct Placeholders(Vec<(String, String)>);

impl Placeholders {
    pub fn conceal(&mut self, text: &mut String) {
        let found = find(text);
        let names: Vec<_> = found.iter().map(|(range, kind)| self.name(&text[range.clone()], *kind)).collect();
        for ((range, _), name) in found.into_iter().zip(names).rev() {
            text.replace_range(range, &name);
        }
    }

    pub fn reveal(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, number)| text.replace(name, number))
    }

    /// Removes from a streaming reply all that can be unmasked, and leaves what may be the start of a placeholder.
    pub fn drain(&self, pending: &mut String) -> String {
        let is_unfinished = |at: &usize| {
            self.0.iter().any(|(name, _)| name.len() > pending.len() - at && name.starts_with(&pending[*at..]))
        };
        let end = pending.match_indices('{').map(|(at, _)| at).find(is_unfinished).unwrap_or(pending.len());
        self.reveal(pending.drain(..end).as_str())
    }

    fn name(&mut self, number: &str, kind: Kind) -> String {
        let bare = |number: &str| number.replace(SEPARATORS, "");
        if let Some((name, _)) = self.0.iter().find(|(_, known)| bare(known) == bare(number)) {
            return name.clone();
        }
        let word = match kind {
            Kind::Card => "card",
            Kind::Iban => "iban",
        };
        let name = format!("{{{{{word}{}}}}}", self.0.iter().filter(|(name, _)| name.contains(word)).count() + 1);
        self.0.push((name.clone(), number.to_owned()));
        name
    }
}
