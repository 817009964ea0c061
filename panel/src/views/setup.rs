//! The first run: three ways to a working model, and what each means for privacy.

use super::controls::{button, card, failure, group, live, meter, nothing, paragraph};
use super::key_form::key_form;
use super::{automations, local};
use crate::panel::Panel;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Availability, Command, Mode, ModelErrorKind};

pub fn setup(panel: Panel) -> AnyView {
    let mode = panel.setting(|settings| settings.mode);
    let hint = move || match mode.get() {
        Mode::OnlyOnDevice => paragraph("warning", t("setup_only_on_device")),
        Mode::OnlyInCloud => paragraph("warning", t("setup_only_in_cloud")),
        Mode::PreferOnDevice | Mode::PreferInCloud => nothing(),
    };
    view! {
        <section class="setup" aria-labelledby="setup-title">
            <h2 id="setup-title">{t("setup_title")}</h2>
            {paragraph("hint", t("setup_lead"))}
            {live(hint)}
            {card(t("setup_nano_title"), vec![paragraph("hint", t("setup_nano_text")), nano(panel)])}
            {card(t("setup_local_title"), vec![local::offers(panel)])}
            {card(t("setup_cloud_title"), vec![cloud_disclosure(), key_form(panel)])}
            {automations::offers(panel)}
            {paragraph("hint", t("disclosure_debugger"))}
        </section>
    }
    .into_any()
}

pub fn cloud_disclosure() -> AnyView {
    group("stack", vec![paragraph("hint", t("disclosure_cloud")), paragraph("hint", t("disclosure_free_tier"))])
}

/// Nano's availability, with the download button or the download's progress.
pub fn nano(panel: Panel) -> AnyView {
    let status = panel.select(|state| state.status.as_ref().map(|status| status.nano).unwrap_or_default());
    let failed = panel.select(|state| {
        let error = state.status.as_ref()?.last_error.as_ref()?;
        (error.failure.kind == ModelErrorKind::NanoDownloadFailed).then(|| error.failure.clone())
    });
    live(move || {
        let nano = status.get();
        let mut content = vec![paragraph("availability", word("availability", nano.availability))];
        match (nano.availability, nano.progress) {
            (Availability::Available, _) => {}
            (_, Some(share)) => content = vec![progress(share)],
            (Availability::Unavailable, None) => content.push(paragraph("hint", t("setup_nano_needs"))),
            (Availability::Downloadable | Availability::Downloading, None) => {
                content.extend(failed.get().as_ref().map(failure));
                let download = move || panel.send(Command::DownloadNano);
                content.push(button("download-nano", "primary", t("download_nano"), download));
            }
        }
        group("stack", content)
    })
}

fn progress(share: f64) -> AnyView {
    meter(tf("chip_downloading", &[&percent(share)]), (share * 100.0).round() as usize, 100)
}

pub fn percent(share: f64) -> String {
    ((share * 100.0).round() as u32).min(100).to_string()
}
