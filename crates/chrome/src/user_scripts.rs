//! `chrome.userScripts`. Every call fails while the user has Chrome's switch for it off.
//!
//! Scripts run in the default user script world. It is never configured, so it has no messaging and no `eval`.

use crate::js::{self, Result};
use protocol::TabId;
use serde_json::{Value, json};

/// The namespace comes as soon as the switch is turned on, but stays when it is turned off, so only a call can tell.
pub async fn are_allowed() -> bool {
    js::run("userScripts.getScripts", &[json!({"ids": ["none"]})]).await.is_ok()
}

pub async fn registered_ids() -> Result<Vec<String>> {
    let scripts: Vec<Value> = js::call("userScripts.getScripts", &[]).await?;
    Ok(scripts.iter().filter_map(|script| script["id"].as_str().map(str::to_owned)).collect())
}

/// `script` is a `RegisteredUserScript`.
pub async fn register(script: &Value) -> Result<()> {
    js::run("userScripts.register", &[json!([script])]).await
}

pub async fn unregister(id: &str) -> Result<()> {
    js::run("userScripts.unregister", &[json!({"ids": [id]})]).await
}

/// Runs `ScriptSource`s in one document, and gives the value of the last. Chrome gives `null` if it threw.
pub async fn execute(tab: TabId, document: &str, sources: Value) -> Result<Value> {
    let target = json!({"tabId": tab, "documentIds": [document]});
    let injection = json!({"target": target, "js": sources, "injectImmediately": true});
    let results: Value = js::call("userScripts.execute", &[injection]).await?;
    Ok(results[0]["result"].clone())
}

/// The page of this extension in `chrome://extensions`, where the switch is.
pub fn switch_address() -> String {
    format!("chrome://extensions/?id={}", js::global("chrome.runtime.id").as_string().unwrap_or_default())
}
