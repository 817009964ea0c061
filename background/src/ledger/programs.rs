//! The ledger of what went to programs, to models on their behalf, and to models outside any conversation.
//!
//! A program may call without end and has no conversation to delete, so each new entry takes the place of the oldest.

use crate::store::store_error;
use app::PROGRAM_LEDGER_PREFIX;
use app::site_requests::RELAY_PREFIX;
use chrome::database;
use library::StoreError;
use protocol::{LedgerEntry, RunId};
use std::cell::RefCell;
use std::collections::VecDeque;

const MAX_ENTRIES: usize = 200;
pub const MAX_TEXT_CHARS: usize = 20_000;
const MAX_IMAGE_CHARS: usize = 300_000;
const NEXT_KEY: &str = "host-ledger-next";
const RUN_PREFIX: &str = "program-";

thread_local! {
    /// The id and place of each entry that this worker has written, the oldest first.
    static ENTRY_SLOTS: RefCell<VecDeque<(String, usize)>> = const { RefCell::new(VecDeque::new()) };
}

/// What a program's own model calls are entered under.
pub fn new_run() -> RunId {
    RunId(format!("{RUN_PREFIX}{}", chrome::random_id()))
}

/// Writing a page script and testing a chat site have no run, and a relayed prompt's conversation is on the server.
pub fn is_for(entry: &LedgerEntry) -> bool {
    entry.run.as_ref().is_none_or(|run| run.0.starts_with(RUN_PREFIX) || run.0.starts_with(RELAY_PREFIX))
}

/// Replaces the entry with this id, if there is one.
pub async fn save(id: &str, mut entry: LedgerEntry) -> Result<(), StoreError> {
    let first = match ENTRY_SLOTS.with_borrow(VecDeque::is_empty) {
        true => database::state(NEXT_KEY).await.map_err(store_error)?.and_then(|next| next.parse().ok()),
        false => None,
    };
    let (place, next) = ENTRY_SLOTS.with_borrow_mut(|places| {
        let after = |place: usize| (place + 1) % MAX_ENTRIES;
        let next = places.back().map_or(first.unwrap_or(0), |(_, last)| after(*last));
        if let Some((_, place)) = places.iter().find(|(held, _)| held == id) {
            return (*place, next);
        }
        places.retain(|(_, place)| *place != next);
        places.push_back((id.to_owned(), next));
        (next, after(next))
    });
    entry.text = protocol::clip(&entry.text, MAX_TEXT_CHARS);
    let mut room = MAX_IMAGE_CHARS;
    entry.images.retain(|image| room.checked_sub(image.len()).inspect(|left| room = *left).is_some());
    let (key, next) = (format!("{PROGRAM_LEDGER_PREFIX}{place}"), next.to_string());
    let text = serde_json::to_string(&entry).expect("an entry is plain data");
    let changes = [(key.as_str(), Some(text.as_str())), (NEXT_KEY, Some(next.as_str()))];
    database::change_state(&changes).await.map_err(store_error)
}

/// The newest first.
pub async fn entries() -> Result<Vec<LedgerEntry>, StoreError> {
    let texts = database::states(PROGRAM_LEDGER_PREFIX).await.map_err(store_error)?;
    let mut entries: Vec<LedgerEntry> = texts.iter().filter_map(|(_, text)| serde_json::from_str(text).ok()).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.at));
    Ok(entries)
}

pub async fn clear() -> Result<(), StoreError> {
    database::clear_and_change_state(&[PROGRAM_LEDGER_PREFIX], &[]).await.map_err(store_error)
}
