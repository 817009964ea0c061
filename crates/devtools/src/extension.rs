//! Shannon inside a [`Browser`]: its worker, shortcuts and side panels, and tabs as `chrome.tabs` sees them.

use crate::connection::text;
use crate::{Browser, Session, SidePanel, Target, poll};
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use std::time::Duration;

/// Fixed by the `key` in the manifest.
pub const EXTENSION_ID: &str = "nmockfdmcnaccibkgacechcpplflmpgc";

/// A worker's target is listed before its script has run.
const WORKER_READY: &str = "globalThis.serviceWorker?.state === 'activated' && !!globalThis.chrome?.runtime?.id";
const WORKER_PATIENCE: Duration = Duration::from_secs(10);

impl Browser {
    /// The worker's target, if it is running.
    pub fn running_worker(&self) -> Result<Option<Target>> {
        Ok(self.own_targets("service_worker", "")?.pop())
    }

    /// Attaches to the worker, waking it if need be. It cannot fall asleep until the session is detached.
    pub fn worker(&self) -> Result<Session> {
        poll("the worker to start (a fault in worker.js or its imports stops it registering)", || {
            let Some(target) = self.running_worker()? else {
                // This fails while the worker is still registering, and then it starts by itself.
                let _ = self.wake_worker();
                return Ok(None);
            };
            // A listed worker may be on its way out.
            let Ok(session) = self.attach(&target.id) else { return Ok(None) };
            if session.wait_for_within(WORKER_PATIENCE, WORKER_READY).is_ok() {
                return Ok(Some(session));
            }
            session.detach();
            Ok(None)
        })
    }

    /// Stops the worker as Chrome would, if it is running. An open panel wakes a new one at once.
    pub fn kill_worker(&self) -> Result<()> {
        let Some(worker) = self.running_worker()? else { return Ok(()) };
        for session in self.connection.sessions_of(&worker.id) {
            self.call("Target.detachFromTarget", json!({"sessionId": session}))?;
        }
        self.close_target(&worker.id)
    }

    /// Attaches for as long as `work` takes to a context that has `chrome.*`: a panel if one is open, so that a
    /// sleeping worker is left alone.
    pub fn with_extension<T>(&self, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        let session = match self.side_panels()?.first() {
            Some(panel) => self.attach(&panel.id)?,
            None => self.worker()?,
        };
        let outcome = session.wait_for("!!globalThis.chrome?.tabs").and_then(|_| work(&session));
        session.detach();
        outcome
    }

    pub fn in_extension(&self, script: &str) -> Result<Value> {
        self.with_extension(|session| session.eval(script))
    }

    /// Sets these fields of the stored settings and leaves the others.
    pub fn change_settings(&self, fields: Value) -> Result<()> {
        self.in_extension(&merge_settings(&fields)).map(drop)
    }

    /// The `chrome.tabs` id of a page.
    pub fn tab_id(&self, page: &str) -> Result<i64> {
        let find = format!("chrome.debugger.getTargets().then(all => all.find(t => t.id === {})?.tabId)", json!(page));
        self.in_extension(&find)?.as_i64().context("the target is not a tab's page")
    }

    /// The page of a window's active tab.
    pub fn active_tab(&self, window: i64) -> Result<String> {
        let find = format!(
            "Promise.all([chrome.tabs.query({{active: true, windowId: {window}}}), chrome.debugger.getTargets()])
                .then(([[tab], all]) => all.find(target => target.tabId === tab.id)?.id)"
        );
        Ok(text(&self.with_extension(|session| session.wait_for(&find))?))
    }

    /// Starts a navigation without attaching to the page.
    pub fn navigate(&self, page: &str, url: &str) -> Result<()> {
        let tab = self.tab_id(page)?;
        self.in_extension(&format!("chrome.tabs.update({tab}, {{url: {}}})", json!(url))).map(drop)
    }

    pub fn wait_until_loaded(&self, page: &str) -> Result<()> {
        let tab = self.tab_id(page)?;
        let loaded = format!("chrome.tabs.get({tab}).then(tab => tab.status === 'complete' && !tab.pendingUrl)");
        self.with_extension(|session| session.wait_for(&loaded)).map(drop)
    }

