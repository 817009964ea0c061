//! The Models screen: everything that can answer, each one's state, and the council's members.

mod adapter;
mod host;
mod members;
mod server;
mod site;
mod site_request;

pub use host::host;
pub use server::{server, server_status_text};
pub use site_request::{failed_route, paste_form};

use super::controls::{button, card, group, live, nothing, paragraph};
use super::settings::fields::{number, one_of};
use super::setup;
use crate::choices::Choices;
use crate::host::HostState;
use crate::shell::Screen;
use crate::sites;
use crate::sites::Sites;
use crate::store::Store;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{CHAT_TIMEOUT_RANGE, Choice, CloudEndpoint, Command, Mode, Settings, SiteCommand, Status};

#[component]
pub fn ModelsScreen(
    status: Memo<Option<Status>>,
    choices: Choices,
    sites: Store<Sites>,
    host: Store<HostState>,
) -> AnyView {
    let (shell, settings) = (sites.shell, choices.settings);
    shell.send(Command::Sites(SiteCommand::Refresh));
    // One card for each kind of thing that Shannon connects to.
    let mut cards = vec![card(t("setup_nano_title"), vec![setup::nano(shell, status)])];
    cards.push(card(t("setup_local_title"), vec![super::local::offers(shell, status)]));
    cards.extend([cloud(settings), chat_sites(sites, choices), members::members(choices), uses(choices)]);
    cards.push(server(settings));
    cards.push(self::host(host, settings));
    super::screen(shell, "models", t("models"), cards)
}

fn cloud(settings: Store<Settings>) -> AnyView {
    let standing = settings.select(cloud_status_text);
    let content = vec![
        live(move || paragraph("availability", standing.get())),
        button("open-settings", "", t("models_cloud_settings"), move || settings.shell.show(Screen::Settings)),
    ];
    card(t("setup_cloud_title"), content)
}

fn cloud_status_text(settings: &Settings) -> String {
    let key = match settings.cloud_route() {
        CloudEndpoint::Gemini => &settings.gemini_api_key,
        CloudEndpoint::Firebase => &settings.firebase.api_key,
        CloudEndpoint::Server => return server_status_text(settings),
    };
    match settings.mode {
        Mode::OnlyOnDevice => t("models_cloud_unused"),
        _ if key.as_key().is_empty() => t("failure_no_key"),
        _ => tf("models_cloud_ready", &[&settings.model]),
    }
}

fn chat_sites(sites: Store<Sites>, choices: Choices) -> AnyView {
    let sought = sites.try_update(|sites| sites.sought.take()).flatten();
    if let Some(site) = &sought {
        sites::focus(site, "[data-do=point-editor]");
    }
    let ids = move || choices.site_names.get().into_iter().map(|(id, _)| id).collect::<Vec<String>>();
    let key = |id: &String| id.to_owned();
    let draw = move |id: String| {
        let is_sought = sought.as_ref() == Some(&id);
        site::site(sites, id, is_sought)
    };
    let is_barred = choices.settings.select(|settings| settings.mode == Mode::OnlyOnDevice);
    let refresh =
        button("refresh-sites", "quiet", t("sites_refresh"), move || sites::send(sites, SiteCommand::Refresh));
    let content = vec![
        group("spread", vec![paragraph("hint", t("sites_hint")), refresh]),
        live(move || if is_barred.get() { paragraph("warning", t("sites_only_on_device")) } else { nothing() }),
        view! { <For each=ids key=key children=draw /> }.into_any(),
        adapter::adding(sites),
    ];
    card(t("sites_title"), content)
}

fn uses(choices: Choices) -> AnyView {
    let settings = choices.settings;
    let planners: Memo<Vec<(String, String)>> = Memo::new(move |_| {
        let mut options = vec![(Choice::Auto.to_string(), t("setting_planner_auto"))];
        choices.offer(&mut options, &[settings.with(|settings| settings.planner_model.clone())]);
        options
    });
    let planner = move || {
        one_of(settings, "plannerModel", t("setting_planner"), planners.get(), |settings| {
            settings.planner_model.to_string()
        })
    };
    let content = vec![
        live(planner),
        paragraph("hint", t("setting_planner_hint")),
        number(settings, "chatTimeoutSeconds", t("setting_chat_timeout"), CHAT_TIMEOUT_RANGE, |settings| {
            settings.chat_timeout_seconds
        }),
    ];
    card(t("sites_settings"), content)
}
