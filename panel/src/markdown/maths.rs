//! Tells formulas from prices, and lifts them out of a text before it is parsed.
//!
//! Markdown would otherwise drop their backslashes, and read their `*`, `|` and `=` as its own. The parser's own option
//! for maths knows no `\(` and takes `$5-$10` for a formula. No formula reaches across a blank line, which
//! [`super::finished_len`] relies on.

use super::{Kind, Node, events, text_of};
use pulldown_cmark::{Event, Tag};
use std::ops::Range;

const MAX_BYTES: usize = 4_000;
/// A noncharacter, which stands on both sides of a lifted formula's number.
const MARK: char = '\u{fdd0}';

/// The formulas that were lifted out of one text.
pub struct Formulas(Vec<Node>);

impl Formulas {
    /// Also gives the text with a mark in the place of each formula.
    pub fn lift(text: &str) -> (String, Self) {
        let bytes = text.as_bytes();
        let (mut marked, mut formulas) = (String::new(), Vec::new());
        let mut code = code_ranges(text).into_iter().peekable();
        let (mut at, mut copied) = (0, 0);
        while at < bytes.len() {
            if let Some(range) = code.next_if(|range| range.start <= at) {
                at = at.max(range.end);
                continue;
            }
            let (opener, closer) = match &bytes[at..] {
                [b'$', b'$', ..] => ("$$", "$$"),
                [b'$', ..] => ("$", "$"),
                [b'\\', b'(', ..] => (r"\(", r"\)"),
                [b'\\', b'[', ..] => (r"\[", r"\]"),
                rest => {
                    at += if rest[0] == b'\\' { 2 } else { 1 };
                    continue;
                }
            };
            let Some((kind, end)) = formula(text, at, opener, closer) else {
                at += opener.len();
                continue;
            };
            marked.push_str(&text[copied..at]);
            marked.push_str(&format!("{MARK}{}{MARK}", formulas.len()));
            formulas.push(Node::Element(kind, vec![Node::Text(text[at..end].to_owned())]));
            (at, copied) = (end, end);
        }
        marked.push_str(&text[copied..]);
        (marked, Self(formulas))
    }

    /// Cuts a marked text into stretches, each with the formula that follows it.
    pub fn pieces<'a>(&'a self, mut text: &'a str) -> Vec<(&'a str, Option<&'a Node>)> {
        let mut pieces = Vec::new();
        while let Some((before, rest)) = text.split_once(MARK) {
            let marked = rest.split_once(MARK).and_then(|(number, after)| {
                let index: usize = number.parse().ok()?;
                Some((self.0.get(index)?, after))
            });
            pieces.push((before, marked.map(|(formula, _)| formula)));
            text = marked.map_or(rest, |(_, after)| after);
        }
        pieces.push((text, None));
        pieces
    }

    /// A marked text as it was written, for where no formula can be, such as an address.
    pub fn restore(&self, text: &str) -> String {
        let mut written = String::new();
        for (text, formula) in self.pieces(text) {
            written.push_str(text);
            if let Some(Node::Element(_, source)) = formula {
                written.push_str(text_of(source));
            }
        }
        written
    }
}

fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if text.contains(['$', '\\']) {
        for (event, range) in events(text) {
            if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
                ranges.push(range);
            }
        }
    }
    ranges
}

/// The formula that `opener` begins at `start`, if it is one, and where it ends.
fn formula(text: &str, start: usize, opener: &str, closer: &str) -> Option<(Kind, usize)> {
    let is_display = matches!(opener, "$$" | r"\[");
    let (before, rest) = (&text[..start], &text[start + opener.len()..]);
    let (latex, rest) = rest.split_at(latex_len(rest.as_bytes(), opener, closer, is_display)?);
    let after = &rest[closer.len()..];
    let end = text.len() - after.len();
    if latex.trim().is_empty() {
        return None;
    }
    if !is_display {
        let is_maths = opener != "$" || is_between_dollars(before, latex, after);
        return is_maths.then(|| (Kind::Formula(latex.to_owned()), end));
    }
    // `$$` is also a price range, and `\[` an escaped bracket.
    let lead = before.rsplit('\n').next().unwrap_or("").trim_start();
    let is_alone =
        lead.trim_start_matches([' ', '>']).is_empty() && after.split('\n').next().unwrap_or("").trim().is_empty();
    let is_word = opener == "$$" && latex.chars().all(char::is_alphanumeric);
    let mut unquoted = String::new();
    for line in latex.split_inclusive('\n') {
        let is_quoted = lead.starts_with('>') && !unquoted.is_empty();
        unquoted.push_str(if is_quoted { line.trim_start_matches([' ', '>']) } else { line });
    }
    (is_alone || is_word || has_sign(latex)).then(|| (Kind::DisplayFormula(unquoted.trim().to_owned()), end))
}

/// How far it is to `closer`. Code, a second opener and the end of the line or paragraph all end the search.
fn latex_len(bytes: &[u8], opener: &str, closer: &str, is_display: bool) -> Option<usize> {
    let is_blank = |line: &[u8]| line.iter().take_while(|byte| **byte != b'\n').all(u8::is_ascii_whitespace);
    let mut at = 0;
    while at <= MAX_BYTES {
        at += match bytes.get(at..)? {
            rest if rest.starts_with(closer.as_bytes()) => return Some(at),
            rest if rest.starts_with(opener.as_bytes()) => return None,
            [] | [b'`', ..] => return None,
            [b'\n', next @ ..] if !is_display || is_blank(next) => return None,
            [b'\\', b'\\' | b'$', ..] => 2,
            _ => 1,
        };
    }
    None
}

/// Whether two dollar signs hold a formula, and do not belong to prices or a shell's variables.
fn is_between_dollars(before: &str, latex: &str, after: &str) -> bool {
    let is_tight = latex.trim().len() == latex.len();
    let ends_name = before.as_bytes().last().is_some_and(u8::is_ascii_alphanumeric);
    // A letter may follow, as in `$n$th`, but not as in `$HOME/$USER`.
    let begins_name = after.as_bytes().first().is_some_and(|next| {
        let ends_term = latex.as_bytes().last().is_some_and(|last| last.is_ascii_alphanumeric() || *last == b'}');
        next.is_ascii_digit() || (next.is_ascii_alphabetic() && !ends_term)
    });
    let has_word =
        latex.as_bytes().windows(3).any(|run| run[0] == b' ' && run[1..].iter().all(u8::is_ascii_alphabetic));
    let is_sentence = latex.as_bytes().first().is_some_and(u8::is_ascii_digit) && has_word && !has_sign(latex);
    // Spaces are allowed around what can only be LaTeX, as in `$ \pi $`.
    let is_padded = latex.starts_with(' ') && latex.ends_with(' ') && latex.contains(['\\', '^']);
    (is_tight || is_padded) && !(ends_name || begins_name || is_sentence)
}

fn has_sign(latex: &str) -> bool {
    latex.bytes().any(|byte| br"\^_=+<{".contains(&byte))
}
