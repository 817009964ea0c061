//! The text that a record is found by, and its words.

use crate::{Record, kinds};
use protocol::HitKind;
use std::collections::BTreeSet;
use text::words;

/// Only the first so many distinct words of a record are indexed, so that saving a long capture stays quick.
const MAX_WORDS: usize = 5_000;
/// A longer word counts as its start.
const MAX_WORD_CHARS: usize = 40;
/// A conversation's title is indexed a second time with this before each word, so that it can be searched alone.
pub(super) const TITLE_MARK: &str = "#";

pub struct Searchable {
    pub kind: HitKind,
    /// Empty if it uses its conversation's title.
    pub title: String,
    pub text: String,
}

impl Searchable {
    pub(crate) fn titled(kind: HitKind, title: String, rest: &str) -> Self {
        Self { kind, text: format!("{title}\n{rest}"), title }
    }
}

pub(crate) fn words_of(record: &Record) -> Vec<String> {
    let Some(Searchable { kind, text, .. }) = kinds::searchable(record) else { return Vec::new() };
    let mut found: BTreeSet<String> = BTreeSet::new();
    for line in text.lines() {
        words::each(&words::fold(line), |word| {
            let word = shortened(word);
            if found.len() < MAX_WORDS && !found.contains(word) {
                found.insert(word.to_owned());
            }
        });
        if found.len() == MAX_WORDS {
            break;
        }
    }
    if kind == HitKind::Conversation {
        let marked: Vec<String> = found.iter().map(|word| format!("{TITLE_MARK}{word}")).collect();
        found.extend(marked);
    }
    found.into_iter().collect()
}

pub(super) fn shortened(word: &str) -> &str {
    word.char_indices().nth(MAX_WORD_CHARS).map_or(word, |(end, _)| &word[..end])
}
