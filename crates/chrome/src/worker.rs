//! The events that `public/worker.js` passes on to the service worker's wasm.

use crate::js;
use crate::runtime::Port;
use protocol::{TabId, WindowId};
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen::JsValue;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    #[serde(skip)]
    Connected {
        id: u32,
        port: Port,
    },
    Message {
        id: u32,
        message: Value,
    },
    Disconnected {
        id: u32,
    },
    Shortcut {
        name: String,
        tab: Option<TabId>,
        window: Option<WindowId>,
    },
    Omnibox {
        text: String,
    },
    NotificationClicked {
        id: String,
    },
    MenuClicked {
        entry: String,
        tab: TabId,
        window: WindowId,
        selected: bool,
    },
    /// A page of a chat site has loaded.
    ChatTab,
    Installed,
    PanelClosed,
    StorageChanged,
    /// The browser has started, or an alarm has fired.
    Started,
    RecorderEvent(RecorderEvent),
    /// `opener` made `tab`, by a link or a script.
    TabOpened {
        tab: TabId,
        opener: TabId,
        url: String,
    },
    TabClosed {
        tab: TabId,
    },
    Navigation {
        tab: TabId,
        frame: i32,
        stage: Stage,
        url: String,
    },
    Debugger {
        tab: TabId,
        /// That of a frame or worker in another process.
        session: Option<String>,
        method: String,
        #[serde(default)]
        params: Value,
    },
    SocketOpened {
        tab: TabId,
        frame: i32,
    },
    DebuggerDetached {
        tab: TabId,
        reason: String,
    },
}

/// An event for a recording. Everything but a step's `message` comes from Chrome, not from the page.
#[derive(Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum RecorderEvent {
    Step {
        tab: TabId,
        document: String,
        /// The address of the tab, and the address and origin of the frame.
        top: String,
        url: String,
        origin: String,
        message: Value,
    },
    Arrived {
        tab: TabId,
        frame: i32,
        document: String,
        url: String,
        /// Whether the document is new too.
        is_new: bool,
        /// The transition's type and qualifiers.
        transition: Vec<String>,
    },
    Opened {
        tab: TabId,
        opener: TabId,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Begun,
    /// A new document has taken the frame.
    Committed,
    /// It failed or became a download.
    Ended,
    /// The address changed within the document.
    Shifted,
}

impl Event {
    pub fn decode(event: &JsValue) -> Option<Self> {
        let port = js::get(event, "port");
        if port.is_undefined() {
            return serde_json::from_value(js::to_value(event)).ok();
        }
        Some(Self::Connected { id: js::get(event, "id").as_f64()? as u32, port: Port(port) })
    }
}

/// Switches the tab and navigation events on or off. While they are on, any browsing wakes the worker.
pub fn watch_browsing(on: bool) {
    let _ = js::invoke(&js_sys::global(), "watchBrowsing", &[&on.into()]);
}

/// Switches the navigations of [`RecorderEvent`] on or off. They are on when the worker starts.
pub fn watch_recording(on: bool) {
    let _ = js::invoke(&js_sys::global(), "watchRecording", &[&on.into()]);
}
