//! The privacy ledger: what left the device, to whom and why.

use crate::{FailureKind, Millis, Purpose, RunId, Sources, Usage};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerEntry {
    pub run: Option<RunId>,
    pub at: Millis,
    /// The host that received it.
    pub recipient: String,
    pub purpose: Purpose,
    /// Why Nano did not take the call. `None` when the mode puts the cloud first.
    pub reason: Option<FailureKind>,
    pub sources: Sources,
    /// Exactly the text that was sent.
    pub text: String,
    /// Exactly the images that were sent, as `data:` URLs.
    #[serde(default)]
    pub images: Vec<String>,
    /// The recipient's count. `None` when no answer came.
    pub usage: Option<Usage>,
}
