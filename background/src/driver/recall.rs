//! Finds out whether an action had been sent when its worker was killed.
//!
//! The receipt of an input is kept by the page script. That of a navigation or a tool's call has to outlive the
//! document, so it is kept in `storage.session`.

use super::watch::Watch;
use super::{Driver, DriverError};
use agent::{Arrival, Delivery};
use chrome::storage::Area;
use chrome::{frames, tabs};
use futures::future::{Either, select};
use protocol::TabId;
use serde_json::{Value, json};
use std::pin::pin;

const COMMIT_MS: u32 = 1_000;
const IS_FIRST_LOAD: &str =
    "!document.wasDiscarded && performance.getEntriesByType('navigation')[0].type == 'navigate'";

impl Driver {
    pub async fn recall(&self, tab: TabId, stamp: &str, document: &str) -> Result<Delivery, DriverError> {
        let watch = self.watch(tab);
        watch.update(|state| state.changes.has_moved = false);
        tabs::get(tab).await.map_err(|_| DriverError::Closed)?;
        match Area::Session.get(&departure_key(tab)).await {
            Ok(begun) if begun == stamp => return Ok(Delivery::Sent),
            Ok(_) => {}
            Err(_) => return Ok(Delivery::Unknown),
        }
        Ok(match watch.receipt(stamp, document).await {
            Ok(receipt) if receipt["delivered"] == false => Delivery::NotSent,
            Ok(_) | Err(DriverError::Dialog) => Delivery::Sent,
            Err(DriverError::Gone) => Delivery::Replaced(watch.arrival().await?),
            Err(_) => Delivery::Unknown,
        })
    }
}

impl Watch {
    pub async fn note_departure(&self, stamp: &str) -> chrome::Result<()> {
        Area::Session.set(&departure_key(self.tab), json!(stamp)).await
    }

    async fn receipt(&self, stamp: &str, document: &str) -> Result<Value, DriverError> {
        if !self.shows(document).await {
            return Err(DriverError::Gone);
        }
        // A document that is being left may never answer. A download or `pushState` moves the tab without leaving it.
        let left = async {
            loop {
                self.until(|state| state.changes.has_moved && state.navigating.is_empty()).await;
                self.update(|state| state.changes.has_moved = false);
                if !self.shows(document).await {
                    break;
                }
            }
        };
        let asked = self.ask::<Value>(document, json!({"op": "receipt", "of": stamp}));
        let receipt = match select(pin!(asked), pin!(left)).await {
            Either::Left((receipt, _)) => receipt,
            Either::Right(_) => return Err(DriverError::Gone),
        };
        // A document disconnects a moment before Chrome lists the next one.
        if receipt == Err(DriverError::Gone) && self.shows(document).await {
            self.wait(COMMIT_MS, |state| state.changes.has_moved && state.navigating.is_empty()).await?;
        }
        receipt
    }

    async fn shows(&self, document: &str) -> bool {
        frames::all(self.tab).await.is_ok_and(|frames| frames.iter().any(|frame| frame.document_id == document))
    }

    /// The history entry keeps its transition through a script's reload and a step back, so the page is asked too.
    async fn arrival(&self) -> Result<Arrival, DriverError> {
        let tab = tabs::get(self.tab).await.map_err(|_| DriverError::Closed)?;
        if tab.discarded || tab.status == "unloaded" {
            return Ok(Arrival::Otherwise);
        }
        if !self.is_attached() {
            return Ok(Arrival::Untold);
        }
        let (history, load) = futures::join!(
            self.command("Page.getNavigationHistory", json!({})),
            self.command("Runtime.evaluate", json!({"expression": IS_FIRST_LOAD}))
        );
        let (Ok(history), Ok(load)) = (history, load) else { return Ok(Arrival::Untold) };
        let current = history["currentIndex"].as_u64().unwrap_or_default() as usize;
        Ok(match (history["entries"][current]["transitionType"].as_str(), load["result"]["value"].as_bool()) {
            (Some("link" | "form_submit"), Some(true)) => Arrival::Followed,
            (None, _) | (_, None) => Arrival::Untold,
            _ => Arrival::Otherwise,
        })
    }
}

fn departure_key(tab: TabId) -> String {
    format!("departure:{tab}")
}
