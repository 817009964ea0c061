//! `chrome.permissions`, for the optional ones.

use crate::js;
use serde_json::json;

pub async fn has(name: &str) -> bool {
    js::call("permissions.contains", &[json!({"permissions": [name]})]).await.unwrap_or(false)
}

/// Asks for a permission or gives it up. Chrome takes a request only just after a click or a key press.
pub async fn set(name: &str, is_wanted: bool) {
    let _ = js::run(
        if is_wanted { "permissions.request" } else { "permissions.remove" },
        &[json!({"permissions": [name]})],
    )
    .await;
}
