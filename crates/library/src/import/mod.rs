//! Merges an exported file into the library. The file is read twice, a piece at a time: nothing is written until all
//! of it has been checked. Besides the piece, only ids are held.

pub(crate) mod file;
mod splitter;

use crate::automations::switch_off;
use crate::tree::{StoredWorkspace, Tree};
use crate::{Body, Conversation, Entry, Error, Library, Record, Store};
use file::{Numbered, refusal};
use protocol::{Domain, LibraryEvent, Millis, RunState};
use serde_json::{Value, json};
use splitter::Splitter;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// An import under way.
#[derive(Default)]
pub struct Import {
    splitter: Splitter,
    is_checked: bool,
    /// The first bad record. It is reported only if the file turns out to be of this format.
    fault: Option<Error>,
    /// The digest of each record's id.
    ids: BTreeSet<u64>,
    workspaces: BTreeSet<String>,
    conversations: BTreeSet<String>,
    /// Each conversation that an entry names, with the line of the first.
    owners: BTreeMap<String, usize>,
    /// Added, updated and unchanged.
    counts: [u32; 3],
}

impl Import {
    pub fn is_at_start(&self) -> bool {
        self.splitter.is_at_start()
    }
}

impl<S: Store> Library<S> {
    /// Takes the next piece of the file. Gives [`LibraryEvent::NextPart`], or at the end [`LibraryEvent::Imported`].
    pub async fn import_part(
        &self,
        import: &mut Import,
        bytes: &[u8],
        is_last: bool,
        now: Millis,
    ) -> Result<LibraryEvent, Error> {
        let raw = import.splitter.feed(bytes)?;
        let records: Result<Vec<_>, _> = raw.into_iter().map(|(line, bytes)| file::read(line, &bytes, now)).collect();
        if import.is_checked {
            self.take_in(import, records?).await?;
        } else if import.fault.is_none() {
            import.fault = async { self.check(import, records?).await }.await.err();
        }
        if is_last {
            std::mem::take(&mut import.splitter).finish()?;
            import.fault.take().map_or(Ok(()), Err)?;
            if std::mem::replace(&mut import.is_checked, true) {
                let [added, updated, unchanged] = import.counts;
                return Ok(LibraryEvent::Imported { added, updated, unchanged });
            }
            self.check_owners(import).await?;
        }
        Ok(LibraryEvent::NextPart)
    }

    async fn held_versions(&self, records: &[Numbered]) -> Result<Vec<Option<Record>>, Error> {
        let ids: Vec<&str> = records.iter().map(|numbered| numbered.record.id.as_str()).collect();
        Ok(self.store.get(&ids).await?)
    }

    async fn check(&self, import: &mut Import, records: Vec<Numbered>) -> Result<(), Error> {
        let held = self.held_versions(&records).await?;
        for (Numbered { line, record }, held) in records.into_iter().zip(held) {
            if !import.ids.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&record.id)) {
                return Err(refusal(line, "An earlier record has the same id."));
            }
            if held.is_some_and(|held| !held.is_newer() && held.kind != record.kind) {
                return Err(refusal(line, "This record has the id of another kind of record in the library."));
            }
            match record.kind.as_str() {
                StoredWorkspace::KIND => drop(import.workspaces.insert(record.id)),
                Conversation::KIND => drop(import.conversations.insert(record.id)),
                Entry::KIND if !record.is_newer() => drop(import.owners.entry(record.parent).or_insert(line)),
                _ => {}
            }
        }
        Ok(())
    }

    /// An entry with no conversation could be neither seen nor deleted.
    async fn check_owners(&self, import: &Import) -> Result<(), Error> {
        let tree = self.tree().await?;
        for (id, line) in import.owners.iter().filter(|(id, _)| !import.conversations.contains(*id)) {
            let [owner] = self.held([id.as_str()]).await?;
            if owner.is_none_or(|owner| owner.kind != Conversation::KIND || is_deleted(&owner, &tree)) {
                return Err(refusal(*line, "The conversation of this entry is missing."));
            }
        }
        Ok(())
    }

    /// Of two versions of a record the later wins, but what was deleted here comes back, because the user asked for
    /// this file.
    async fn take_in(&self, import: &mut Import, records: Vec<Numbered>) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        let (tree, held) = futures::try_join!(async { Ok(self.tree().await?) }, self.held_versions(&records))?;
        records.iter().for_each(|numbered| self.witness(numbered.record.clock));
        let [added, updated, unchanged] = &mut import.counts;
        let mut taken = Vec::new();
        for (Numbered { mut record, .. }, held) in records.into_iter().zip(held) {
            record.revivals = record.revivals.max(held.as_ref().map_or(0, |held| held.revivals));
            match held {
                Some(held) if held.is_newer() || held.kind != record.kind => *unchanged += 1,
                Some(held) if is_deleted(&held, &tree) => {
                    *added += 1;
                    taken.push(self.stamp(Record { revivals: record.revivals.saturating_add(1), ..record }));
                }
                Some(held) if (record.clock, &record.device) <= (held.clock, &held.device) => *unchanged += 1,
                held => {
                    *(if held.is_some() { &mut *updated } else { &mut *added }) += 1;
                    taken.push(record);
                }
            }
        }
        for record in taken.iter_mut().filter(|record| !record.is_newer()) {
            reparent(record, &import.workspaces, &tree);
            cancel_unfinished(record);
        }
        taken.iter_mut().for_each(switch_off);
        Ok(self.write(taken).await?)
    }
}

fn is_deleted(held: &Record, tree: &Tree) -> bool {
    !held.is_live() || tree.is_trashed(&held.id) || (held.kind == Conversation::KIND && tree.is_trashed(&held.parent))
}

/// Gives a new parent to records whose workspace is deleted or in the trash.
fn reparent(record: &mut Record, imported: &BTreeSet<String>, tree: &Tree) {
    let fallback = match record.kind.as_str() {
        Conversation::KIND => Domain::Assistant.general().0,
        StoredWorkspace::KIND => String::new(),
        _ => return,
    };
    if !imported.contains(&record.parent) && tree.get(&record.parent).is_none() {
        record.parent = fallback;
    }
}

/// Cancels an answer or a run that was in progress when it was exported, since nothing here continues it.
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
