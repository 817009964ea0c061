//! `chrome.i18n`.

use crate::js;
use serde_json::{Value, json};

/// The message of `_locales` with `$1`, `$2` and so on filled in. Empty if there is none for `key`.
pub fn message(key: &str, substitutions: &[&str]) -> String {
    let text = js::invoke(&js::global("chrome.i18n"), "getMessage", &[&key.into(), &js::encode(&json!(substitutions))]);
    text.ok().and_then(|text| text.as_string()).unwrap_or_default()
}

/// The language of `text` as a BCP 47 code without region, when Chrome is sure of it.
pub async fn detect_language(text: &str) -> Option<String> {
    // Chrome is "reliably" wrong about English that is full of names and addresses.
    if text::words::is_english(text) {
        return Some("en".to_owned());
    }
    let guess: Value = js::call("i18n.detectLanguage", &[json!(text)]).await.ok()?;
    let language = guess["languages"][0]["language"].as_str().filter(|_| guess["isReliable"] == true)?;
    language.split('-').next().filter(|code| *code != "und").map(str::to_owned)
}

/// The browser's language, by its English name.
pub fn language_name() -> String {
    let name = || {
        let code = js::invoke(&js::global("chrome.i18n"), "getUILanguage", &[]).ok()?;
        let arguments = js::encode(&json!([["en"], {"type": "language"}]));
        let names = js_sys::Reflect::construct(&js::global("Intl.DisplayNames").into(), &arguments.into()).ok()?;
        js::invoke(&names, "of", &[&code]).ok()?.as_string()
    };
    name().unwrap_or_default()
}
