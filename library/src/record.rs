//! The one format of everything in the library.

use protocol::{LedgerEntry, Millis, Sources};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// Raised only when an older release would misread a record. A new optional field needs no new version.
pub const RECORD_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Random, so that devices can make records without agreeing on anything.
    pub id: String,
    /// Text rather than an enum, so that a kind from a later release can be carried along unread.
    pub kind: String,
    pub version: u32,
    /// A Lamport clock. With `device` it orders the changes to one record.
    pub clock: u64,
    pub device: String,
    /// The id of the record that this one belongs to, or empty.
    pub parent: String,
    /// Orders the records of one kind and parent.
    pub at: Millis,
    /// The labels of the text in the body, for the exit gate.
    pub sources: Sources,
    /// `None` is a tombstone: the record was deleted, and must not come back from another device.
    pub body: Option<Value>,
}

pub type Kind = &'static str;

/// What a record of one kind holds.
pub trait Body: Serialize + DeserializeOwned {
    const KIND: Kind;
}

impl Body for LedgerEntry {
    const KIND: Kind = "ledger";
}

impl Record {
    pub fn is_newer(&self) -> bool {
        self.version > RECORD_VERSION
    }

    /// The body, unless the record is deleted, of another kind, or not one that this release can read.
    pub fn read<B: Body>(&self) -> Option<B> {
        let body = self.body.as_ref().filter(|_| self.kind == B::KIND && !self.is_newer())?;
        B::deserialize(body).ok()
    }
}