    /// Presses, in a page, the default keys of a manifest command such as `run-agent`.
    pub fn press_shortcut(&self, page: &str, command: &str) -> Result<()> {
        let manifest: Value = serde_json::from_slice(&std::fs::read(self.options.extension.join("manifest.json"))?)?;
        let keys = manifest["commands"][command]["suggested_key"]["default"].as_str();
        let keys = keys.with_context(|| format!("the manifest has no keys for {command}"))?;
        let (mut modifiers, mut letter) = (0_u8, 0_u8);
        for key in keys.split('+') {
            match key.as_bytes() {
                b"Alt" => modifiers |= 1,
                b"Ctrl" => modifiers |= 2,
                b"Shift" => modifiers |= 8,
                [only] if only.is_ascii_uppercase() => letter = *only,
                _ => bail!("cannot press {key}"),
            }
        }
        let key = char::from(letter);
        self.with_target(page, |session| {
            for kind in ["rawKeyDown", "keyUp"] {
                let event = json!({
                    "type": kind, "modifiers": modifiers, "key": key, "code": format!("Key{key}"),
                    "windowsVirtualKeyCode": letter, "nativeVirtualKeyCode": letter,
                });
                session.call("Input.dispatchKeyEvent", event)?;
            }
            Ok(())
        })
    }

    pub fn side_panels(&self) -> Result<Vec<Target>> {
        self.own_targets("page", "panel.html")
    }

    /// Clicks the toolbar icon in a page's window, which must have no panel open: a second click closes it.
    pub fn open_side_panel(&self, page: &str) -> Result<SidePanel> {
        let ready = "chrome.sidePanel.getPanelBehavior().then(behavior => behavior.openPanelOnActionClick)";
        self.with_extension(|session| session.wait_for(ready)).context("the worker never set up the toolbar icon")?;
        let known = self.side_panels()?;
        self.call("Extensions.triggerAction", json!({"id": EXTENSION_ID, "targetId": self.holder_near(page)?}))?;
        self.wait_for_side_panel(&known)
    }

    /// Attaches to a panel that is not among `known`, such as one that a shortcut is opening.
    pub fn wait_for_side_panel(&self, known: &[Target]) -> Result<SidePanel> {
        let is_new = |panel: &Target| known.iter().all(|old| old.id != panel.id);
        let panel = poll("the side panel to open", || Ok(self.side_panels()?.into_iter().find(is_new)))?;
        SidePanel::new(self.attach(&panel.id)?)
    }

    /// The `tab` target that is active in a page's window.
    fn holder_near(&self, page: &str) -> Result<String> {
        let window = self.window_of(page)?;
        let reply = self.call("Target.getTargets", json!({"filter": [{"type": "tab"}]}))?;
        let tabs = reply["targetInfos"].as_array().into_iter().flatten();
        tabs.filter(|tab| tab["embedderData"]["tabActive"] != false)
            .map(|tab| text(&tab["targetId"]))
            .find(|tab| self.window_of(tab).is_ok_and(|other| other == window))
            .context("the window has no active tab")
    }

    fn wake_worker(&self) -> Result<Value> {
        self.with_target(&self.first_tab()?, |page| {
            page.call("ServiceWorker.enable", json!({}))?;
            page.call("ServiceWorker.startWorker", json!({"scopeURL": format!("chrome-extension://{EXTENSION_ID}/")}))
        })
    }

    fn own_targets(&self, kind: &str, path: &str) -> Result<Vec<Target>> {
        let address = format!("chrome-extension://{EXTENSION_ID}/{path}");
        let mut targets = self.targets()?;
        targets.retain(|target| target.kind == kind && target.url.starts_with(&address));
        Ok(targets)
    }
}

pub(crate) fn merge_settings(fields: &Value) -> String {
    let key = protocol::SETTINGS_KEY;
    format!(
        "chrome.storage.local.get('{key}')
            .then(stored => chrome.storage.local.set({{{key}: {{...stored.{key}, ...{fields}}}}}))"
    )
}
