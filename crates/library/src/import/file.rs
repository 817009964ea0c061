//! Reads and checks one record of an exported file. A refusal gives the cause and the line.

use crate::conversations::TEMPORARY;
use crate::error::{optional, required};
use crate::prompts::{BUILT_IN_ID, checked_agent, checked_prompt};
use crate::tree::{StoredWorkspace, is_general};
use crate::{Body, Conversation, Entry, Error, Record};
use protocol::{
    Agent, Capture, ErrorCode, LedgerEntry, MAX_MEMORY_CHARS, MAX_NAME_CHARS, Memory, Millis, PageScript, Routine,
    SavedPrompt, Workflow,
};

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
    if record.is_newer() {
        return Ok(());
    }
    let entry_type = record.body.as_ref().and_then(|body| body["type"].as_str());
    let is_sound = match record.kind.as_str() {
        Entry::KIND if entry_type.is_some_and(|name| !Entry::TYPES.contains(&name)) => true,
        Entry::KIND => {
            let entry: Entry = body(record)?;
            entry.mark() == record.mark() && entry.conversation().0 == record.parent
        }
        Conversation::KIND => optional(&body::<Conversation>(record)?.title, MAX_NAME_CHARS).is_ok(),
        StoredWorkspace::KIND => {
            let workspace: StoredWorkspace = body(record)?;
            workspace.trashed_at.is_none() && required(&workspace.name, MAX_NAME_CHARS).is_ok()
        }
        Capture::KIND => body::<Capture>(record)?.summary.id.0 == record.id,
        LedgerEntry::KIND => body::<LedgerEntry>(record)?.run.unwrap_or_default().0 == record.parent,
        Memory::KIND => required(&body::<Memory>(record)?.statement, MAX_MEMORY_CHARS).is_ok(),
        SavedPrompt::KIND => {
            let prompt: SavedPrompt = body(record)?;
            checked_prompt(prompt.clone()).is_ok_and(|checked| checked.name == prompt.name)
        }
        Agent::KIND => checked_agent(body(record)?).is_ok(),
        Routine::KIND => required(&body::<Routine>(record)?.name, MAX_NAME_CHARS).is_ok(),
        Workflow::KIND => required(&body::<Workflow>(record)?.name, MAX_NAME_CHARS).is_ok(),
        PageScript::KIND => required(&body::<PageScript>(record)?.name, MAX_NAME_CHARS).is_ok(),
        _ => true,
    };
    if is_sound {
        return Ok(());
    }
    Err(format!("This {} has a field that is empty, too long or at odds with its record.", record.kind))
}

fn body<B: Body>(record: &Record) -> Result<B, String> {
    let body = record.body.as_ref().filter(|body| body.is_object());
    let body = body.ok_or_else(|| format!("The {} is damaged: its body is not an object.", B::KIND))?;
    B::deserialize(body).map_err(|error| unreadable(B::KIND, &error))
}

/// The parser's cause without its position, which counts from the start of the record.
pub(super) fn unreadable(what: &str, error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    format!("The {what} is damaged: {}.", protocol::clip(cause, MAX_QUOTED_CHARS))
}
