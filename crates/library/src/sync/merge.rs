//! Merges a page of records, and reparents those that a deletion on another device has orphaned.
//!
//! A deletion covers what the deleting device had seen. A conversation that it had not seen in a deleted workspace goes
//! to General. A message that it had not seen in a deleted conversation goes to a new conversation, whose id every
//! device works out alike. So nothing is lost, and nothing that was deleted comes back.

use super::admit::admit;
use super::conflicts::{conflict_name, copy_of_loser, wording};
use super::revision::{TRASHED_ELSEWHERE, set, shared, successor};
use crate::import::cancel_unfinished;
use crate::import::file::MAX_ID_BYTES;
use crate::tree::StoredWorkspace;
use crate::{Body, Conversation, Entry, Kind, Library, RECORD_VERSION, Record, Store, StoreError};
use protocol::{
    Capture, ConversationId, Domain, LedgerEntry, Mark, Memory, Millis, RunState, SavedPrompt, Sources, SyncRefusal,
};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The title of a conversation that holds messages whose own was deleted on another device.
pub const RECOVERED_TITLE: &str = "Recovered messages";

/// What a merge changed, so that views, scripts and schedules can be brought up to date.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Merged {
    /// The kinds of the records that changed. Empty if none did.
    pub kinds: BTreeSet<String>,
    /// The conversations that changed, were deleted, or have other entries now.
    pub conversations: BTreeSet<ConversationId>,
    pub refused: Vec<SyncRefusal>,
}

/// The library as it will be once `taken` is written.
struct Merge<'a, S> {
    library: &'a Library<S>,
    taken: Vec<Taken>,
    /// The workspaces that this device has deleted, and will purge with all that is in them.
    deleted: BTreeSet<String>,
    merged: Merged,
}

struct Taken {
    record: Record,
    /// The sender has an identical record.
    is_echo: bool,
}

/// A record that was taken, and where it stood before if it was live.
struct Arrival {
    id: String,
    is_content: bool,
    before: Option<(String, Mark)>,
}

impl<S: Store> Library<S> {
    /// Also gives how many of the writes, from the first on, are records that the sender has. The caller holds `turn`.
    pub(super) async fn merge_locked(&self, records: Vec<Value>, now: Millis) -> Result<(Merged, usize), StoreError> {
        let deleted = self.tree().await?.expired(TRASHED_ELSEWHERE).into_iter().map(str::to_owned).collect();
        let mut merge = Merge { library: self, taken: Vec::new(), deleted, merged: Merged::default() };
        let mut arrivals = Vec::new();
        for json in records {
            match admit(json, now) {
                Ok(incoming) => {
                    let arrival = merge.take(incoming).await?;
                    arrivals.extend(arrival);
                }
                Err(refusal) => merge.merged.refused.push(refusal),
            }
        }
        merge.reparent_orphaned_workspaces().await?;
        merge.drop_equal_memories().await?;
        merge.resolve_prompt_name_clashes().await?;
        // Whether an entry is orphaned depends on where its conversation ends up.
        arrivals.sort_by_key(|arrival| arrival.is_content);
        for arrival in arrivals {
            merge.settle(arrival).await?;
        }

        let Merge { mut taken, merged, .. } = merge;
        taken.sort_by_key(|taken| !taken.is_echo);
        let echoes = taken.iter().filter(|taken| taken.is_echo).count();
        let records = taken.into_iter().map(|taken| taken.record).collect();
        self.write(records).await?;
        Ok((merged, echoes))
    }
}

