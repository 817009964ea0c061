//! Calls a running host through its `/call` route, for the command line and for MCP on stdio.

use crate::call::{self, Pending, Result, Update};
use crate::config::{self, Profile};
use crate::http::{CALLER_HEADER, MAX_BODY_BYTES, too_large};
use crate::terminal;
use axum::body::Body;
use axum::http::{Request, header};
use futures::{StreamExt, future, stream};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use protocol::host::{Call, CallError, ErrorKind, MAX_CALLER_CHARS};
use serde::Deserialize;
use std::net::Ipv4Addr;
use tokio::net::TcpStream;
use tokio::task::JoinSet;

/// A call that starts a run lasts as long as the run. The host stops it if this process hangs up or dies.
pub async fn start(profile: &Profile, caller: &str, call: &Call) -> Result<Pending> {
    let body = serde_json::json!(call).to_string();
    if body.len() > MAX_BODY_BYTES {
        return Err(too_large());
    }
    let request = Request::post("/call")
        .header(header::HOST, format!("127.0.0.1:{}", profile.port))
        .header(header::AUTHORIZATION, format!("Bearer {}", config::token()?))
        .header(CALLER_HEADER, protocol::clip(&terminal::one_line(caller), MAX_CALLER_CHARS).into_bytes())
        .body(Body::from(body))
        .expect("no header has a control character");

    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, profile.port)).await.map_err(|error| {
        let message = format!("The host at {} cannot be reached: {error}. Restart the browser.", profile.url());
        CallError::new(ErrorKind::Unavailable, message)
    })?;
    let _ = socket.set_nodelay(true);
    let (mut sender, connection) =
        http1::handshake::<_, Body>(TokioIo::new(socket)).await.map_err(|_| call::browser_gone())?;
    // Dropping the set closes the connection, which is what cancels the call.
    let mut tasks = JoinSet::new();
    tasks.spawn(connection);
    let response = sender.send_request(request).await.map_err(|_| call::browser_gone())?;
    let is_accepted = response.status().is_success();
    let body = Body::new(response.into_body());
    if is_accepted { Ok(updates(body).holding(tasks)) } else { Err(refusal(body).await) }
}

fn updates(body: Body) -> Pending {
    let mut line = Vec::new();
    let chunks = body.into_data_stream().take_while(|chunk| future::ready(chunk.is_ok()));
    Pending::new(chunks.flat_map(move |chunk| {
        let chunk = chunk.unwrap_or_default();
        let mut updates = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let update = serde_json::from_slice::<Update>(&std::mem::take(&mut line));
                updates.push(update.unwrap_or_else(|error| Update::Error(call::unreadable_answer(error))));
            }
        }
        stream::iter(updates)
    }))
}

async fn refusal(body: Body) -> CallError {
    #[derive(Deserialize)]
    struct ErrorBody {
        error: String,
        kind: ErrorKind,
    }
    let bytes = axum::body::to_bytes(body, MAX_BODY_BYTES).await.unwrap_or_default();
    match serde_json::from_slice::<ErrorBody>(&bytes) {
        Ok(ErrorBody { error, kind }) => CallError::new(kind, error),
        Err(error) => call::unreadable_answer(error),
    }
}
