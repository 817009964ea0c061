//! The first run: three ways to a working model, the easiest on this machine first.

use super::controls::{button, card, failure, fold, group, live, meter, nothing, paragraph};
use super::key_form::key_form;
use super::{automations, local};
use crate::routines::{RoutinesState, Startable};
use crate::shell::Shell;
use crate::store::Store;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Availability, Command, Mode, ModelErrorKind, Provider, Status};

#[component]
pub fn Setup(
    status: Memo<Option<Status>>,
    mode: Memo<Mode>,
    routines: Store<RoutinesState>,
    startables: Memo<Vec<Startable>>,
) -> AnyView {
    let hint = move || match mode.get() {
        Mode::OnlyOnDevice => paragraph("warning", t("setup_only_on_device")),
        Mode::OnlyInCloud => paragraph("warning", t("setup_only_in_cloud")),
        Mode::PreferOnDevice | Mode::PreferInCloud => nothing(),
    };
    let lead = Memo::new(move |before: Option<&Provider>| {
        let status = status.get().unwrap_or_default();
        // While servers are looked for, the choices stay where they are.
        before.copied().filter(|_| status.local.found.is_none()).unwrap_or_else(|| easiest(&status, mode.get()))
    });
    let choices = move || {
        let lead = lead.get();
        let others = [Provider::Local, Provider::Cloud, Provider::Nano].into_iter().filter(|other| *other != lead);
        let draw =
            |provider| untrack(|| choice(routines.shell, status, provider, if provider == lead { card } else { fold }));
        group("stack", [lead].into_iter().chain(others).map(draw).collect())
    };
    view! {
        <section class="setup" aria-labelledby="setup-title">
            <h2 id="setup-title">{t("setup_title")}</h2>
            {paragraph("hint", t("setup_lead"))}
            {live(hint)}
            {live(choices)}
            {automations::offers(routines, startables)}
        </section>
    }
    .into_any()
}

/// The model that this machine can have with the least effort.
fn easiest(status: &Status, mode: Mode) -> Provider {
    let has_local = status.local.found.iter().flatten().any(|server| !server.models.is_empty());
    match mode {
        Mode::OnlyInCloud => Provider::Cloud,
        _ if has_local => Provider::Local,
        _ if status.nano.availability != Availability::Unavailable => Provider::Nano,
        Mode::OnlyOnDevice => Provider::Local,
        Mode::PreferOnDevice | Mode::PreferInCloud => Provider::Cloud,
    }
}

fn choice(
    shell: Shell,
    status: Memo<Option<Status>>,
    provider: Provider,
    frame: fn(String, Vec<AnyView>) -> AnyView,
) -> AnyView {
    match provider {
        Provider::Nano => {
            frame(t("setup_nano_title"), vec![paragraph("hint", t("setup_nano_text")), nano(shell, status)])
        }
        Provider::Local => frame(t("setup_local_title"), vec![local::offers(shell, status)]),
        Provider::Cloud | Provider::Tab => frame(t("setup_cloud_title"), vec![key_form(shell), cloud_disclosure()]),
    }
}

pub fn cloud_disclosure() -> AnyView {
    group("stack", vec![paragraph("hint", t("disclosure_cloud")), paragraph("hint", t("disclosure_free_tier"))])
}

/// Nano's availability, with the download button or the download's progress.
pub fn nano(shell: Shell, status: Memo<Option<Status>>) -> AnyView {
    let nano = Memo::new(move |_| status.get().unwrap_or_default().nano);
    let failed = Memo::new(move |_| {
        Some(status.get()?.last_error?.failure).filter(|failure| failure.kind == ModelErrorKind::NanoDownloadFailed)
    });
    live(move || {
        let nano = nano.get();
        let mut content = vec![paragraph("availability", word("availability", nano.availability))];
        match (nano.availability, nano.progress) {
            (Availability::Available, _) => {}
            (_, Some(share)) => content = vec![progress(share)],
            (Availability::Unavailable, None) => content.push(paragraph("hint", t("setup_nano_needs"))),
            (Availability::Downloadable | Availability::Downloading, None) => {
                content.extend(failed.get().as_ref().map(failure));
                let download = move || shell.send(Command::DownloadNano);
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

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::LocalServer;

    #[test]
    fn the_first_screen_leads_with_what_this_machine_can_have() {
        let mut status = Status::default();
        assert_eq!(easiest(&status, Mode::PreferOnDevice), Provider::Cloud);
        assert_eq!(easiest(&status, Mode::OnlyOnDevice), Provider::Local);
        status.nano.availability = Availability::Downloadable;
        assert_eq!(easiest(&status, Mode::PreferOnDevice), Provider::Nano);
        let server = serde_json::json!({"endpoint": "http://127.0.0.1:11434", "api": "ollama", "models": ["small"]});
        status.local.found = Some(vec![serde_json::from_value::<LocalServer>(server).unwrap()]);
        assert_eq!(easiest(&status, Mode::PreferOnDevice), Provider::Local);
        assert_eq!(easiest(&status, Mode::OnlyInCloud), Provider::Cloud);
    }
}
