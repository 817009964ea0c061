//! Attaching and detaching the debugger, and what its events mean.

use super::foreign_frames::{self, despite_frames};
use super::watch::{Link, Watch};
use super::{Driver, DriverError, failed};
use crate::tasks::log;
use chrome::storage::Area;
use chrome::{BrowserClock, debugger, tabs};
use futures::StreamExt;
use futures::channel::oneshot;
use futures::future::join_all;
use futures::stream::FuturesOrdered;
use hybrid_client::timeout;
use protocol::TabId;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

const COMMAND_MS: u32 = 15_000;
/// A page that is blocked by a dialog answers none of the set-up commands, though they take effect.
const SET_UP_MS: u32 = 400;
const BRIEF_TIMERS: &str = include_str!("../../../content-scripts/page/brief-timers.js");

impl Watch {
    pub async fn attach(self: &Rc<Self>) {
        if self.state().link == Link::Detached {
            self.connect().await;
        }
        self.until(|state| state.link != Link::Attaching).await;
    }

    async fn connect(self: &Rc<Self>) {
        self.update(|state| {
            (state.link, state.listeners, state.is_blind) = (Link::Attaching, Default::default(), false)
        });
        // The guard sets the link's final state if the run is stopped half way.
        let mut attempt = Attempt { watch: self, link: Link::Attached };
        match despite_frames(self.tab, || debugger::attach(self.tab)).await {
            Ok(()) => self.set_up().await,
            Err(_) => attempt.link = Link::CommandError,
        }
    }

    /// Waits until the debugger is back and pauses requests again, if Chrome has just detached it.
    pub async fn until_reattached(&self) {
        if self.state().link == Link::Attaching {
            self.until(|state| state.link != Link::Attaching && state.setting_up == 0).await;
        }
    }

    async fn set_up(self: &Rc<Self>) {
        self.intercept(None);
        let commands = [
            ("Page.enable", json!({})),
            ("Page.addScriptToEvaluateOnNewDocument", json!({"source": BRIEF_TIMERS})),
            ("Page.setInterceptFileChooserDialog", json!({"enabled": true})),
        ];
        let (tab, (tell, enabled)) = (self.tab, oneshot::channel());
        spawn_local(async move {
            join_all(commands.map(|(method, params)| debugger::send(tab, method, params))).await;
            // Without this, a tab in the background stalls mouse moves and never paints. It waits until the page has
            // answered, because a reload while this command is pending can crash the tab.
            let _ =
                tell.send(debugger::send(tab, "Emulation.setFocusEmulationEnabled", json!({"enabled": true})).await);
        });
        let named = async {
            let targets = debugger::attached_tabs().await.unwrap_or_default();
            let top_frame = targets.into_iter().find(|(tab, _)| *tab == self.tab).map(|(_, frame)| frame);
            self.update(|state| state.top_frame = top_frame.unwrap_or_default());
        };
        let _ =
            futures::join!(timeout(&BrowserClock, SET_UP_MS, enabled), named, tabs::set_discardable(self.tab, false));
    }

    async fn detach(&self) {
        if self.update(|state| std::mem::take(&mut state.link)) != Link::Detached {
            // Both fail when the tab has closed, which detaches as well.
            let detached = despite_frames(self.tab, || debugger::detach(self.tab));
            let _ = futures::join!(detached, tabs::set_discardable(self.tab, true));
            foreign_frames::restore(self.tab);
            self.set_dialog(Value::Null);
        }
    }

    pub async fn command(&self, method: &str, params: Value) -> Result<Value, DriverError> {
        self.guard(COMMAND_MS, foreign_frames::send(self.tab, None, method, params)).await?.map_err(failed)
    }

