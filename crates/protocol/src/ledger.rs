//! The privacy ledger: what left the device, to whom and why.

use crate::{Millis, ModelErrorKind, Place, Purpose, RunId, Sources, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// In `storage.local`: for the host of each server that this browser has synced with, when it last signed out.
pub const SIGN_OUTS_KEY: &str = "serverSignOuts";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerEntry {
    pub run: Option<RunId>,
    pub at: Millis,
    /// The host that received it.
    pub recipient: String,
    pub purpose: Purpose,
    /// Why Nano did not take the call. `None` when the mode puts the cloud first.
    pub reason: Option<ModelErrorKind>,
    pub sources: Sources,
    /// Exactly the text that was sent.
    pub text: String,
    /// Exactly the images that were sent, as `data:` URLs.
    #[serde(default)]
    pub images: Vec<String>,
    /// The recipient's count. `None` when no answer came.
    pub usage: Option<Usage>,
    /// The library sets it. An entry from the first release has none, and stays whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
}

/// How much was sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extent {
    pub chars: u32,
    pub images: u32,
    /// The exact text and images have been removed.
    pub is_pruned: bool,
}

/// A server that sync takes a conversation to. Sync writes no entries, since each would hold a record a second time.
#[derive(Debug, PartialEq, Eq)]
pub struct ServerCopy<'a> {
    pub host: &'a str,
    /// When the user signed out. `None` while it still syncs.
    pub until: Option<Millis>,
}

impl<'a> ServerCopy<'a> {
    /// Every server that has, or will have, a run or an answer that began `at`. `current` is the account's host.
    pub fn all(current: Option<&'a str>, sign_outs: &'a Value, place: &Place, at: Millis) -> Vec<Self> {
        if place.temporary {
            return Vec::new();
        }
        let mut copies = Vec::from_iter(current.map(|host| Self { host, until: None }));
        for (host, until) in sign_outs.as_object().into_iter().flatten() {
            let (host, until) = (host.as_str(), until.as_u64());
            if current != Some(host) && until >= Some(at) {
                copies.push(Self { host, until });
            }
        }
        copies
    }
}

/// The value of [`SIGN_OUTS_KEY`] with one more.
pub fn with_sign_out(sign_outs: &Value, host: &str, now: Millis) -> Value {
    let mut sign_outs = sign_outs.as_object().cloned().unwrap_or_default();
    sign_outs.insert(host.to_owned(), now.into());
    Value::Object(sign_outs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_named_while_it_syncs_and_for_all_that_came_before_the_sign_out() {
        let sign_outs = with_sign_out(&with_sign_out(&Value::Null, "old.test", 10), "new.test", 20);
        let copies = |current: Option<&'static str>, temporary: bool, at: Millis| {
            let copies = ServerCopy::all(current, &sign_outs, &Place { temporary, ..Place::default() }, at);
            copies.into_iter().map(|copy| (copy.host, copy.until)).collect::<Vec<_>>()
        };
        assert_eq!(copies(Some("new.test"), false, 10), [("new.test", None), ("old.test", Some(10))]);
        assert_eq!(copies(Some("new.test"), false, 30), [("new.test", None)]);
        assert_eq!(copies(None, false, 11), [("new.test", Some(20))]);
        assert!(copies(None, false, 21).is_empty());
        assert!(copies(Some("new.test"), true, 10).is_empty());
        assert!(ServerCopy::all(None, &Value::Null, &Place::default(), 0).is_empty());
    }
}
