//! Where the conversation is scrolled to: its end while the user reads along, earlier entries, or a search hit.

use super::row;
use crate::dom;
use crate::shell::Screen;
use crate::state::State;
use crate::store::Store;
use leptos::html::Div;
use leptos::prelude::*;
use protocol::{Command, RunId};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::spawn_local;
use web_sys::{MouseEvent, ResizeObserver};

/// How close to the end, in pixels, still counts as reading along.
const NEAR_BOTTOM: f64 = 48.0;
/// How close to the top, in pixels, earlier entries are asked for.
const NEAR_TOP: f64 = 240.0;
const FLASH_MS: u32 = 2_000;

#[derive(Clone, Copy)]
pub struct Scrolling {
    pub scroller: NodeRef<Div>,
    /// The element that holds the rows.
    pub list: NodeRef<Div>,
    chat: Store<State>,
    last_top: StoredValue<f64>,
    /// Whether earlier entries are on their way.
    is_loading: StoredValue<bool>,
}

impl Scrolling {
    pub fn new(chat: Store<State>) -> Self {
        let this = Self {
            scroller: NodeRef::new(),
            list: NodeRef::new(),
            chat,
            last_top: StoredValue::new(0.0),
            is_loading: StoredValue::new(false),
        };
        Effect::new(move |_| this.watch_sizes());
        Effect::new(move |_| {
            chat.track();
            if chat.shell.screen.get() == Screen::Conversation {
                request_animation_frame(move || this.follow());
            }
        });
        let earlier = chat.select(|state| state.earlier.clone());
        Effect::new(move |_| {
            let _ = earlier.get();
            this.is_loading.set_value(false);
        });
        Effect::new(move |_| {
            if let Some(id) = chat.shell.sought.get().filter(|id| chat.with(|state| state.entry(id).is_some())) {
                request_animation_frame(move || this.flash(&id));
            }
        });
        this
    }

    pub fn scrolled(self) {
        let Some(element) = self.scroller.get_untracked() else { return };
        let top = f64::from(element.scroll_top());
        // Content can grow between our own scroll and its event, so only a move upwards ends the following.
        if f64::from(element.scroll_height() - element.client_height()) - top < NEAR_BOTTOM {
            self.chat.shell.following.set_value(true);
        } else if top < self.last_top.get_value() {
            self.chat.shell.following.set_value(false);
            if top < NEAR_TOP && !self.is_loading.get_value() {
                self.load_earlier();
            }
        }
        self.last_top.set_value(top);
    }

    /// What the user opens must stay in view as it grows.
    pub fn clicked(self, event: &MouseEvent) {
        if dom::is_within(event.target(), "summary") {
            self.chat.shell.following.set_value(false);
        }
    }

    pub fn load_earlier(self) {
        if let Some(before) = self.chat.with_untracked(|state| state.earlier.clone()) {
            self.is_loading.set_value(true);
            self.chat.shell.following.set_value(false);
            self.chat.shell.send(Command::ShowEarlier { before });
        }
    }

    /// Rows grow without any change of the state: text streams in, maths is typeset, a skipped row is laid out.
    fn watch_sizes(self) {
        let Some((scroller, list)) = self.scroller.get().zip(self.list.get()) else { return };
        // The observer and its callback last as long as the page does.
        let callback = Closure::<dyn Fn()>::new(move || self.follow()).into_js_value();
        if let Ok(observer) = ResizeObserver::new(callback.unchecked_ref()) {
            observer.observe(&scroller);
            observer.observe(&list);
        }
    }

    fn follow(self) {
        let is_due = self.chat.shell.following.get_value() && self.chat.with_untracked(State::has_content);
        if let Some(element) = self.scroller.get_untracked().filter(|_| is_due) {
            element.scroll_to_with_x_and_y(0.0, f64::from(element.scroll_height()));
        }
    }

    fn flash(self, id: &RunId) {
        let Some(element) = document().get_element_by_id(&row::anchor(id)) else { return };
        self.chat.shell.sought.set(None);
        self.chat.shell.following.set_value(false);
        let _ = element.set_attribute("data-flash", "");
        element.scroll_into_view();
        spawn_local(async move {
            chrome::sleep(FLASH_MS).await;
            let _ = element.remove_attribute("data-flash");
        });
    }
}
