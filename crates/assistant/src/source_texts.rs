//! A turn's texts as numbered passages, and the choice of those that one prompt can hold.

use crate::passages;
use protocol::{Capture, Citation, Method, clip};
use std::ops::Range;
use text::{Query, tokens};

/// What one prompt takes of one page or file, and of several, in characters.
pub const PAGE_CHARS: usize = 64_000;
pub const PAGES_CHARS: usize = 128_000;
/// A passage's number and the mark of a gap.
const PASSAGE_OVERHEAD: Cost = Cost { tokens: 6, chars: 10 };
/// A source's heading and the note of a cut, apart from its title and address.
const SOURCE_OVERHEAD: Cost = Cost { tokens: 30, chars: 120 };
/// How a passage from an earlier question's context counts beside one from this question's.
const EARLIER_WEIGHT: f32 = 0.6;

pub struct SourceTexts<'a> {
    /// This question's own come first.
    sources: Vec<&'a Capture>,
    passages: Vec<Passage<'a>>,
    /// How many of the passages are from this question's own context.
    own: usize,
}

struct Passage<'a> {
    source: usize,
    text: &'a str,
    cost: Cost,
}

#[derive(Clone, Copy)]
struct Cost {
    tokens: usize,
    chars: usize,
}

impl Cost {
    fn of(text: &str, overhead: Self) -> Self {
        Self { tokens: tokens::estimate(text) + overhead.tokens, chars: text.chars().count() + overhead.chars }
    }
}

/// What is left of one prompt.
struct Allowance {
    total: Cost,
    /// The characters that each source may still take, or `None` before its heading is counted.
    by_source: Vec<Option<usize>>,
}

impl<'a> SourceTexts<'a> {
    pub fn new(own: &'a [Capture], earlier: &'a [Capture]) -> Self {
        let mut material = Self { sources: Vec::new(), passages: Vec::new(), own: 0 };
        own.iter().for_each(|capture| material.add(capture));
        material.own = material.passages.len();
        earlier.iter().for_each(|capture| material.add(capture));
        if material.own == 0 {
            material.own = material.passages.len();
        }
        material
    }

    fn add(&mut self, capture: &'a Capture) {
        let source = self.sources.len();
        let passage = |text| Passage { source, text, cost: Cost::of(text, PASSAGE_OVERHEAD) };
        self.passages.extend(passages::split(&capture.text).into_iter().map(passage));
        self.sources.push(capture);
    }

    pub fn len(&self) -> usize {
        self.passages.len()
    }

    pub fn own(&self) -> Range<usize> {
        0..self.own
    }

    /// Every passage, the most relevant to `query` first.
    pub fn ranked(&self, query: &Query) -> Vec<usize> {
        let scores = query.scores(self.passages.iter().map(|passage| [(passage.text, 1.0)]));
        let mut place = 0.0;
        let worth = |(at, passage): (usize, &Passage<'_>)| {
            let is_lead = at == 0 || self.passages[at - 1].source != passage.source;
            place = if is_lead { 0.0 } else { place + 1.0 };
            // An answer often runs on from the passage that has the words.
            let near = [(at, 1.0), (at.wrapping_sub(1), 0.45), (at + 1, 0.3)];
            let matched = near.iter().filter_map(|(at, share)| Some(scores.get(*at)? * share)).fold(0.0, f32::max);
            // The first passage says what the text is, or names a table's columns. With nothing else to go by, several
            // sources are each read from their start.
            let is_own = at < self.own;
            let is_chosen = self.sources[passage.source].summary.method == Method::Selection;
            let lead = if is_own && (is_lead || is_chosen) { 1.0 } else { 0.0 };
            (matched + lead + 0.01 / (1.0 + place)) * if is_own { 1.0 } else { EARLIER_WEIGHT }
        };
        passages::best_first(&self.passages.iter().enumerate().map(worth).collect::<Vec<_>>())
    }

    /// The first of `ranked` that fit, in the order of the text.
    pub fn best(&self, ranked: &[usize], tokens: usize) -> Vec<usize> {
        let mut allowance = self.allowance(tokens);
        let mut chosen: Vec<_> = ranked.iter().copied().filter(|at| self.take(&mut allowance, *at)).collect();
        chosen.sort_unstable();
        chosen
    }

