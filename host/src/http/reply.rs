//! Responses: JSON, server-sent events and errors.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use protocol::host::{CallError, ErrorKind};
use serde_json::{Value, json};
use std::convert::Infallible;

pub type Reply = Result<Response, ErrorReply>;

pub struct ErrorReply(pub CallError);

impl From<CallError> for ErrorReply {
    fn from(error: CallError) -> Self {
        Self(error)
    }
}

impl IntoResponse for ErrorReply {
    fn into_response(self) -> Response {
        error(self.0.kind, &json!({"error": self.0.message, "kind": self.0.kind}))
    }
}

pub fn json(body: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

pub fn events(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    Sse::new(events.map(Ok::<Event, Infallible>)).keep_alive(KeepAlive::default()).into_response()
}

pub fn error(kind: ErrorKind, body: &Value) -> Response {
    let mut response = json(body);
    *response.status_mut() = status(kind);
    let (name, value) = match kind {
        ErrorKind::Unauthorized => ("www-authenticate", "Bearer"),
        ErrorKind::Busy => ("retry-after", "1"),
        // OpenAI's clients repeat a failed request unless told not to, which would send a chat site the prompt again.
        _ => ("x-should-retry", "false"),
    };
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

fn status(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::BadRequest => StatusCode::BAD_REQUEST,
        ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
        ErrorKind::MissingGrant | ErrorKind::Denied => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Busy => StatusCode::TOO_MANY_REQUESTS,
        ErrorKind::Failed => StatusCode::BAD_GATEWAY,
        ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
    }
}
