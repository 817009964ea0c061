//! The form for a Gemini API key, which is saved only once Google has accepted it.

use super::controls::{external_link, failure, form, input, live, nothing, paragraph};
use crate::shell::Shell;
use crate::words::t;
use chrome::{BrowserClock, Fetch};
use hybrid_client::gemini::Gemini;
use leptos::prelude::*;
use protocol::{Credential, ModelError};
use wasm_bindgen_futures::spawn_local;

const KEYS_PAGE: &str = "https://aistudio.google.com/apikey";

#[derive(Clone, PartialEq)]
enum KeyCheck {
    Idle,
    Testing,
    Good,
    Bad(ModelError),
}

pub fn key_form(shell: Shell) -> AnyView {
    let typed = RwSignal::new(String::new());
    let trial = RwSignal::new(KeyCheck::Idle);
    let submit = move || {
        if trial.get_untracked() == KeyCheck::Testing {
            return;
        }
        let key = Credential(typed.get_untracked());
        trial.set(KeyCheck::Testing);
        spawn_local(async move {
            let outcome = match Gemini::new(Fetch, BrowserClock).list_models(&key).await {
                Ok(_) => {
                    shell.change_setting("geminiApiKey", key.as_key().into());
                    let _ = typed.try_set(String::new());
                    KeyCheck::Good
                }
                Err(failure) => KeyCheck::Bad(failure),
            };
            // The form may have been closed meanwhile.
            let _ = trial.try_set(outcome);
            crate::dom::reveal_soon(".key-result", web_sys::ScrollLogicalPosition::Nearest);
        });
    };
    let outcome = move || match trial.get() {
        KeyCheck::Idle => nothing(),
        KeyCheck::Testing => paragraph("hint", t("key_testing")),
        KeyCheck::Good => paragraph("good", t("key_good")),
        KeyCheck::Bad(cause) => failure(&cause),
    };
    let fields = vec![input("geminiApiKey", "password", t("key_label"), typed)];
    view! {
        <div class="stack key-form">
            {form("save-key", t("key_save"), fields, Box::new(submit))}
            <div class="key-result" aria-live="polite">{live(outcome)}</div>
            {external_link(KEYS_PAGE.to_owned(), t("key_get").into_any())}
        </div>
    }
    .into_any()
}
