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
    send_in(tab, None, method, params).await
}

/// Sends a command to a session under the tab's, or else to the tab's own.
pub async fn send_in(tab: TabId, session: Option<&str>, method: &str, params: Value) -> Result<Value> {
    let target = session.map_or_else(|| json!({"tabId": tab}), |session| json!({"tabId": tab, "sessionId": session}));
    js::call("debugger.sendCommand", &[target, json!(method), params]).await
}

/// The tabs that any debugger is attached to, each with the protocol's id of its top frame.
pub async fn attached_tabs() -> Result<Vec<(TabId, String)>> {
    let targets: Vec<Value> = js::call("debugger.getTargets", &[]).await?;
    let attached = targets.iter().filter(|target| target["attached"] == true);
    Ok(attached.filter_map(|target| serde_json::from_value(json!([target["tabId"], target["id"]])).ok()).collect())
}
