//! The handle that every view is given: the shared signals, and the way to the worker.

use crate::dom;
use crate::draft::Draft;
use crate::state::{Cue, State};
use crate::transport::Transport;
use crate::words::{t, word};
use leptos::prelude::*;
use protocol::{Command, Event, Settings, Status, WindowId};
use serde_json::{Map, Value};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Panel {
    pub window: WindowId,
    pub state: RwSignal<State>,
    pub status: Memo<Option<Status>>,
    pub settings: RwSignal<Settings>,
    /// The name and site of each secret. Values never reach a view.
    pub secrets: RwSignal<Vec<(String, String)>>,
    pub screen: RwSignal<Screen>,
    pub notice: RwSignal<Option<Notice>>,
    pub draft: Draft,
    /// Whether the conversation scrolls along with new content.
    pub following: StoredValue<bool>,
    transport: StoredValue<Option<Rc<dyn Transport>>, LocalStorage>,
    /// The newest partial answer, held until the next frame.
    held: StoredValue<Option<Event>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    Conversation,
    History,
    Settings,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub message: String,
    pub detail: String,
}

impl Panel {
    pub fn new(window: WindowId) -> Self {
        let state = RwSignal::new(State::default());
        Self {
            window,
            state,
            status: Memo::new(move |_| state.with(|state| state.status.clone())),
            settings: RwSignal::new(Settings::default()),
            secrets: RwSignal::new(Vec::new()),
            screen: RwSignal::new(Screen::Conversation),
            notice: RwSignal::new(None),
            draft: Draft::new(),
            following: StoredValue::new(true),
            transport: StoredValue::new_local(None),
            held: StoredValue::new(None),
        }
    }

    pub fn attach(self, transport: Rc<dyn Transport>) {
        self.transport.set_value(Some(transport));
    }

    pub fn send(self, command: Command) {
        if let Some(Err(cause)) = self.transport.get_value().map(|transport| transport.send(&command)) {
            self.draft.put_back();
            self.warn(t("error_no_worker"), cause);
        }
    }

    pub fn change_setting(self, field: &str, value: Value) {
        self.send(Command::ChangeSettings { fields: Map::from_iter([(field.to_owned(), value)]) });
    }

    pub fn receive(self, event: Event) {
        if !matches!(event, Event::PartialAnswer { .. }) {
            self.release();
            return self.apply(event);
        }
        if self.held.with_value(Option::is_none) {
            request_animation_frame(move || self.release());
        }
        self.held.set_value(Some(event));
    }

    pub fn has_work(self) -> bool {
        self.state.with_untracked(State::has_work)
    }

    /// A part of the state, which notifies only when that part changes.
    pub fn select<T>(self, part: impl Fn(&State) -> T + Send + Sync + 'static) -> Memo<T>
    where
        T: PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.state.with(&part))
    }

    /// A setting, which notifies only when that setting changes.
    pub fn setting<T>(self, part: fn(&Settings) -> T) -> Memo<T>
    where
        T: PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.settings.with(part))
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
            Screen::History | Screen::Settings => dom::focus_soon(".screen h2"),
        }
    }

    fn release(self) {
        if let Some(event) = self.held.try_update_value(Option::take).flatten() {
            self.apply(event);
        }
    }

    fn apply(self, event: Event) {
        match self.state.try_update(|state| state.apply(event)).flatten() {
            None => {}
            Some(Cue::Accepted) => self.draft.accepted(),
            Some(Cue::Refused(kind, detail)) => {
                self.warn(word("refusal", kind), detail);
                if self.draft.put_back() {
                    self.send(Command::Draft { text: self.draft.text() });
                }
            }
            Some(Cue::Fill(text)) => self.draft.fill(&text),
            Some(Cue::Compose(selection)) => {
                self.draft.selection.set(selection.filter(|text| !text.trim().is_empty()));
                self.show(Screen::Conversation);
            }
        }
    }
}
