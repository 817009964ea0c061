//! Collects the errors that workers and panels log or throw.

use devtools::{Browser, Event, Session, lock};
use serde_json::{Value, json};
use std::sync::{Mutex, mpsc::Receiver};
use std::time::Duration;

/// A context that is stuck must not hold up the report of a failure.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Console {
    sources: Mutex<Vec<(&'static str, Receiver<Event>)>>,
    errors: Mutex<Vec<String>>,
}

impl Console {
    /// Listens for as long as the session lasts. Chrome replays what was logged before.
    pub fn listen(&self, name: &'static str, session: &Session) {
        lock(&self.sources).push((name, session.events()));
        let _ = session.call_within(PATIENCE, "Runtime.enable", json!({}));
    }

    /// Reads what the current worker and panels have logged, without staying attached or waking anything.
    pub fn catch_up(&self, browser: &Browser) {
        let worker = browser.running_worker().ok().flatten().map(|target| ("worker", target));
        let panels = browser.side_panels().unwrap_or_default().into_iter().map(|target| ("panel", target));
        for (name, target) in panels.chain(worker) {
            if let Ok(session) = browser.attach(&target.id) {
                self.listen(name, &session);
                session.detach();
            }
        }
    }

    /// Each distinct error so far.
    pub fn errors(&self) -> Vec<String> {
        let sources = lock(&self.sources);
        let mut errors = lock(&self.errors);
        for (name, events) in sources.iter() {
            for error in events.try_iter().filter_map(|event| error_in(&event)) {
                let error = format!("{name}: {error}");
                if !errors.contains(&error) {
                    errors.push(error);
                }
            }
        }
        errors.clone()
    }
}

/// Whether an error is a Rust panic or a wasm trap.
pub fn is_panic(error: &str) -> bool {
    error.contains("panicked at") || error.contains("RuntimeError")
}

fn error_in(event: &Event) -> Option<String> {
    match event.method.as_str() {
        "Runtime.exceptionThrown" => Some(describe(&event.params["exceptionDetails"]["exception"])),
        "Runtime.consoleAPICalled" if event.params["type"] == "error" => {
            Some(event.params["args"].as_array()?.iter().map(describe).collect::<Vec<_>>().join(" "))
        }
        _ => None,
    }
}

fn describe(object: &Value) -> String {
    object["value"].as_str().or(object["description"].as_str()).map_or_else(|| object.to_string(), str::to_owned)
}
