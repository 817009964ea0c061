//! A model server on this machine: the models that were found, and the state of the one in use.

use super::controls::{button, failure, group, live, paragraph};
use super::settings::fields::{switch, text};
use crate::shell::Shell;
use crate::store::Store;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Command, LocalServer, LocalStatus, Settings, Status};
use serde_json::json;

/// Looks for servers, and offers each of their models as one button.
pub fn offers(shell: Shell, status: Memo<Option<Status>>) -> AnyView {
    shell.send(Command::FindLocal);
    let status = Memo::new(move |_| status.get().unwrap_or_default().local);
    live(move || {
        let local = status.get();
        let mut content = standing(&local);
        match local.found.as_deref() {
            None => content.push(paragraph("hint", t("local_looking"))),
            Some([]) => content.push(paragraph("hint", t("local_none"))),
            Some(servers) => content.extend(servers.iter().map(|server| models(shell, server, &local))),
        }
        content.push(button("find-local", "", t("local_look_again"), move || shell.send(Command::FindLocal)));
        group("stack local", content)
    })
}

/// [`offers`], with the settings behind them.
pub fn settings(settings: Store<Settings>, status: Memo<Option<Status>>) -> Vec<AnyView> {
    vec![
        offers(settings.shell, status),
        text(settings, "localEndpoint", t("setting_local_endpoint"), |settings| settings.local_endpoint.clone()),
        text(settings, "localModel", t("setting_local_model"), |settings| settings.local_model.clone()),
        switch(settings, "localFirst", t("setting_local_first"), |settings| settings.local_first),
    ]
}

/// The chosen model's state, or nothing if there is none.
pub fn standing(local: &LocalStatus) -> Vec<AnyView> {
    let ready = local.model.iter().map(|model| match local.is_loading {
        true => paragraph("availability", tf("local_loading", &[&model.name])),
        false => paragraph("availability", tf("local_ready", &[&model.name, &model.window.to_string()])),
    });
    ready.chain(local.failure.iter().map(failure)).collect()
}

fn models(shell: Shell, server: &LocalServer, local: &LocalStatus) -> AnyView {
    let kind = word("local_api", server.api);
    let place = server.endpoint.split_once("://").map_or("", |(_, place)| place);
    if server.models.is_empty() {
        return paragraph("hint", tf("local_no_models", &[&kind, place]));
    }
    let offer = |name: &String| {
        let fields = json!({"localEndpoint": server.endpoint, "localModel": name});
        let fields = fields.as_object().cloned().unwrap_or_default();
        let choose = move || shell.send(Command::ChangeSettings { fields: fields.clone() });
        button("use-local", if local.model.is_none() { "primary" } else { "" }, tf("local_use", &[name]), choose)
    };
    let others = server.models.iter().filter(|name| local.model.as_ref().is_none_or(|used| used.name != **name));
    group(
        "stack",
        [paragraph("hint", tf("local_found", &[&kind, place]))].into_iter().chain(others.map(offer)).collect(),
    )
}
