//! The few words of a text that show why it was found.

use super::Terms;
use std::ops::Range;
use text::words;

const CHARS_BEFORE: usize = 40;
const CHARS_AFTER: usize = 120;

/// Plain and matched stretches in turn, starting and ending with a plain one, on one line.
pub(super) fn around_first_match(text: &str, terms: &Terms) -> Vec<String> {
    let text = text.trim();
    let matches = matches_near_first(text, terms);
    let first = matches.first().map_or(0, |first| first.start);
    let mut start = text[..first].char_indices().rev().nth(CHARS_BEFORE - 1).map_or(0, |(at, _)| at);
    if start > 0 {
        start += text[start..first].find(' ').map_or(0, |space| space + 1);
    }
    let end = end_after(text, first);

    let mut stretches = Vec::new();
    let mut at = start;
    for found in matches.into_iter().filter(|found| found.start < end) {
        stretches.push(single_spaced(&text[at..found.start]));
        at = found.end.min(end);
        stretches.push(text[found.start..at].to_owned());
    }
    stretches.push(single_spaced(&text[at..end]) + if end < text.len() { "…" } else { "" });
    if start > 0 {
        stretches[0].insert(0, '…');
    }
    stretches
}

/// In order, with those that touch or overlap joined.
fn matches_near_first(text: &str, terms: &Terms) -> Vec<Range<usize>> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let mut matches: Vec<Range<usize>> = Vec::new();
    // Taking a piece at a time avoids reading the rest of a long capture.
    for piece in text.split(|c: char| c.is_whitespace() || c == '。') {
        if matches.first().is_some_and(|first| offset(piece) >= end_after(text, first.start)) {
            break;
        }
        words::each(piece, |word| {
            if !terms.have(word) {
                return;
            }
            let (mut start, end) = (offset(word), offset(word) + word.len());
            while let Some(touching) = matches.pop_if(|last| last.end >= start) {
                start = start.min(touching.start);
            }
            matches.push(start..end);
        });
    }
    matches
}

fn end_after(text: &str, first: usize) -> usize {
    text[first..].char_indices().nth(CHARS_AFTER).map_or(text.len(), |(at, _)| first + at)
}

fn single_spaced(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        if !c.is_whitespace() {
            line.push(c);
        } else if !line.ends_with(' ') {
            line.push(' ');
        }
    }
    line
}
