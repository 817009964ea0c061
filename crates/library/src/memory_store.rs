//! A store in memory, which is also the plainest statement of what a [`Store`] must do.

use crate::{Change, Kind, Record, Store, StoreError, Write};
use protocol::Mark;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A store that forgets everything when it is dropped. It lists by looking at every record, so it suits small data.
#[derive(Default)]
pub struct MemoryStore(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    by_id: BTreeMap<String, Write>,
    by_word: BTreeMap<String, BTreeSet<Mark>>,
    change_of: BTreeMap<String, u64>,
    writes: u64,
}

impl MemoryStore {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn family(&self, kind: Kind, parent: Option<&str>) -> Vec<&Record> {
        let records = self.by_id.values().map(|held| &held.record);
        records.filter(|record| record.kind == kind && parent.is_none_or(|parent| record.parent == parent)).collect()
    }

    fn put(&mut self, write: Write) {
        if let Some(old) = self.by_id.remove(&write.record.id) {
            for word in old.words {
                self.by_word.entry(word).or_default().remove(&old.record.mark());
            }
        }
        for word in &write.words {
            self.by_word.entry(word.clone()).or_default().insert(write.record.mark());
        }
        self.writes += 1;
        self.change_of.insert(write.record.id.clone(), self.writes);
        self.by_id.insert(write.record.id.clone(), write);
    }
}

impl Store for MemoryStore {
    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        let contents = self.contents();
        Ok(ids.iter().map(|id| contents.by_id.get(*id).map(|held| held.record.clone())).collect())
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        let mut records: Vec<Record> = self.contents().family(kind, Some(parent)).into_iter().cloned().collect();
        records.sort_by_key(|record| record.at);
        Ok(records)
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        let contents = self.contents();
        let mut records = contents.family(kind, parent);
        records.retain(|record| record.is_live() && before.is_none_or(|before| record.mark() < *before));
        records.sort_by_cached_key(|record| Reverse(record.mark()));
        Ok(records.into_iter().take(limit).cloned().collect())
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        let contents = self.contents();
        let later = contents.by_id.range::<str, _>((Excluded(after), Unbounded));
        Ok(later.take(limit).map(|(_, held)| held.record.clone()).collect())
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        let contents = self.contents();
        let Some(marks) = contents.by_word.get(word) else { return Ok(Vec::new()) };
        Ok(marks.range::<Mark, _>((Unbounded, from.map_or(Unbounded, Included))).rev().take(limit).cloned().collect())
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        let contents = self.contents();
        let later = contents.by_word.range::<str, _>((Included(prefix), Unbounded));
        let used = later.filter(|(_, marks)| !marks.is_empty()).map(|(word, _)| word);
        Ok(used.take_while(|word| word.starts_with(prefix)).take(limit).cloned().collect())
    }

    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut contents = self.contents();
        for write in writes {
            contents.put(write);
        }
        Ok(())
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        let contents = self.contents();
        let later = contents.change_of.iter().filter(|(_, number)| **number > after);
        let mut changes: Vec<_> = later.map(|(id, number)| Change { number: *number, id: id.clone() }).collect();
        changes.sort_by_key(|change| change.number);
        changes.truncate(limit);
        Ok(changes)
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        Ok(self.contents().by_id.values().map(|held| held.record.clock).max().unwrap_or(0))
    }
}
