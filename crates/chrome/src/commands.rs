//! `chrome.commands`.

use crate::js::{self, Result};
use serde::Deserialize;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Shortcut {
    pub name: String,
    pub description: String,
    /// The keys, or empty when Chrome left the command unbound.
    pub shortcut: String,
}

/// The manifest's commands, with the keys that they really have.
pub async fn all() -> Result<Vec<Shortcut>> {
    let shortcuts: Vec<Shortcut> = js::call("commands.getAll", &[]).await?;
    Ok(shortcuts.into_iter().filter(|shortcut| !shortcut.name.starts_with('_')).collect())
}
