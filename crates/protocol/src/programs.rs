//! What the panel shows of the programs that call through the native host, and what the user can do about them.

use crate::{ConversationId, LedgerEntry, Millis, RunState};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum HostCommand {
    /// Asks for the status, and tries the host at once if it is not connected.
    Refresh,
    /// Ends all that programs are doing, and refuses their calls until `Allow`.
    Stop,
    Allow,
    ShowLedger,
    ClearLedger,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum HostEvent {
    Status(HostStatus),
    /// The newest first.
    Ledger {
        entries: Vec<LedgerEntry>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostStatus {
    pub link: HostLink,
    /// The host's address while it is connected, and Chrome's error message when it is lost.
    pub detail: String,
    pub is_stopped: bool,
    pub drivers: Vec<HostDriver>,
    /// The newest first.
    pub calls: Vec<HostCall>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HostLink {
    #[default]
    Off,
    Connecting,
    Connected,
    /// The browser knows of no host for this extension.
    Missing,
    Lost,
}

/// A program that is at work, or was a moment ago.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostDriver {
    /// What it calls itself. Nothing vouches for that.
    pub caller: String,
    /// Where its run's card is.
    pub conversation: Option<ConversationId>,
    pub needs_user: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HostCall {
    pub number: u32,
    pub at: Millis,
    pub caller: String,
    /// The name of the [`Call`](crate::host::Call).
    pub op: String,
    /// The site, model or routine that it concerns.
    pub subject: String,
    pub state: RunState,
    pub error: String,
}
