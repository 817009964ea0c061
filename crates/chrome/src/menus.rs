//! `chrome.contextMenus`.

use crate::js::{self, Result};
use serde_json::json;

/// Makes these ids and titles the extension's entries for pages and selections. Chrome keeps them from then on.
pub async fn replace(entries: &[(&str, String)]) -> Result<()> {
    js::run("contextMenus.removeAll", &[]).await?;
    for (id, title) in entries {
        js::run("contextMenus.create", &[json!({"id": id, "title": title, "contexts": ["page", "selection"]})]).await?;
    }
    Ok(())
}
