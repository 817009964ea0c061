//! Merges an exported file into the library, in one write or not at all.

pub(crate) mod file;

use crate::automations::switch_off;
use crate::tree::{StoredWorkspace, Tree};
use crate::{Body, Conversation, Entry, Error, Library, Record, Store};
use file::{Numbered, refusal};
use protocol::{Domain, LibraryEvent, Millis, RunState};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

/// The held records that are compared at once.
const BATCH: usize = 500;

impl<S: Store> Library<S> {
    /// Gives [`LibraryEvent::Imported`]. Of two versions of a record the later wins, but what was deleted here comes
    /// back, because the user asked for this file.
    pub async fn import(&self, bytes: &[u8], now: Millis) -> Result<LibraryEvent, Error> {
        let incoming = file::read(bytes, now)?;
        let _turn = self.turn.lock().await;
        let tree = self.tree().await?;
        self.check_owners(&incoming, &tree).await?;
        let workspaces = ids_of(&incoming, StoredWorkspace::KIND);
        let highest = incoming.iter().map(|numbered| numbered.record.clock).max();
        self.clock.fetch_max(highest.unwrap_or(0), Ordering::Relaxed);

        let (mut added, mut updated, mut unchanged) = (0, 0, 0);
        let mut taken = Vec::new();
        let mut incoming = incoming.into_iter().peekable();
        while incoming.peek().is_some() {
            let batch: Vec<Numbered> = incoming.by_ref().take(BATCH).collect();
            let ids: Vec<&str> = batch.iter().map(|numbered| numbered.record.id.as_str()).collect();
            let held = self.store.get(&ids).await?;
            for (Numbered { line, mut record }, held) in batch.into_iter().zip(held) {
                record.revivals = record.revivals.max(held.as_ref().map_or(0, |held| held.revivals));
                match held {
                    Some(held) if held.is_newer() => unchanged += 1,
                    Some(held) if held.kind != record.kind => {
                        return Err(refusal(line, "This record has the id of another kind of record in the library."));
                    }
                    Some(held) if is_deleted(&held, &tree) => {
                        added += 1;
                        taken.push(self.stamp(Record { revivals: record.revivals.saturating_add(1), ..record }));
                    }
                    Some(held) if (record.clock, &record.device) <= (held.clock, &held.device) => unchanged += 1,
                    held => {
                        *(if held.is_some() { &mut updated } else { &mut added }) += 1;
                        taken.push(record);
                    }
                }
            }
        }
        for record in taken.iter_mut().filter(|record| !record.is_newer()) {
            rehouse(record, &workspaces, &tree);
            cancel_unfinished(record);
        }
        taken.iter_mut().for_each(switch_off);
        self.write(taken).await?;
        Ok(LibraryEvent::Imported { added, updated, unchanged })
    }

    /// An entry with no conversation could be neither seen nor deleted.
    async fn check_owners(&self, incoming: &[Numbered], tree: &Tree) -> Result<(), Error> {
        let mut known = ids_of(incoming, Conversation::KIND);
        for Numbered { line, record } in incoming {
            if record.kind != Entry::KIND || record.is_newer() || !known.insert(record.parent.clone()) {
                continue;
            }
            let [owner] = self.held([record.parent.as_str()]).await?;
            if owner.is_none_or(|owner| owner.kind != Conversation::KIND || is_deleted(&owner, tree)) {
                return Err(refusal(*line, "The conversation of this entry is missing."));
            }
        }
        Ok(())
    }
}

fn ids_of(incoming: &[Numbered], kind: &str) -> BTreeSet<String> {
    let records = incoming.iter().map(|numbered| &numbered.record);
    records.filter(|record| record.kind == kind).map(|record| record.id.clone()).collect()
}

fn is_deleted(held: &Record, tree: &Tree) -> bool {
    !held.is_live() || tree.is_trashed(&held.id) || (held.kind == Conversation::KIND && tree.is_trashed(&held.parent))
}

/// Gives a place to what would otherwise land in a workspace that is gone, or in the trash.
fn rehouse(record: &mut Record, imported: &BTreeSet<String>, tree: &Tree) {
    let fallback = match record.kind.as_str() {
        Conversation::KIND => Domain::Assistant.general().0,
        StoredWorkspace::KIND => String::new(),
        _ => return,
    };
    if !imported.contains(&record.parent) && tree.get(&record.parent).is_none() {
        record.parent = fallback;
    }
}

/// Nothing here is at work on an answer or a run that was under way when it was exported.
pub(crate) fn cancel_unfinished(record: &mut Record) {
    let field = match record.kind.as_str() {
        Conversation::KIND => "lastState",
        Entry::KIND => "state",
        _ => return,
    };
    let state = match record.read::<Entry>() {
        Some(entry) => Some(entry.state()),
        None => record.read::<Conversation>().map(|conversation| conversation.last_state),
    };
    if let (Some(RunState::Running | RunState::Waiting), Some(Value::Object(body))) = (state, &mut record.body) {
        body.insert(field.to_owned(), json!(RunState::Cancelled));
        for field in ["headway", "activity", "request"] {
            if let Some(value) = body.get_mut(field) {
                *value = Value::Null;
            }
        }
    }
}
