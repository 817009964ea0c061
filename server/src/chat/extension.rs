//! The socket that a signed-in extension holds: its end of the relay, and word of changes to the library.

use super::desk::Desk;
use super::socket::{self, Ending, HEARTBEAT, Inbox, Limits, Outbox, SIGNED_OUT, TOO_MANY, Upgrade, every};
use crate::{App, Result, User};
use axum::extract::State;
use axum::response::Response;
use protocol::clip;
use protocol::relay::{CLOSE_REPLACED, MAX_MESSAGE_BYTES, MAX_MESSAGES_A_MINUTE, ToExtension, ToServer};
use serde::Deserialize;
use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

const LIMITS: Limits = Limits { message_bytes: MAX_MESSAGE_BYTES, messages_a_minute: MAX_MESSAGES_A_MINUTE };
/// Each word of a change costs a sync, so those that come close together are told as one.
const CHANGE_GAP: Duration = Duration::from_secs(1);

/// The relay's WebSocket.
#[utoipa::path(
    get,
    path = "/v1/ws",
    params(("token" = String, Query, description = "The bearer token")),
    responses(
        (status = 101, description = "The socket is open"),
        (status = 400, description = "The request is not for a WebSocket", body = crate::ErrorBody)
    )
)]
pub async fn relay_socket(State(app): State<App>, user: User, upgrade: Upgrade) -> Result<Response> {
    socket::accept(app, user, upgrade, LIMITS, serve)
}

async fn serve(desk: Rc<Desk>, mut inbox: Inbox, outbox: Outbox) -> Ending {
    let relay = &desk.models.relay;
    let Some(link) = relay.connect(&inbox.user.session, outbox) else { return TOO_MANY };
    let mut changes = desk.changes.subscribe();
    let listening = async {
        loop {
            match inbox.next().await.map(|text| read(text.as_str())) {
                Ok(Ok(Some(message))) => relay.hear(&link, message),
                Ok(Ok(None)) => {}
                Ok(Err(cause)) => link.send(ToExtension::Refused { error: clip(&cause.to_string(), 300) }),
                Err(ending) => break ending,
            }
        }
    };
    let beating = async {
        let mut beats = every(HEARTBEAT);
        while link.replaced.run_until_cancelled(beats.tick()).await.is_some() {
            link.send(ToExtension::Heartbeat {});
        }
    };
    let telling = async {
        while changes.changed().await.is_ok() {
            link.send(ToExtension::LibraryChanged {});
            tokio::time::sleep(CHANGE_GAP).await;
        }
    };
    let replaced = Ending(CLOSE_REPLACED, "A newer socket has this token.");
    let ending = tokio::select! {
        ending = listening => ending,
        () = beating => replaced,
        () = telling => unreachable!("the desk holds the sender"),
    };
    if ending == SIGNED_OUT {
        relay.give_up(&link);
    }
    relay.disconnect(&link);
    ending
}

/// `None` for a type from a later release.
fn read(text: &str) -> serde_json::Result<Option<ToServer>> {
    #[derive(Deserialize)]
    struct Unread {
        #[serde(rename = "type")]
        kind: String,
        payload: Option<Value>,
    }

    let Unread { kind, payload } = serde_json::from_str(text)?;
    let message = json!({"type": kind, "payload": payload.unwrap_or_else(|| json!({}))});
    match serde_json::from_value(message) {
        Err(error) if error.to_string().starts_with(&format!("unknown variant `{kind}`")) => Ok(None),
        result => result.map(Some),
    }
}
