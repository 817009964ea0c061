//! Pausing a tab's requests before they leave, and holding those that wait for the user.

use super::parking::Parking;
use super::responses::BODY_BYTES;
use super::settle::PATIENCE_MS;
use super::watch::{TabChanges, Watch};
use super::{Driver, DriverError};
use crate::tasks::log;
use agent::{PageRequest, Report};
use base64::Engine;
use chrome::debugger;
use chrome::storage::Area;
use futures::future::join_all;
use protocol::{Millis, TabId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;

const HELD_KEY: &str = "held-requests";
/// A request that comes this soon after an input is taken for its reply.
const PROMPT_MS: Millis = 500;
/// How long after an input the timers that it set are waited for.
pub const TIMER_MS: Millis = 2_000;
const SET_UP_MS: u32 = 5_000;

/// A request that Chrome has paused.
#[derive(Clone, Serialize, Deserialize)]
pub struct Paused {
    pub tab: TabId,
    /// The session of a frame or worker in another process.
    pub(super) session: Option<String>,
    pub id: String,
    #[serde(default)]
    network_id: String,
    /// Without its query.
    #[serde(default)]
    url: String,
    #[serde(default)]
    pub(super) parking: Option<Parking>,
    #[serde(skip)]
    pub(super) is_being_resolved: bool,
}

impl Paused {
    pub fn new(tab: TabId, session: Option<String>, params: &Value) -> Self {
        let network_id = if params["resourceType"] == "Ping" { String::new() } else { text(&params["networkId"]) };
        let url = text(&params["request"]["url"]).split('?').next().unwrap_or_default().to_owned();
        Self { tab, session, id: text(&params["requestId"]), network_id, url, parking: None, is_being_resolved: false }
    }

    /// Gives whether the page was still waiting for it.
    pub async fn settle(&self, send: bool) -> bool {
        let (method, params) = match send {
            true => ("Fetch.continueRequest", json!({"requestId": self.id})),
            // Any other reason would replace the page with an error.
            false => ("Fetch.failRequest", json!({"requestId": self.id, "errorReason": "Aborted"})),
        };
        let key = format!("paused:{}:{}", self.tab.0, self.id);
        let sent = super::foreign_frames::send(self.tab, self.session.as_deref(), method, params);
        futures::join!(sent, Area::Session.remove(&key)).0.is_ok()
    }
}

impl Driver {
    /// The request of a `Fetch.requestPaused` event, for a run that works in `tab`.
    pub fn page_request(&self, tab: TabId, params: &Value) -> PageRequest {
        let (request, watch) = (&params["request"], self.watch(tab));
        let mut headers = request["headers"].as_object().into_iter().flatten();
        let content_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let decode = |entry: &Value| base64::engine::general_purpose::STANDARD.decode(entry["bytes"].as_str()?).ok();
        let entries = request["postDataEntries"].as_array().into_iter().flatten();
        let bytes: Vec<u8> = entries.filter_map(decode).flatten().collect();
        let state = watch.state();
        PageRequest {
            id: text(&params["requestId"]),
            method: text(&request["method"]).to_uppercase(),
            url: text(&request["url"]),
            content_type: content_type.map(|(_, value)| text(value)).unwrap_or_default(),
            body: (!bytes.is_empty() || request["hasPostData"] != true).then(|| String::from_utf8_lossy(&bytes).into()),
            is_navigation: params["resourceType"] == "Document",
            is_beacon: params["resourceType"] == "Ping",
            is_prompt: chrome::now() < state.input_at + PROMPT_MS,
            is_after_load: state.has_loaded,
            is_after_shift: state.has_changed_address,
        }
    }

    /// Keeps a request paused for the run that works in `tab`.
    pub fn hold(&self, tab: TabId, paused: Paused) {
        self.held.borrow_mut().push(paused);
        self.watch(tab).update(|state| state.is_holding = true);
        spawn_local(self.save_held());
    }

    /// Has the response to a write judged with the action under way in `tab`.
    pub fn follow(&self, tab: TabId, write: &Paused) {
        self.watch(tab).follow_write(&write.network_id, &write.url);
    }

    /// Whether the request may be another tab's: a service worker serves them all, and no input here came just before.
    pub fn may_be_another_tabs(&self, paused: &Paused) -> bool {
        self.known(paused.tab).zip(paused.session.as_ref()).is_some_and(|(watch, session)| {
            watch.state().service_workers.contains(session) && chrome::now() > watch.state().input_at + TIMER_MS
        })
    }

    /// Whether it already waits for approval, as one that an earlier worker received may.
    pub fn is_held(&self, request: &Value) -> bool {
        self.held.borrow().iter().any(|held| request["requestId"] == held.id)
    }

    pub fn holds_request(&self, tab: TabId) -> bool {
        self.held.borrow().iter().any(|held| held.tab == tab)
    }

    /// Sends or refuses held requests. Gives `None` if the page had given up on all of them.
    pub async fn release(&self, tab: TabId, ids: &[String], send: bool) -> Result<Option<Report>, DriverError> {
        let watch = self.watch(tab);
        watch.update(|state| {
            state.changes = TabChanges {
                requests: std::mem::take(&mut state.changes.requests),
                has_fetched: true,
                ..TabChanges::default()
            };
        });
        let top = chrome::frames::all(tab).await.unwrap_or_default().into_iter().find(|frame| frame.frame_id == 0);
        let is_sent_as_it_is = |held: &&Paused| send && ids.contains(&held.id) && held.parking.is_none();
        self.held.borrow().iter().filter(is_sent_as_it_is).for_each(|held| self.follow(tab, held));
        if !self.resolve_paused(|held| ids.contains(&held.id), send).await {
            return Ok(None);
        }
        match watch.settle(&top.unwrap_or_default().document_id, PATIENCE_MS).await {
            Err(halt @ (DriverError::Closed | DriverError::Crashed)) => Err(halt),
            _ => Ok(Some(self.conclude(&watch, &[], Report::default()).await)),
        }
    }

    /// Refuses the held requests that no run waits for any longer.
    pub async fn refuse_unless(&self, is_awaited: impl Fn(&str) -> bool) {
        if self.held.borrow().iter().any(|held| !is_awaited(&held.id)) {
            self.resolve_paused(|held| !is_awaited(&held.id), false).await;
        }
    }

    /// Gives whether the page was still waiting for any of them.
    async fn resolve_paused(&self, is_chosen: impl Fn(&Paused) -> bool, send: bool) -> bool {
        self.held.borrow_mut().iter_mut().for_each(|held| held.is_being_resolved |= is_chosen(held));
        let chosen: Vec<_> = self.held.borrow().iter().filter(|held| is_chosen(held)).cloned().collect();
        let resolve = async |held: &Paused| {
            let Some(parking) = &held.parking else { return held.settle(send).await };
            // A worker may have died between parking it and failing it.
            held.settle(false).await;
            self.unpark(held, parking, send).await
        };
        let settled = join_all(chosen.iter().map(resolve)).await;
        self.held.borrow_mut().retain(|held| chosen.iter().all(|own| own.id != held.id));
        let watches: Vec<_> = self.watches.borrow().values().cloned().collect();
        watches.iter().for_each(|watch| watch.update(|state| state.is_holding &= self.holds_request(watch.tab)));
        self.save_held().await;
        settled.contains(&true)
    }

    /// Chrome reports a paused request once, so it is kept where the next worker will find it.
    pub(super) fn save_held(&self) -> impl Future<Output = ()> + use<> {
        let held = json!(*self.held.borrow());
        async move { log(Area::Session.set(HELD_KEY, held).await) }
    }

    pub(super) async fn recover_held(&self) {
        self.held
            .replace(serde_json::from_value(Area::Session.get(HELD_KEY).await.unwrap_or_default()).unwrap_or_default());
    }

    /// How long the timers that the last input set may yet take.
    pub fn timers_left(&self, tab: TabId) -> u32 {
        self.known(tab).map_or(0, |watch| watch.state().timers_until.saturating_sub(chrome::now()) as u32)
    }

    pub async fn await_timers(&self, tab: TabId) -> Result<(), DriverError> {
        match self.watch(tab).wait(self.timers_left(tab), |state| state.is_holding || state.timers_until == 0).await {
            Err(halt @ (DriverError::Closed | DriverError::Crashed)) => Err(halt),
            _ => Ok(()),
        }
    }
}

impl Watch {
    /// Has the requests of a session paused, and finds out whether it has a socket, over which nothing can be held.
    /// A frame or worker in another process is announced by `Target.attachedToTarget`, and has a session of its own.
    pub fn intercept(self: &std::rc::Rc<Self>, session: Option<String>) {
        self.update(|state| state.setting_up += 1);
        let watch = std::rc::Rc::clone(self);
        spawn_local(async move {
            let send =
                |method: &'static str, params: Value| debugger::send_in(watch.tab, session.as_deref(), method, params);
            let patterns = ["Document", "XHR", "Fetch", "Ping"].map(|kind| json!({"resourceType": kind}));
            let filter = ["iframe", "worker", "service_worker"].map(|kind| json!({"type": kind}));
            let attach =
                json!({"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": filter});
            let buffers = json!({"maxTotalBufferSize": 16 * BODY_BYTES, "maxResourceBufferSize": BODY_BYTES, "maxPostDataSize": 0});
            let parking = json!({"source": super::parking::SCRIPT, "runImmediately": true});
            let (paused, _, _, _, has_socket) = futures::join!(
                send("Fetch.enable", json!({"patterns": patterns})),
                send("Page.addScriptToEvaluateOnNewDocument", parking),
                send("Network.enable", buffers),
                send("Target.setAutoAttach", attach),
                watch.has_socket(),
            );
            watch.update(|state| {
                state.setting_up -= 1;
                // A worker's requests are paused in its page's session.
                state.is_blind |= has_socket || (paused.is_err() && session.is_none());
            });
        });
    }

    /// Whether a write could leave without being held.
    pub async fn is_blind(&self) -> Result<bool, DriverError> {
        self.guard(SET_UP_MS, self.until_reattached()).await?;
        let is_ready = self.is_attached() && self.wait(SET_UP_MS, |state| state.setting_up == 0).await?;
        Ok(!is_ready || self.state().is_blind)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
