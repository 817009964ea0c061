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
use crate::panel::{Panel, Screen};
use crate::sites;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{CHAT_TIMEOUT_RANGE, Choice, CloudEndpoint, Command, Mode, Settings, SiteCommand};

pub fn models(panel: Panel) -> AnyView {
    panel.send(Command::Sites(SiteCommand::Refresh));
    // One card for each kind of thing that Shannon connects to.
    let mut cards = vec![card(t("setup_nano_title"), vec![setup::nano(panel)])];
    cards.push(card(t("setup_local_title"), vec![super::local::offers(panel)]));
    cards.extend([cloud(panel), chat_sites(panel), members::members(panel), uses(panel)]);
    cards.push(server(panel));
    cards.push(host(panel));
    super::screen(panel, "models", t("models"), cards)
}

fn cloud(panel: Panel) -> AnyView {
    let standing = panel.setting(cloud_status_text);
    let content = vec![
        live(move || paragraph("availability", standing.get())),
        button("open-settings", "", t("models_cloud_settings"), move || panel.show(Screen::Settings)),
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

fn chat_sites(panel: Panel) -> AnyView {
    let sought = panel.sites.try_update(|sites| sites.sought.take()).flatten();
    if let Some(site) = &sought {
        sites::focus(site, "[data-do=point-editor]");
    }
    let ids = move || panel.site_names.get().into_iter().map(|(id, _)| id).collect::<Vec<String>>();
    let key = |id: &String| id.to_owned();
    let draw = move |id: String| {
        let is_sought = sought.as_ref() == Some(&id);
        site::site(panel, id, is_sought)
    };
    let is_barred = panel.setting(|settings| settings.mode == Mode::OnlyOnDevice);
    let refresh =
        button("refresh-sites", "quiet", t("sites_refresh"), move || sites::send(panel, SiteCommand::Refresh));
    let content = vec![
        group("spread", vec![paragraph("hint", t("sites_hint")), refresh]),
        live(move || if is_barred.get() { paragraph("warning", t("sites_only_on_device")) } else { nothing() }),
        view! { <For each=ids key=key children=draw /> }.into_any(),
        adapter::adding(panel),
    ];
    card(t("sites_title"), content)
}

fn uses(panel: Panel) -> AnyView {
    let planners: Memo<Vec<(String, String)>> = Memo::new(move |_| {
        let mut options = vec![(Choice::Auto.to_string(), t("setting_planner_auto"))];
        sites::offer(panel, &mut options, &[panel.settings.with(|settings| settings.planner_model.clone())]);
        options
    });
    let planner = move || {
        one_of(panel, "plannerModel", t("setting_planner"), planners.get(), |settings| {
            settings.planner_model.to_string()
        })
    };
    let content = vec![
        live(planner),
        paragraph("hint", t("setting_planner_hint")),
        number(panel, "chatTimeoutSeconds", t("setting_chat_timeout"), CHAT_TIMEOUT_RANGE, |settings| {
            settings.chat_timeout_seconds
        }),
    ];
    card(t("sites_settings"), content)
}
