//! The sign-in form, which stands in for the web app until the server knows who is there.

use crate::dom;
use crate::views::controls::{checkbox, form, live, paragraph};
use crate::web::account;
use crate::words::t;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

/// `found` is what [`account::current`] gave. `app` is given the user's email.
pub fn sign_in_or_app(found: Result<Option<String>, String>, app: fn(String) -> AnyView) -> AnyView {
    let user = RwSignal::new(found.clone().unwrap_or_default());
    let error = RwSignal::new(found.err().unwrap_or_default());
    live(move || {
        let email = user.get();
        untrack(|| email.map_or_else(|| sign_in(user, error), app))
    })
}

fn sign_in(user: RwSignal<Option<String>>, error: RwSignal<String>) -> AnyView {
    let (email, password) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (remember, is_busy) = (RwSignal::new(false), RwSignal::new(false));
    let submit = move || {
        if is_busy.get_untracked() {
            return;
        }
        is_busy.set(true);
        error.set(String::new());
        spawn_local(async move {
            match account::sign_in(email.get_untracked().trim(), &password.get_untracked(), remember.get_untracked())
                .await
            {
                Ok(email) => user.set(Some(email)),
                Err(message) => {
                    is_busy.set(false);
                    error.set(message);
                    dom::focus_soon(".sign-in [name=password]");
                }
            }
        });
    };
    let is_remembered = Memo::new(move |_| remember.get());
    let fields = vec![
        field("email", "text", "username", t("web_email"), email),
        field("password", "password", "current-password", t("web_password"), password),
        checkbox("remember", String::new(), t("web_remember"), is_remembered, Box::new(move |on| remember.set(on))),
        view! { <p class="error" role="alert">{move || error.get()}</p> }.into_any(),
    ];
    let busy = move || is_busy.try_get().unwrap_or_default().to_string();
    view! {
        <main class="sign-in" aria-busy=busy>
            <img src="icons/mark.svg" alt="" width="72" height="72" />
            <h1>{t("web_sign_in_title")}</h1>
            {form("sign-in", t("web_sign_in"), fields, Box::new(submit))}
            {paragraph("hint", t("web_sign_in_hint"))}
        </main>
    }
    .into_any()
}

/// Unlike the panel's fields, it tells a password manager what it is for.
fn field(
    name: &'static str,
    kind: &'static str,
    purpose: &'static str,
    label: String,
    value: RwSignal<String>,
) -> AnyView {
    let typed = move |event: web_sys::Event| value.set(event_target_value(&event));
    let is_first = name == "email";
    let input = view! {
        <input type=kind name=name autocomplete=purpose autofocus=is_first required=true on:input=typed />
    };
    view! { <label class="field"><span>{label}</span>{input}</label> }.into_any()
}
