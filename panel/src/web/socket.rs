//! The web app's connection to the server: one WebSocket, which is opened again whenever it drops.

use super::account;
use super::session_storage::{CONVERSATION, DRAFT, SessionStorage};
use crate::library::LibraryState;
use crate::panel::Panel;
use crate::transport::Transport;
use crate::words::t;
use chrome::socket::Socket;
use futures::StreamExt;
use leptos::prelude::*;
use protocol::{Command, CommandMessage, ConversationId, Event, LibraryCommand, Place, Settings};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

const PATH: &str = "/app/ws";
const FIRST_WAIT_MS: u32 = 500;
const LONGEST_WAIT_MS: u32 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Opening,
    /// The server has answered.
    Open,
    Lost,
}

pub struct SocketTransport {
    panel: Panel,
    link: RwSignal<Link>,
    kept: SessionStorage,
    /// Only while it is open.
    socket: RefCell<Option<Socket>>,
}

impl SocketTransport {
    pub fn open(panel: Panel, link: RwSignal<Link>, kept: SessionStorage) -> Rc<Self> {
        let transport = Rc::new(Self { panel, link, kept, socket: RefCell::new(None) });
        let own = Rc::clone(&transport);
        spawn_local(async move { own.stay_connected().await });
        transport
    }

    async fn stay_connected(&self) {
        let inbox = self.panel.inbox();
        let mut wait_ms = FIRST_WAIT_MS;
        loop {
            self.connect(&inbox).await;
            if self.link.get_untracked() == Link::Open {
                wait_ms = FIRST_WAIT_MS;
                self.give_up_waiting();
            }
            self.link.set(Link::Lost);
            // A browser does not tell why a handshake was refused. Someone else may have signed in, in another tab.
            if account::current().await.is_ok_and(|email| email.as_ref() != Some(&self.kept.email)) {
                return super::reload_page();
            }
            // The jitter keeps all who were connected from coming back at once.
            chrome::sleep((f64::from(wait_ms) * (0.5 + js_sys::Math::random() / 2.0)) as u32).await;
            wait_ms = (wait_ms * 2).min(LONGEST_WAIT_MS);
        }
    }

    /// Lasts as long as one socket does.
    async fn connect(&self, inbox: &dyn Fn(Event)) {
        let origin = window().location().origin().unwrap_or_default().replacen("http", "ws", 1);
        let Some((socket, mut incoming)) = Socket::connect(&format!("{origin}{PATH}")).await else { return };
        self.socket.replace(Some(socket));
        let mut skipped = self.greet();
        while let Some(Ok(text)) = incoming.next().await {
            self.receive(&text, &mut skipped, inbox);
        }
        self.socket.replace(None);
    }

    /// Each socket is a new window to the server, which answers a hello with an empty conversation. If another is to be
    /// shown, this gives the types of the events that tell of the empty one.
    fn greet(&self) -> Vec<&'static str> {
        self.panel.shell.send(Command::Hello { window: self.panel.shell.window });
        let id = self.kept.get(CONVERSATION);
        let place = self.panel.chat.with_untracked(|state| state.info.place.clone());
        if !id.is_empty() {
            self.panel.shell.send(Command::Open { conversation: Some(ConversationId(id)), entry: None });
        } else if place != Place::default() {
            self.panel.shell.send(Command::New { place });
        } else {
            return Vec::new();
        }
        vec!["conversation", "info"]
    }

    fn receive(&self, text: &str, skipped: &mut Vec<&'static str>, inbox: &dyn Fn(Event)) {
        if self.link.get_untracked() != Link::Open {
            self.link.set(Link::Open);
            self.panel
                .shell
                .notice
                .update(|notice| drop(notice.take_if(|notice| notice.message == t("error_no_worker"))));
        }
        let message: Value = serde_json::from_str(text).unwrap_or_default();
        let kind = message["type"].as_str().unwrap_or_default();
        if let Some(index) = skipped.iter().position(|skipped| *skipped == kind) {
            skipped.remove(index);
        } else if kind == "settings" {
            // The side panel reads these from storage, so they are no `Event`.
            self.panel.settings.set(Settings::read(&message["settings"]).0);
        } else if let Ok(event) = Event::deserialize(&message) {
            if let Event::Info(info) = &event {
                self.kept.set(CONVERSATION, &info.id.clone().unwrap_or_default().0);
            }
            inbox(event);
        } else {
            self.panel.shell.warn(t("web_error_unread"), kind.to_owned());
        }
    }

    /// What was sent will get no answer now, and the server has forgotten what was attached.
    fn give_up_waiting(&self) {
        let panel = self.panel;
        panel.library.update(LibraryState::refused);
        if panel.shell.draft.put_back() {
            panel.shell.send_draft();
        }
        if panel.chat.with_untracked(|state| !state.captures.is_empty()) {
            panel.shell.warn(t("web_error_detached"), String::new());
        }
    }
}

impl Transport for SocketTransport {
    fn send(&self, message: &CommandMessage) -> Result<(), String> {
        let command = &message.command;
        match (command, self.socket.borrow_mut().as_mut()) {
            // What has not been sent stays in this browser.
            (Command::Draft { text, .. }, _) => self.kept.set(DRAFT, text),
            (_, Some(socket)) => socket.send(json!(message).to_string()),
            (_, None) if can_wait(command) => {}
            (_, None) => return Err(String::new()),
        }
        Ok(())
    }
}

/// Whether it only asks for something that is sent, or asked for again, once the socket is back.
fn can_wait(command: &Command) -> bool {
    use LibraryCommand::{Browse, ListMemories, Search, Suggest};
    matches!(
        command,
        Command::RefreshStatus | Command::Library(Browse { .. } | ListMemories { .. } | Search { .. } | Suggest { .. })
    )
}
