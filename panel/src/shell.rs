//! What any view may do: send a command, warn, change the screen and move the focus.

use crate::dom;
use crate::draft::Draft;
use crate::environment::Environment;
use crate::replies::{Replies, Waiter};
use crate::state::State;
use crate::transport::Transport;
use crate::words::t;
use leptos::prelude::*;
use protocol::{CapturePage, Command, CommandId, CommandMessage, ConversationId, Place, RunId, WindowId};
use serde_json::{Map, Value};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use wasm_bindgen_futures::spawn_local;

const COPIED_MS: u32 = 2_000;

/// A page has one for its whole life. It is a pointer because nearly every handler captures it.
#[derive(Clone, Copy)]
pub struct Shell(&'static ShellState);

pub struct ShellState {
    pub window: WindowId,
    pub environment: Environment,
    pub screen: RwSignal<Screen>,
    pub notice: RwSignal<Option<Notice>>,
    pub draft: Draft,
    /// Whether the conversation scrolls along with new content.
    pub following: StoredValue<bool>,
    /// An entry to scroll to once it is drawn.
    pub sought: RwSignal<Option<RunId>>,
    /// What the viewer shows, while it is open.
    pub viewed: RwSignal<Option<Arc<CapturePage>>>,
    /// True for a moment after something was copied.
    pub copied: RwSignal<bool>,
    chat: RwSignal<State>,
    connection: StoredValue<Option<Rc<Connection>>, LocalStorage>,
    replies: StoredValue<Replies>,
}

struct Connection {
    transport: Rc<dyn Transport>,
    /// Told who was waiting for a command that could not be sent.
    on_unsent: Box<dyn Fn(Waiter)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    Automations,
    Conversation,
    History,
    Models,
    Settings,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub message: String,
    pub detail: String,
}

impl Shell {
    pub fn new(window: WindowId, environment: Environment, chat: RwSignal<State>) -> Self {
        Self(Box::leak(Box::new(ShellState {
            window,
            environment,
            screen: RwSignal::new(Screen::Conversation),
            notice: RwSignal::new(None),
            draft: Draft::new(),
            following: StoredValue::new(true),
            sought: RwSignal::new(None),
            viewed: RwSignal::new(None),
            copied: RwSignal::new(false),
            chat,
            connection: StoredValue::new_local(None),
            replies: StoredValue::new(Replies::default()),
        })))
    }

    pub fn attach(self, transport: Rc<dyn Transport>, on_unsent: Box<dyn Fn(Waiter)>) {
        self.connection.set_value(Some(Rc::new(Connection { transport, on_unsent })));
    }

    pub fn send(self, command: Command) {
        let Some(connection) = self.connection.get_value() else { return };
        let id = self.replies.try_update_value(|replies| replies.expect(&command)).flatten();
        if let Err(cause) = connection.transport.send(&CommandMessage { id, command }) {
            id.and_then(|id| self.take_waiter(id)).into_iter().for_each(&connection.on_unsent);
            self.warn(t("error_no_worker"), cause);
        }
    }

    /// Sends what the user has just asked for, and dismisses the notice of any earlier refusal.
    pub fn request(self, command: Command) {
        self.notice.set(None);
        self.send(command);
    }

    pub fn take_waiter(self, id: CommandId) -> Option<Waiter> {
        self.replies.try_update_value(|replies| replies.take(id)).flatten()
    }

    /// Gives the worker the composer's text, which the `run-agent` shortcut would run.
    pub fn send_draft(self) {
        self.send(Command::Draft { text: self.draft.text(), is_asking: self.draft.asking.get_untracked() });
    }

    pub fn change_setting(self, field: &str, value: Value) {
        self.send(Command::ChangeSettings { fields: Map::from_iter([(field.to_owned(), value)]) });
    }

    pub fn warn(self, message: String, detail: String) {
        self.notice.set(Some(Notice { message, detail }));
    }

    /// Shows a screen and moves the focus there.
    pub fn show(self, screen: Screen) {
        if self.screen.get_untracked() != screen {
            self.screen.set(screen);
        }
        match screen {
            Screen::Conversation => self.draft.focus(),
            Screen::Automations | Screen::History | Screen::Models | Screen::Settings => dom::focus_soon(".screen h2"),
        }
    }

    /// Shows a conversation at its end, or at `entry`.
    pub fn open(self, conversation: ConversationId, entry: Option<RunId>) {
        self.reveal_conversation(entry.clone());
        self.send(Command::Open { conversation: Some(conversation), entry });
    }

    /// Shows an empty conversation, which will be kept in `place`.
    pub fn begin(self, place: Place) {
        self.reveal_conversation(None);
        self.send(Command::New { place });
    }

    /// The same, in the workspace of the conversation that is shown.
    pub fn begin_here(self, temporary: bool) {
        self.begin(Place { temporary, ..self.chat.with_untracked(|chat| chat.info.place.clone()) });
    }

    pub fn copy(self, text: String) {
        spawn_local(async move {
            if !dom::copy(&text).await {
                return self.warn(t("error_copy_text"), String::new());
            }
            self.copied.set(true);
            chrome::sleep(COPIED_MS).await;
            self.copied.set(false);
        });
    }

    fn reveal_conversation(self, entry: Option<RunId>) {
        self.notice.set(None);
        self.chat.update(|chat| chat.page_view = None);
        self.following.set_value(entry.is_none());
        self.sought.set(entry);
        self.show(Screen::Conversation);
    }
}

impl Deref for Shell {
    type Target = ShellState;

    fn deref(&self) -> &ShellState {
        self.0
    }
}
