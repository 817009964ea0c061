//! Keeps the panel's copy of the settings and of the secrets' names in step with storage. Only the worker writes.

use crate::shell::Shell;
use crate::store::Store;
use crate::words::{t, tf};
use chrome::storage::Area;
use leptos::prelude::*;
use protocol::{ACCOUNT_KEY, Account, SECRETS_KEY, SETTINGS_KEY, Settings};
use serde_json::Value;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

pub fn watch(settings: Store<Settings>, secrets: RwSignal<Vec<(String, String)>>) {
    follow(settings.shell, SETTINGS_KEY, Rc::new(move |stored| take_settings(settings, stored)));
    follow(settings.shell, SECRETS_KEY, Rc::new(move |stored| secrets.set(secret_labels(stored))));
    follow(settings.shell, ACCOUNT_KEY, Rc::new(move |stored| take_account(settings, stored)));
}

fn follow(shell: Shell, key: &'static str, take: Rc<dyn Fn(&Value)>) {
    let changed = Rc::clone(&take);
    // The reactive owner holds the listener for as long as the panel is mounted.
    let _ = StoredValue::new_local(Area::Local.on_change(key, move |value| changed(&value)));
    spawn_local(async move {
        match Area::Local.get(key).await {
            Ok(value) => take(&value),
            Err(error) => shell.warn(t("error_settings_unread"), error.0),
        }
    });
}

fn take_settings(settings: Store<Settings>, stored: &Value) {
    let (read, damaged) = Settings::read(stored);
    settings.update(|held| *held = Settings { account: held.account.take(), ..read });
    if !damaged.is_empty() {
        settings.shell.warn(tf("error_settings_damaged", &[&damaged.join(", ")]), String::new());
    }
}

fn take_account(settings: Store<Settings>, stored: &Value) {
    let (account, request) = (Account::read(stored), t("server_expired_notice"));
    if account.as_ref().is_some_and(Account::is_expired) {
        settings.shell.warn(request, String::new());
    } else if settings.shell.notice.get_untracked().is_some_and(|notice| notice.message == request) {
        settings.shell.notice.set(None);
    }
    settings.update(|settings| settings.account = account);
}

fn secret_labels(stored: &Value) -> Vec<(String, String)> {
    let label = |secret: &Value| Some((secret["name"].as_str()?.to_owned(), secret["site"].as_str()?.to_owned()));
    stored.as_array().into_iter().flatten().filter_map(label).collect()
}
