//! Keeps both of two concurrent edits, and one of two equal records.
//!
//! Every store resolves a conflict the same way, so it does not matter which one does, or how often.

use crate::automations::switch_off;
use crate::{Body, Record, kinds};
use protocol::{MAX_MEMORY_CHARS, MAX_NAME_CHARS, Memory, SavedPrompt, clip};
use serde_json::{Value, json};

const MARK: &str = "(conflicting edit)";

/// The digest of what the user wrote in a record. It is FNV-1a, since every release must give the same.
pub(crate) fn wording(record: &Record) -> Option<u32> {
    let body = record.body.as_ref()?;
    let mut written: Value = kinds::writing(record)?.fields.iter().map(|field| body[field].clone()).collect();
    written.sort_all_objects();
    Some(
        written
            .to_string()
            .bytes()
            .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)),
    )
}

/// A marked copy of the version whose wording `merged` lacks, if the other version was written without knowing it.
pub(super) fn copy_of_loser(one: &Record, other: &Record, merged: &Record) -> Option<Record> {
    let (loser, winner) = if wording(one) == wording(merged) { (other, one) } else { (one, other) };
    let (lost, kept) = (wording(loser)?, wording(merged)?);
    if lost == kept || loser.replaced.is_empty() || winner.replaced.contains(&lost) || loser.revivals != winner.revivals
    {
        return None;
    }
    let mut copy = Record { id: format!("{}~{lost:08x}", loser.id), replaced: Default::default(), ..loser.clone() };
    let shown = kinds::writing(loser)?.marked;
    let body = copy.body.as_mut()?.as_object_mut()?;
    let text = body.get(shown)?.as_str()?.to_owned();
    let marked = match (loser.kind.as_str(), shown) {
        (SavedPrompt::KIND, _) => conflict_name(&text, lost),
        (_, "name") => format!("{} {MARK}", clip(&text, MAX_NAME_CHARS - MARK.len() - 2)),
        // A memory too long for the conflict mark is kept whole without it.
        (Memory::KIND, _) if text.chars().count() + MARK.len() >= MAX_MEMORY_CHARS => text,
        _ => format!("{text} {MARK}"),
    };
    body.insert(shown.to_owned(), json!(marked));
    body.get_mut("id").into_iter().for_each(|id| *id = json!(copy.id));
    body.get_mut("shortcut").into_iter().for_each(|shortcut| *shortcut = Value::Null);
    switch_off(&mut copy);
    Some(copy)
}

/// A prompt's name that no other has.
pub(super) fn conflict_name(name: &str, wording: u32) -> String {
    format!("{}-conflict-{:03}", name.chars().take(MAX_NAME_CHARS - 13).collect::<String>(), wording % 1_000)
}
