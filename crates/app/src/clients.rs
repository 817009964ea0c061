//! Who is sent events, and what each window shows. A window's state outlives its client.

use protocol::{CaptureSummary, ConversationId, Event, Labelled, Place, RunId, WindowId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub type ClientId = u32;

/// The panels, web apps and HTTP requests that are connected.
pub struct Clients {
    clients: RefCell<BTreeMap<ClientId, Client>>,
    windows: RefCell<BTreeMap<i32, WindowState>>,
    save_windows: Box<dyn Fn(Value)>,
}

struct Client {
    send: Rc<dyn Fn(&Event)>,
    /// Known once it has sent `Hello`.
    window: Option<WindowId>,
    /// The conversation that a client without a window follows.
    followed: Option<ConversationId>,
    /// The part of a file that it has sent for import so far.
    import: Option<library::Import>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WindowState {
    pub conversation: Option<ConversationId>,
    /// The earliest entry of the conversation that the window has been sent.
    #[serde(skip)]
    pub oldest: Option<RunId>,
    pub draft: String,
    /// The composer is set to Ask.
    pub is_asking: bool,
    /// Text that was selected when `run-agent` found nothing to run. It goes with the next task.
    pub selection: Option<Labelled>,
    /// Where the next new conversation goes.
    pub place: Place,
    /// What is attached to the next question.
    pub context: Vec<CaptureSummary>,
}

impl Clients {
    /// `windows` is what `save_windows` was last given, if anything.
    pub fn new(windows: Value, save_windows: impl Fn(Value) + 'static) -> Self {
        let windows = RefCell::new(serde_json::from_value(windows).unwrap_or_default());
        Self { clients: RefCell::default(), windows, save_windows: Box::new(save_windows) }
    }

    pub fn connect(&self, id: ClientId, send: impl Fn(&Event) + 'static) {
        self.clients
            .borrow_mut()
            .insert(id, Client { send: Rc::new(send), window: None, followed: None, import: None });
    }

    /// Has the client sent the events of one conversation's entries, and no others.
    pub fn follow(&self, id: ClientId, conversation: ConversationId) {
        self.with_client(id, |client| client.followed = Some(conversation));
    }

    pub fn disconnect(&self, id: ClientId) {
        self.clients.borrow_mut().remove(&id);
    }

    pub fn is_connected(&self, id: ClientId) -> bool {
        self.clients.borrow().contains_key(&id)
    }

    pub fn window_of(&self, id: ClientId) -> Option<WindowId> {
        self.clients.borrow().get(&id)?.window
    }

    /// The clients that have said hello, with their windows, the one with the lowest id first.
    pub fn open(&self) -> Vec<(ClientId, WindowId)> {
        self.clients.borrow().iter().filter_map(|(id, client)| Some((*id, client.window?))).collect()
    }

    pub fn is_open_in(&self, window: WindowId) -> bool {
        self.open().iter().any(|(_, other)| *other == window)
    }

    /// `None` until the window has first been used.
    pub fn state(&self, window: WindowId) -> Option<WindowState> {
        self.windows.borrow().get(&window.0).cloned()
    }

    pub fn conversation_in(&self, window: WindowId) -> Option<ConversationId> {
        self.windows.borrow().get(&window.0)?.conversation.clone()
    }

    pub fn change<T>(&self, window: WindowId, change: impl FnOnce(&mut WindowState) -> T) -> T {
        let result = change(self.windows.borrow_mut().entry(window.0).or_default());
        self.save();
        result
    }

    pub fn send(&self, id: ClientId, event: &Event) {
        self.send_where(event, &|other, _| other == id);
    }

    pub fn send_all(&self, event: &Event) {
        self.send_where(event, &|_, client| client.window.is_some());
    }

    pub fn send_window(&self, window: WindowId, event: &Event) {
        self.send_where(event, &|_, client| client.window == Some(window));
    }

    pub(crate) fn send_watchers(&self, conversation: &ConversationId, event: &Event) {
        self.send_where(event, &|_, client| self.watches(client, conversation));
    }

    pub(crate) fn is_watched(&self, conversation: &ConversationId) -> bool {
        self.clients.borrow().values().any(|client| self.watches(client, conversation))
    }

    pub(crate) fn set_window(&self, id: ClientId, window: WindowId) {
        self.with_client(id, |client| client.window = Some(window));
    }

    /// Gives the import that the client had under way.
    pub(crate) fn replace_import(&self, id: ClientId, import: Option<library::Import>) -> Option<library::Import> {
        self.with_client(id, |client| std::mem::replace(&mut client.import, import))?
    }

    pub fn windows(&self) -> Vec<WindowId> {
        self.windows.borrow().keys().copied().map(WindowId).collect()
    }

    pub(crate) fn windows_showing(&self, conversation: &ConversationId) -> Vec<WindowId> {
        let mut windows = self.windows();
        windows.retain(|window| self.conversation_in(*window).as_ref() == Some(conversation));
        windows
    }

    pub(crate) fn remove_window(&self, window: WindowId) -> Option<WindowState> {
        let state = self.windows.borrow_mut().remove(&window.0);
        self.save();
        state
    }

    fn save(&self) {
        (self.save_windows)(json!(*self.windows.borrow()));
    }

    fn with_client<T>(&self, id: ClientId, change: impl FnOnce(&mut Client) -> T) -> Option<T> {
        self.clients.borrow_mut().get_mut(&id).map(change)
    }

    fn watches(&self, client: &Client, conversation: &ConversationId) -> bool {
        let shown = client.window.and_then(|window| self.conversation_in(window));
        shown.as_ref().or(client.followed.as_ref()) == Some(conversation)
    }

    fn send_where(&self, event: &Event, is_meant: &dyn Fn(ClientId, &Client) -> bool) {
        let clients = self.clients.borrow();
        let meant = clients.iter().filter(|(id, client)| is_meant(**id, client));
        let senders: Vec<_> = meant.map(|(_, client)| Rc::clone(&client.send)).collect();
        drop(clients);
        senders.iter().for_each(|send| send(event));
    }
}
