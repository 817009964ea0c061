//! What a browser tab keeps for one user through a reload, or a session that ends by itself.

use leptos::prelude::window;
use web_sys::Storage;

pub const DRAFT: &str = "draft";
pub const CONVERSATION: &str = "conversation";

pub struct SessionStorage {
    pub email: String,
}

impl SessionStorage {
    pub fn of(email: &str) -> Self {
        Self { email: email.to_owned() }
    }

    /// Empty if nothing is kept.
    pub fn get(&self, name: &str) -> String {
        storage().and_then(|storage| storage.get_item(&self.key(name)).ok()?).unwrap_or_default()
    }

    pub fn set(&self, name: &str, value: &str) {
        if let Some(storage) = storage() {
            let _ = storage.set_item(&self.key(name), value);
        }
    }

    fn key(&self, name: &str) -> String {
        format!("{name} {}", self.email)
    }
}

pub fn forget_all() {
    if let Some(storage) = storage() {
        let _ = storage.clear();
    }
}

fn storage() -> Option<Storage> {
    window().session_storage().ok()?
}
