//! Reads and checks one record of an exported file. A refusal gives the cause and the line.

use crate::conversations::TEMPORARY;
use crate::prompts::BUILT_IN_ID;
use crate::tree::{StoredWorkspace, is_general};
use crate::{Body, Error, Record, kinds};
use protocol::{ErrorCode, Millis};

pub(crate) const MAX_ID_BYTES: usize = 128;
/// The start of the year 2200.
pub(crate) const MAX_TIME: Millis = 7_258_118_400_000;
/// No library has changed once a microsecond since 1970. A fixed limit could be reached by importing a clock just
/// below it, after which the library's own exports would be refused.
const MAX_TICKS_PER_MS: u64 = 1_000;
const MAX_QUOTED_CHARS: usize = 100;

/// A record, and the line of the file on which it starts.
pub(super) struct Numbered {
    pub line: usize,
    pub record: Record,
}

/// Reads the record that starts on `line`.
pub(super) fn read(line: usize, bytes: &[u8], now: Millis) -> Result<Numbered, Error> {
    let record: Record = serde_json::from_slice(bytes)
        .map_err(|error| refusal(line + error.line().saturating_sub(1), &unreadable("record", &error)))?;
    check_envelope(&record, now).map_err(|cause| refusal(line, cause))?;
    check_body(&record).map_err(|cause| refusal(line, &cause))?;
    Ok(Numbered { line, record })
}

pub(super) fn refusal(line: usize, cause: &str) -> Error {
    refused(&format!("Line {line}: {cause}"))
}

pub(super) fn refused(cause: &str) -> Error {
    Error::Refused(ErrorCode::BadImport, cause.to_owned())
}

pub(crate) fn check_envelope(record: &Record, now: Millis) -> Result<(), &'static str> {
    let is_name = |name: &str| name.len() <= MAX_ID_BYTES && name.bytes().all(|byte| byte.is_ascii_graphic());
    let Record { id, kind, parent, device, .. } = record;
    if id.is_empty() || kind.is_empty() || ![id, kind, parent, device].into_iter().all(|name| is_name(name)) {
        Err("An id of this record is empty, too long or not plain text.")
    } else if id == TEMPORARY || id.starts_with(BUILT_IN_ID) || (is_general(id) && kind != StoredWorkspace::KIND) {
        Err("This record has an id that is reserved.")
    } else if record.clock > now.min(MAX_TIME) * MAX_TICKS_PER_MS {
        Err("This record has a clock that no library could have reached.")
    } else if record.at > MAX_TIME {
        Err("This record has a time after the year 2200.")
    } else if !record.is_live() {
        Err("This record has no body.")
    } else if parent == TEMPORARY {
        Err("This record is temporary, which no export holds.")
    } else {
        Ok(())
    }
}

/// What a later release wrote is kept without being parsed: a newer record, another kind, another type of entry.
pub(crate) fn check_body(record: &Record) -> Result<(), String> {
    if record.is_newer() { Ok(()) } else { kinds::check(record) }
}

pub(crate) fn check_as<B: Body>(record: &Record) -> Result<(), String> {
    let body = record.body.as_ref().filter(|body| body.is_object());
    let body = body.ok_or_else(|| format!("The {} is damaged: its body is not an object.", B::KIND))?;
    if B::is_newer(body) || B::deserialize(body).map_err(|error| unreadable(B::KIND, &error))?.is_valid(record) {
        return Ok(());
    }
    Err(format!("This {} has a field that is empty, too long or at odds with its record.", B::KIND))
}

/// The parser's cause without its position, which counts from the start of the record.
pub(super) fn unreadable(what: &str, error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    format!("The {what} is damaged: {}.", protocol::clip(cause, MAX_QUOTED_CHARS))
}
