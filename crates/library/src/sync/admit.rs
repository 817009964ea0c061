//! The checks of a record that comes from elsewhere. They are those of an import, but for what only sync carries.

use super::revision::{set, shared, trashed_at};
use crate::conversations::TEMPORARY;
use crate::import::cancel_unfinished;
use crate::import::file::{check_body, check_envelope};
use crate::tree::is_general;
use crate::{Body, Entry, Record};
use protocol::{LedgerEntry, MAX_SYNC_RECORD_BYTES, MAX_SYNC_RECORD_NESTING, Millis, SyncRefusal};
use serde_json::Value;

const MAX_QUOTED_CHARS: usize = 128;

/// The record in its shared form.
pub(super) fn admit(json: Value, now: Millis) -> Result<Record, SyncRefusal> {
    let id = protocol::clip(json["id"].as_str().unwrap_or_default(), MAX_QUOTED_CHARS);
    checked(json, now).map_err(|reason| SyncRefusal { id, reason })
}

/// The record's length as JSON, unless it is too large or too deep to sync.
pub(super) fn measure(json: &Value) -> Result<usize, String> {
    let bytes = json.to_string().len();
    if bytes > MAX_SYNC_RECORD_BYTES {
        return Err(format!("This record is larger than {} MB.", MAX_SYNC_RECORD_BYTES / 1024 / 1024));
    }
    if is_deeper(json, MAX_SYNC_RECORD_NESTING) {
        return Err(format!("This record is nested more than {MAX_SYNC_RECORD_NESTING} levels deep."));
    }
    Ok(bytes)
}

fn checked(json: Value, now: Millis) -> Result<Record, String> {
    measure(&json)?;
    let names_body = json.get("body").is_some();
    let mut record: Record = serde_json::from_value(json)
        .map_err(|error| format!("This is not a record: {}.", protocol::clip(&error.to_string(), MAX_QUOTED_CHARS)))?;
    // It would read as a deletion, which no later edit undoes.
    if !names_body {
        return Err("This record has no `body`. Send it whole, or with a `body` of null to delete it.".to_owned());
    }
    if record.kind == LedgerEntry::KIND || record.parent == TEMPORARY {
        return Err("A ledger or a temporary conversation stays on its device.".to_owned());
    }
    if !record.is_live() {
        if is_general(&record.id) {
            return Err("A General workspace cannot be deleted.".to_owned());
        }
        check_envelope(&Record { body: Some(Value::Null), ..record.clone() }, now)?;
        return Ok(shared(record));
    }
    check_envelope(&record, now)?;
    if trashed_at(&record).is_some() {
        let mut restored = record.clone();
        set(&mut restored, "trashedAt", Value::Null);
        check_body(&restored)?;
    } else {
        check_body(&record)?;
    }
    if record.kind == Entry::KIND && !record.is_newer() {
        cancel_unfinished(&mut record);
    }
    Ok(shared(record))
}

fn is_deeper(json: &Value, levels: usize) -> bool {
    match json {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|value| is_deeper(value, levels - 1)),
        _ => false,
    }
}
