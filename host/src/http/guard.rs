//! Who may call: a program on this computer that has the token, and never a web page.

use super::input::{MAX_BODY_BYTES, too_large};
use super::reply::Reply;
use crate::call::Result;
use crate::link::Link;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::middleware::Next;
use protocol::host::{CallError, ErrorKind, Grant};
use std::sync::Arc;
use subtle::ConstantTimeEq;

pub struct RequestGuard {
    pub token: String,
    pub port: u16,
}

pub async fn admit(State(door): State<Arc<RequestGuard>>, request: Request, next: Next) -> Reply {
    door.check(request.headers())?;
    Ok(next.run(request).await)
}

/// Refuses before the body is read. The extension checks again.
pub async fn grant(State((link, needed)): State<(Arc<Link>, Grant)>, request: Request, next: Next) -> Reply {
    link.require(needed)?;
    Ok(next.run(request).await)
}

impl RequestGuard {
    fn check(&self, headers: &HeaderMap) -> Result<()> {
        let text = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        // A page whose own name has been pointed at 127.0.0.1 still sends that name.
        if !text(header::HOST).is_some_and(|host| self.is_own(host)) {
            let message = format!("The Host header is not this computer's. Call http://127.0.0.1:{}.", self.port);
            return Err(CallError::new(ErrorKind::Denied, message));
        }
        let is_own_origin = |origin: &str| origin.strip_prefix("http://").is_some_and(|host| self.is_own(host));
        if !text(header::ORIGIN).is_none_or(is_own_origin) {
            let message = "Web pages may not call the host. Call it from a program, with no Origin header.";
            return Err(CallError::new(ErrorKind::Denied, message));
        }
        let (scheme, token) = text(header::AUTHORIZATION).and_then(|value| value.split_once(' ')).unwrap_or_default();
        if !scheme.eq_ignore_ascii_case("bearer") || !bool::from(token.trim().as_bytes().ct_eq(self.token.as_bytes())) {
            let message = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, with the token from \
                           `shannon status --json`. If you have just replaced the token, restart the browser.";
            return Err(CallError::new(ErrorKind::Unauthorized, message));
        }
        let length = text(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
        if length.is_some_and(|length| length > MAX_BODY_BYTES as u64) { Err(too_large()) } else { Ok(()) }
    }

    fn is_own(&self, host: &str) -> bool {
        host.rsplit_once(':').is_some_and(|(name, port)| {
            (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse::<u16>() == Ok(self.port)
        })
    }
}
