//! What both WebSockets share: a writer that never holds up a job, and a reader that enforces the limits.

use super::in_session;
use super::session::UserSession;
use crate::{App, Error, Result, User};
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade, close_code};
use axum::http::StatusCode;
use axum::response::Response;
use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use protocol::relay::{CLOSE_SIGNED_OUT, CLOSE_TOO_MANY, HEARTBEAT_MS, SILENCE_MS};
use serde::Serialize;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep_until, timeout};

pub const HEARTBEAT: Duration = Duration::from_millis(HEARTBEAT_MS as u64);
const SILENCE: Duration = Duration::from_millis(SILENCE_MS as u64);
/// A session can also be ended by the command line, in another process, so the database is asked.
const SESSION_CHECK: Duration = Duration::from_secs(1);
const LAST_WRITE: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
/// With more than this waiting to be written, a message that a later one replaces is left out.
const MAX_BACKLOG: usize = 16;
const BUFFER_BYTES: usize = 8 * 1024;

pub type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

/// A close code and its reason.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ending(pub u16, pub &'static str);

pub const SIGNED_OUT: Ending = Ending(CLOSE_SIGNED_OUT, "You are signed out. Sign in again.");
pub const TOO_MANY: Ending = Ending(CLOSE_TOO_MANY, "There were too many messages or sockets. Connect again later.");
const STOPPING: Ending = Ending(close_code::AWAY, "The server is stopping.");
const SILENT: Ending = Ending(close_code::AWAY, "No heartbeat came.");
const GONE: Ending = Ending(close_code::NORMAL, "");

pub struct Limits {
    pub message_bytes: usize,
    pub messages_a_minute: u32,
}

/// Runs `serve` in the user's session once the socket is open, and closes it as `serve` says.
pub fn accept<F>(
    app: App,
    user: User,
    upgrade: Upgrade,
    limits: Limits,
    serve: impl FnOnce(Rc<UserSession>, Inbox, Outbox) -> F + Send + 'static,
) -> Result<Response>
where
    F: Future<Output = Ending> + 'static,
{
    let upgrade = upgrade.map_err(|_| Error::bad_request("This is a WebSocket. Connect to it as one."))?;
    let upgrade = upgrade
        .max_message_size(limits.message_bytes)
        .max_frame_size(limits.message_bytes)
        .read_buffer_size(BUFFER_BYTES);
    let (own, holder) = (App::clone(&app), user.clone());
    Ok(upgrade.on_upgrade(move |socket: WebSocket| async move {
        let work = move |session: Rc<UserSession>| async move {
            let ((sink, stream), (sender, outgoing)) = (socket.split(), mpsc::unbounded_channel());
            let outbox = Outbox(sender);
            let inbox = Inbox::new(own, holder, stream, outbox.clone(), limits.messages_a_minute);
            let serving = async {
                let ending = serve(session, inbox, outbox.clone()).await;
                let _ = outbox.0.send(Outgoing::Close(ending));
            };
            futures::join!(serving, write(sink, outgoing));
            Ok::<(), Error>(())
        };
        // A panic has been logged, and has dropped the socket.
        let _ = in_session(app, user, work).await;
    }))
}

/// What is sent to a socket that has closed is dropped.
#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Outgoing>);

enum Outgoing {
    Text(String),
    Replaceable(String),
    Close(Ending),
}

impl Outbox {
    pub fn send(&self, message: &impl Serialize) {
        let _ = self.0.send(Outgoing::Text(text_of(message)));
    }

    /// For a message that a later one makes needless.
    pub fn offer(&self, message: &impl Serialize) {
        let _ = self.0.send(Outgoing::Replaceable(text_of(message)));
    }
}

fn text_of(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("a message is plain data")
}

async fn write(mut sink: SplitSink<WebSocket, Message>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
    let mut pings = every(HEARTBEAT);
    loop {
        let next = tokio::select! {
            next = outgoing.recv() => next,
            _ = pings.tick() => None,
        };
        let message = match next {
            Some(Outgoing::Replaceable(_)) if outgoing.len() > MAX_BACKLOG => continue,
            Some(Outgoing::Text(text) | Outgoing::Replaceable(text)) => Message::text(text),
            Some(Outgoing::Close(Ending(code, reason))) => {
                Message::Close(Some(CloseFrame { code, reason: reason.into() }))
            }
            // The caller holds a sender until it has sent the close.
            None => Message::Ping(Default::default()),
        };
        let is_last = matches!(message, Message::Close(_));
        if !matches!(timeout(SILENCE, sink.send(message)).await, Ok(Ok(()))) || is_last {
            break;
        }
    }
    // If the client closed first, the reply to that is still queued. Without it, the client reports a lost connection.
    let _ = timeout(LAST_WRITE, sink.flush()).await;
}

pub fn every(period: Duration) -> Interval {
    let mut interval = interval_at(Instant::now() + period, period);
    interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
    interval
}

pub struct Inbox {
    app: App,
    pub user: User,
    stream: SplitStream<WebSocket>,
    outbox: Outbox,
    checks: Interval,
    last_heard: Instant,
    allowance: u32,
    /// When the current minute began, and the messages since.
    minute: (Instant, u32),
}

impl Inbox {
    fn new(app: App, user: User, stream: SplitStream<WebSocket>, outbox: Outbox, allowance: u32) -> Self {
        let now = Instant::now();
        Self { app, user, stream, outbox, checks: every(SESSION_CHECK), last_heard: now, allowance, minute: (now, 0) }
    }

    /// The next text, or why the socket is to close. Dropping the future loses no message.
    pub async fn next(&mut self) -> Result<Utf8Bytes, Ending> {
        loop {
            // In this order, so that a busy socket is checked too, and one that was only left unread is not silent.
            let message = tokio::select! {
                biased;
                () = self.app.chats.closing.cancelled() => return Err(STOPPING),
                _ = self.checks.tick() => None,
                message = self.stream.next() => Some(message.ok_or(GONE)?),
                () = self.outbox.0.closed() => return Err(GONE),
                () = sleep_until(self.last_heard + SILENCE) => return Err(SILENT),
            };
            let Some(message) = message else {
                self.check_session().await?;
                continue;
            };
            self.count()?;
            match message {
                Ok(Message::Text(text)) => return Ok(text),
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                Ok(Message::Close(_)) => return Err(GONE),
                Ok(Message::Binary(_)) => return Err(Ending(close_code::UNSUPPORTED, "Send JSON as text.")),
                Err(_) => return Err(Ending(close_code::SIZE, "A message was too large or damaged.")),
            }
        }
    }

    /// A database that fails signs nobody out.
    pub async fn check_session(&self) -> Result<(), Ending> {
        match self.app.check_session(&self.user).await {
            Err(error) if error.status == StatusCode::UNAUTHORIZED => Err(SIGNED_OUT),
            _ => Ok(()),
        }
    }

    fn count(&mut self) -> Result<(), Ending> {
        self.last_heard = Instant::now();
        if self.minute.0.elapsed() >= MINUTE {
            self.minute = (self.last_heard, 0);
        }
        self.minute.1 += 1;
        if self.minute.1 > self.allowance { Err(TOO_MANY) } else { Ok(()) }
    }
}
