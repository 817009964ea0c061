//! Ways to alert the user with no panel open: the toolbar badge and notifications.

use crate::js::{self, Result};
use serde_json::json;

pub async fn set_badge(text: &str) -> Result<()> {
    js::run("action.setBadgeBackgroundColor", &[json!({"color": "#6a48f0"})]).await?;
    js::run("action.setBadgeText", &[json!({"text": text})]).await
}

pub async fn open_panel_on_click() -> Result<()> {
    js::run("sidePanel.setPanelBehavior", &[json!({"openPanelOnActionClick": true})]).await
}

/// A notification that stays until it is answered.
pub async fn notify(id: &str, title: &str, message: &str) -> Result<()> {
    create_notification(id, title, message, true).await
}

/// A notification that goes away by itself.
pub async fn notify_briefly(id: &str, title: &str, message: &str) -> Result<()> {
    create_notification(id, title, message, false).await
}

async fn create_notification(id: &str, title: &str, message: &str, stays: bool) -> Result<()> {
    let options = json!({
        "type": "basic", "iconUrl": "icons/icon-128.png", "title": title, "message": message, "requireInteraction": stays,
    });
    js::run("notifications.create", &[json!(id), options]).await
}

pub async fn clear_notification(id: &str) -> Result<()> {
    js::run("notifications.clear", &[json!(id)]).await
}
