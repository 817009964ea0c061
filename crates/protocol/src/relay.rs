//! The model relay: what a signed-in extension and the server say over the WebSocket at [`PATH`].
//!
//! Each text frame is one [`Envelope`], `{type, payload, timestamp}`. An unknown type is ignored.
//!
//! An extension has four duties:
//! - Send [`ToServer::Models`] first, and after each change. The list is empty unless the user allows the relay.
//! - Run a prompt once. After a reconnection with the same token, the server sends each unanswered prompt again. For a
//!   known `promptId`, carry on with it, or send its outcome again. Keep an outcome for [`RECONNECT_MS`].
//! - Answer each heartbeat with one, which also keeps its service worker awake.
//! - Reconnect with back-off and jitter, unless the socket was closed with [`CLOSE_SIGNED_OUT`].

use crate::{Image, Millis, ModelErrorKind, SiteState, TabId};
use serde::{Deserialize, Serialize};

/// The query is `?token=` and the bearer token.
pub const PATH: &str = "/v1/ws";
pub const HEARTBEAT_MS: u32 = 20_000;
/// Either side gives up a socket that has been silent for this long.
pub const SILENCE_MS: u32 = 65_000;
/// How long a prompt waits for its extension to come back.
pub const RECONNECT_MS: u32 = 60_000;
/// The limits on what an extension sends.
pub const MAX_MESSAGE_BYTES: usize = 1024 * 1024;
pub const MAX_MESSAGES_A_MINUTE: u32 = 6_000;
pub const MAX_MODELS: usize = 40;

/// The close code for a token that has expired or was revoked.
pub const CLOSE_SIGNED_OUT: u16 = 4401;
/// The close code for a socket whose place a newer one with the same token has taken.
pub const CLOSE_REPLACED: u16 = 4409;
/// The close code for too many messages or sockets.
pub const CLOSE_TOO_MANY: u16 = 4429;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope<M> {
    #[serde(flatten)]
    pub message: M,
    /// By the sender's clock. Nothing depends on it, so whatever arrives there is left unread.
    #[serde(skip_deserializing)]
    pub timestamp: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload", rename_all_fields = "camelCase")]
pub enum ToExtension {
    /// `model` is `nano` or `browser:SITE`. `text` is the whole prompt, with its instructions and earlier turns.
    #[serde(rename = "extension:run:prompt")]
    Run {
        prompt_id: String,
        model: String,
        text: String,
        /// Only ever for `nano`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        /// The labels of the text, for the extension's exit gate.
        #[serde(default, skip_serializing_if = "crate::Sources::is_empty")]
        sources: crate::Sources,
    },
    /// Nobody waits for the answer any more.
    #[serde(rename = "extension:cancel:prompt")]
    Cancel { prompt_id: String },
    /// The user's library on the server may have changed, so it is time to sync. A sync that sends no change
    /// causes none of these.
    #[serde(rename = "extension:library:changed")]
    LibraryChanged {},
    #[serde(rename = "extension:heartbeat")]
    Heartbeat {},
    /// The server could not read the last message.
    #[serde(rename = "extension:refused")]
    Refused { error: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload", rename_all_fields = "camelCase")]
pub enum ToServer {
    /// All that this extension offers. One that has never said is tried for any model that no other offers.
    #[serde(rename = "extension:models")]
    Models { models: Vec<Offer> },
    /// The whole answer so far, so that a lost message or a site that redraws its answer needs no special case.
    #[serde(rename = "extension:prompt:chunk")]
    Chunk { prompt_id: String, text: String },
    #[serde(rename = "extension:prompt:result")]
    Result { prompt_id: String, text: String },
    #[serde(rename = "extension:prompt:error")]
    Error {
        prompt_id: String,
        error: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kind: Option<ModelErrorKind>,
    },
    /// A chat tab is signed out. The prompts that wait for it fail with that reason.
    #[serde(rename = "extension:session:invalid")]
    SessionInvalid {
        /// Not read: the user is always the token's.
        #[serde(skip_deserializing)]
        user_id: String,
        /// The site's id, such as `claude`.
        provider_id: String,
        #[serde(skip_deserializing)]
        tab_id: Option<TabId>,
    },
    #[serde(rename = "extension:heartbeat")]
    Heartbeat {},
}

/// One model of an extension's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// `nano` or `browser:SITE`.
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub host: String,
    #[serde(default = "ready")]
    pub state: SiteState,
}

fn ready() -> SiteState {
    SiteState::Ready
}

/// About twice as long after each failure. `random` is from 0 to 1, and keeps a team's browsers from coming back at once.
pub fn back_off_ms(failures: u32, longest_ms: u32, random: f64) -> u32 {
    let full = (1_000_u32 << failures.min(16)).min(longest_ms);
    (f64::from(full) * (0.5 + random / 2.0)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    #[test]
    fn the_fixed_contract_is_kept_in_both_directions() {
        let (prompt_id, model, text) = ("p".to_owned(), "browser:claude".to_owned(), "Hi".to_owned());
        let message = ToExtension::Run { prompt_id, model, text, images: Vec::new(), sources: Default::default() };
        let payload = json!({"promptId": "p", "model": "browser:claude", "text": "Hi"});
        assert_eq!(
            json!(Envelope { message, timestamp: 7 }),
            json!({"type": "extension:run:prompt", "payload": payload, "timestamp": 7})
        );

        let payload = json!({"userId": 5, "providerId": "claude", "tabId": 9});
        let sent = json!({"type": "extension:session:invalid", "payload": payload, "timestamp": "noon"});
        let read: Envelope<ToServer> = from_value(sent).unwrap();
        assert!(matches!(read.message, ToServer::SessionInvalid { provider_id, .. } if provider_id == "claude"));
    }

    #[test]
    fn the_wait_doubles_up_to_its_limit_and_varies_by_half() {
        let span = |failures| [0.0, 1.0].map(|random| back_off_ms(failures, 60_000, random));
        assert_eq!([0, 1, 3, u32::MAX].map(span), [[500, 1_000], [1_000, 2_000], [4_000, 8_000], [30_000, 60_000]]);
    }
}
