//! Deleting entries and conversations, and purging what is temporary or in the trash.

use crate::conversations::TEMPORARY;
use crate::{Body, Conversation, Entry, Library, Record, Store, StoreError};
use futures::future::try_join_all;
use protocol::{Capture, CaptureId, ConversationId, LedgerEntry, Millis, RunId, RunState};
use std::collections::BTreeSet;

impl<S: Store> Library<S> {
    /// Replaces the conversation, its entries, its captures and their ledgers by tombstones.
    pub async fn delete_conversation(&self, id: &ConversationId) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let [held] = self.held([id.0.as_str()]).await?;
        let mut deleted = self.owned_records(&id.0).await?;
        deleted.extend(held.filter(|held| held.is_newer() || (held.kind == Conversation::KIND && held.is_live())));
        self.write(self.tombstones(deleted)?).await
    }

    /// Deletes entries and those of their captures that no other message uses, with the ledgers of both.
    pub async fn delete_entries(&self, id: &ConversationId, entries: &[RunId], now: Millis) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let Some((record, mut conversation)) = self.load::<Conversation>(&id.0).await? else { return Ok(()) };
        let ids: BTreeSet<&str> = entries.iter().map(|entry| entry.0.as_str()).collect();
        let live = self.store.list(Entry::KIND, &id.0).await?.into_iter().filter(Record::is_live);
        let (mut deleted, kept): (Vec<Record>, Vec<Record>) = live.partition(|entry| ids.contains(entry.id.as_str()));
        if deleted.is_empty() {
            return Ok(());
        }
        for entry in &deleted {
            conversation.forget(&entry.mark());
        }
        let latest = kept.iter().max_by_key(|entry| entry.mark()).and_then(Record::read::<Entry>);
        conversation.last_state = latest.map_or(RunState::Done, |entry| entry.state());

        let (released, in_use) = (captures_of(&deleted), captures_of(&kept));
        let unused: Vec<&str> = released.difference(&in_use).map(|capture| capture.0.as_str()).collect();
        let captures = self.store.get(&unused).await?.into_iter().flatten();
        deleted.extend(captures.filter(|held| held.kind == Capture::KIND && held.parent == id.0 && held.is_live()));
        let ledgers = self.ledgers_of(&deleted).await?;
        deleted.extend(ledgers);
        let mut records = self.tombstones(deleted)?;
        records.push(self.amend(Record { at: now, ..record }, &conversation));
        self.write(records).await
    }

    /// Deletes the ledger of a capture that no question used. A saved capture keeps its ledger.
    pub async fn discard_draft(&self, id: &CaptureId) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let [None] = self.held([id.0.as_str()]).await? else { return Ok(()) };
        let ledger = self.all::<LedgerEntry>(Some(id.0.as_str())).await?;
        self.write(self.tombstones(ledger)?).await
    }

    /// Deletes the temporary conversations that are not in `keep`, and the workspaces that can no longer be restored
    /// with all that they hold. Returns the deleted conversations.
    pub async fn sweep(&self, now: Millis, keep: &[ConversationId]) -> Result<Vec<ConversationId>, StoreError> {
        let _turn = self.turn.lock().await;
        let mut conversations = self.all::<Conversation>(Some(TEMPORARY)).await?;
        conversations.retain(|conversation| keep.iter().all(|kept| kept.0 != conversation.id));
        self.sweep_with(conversations, now).await
    }

    /// As [`Self::sweep`], where no view says what is open: a temporary conversation stays until it is that idle.
    pub async fn sweep_idle(&self, now: Millis, idle_ms: Millis) -> Result<Vec<ConversationId>, StoreError> {
        let _turn = self.turn.lock().await;
        let mut conversations = self.all::<Conversation>(Some(TEMPORARY)).await?;
        conversations.retain(|conversation| now.saturating_sub(conversation.at) >= idle_ms);
        self.sweep_with(conversations, now).await
    }

    async fn sweep_with(&self, mut conversations: Vec<Record>, now: Millis) -> Result<Vec<ConversationId>, StoreError> {
        let tree = self.tree().await?;
        let expired = tree.expired(now);
        for workspace in expired.iter().copied() {
            conversations.extend(self.all::<Conversation>(Some(workspace)).await?);
        }
        let workspaces = self.store.get(&expired).await?;
        let workspaces = self.tombstones(workspaces.into_iter().flatten().collect())?;
        let (mut tombstones, mut gone) = (Vec::new(), Vec::new());
        for conversation in conversations {
            let id = ConversationId(conversation.id.clone());
            let mut deleted = self.owned_records(&id.0).await?;
            deleted.push(conversation);
            // One that a newer version has written to is left intact, and does not block the others.
            if let Ok(buried) = self.tombstones(deleted) {
                tombstones.extend(buried);
                gone.push(id);
            }
        }
        // A parent is deleted after its children, or sync would move them to a new parent in between.
        tombstones.extend(workspaces);
        self.write(tombstones).await?;
        Ok(gone)
    }

    /// A conversation's live entries, captures and ledgers.
    pub(crate) async fn owned_records(&self, conversation: &str) -> Result<Vec<Record>, StoreError> {
        let mut records = self.contents(conversation).await?;
        let ledgers = self.ledgers_of(&records).await?;
        records.extend(ledgers);
        Ok(records)
    }

    /// An attached page's screenshots are read before there is an answer, so a capture has a ledger too.
    async fn ledgers_of(&self, owners: &[Record]) -> Result<Vec<Record>, StoreError> {
        let lists: Vec<_> = owners.iter().map(|owner| self.store.list(LedgerEntry::KIND, &owner.id)).collect();
        Ok(try_join_all(lists).await?.into_iter().flatten().filter(Record::is_live).collect())
    }

    fn tombstones(&self, deleted: Vec<Record>) -> Result<Vec<Record>, StoreError> {
        if deleted.iter().any(Record::is_newer) {
            return Err(StoreError::Newer);
        }
        Ok(deleted.into_iter().map(|record| self.tombstone(record)).collect())
    }
}

fn captures_of(entries: &[Record]) -> BTreeSet<CaptureId> {
    entries.iter().filter_map(Record::read::<Entry>).flat_map(|entry| entry.captures()).collect()
}
