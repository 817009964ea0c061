//! The worker's end of `HYBRID_SDK_INVOKE`: one open panel makes each cloud call, or else the worker itself.

use crate::preferences::Preferences;
use app::Clients;
use chrome::runtime::Port;
use chrome::{BrowserClock, Fetch};
use futures::{StreamExt, channel::mpsc};
use hybrid_client::engines::Cloud;
use hybrid_client::gemini::Gemini;
use privacy::Cleared;
use protocol::bridge::{Completion, Payload, Request, Response};
use protocol::{ModelError, ModelErrorKind};
use serde::Deserialize;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Bridge(Rc<Shared>);

struct Shared {
    clients: Rc<Clients>,
    ports: RefCell<BTreeMap<u32, Port>>,
    preferences: Rc<Preferences>,
    gemini: Gemini<Fetch, BrowserClock>,
    last_id: Cell<u32>,
    /// The calls that panels are making, by panel and call.
    calls: RefCell<BTreeMap<(u32, u32), mpsc::UnboundedSender<Response>>>,
}

impl Shared {
    /// Returns whether the message was sent.
    fn post(&self, panel: u32, request: &Request) -> bool {
        let port = self.ports.borrow().get(&panel).cloned();
        port.is_some_and(|port| port.post(request).is_ok())
    }
}

/// Cancels a panel's call if it is dropped before its result has come.
struct Outstanding<'a> {
    shared: &'a Shared,
    key: (u32, u32),
}

impl Drop for Outstanding<'_> {
    fn drop(&mut self) {
        if self.shared.calls.borrow_mut().remove(&self.key).is_some() {
            self.shared.post(self.key.0, &Request::Cancel { id: self.key.1 });
        }
    }
}

impl Bridge {
    pub fn new(clients: Rc<Clients>, preferences: Rc<Preferences>) -> Self {
        let gemini = Gemini::new(Fetch, BrowserClock);
        Self(Rc::new(Shared {
            clients,
            ports: RefCell::default(),
            preferences,
            gemini,
            last_id: Cell::new(0),
            calls: RefCell::default(),
        }))
    }

    pub fn connect(&self, panel: u32, port: Port) {
        self.0.ports.borrow_mut().insert(panel, port);
    }

    /// Gives whether `message` was one of the bridge's.
    pub fn receive(&self, panel: u32, message: &Value) -> bool {
        let Ok(response) = Response::deserialize(message) else { return false };
        let mut calls = self.0.calls.borrow_mut();
        let call = match &response {
            Response::Chunk { id, .. } => calls.get(&(panel, *id)).cloned(),
            Response::Result(reply) => calls.remove(&(panel, reply.id)),
        };
        if let Some(call) = call {
            let _ = call.unbounded_send(response);
        }
        true
    }

    /// Ends the calls of a panel that has closed, so that the worker takes them over.
    pub fn disconnect(&self, panel: u32) {
        self.0.ports.borrow_mut().remove(&panel);
        self.0.calls.borrow_mut().retain(|(holder, _), _| *holder != panel);
    }

    async fn through_panel(&self, payload: &Payload, chunks: &dyn Fn(&str)) -> Option<Result<Completion, ModelError>> {
        let shared = &*self.0;
        // The panel that has been open longest.
        let (panel, id) = (shared.clients.open().first()?.0, shared.last_id.get() + 1);
        shared.last_id.set(id);
        let (sender, mut responses) = mpsc::unbounded();
        shared.calls.borrow_mut().insert((panel, id), sender);
        let _outstanding = Outstanding { shared, key: (panel, id) };
        shared.post(panel, &Request::Invoke { id, payload: payload.clone() }).then_some(())?;
        while let Some(response) = responses.next().await {
            match response {
                Response::Chunk { text, .. } => chunks(&text),
                Response::Result(reply) => return Some(reply.into_result()),
            }
        }
        // Sending it again is a new outgoing call, so it is retried through the exit gate.
        Some(Err(ModelError {
            retry_after_ms: Some(0),
            ..ModelError::new(ModelErrorKind::Server, "the panel closed in mid-call")
        }))
    }
}

impl Cloud for Bridge {
    async fn generate(&self, payload: Cleared<Payload>, chunks: &dyn Fn(&str)) -> Result<Completion, ModelError> {
        let payload = payload.into_inner();
        match self.through_panel(&payload, chunks).await {
            Some(result) => result,
            None => self.0.gemini.generate(&self.0.preferences.settings(), &payload, chunks).await,
        }
    }
}
