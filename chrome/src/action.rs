//! Ways to catch the user's eye with no panel open: the toolbar badge and notifications.

use crate::js::{self, Result};
use serde_json::json;

pub async fn set_badge(text: &str) -> Result<()> {
    js::run("action.setBadgeBackgroundColor", &[json!({"color": "#6a48f0"})]).await?;
    js::run("action.setBadgeText", &[json!({"text": text})]).await
}

pub async fn open_panel_on_click() -> Result<()> {
    js::run("sidePanel.setPanelBehavior", &[json!({"openPanelOnActionClick": true})]).await
}

pub async fn notify(id: &str, title: &str, message: &str) -> Result<()> {
    let options = json!({
        "type": "basic", "iconUrl": "icons/icon-128.png", "title": title, "message": message, "requireInteraction": true,
    });
    js::run("notifications.create", &[json!(id), options]).await
}

pub async fn clear_notification(id: &str) -> Result<()> {
    js::run("notifications.clear", &[json!(id)]).await
}
