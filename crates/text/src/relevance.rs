//! How well each text matches a goal: matched words, weighted by how rare they are on the page.

use crate::synonyms;
use crate::words;
use std::collections::HashMap;

const MAX_TERMS: usize = 200;
const SYNONYM_WEIGHT: f32 = 0.4;

#[derive(Default)]
pub struct Query(Vec<(String, f32)>);

impl Query {
    pub fn add(&mut self, text: &str, weight: f32) {
        let words = words::of(text);
        let only_fillers = words.iter().all(|word| words::is_filler(word));
        for (at, word) in words.iter().enumerate() {
            let is_single_sign = word.chars().count() == 1 && word.starts_with(words::is_unspaced);
            let share = match words::is_filler(word) && !only_fillers {
                true => 0.15,
                false if is_single_sign => 0.35,
                false => 1.0,
            };
            self.term(word, weight * share);
            let joined = words.get(at + 1).map(|next| format!("{word}{next}")).unwrap_or_default();
            for synonym in synonyms::of(word).chain(synonyms::of(&joined)) {
                self.term(synonym, weight * SYNONYM_WEIGHT);
            }
        }
    }

    fn term(&mut self, word: &str, weight: f32) {
        match self.0.iter().position(|(term, _)| term == word) {
            Some(at) => self.0[at].1 = self.0[at].1.max(weight),
            None if self.0.len() < MAX_TERMS => self.0.push((word.to_owned(), weight)),
            None => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A score for each of `texts`, each of which is a list of fields with their weights.
    pub fn scores<'a, F>(&self, texts: impl Iterator<Item = F>) -> Vec<f32>
    where
        F: IntoIterator<Item = (&'a str, f32)>,
    {
        if self.is_empty() {
            return texts.map(|_| 0.0).collect();
        }
        let mut alike = HashMap::new();
        let matches: Vec<_> = texts.map(|fields| self.matches(fields, &mut alike)).collect();
        let mut counts = vec![0.0_f32; self.0.len()];
        matches.iter().flatten().for_each(|(term, quality)| counts[*term] += quality);
        let total = matches.len() as f32 + 10.0;
        let worth = |term: usize| self.0[term].1 * (total / counts[term].max(1.0)).ln() / total.ln();
        matches.iter().map(|found| found.iter().map(|(term, quality)| worth(*term) * quality).sum()).collect()
    }

    /// The best match of each term. `alike` remembers the terms that each word of the page is like.
    fn matches<'a>(
        &self,
        fields: impl IntoIterator<Item = (&'a str, f32)>,
        alike: &mut HashMap<String, Vec<(usize, f32)>>,
    ) -> Vec<(usize, f32)> {
        let mut found: Vec<(usize, f32)> = Vec::new();
        for (text, weight) in fields.into_iter().filter(|(text, _)| !text.is_empty()) {
            let folded = words::fold(text);
            // "Sign in" is also written "signin".
            let joined = (folded.len() < 12 && folded.contains([' ', '-'])).then(|| folded.replace([' ', '-'], ""));
            let mut visit = |word: &str| {
                if !alike.contains_key(word) {
                    let terms = self.0.iter().enumerate().map(|(at, (term, _))| (at, words::likeness(term, word)));
                    alike.insert(word.to_owned(), terms.filter(|(_, likeness)| *likeness > 0.0).collect());
                }
                for (term, likeness) in &alike[word] {
                    match found.iter_mut().find(|(held, _)| held == term) {
                        Some((_, quality)) => *quality = quality.max(likeness * weight),
                        None => found.push((*term, likeness * weight)),
                    }
                }
            };
            words::each(&folded, &mut visit);
            joined.as_deref().map(visit);
        }
        found
    }
}
