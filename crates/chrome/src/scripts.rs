//! `chrome.scripting`, for a tab's top document and for the pages of chosen sites.

use crate::js::{self, Result};
use protocol::TabId;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum World {
    Isolated,
    /// The page's own.
    Main,
}

pub async fn inject(tab: TabId, file: &str, world: World) -> Result<()> {
    let injection = json!({"target": {"tabId": tab}, "files": [file], "world": world, "injectImmediately": true});
    js::run("scripting.executeScript", &[injection]).await
}

/// Runs `public/site-tools.js` in a document: its tools as JSON if `call` is null, or else what came of that call.
pub async fn run_site_tools_script(tab: TabId, document: &str, call: &Value) -> Result<String> {
    let [tab, document, call] = [&json!(tab), &json!(document), call].map(js::encode);
    let answer = js::settled(js::invoke(&js_sys::global(), "reachTools", &[&tab, &document, &call])).await?;
    Ok(answer.as_string().unwrap_or_default())
}

/// From now on `file` runs at the start of the pages that match `patterns`, and of no other.
pub async fn register(file: &str, world: World, patterns: &[String]) -> Result<()> {
    let filter = [json!({"ids": [file]})];
    let held: Vec<Value> = js::call("scripting.getRegisteredContentScripts", &filter).await?;
    let script = [json!([{"id": file, "js": [file], "world": world, "matches": patterns, "runAt": "document_start"}])];
    match (held.is_empty(), patterns.is_empty()) {
        (true, true) => Ok(()),
        (true, false) => js::run("scripting.registerContentScripts", &script).await,
        (false, false) => js::run("scripting.updateContentScripts", &script).await,
        (false, true) => js::run("scripting.unregisterContentScripts", &filter).await,
    }
}
