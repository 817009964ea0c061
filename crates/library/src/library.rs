//! The library itself, and the rules for changing any record. Each kind of record adds its methods in its own file.

use crate::search::words_of;
use crate::sync::conflicts;
use crate::{Body, Error, RECORD_VERSION, Record, Store, StoreError, Write, parts};
use futures::lock::Mutex;
use protocol::{ErrorCode, Millis, Sources};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};

/// The records that a walk through the whole store holds at once. One of them may be megabytes long.
pub(crate) const SCAN_PAGE: usize = 100;

pub struct Library<S> {
    pub(crate) store: S,
    device: String,
    pub(crate) clock: AtomicU64,
    /// Held from the first read of a change to its write, because calls interleave at every await.
    pub(crate) turn: Mutex<()>,
}

/// A record's id, parent, time and source labels.
pub(crate) struct Envelope<'a> {
    pub id: &'a str,
    pub parent: &'a str,
    pub at: Millis,
    pub sources: Sources,
}

impl<'a> Envelope<'a> {
    /// For text that the user wrote, which has no source labels.
    pub fn own(id: &'a str, parent: &'a str, at: Millis) -> Self {
        Self { id, parent, at, sources: Sources::default() }
    }
}

impl<S: Store> Library<S> {
    pub async fn open(store: S, device: String) -> Result<Self, StoreError> {
        let clock = AtomicU64::new(store.latest_clock().await?);
        Ok(Self { store, device, clock, turn: Mutex::new(()) })
    }

    pub fn store(&self) -> &S {
        &self.store
    }

    /// Makes every later change newer than one that another writer made at this clock.
    pub fn witness(&self, clock: u64) {
        self.clock.fetch_max(clock, Ordering::Relaxed);
    }

    /// The records of these ids, as they are stored.
    pub(crate) async fn held<const N: usize>(&self, ids: [&str; N]) -> Result<[Option<Record>; N], StoreError> {
        let mut found = self.store.get(&ids).await?.into_iter();
        Ok(ids.map(|_| found.next().flatten()))
    }

    pub(crate) async fn read<B: Body>(&self, id: &str) -> Result<Option<B>, StoreError> {
        let [held] = self.held([id]).await?;
        Ok(held.and_then(|record| record.read()))
    }

    /// A record that is about to be changed, with its body. `None` if it is missing, deleted or of another kind.
    pub(crate) async fn load<B: Body>(&self, id: &str) -> Result<Option<(Record, B)>, StoreError> {
        let [Some(record)] = self.held([id]).await? else { return Ok(None) };
        if record.is_newer() {
            return Err(StoreError::Newer);
        }
        Ok(record.read().map(|body| (record, body)))
    }

    /// Every live record of a kind, newest first.
    pub(crate) async fn all<B: Body>(&self, parent: Option<&str>) -> Result<Vec<Record>, StoreError> {
        self.store.page(B::KIND, parent, None, usize::MAX).await
    }

    /// The next revision of a record, or `None` if it was deleted.
    pub(crate) fn revise<B: Body>(
        &self,
        held: Option<Record>,
        envelope: Envelope<'_>,
        body: &B,
    ) -> Result<Option<Record>, StoreError> {
        let revivals = held.as_ref().map_or(0, |held| held.revivals);
        let replaced = held.as_ref().map(|held| held.replaced.clone()).unwrap_or_default();
        let before = held.as_ref().map(parts::split).unwrap_or_default();
        let old = match held {
            Some(held) if held.is_newer() => return Err(StoreError::Newer),
            Some(held) if !held.is_live() => return Ok(None),
            Some(held) if held.kind != B::KIND => {
                return Err(StoreError::Failed(format!("the id of this {} is that of a {}", B::KIND, held.kind)));
            }
            held => held.and_then(|held| held.body),
        };
        let record = Record {
            id: envelope.id.to_owned(),
            kind: B::KIND.to_owned(),
            version: RECORD_VERSION,
            clock: 0,
            device: String::new(),
            older: Default::default(),
            replaced,
            revivals,
            parent: envelope.parent.to_owned(),
            at: envelope.at,
            sources: envelope.sources,
            body: old,
        };
        Ok(Some(parts::dated(self.amend(record, body), before)))
    }

    /// The next revision of a loaded record. Fields that this release does not know are kept.
    pub(crate) fn amend<B: Body>(&self, mut record: Record, body: &B) -> Record {
        let (before, wording) = (parts::split(&record), conflicts::wording(&record));
        match (&mut record.body, json!(body)) {
            (Some(Value::Object(held)), Value::Object(fields)) => held.extend(fields),
            (held, body) => *held = Some(body),
        }
        record.replaced.extend(wording.filter(|old| Some(*old) != conflicts::wording(&record)));
        parts::dated(self.stamp(record), before)
    }

    /// The next revision of a record, which only moves it.
    pub(crate) fn relocate(&self, record: Record, parent: String) -> Record {
        let before = parts::split(&record);
        parts::dated(self.stamp(Record { parent, ..record }), before)
    }

    /// A tombstone, which holds none of the record's text.
    pub(crate) fn tombstone(&self, record: Record) -> Record {
        self.stamp(Record { sources: Sources::default(), replaced: Default::default(), body: None, ..record })
    }

    /// Makes all of a record new, each of its parts too.
    pub(crate) fn stamp(&self, mut record: Record) -> Record {
        record.older.clear();
        Record { clock: self.clock.fetch_add(1, Ordering::Relaxed) + 1, device: self.device.clone(), ..record }
    }

    /// Writes all of the records and their search words at once.
    pub(crate) async fn write(&self, records: Vec<Record>) -> Result<(), StoreError> {
        self.write_with(records, true).await
    }

    /// As [`Self::write`]. A temporary conversation's records are not searchable.
    pub(crate) async fn write_with(&self, records: Vec<Record>, is_searchable: bool) -> Result<(), StoreError> {
        if records.is_empty() {
            return Ok(());
        }
        let write =
            |record: Record| Write { words: if is_searchable { words_of(&record) } else { Vec::new() }, record };
        self.store.put(records.into_iter().map(write).collect()).await
    }

    /// Makes or changes a record that belongs to no other. One that is not new has to exist.
    pub(crate) async fn save_item<B: Body>(&self, id: &str, is_new: bool, body: &B, now: Millis) -> Result<(), Error> {
        let [held] = self.held([id]).await?;
        if !is_new && !held.as_ref().is_some_and(|held| held.kind == B::KIND || held.is_newer()) {
            return Err(ErrorCode::NotFound.into());
        }
        let record = self.revise(held, Envelope::own(id, "", now), body)?.ok_or(ErrorCode::NotFound)?;
        Ok(self.write(vec![record]).await?)
    }

    pub(crate) async fn delete_item<B: Body>(&self, id: &str) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        let (record, _) = self.load::<B>(id).await?.ok_or(ErrorCode::NotFound)?;
        Ok(self.write(vec![self.tombstone(record)]).await?)
    }
}
