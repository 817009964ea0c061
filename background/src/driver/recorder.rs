//! Switches the page script's recorder on and off in one document.

use super::Driver;
use chrome::{BrowserClock, frames};
use protocol::TabId;
use serde_json::{Value, json};

const START_MS: u32 = 5_000;
const STOP_MS: u32 = 1_500;

impl Driver {
    /// Gives whether the document took it.
    pub async fn start_recorder(&self, tab: TabId, document: &str) -> bool {
        self.watch(tab).ask_within::<Value>(START_MS, document, json!({"op": "record", "on": true})).await.is_ok()
    }

    /// A document that has no script, as on a blocked site, is given none.
    pub async fn stop_recorder(&self, tab: TabId, document: &str) {
        let request = json!({"op": "record", "on": false});
        let _ = hybrid_client::timeout(&BrowserClock, STOP_MS, frames::send(tab, document, &request)).await;
    }
}
