//! The worker's end of `HYBRID_SDK_INVOKE`: one open panel makes each cloud call, or else the worker itself.

use crate::panels::Panels;
use crate::preferences::Preferences;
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
    panels: Rc<Panels>,
    preferences: Rc<Preferences>,
    gemini: Gemini<Fetch, BrowserClock>,
    last_id: Cell<u32>,
    /// The calls that panels are making, by panel and call.
    calls: RefCell<BTreeMap<(u32, u32), mpsc::UnboundedSender<Response>>>,
}

/// Cancels a panel's call if it is dropped before its result has come.
struct Outstanding<'a> {
    shared: &'a Shared,
    key: (u32, u32),
}

impl Drop for Outstanding<'_> {
    fn drop(&mut self) {
        if self.shared.calls.borrow_mut().remove(&self.key).is_some() {
            self.shared.panels.post(self.key.0, &Request::Cancel { id: self.key.1 });
        }
    }
}

impl Bridge {
    pub fn new(panels: Rc<Panels>, preferences: Rc<Preferences>) -> Self {
        let gemini = Gemini::new(Fetch, BrowserClock);
        Self(Rc::new(Shared { panels, preferences, gemini, last_id: Cell::new(0), calls: RefCell::default() }))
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
    pub fn abandon(&self, panel: u32) {
        self.0.calls.borrow_mut().retain(|(holder, _), _| *holder != panel);
    }

    async fn through_panel(&self, payload: &Payload, chunks: &dyn Fn(&str)) -> Option<Result<Completion, ModelError>> {
        let shared = &*self.0;
        let (panel, id) = (shared.panels.eldest()?, shared.last_id.get() + 1);
        shared.last_id.set(id);
        let (sender, mut responses) = mpsc::unbounded();
        shared.calls.borrow_mut().insert((panel, id), sender);
        let _outstanding = Outstanding { shared, key: (panel, id) };
        shared.panels.post(panel, &Request::Invoke { id, payload: payload.clone() }).then_some(())?;
        while let Some(response) = responses.next().await {
            match response {
                Response::Chunk { text, .. } => chunks(&text),
                Response::Result(reply) => return Some(reply.into_result()),
            }
        }
        // Sending it again is a new departure, so it goes back to be retried through the exit gate.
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
