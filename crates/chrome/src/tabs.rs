//! `chrome.tabs`, with the little that is needed of `windows` and `search`.

use crate::js::{self, Listener, Result};
use protocol::{TabId, WindowId};
use serde_json::{Value, json};

pub use protocol::BrowserTab as Tab;

pub async fn get(tab: TabId) -> Result<Tab> {
    js::call("tabs.get", &[json!(tab)]).await
}

pub async fn all() -> Result<Vec<Tab>> {
    js::call("tabs.query", &[json!({})]).await
}

/// The active tab of `window`, or of the window that last had focus.
pub async fn active(window: Option<WindowId>) -> Option<Tab> {
    let query = match window {
        Some(window) => json!({"active": true, "windowId": window}),
        None => json!({"active": true, "lastFocusedWindow": true}),
    };
    js::call::<Vec<Tab>>("tabs.query", &[query]).await.ok()?.pop()
}

/// The active tab of each window.
pub async fn in_front() -> Vec<Tab> {
    js::call("tabs.query", &[json!({"active": true})]).await.unwrap_or_default()
}

pub async fn create(url: &str, window: Option<WindowId>, active: bool) -> Result<Tab> {
    let mut options = json!({"url": url, "active": active});
    if let Some(window) = window {
        options["windowId"] = json!(window);
    }
    js::call("tabs.create", &[options]).await
}

pub async fn navigate(tab: TabId, url: &str) -> Result<()> {
    js::run("tabs.update", &[json!(tab), json!({"url": url})]).await
}

pub async fn activate(tab: TabId) -> Result<()> {
    js::run("tabs.update", &[json!(tab), json!({"active": true})]).await
}

pub async fn set_discardable(tab: TabId, discardable: bool) -> Result<()> {
    js::run("tabs.update", &[json!(tab), json!({"autoDiscardable": discardable})]).await
}

pub async fn go_back(tab: TabId) -> Result<()> {
    js::run("tabs.goBack", &[json!(tab)]).await
}

pub async fn reload(tab: TabId) -> Result<()> {
    js::run("tabs.reload", &[json!(tab)]).await
}

pub async fn close(tab: TabId) -> Result<()> {
    js::run("tabs.remove", &[json!(tab)]).await
}

/// Moves tabs of `window` into a new group.
pub async fn group(tabs: &[TabId], window: WindowId, title: &str) -> Result<()> {
    let group: Value =
        js::call("tabs.group", &[json!({"tabIds": tabs, "createProperties": {"windowId": window}})]).await?;
    js::run("tabGroups.update", &[group, json!({"title": title, "color": "purple"})]).await
}

/// Searches in `tab` with the user's own search engine.
pub async fn search(tab: TabId, text: &str) -> Result<()> {
    js::run("search.query", &[json!({"tabId": tab, "text": text})]).await
}

/// A JPEG `data:` URL of the active tab of `window`.
pub async fn capture(window: WindowId) -> Result<String> {
    js::call("tabs.captureVisibleTab", &[json!(window), json!({"format": "jpeg", "quality": 70})]).await
}

/// The window that this page belongs to.
pub async fn current_window() -> Result<WindowId> {
    let window: Value = js::call("windows.getCurrent", &[]).await?;
    serde_json::from_value(window["id"].clone()).map_err(|error| js::Error(error.to_string()))
}

pub async fn focus_window(window: WindowId) -> Result<()> {
    js::run("windows.update", &[json!(window), json!({"focused": true})]).await
}

/// Calls `listener` whenever another tab becomes active or a tab's title or address changes.
pub fn on_change(listener: impl Fn() + Clone + 'static) -> [Listener; 2] {
    ["chrome.tabs.onActivated", "chrome.tabs.onUpdated"].map(|event| {
        let listener = listener.clone();
        Listener::new(js::global(event), move |_| listener())
    })
}