impl<S: Store> Merge<'_, S> {
    async fn take(&mut self, incoming: Record) -> Result<Option<Arrival>, StoreError> {
        let held = self.current(&incoming.id).await?;
        let next = match &held {
            Some(held) if held.is_opaque() => None,
            Some(held) if held.kind != incoming.kind => {
                let reason = "This record has the id of another kind of record.".to_owned();
                self.merged.refused.push(SyncRefusal { id: incoming.id, reason });
                return Ok(None);
            }
            Some(held) => successor(held, &incoming),
            None => Some(incoming.clone()),
        };
        self.library.witness(incoming.clock);
        let copy = held
            .as_ref()
            .and_then(|held| copy_of_loser(&shared(held.clone()), &incoming, next.as_ref().unwrap_or(held)));
        if let Some(copy) = copy.filter(|copy| copy.id.len() <= MAX_ID_BYTES)
            && self.current(&copy.id).await?.is_none()
        {
            self.put(copy, false);
        }
        let Some(next) = next else { return Ok(None) };
        let is_echo = next == incoming || shared(next.clone()) == incoming;
        let before = held.filter(Record::is_live).map(|held| (held.parent.clone(), held.mark()));
        self.put(next, is_echo);
        Ok(Some(Arrival { is_content: is_content(&incoming), id: incoming.id, before }))
    }

    /// A workspace that another device has moved into one deleted here becomes a root.
    async fn reparent_orphaned_workspaces(&mut self) -> Result<(), StoreError> {
        if self.deleted.is_empty() {
            return Ok(());
        }
        for workspace in self.family(StoredWorkspace::KIND, None).await? {
            if self.deleted.contains(&workspace.parent) && !self.deleted.contains(&workspace.id) {
                self.put(Record { parent: String::new(), ..workspace }, false);
            }
        }
        Ok(())
    }

    /// The live records of a kind in the order of their ids, if this page has changed any.
    async fn changed_kind<B: Body>(&self) -> Result<Vec<(Record, B)>, StoreError> {
        let mut records =
            if self.merged.kinds.contains(B::KIND) { self.family(B::KIND, None).await? } else { Vec::new() };
        records.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(records
            .into_iter()
            .filter_map(|record| Some((record.read()?, record)))
            .map(|(body, record)| (record, body))
            .collect())
    }

    /// Two devices may each have saved the same memory. The first stays, and takes over the other's pins.
    async fn drop_equal_memories(&mut self) -> Result<(), StoreError> {
        let (mut firsts, mut heirs) = (BTreeMap::new(), BTreeMap::new());
        for (record, memory) in self.changed_kind::<Memory>().await? {
            let key = (memory.statement.trim().trim_end_matches('.').to_lowercase(), memory.archived);
            let first = firsts.entry(key).or_insert(record.id.clone());
            if *first != record.id {
                heirs.insert(record.id.clone(), first.clone());
                self.put(self.library.tombstone(record), false);
            }
        }
        let conversations = if heirs.is_empty() { Vec::new() } else { self.family(Conversation::KIND, None).await? };
        for record in conversations {
            let is_affected = |it: &Conversation| it.pinned.iter().any(|id| heirs.contains_key(id));
            let Some(mut conversation) = record.read().filter(is_affected) else { continue };
            let pinned: BTreeSet<_> =
                conversation.pinned.iter().map(|id| heirs.get(id).unwrap_or(id).clone()).collect();
            conversation.pinned = pinned.into_iter().collect();
            self.put(self.library.amend(record, &conversation), false);
        }
        Ok(())
    }

    /// Of prompts with one name, an equal one goes and a different one is renamed.
    async fn resolve_prompt_name_clashes(&mut self) -> Result<(), StoreError> {
        let mut firsts = BTreeMap::new();
        for (record, prompt) in self.changed_kind::<SavedPrompt>().await? {
            match firsts.get(&prompt.name) {
                None => drop(firsts.insert(prompt.name, prompt.text)),
                Some(text) if *text == prompt.text => self.put(self.library.tombstone(record), false),
                Some(_) => {
                    let name = conflict_name(&prompt.name, wording(&record).unwrap_or_default());
                    self.put(self.library.amend(record, &SavedPrompt { name, ..prompt }), false);
                }
            }
        }
        Ok(())
    }

    async fn settle(&mut self, Arrival { id, before, .. }: Arrival) -> Result<(), StoreError> {
        let Some(record) = self.current(&id).await? else { return Ok(()) };
        let old_parent = before.as_ref().map(|(parent, _)| parent.as_str());
        let kind = record.kind.clone();
        match (kind.as_str(), record.is_live()) {
            (_, true) if record.is_newer() => {}
            (StoredWorkspace::KIND, false) => {
                for conversation in self.family(Conversation::KIND, Some(id.as_str())).await? {
                    self.reparent(conversation);
                }
            }
            (Conversation::KIND, true) => {
                let was_doomed = old_parent.is_some_and(|parent| self.deleted.contains(parent));
                if (self.deleted.contains(&record.parent) && !was_doomed) || self.is_gone(&record.parent, false).await?
                {
                    self.reparent(record);
                }
            }
            (Conversation::KIND, false) => {
                for kind in [Capture::KIND, Entry::KIND] {
                    for orphan in self.family(kind, Some(id.as_str())).await? {
                        self.recover(orphan).await?;
                    }
                }
            }
            (Entry::KIND | Capture::KIND, true) => {
                let is_new_here = old_parent != Some(record.parent.as_str());
                let is_homeless = self.is_gone(&record.parent, is_new_here).await?;
                if is_homeless {
                    self.recover(record).await?;
                }
            }
            (Entry::KIND, false) => self.forget(&id, before).await?,
            (Capture::KIND, false) if before.is_some() => self.delete_ledger(&id).await?,
            _ => {}
        }
        Ok(())
    }

    fn reparent(&mut self, conversation: Record) {
        self.put(Record { parent: Domain::Assistant.general().0, ..conversation }, false);
    }

    async fn recover(&mut self, mut orphan: Record) -> Result<(), StoreError> {
        let mut refuge = format!("{}+", orphan.parent);
        while self.is_gone(&refuge, true).await? {
            refuge.push('+');
        }
        match self.current(&refuge).await? {
            _ if refuge.len() > MAX_ID_BYTES => return Ok(()),
            Some(held) if held.kind != Conversation::KIND => return Ok(()),
            Some(_) => {}
            None => self.put(new_recovery_parent(&refuge, orphan.at), false),
        }
        if orphan.kind == Entry::KIND {
            set(&mut orphan, "conversation", json!(refuge));
            cancel_unfinished(&mut orphan);
        }
        self.put(Record { parent: refuge, ..orphan }, false);
        Ok(())
    }

    async fn delete_ledger(&mut self, owner: &str) -> Result<(), StoreError> {
        for ledger in self.family(LedgerEntry::KIND, Some(owner)).await? {
            self.put(self.library.tombstone(ledger), false);
        }
        Ok(())
    }

    /// A deleted entry's text is also in this device's ledger, and may be in a summary.
    async fn forget(&mut self, entry: &str, before: Option<(String, Mark)>) -> Result<(), StoreError> {
        let Some((parent, mark)) = before else { return Ok(()) };
        self.delete_ledger(entry).await?;
        if let Some(owner) = self.current(&parent).await?
            && let Some(mut conversation) = owner.read::<Conversation>()
            && conversation.recap.is_some()
        {
            conversation.forget(&mark);
            if conversation.recap.is_none() {
                self.put(self.library.amend(owner, &conversation), false);
            }
        }
        self.merged.conversations.insert(ConversationId(parent));
        Ok(())
    }

    /// Whether a record is deleted or, if that counts, lies in a workspace that this device has deleted.
    async fn is_gone(&self, id: &str, counts_doomed: bool) -> Result<bool, StoreError> {
        let record = self.current(id).await?;
        Ok(record.is_some_and(|record| !record.is_live() || (counts_doomed && self.deleted.contains(&record.parent))))
    }

    async fn current(&self, id: &str) -> Result<Option<Record>, StoreError> {
        if let Some(at) = self.position(id) {
            return Ok(Some(self.taken[at].record.clone()));
        }
        let [held] = self.library.held([id]).await?;
        Ok(held)
    }

    /// The live records of a kind that this release may change.
    async fn family(&self, kind: Kind, parent: Option<&str>) -> Result<Vec<Record>, StoreError> {
        let mut records = self.library.store.page(kind, parent, None, usize::MAX).await?;
        records.retain(|record| self.position(&record.id).is_none());
        let taken = self.taken.iter().map(|taken| &taken.record);
        records.extend(taken.filter(|it| it.kind == kind && parent.is_none_or(|parent| it.parent == parent)).cloned());
        records.retain(|record| record.is_live() && !record.is_newer());
        Ok(records)
    }

    fn put(&mut self, record: Record, is_echo: bool) {
        self.merged.kinds.insert(record.kind.clone());
        if record.kind == Conversation::KIND {
            self.merged.conversations.insert(ConversationId(record.id.clone()));
        } else if is_content(&record) && record.is_live() {
            self.merged.conversations.insert(ConversationId(record.parent.clone()));
        }
        match self.position(&record.id) {
            Some(at) => self.taken[at] = Taken { record, is_echo },
            None => self.taken.push(Taken { record, is_echo }),
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.taken.iter().position(|taken| taken.record.id == id)
    }
}

fn is_content(record: &Record) -> bool {
    record.kind == Entry::KIND || record.kind == Capture::KIND
}

/// Its clock is not set, so any change that a user makes to it wins.
fn new_recovery_parent(id: &str, at: Millis) -> Record {
    let title = RECOVERED_TITLE.to_owned();
    let conversation = Conversation { title, is_named: true, last_state: RunState::Done, ..Conversation::default() };
    Record {
        id: id.to_owned(),
        kind: Conversation::KIND.to_owned(),
        version: RECORD_VERSION,
        clock: 0,
        device: String::new(),
        older: BTreeMap::new(),
        replaced: BTreeSet::new(),
        revivals: 0,
        parent: Domain::Assistant.general().0,
        at,
        sources: Sources::default(),
        body: Some(json!(conversation)),
    }
}