    /// All of the question's own passages, in runs that each fit.
    pub fn parts(&self, tokens: usize) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        let mut allowance = self.allowance(tokens);
        for at in self.own() {
            match parts.last_mut() {
                Some(part) if self.take(&mut allowance, at) => part.end = at + 1,
                _ => {
                    allowance = self.allowance(tokens);
                    self.take(&mut allowance, at);
                    parts.push(at..at + 1);
                }
            }
        }
        parts
    }

    fn allowance(&self, tokens: usize) -> Allowance {
        Allowance { total: Cost { tokens, chars: PAGES_CHARS }, by_source: vec![None; self.sources.len()] }
    }

    fn take(&self, allowance: &mut Allowance, at: usize) -> bool {
        let Passage { source, mut cost, .. } = self.passages[at];
        let left = allowance.by_source[source].unwrap_or_else(|| {
            let heading = Cost::of(&self.heading(source), SOURCE_OVERHEAD);
            cost = Cost { tokens: cost.tokens + heading.tokens, chars: cost.chars + heading.chars };
            PAGE_CHARS
        });
        let fits = cost.tokens <= allowance.total.tokens && cost.chars <= allowance.total.chars.min(left);
        if fits {
            allowance.total.tokens -= cost.tokens;
            allowance.total.chars -= cost.chars;
            allowance.by_source[source] = Some(left - cost.chars);
        }
        fits
    }

    /// The chosen passages under their sources' headings, numbered for citing, with each cut marked.
    pub fn cited(&self, chosen: &[usize]) -> String {
        let mut lines = Vec::new();
        for group in chosen.chunk_by(|a, b| self.passages[*a].source == self.passages[*b].source) {
            let source = self.passages[group[0]].source;
            lines.push(self.heading(source));
            for (position, &at) in group.iter().enumerate() {
                lines.extend((position > 0 && group[position - 1] + 1 != at).then(|| "…".to_owned()));
                lines.push(format!("[{}] {}", at + 1, self.without_footnote_marks(at)));
            }
            let total = self.passages.iter().filter(|passage| passage.source == source).count();
            if group.len() < total {
                lines.push(format!("(Cut: {} of this source's {total} passages are left out.)", total - group.len()));
            } else if self.sources[source].summary.cut {
                lines.push("(Cut: the rest of this source is left out.)".to_owned());
            }
        }
        lines.join("\n")
    }

    /// A run of passages as plain text, for a request that gives the text back.
    pub fn plain(&self, part: Range<usize>) -> String {
        self.passages[part].iter().map(|passage| passage.text).collect::<Vec<_>>().join("\n\n")
    }

    pub fn citation(&self, number: u32) -> Option<Citation> {
        let passage = self.passages.get(number.checked_sub(1)? as usize)?;
        let summary = &self.sources[passage.source].summary;
        let (capture, title) = (summary.id.clone(), clip(&summary.title, 100));
        Some(Citation { number, capture, title, text: passage.text.to_owned() })
    }

    fn heading(&self, source: usize) -> String {
        let summary = &self.sources[source].summary;
        let kind = match summary.method {
            Method::Selection => "Text that the user selected in",
            _ if summary.url.is_empty() => "File",
            _ => "Page",
        };
        let title = summary.title.split_whitespace().collect::<Vec<_>>().join(" ");
        // A query can hold a token, and says nothing about the text.
        let address = summary.url.split(['?', '#']).next().unwrap_or_default();
        format!("{kind} \"{}\" {}", clip(&title, 120), clip(address, 120)).trim_end().to_owned()
    }

    /// A page's own `[12]` would be copied into the answer and taken for a citation.
    fn without_footnote_marks(&self, at: usize) -> String {
        let Passage { source, text, .. } = self.passages[at];
        if self.sources[source].summary.method == Method::TextFile {
            return text.to_owned();
        }
        crate::citations::replace(text, |before, numbers| {
            let is_note = before.is_empty() || before.ends_with(['.', ',', ';', ':', '"', '”', '\n']);
            (is_note && numbers.len() == 1).then(String::new)
        })
    }
}
