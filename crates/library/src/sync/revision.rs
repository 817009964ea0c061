//! Merges two versions of a record.
//!
//! A record has a shared form, without what counts on one device only. A merge keeps the greater of each of its
//! [`parts`], and of the rest, in a total order. So it is commutative, associative and idempotent.

use crate::automations::switch_off;
use crate::import::file::MAX_TIME;
use crate::tree::{StoredWorkspace, is_general};
use crate::{Conversation, Record, parts};
use protocol::{Millis, RunState, Sources};
use serde_json::{Value, json};

/// The title that other devices see when the real one may not leave, and they have had no other.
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

/// The later era wins whole. A tombstone has no parts to pass on, so merging across one would depend on the order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Era {
    revivals: u32,
    /// A deletion beats any edit that did not know of it.
    stage: Stage,
    version: u32,
}

/// Compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    era: Era,
    /// Whether a conversation's title is a real one, how often the user has chosen it, and whether anyone has.
    title: Option<(bool, u32, bool)>,
    clock: u64,
    device: &'a str,
    /// A merge reparents an orphan without advancing its clock, so that every device makes the same record and no real
    /// edit is overruled. These two put that record above the one it was made from.
    is_at_top: bool,
    parent_length: usize,
    at: Millis,
}

/// The record as every device would have it.
pub(super) fn shared(mut record: Record) -> Record {
    if !record.is_live() {
        // All tombstones of a record are alike, so none is ever written twice. That keeps the tombstones of a
        // conversation's entries ahead of its own in every store's changes.
        (record.older, record.replaced) = Default::default();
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

/// A conversation without its title and recap, so that those of its entries which may leave have a parent.
pub(super) fn masked(record: Record) -> Option<Record> {
    let title = WITHHELD_TITLE.to_owned();
    let conversation = Conversation { title, is_named: true, recap: None, ..record.read::<Conversation>()? };
    Some(Record { sources: Sources::default(), body: Some(json!(conversation)), ..record })
}

/// What to store, or `None` if `held` stays as it is. `incoming` is in its shared form.
pub(super) fn successor(held: &Record, incoming: &Record) -> Option<Record> {
    let mine = shared(held.clone());
    let mut next = join(&mine, incoming);
    if next == mine {
        return None;
    }
    // The user has looked at just this script or schedule. Only a change to it switches it off.
    if next.body == mine.body && held.body.as_ref().is_some_and(|body| body["enabled"] == true) {
        set(&mut next, "enabled", Value::Bool(true));
    }
    if let (Some(at), Some(_)) = (trashed_at(held), trashed_at(&next)) {
        set(&mut next, "trashedAt", json!(at));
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

fn join(a: &Record, b: &Record) -> Record {
    let shared_parts = if rank(a).era == rank(b).era { parts::of(a) } else { &[] };
    let (mut rest_of_a, mut rest_of_b, blank) = (a.clone(), b.clone(), Record::opaque(String::new(), 0));
    for &part in shared_parts {
        parts::copy(part, &blank, &mut rest_of_a);
        parts::copy(part, &blank, &mut rest_of_b);
    }
    (rest_of_a.replaced, rest_of_b.replaced) = Default::default();
    let mut joined = greater(rest_of_a, rest_of_b);
    let era = rank(&joined).era;
    joined.replaced =
        [a, b].into_iter().filter(|it| rank(it).era == era).flat_map(|it| it.replaced.iter().copied()).collect();
    for ((&part, a), b) in shared_parts.iter().zip(parts::split(a)).zip(parts::split(b)) {
        parts::copy(part, &greater(a, b), &mut joined);
    }
    joined
}

/// An import can change a record without advancing its clock, so in the end the content decides.
fn greater(a: Record, b: Record) -> Record {
    if a == b {
        return a;
    }
    let content = |record: &Record| {
        let mut json = json!(record);
        json.sort_all_objects();
        json.to_string()
    };
    let order = rank(&a).cmp(&rank(&b)).then_with(|| content(&a).cmp(&content(&b)));
    if order.is_lt() { b } else { a }
}

fn rank(record: &Record) -> Rank<'_> {
    let stage = match (record.is_live(), trashed_at(record)) {
        (false, _) => Stage::Deleted,
        (true, Some(_)) => Stage::Trashed,
        (true, None) => Stage::Live,
    };
    Rank {
        era: Era { revivals: record.revivals, stage, version: record.version },
        title: record.read::<Conversation>().map(|it| (it.title != WITHHELD_TITLE, it.renames, it.is_named)),
        clock: record.clock,
        device: &record.device,
        is_at_top: record.parent.is_empty() || is_general(&record.parent),
        parent_length: record.parent.len(),
        at: record.at,
    }
}
