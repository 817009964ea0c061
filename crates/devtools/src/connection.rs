//! The DevTools pipe: JSON messages, each ended by a zero byte. One thread reads them and hands them on.

use crate::lock;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Event {
    pub method: String,
    pub params: Value,
}

pub(crate) struct Connection {
    writer: Mutex<PipeWriter>,
    routes: Arc<Mutex<Routes>>,
}

/// Who is waiting for what. A session of `None` is the browser itself.
#[derive(Default)]
struct Routes {
    closed: bool,
    last_id: u64,
    calls: HashMap<u64, (Option<String>, Sender<Value>)>,
    listeners: Vec<(Option<String>, Sender<Event>)>,
    /// The target of each attached session.
    targets: HashMap<String, String>,
}

impl Connection {
    pub fn open(reader: PipeReader, writer: PipeWriter) -> Arc<Self> {
        let routes = Arc::new(Mutex::new(Routes::default()));
        let shared = Arc::clone(&routes);
        std::thread::spawn(move || {
            for bytes in BufReader::new(reader).split(0).map_while(Result::ok) {
                if let Some(message) = parse(&bytes) {
                    lock(&shared).deliver(message);
                }
            }
            *lock(&shared) = Routes { closed: true, ..Routes::default() };
        });
        Arc::new(Self { writer: Mutex::new(writer), routes })
    }

    pub fn call(&self, session: Option<&str>, method: &str, params: Value, limit: Duration) -> Result<Value> {
        let (sender, receiver) = mpsc::channel();
        let id = {
            let mut routes = lock(&self.routes);
            ensure!(routes.reaches(session), "{method}: the target or the browser has closed");
            routes.last_id += 1;
            let id = routes.last_id;
            routes.calls.insert(id, (session.map(str::to_owned), sender));
            id
        };
        let mut message = json!({"id": id, "method": method, "params": params});
        if let Some(session) = session {
            message["sessionId"] = json!(session);
        }
        let written = lock(&self.writer).write_all(format!("{message}\0").as_bytes());
        written.with_context(|| format!("{method}: the browser has closed"))?;
        let outcome = receiver.recv_timeout(limit);
        lock(&self.routes).calls.remove(&id);
        match outcome {
            Ok(reply) if reply.get("error").is_some() => bail!("{method}: {}", reply["error"]),
            Ok(mut reply) => Ok(reply["result"].take()),
            Err(RecvTimeoutError::Timeout) => bail!("{method}: no reply within {limit:?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("{method}: the target or the browser has closed"),
        }
    }

    /// Events from now on. The channel ends when the session does.
    pub fn events(&self, session: Option<&str>) -> Receiver<Event> {
        let (sender, receiver) = mpsc::channel();
        let mut routes = lock(&self.routes);
        if routes.reaches(session) {
            routes.listeners.push((session.map(str::to_owned), sender));
        }
        receiver
    }

    pub fn reaches(&self, session: Option<&str>) -> bool {
        lock(&self.routes).reaches(session)
    }

    pub fn sessions_of(&self, target: &str) -> Vec<String> {
        let routes = lock(&self.routes);
        routes.targets.iter().filter(|(_, id)| id.as_str() == target).map(|(session, _)| session.clone()).collect()
    }
}

impl Routes {
    fn reaches(&self, session: Option<&str>) -> bool {
        !self.closed && session.is_none_or(|session| self.targets.contains_key(session))
    }

    fn deliver(&mut self, mut message: Value) {
        if let Some(id) = message["id"].as_u64() {
            if let Some((_, caller)) = self.calls.remove(&id) {
                let _ = caller.send(message);
            }
            return;
        }
        let event = Event { method: text(&message["method"]), params: message["params"].take() };
        match event.method.as_str() {
            // This arrives before the reply to `Target.attachToTarget`.
            "Target.attachedToTarget" => {
                self.targets.insert(text(&event.params["sessionId"]), text(&event.params["targetInfo"]["targetId"]));
            }
            "Target.detachedFromTarget" => self.forget(&text(&event.params["sessionId"])),
            _ => {}
        }
        let from = message["sessionId"].as_str();
        self.listeners.retain(|(session, listener)| session.as_deref() != from || listener.send(event.clone()).is_ok());
    }

    /// Chrome never answers the open calls of a detached session, so they fail here.
    fn forget(&mut self, gone: &str) {
        self.targets.remove(gone);
        self.calls.retain(|_, (session, _)| session.as_deref() != Some(gone));
        self.listeners.retain(|(session, _)| session.as_deref() != Some(gone));
    }
}

/// Reads one message. A page's text may hold half a surrogate pair, which `serde_json` refuses; the escapes of such
/// a message are kept as plain text, so that its caller still gets an answer.
fn parse(bytes: &[u8]) -> Option<Value> {
    let message = String::from_utf8_lossy(bytes);
    serde_json::from_str(&message).or_else(|_| serde_json::from_str(&message.replace("\\ud", "\\\\ud"))).ok()
}

/// A JSON string's content, or nothing for any other value.
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
