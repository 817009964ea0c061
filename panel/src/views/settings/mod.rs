//! The settings screen. A change goes to the worker, and comes back through storage.

mod cloud;
pub mod fields;
mod search;
mod shortcuts;
mod sites;

pub use search::request_search;

use super::controls::{button, card, fold, live, name_of, paragraph, variants};
use super::setup;
use crate::host::HostState;
use crate::shell::Screen;
use crate::store::Store;
use crate::words::{t, word};
use fields::{number, one_of, switch};
use leptos::prelude::*;
use protocol::{
    Approvals, CLOUD_CALLS_RANGE, HISTORY_LENGTH_RANGE, MAX_FAILURES_RANGE, MAX_STEPS_RANGE, Mode, SavedPrompt,
    Settings, Status,
};

#[component]
pub fn SettingsScreen(
    settings: Store<Settings>,
    status: Memo<Option<Status>>,
    secrets: RwSignal<Vec<(String, String)>>,
    host: Store<HostState>,
    prompts: Memo<Vec<SavedPrompt>>,
) -> AnyView {
    let cards = vec![
        model(settings, status),
        safety(settings),
        fold(t("setup_local_title"), super::local::settings(settings, status)),
        cloud::cloud(settings),
        sites::rules(settings),
        sites::secrets(settings.shell, secrets),
        chat(settings, prompts),
        shortcuts::shortcuts(settings),
        super::models::host(host, settings),
        super::models::server(settings),
        advanced(settings),
    ];
    super::screen(settings.shell, "settings", t("settings"), cards)
}

fn model(settings: Store<Settings>, status: Memo<Option<Status>>) -> AnyView {
    let mode = settings.select(|settings| settings.mode);
    let content = vec![
        one_of(settings, "mode", t("setting_mode"), variants::<Mode>("mode"), |settings| name_of(settings.mode)),
        live(move || paragraph("hint", word("mode_hint", mode.get()))),
        setup::nano(settings.shell, status),
        button("models", "", t("models_open"), move || settings.shell.show(Screen::Models)),
    ];
    card(t("settings_model"), content)
}

fn chat(settings: Store<Settings>, prompts: Memo<Vec<SavedPrompt>>) -> AnyView {
    let option = |prompt: &SavedPrompt| (prompt.name.clone(), format!("/{}", prompt.name));
    let default_prompt = move || {
        let label = t("setting_default_prompt");
        one_of(settings, "defaultPrompt", label, prompts.read().iter().map(option).collect(), |settings| {
            settings.default_prompt.clone()
        })
    };
    let content = vec![
        number(settings, "historyLength", t("setting_history_length"), HISTORY_LENGTH_RANGE, |settings| {
            settings.history_length
        }),
        paragraph("hint", t("setting_history_length_hint")),
        live(default_prompt),
        paragraph("hint", t("setting_default_prompt_hint")),
    ];
    fold(t("settings_chat"), content)
}

fn safety(settings: Store<Settings>) -> AnyView {
    let approvals = settings.select(|settings| settings.approvals);
    let options = variants::<Approvals>("approvals");
    let content = vec![
        one_of(settings, "approvals", t("setting_approvals"), options, |settings| name_of(settings.approvals)),
        live(move || paragraph("hint", word("approvals_hint", approvals.get()))),
    ];
    card(t("settings_safety"), content)
}

fn advanced(settings: Store<Settings>) -> AnyView {
    let content = vec![
        switch(settings, "trustedInput", t("setting_trusted_input"), |settings| settings.trusted_input),
        paragraph("hint", t("disclosure_debugger")),
        search::switch(),
        number(settings, "maxSteps", t("setting_max_steps"), MAX_STEPS_RANGE, |settings| settings.max_steps),
        number(settings, "maxFailures", t("setting_max_failures"), MAX_FAILURES_RANGE, |settings| {
            settings.max_failures
        }),
        number(settings, "maxCloudCallsPerRun", t("setting_calls_per_run"), CLOUD_CALLS_RANGE, |settings| {
            settings.max_cloud_calls_per_run
        }),
        number(settings, "maxCloudCallsPerDay", t("setting_calls_per_day"), CLOUD_CALLS_RANGE, |settings| {
            settings.max_cloud_calls_per_day
        }),
    ];
    fold(t("settings_advanced"), content)
}
