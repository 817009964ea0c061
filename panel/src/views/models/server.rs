//! The server's card: signing in, the sync's state, and the relay's switch.

use crate::dom;
use crate::store::Store;
use crate::views::controls::{aside, button, checkbox, disclosure, facts, fold, form, group, input, live, name_of};
use crate::views::controls::{nothing, paragraph};
use crate::words::{t, tf, word};
use chrome::storage::Area;
use leptos::prelude::*;
use protocol::{Command, Credential, Mode, SERVER_STATUS_KEY, ServerCommand, ServerStatus, Settings};
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen_futures::spawn_local;

pub fn server(settings: Store<Settings>) -> AnyView {
    let status = watch_status();
    let is_signed_in = settings.select(|settings| settings.account.as_ref().is_some_and(|held| !held.is_expired()));
    let state = move || name_of(status.read().state);
    let scope = vec![paragraph("hint", t("server_syncs")), paragraph("hint", t("server_never_syncs"))];
    let content = vec![
        view! { <div class="stack" aria-live="polite">{live(move || standing(status.get()))}</div> }.into_any(),
        live(move || if is_signed_in.get() { signed_in(settings, status) } else { sign_in(settings) }),
        disclosure("server-scope", t("server_scope"), false, scope),
    ];
    fold(t("server_title"), vec![view! { <div class="stack server" data-state=state>{content}</div> }.into_any()])
}

/// The cloud's status when the server is its route.
pub fn server_status_text(settings: &Settings) -> String {
    match settings.account.as_ref().filter(|account| !account.is_expired()) {
        _ if settings.mode == Mode::OnlyOnDevice => t("models_cloud_unused"),
        Some(account) => tf("server_is_cloud", &[account.host()]),
        None => t("failure_server_signed_out"),
    }
}

/// The worker keeps the status in storage, where it can be read while the worker sleeps.
fn watch_status() -> RwSignal<ServerStatus> {
    let status = RwSignal::new(ServerStatus::default());
    let take = move |stored: Value| {
        let _ = status.try_set(ServerStatus::deserialize(&stored).unwrap_or_default());
    };
    let _ = StoredValue::new_local(Area::Session.on_change(SERVER_STATUS_KEY, take));
    spawn_local(async move { take(Area::Session.get(SERVER_STATUS_KEY).await.unwrap_or_default()) });
    status
}

fn send(settings: Store<Settings>, command: ServerCommand) {
    settings.shell.send(Command::Server(command));
}

fn standing(status: ServerStatus) -> AnyView {
    let mut content = vec![paragraph("availability", word("sync_state", status.state))];
    if let Some((fault, detail)) = status.fault {
        content
            .push(group("failure", vec![paragraph("message", word("server_fault", fault)), aside("detail", detail)]));
    }
    content.into_any()
}

fn sign_in(settings: Store<Settings>) -> AnyView {
    let expired =
        settings.select(|settings| settings.account.as_ref().map(|old| (old.origin.clone(), old.email.clone())));
    let (address, email) = expired.get_untracked().unwrap_or_default();
    let [address, email, password] = [address, email, String::new()].map(RwSignal::<String>::new);
    let submit = move || {
        let (address, email) = (address.get_untracked(), email.get_untracked());
        send(settings, ServerCommand::SignIn { address, email, password: Credential(password.get_untracked()) });
    };
    let fields = vec![
        input("serverAddress", "text", t("server_address"), address),
        input("serverEmail", "text", t("server_email"), email),
        input("serverPassword", "password", t("server_password"), password),
    ];
    let content = vec![
        form("server-sign-in", t("server_sign_in"), fields, Box::new(submit)),
        paragraph("hint", t("server_sign_in_hint")),
        live(move || if expired.read().is_some() { sign_out(settings) } else { nothing() }),
    ];
    group("stack", content)
}

fn sign_out(settings: Store<Settings>) -> AnyView {
    button("server-sign-out", "", t("server_sign_out"), move || send(settings, ServerCommand::SignOut))
}

fn signed_in(settings: Store<Settings>, status: RwSignal<ServerStatus>) -> AnyView {
    let who =
        settings.select(|settings| settings.account.as_ref().map(|held| (held.host().to_owned(), held.email.clone())));
    let summary = move || {
        let (host, email) = who.get().unwrap_or_default();
        let synced = status.read().synced_at.map_or_else(|| t("server_not_yet"), dom::date_time);
        facts(vec![(t("server_host"), host), (t("server_email"), email), (t("server_last_sync"), synced)])
    };
    let offered = move || match status.read().offered.join(", ") {
        names if names.is_empty() => nothing(),
        names => paragraph("good offered", tf("server_offered", &[&names])),
    };
    let is_relaying = settings.select(|settings| settings.account.as_ref().is_some_and(|held| held.relay));
    let allow = move |on: bool| send(settings, ServerCommand::AllowRelay { on });
    let sync = button("sync-now", "", t("server_sync_now"), move || send(settings, ServerCommand::SyncNow));
    let content = vec![
        live(summary),
        group("actions", vec![sync, sign_out(settings)]),
        checkbox("relay", String::new(), t("server_relay"), is_relaying, Box::new(allow)),
        paragraph("hint", t("server_relay_hint")),
        live(offered),
    ];
    group("stack", content)
}