    /// Sends commands back to back. Chrome keeps their order, and one round trip serves them all.
    pub async fn commands(&self, commands: Vec<(&str, Value)>) -> Result<(), DriverError> {
        self.update(|state| state.input_at = chrome::now());
        let unsent = RefCell::new(commands);
        let send = || async {
            self.until_reattached().await;
            let commands = unsent.take();
            let sent = commands.iter().map(|(method, params)| debugger::send(self.tab, method, params.clone()));
            let results: Vec<_> = sent.collect::<FuturesOrdered<_>>().collect().await;
            // Input that was cut off may have arrived, so it is not sent again: the page shows what came of it.
            let is_refusal = |error: &chrome::Error| !error.0.contains("Detached while handling");
            let errors: Vec<_> = results.into_iter().map(|result| result.err().filter(is_refusal)).collect();
            let refused = commands.into_iter().zip(&errors).filter(|(_, error)| error.is_some());
            unsent.replace(refused.map(|(command, _)| command).collect());
            errors.into_iter().flatten().next().map_or(Ok(()), Err)
        };
        let sent = async {
            match despite_frames(self.tab, &send).await {
                // The refusal can come before the event that tells of the detach.
                Err(error) if error.0.contains("not attached") => {
                    timeout(&BrowserClock, SET_UP_MS, self.until(|state| state.link != Link::Attached)).await;
                    send().await
                }
                result => result,
            }
        };
        self.guard(COMMAND_MS, sent).await?.map_err(failed)
    }

    /// Chrome reports a dialog once, so it is kept where the next worker will find it.
    pub fn set_dialog(&self, dialog: Value) {
        let had_one = self.update(|state| {
            std::mem::replace(&mut state.dialog, serde_json::from_value(dialog.clone()).ok()).is_some()
        });
        let key = dialog_key(self.tab);
        match dialog {
            Value::Null if had_one => spawn_local(async move { log(Area::Session.remove(&key).await) }),
            Value::Null => {}
            dialog => spawn_local(async move { log(Area::Session.set(&key, dialog).await) }),
        }
    }
}

struct Attempt<'a> {
    watch: &'a Watch,
    link: Link,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        self.watch.update(|state| {
            if state.link == Link::Attaching {
                state.link = self.link;
            }
        });
    }
}

fn dialog_key(tab: TabId) -> String {
    format!("dialog:{tab}")
}

impl Driver {
    /// Finds the tabs that the previous worker was attached to. Chrome keeps the debugger on when it kills a worker.
    pub async fn recover(&self) {
        self.recover_held().await;
        for (tab, top_frame) in debugger::attached_tabs().await.unwrap_or_default() {
            // Only our own session takes the command, and the browser answers it even for a blocked page.
            if debugger::send(tab, "Input.setInterceptDrags", json!({"enabled": false})).await.is_ok() {
                let dialog = serde_json::from_value(Area::Session.get(&dialog_key(tab)).await.unwrap_or_default()).ok();
                let watch = self.watch(tab);
                watch.update(|state| (state.link, state.top_frame, state.dialog) = (Link::Attached, top_frame, dialog));
                spawn_local(async move { watch.set_up().await });
            }
        }
    }

    pub async fn prepare_tab(&self, tab: TabId, wants_debugger: bool, is_acting: bool) {
        let watch = self.watch(tab);
        watch.update(|state| state.wants_debugger = wants_debugger);
        match (wants_debugger, is_acting) {
            (true, true) => watch.attach().await,
            (true, false) => {}
            (false, _) if self.holds_request(tab) => {}
            (false, _) => watch.detach().await,
        }
    }

    pub async fn release_unless(&self, is_in_use: impl Fn(TabId) -> bool) {
        let watches: Vec<_> = self.watches.borrow().values().cloned().collect();
        let idle: Vec<_> =
            watches.iter().filter(|watch| !is_in_use(watch.tab) && !self.holds_request(watch.tab)).collect();
        for watch in &idle {
            watch.update(|state| {
                (state.wants_debugger, state.navigating, state.settled_document, state.changes) = Default::default();
                (state.without_tools, state.reported) = Default::default();
            });
        }
        join_all(idle.iter().map(|watch| watch.detach())).await;
    }

