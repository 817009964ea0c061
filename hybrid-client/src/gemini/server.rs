//! A call through the user's own server, which holds the key. `/ext/invoke` takes the bridge's payload, and gives
//! its reply, or with `stream` its messages as events of one line each.

use super::{Endpoint, Gemini, Http, HttpRequest, MAX_REQUEST_BYTES};
use crate::Clock;
use protocol::bridge::{Completion, Payload, Reply};
use protocol::{DEFAULT_MODEL, ModelError, ModelErrorKind, Settings};
use serde::Deserialize;
use serde_json::{Value, json};

impl<H: Http, C: Clock> Gemini<H, C> {
    pub(super) async fn invoke_on_server(
        &self,
        endpoint: &Endpoint,
        url: String,
        settings: &Settings,
        payload: &Payload,
        on_chunk: &mut impl FnMut(&str),
    ) -> Result<Completion, ModelError> {
        let mut body = json!(payload);
        // A user who has chosen no model gets the operator's.
        if payload.model.is_none() && settings.model != DEFAULT_MODEL {
            body["model"] = json!(settings.model);
        }
        let body = body.to_string();
        if body.len() > MAX_REQUEST_BYTES {
            return Err(ModelError::new(ModelErrorKind::TooLarge, "the request is over 20 MB"));
        }
        let sending = self.http.send(HttpRequest { url, headers: endpoint.headers(), body: Some(body) });
        let named =
            |failure: ModelError| ModelError::new(failure.kind, format!("{}: {}", endpoint.host(), failure.detail));
        let (status, response) = self.with_silence_timeout(sending).await.map_err(named)?;
        if status != 200 {
            let reply = read(&self.bytes(response).await.unwrap_or_default());
            return Err(ModelError::deserialize(&reply["failure"]).unwrap_or_else(|_| named(refusal(status, &reply))));
        }
        if !payload.stream {
            return completion(&read(&self.bytes(response).await?));
        }
        let (mut line, mut result) = (Vec::new(), None);
        let take = |bytes: &[u8]| {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    let event = std::mem::take(&mut line).strip_prefix(b"data:").map(read).unwrap_or_default();
                    match event["type"].as_str() {
                        Some("HYBRID_SDK_CHUNK") => on_chunk(event["text"].as_str().unwrap_or_default()),
                        Some("HYBRID_SDK_RESULT") => result = Some(completion(&event)),
                        _ => {}
                    }
                }
            }
            Ok(())
        };
        self.drain(response, take).await.map_err(named)?;
        result.unwrap_or_else(|| Err(named(ModelError::new(ModelErrorKind::Server, "the reply did not end"))))
    }
}

fn read(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}

fn completion(reply: &Value) -> Result<Completion, ModelError> {
    Reply::deserialize(reply).unwrap_or_default().into_result()
}

/// An error of the server's own, as opposed to one that it passes on from Gemini.
fn refusal(status: u16, reply: &Value) -> ModelError {
    let kind = match status {
        401 => ModelErrorKind::ServerSignedOut,
        413 => ModelErrorKind::TooLarge,
        429 => ModelErrorKind::MinuteQuota,
        408 | 500..=599 => ModelErrorKind::Server,
        _ => ModelErrorKind::BadRequest,
    };
    ModelError::new(kind, reply["error"].as_str().map_or_else(|| format!("HTTP {status}"), str::to_owned))
}
