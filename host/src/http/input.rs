//! What a request says: who calls, and the fields of its body, query and path as one object.

use super::reply::ErrorReply;
use crate::call::{self, Fields, Pending};
use crate::link::Link;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, header};
use protocol::host::{CallError, ErrorKind};
use serde_json::Value;
use std::sync::Arc;

pub const MAX_BODY_BYTES: usize = 16 * 1024 * 1024;
/// The name that the panel shows. Without it, the first word of `User-Agent`.
pub const CALLER_HEADER: &str = "x-shannon-caller";

#[derive(Clone)]
pub struct Input {
    pub link: Arc<Link>,
    pub caller: String,
    pub fields: Fields,
}

impl Input {
    pub fn start(self, op: &str) -> call::Result<Pending> {
        self.link.start(&self.caller, call::from_fields(op, self.fields)?)
    }
}

impl FromRequest<Arc<Link>> for Input {
    type Rejection = ErrorReply;

    async fn from_request(request: Request, link: &Arc<Link>) -> Result<Self, ErrorReply> {
        let (head, body) = request.into_parts();
        // The other way to fail is that the caller has gone, and then nobody reads the answer.
        let body = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| too_large())?;
        let mut fields: Fields =
            if body.is_empty() { Fields::new() } else { serde_json::from_slice(&body).map_err(call::unreadable)? };
        for (name, value) in url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()) {
            let value = match value.parse::<i64>() {
                Ok(number) => Value::from(number),
                Err(_) if value.is_empty() => Value::Null,
                Err(_) => Value::from(value.into_owned()),
            };
            fields.insert(name.into_owned(), value);
        }
        if let Some(id) = head.uri.path().strip_prefix("/tasks/").and_then(|rest| rest.split('/').next()) {
            fields.insert("id".into(), id.into());
        }
        Ok(Self { link: link.clone(), caller: caller(&head.headers), fields })
    }
}

pub fn too_large() -> CallError {
    let message = format!("The request is over the limit of {} MiB. Send less at a time.", MAX_BODY_BYTES >> 20);
    CallError::new(ErrorKind::TooLarge, message)
}

fn caller(headers: &HeaderMap) -> String {
    let named = headers.get(CALLER_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let agent = headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok()?.split(['/', ' ']).next());
    named.or_else(|| agent.map(str::to_owned)).filter(|name| !name.is_empty()).unwrap_or_else(|| "A program".into())
}
