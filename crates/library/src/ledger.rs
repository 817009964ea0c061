//! The privacy ledger's entries, whose exact texts are kept up to an age and a size.

use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::library::Envelope;
use crate::{Body, Library, Record, Store, StoreError};
use protocol::{Extent, LedgerEntry, Millis, RunId};
use serde_json::Value;

const KEPT_MS: Millis = 30 * 24 * 60 * 60 * 1000;
const KEPT_BYTES: usize = 100 * 1024 * 1024;
/// An entry may hold megabytes of images.
const PRUNE_PAGE: usize = 20;

impl Rules for LedgerEntry {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, record: &Record) -> bool {
        parent_of(self) == record.parent
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        None
    }

    fn writing(_: &Value) -> Option<Writing> {
        None
    }
}

fn parent_of(entry: &LedgerEntry) -> &str {
    entry.run.as_ref().map_or("", |run| run.0.as_str())
}

impl<S: Store> Library<S> {
    pub async fn ledger(&self, run: &RunId) -> Result<Vec<LedgerEntry>, StoreError> {
        let mut records = self.store.list(LedgerEntry::KIND, &run.0).await?;
        records.sort_by_key(|record| (record.at, record.clock));
        Ok(records.iter().filter_map(Record::read).collect())
    }

    /// Does nothing if the ledger's run or message was deleted.
    pub async fn save_ledger_entry(&self, id: &str, entry: &LedgerEntry) -> Result<(), StoreError> {
        self.save_ledger_entries(&[(id, entry)]).await
    }

    /// [`Self::save_ledger_entry`] for each id and entry, in one write.
    pub async fn save_ledger_entries(&self, entries: &[(&str, &LedgerEntry)]) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let ids: Vec<_> = entries.iter().flat_map(|(id, entry)| [parent_of(entry), id]).collect();
        let (mut found, mut records) = (self.store.get(&ids).await?.into_iter(), Vec::new());
        for &(id, entry) in entries {
            let (owner, held) = (found.next().flatten(), found.next().flatten());
            if owner.is_none_or(|owner| owner.is_live()) {
                let envelope = Envelope { id, parent: parent_of(entry), at: entry.at, sources: entry.sources.clone() };
                let (chars, images) = (entry.text.chars().count() as u32, entry.images.len() as u32);
                let entry = LedgerEntry { extent: Some(Extent { chars, images, is_pruned: false }), ..entry.clone() };
                records.extend(self.revise(held, envelope, &entry)?);
            }
        }
        self.write(records).await
    }

    /// Removes the exact texts and images of the entries that are too old, or beyond the size of the newest.
    pub async fn prune_ledger(&self, now: Millis) -> Result<(), StoreError> {
        let (mut bytes, mut before) = (0, None);
        loop {
            let _turn = self.turn.lock().await;
            let page = self.store.page(LedgerEntry::KIND, None, before.as_ref(), PRUNE_PAGE).await?;
            before = page.get(PRUNE_PAGE - 1).map(Record::mark);
            let mut pruned = Vec::new();
            for record in page {
                let Some(entry @ LedgerEntry { extent: Some(extent), .. }) = record.read() else { continue };
                bytes += entry.text.len() + entry.images.iter().map(String::len).sum::<usize>();
                if extent.is_pruned {
                    // All that is older was pruned with it.
                    before = None;
                } else if bytes > KEPT_BYTES || now.saturating_sub(entry.at) > KEPT_MS {
                    let extent = Some(Extent { is_pruned: true, ..extent });
                    pruned.push(
                        self.amend(record, &LedgerEntry { text: String::new(), images: Vec::new(), extent, ..entry }),
                    );
                }
            }
            self.write(pruned).await?;
            if before.is_none() {
                return Ok(());
            }
        }
    }
}
