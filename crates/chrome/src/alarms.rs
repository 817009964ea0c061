//! `chrome.alarms`. Any alarm reaches the worker as [`Event::Started`](crate::worker::Event::Started).

use crate::js::{self, Result};
use protocol::Millis;
use serde_json::json;

/// Fires at `when`, and every `repeat_minutes` from then on until it is set anew or cleared.
pub async fn set(name: &str, when: Millis, repeat_minutes: u32) -> Result<()> {
    js::run("alarms.create", &[json!(name), json!({"when": when, "periodInMinutes": repeat_minutes})]).await
}

pub async fn clear(name: &str) -> Result<()> {
    js::run("alarms.clear", &[json!(name)]).await
}
