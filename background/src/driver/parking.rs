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
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::hash::{DefaultHasher, Hash, Hasher};

pub const SCRIPT: &str = include_str!("../../../content-scripts/page/parked-requests.js");

#[derive(Clone, Serialize, Deserialize)]
pub struct Parking {
    /// The document that can send the request again.
    document: String,
    fingerprint: String,
    /// Until then, a detach would still send it.
    is_failed: bool,
}

impl Driver {
    pub async fn park(&self, paused: Paused, request: PageRequest) {
        // A service worker would take the failure for the network's, and might queue the request to send later.
        let is_of_service_worker = |session| self.watch(paused.tab).state().service_workers.contains(session);
        // A beacon has to outlive its document.
        if request.is_beacon || paused.session.as_ref().is_some_and(is_of_service_worker) {
            return;
        }
        let Some(document) = sender_of(&paused, &request).await else { return };
        let parking = Parking { document, fingerprint: fingerprint(&request), is_failed: false };
        // It is saved first, so that the next worker knows where the request is.
        let is_held = self.set_parking(&paused, Some(parking.clone())).await;
        if is_held && paused.settle(false).await {
            self.set_parking(&paused, Some(Parking { is_failed: true, ..parking })).await;
        } else if !is_held || self.set_parking(&paused, None).await {
            self.unpark(&paused, &parking, false).await;
        }
    }

    /// Gives whether the request still waits for the user.
    async fn set_parking(&self, paused: &Paused, parking: Option<Parking>) -> bool {
        match self.held.borrow_mut().iter_mut().find(|held| held.id == paused.id && !held.is_being_resolved) {
            Some(held) => held.parking = parking,
            None => return false,
        }
        self.save_held().await;
        true
    }

    /// Gives whether the page was still waiting for the request.
    pub(super) async fn unpark(&self, paused: &Paused, parking: &Parking, send: bool) -> bool {
        let (watch, Parking { document, fingerprint, .. }) = (self.watch(paused.tab), parking.clone());
        let (tab, verdict) = (paused.tab, json!({"op": "unpark", "id": paused.id, "send": send}));
        if self.has_dialog(tab) {
            // The page gets it once the dialog has closed.
            wasm_bindgen_futures::spawn_local(
                async move { drop(chrome::frames::send(tab, &document, &verdict).await) },
            );
            return true;
        }
        watch.update(|state| state.resends.extend(send.then(|| fingerprint.clone())));
        let was_waiting = watch.ask(&document, verdict).await == Ok(true);
        if was_waiting && send {
            let _ = watch.wait(TIMER_MS as u32, |state| !state.resends.contains(&fingerprint)).await;
        }
        watch.update(|state| state.resends.retain(|awaited| *awaited != fingerprint));
        was_waiting
    }

    /// Whether this is an allowed request that its page sends again. Each is recognized once.
    pub fn take_resend(&self, tab: TabId, request: &PageRequest) -> bool {
        self.known(tab).filter(|watch| !watch.state().resends.is_empty()).is_some_and(|watch| {
            let at = watch.state().resends.iter().position(|awaited| *awaited == fingerprint(request));
            at.map(|at| watch.update(|state| state.resends.remove(at))).is_some()
        })
    }

    /// Whether Chrome would send a held request of this tab if the debugger detached.
    pub fn has_unparked(&self, tab: TabId) -> bool {
        self.held.borrow().iter().any(|held| held.tab == tab && held.parking.as_ref().is_none_or(|it| !it.is_failed))
    }
}

/// The document that agrees to hide the request's failure. A frame without the page script has not been acted in.
async fn sender_of(paused: &Paused, request: &PageRequest) -> Option<String> {
    let PageRequest { method, url, is_navigation, body, content_type, .. } = request;
    let form = body.as_ref().filter(|_| content_type == "application/x-www-form-urlencoded");
    let park = json!({"op": "park", "id": paused.id, "method": method, "url": url, "isNavigation": is_navigation, "form": form});
    let frames = chrome::frames::all(paused.tab).await.ok()?;
    let answers =
        join_all(frames.iter().map(|frame| chrome::frames::send(paused.tab, &frame.document_id, &park))).await;
    let at = answers.iter().position(|answer| answer.as_deref() == Ok(r#"{"ok":true}"#))?;
    Some(frames[at].document_id.clone())
}

/// It goes by the fields, because a multipart body has a new boundary each time.
fn fingerprint(request: &PageRequest) -> String {
    let mut hasher = DefaultHasher::new();
    (&request.method, &request.url, request.fields()).hash(&mut hasher);
    hasher.finish().to_string()
}
