//! Sync between a device and the server. A device sends what it changed, then fetches what the server has changed.
//!
//! | Call | Body | Reply |
//! |---|---|---|
//! | `POST /ext/sync/push` | [`SyncPush`] | [`SyncPushed`] |
//! | `GET /ext/sync/pull?after=CURSOR&receipt=RECEIPT` | | [`SyncPage`] |
//!
//! A record has the format of an export, and is plain JSON here so that one which fails to parse affects no other.
//! Either call may be repeated, so a lost reply costs nothing. `library::Library::sync_step` makes both.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const SYNC_PUSH_PATH: &str = "/ext/sync/push";
pub const SYNC_PULL_PATH: &str = "/ext/sync/pull";
/// In one page, in either direction.
pub const MAX_SYNC_RECORDS: usize = 600;
/// As JSON. There is room for the largest picture that can be attached.
pub const MAX_SYNC_RECORD_BYTES: usize = 20 * 1024 * 1024;
pub const MAX_SYNC_RECORD_NESTING: usize = 48;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncPush {
    pub records: Vec<Value>,
    #[serde(default)]
    pub receipt: String,
}

/// Every record that is not refused has been merged, and is on disk.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncPushed {
    /// See [`SyncProgress::epoch`].
    pub epoch: String,
    #[serde(default)]
    pub receipt: String,
    pub refused: Vec<SyncRefusal>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncPage {
    /// See [`SyncProgress::epoch`].
    pub epoch: String,
    #[serde(default)]
    pub receipt: String,
    /// It may be empty although there is more.
    pub records: Vec<Value>,
    /// The `after` of the next pull. The first pull has 0.
    pub cursor: u64,
    pub more: bool,
}

/// A record that cannot be synced. It stays where it is, and is offered again when it next changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyncRefusal {
    pub id: String,
    pub reason: String,
}

/// How far a device has got. It keeps this between steps. An older copy, or the default, only repeats work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncProgress {
    /// Names the server's history, to which both cursors belong. Another account or a restored backup has another.
    pub epoch: String,
    /// The server's last one, which the next call hands back. A server that does not know it has been put back to an
    /// earlier state, and begins a new epoch.
    pub receipt: String,
    /// The last change of the device's store that was offered. It belongs with that store: keep it in the same
    /// database. Set it to 0 when a site rule is lifted, so that what the rule held back is offered again.
    pub pushed: u64,
    /// The last change of the server's store that was merged. Set it to 0 after an update of the extension, which may
    /// read what it had to refuse.
    pub pulled: u64,
}
