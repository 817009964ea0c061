//! The status that the panel's card shows. It is in `storage.session`, so it outlives the worker.

use super::api::ApiError;
use crate::tasks::log;
use chrome::storage::Area;
use protocol::{SERVER_STATUS_KEY, ServerStatus, SyncState};
use serde_json::json;
use std::cell::RefCell;

pub struct Report(RefCell<ServerStatus>);

impl Report {
    pub async fn load() -> Self {
        let stored = Area::Session.get(SERVER_STATUS_KEY).await.unwrap_or_default();
        Self(RefCell::new(serde_json::from_value(stored).unwrap_or_default()))
    }

    pub fn set(&self, state: SyncState, fault: Option<ApiError>) {
        self.change(|status| {
            (status.state, status.fault) = (state, fault.map(|ApiError(kind, detail)| (kind, detail)))
        });
    }

    pub fn change(&self, change: impl FnOnce(&mut ServerStatus)) {
        let mut status = self.0.borrow().clone();
        change(&mut status);
        self.publish(status);
    }

    fn publish(&self, status: ServerStatus) {
        let stored = json!(status);
        if self.0.replace(status.clone()) != status {
            wasm_bindgen_futures::spawn_local(async { log(Area::Session.set(SERVER_STATUS_KEY, stored).await) });
        }
    }
}
