//! The open panels, and what each window shows. A window's state outlives its panel and the worker.

use crate::worker::log;
use chrome::runtime::Port;
use chrome::storage::Area;
use protocol::{ConversationId, Event, Labelled, WindowId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeMap;

const WINDOWS_KEY: &str = "windows";

pub struct Panels {
    ports: RefCell<BTreeMap<u32, (Port, Option<WindowId>)>>,
    windows: RefCell<BTreeMap<i32, WindowState>>,
    /// The part of a file that each panel has sent for import so far.
    pub imports: RefCell<BTreeMap<u32, library::Import>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WindowState {
    pub conversation: Option<ConversationId>,
    pub draft: String,
    /// The composer is set to Ask.
    pub is_asking: bool,
    /// Text that was selected when `run-agent` found nothing to run. It goes with the next task.
    pub selection: Option<Labelled>,
    /// Where the next new conversation goes.
    pub place: protocol::Place,
    /// What is attached to the next question.
    pub context: Vec<protocol::CaptureSummary>,
}

impl Panels {
    pub async fn load() -> Self {
        let windows = serde_json::from_value(Area::Session.get(WINDOWS_KEY).await.unwrap_or_default());
        Self {
            ports: RefCell::default(),
            imports: RefCell::default(),
            windows: RefCell::new(windows.unwrap_or_default()),
        }
    }

    pub fn connect(&self, id: u32, port: Port) {
        self.ports.borrow_mut().insert(id, (port, None));
    }

    pub fn greet(&self, id: u32, window: WindowId) {
        if let Some((_, held)) = self.ports.borrow_mut().get_mut(&id) {
            *held = Some(window);
        }
    }

    pub fn disconnect(&self, id: u32) {
        self.ports.borrow_mut().remove(&id);
        self.imports.borrow_mut().remove(&id);
    }

    pub fn is_connected(&self, id: u32) -> bool {
        self.ports.borrow().contains_key(&id)
    }

    pub fn window_of(&self, id: u32) -> Option<WindowId> {
        self.ports.borrow().get(&id)?.1
    }

    pub fn is_open_in(&self, window: WindowId) -> bool {
        self.ports.borrow().values().any(|(_, other)| *other == Some(window))
    }

    /// The panel that has been open longest, which makes the cloud calls.
    pub fn eldest(&self) -> Option<u32> {
        self.ports.borrow().iter().find(|(_, (_, window))| window.is_some()).map(|(id, _)| *id)
    }

    /// `None` until the window has first been used.
    pub fn state(&self, window: WindowId) -> Option<WindowState> {
        self.windows.borrow().get(&window.0).cloned()
    }

    pub fn change<T>(&self, window: WindowId, change: impl FnOnce(&mut WindowState) -> T) -> T {
        let result = change(self.windows.borrow_mut().entry(window.0).or_default());
        let windows = json!(*self.windows.borrow());
        wasm_bindgen_futures::spawn_local(async { log(Area::Session.set(WINDOWS_KEY, windows).await) });
        result
    }

    pub fn windows(&self) -> Vec<WindowId> {
        self.windows.borrow().keys().copied().map(WindowId).collect()
    }

    pub fn windows_showing(&self, conversation: &ConversationId) -> Vec<WindowId> {
        let windows = self.windows.borrow();
        windows
            .iter()
            .filter(|(_, state)| state.conversation.as_ref() == Some(conversation))
            .map(|(id, _)| WindowId(*id))
            .collect()
    }

    /// Whether an open panel shows the conversation.
    pub fn is_watched(&self, conversation: &ConversationId) -> bool {
        let windows = self.windows_showing(conversation);
        self.ports.borrow().values().any(|(_, window)| window.is_some_and(|window| windows.contains(&window)))
    }

    /// Gives whether the message went. A panel that has just closed needs no telling.
    pub fn post(&self, id: u32, message: &impl Serialize) -> bool {
        let port = self.ports.borrow().get(&id).map(|(port, _)| port.clone());
        port.is_some_and(|port| port.post(message).is_ok())
    }

    pub fn tell_all(&self, event: &Event) {
        self.tell(event, |_| true);
    }

    pub fn tell_window(&self, window: WindowId, event: &Event) {
        self.tell(event, |other| other == window);
    }

    pub fn tell_watchers(&self, conversation: &ConversationId, event: &Event) {
        let windows = self.windows_showing(conversation);
        self.tell(event, |window| windows.contains(&window));
    }

    fn tell(&self, event: &Event, is_meant: impl Fn(WindowId) -> bool) {
        let ids: Vec<_> = self
            .ports
            .borrow()
            .iter()
            .filter(|(_, (_, window))| window.is_some_and(&is_meant))
            .map(|(id, _)| *id)
            .collect();
        for id in ids {
            self.post(id, event);
        }
    }
}
