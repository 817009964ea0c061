//! The settings screen. A change goes to the worker, and comes back through storage.

mod cloud;
mod fields;
mod shortcuts;
mod sites;

use super::controls::{card, live, name_of, paragraph, variants};
use super::setup;
use crate::panel::Panel;
use crate::words::{t, word};
use fields::{number, one_of, switch};
use leptos::prelude::*;
use protocol::{Approvals, CLOUD_CALLS_RANGE, MAX_FAILURES_RANGE, MAX_STEPS_RANGE, Mode};

pub fn settings(panel: Panel) -> AnyView {
    let cards = vec![
        model(panel),
        cloud::cloud(panel),
        safety(panel),
        sites::rules(panel),
        sites::secrets(panel),
        limits(panel),
        shortcuts::shortcuts(panel),
    ];
    super::screen(panel, "settings", t("settings"), cards)
}

fn model(panel: Panel) -> AnyView {
    let mode = panel.setting(|settings| settings.mode);
    let content = vec![
        one_of(panel, "mode", t("setting_mode"), variants::<Mode>("mode"), |settings| name_of(settings.mode)),
        live(move || paragraph("hint", word("mode_hint", mode.get()))),
        setup::nano(panel),
    ];
    card(t("settings_model"), content)
}

fn safety(panel: Panel) -> AnyView {
    let approvals = panel.setting(|settings| settings.approvals);
    let options = variants::<Approvals>("approvals");
    let content = vec![
        one_of(panel, "approvals", t("setting_approvals"), options, |settings| name_of(settings.approvals)),
        live(move || paragraph("hint", word("approvals_hint", approvals.get()))),
        switch(panel, "trustedInput", t("setting_trusted_input"), |settings| settings.trusted_input),
        paragraph("hint", t("disclosure_debugger")),
    ];
    card(t("settings_safety"), content)
}

fn limits(panel: Panel) -> AnyView {
    let content = vec![
        number(panel, "maxSteps", t("setting_max_steps"), MAX_STEPS_RANGE, |settings| settings.max_steps),
        number(panel, "maxFailures", t("setting_max_failures"), MAX_FAILURES_RANGE, |settings| settings.max_failures),
        number(panel, "maxCloudCallsPerRun", t("setting_calls_per_run"), CLOUD_CALLS_RANGE, |settings| {
            settings.max_cloud_calls_per_run
        }),
        number(panel, "maxCloudCallsPerDay", t("setting_calls_per_day"), CLOUD_CALLS_RANGE, |settings| {
            settings.max_cloud_calls_per_day
        }),
    ];
    card(t("settings_limits"), content)
}
