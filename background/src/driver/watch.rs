//! What is going on in one tab, according to Chrome's events, and waiting for it to change.

use super::listeners::Listeners;
use super::{Driver, DriverError};
use agent::page::Dialog;
use chrome::BrowserClock;
use chrome::worker::Stage;
use futures::future::{Either, select};
use hybrid_client::timeout;
use protocol::{Millis, TabId};
use serde_json::Value;
use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::task::{Poll, Waker};

pub struct Watch {
    pub tab: TabId,
    state: RefCell<State>,
    wakers: RefCell<Vec<Waker>>,
}

#[derive(Default)]
pub struct State {
    pub link: Link,
    /// The run may use the debugger.
    pub wants_debugger: bool,
    /// The protocol's id of the top frame.
    pub top_frame: String,
    pub dialog: Option<Dialog>,
    /// The address that each frame is on its way to. The top frame's id is 0.
    pub navigating: BTreeMap<i32, String>,
    /// The top document that has been given time to load.
    pub settled_document: Option<String>,
    /// The top document has been replaced, and the new one has not been looked at.
    pub has_just_arrived: bool,
    /// The top document that was asked for its tools and had none.
    pub without_tools: Option<String>,
    /// What a new tab was opened for, until it has shown a page.
    pub first_address: Option<String>,
    /// At the last look.
    pub has_frames: bool,
    pub listeners: Listeners,
    pub is_closed: bool,
    /// The sessions whose requests are not yet known to be paused.
    pub setting_up: u32,
    /// The sessions that are those of service workers.
    pub service_workers: BTreeSet<String>,
    /// The document has a socket, or Chrome would not pause its requests.
    pub is_blind: bool,
    /// A request of this tab's run waits for the user.
    pub is_holding: bool,
    /// The fingerprints of the parked requests that have been allowed, and are yet to be sent again.
    pub resends: Vec<String>,
    pub input_at: Millis,
    /// Until when a timer that an input set may yet make the page write.
    pub timers_until: Millis,
    /// Since the last action began, the top frame has a new document, or a new address in the same one.
    pub has_loaded: bool,
    pub has_changed_address: bool,
    /// The requests under way whose end Chrome will report.
    pub reported: BTreeSet<String>,
    pub changes: TabChanges,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    Detached,
    Attaching,
    Attached,
    /// Chrome would not attach. It may once the tab shows another page.
    CommandError,
}

/// What has happened since an action began.
#[derive(Default)]
pub struct TabChanges {
    /// When the page said that it was about to navigate or open a window. Chrome's own event follows shortly.
    pub announced: Option<Millis>,
    pub has_moved: bool,
    pub opened: Option<TabId>,
    pub download: Option<String>,
    pub download_url: Option<String>,
    /// The debugger's id of the input whose file chooser the page opened.
    pub chooser: Option<u64>,
    pub diverted: Option<String>,
    /// Fetches that have begun and not ended.
    pub requests: BTreeSet<String>,
    pub has_fetched: bool,
    pub last_response: Millis,
    pub has_written: bool,
    pub writes: Vec<super::responses::Write>,
    pub drag: Option<Value>,
    pub is_untrusted: bool,
}

impl Watch {
    pub fn new(tab: TabId) -> Self {
        Self { tab, state: RefCell::default(), wakers: RefCell::default() }
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.wakers.take().into_iter().for_each(Waker::wake);
        result
    }

    pub fn is_attached(&self) -> bool {
        self.state().link == Link::Attached
    }

    pub async fn until(&self, holds: impl Fn(&State) -> bool) {
        std::future::poll_fn(|context| {
            if holds(&self.state()) {
                return Poll::Ready(());
            }
            let mut wakers = self.wakers.borrow_mut();
            if !wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                wakers.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    /// Waits at most `ms` for something to hold, and gives whether it did.
    pub async fn wait(&self, ms: u32, holds: impl Fn(&State) -> bool) -> Result<bool, DriverError> {
        match self.guard(ms, self.until(holds)).await {
            Err(DriverError::Silent) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Does `work` unless a dialog, the tab's closing or a timeout of `ms` comes first.
    pub async fn guard<T>(&self, ms: u32, work: impl Future<Output = T>) -> Result<T, DriverError> {
        let blocked = pin!(self.until(|state| state.is_closed || state.dialog.is_some()));
        match timeout(&BrowserClock, ms, select(blocked, pin!(work))).await {
            Some(Either::Right((result, _))) => Ok(result),
            Some(Either::Left(_)) if self.state().is_closed => Err(DriverError::Closed),
            Some(Either::Left(_)) => Err(DriverError::Dialog),
            None => Err(DriverError::Silent),
        }
    }
}

impl Driver {
    pub fn navigated(&self, tab: TabId, frame: i32, stage: Stage, url: String) {
        let Some(watch) = self.known(tab) else { return };
        watch.update(|state| {
            // A navigation that ends without a page may be about to be announced as a download.
            state.changes.announced =
                (stage == Stage::Ended && frame == 0 && state.changes.download.is_none()).then(chrome::now);
            state.changes.has_moved |= frame == 0;
            state.has_changed_address |= frame == 0 && stage == Stage::Shifted;
            match stage {
                Stage::Begun => drop(state.navigating.insert(frame, url)),
                Stage::Shifted if state.navigating.get(&frame) != Some(&url) => {}
                Stage::Committed if frame == 0 => {
                    (state.first_address, state.has_just_arrived) = (None, true);
                    (state.has_loaded, state.is_blind, state.timers_until) = (true, false, 0);
                    state.navigating.clear();
                    state.changes.requests.clear();
                    if state.link == Link::CommandError {
                        state.link = Link::Detached;
                    }
                }
                Stage::Committed | Stage::Ended | Stage::Shifted => drop(state.navigating.remove(&frame)),
            }
        });
    }

    pub fn tab_opened(&self, tab: TabId, opener: TabId, url: String) {
        let Some(opener) = self.known(opener) else { return };
        opener.update(|state| (state.changes.opened, state.changes.announced) = (Some(tab), None));
        let watch = self.watch(tab);
        watch.update(|state| state.first_address = Some(url));
        // At once, so that a dialog that the new page opens as it loads is not missed.
        if opener.is_attached() {
            wasm_bindgen_futures::spawn_local(async move { watch.attach().await });
        }
    }

    pub fn tab_closed(&self, tab: TabId) {
        let watch = self.watches.borrow_mut().remove(&tab);
        // Chrome closes a new tab whose address turns out to be a download, often before the debugger has reported it.
        if let (Some(address), Some(opener)) =
            (watch.as_ref().and_then(|watch| watch.state().first_address.clone()), self.opener_of(tab))
        {
            let name = address.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).map(str::to_owned);
            self.watch(opener).update(|state| {
                state.changes.download = state.changes.download.take().or(name);
                state.changes.download_url.get_or_insert(address);
            });
        }
        watch.inspect(|watch| watch.update(|state| state.is_closed = true));
    }
}
