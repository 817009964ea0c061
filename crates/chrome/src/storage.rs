//! `chrome.storage`.

use crate::js::{self, Listener, Result};
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, Copy)]
pub enum Area {
    Local,
    /// In memory: it outlives the worker but not the browser.
    Session,
}

impl Area {
    /// `null` when nothing is stored under `key`.
    pub async fn get(self, key: &str) -> Result<Value> {
        let mut found: Map<String, Value> = js::call(&self.path("get"), &[json!(key)]).await?;
        Ok(found.remove(key).unwrap_or_default())
    }

    /// An object with those of the keys that have a value.
    pub async fn get_each(self, keys: &[&str]) -> Result<Value> {
        js::call(&self.path("get"), &[json!(keys)]).await
    }

    pub async fn set(self, key: &str, value: Value) -> Result<()> {
        js::run(&self.path("set"), &[Value::Object(Map::from_iter([(key.to_owned(), value)]))]).await
    }

    pub async fn remove(self, key: &str) -> Result<()> {
        js::run(&self.path("remove"), &[json!(key)]).await
    }

    pub async fn close_to_content_scripts(self) -> Result<()> {
        js::run(&self.path("setAccessLevel"), &[json!({"accessLevel": "TRUSTED_CONTEXTS"})]).await
    }

    /// `listener` gets each new value of `key`, or `null` when it is removed.
    pub fn on_change(self, key: &'static str, mut listener: impl FnMut(Value) + 'static) -> Listener {
        Listener::new(js::global(&format!("chrome.{}", self.path("onChanged"))), move |changes| {
            let change = js::get(&changes, key);
            if !change.is_undefined() {
                listener(js::to_value(&js::get(&change, "newValue")));
            }
        })
    }

    fn path(self, member: &str) -> String {
        match self {
            Self::Local => format!("storage.local.{member}"),
            Self::Session => format!("storage.session.{member}"),
        }
    }
}
