//! The kinds of record. Each is a line of the list here, and declares its own [`Rules`] beside its other code.

pub(crate) use crate::parts::Part;
pub(crate) use crate::search::Searchable;
use crate::tree::StoredWorkspace;
use crate::{Conversation, Entry, Record};
use protocol::{Agent, Capture, LedgerEntry, Memory, PageScript, Routine, SavedPrompt, Workflow};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

pub type Kind = &'static str;

/// What a record of one kind holds. Only the list of kinds implements it.
pub trait Body: Rules {
    const KIND: Kind;
}

pub trait Rules: Serialize + DeserializeOwned {
    /// The groups of fields that sync merges one at a time. With none, the later version wins whole.
    const PARTS: &[Part];

    /// Whether a record from a file or another device may be stored.
    fn is_valid(&self, record: &Record) -> bool;

    /// What search finds it by.
    fn searchable(self, record: &Record) -> Option<Searchable>;

    /// Where the user's own writing is, of which sync keeps both versions after concurrent edits.
    fn writing(body: &Value) -> Option<Writing>;

    /// Whether only a later release can read this body, which is then kept unchecked.
    fn is_newer(_body: &Value) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Writing {
    pub fields: &'static [&'static str],
    /// The field that gets the mark of a conflicting copy.
    pub marked: &'static str,
}

/// Separate functions rather than a table of pointers, so that the wasm parts load only the code that they call.
macro_rules! kinds {
    ($($name:literal => $body:ty,)*) => {
        $(impl Body for $body {
            const KIND: Kind = $name;
        })*

        pub(crate) fn parts(kind: &str) -> &'static [Part] {
            match kind {
                $($name => <$body>::PARTS,)*
                _ => &[],
            }
        }

        /// A kind from a later release is kept unchecked.
        pub(crate) fn check(record: &Record) -> Result<(), String> {
            match record.kind.as_str() {
                $($name => crate::import::file::check_as::<$body>(record),)*
                _ => Ok(()),
            }
        }

        pub(crate) fn searchable(record: &Record) -> Option<Searchable> {
            match record.kind.as_str() {
                $($name => record.read::<$body>()?.searchable(record),)*
                _ => None,
            }
        }

        pub(crate) fn writing(record: &Record) -> Option<Writing> {
            let body = record.body.as_ref().filter(|_| !record.is_newer())?;
            match record.kind.as_str() {
                $($name => <$body>::writing(body),)*
                _ => None,
            }
        }
    };
}

kinds! {
    "agent" => Agent,
    "capture" => Capture,
    "conversation" => Conversation,
    "entry" => Entry,
    "ledger" => LedgerEntry,
    "memory" => Memory,
    "prompt" => SavedPrompt,
    "routine" => Routine,
    "script" => PageScript,
    "workflow" => Workflow,
    "workspace" => StoredWorkspace,
}
