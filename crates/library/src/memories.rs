//! Memories, and what an `@` in the composer can name.

use crate::error::{one_line, required};
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::search::Terms;
use crate::{Error, Library, Record, Store, StoreError};
use protocol::{HitKind, MAX_MEMORY_CHARS, Memory, Mention, MentionKind, Millis};
use serde_json::Value;

/// Of memories, and again of conversations.
const MAX_SUGGESTIONS: usize = 5;

impl Rules for Memory {
    const PARTS: &[Part] = &[&["statement"], &["claimType"], &["archived"]];

    fn is_valid(&self, _: &Record) -> bool {
        required(&self.statement, MAX_MEMORY_CHARS).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Memory, self.statement, ""))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["statement"], marked: "statement" })
    }
}

impl<S: Store> Library<S> {
    /// All of them, archived ones too, the most recently changed first.
    pub async fn memories(&self) -> Result<Vec<Memory>, StoreError> {
        let memory = |record: Record| record.read::<Memory>().map(|memory| Memory { id: record.id, ..memory });
        Ok(self.all::<Memory>(None).await?.into_iter().filter_map(memory).collect())
    }

    /// Keeps a statement, unless an equal one is kept already.
    pub async fn add_memory(&self, id: &str, statement: &str, now: Millis) -> Result<(), Error> {
        self.save_memory(Memory { statement: statement.to_owned(), ..Memory::default() }, id, now).await.map(drop)
    }

    /// Gives the memory's id. For a new one that repeats another, that is the other's, which leaves the archive.
    pub(crate) async fn save_memory(&self, mut memory: Memory, new_id: &str, now: Millis) -> Result<String, Error> {
        memory.statement = required(&one_line(&memory.statement), MAX_MEMORY_CHARS)?;
        let _turn = self.turn.lock().await;
        let is_new = memory.id.is_empty();
        if is_new {
            let statement = memory.statement.to_lowercase();
            match self.memories().await?.into_iter().find(|held| held.statement.to_lowercase() == statement) {
                Some(held) if !held.archived => return Ok(held.id),
                Some(held) => memory = Memory { archived: memory.archived, ..held },
                None => memory.id = new_id.to_owned(),
            }
        }
        self.save_item(&memory.id, is_new, &memory, now).await?;
        Ok(memory.id)
    }

    /// The memories that match, and how many there are in all.
    pub(crate) async fn list_memories(&self, query: &str) -> Result<(Vec<Memory>, u32), Error> {
        let terms = Terms::parse(query)?;
        let mut memories = self.memories().await?;
        let total = memories.len() as u32;
        memories.retain(|memory| terms.are_in(&memory.statement));
        Ok((memories, total))
    }

    /// The latest memories and conversation titles that match.
    pub(crate) async fn suggest(&self, query: &str) -> Result<Vec<Mention>, Error> {
        let terms = Terms::parse(query)?;
        let conversations: Vec<(String, String)> = if terms.is_empty() {
            self.browse(None, None).await?.0.into_iter().map(|summary| (summary.id.0, summary.title)).collect()
        } else {
            self.search_titles(&terms, MAX_SUGGESTIONS).await?.into_iter().map(|hit| (hit.id, hit.title)).collect()
        };
        let (memories, _) = self.list_memories(query).await?;
        let memories: Vec<_> = memories.into_iter().map(|memory| (memory.id, memory.statement)).collect();
        let mut mentions = Vec::new();
        for (kind, found) in [(MentionKind::Memory, memories), (MentionKind::Conversation, conversations)] {
            mentions.extend(found.into_iter().take(MAX_SUGGESTIONS).map(|(id, label)| Mention { kind, id, label }));
        }
        Ok(mentions)
    }
}
