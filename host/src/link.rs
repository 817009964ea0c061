//! The host's end of the conversation with one extension: which calls are open, and who waits for each.

use crate::call::{self, Pending, Result, Update};
use crate::terminal;
use futures::stream;
use protocol::host::{
    self, Call, CallError, ErrorKind, Frame, Grant, MAX_CALLER_CHARS, MAX_CALLS, Task, ToExtension, VERSION,
};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::sync::watch;

/// How deep the JSON of a call may be, counting the two levels that the message adds.
const MAX_DEPTH: usize = 64;

type OpenCalls = HashMap<u32, UnboundedSender<Update>>;

pub struct Link {
    pub grants: watch::Sender<Vec<Grant>>,
    extension_version: u32,
    frames: UnboundedSender<Vec<Frame>>,
    next_id: AtomicU32,
    /// `None` once the browser has gone.
    open: Mutex<Option<OpenCalls>>,
}

impl Link {
    pub fn new(frames: UnboundedSender<Vec<Frame>>, extension_version: u32, grants: Vec<Grant>) -> Self {
        let open = Mutex::new(Some(HashMap::new()));
        Self { grants: watch::Sender::new(grants), extension_version, frames, next_id: AtomicU32::new(1), open }
    }

    pub fn require(&self, grant: Grant) -> Result<()> {
        if self.grants.borrow().contains(&grant) { Ok(()) } else { Err(CallError::missing_grant(grant)) }
    }

    pub fn start(self: &Arc<Self>, caller: &str, call: Call) -> Result<Pending> {
        if self.extension_version != VERSION {
            let older = if self.extension_version < VERSION { "the Shannon extension" } else { "`shannon`" };
            let message = format!("The extension and `shannon` are of different versions. Update {older}.");
            return Err(CallError::new(ErrorKind::Unavailable, message));
        }
        self.require(call.grant())?;
        let is_stop = matches!(call, Call::CancelTask { .. });
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let caller = protocol::clip(&terminal::one_line(caller), MAX_CALLER_CHARS);
        let frames = frames_of(&ToExtension::Call { id, caller, call })?;

        let (sender, pending) = channel();
        {
            let mut open = self.open();
            let open = open.as_mut().ok_or_else(call::browser_gone)?;
            // A run can always be stopped, however busy the host is.
            if open.len() >= MAX_CALLS && !is_stop {
                let message = format!("{MAX_CALLS} calls are under way, which is the limit. Try again when one ends.");
                return Err(CallError::new(ErrorKind::Busy, message));
            }
            open.insert(id, sender);
        }
        let pending = pending.holding(CancelOnDrop { link: self.clone(), id });
        self.frames.send(frames).map_err(|_| call::browser_gone())?;
        Ok(pending)
    }

    /// Like `start`, but a call that starts a run lasts as long as the run, and dropping it stops the run.
    pub fn start_attached(self: &Arc<Self>, caller: &str, call: Call) -> Result<Pending> {
        let starts_run = matches!(call, Call::StartTask { .. } | Call::StartRoutine { .. });
        let started = self.start(caller, call)?;
        if !starts_run {
            return Ok(started);
        }
        let (sender, pending) = channel();
        let (link, caller) = (self.clone(), caller.to_owned());
        tokio::spawn(async move {
            let end = link.watch_run(&caller, started, &sender).await;
            let _ = sender.send(end.map_or_else(Update::Error, Update::Result));
        });
        Ok(pending)
    }

    async fn watch_run(
        self: &Arc<Self>,
        caller: &str,
        started: Pending,
        to: &UnboundedSender<Update>,
    ) -> Result<Value> {
        // This answer is awaited even if the caller has gone, since only it tells which run to stop.
        let Task { id, .. } = call::decode(started.result().await?)?;
        let watching = async {
            let pending = self.start(caller, Call::WatchTask { id: id.clone() })?;
            pending.follow(|progress| drop(to.send(Update::Progress(progress)))).await
        };
        let end = tokio::select! {
            end = watching => end,
            () = to.closed() => Err(call::failed("The caller has gone.")),
        };
        if end.is_err()
            && let Ok(stopping) = self.start(caller, Call::CancelTask { id })
        {
            tokio::spawn(stopping.result());
        }
        end
    }

    /// Hands an update to the caller of `id`. One that comes after the call was cancelled is dropped.
    pub fn deliver(&self, id: u32, update: Update) {
        let sender = match update {
            Update::Progress(_) => self.open().as_ref().and_then(|open| open.get(&id).cloned()),
            Update::Result(_) | Update::Error(_) => self.forget(id),
        };
        if let Some(sender) = sender {
            let _ = sender.send(update);
        }
    }

    /// Sends a message that has no answer.
    pub fn tell(&self, message: &ToExtension) {
        if let Ok(frames) = frames_of(message) {
            let _ = self.frames.send(frames);
        }
    }

    /// Fails every open call, and each later one.
    pub fn close(&self) {
        *self.open() = None;
    }

    fn forget(&self, id: u32) -> Option<UnboundedSender<Update>> {
        self.open().as_mut()?.remove(&id)
    }

    fn open(&self) -> MutexGuard<'_, Option<OpenCalls>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct CancelOnDrop {
    link: Arc<Link>,
    id: u32,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if self.link.forget(self.id).is_some() {
            self.link.tell(&ToExtension::Cancel { id: self.id });
        }
    }
}

fn channel() -> (UnboundedSender<Update>, Pending) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    (sender, Pending::new(stream::poll_fn(move |context| receiver.poll_recv(context))))
}

fn frames_of(message: &ToExtension) -> Result<Vec<Frame>> {
    let message = serde_json::json!(message);
    if depth(&message) > MAX_DEPTH {
        return Err(call::bad_request(format!("The request is nested over {MAX_DEPTH} levels deep. Flatten it.")));
    }
    Ok(host::split(&message.to_string())?)
}

/// The recursion is bounded, since `serde_json` reads nothing deeper than 128 levels.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
