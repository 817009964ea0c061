//! Follows the write requests that have been sent until the site has answered them.

use super::watch::Watch;
use agent::rejection::Response;
use chrome::debugger;
use serde_json::{Value, json};
use std::rc::Rc;

/// A write that has no answer by then is uncertain.
pub const ANSWER_MS: u32 = 20_000;
/// How much of a response Chrome keeps for reading. An error's body is far smaller.
pub const BODY_BYTES: u32 = 64 * 1024;
/// A page or an extension ended these, not the site.
const WITHDRAWN: [&str; 2] = ["net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT"];

pub struct Write {
    /// Its id in `Network` events.
    id: String,
    response: Response,
    is_json: bool,
    /// Its status is still to come.
    pub is_unanswered: bool,
    pub is_being_read: bool,
}

impl Watch {
    /// Follows a write that is about to be sent. A beacon has no `id`.
    pub fn follow_write(&self, id: &str, url: &str) {
        let response = Response { url: url.to_owned(), ..Response::default() };
        self.update(|state| {
            let write =
                Write { id: id.to_owned(), response, is_json: false, is_unanswered: true, is_being_read: false };
            state.changes.has_written = true;
            state.changes.writes.retain(|earlier| earlier.id != id);
            state.changes.writes.extend((!id.is_empty()).then_some(write));
        });
    }

    /// Takes a `Network` event from any session of the tab.
    pub(super) fn note_response(self: &Rc<Self>, session: Option<String>, method: &str, params: &Value) {
        let id = params["requestId"].as_str().unwrap_or_default().to_owned();
        if method == "Network.requestWillBeSent" && ["XHR", "Fetch", "Document"].iter().any(|it| params["type"] == *it)
        {
            return self.update(|state| state.reported.extend([id]));
        }
        if matches!(method, "Network.loadingFinished" | "Network.loadingFailed") {
            self.update(|state| state.reported.remove(&id));
        }
        let Some(at) = self.state().changes.writes.iter().position(|write| write.id == id) else { return };
        let change = |change: &dyn Fn(&mut Write)| self.update(|state| change(&mut state.changes.writes[at]));
        match method {
            "Network.responseReceived" => change(&|write| {
                let response = &params["response"];
                write.response.status = response["status"].as_u64().map(|status| status as u16);
                write.response.final_url = response["url"].as_str().unwrap_or_default().to_owned();
                write.is_json = response["mimeType"].as_str().is_some_and(|kind| kind.ends_with("json"));
                (write.is_unanswered, write.is_being_read) = (false, write.is_json);
            }),
            "Network.loadingFailed" if WITHDRAWN.iter().any(|error| params["errorText"] == *error) => {
                self.update(|state| state.changes.writes.retain(|write| write.id != id || !write.is_unanswered));
            }
            "Network.loadingFailed" => change(&|write| (write.is_unanswered, write.is_being_read) = (false, false)),
            "Network.loadingFinished" if self.state().changes.writes[at].is_json => {
                let watch = Rc::clone(self);
                wasm_bindgen_futures::spawn_local(async move { watch.read_body(session, id).await });
            }
            _ => {}
        }
    }

    async fn read_body(&self, session: Option<String>, id: String) {
        let read = debugger::send_in(self.tab, session.as_deref(), "Network.getResponseBody", json!({"requestId": id}));
        let body = read.await.unwrap_or_default()["body"].as_str().unwrap_or_default().to_owned();
        self.update(|state| {
            if let Some(write) = state.changes.writes.iter_mut().find(|write| write.id == id) {
                (write.response.body, write.is_being_read) = (body, false);
            }
        });
    }
}

impl super::watch::State {
    /// Nothing can be said of a write that Chrome never reported.
    fn known_writes(&self) -> impl DoubleEndedIterator<Item = &Write> {
        self.changes.writes.iter().filter(|write| !write.is_unanswered || self.reported.contains(&write.id))
    }

    pub fn awaits_answer(&self) -> bool {
        self.known_writes().any(|write| write.is_unanswered)
    }

    /// Whether the last write failed on the server. One that has only just been sent does not count yet.
    pub fn has_server_error(&self) -> bool {
        self.known_writes().next_back().is_some_and(|write| write.response.status >= Some(500))
    }

    pub fn responses(&self) -> Vec<Response> {
        self.known_writes().map(|write| write.response.clone()).collect()
    }
}
