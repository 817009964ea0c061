//! Conversations, their entries and their ledgers, and the rules for changing a record.

use crate::{Body, Kind, RECORD_VERSION, Record, Store, StoreError};
use protocol::{ConversationId, ConversationSummary, LedgerEntry, Millis, RunId, RunState, RunView, Sources};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};

const TITLE_CHARS: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Conversation {
    pub title: String,
    /// The state of the latest run, so that a list needs no entries.
    pub last_state: RunState,
}

impl Body for Conversation {
    const KIND: Kind = "conversation";
}

/// One entry of a conversation. Each is a record of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Run(RunView),
}

impl Body for Entry {
    const KIND: Kind = "entry";
}

pub struct Library<S> {
    store: S,
    device: String,
    clock: AtomicU64,
}

/// Where a record goes and what it owes.
struct Place<'a> {
    id: &'a str,
    parent: &'a str,
    at: Millis,
    sources: &'a Sources,
}

impl<S: Store> Library<S> {
    pub async fn open(store: S, device: String) -> Result<Self, StoreError> {
        let clock = AtomicU64::new(store.latest_clock().await?);
        Ok(Self { store, device, clock })
    }

    pub fn store(&self) -> &S {
        &self.store
    }

    /// The most recently changed first.
    pub async fn conversations(&self) -> Result<Vec<ConversationSummary>, StoreError> {
        let summary = |record: Record| {
            let Conversation { title, last_state } = record.read()?;
            Some(ConversationSummary { id: ConversationId(record.id), title, updated_at: record.at, state: last_state })
        };
        Ok(self.store.list(Conversation::KIND, "").await?.into_iter().rev().filter_map(summary).collect())
    }

    pub async fn runs(&self, conversation: &ConversationId) -> Result<Vec<RunView>, StoreError> {
        Ok(self.children(&conversation.0).await?.into_iter().map(|Entry::Run(run)| run).collect())
    }

    /// Keeps the run, and makes its conversation if this is the first entry.
    pub async fn save_run(&self, run: &RunView, now: Millis) -> Result<(), StoreError> {
        let held = self.store.get(&run.conversation.0).await?;
        let title = match held.as_ref().and_then(Record::read::<Conversation>) {
            Some(conversation) => conversation.title,
            None => protocol::clip(&run.task.split_whitespace().collect::<Vec<_>>().join(" "), TITLE_CHARS),
        };
        let place = Place { id: &run.conversation.0, parent: "", at: now, sources: &Sources::default() };
        let Some(conversation) = self.revise(held, place, &Conversation { title, last_state: run.state })? else {
            return Ok(());
        };
        let place = Place { id: &run.id.0, parent: &run.conversation.0, at: run.started_at, sources: &run.sources };
        let entry = self.revise(self.store.get(&run.id.0).await?, place, &Entry::Run(run.clone()))?;
        self.store.put([conversation].into_iter().chain(entry).collect()).await
    }

    pub async fn ledger(&self, run: &RunId) -> Result<Vec<LedgerEntry>, StoreError> {
        self.children(&run.0).await
    }

    pub async fn save_ledger_entry(&self, id: &str, entry: &LedgerEntry) -> Result<(), StoreError> {
        let parent = entry.run.as_ref().map_or("", |run| &run.0);
        let place = Place { id, parent, at: entry.at, sources: &entry.sources };
        let record = self.revise(self.store.get(id).await?, place, entry)?;
        self.store.put(record.into_iter().collect()).await
    }

    /// Replaces the conversation, its entries and their ledgers by tombstones that hold none of their text.
    pub async fn delete_conversation(&self, id: &ConversationId) -> Result<(), StoreError> {
        let mut doomed: Vec<_> = self.store.get(&id.0).await?.into_iter().collect();
        for entry in self.store.list(Entry::KIND, &id.0).await? {
            doomed.extend(self.store.list(LedgerEntry::KIND, &entry.id).await?);
            doomed.push(entry);
        }
        if doomed.iter().any(Record::is_newer) {
            return Err(StoreError::Newer);
        }
        let bury = |record| Record {
            clock: self.tick(),
            device: self.device.clone(),
            sources: Sources::default(),
            body: None,
            ..record
        };
        self.store.put(doomed.into_iter().map(bury).collect()).await
    }

    async fn children<B: Body>(&self, parent: &str) -> Result<Vec<B>, StoreError> {
        let mut records = self.store.list(B::KIND, parent).await?;
        records.sort_by_key(|record| (record.at, record.clock));
        Ok(records.iter().filter_map(Record::read).collect())
    }

    /// The next revision of a record, or `None` if it was deleted. Fields that this release does not know are kept.
    fn revise<B: Body>(&self, held: Option<Record>, place: Place<'_>, body: &B) -> Result<Option<Record>, StoreError> {
        let mut body = json!(body);
        match held {
            Some(held) if held.is_newer() => return Err(StoreError::Newer),
            Some(Record { body: None, .. }) => return Ok(None),
            Some(Record { body: Some(Value::Object(mut fields)), .. }) => {
                fields.extend(body.as_object_mut().map(std::mem::take).unwrap_or_default());
                body = Value::Object(fields);
            }
            _ => {}
        }
        Ok(Some(Record {
            id: place.id.to_owned(),
            kind: B::KIND.to_owned(),
            version: RECORD_VERSION,
            clock: self.tick(),
            device: self.device.clone(),
            parent: place.parent.to_owned(),
            at: place.at,
            sources: place.sources.clone(),
            body: Some(body),
        }))
    }

    fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed) + 1
    }
}