    /// Chrome detaches when another extension adds a frame. With `may_return`, a run's tab is attached again at once.
    pub fn detached(&self, tab: TabId, may_return: bool) {
        let Some(watch) = self.known(tab) else { return };
        let returns = may_return && watch.is_attached() && watch.state().wants_debugger;
        watch.update(|state| state.link = if returns { Link::Attaching } else { Link::Detached });
        watch.set_dialog(Value::Null);
        if returns {
            spawn_local(async move { watch.connect().await });
        }
    }

    pub fn debugger_event(&self, tab: TabId, session: Option<String>, method: &str, params: Value) {
        let Some(watch) = self.known(tab) else { return };
        let is_top_session = session.is_none();
        if method.starts_with("Network.") {
            watch.note_response(session, method, &params);
        }
        let request = params["requestId"].as_str().unwrap_or_default();
        match method {
            "Target.attachedToTarget" => {
                let session = params["sessionId"].as_str().map(str::to_owned);
                if params["targetInfo"]["type"] == "service_worker" {
                    watch.update(|state| state.service_workers.extend(session.clone()));
                }
                // A worker that an input started may write once it has loaded, as a timer may.
                if params["targetInfo"]["type"] == "worker" {
                    watch.update(|state| state.timers_until = state.input_at + super::requests::TIMER_MS);
                }
                watch.intercept(session);
            }
            "Network.webSocketCreated" | "Network.webSocketFrameSent" | "Network.webTransportCreated" => {
                watch.update(|state| state.is_blind = true);
            }
            "Page.fileChooserOpened" => {
                watch.update(|state| state.changes.chooser = params["backendNodeId"].as_u64().or(Some(0)))
            }
            // Adverts in frames fetch without end, and are not waited for.
            _ if !is_top_session => {}
            "Page.javascriptDialogOpening" => watch.set_dialog(params),
            "Page.javascriptDialogClosed" => watch.set_dialog(Value::Null),
            "Page.frameRequestedNavigation" | "Page.windowOpen" => watch.update(|state| {
                if !state.changes.has_moved && state.changes.opened.is_none() {
                    state.changes.announced = Some(chrome::now());
                }
            }),
            "Page.downloadWillBegin" => {
                let name = params["suggestedFilename"].as_str().map(str::to_owned);
                let opener = self.opener_of(tab).map_or(watch, |opener| self.watch(opener));
                opener.update(|state| {
                    (state.changes.download, state.changes.announced) = (name, None);
                    state.changes.download_url = params["url"].as_str().map(str::to_owned);
                });
            }
            "Input.dragIntercepted" => watch.update(|state| state.changes.drag = Some(params["data"].clone())),
            "Network.requestWillBeSent" if params["type"] == "XHR" || params["type"] == "Fetch" => {
                watch.update(|state| {
                    state.changes.requests.insert(request.to_owned());
                    state.changes.has_fetched = true;
                })
            }
            "Network.loadingFinished" | "Network.loadingFailed" => watch.update(|state| {
                if state.changes.requests.remove(request) {
                    state.changes.last_response = chrome::now();
                }
            }),
            _ => {}
        }
    }

    /// A pop-up's first request can come before the id of its top frame is known, and can be for no other frame.
    pub fn is_for_top_frame(&self, tab: TabId, paused: &Value) -> bool {
        self.known(tab)
            .is_none_or(|watch| watch.state().top_frame.is_empty() || paused["frameId"] == watch.state().top_frame)
    }

    /// Records that the document which `paused` requests must not be loaded.
    pub fn divert(&self, tab: TabId, paused: &Value) {
        if let Some(watch) = self.known(tab).filter(|_| self.is_for_top_frame(tab, paused)) {
            let opener = self.opener_of(tab).map_or(watch, |opener| self.watch(opener));
            opener.update(|state| state.changes.diverted = paused["request"]["url"].as_str().map(str::to_owned));
        }
    }
}
