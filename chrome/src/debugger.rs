//! `chrome.debugger`.

use crate::js::{self, Result};
use protocol::TabId;
use serde_json::{Value, json};

pub async fn attach(tab: TabId) -> Result<()> {
    js::run("debugger.attach", &[json!({"tabId": tab}), json!("1.3")]).await
}

pub async fn detach(tab: TabId) -> Result<()> {
    js::run("debugger.detach", &[json!({"tabId": tab})]).await
}

pub async fn send(tab: TabId, method: &str, params: Value) -> Result<Value> {
    js::call("debugger.sendCommand", &[json!({"tabId": tab}), json!(method), params]).await
}

/// The tabs that any debugger is attached to, each with the protocol's id of its top frame.
pub async fn attached_tabs() -> Result<Vec<(TabId, String)>> {
    let targets: Vec<Value> = js::call("debugger.getTargets", &[]).await?;
    let attached = targets.iter().filter(|target| target["attached"] == true);
    Ok(attached.filter_map(|target| serde_json::from_value(json!([target["tabId"], target["id"]])).ok()).collect())
}
