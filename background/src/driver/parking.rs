//! Keeping a held request in its page, where it is safe from a detach.
//!
//! Chrome sends a paused request when the debugger detaches, and a `declarativeNetRequest` rule cannot stop it then,
//! since rules are applied before the pause. So the paused request is failed, and `parked-requests.js` hides that from
//! the page and sends it again once it is allowed. A request that the script did not see stays paused.

use super::Driver;
use super::requests::{Paused, TIMER_MS};
use agent::PageRequest;
use futures::future::join_all;
use protocol::TabId;
use serde_json::json;

pub const SCRIPT: &str = include_str!("../../../content-scripts/page/parked-requests.js");

impl Driver {
    pub async fn park(&self, paused: Paused, request: PageRequest) {
        let watch = self.watch(paused.tab);
        // A service worker would take the failure for the network's, and might queue the request to send later.
        if paused.session.as_ref().is_some_and(|session| watch.state().service_workers.contains(session)) {
            return;
        }
        let form = request.body.filter(|_| request.content_type == "application/x-www-form-urlencoded");
        let park = json!({"op": "park", "id": paused.id, "method": request.method, "url": request.url, "form": form});
        let frames = chrome::frames::all(paused.tab).await.unwrap_or_default();
        // A frame without the page script has not been acted in.
        let answers = join_all(frames.iter().map(|frame| chrome::frames::send(paused.tab, &frame.document_id, &park)));
        let has_it = |answer: &chrome::Result<String>| answer.as_deref() == Ok(r#"{"ok":true}"#);
        let Some(at) = answers.await.iter().position(has_it) else { return };
        let parked = Paused { parked_in: Some(frames[at].document_id.clone()), ..paused };
        let held = self.held.borrow().iter().position(|held| held.id == parked.id && !held.is_being_resolved);
        let Some(held) = held else {
            self.unpark(&parked, false).await;
            return;
        };
        self.held.borrow_mut()[held] = parked.clone();
        self.save_held().await;
        parked.settle(false).await;
    }

    /// Gives whether the page was still waiting for the request.
    pub(super) async fn unpark(&self, parked: &Paused, send: bool) -> bool {
        let Some(document) = &parked.parked_in else { return false };
        let (watch, resend) = (self.watch(parked.tab), (parked.method.clone(), parked.url.clone()));
        watch.update(|state| state.resends.extend(send.then(|| resend.clone())));
        let was_waiting = watch.ask(document, json!({"op": "unpark", "id": parked.id, "send": send})).await == Ok(true);
        if was_waiting && send {
            let _ = watch.wait(TIMER_MS as u32, |state| !state.resends.contains(&resend)).await;
        }
        watch.update(|state| state.resends.retain(|awaited| *awaited != resend));
        was_waiting
    }

    /// Whether this is an allowed request that its page sends again. Each is recognized once.
    pub fn take_resend(&self, paused: &Paused) -> bool {
        self.known(paused.tab).is_some_and(|watch| {
            watch.update(|state| {
                let at = state.resends.iter().position(|(method, url)| *method == paused.method && *url == paused.url);
                at.map(|at| state.resends.remove(at)).is_some()
            })
        })
    }

    /// Whether Chrome would send a held request of this tab if the debugger detached.
    pub fn has_unparked(&self, tab: TabId) -> bool {
        self.held.borrow().iter().any(|held| held.tab == tab && held.parked_in.is_none())
    }
}
