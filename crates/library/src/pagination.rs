//! A conversation's entries as a view pages through them and adds to them.

use crate::{Entry, Library, Store, StoreError};
use protocol::{ConversationId, Mark, Millis, RunId};

/// The entries that a conversation opens with, and that each request for earlier ones adds.
pub const ENTRY_PAGE: usize = 40;

impl<S: Store> Library<S> {
    /// The latest page of entries, and as many more as it takes to reach `wanted`.
    pub async fn entries_back_to(
        &self,
        id: &ConversationId,
        wanted: Option<&RunId>,
    ) -> Result<(Vec<Entry>, Option<Mark>), StoreError> {
        let (mut entries, mut earlier) = self.entries(id, None, ENTRY_PAGE).await?;
        while earlier.is_some() && wanted.is_some_and(|wanted| entries.iter().all(|entry| entry.id() != wanted)) {
            let (more, mark) = self.entries(id, earlier.as_ref(), ENTRY_PAGE).await?;
            (entries, earlier) = (more.into_iter().chain(entries).collect(), mark);
        }
        Ok((entries, earlier))
    }

    /// The ids of all that followed an entry.
    pub async fn entries_after(&self, id: &ConversationId, entry: &RunId) -> Result<Vec<RunId>, StoreError> {
        let (entries, _) = self.entries_back_to(id, Some(entry)).await?;
        Ok(entries.iter().map(Entry::id).skip_while(|other| *other != entry).skip(1).cloned().collect())
    }

    /// `now`, unless the conversation's last entry is by a clock that was ahead.
    pub async fn next_entry_time(&self, id: &ConversationId, now: Millis) -> Result<Millis, StoreError> {
        let (last, _) = self.entries(id, None, 1).await?;
        Ok(now.max(last.first().map_or(0, |entry| entry.mark().at.saturating_add(1))))
    }
}
