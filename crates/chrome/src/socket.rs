//! A WebSocket that carries text. A browser follows no redirect of its handshake.

use futures::stream::{LocalBoxStream, SplitSink};
use futures::{FutureExt, SinkExt, StreamExt, future};
use gloo_net::websocket::futures::WebSocket;
use gloo_net::websocket::{Message, State, WebSocketError};

pub struct Socket(SplitSink<WebSocket, Message>);

/// Each text that arrives, and then the close code.
pub type Incoming = LocalBoxStream<'static, Result<String, u16>>;

impl Socket {
    /// `None` if the handshake fails, of which a browser gives no cause. The socket closes once both ends are dropped.
    pub async fn connect(url: &str) -> Option<(Self, Incoming)> {
        let mut socket = WebSocket::open(url).ok()?;
        future::poll_fn(|context| socket.poll_ready_unpin(context)).await.ok()?;
        let (sink, stream) = matches!(socket.state(), State::Open).then(|| socket.split())?;
        let incoming = stream.filter_map(|message| {
            future::ready(match message {
                Ok(Message::Text(text)) => Some(Ok(text)),
                Err(WebSocketError::ConnectionClose(close)) => Some(Err(close.code)),
                // An error is followed by the close.
                Ok(Message::Bytes(_)) | Err(_) => None,
            })
        });
        Some((Self(sink), incoming.boxed_local()))
    }

    /// The browser buffers it, so there is nothing to wait for.
    pub fn send(&mut self, text: String) {
        self.0.send(Message::Text(text)).now_or_never();
    }
}
