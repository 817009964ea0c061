//! The records that sync may send, a page at a time. Settings, keys and secrets are not records, so are never sent.

use super::admit::measure;
use super::revision::{masked, shared};
use super::{IsKept, SyncFilter, keeps_nothing};
use crate::conversations::TEMPORARY;
use crate::{Body, Conversation, Entry, Library, Record, Store, StoreError};
use protocol::{LedgerEntry, MAX_SYNC_RECORDS, RunState, SyncRefusal};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// A record, its conversation and that one's workspace.
const MAX_LINEAGE: usize = 3;
const CHANGES_PER_PAGE: usize = MAX_SYNC_RECORDS / MAX_LINEAGE;
/// Only a page with a single change is longer.
const PAGE_BYTES: usize = 2 * 1024 * 1024;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Offer {
    pub records: Vec<Value>,
    /// The last change that was looked at.
    pub cursor: u64,
    pub more: bool,
    /// The records that are too large to sync.
    pub refused: Vec<SyncRefusal>,
}

impl<S: Store> Library<S> {
    /// The next records that were written after the change `after`, and that may leave.
    ///
    /// A record's ancestors are sent with it. Otherwise the receiver could get a message a page before it learns that
    /// its conversation was brought back, and take it for an orphan.
    pub async fn offer(&self, after: u64, is_kept: IsKept<'_>) -> Result<Offer, StoreError> {
        self.offer_keeping(after, SyncFilter { is_kept, has_secret: &keeps_nothing }).await
    }

    pub(super) async fn offer_keeping(&self, after: u64, filter: SyncFilter<'_>) -> Result<Offer, StoreError> {
        let _turn = self.turn.lock().await;
        let changes = self.store.changes(after, CHANGES_PER_PAGE).await?;
        let mut offer = Offer { cursor: after, more: changes.len() == CHANGES_PER_PAGE, ..Offer::default() };
        let (mut owners, mut offered, mut bytes) = (BTreeMap::new(), BTreeSet::new(), 0);
        for change in changes {
            let mut group = Vec::new();
            for record in self.lineage(&change.id, &mut owners).await? {
                let is_wanted = (record.id == change.id || record.is_live()) && !offered.contains(&record.id);
                let leaving = if is_wanted { self.leaving(record, filter).await? } else { None };
                match leaving {
                    Some(record) => group.push(record),
                    // A record that is not sent does not cause its ancestors to be sent.
                    None if group.is_empty() => break,
                    None => {}
                }
            }
            let mut fitting = Vec::new();
            for record in group.into_iter().rev() {
                let json = json!(record);
                match measure(&json) {
                    Ok(length) => {
                        bytes += length;
                        fitting.push((record.id, json));
                    }
                    Err(reason) => offer.refused.push(SyncRefusal { id: record.id, reason }),
                }
            }
            if bytes > PAGE_BYTES && !offer.records.is_empty() {
                offer.more = true;
                break;
            }
            for (id, json) in fitting {
                offered.insert(id);
                offer.records.push(json);
            }
            offer.cursor = change.number;
        }
        Ok(offer)
    }

    /// A record and then its ancestors, or nothing for a ledger and for what is temporary.
    async fn lineage(
        &self,
        id: &str,
        owners: &mut BTreeMap<String, Option<Record>>,
    ) -> Result<Vec<Record>, StoreError> {
        let [mut next] = self.held([id]).await?;
        let mut lineage = Vec::new();
        while let Some(record) = next {
            if record.parent == TEMPORARY || record.kind == LedgerEntry::KIND {
                return Ok(Vec::new());
            }
            let parent = record.parent.clone();
            lineage.push(record);
            if parent.is_empty() || lineage.len() == MAX_LINEAGE {
                break;
            }
            if !owners.contains_key(&parent) {
                let [owner] = self.held([parent.as_str()]).await?;
                owners.insert(parent.clone(), owner);
            }
            next = owners.get(&parent).cloned().flatten();
        }
        Ok(lineage)
    }

    /// The record in the form in which it may leave, if there is one. Whatever is held back for being unfinished is
    /// written again when it ends.
    async fn leaving(&self, record: Record, filter: SyncFilter<'_>) -> Result<Option<Record>, StoreError> {
        let is_unfinished = record.read::<Entry>().is_some_and(|entry| is_unfinished(&entry));
        if is_unfinished || record.is_opaque() || self.is_titled_by_unfinished_run(&record).await? {
            return Ok(None);
        }
        let record = shared(record);
        // A copy with a placeholder for the secret would come back, and could replace what the user wrote.
        let stays = record.sources.iter().any(filter.is_kept) || filter.finds_secret_in(&record);
        Ok(if record.is_live() && stays { masked(record) } else { Some(record) })
    }

    /// Until a run is over, its task may hold a password that has yet to be masked. The conversation's `last_state`
    /// cannot tell, because it may have come from another device.
    async fn is_titled_by_unfinished_run(&self, record: &Record) -> Result<bool, StoreError> {
        if record.read::<Conversation>().is_none_or(|held| held.is_named) {
            return Ok(false);
        }
        let latest = self.store.page(Entry::KIND, Some(record.id.as_str()), None, 2).await?;
        let [only] = latest.as_slice() else { return Ok(false) };
        Ok(matches!(only.read::<Entry>(), Some(Entry::Run(run)) if !run.state.is_over()))
    }
}

fn is_unfinished(entry: &Entry) -> bool {
    match entry {
        Entry::Run(run) => !run.state.is_over(),
        Entry::Message(message) => matches!(message.state(), RunState::Running | RunState::Waiting),
    }
}
