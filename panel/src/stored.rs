//! Keeps the panel's copy of the settings and of the secrets' names in step with storage. Only the worker writes.

use crate::panel::Panel;
use crate::words::{t, tf};
use chrome::storage::Area;
use leptos::prelude::*;
use protocol::{ACCOUNT_KEY, Account, SECRETS_KEY, SETTINGS_KEY, Settings};
use serde_json::Value;
use wasm_bindgen_futures::spawn_local;

pub fn watch(panel: Panel) {
    follow(panel, SETTINGS_KEY, take_settings);
    follow(panel, SECRETS_KEY, take_secrets);
    follow(panel, ACCOUNT_KEY, take_account);
}

fn follow(panel: Panel, key: &'static str, take: fn(Panel, &Value)) {
    // The reactive owner holds the listener for as long as the panel is mounted.
    let _ = StoredValue::new_local(Area::Local.on_change(key, move |value| take(panel, &value)));
    spawn_local(async move {
        match Area::Local.get(key).await {
            Ok(value) => take(panel, &value),
            Err(error) => panel.warn(t("error_settings_unread"), error.0),
        }
    });
}

fn take_settings(panel: Panel, stored: &Value) {
    let (settings, damaged) = Settings::read(stored);
    panel.settings.update(|held| *held = Settings { account: held.account.take(), ..settings });
    if !damaged.is_empty() {
        panel.warn(tf("error_settings_damaged", &[&damaged.join(", ")]), String::new());
    }
}

fn take_account(panel: Panel, stored: &Value) {
    let (account, request) = (Account::read(stored), t("server_expired_notice"));
    if account.as_ref().is_some_and(Account::is_expired) {
        panel.warn(request, String::new());
    } else if panel.notice.get_untracked().is_some_and(|notice| notice.message == request) {
        panel.notice.set(None);
    }
    panel.settings.update(|settings| settings.account = account);
}

fn take_secrets(panel: Panel, stored: &Value) {
    let label = |secret: &Value| Some((secret["name"].as_str()?.to_owned(), secret["site"].as_str()?.to_owned()));
    panel.secrets.set(stored.as_array().into_iter().flatten().filter_map(label).collect());
}
