//! The records that several words have in common, found by leapfrogging: each word's list jumps to where the last
//! one stands, so a rare word spares the reading of a common one.

use crate::{Store, StoreError};
use futures::future::try_join_all;
use protocol::Mark;
use std::collections::VecDeque;
use std::ops::Bound;

/// The postings that are read at once, shared among the words of one term down to a least number for each.
const BATCH: usize = 32;
const LEAST_BATCH: usize = 8;

pub(super) struct Matches<'a, S> {
    store: &'a S,
    /// A match has one of the words of each term.
    terms: Vec<Vec<Postings>>,
    /// No match that is still to come is newer than this.
    newest: Bound<Mark>,
}

struct Postings {
    word: String,
    batch: usize,
    ahead: VecDeque<Mark>,
    is_spent: bool,
}

impl<'a, S: Store> Matches<'a, S> {
    pub fn new(store: &'a S, terms: Vec<Vec<String>>, before: Option<Mark>) -> Self {
        let term = |words: Vec<String>| -> Vec<Postings> {
            let batch = (BATCH / words.len().max(1)).max(LEAST_BATCH);
            words.into_iter().map(|word| Postings { word, batch, ahead: VecDeque::new(), is_spent: false }).collect()
        };
        Self {
            store,
            terms: terms.into_iter().map(term).collect(),
            newest: before.map_or(Bound::Unbounded, Bound::Excluded),
        }
    }

    /// The next matches, newest first. There are fewer only at the end.
    pub async fn take(&mut self, count: usize) -> Result<Vec<Mark>, StoreError> {
        let mut marks = Vec::new();
        let mut agreeing = 0;
        for turn in (0..self.terms.len()).cycle() {
            let (store, newest) = (self.store, &self.newest);
            let seeks: Vec<_> = self.terms[turn].iter_mut().map(|postings| postings.seek(store, newest)).collect();
            let heads = try_join_all(seeks).await?;
            let Some(head) = heads.into_iter().flatten().max() else { break };
            agreeing = if self.newest.as_ref() == Bound::Included(&head) { agreeing + 1 } else { 1 };
            if agreeing < self.terms.len() {
                self.newest = Bound::Included(head);
                continue;
            }
            self.newest = Bound::Excluded(head.clone());
            marks.push(head);
            if marks.len() >= count {
                break;
            }
        }
        Ok(marks)
    }
}

impl Postings {
    /// The first posting within the bound, which only ever falls.
    async fn seek<S: Store>(&mut self, store: &S, newest: &Bound<Mark>) -> Result<Option<Mark>, StoreError> {
        let (from, is_included) = match newest {
            Bound::Included(mark) => (Some(mark), true),
            Bound::Excluded(mark) => (Some(mark), false),
            Bound::Unbounded => (None, true),
        };
        loop {
            while self.ahead.front().zip(from).is_some_and(|(mark, from)| mark > from || (mark == from && !is_included))
            {
                self.ahead.pop_front();
            }
            if self.is_spent || !self.ahead.is_empty() {
                return Ok(self.ahead.front().cloned());
            }
            self.ahead = store.postings(&self.word, from, self.batch).await?.into();
            self.is_spent = self.ahead.len() < self.batch;
        }
    }
}
