//! A query as the words that a text must have.

use super::index::shortened;
use crate::Error;
use crate::error::optional;
use text::words;

const MAX_QUERY_CHARS: usize = 500;

pub(crate) struct Terms {
    pub(super) whole: Vec<String>,
    /// The last word, which the user may still be typing.
    pub(super) start: Option<String>,
}

impl Terms {
    pub fn parse(query: &str) -> Result<Self, Error> {
        let mut all = words_in(&optional(query, MAX_QUERY_CHARS)?);
        // Each character of an unspaced script is a word of the index, so it needs no completing.
        let start = all.pop_if(|last| !last.starts_with(words::is_unspaced));
        let is_in_a_pair = |word: &str| {
            word.starts_with(words::is_unspaced) && all.iter().any(|pair| pair != word && pair.contains(word))
        };
        let mut whole: Vec<String> = all.iter().filter(|word| !is_in_a_pair(word)).cloned().collect();
        whole.sort();
        whole.dedup();
        Ok(Self { whole, start })
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.start.is_none()
    }

    /// Whether the text has every term.
    pub fn are_in(&self, text: &str) -> bool {
        let words = words_in(text);
        self.whole.iter().all(|term| forms(term).iter().any(|form| words.contains(form)))
            && self.start.as_deref().is_none_or(|start| words.iter().any(|word| word.starts_with(start)))
    }

    /// Whether a word, as it is written, is one of the terms.
    pub fn have(&self, word: &str) -> bool {
        let folded = words::fold(word);
        let word = shortened(&folded);
        self.whole.iter().flat_map(|term| forms(term)).any(|form| form == word)
            || self.start.as_deref().is_some_and(|start| word.starts_with(start))
    }
}

/// A word with its plural or its singular.
pub(super) fn forms(word: &str) -> Vec<String> {
    let mut forms = vec![word.to_owned()];
    if word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        for (singular, plural) in [("", "s"), ("y", "ies"), ("s", "ses"), ("x", "xes"), ("h", "hes")] {
            forms.extend(word.strip_suffix(singular).map(|stem| format!("{stem}{plural}")));
            forms.extend(word.strip_suffix(plural).map(|stem| format!("{stem}{singular}")));
        }
    }
    forms
}

fn words_in(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    words::each(&words::fold(text), |word| found.push(shortened(word).to_owned()));
    found
}
