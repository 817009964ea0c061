//! Which of two versions of a record stays.
//!
//! A record has a shared form, without what counts on one device only. The shared forms of one record are in a total
//! order, and a merge keeps the greater, so it is commutative, associative and idempotent.

use super::Keeping;
use crate::automations::switch_off;
use crate::import::file::MAX_TIME;
use crate::tree::{StoredWorkspace, is_general};
use crate::{Conversation, Record};
use protocol::{Millis, RunState, Sources};
use serde_json::{Value, json};
use std::cmp::Ordering;

/// The title that other devices see when the real one may not leave.
pub const WITHHELD_TITLE: &str = "Title kept on another device";
/// The `trashedAt` of a workspace that another device deleted. It never expires: only the device that can still undo
/// the deletion may make it final.
pub(super) const TRASHED_ELSEWHERE: Millis = MAX_TIME;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Live,
    Trashed,
    Deleted,
}

/// Compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    revivals: u32,
    /// A deletion beats any edit that did not know of it.
    stage: Stage,
    version: u32,
    clock: u64,
    device: &'a str,
    /// A merge gives a homeless record a place without stamping it, so that every device makes the same record and
    /// no real edit is overruled. These two put that record above the one it was made from.
    is_at_top: bool,
    parent_length: usize,
    has_title: bool,
    at: Millis,
}

/// The record as every device would have it.
pub(super) fn shared(mut record: Record) -> Record {
    if !record.is_live() {
        // All tombstones of a record are alike, so none is ever written twice. That keeps the tombstones of a
        // conversation's entries ahead of its own in every store's changes.
        let (device, parent) = (String::new(), String::new());
        return Record { clock: 0, device, parent, at: 0, sources: Sources::default(), ..record };
    }
    switch_off(&mut record);
    if trashed_at(&record).is_some() {
        set(&mut record, "trashedAt", json!(TRASHED_ELSEWHERE));
    }
    let state = record.read::<Conversation>().map(|conversation| conversation.last_state);
    if matches!(state, Some(RunState::Running | RunState::Waiting)) {
        set(&mut record, "lastState", json!(RunState::Done));
    }
    record
}

/// A conversation without its title and recap, so that those of its entries which may leave have an owner.
pub(super) fn masked(record: Record) -> Option<Record> {
    let title = WITHHELD_TITLE.to_owned();
    let conversation = Conversation { title, is_named: true, recap: None, ..record.read::<Conversation>()? };
    Some(Record { sources: Sources::default(), body: Some(json!(conversation)), ..record })
}

/// What to store, or `None` if `held` stays as it is. `incoming` is in its shared form.
pub(super) fn successor(held: &Record, incoming: &Record, keeping: Keeping<'_>) -> Option<Record> {
    let mine = shared(held.clone());
    if compare(incoming, &mine) != Ordering::Greater {
        return None;
    }
    let mut next = incoming.clone();
    let (Some(body), Some(_)) = (&held.body, &incoming.body) else { return Some(next) };
    // The user has looked at just this script or schedule. Only a change to it switches it off.
    if incoming.body == mine.body && body["enabled"] == true {
        set(&mut next, "enabled", Value::Bool(true));
    }
    if let (Some(at), Some(_)) = (trashed_at(held), trashed_at(incoming)) {
        set(&mut next, "trashedAt", json!(at));
    }
    let has_secret = keeping.finds_secret_in(held);
    let is_withheld = has_secret || held.sources.iter().any(keeping.is_kept);
    // With the same stamp, it is our own masked record with a title that the server had from before the site rule.
    let is_own = (held.clock, &held.device) == (incoming.clock, &incoming.device) && is_withheld;
    let has_private_title =
        (has_secret || !held.sources.is_empty()) && held.read::<Conversation>().is_some() && !is_masked(held);
    if has_private_title && !incoming.is_newer() && (is_masked(incoming) || is_own) {
        for field in ["title", "isNamed", "recap"] {
            if let Some(value) = body.get(field) {
                set(&mut next, field, value.clone());
            }
        }
        next.sources.absorb(&held.sources);
    }
    (next != *held).then_some(next)
}

pub(super) fn trashed_at(record: &Record) -> Option<Millis> {
    record.read::<StoredWorkspace>()?.trashed_at
}

pub(super) fn set(record: &mut Record, field: &str, value: Value) {
    if let Some(Value::Object(body)) = &mut record.body {
        body.insert(field.to_owned(), value);
    }
}

fn is_masked(record: &Record) -> bool {
    record.read::<Conversation>().is_some_and(|conversation| conversation.title == WITHHELD_TITLE)
}

/// An import can change a record without stamping it, so in the end the content decides.
fn compare(a: &Record, b: &Record) -> Ordering {
    if a == b {
        return Ordering::Equal;
    }
    let content = |record: &Record| {
        let mut json = json!(record);
        json.sort_all_objects();
        json.to_string()
    };
    rank(a).cmp(&rank(b)).then_with(|| content(a).cmp(&content(b)))
}

fn rank(record: &Record) -> Rank<'_> {
    Rank {
        revivals: record.revivals,
        stage: match (record.is_live(), trashed_at(record)) {
            (false, _) => Stage::Deleted,
            (true, Some(_)) => Stage::Trashed,
            (true, None) => Stage::Live,
        },
        version: record.version,
        clock: record.clock,
        device: &record.device,
        is_at_top: record.parent.is_empty() || is_general(&record.parent),
        parent_length: record.parent.len(),
        has_title: !is_masked(record),
        at: record.at,
    }
}
