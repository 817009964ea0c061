//! The socket that a signed-in extension holds: its end of the relay, and notice of changes to the library.

use super::relay::{Link, Relay};
use super::session::UserSession;
use super::socket::{self, Ending, HEARTBEAT, Inbox, Limits, Outbox, SIGNED_OUT, TOO_MANY, Upgrade, every};
use crate::extract::decode;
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
/// Each change notice costs a sync, so those that come close together are sent as one.
const CHANGE_GAP: Duration = Duration::from_secs(1);
const OUTCOMES: [&str; 2] = ["extension:prompt:result", "extension:prompt:error"];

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

async fn serve(session: Rc<UserSession>, mut inbox: Inbox, outbox: Outbox) -> Ending {
    let relay = &session.platform.models.relay;
    let Some(link) = relay.connect(&inbox.user.session, outbox) else { return TOO_MANY };
    let mut changes = session.platform.changes.subscribe();
    let listening = async {
        loop {
            match inbox.next().await {
                Ok(text) => receive(relay, &link, text.as_str()),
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
        () = telling => unreachable!("the session holds the sender"),
    };
    if ending == SIGNED_OUT {
        relay.give_up(&link);
    }
    relay.disconnect(&link);
    ending
}

/// A message that fails to parse is refused. If it was to end a prompt, the prompt fails and does not wait on.
fn receive(relay: &Relay, link: &Link, text: &str) {
    #[derive(Deserialize)]
    struct Unread {
        #[serde(rename = "type")]
        kind: String,
        payload: Option<Value>,
    }

    let refuse = |cause: &str| link.send(ToExtension::Refused { error: clip(cause, 300) });
    let Unread { kind, payload } = match decode::<Unread>(text.as_bytes()) {
        Ok(unread) => unread,
        Err(cause) => return refuse(&cause),
    };
    let payload = payload.unwrap_or_else(|| json!({}));
    match serde_json::from_value::<ToServer>(json!({"type": kind, "payload": payload})) {
        Ok(message) => relay.receive(link, message),
        // A type from a later release.
        Err(error) if error.to_string().starts_with(&format!("unknown variant `{kind}`")) => {}
        Err(error) => {
            refuse(&error.to_string());
            if let Some(id) = payload["promptId"].as_str().filter(|_| OUTCOMES.contains(&kind.as_str())) {
                let said = payload["error"].as_str().or(payload["error"]["message"].as_str());
                let error = said.unwrap_or("the extension's reply does not read").to_owned();
                relay.receive(link, ToServer::Error { prompt_id: id.to_owned(), error, kind: None });
            }
        }
    }
}
