//! An attachment to one page or worker.

use crate::connection::{Connection, Event, text};
use crate::{DEADLINE, poll_within};
use anyhow::{Context, Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::{Arc, mpsc::Receiver};
use std::time::Duration;

/// It stays attached until [`Session::detach`] is called or the target closes.
#[derive(Clone)]
pub struct Session {
    pub(crate) connection: Arc<Connection>,
    pub(crate) id: String,
    pub(crate) target: String,
}

impl Session {
    pub fn target(&self) -> &str {
        &self.target
    }

    pub fn is_attached(&self) -> bool {
        self.connection.reaches(Some(&self.id))
    }

    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.call_within(DEADLINE, method, params)
    }

    pub fn call_within(&self, limit: Duration, method: &str, params: Value) -> Result<Value> {
        self.connection.call(Some(&self.id), method, params, limit)
    }

    /// Events from now on, of the domains that are enabled. The channel ends on detaching.
    pub fn events(&self) -> Receiver<Event> {
        self.connection.events(Some(&self.id))
    }

    /// The value of a script's last expression, awaited if it is a promise. `undefined` becomes `null`.
    pub fn eval(&self, script: &str) -> Result<Value> {
        self.eval_within(DEADLINE, script)
    }

    pub fn eval_within(&self, limit: Duration, script: &str) -> Result<Value> {
        let params = json!({"expression": script, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.call_within(limit, "Runtime.evaluate", params)?;
        if let Some(details) = reply.get("exceptionDetails") {
            let thrown =
                details["exception"]["description"].as_str().map_or_else(|| details.to_string(), str::to_owned);
            bail!("`{}` threw {thrown}", protocol::clip(script, 200));
        }
        Ok(reply["result"]["value"].take())
    }

    /// Evaluates `expression` until it is truthy, and gives its value. An error counts as not yet, since a page may
    /// be between documents.
    pub fn wait_for(&self, expression: &str) -> Result<Value> {
        self.wait_for_within(DEADLINE, expression)
    }

    pub fn wait_for_within(&self, limit: Duration, expression: &str) -> Result<Value> {
        let mut last = String::new();
        let outcome = poll_within(limit, &format!("`{expression}`"), || match self.eval_within(limit, expression) {
            Ok(value) => {
                last = format!("last seen: {value}");
                Ok(is_truthy(&value).then_some(value))
            }
            Err(error) if self.is_attached() => {
                last = format!("last seen: {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        });
        outcome.map_err(|error| anyhow::anyhow!("{error:#} ({last})"))
    }

    /// Saves what the target shows as a PNG, creating the folder if need be.
    pub fn screenshot(&self, file: &Path) -> Result<()> {
        let reply = self.call("Page.captureScreenshot", json!({"format": "png"}))?;
        if let Some(folder) = file.parent() {
            std::fs::create_dir_all(folder)?;
        }
        let png = BASE64_STANDARD.decode(text(&reply["data"]))?;
        std::fs::write(file, png).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Does nothing if the target has gone already.
    pub fn detach(&self) {
        let _ = self.connection.call(None, "Target.detachFromTarget", json!({"sessionId": self.id}), DEADLINE);
    }
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() > 0.0),
        Value::String(string) => !string.is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}
