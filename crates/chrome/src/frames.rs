//! A tab's documents: listing them, injecting a script and sending it messages.

use crate::js::{self, Error, Result};
use protocol::TabId;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Frame {
    /// 0 for the top frame.
    pub frame_id: i32,
    pub document_id: String,
    pub parent_document_id: Option<String>,
    pub url: String,
    pub error_occurred: bool,
    document_lifecycle: String,
}

/// The documents that the tab shows, without those that are prerendered or in the back-forward cache.
pub async fn all(tab: TabId) -> Result<Vec<Frame>> {
    let frames: Option<Vec<Frame>> = js::call("webNavigation.getAllFrames", &[json!({"tabId": tab})]).await?;
    Ok(frames.into_iter().flatten().filter(|frame| frame.document_lifecycle == "active").collect())
}

pub async fn inject(tab: TabId, document: &str, file: &str) -> Result<()> {
    let target = json!({"tabId": tab, "documentIds": [document]});
    js::run("scripting.executeScript", &[json!({"target": target, "files": [file], "injectImmediately": true})]).await
}

/// Sends a message to one document, which answers with a string.
pub async fn send(tab: TabId, document: &str, message: &Value) -> Result<String> {
    let reply =
        js::call_raw("tabs.sendMessage", &[json!(tab), message.clone(), json!({"documentId": document})]).await?;
    reply.as_string().ok_or_else(|| Error("the page gave no answer".into()))
}

/// Sends a message to every document of the tab that listens, and waits for the first answer.
pub async fn broadcast(tab: TabId, message: &Value) -> Result<()> {
    js::call_raw("tabs.sendMessage", &[json!(tab), message.clone()]).await.map(drop)
}
