//! The extension's messages, for a page that has no `chrome.i18n`.
//!
//! Where a message would be wrong on the web, one whose key has [`PREFIX`] before it takes its place.

use crate::words;
use gloo_net::http::Request;
use serde_json::Value;
use std::cell::RefCell;

const PATH: &str = "/_locales/en/messages.json";
const PREFIX: &str = "on_web_";

thread_local! {
    static MESSAGES: RefCell<Value> = const { RefCell::new(Value::Null) };
}

pub async fn fetch() -> Result<(), String> {
    let response = Request::get(PATH).send().await.map_err(|error| error.to_string())?;
    if !response.ok() {
        return Err(format!("the status was {}", response.status()));
    }
    let text = response.text().await.map_err(|error| error.to_string())?;
    MESSAGES.set(serde_json::from_str(&text).map_err(|error| error.to_string())?);
    words::look_up_with(|key, substitutions| MESSAGES.with_borrow(|messages| message(messages, key, substitutions)));
    Ok(())
}

/// Fills in `$1` to `$9` in one pass, so that a `$` in a substitution stays as it is.
fn message(messages: &Value, key: &str, substitutions: &[&str]) -> String {
    let find = |key: &str| messages[key]["message"].as_str();
    let mut chars = find(&format!("{PREFIX}{key}")).or_else(|| find(key)).unwrap_or_default().chars();
    let mut text = String::new();
    while let Some(next) = chars.next() {
        if next != '$' {
            text.push(next);
            continue;
        }
        match chars.next() {
            Some(digit @ '1'..='9') => text.extend(substitutions.get(digit as usize - '1' as usize).copied()),
            other => text.extend(other),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_message_is_filled_in_once_and_the_web_has_the_last_word() {
        let messages = json!({
            "cost": {"message": "$2 costs $$ $1$3."},
            "hello": {"message": "In the panel"},
            "on_web_hello": {"message": "On the web"},
        });
        let texts = ["cost", "hello", "missing"].map(|key| message(&messages, key, &["$2", "Tea"]));
        assert_eq!(texts, ["Tea costs $ $2.", "On the web", ""]);
    }

    #[test]
    fn every_message_for_the_web_replaces_one_that_exists() {
        let messages: Value = serde_json::from_str(include_str!("../../../public/_locales/en/messages.json")).unwrap();
        let replaced: Vec<_> =
            messages.as_object().unwrap().keys().filter_map(|key| key.strip_prefix(PREFIX)).collect();
        assert!(!replaced.is_empty());
        assert_eq!(replaced.into_iter().find(|key| messages[*key].is_null()), None);
    }
}
