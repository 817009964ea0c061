//! What is in the composer. The text lives in the element itself, so that nothing fights the caret or an IME.

use leptos::html::Textarea;
use leptos::prelude::*;
use protocol::Millis;
use web_sys::File;

/// For this long after a keystroke, the worker's copy of the draft may be older than the composer's.
const TYPING_MS: Millis = 2_000;

#[derive(Clone, Copy)]
pub struct Draft {
    pub element: NodeRef<Textarea>,
    pub files: RwSignal<Vec<File>, LocalStorage>,
    pub selection: RwSignal<Option<String>>,
    /// What was sent and may yet be refused.
    sent: StoredValue<Option<Sent>, LocalStorage>,
    typed_at: StoredValue<Millis>,
}

struct Sent {
    text: String,
    files: Vec<File>,
    selection: Option<String>,
}

impl Draft {
    pub fn new() -> Self {
        Self {
            element: NodeRef::new(),
            files: RwSignal::new_local(Vec::new()),
            selection: RwSignal::new(None),
            sent: StoredValue::new_local(None),
            typed_at: StoredValue::new(0),
        }
    }

    pub fn text(self) -> String {
        self.element.get_untracked().map(|element| element.value()).unwrap_or_default()
    }

    pub fn set_text(self, text: &str) {
        if let Some(element) = self.element.get_untracked() {
            element.set_value(text);
        }
    }

    pub fn focus(self) {
        if let Some(element) = self.element.get_untracked() {
            let _ = element.focus();
        }
    }

    pub fn typed(self) {
        self.typed_at.set_value(chrome::now());
    }

    /// Takes the worker's text, unless it is a stale echo: typing or sending wakes a worker, which then greets us
    /// with the draft that it had saved.
    pub fn fill(self, text: &str) {
        let is_typing = chrome::now().saturating_sub(self.typed_at.get_value()) < TYPING_MS;
        let was_sent = self.sent.with_value(|sent| sent.as_ref().is_some_and(|sent| sent.text == text));
        if text.is_empty() || !(is_typing || was_sent) {
            self.set_text(text);
        }
    }

    /// Empties the text, and the files and selection too if they go along, keeping them in case of a refusal.
    pub fn clear(self, with_context: bool) {
        let mut sent = Sent { text: self.text(), files: Vec::new(), selection: None };
        if with_context {
            self.files.update(|files| sent.files = std::mem::take(files));
            self.selection.update(|selection| sent.selection = selection.take());
        }
        self.sent.set_value(Some(sent));
        self.set_text("");
    }

    pub fn accepted(self) {
        self.sent.set_value(None);
    }

    /// Restores what was last sent, ahead of anything typed since. Tells whether there was anything.
    pub fn put_back(self) -> bool {
        let Some(sent) = self.sent.try_update_value(Option::take).flatten() else { return false };
        self.set_text(&format!("{}{}", sent.text, self.text()));
        self.files.update(|files| files.extend(sent.files));
        if sent.selection.is_some() {
            self.selection.set(sent.selection);
        }
        true
    }
}
