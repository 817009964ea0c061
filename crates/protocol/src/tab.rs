//! A tab, as Chrome describes it.

use crate::{TabId, WindowId};
use serde::Deserialize;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BrowserTab {
    pub id: TabId,
    pub window_id: WindowId,
    pub opener_tab_id: Option<TabId>,
    pub url: String,
    pub pending_url: String,
    pub title: String,
    pub active: bool,
    /// `loading`, `complete` or `unloaded`.
    pub status: String,
    pub discarded: bool,
}
