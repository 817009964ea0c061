//! The one format of everything in the library.

use crate::Body;
use protocol::{Mark, Millis, Sources};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Raised only when an older release would misread a record. A new optional field needs no new version.
pub const RECORD_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Random, so that devices can make records without agreeing on anything.
    pub id: String,
    /// Text rather than an enum, so that a kind from a later release can be kept without being parsed.
    pub kind: String,
    pub version: u32,
    /// A Lamport clock. With `device` it orders the changes to one record.
    pub clock: u64,
    pub device: String,
    /// The clocks of the parts, such as a title, that its latest change left alone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub older: BTreeMap<String, u64>,
    /// The digests of the wordings that the user has replaced, by which sync tells a later edit from a concurrent one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub replaced: BTreeSet<u32>,
    /// How often the user has brought it back, by an import or an undo. In sync only this beats a deletion.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub revivals: u32,
    /// The id of the record that this one belongs to, or empty.
    pub parent: String,
    /// Orders the records of one kind and parent.
    pub at: Millis,
    /// The labels of the text in the body, for the exit gate.
    pub sources: Sources,
    /// `None` is a tombstone: the record was deleted, and must not come back from another device.
    pub body: Option<Value>,
}

pub(crate) fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Record {
    /// A placeholder for a stored record whose envelope cannot be parsed, which only a later release writes.
    pub fn opaque(id: String, at: Millis) -> Self {
        Self {
            id,
            kind: String::new(),
            version: u32::MAX,
            clock: 0,
            device: String::new(),
            older: BTreeMap::new(),
            replaced: BTreeSet::new(),
            revivals: 0,
            parent: String::new(),
            at,
            sources: Sources::default(),
            body: Some(Value::Null),
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.kind.is_empty()
    }

    pub fn is_live(&self) -> bool {
        self.body.is_some()
    }

    pub fn mark(&self) -> Mark {
        Mark { at: self.at, id: self.id.clone() }
    }

    pub fn is_newer(&self) -> bool {
        self.version > RECORD_VERSION
    }

    /// The body, unless the record is deleted, of another kind, or not one that this release can read.
    pub fn read<B: Body>(&self) -> Option<B> {
        let body = self.body.as_ref().filter(|_| self.kind == B::KIND && !self.is_newer())?;
        B::deserialize(body).ok()
    }
}
