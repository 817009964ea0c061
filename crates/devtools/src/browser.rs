//! A running browser and its targets. What concerns the extension is in `extension.rs`.

use crate::connection::{Connection, Event, text};
use crate::launch::{Options, Process};
use crate::{DEADLINE, Session, lock, poll};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, mpsc::Receiver};

/// Clones share one browser, which ends when the last of them is dropped.
#[derive(Clone)]
pub struct Browser {
    pub(crate) connection: Arc<Connection>,
    pub(crate) options: Arc<Options>,
    process: Arc<Mutex<Process>>,
}

#[derive(Debug, Clone)]
pub struct Target {
    pub id: String,
    /// `page`, `iframe`, `service_worker` and so on. A `tab` is the holder of a `page`, with an id of its own.
    pub kind: String,
    /// It can lag behind `document.title`.
    pub title: String,
    pub url: String,
    pub attached: bool,
}

impl Browser {
    /// Starts the browser on a blank tab and loads the extension.
    pub fn launch(options: Options) -> Result<Self> {
        let process = Process::start(&options)?;
        let connection = Arc::clone(&process.connection);
        let browser = Self { connection, options: Arc::new(options), process: Arc::new(Mutex::new(process)) };
        browser.first_tab().with_context(|| {
            let log = std::fs::read_to_string(browser.options.log()).unwrap_or_default();
            format!("the browser did not start. Is {} open in another?\n{log}", browser.options.profile.display())
        })?;
        // Loading a second time is a reload, which drops the cached worker script and keeps the stored data.
        let loads = if browser.options.reload { 2 } else { 1 };
        for _ in 0..loads {
            let path = &browser.options.extension;
            browser
                .call("Extensions.loadUnpacked", json!({"path": path}))
                .with_context(|| format!("cannot load {}, which `cargo xtask build` writes", path.display()))?;
        }
        Ok(browser)
    }

    /// Quits, and starts a new browser on the same profile. This one's sessions end.
    pub fn restart(&self) -> Result<Self> {
        lock(&self.process).stop();
        Self::launch(Options::clone(&self.options))
    }

    pub fn is_open(&self) -> bool {
        self.connection.reaches(None)
    }

    pub fn wait_until_closed(&self) {
        let events = self.events();
        while events.recv().is_ok() {}
    }

    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.connection.call(None, method, params, DEADLINE)
    }

    /// The browser's own events from now on. A target's come from its [`Session`].
    pub fn events(&self) -> Receiver<Event> {
        self.connection.events(None)
    }

    pub fn targets(&self) -> Result<Vec<Target>> {
        let reply = self.call("Target.getTargets", json!({"filter": [{}]}))?;
        let target = |info: &Value| Target {
            id: text(&info["targetId"]),
            kind: text(&info["type"]),
            title: text(&info["title"]),
            url: text(&info["url"]),
            attached: info["attached"] == true,
        };
        Ok(reply["targetInfos"].as_array().into_iter().flatten().map(target).collect())
    }

    /// The pages of all tabs, in no particular order.
    pub fn tabs(&self) -> Result<Vec<Target>> {
        let mut targets = self.targets()?;
        targets.retain(|target| target.kind == "page" && !target.url.starts_with("chrome-extension://"));
        Ok(targets)
    }

    /// The page of some tab, which after a launch is the only one.
    pub fn first_tab(&self) -> Result<String> {
        poll("a tab", || Ok(self.tabs()?.pop().map(|page| page.id)))
    }

    /// Opens an active tab and gives its page's id, without waiting for it to load.
    pub fn open_tab(&self, url: &str) -> Result<String> {
        Ok(text(&self.call("Target.createTarget", json!({"url": url}))?["targetId"]))
    }

    pub fn open_window(&self, url: &str) -> Result<String> {
        Ok(text(&self.call("Target.createTarget", json!({"url": url, "newWindow": true}))?["targetId"]))
    }

    /// The id of a tab's window, which is the same as in `chrome.windows`.
    pub fn window_of(&self, target: &str) -> Result<i64> {
        let reply = self.call("Browser.getWindowForTarget", json!({"targetId": target}))?;
        reply["windowId"].as_i64().context("the target has no window")
    }

    /// Closes a target and waits until it has gone.
    pub fn close_target(&self, target: &str) -> Result<()> {
        self.call("Target.closeTarget", json!({"targetId": target}))?;
        poll("the target to close", || Ok(self.targets()?.iter().all(|open| open.id != target).then_some(())))
    }

    pub fn attach(&self, target: &str) -> Result<Session> {
        let reply = self.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))?;
        Ok(Session {
            connection: Arc::clone(&self.connection),
            id: text(&reply["sessionId"]),
            target: target.to_owned(),
        })
    }

    /// Attaches for as long as `work` takes.
    pub fn with_target<T>(&self, target: &str, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        let session = self.attach(target)?;
        let outcome = work(&session);
        session.detach();
        outcome
    }
}
