//! The parts of a record that a user sets one at a time. Each has a clock of its own, so that sync can merge it alone.
//!
//! A part is as new as its record unless [`Record::older`] says otherwise.

use crate::{Record, kinds};
use serde_json::{Map, Value};

/// Fields of a body that change together. The first names the part.
pub(crate) type Part = &'static [&'static str];

/// It has the record's `parent`.
pub(crate) const PLACE: Part = &["parent", "domain"];
/// It has the record's `sources`, which label both texts.
pub(crate) const TITLE: Part = &["title", "isNamed", "renames", "recap"];

pub(crate) fn of(record: &Record) -> &'static [Part] {
    if record.is_live() && !record.is_newer() { kinds::parts(&record.kind) } else { &[] }
}

/// Each part as a record that has nothing else, and the part's clock.
pub(crate) fn split(record: &Record) -> Vec<Record> {
    let alone = |&part: &Part| {
        let (kind, version, body) = (record.kind.clone(), record.version, Some(Value::Object(Map::new())));
        let mut alone = Record { kind, version, clock: clock(part, record), body, ..Record::opaque(String::new(), 0) };
        copy(part, record, &mut alone);
        alone
    };
    of(record).iter().map(alone).collect()
}

/// Replaces a part and its clock.
pub(crate) fn copy(part: Part, from: &Record, to: &mut Record) {
    if part == PLACE {
        to.parent.clone_from(&from.parent);
    } else if part == TITLE {
        to.sources.clone_from(&from.sources);
    }
    if let Some(Value::Object(body)) = &mut to.body {
        for &field in part {
            match from.body.as_ref().and_then(|body| body.get(field)) {
                Some(value) => body.insert(field.to_owned(), value.clone()),
                None => body.remove(field),
            };
        }
    }
    set_clock(part, clock(part, from), to);
}

/// Restores the clocks of the parts that a change left alone. `before` is the [`split`] of the record as it was.
pub(crate) fn dated(mut record: Record, before: Vec<Record>) -> Record {
    for ((&part, new), old) in of(&record).iter().zip(split(&record)).zip(before) {
        let is_same = part.iter().all(|field| said(&new, field) == said(&old, field)) && new.parent == old.parent;
        let clock = if is_same { old.clock } else { record.clock };
        set_clock(part, clock, &mut record);
    }
    record
}

/// A field, unless it is blank. Writing out one that an earlier release did not have is no edit.
fn said<'a>(record: &'a Record, field: &str) -> Option<&'a Value> {
    match record.body.as_ref()?.get(field)? {
        Value::Null | Value::Bool(false) => None,
        Value::Array(items) if items.is_empty() => None,
        value => Some(value),
    }
}

/// Never above the record's, whatever a file says, so the next edit is always later.
fn clock(part: Part, record: &Record) -> u64 {
    record.older.get(part[0]).map_or(record.clock, |&clock| clock.min(record.clock))
}

fn set_clock(part: Part, clock: u64, record: &mut Record) {
    if clock < record.clock {
        record.older.insert(part[0].to_owned(), clock);
    } else {
        record.older.remove(part[0]);
    }
}
