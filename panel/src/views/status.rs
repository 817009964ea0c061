//! The chip that says which model is answering, and the details behind it.

use super::controls::{button, group, live, name_of, nothing, paragraph, route_failure};
use super::{local, prose, setup};
use crate::choices::{self, Choices};
use crate::shell::{Screen, Shell};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{
    Agent, Availability, Choice, Command, Mode, Provider, RouteError, Settings, Spent, Status, Table, clip,
};

/// The header has no room for more of a chat site's name.
const SITE_CHARS: usize = 14;

#[component]
pub fn Chip(status: Memo<Option<Status>>, choices: Choices, open: RwSignal<bool>) -> AnyView {
    let shown = move || status.get().map(|status| with_site(status, choices));
    let provider = move || shown().and_then(|status| status.provider).map_or_else(|| "none".to_owned(), name_of);
    let is_checking = move || status.get().is_none().to_string();
    let is_downloading =
        move || status.get().is_some_and(|status| status.nano.availability == Availability::Downloading);
    let text = move || shown().map_or_else(|| t("chip_checking"), |status| label(choices, &status));
    let expanded = move || open.get().to_string();
    let toggle = move |_: leptos::ev::MouseEvent| {
        open.update(|open| *open = !*open);
        if open.get_untracked() {
            choices.settings.shell.send(Command::RefreshStatus);
        }
    };
    // The role is on a wrapper, because a button can have no other and hides those of its children.
    view! {
        <div class="chip" role="status" data-provider=provider aria-busy=is_checking data-downloading=is_downloading>
            <button type="button" data-do="chip" title=t("chip_hint") aria-expanded=expanded on:click=toggle>
                <span>{text}</span>
            </button>
        </div>
    }
    .into_any()
}

/// The worker predicts only the device and the cloud, so with neither the chip shows a chat site that is chosen.
fn with_site(mut status: Status, choices: Choices) -> Status {
    if status.provider.is_none() && status.nano.availability != Availability::Downloading {
        status.site = chosen_site(&choices.settings.read(), &choices.agents.read());
        status.provider = status.site.is_some().then_some(Provider::Tab);
    }
    status
}

/// The site that is to answer questions, or else to plan tasks, if it can be used.
fn chosen_site(settings: &Settings, agents: &[Agent]) -> Option<String> {
    choices::in_use(settings, agents).into_iter().find_map(|model| match model.clone() {
        Choice::Tab(site) if settings.mode != Mode::OnlyOnDevice && settings.chat_sites.contains(&site) => Some(site),
        _ => None,
    })
}

fn label(choices: Choices, status: &Status) -> String {
    if let (Some(Provider::Tab), Some(site)) = (status.provider, &status.site) {
        return clip(&choices.site_name(site), SITE_CHARS);
    }
    let downloading = |share: f64| tf("chip_downloading", &[&setup::percent(share)]);
    match (status.provider, status.nano.progress) {
        (Some(Provider::Nano), _) => word("provider", Provider::Nano),
        (Some(Provider::Local), _) if status.local.is_loading => t("chip_loading"),
        (Some(Provider::Local), _) => {
            tf("chip_local", &[short_name(status.local.model.as_ref().map_or("", |model| &model.name))])
        }
        (_, Some(share)) => downloading(share),
        (Some(provider), None) => word("provider", provider),
        (None, None) if status.nano.availability == Availability::Downloading => downloading(0.0),
        (None, None) => t("chip_set_up"),
    }
}

/// A model's name without the folder, file type or default tag that its server adds.
fn short_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name).trim_end_matches(".gguf").trim_end_matches(":latest")
}

#[component]
pub fn StatusDetails(
    shell: Shell,
    status: Memo<Option<Status>>,
    spent: Memo<Vec<Spent>>,
    open: RwSignal<bool>,
) -> AnyView {
    let show_models = move || {
        open.set(false);
        shell.show(Screen::Models);
    };
    let problems = move || {
        let status = status.get().unwrap_or_default();
        let is_new = |route: &RouteError| Some(&route.failure) != status.local.failure.as_ref();
        let last_error = status.last_error.filter(|error| Some(error) != status.reason.as_ref() && is_new(error));
        vec![problem(t("status_reason"), status.reason.filter(is_new)), problem(t("status_last_error"), last_error)]
            .into_any()
    };
    let local = move || match local::standing(&status.get().unwrap_or_default().local) {
        standing if standing.is_empty() => nothing(),
        standing => part(t("setup_local_title"), group("stack", standing)),
    };
    view! {
        <section class="status-details" aria-label=t("chip_hint")>
            {part(t("setup_nano_title"), setup::nano(shell, status))}
            {live(local)}
            {live(problems)}
            {part(t("status_latest"), live(move || costs(&spent.get())))}
            {button("models", "", t("models_open"), show_models)}
        </section>
    }
    .into_any()
}

fn part(title: String, content: AnyView) -> AnyView {
    group("part", vec![view! { <h2>{title}</h2> }.into_any(), content])
}

fn problem(title: String, route: Option<RouteError>) -> AnyView {
    route.map_or_else(nothing, |route| part(title, route_failure(&route)))
}

fn costs(spent: &[Spent]) -> AnyView {
    if spent.is_empty() {
        return paragraph("hint", t("status_no_calls"));
    }
    let row = |spent: &Spent| {
        let tenths = spent.ms.saturating_add(50) / 100;
        vec![
            word("provider", spent.provider),
            spent.calls.to_string(),
            spent.usage.input_tokens.to_string(),
            spent.usage.output_tokens.to_string(),
            tf("seconds", &[&format!("{}.{}", tenths / 10, tenths % 10)]),
        ]
    };
    let columns = vec![t("spent_model"), t("spent_calls"), t("spent_in"), t("spent_out"), t("spent_time")];
    prose::table("spent", &Table::new(columns, spent.iter().map(row).collect()), usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::chosen_site;
    use protocol::{Agent, Settings};
    use serde_json::json;

    #[test]
    fn the_chip_names_a_site_that_is_chosen_and_can_be_used() {
        let agents = [Agent { id: "tutor".into(), model: "browser:grok".into(), ..Agent::default() }];
        let cases = [
            (json!({"chatModel": "browser:claude", "plannerModel": "browser:grok"}), Some("claude")),
            (json!({"chatModel": "agent:tutor"}), Some("grok")),
            (json!({"plannerModel": "browser:grok"}), Some("grok")),
            (json!({"chatModel": "auto"}), None),
            (json!({"chatModel": "browser:gemini"}), None),
            (json!({"chatModel": "browser:claude", "mode": "only_on_device"}), None),
        ];
        for (mut stored, wanted) in cases {
            stored["chatSites"] = json!(["claude", "grok"]);
            assert_eq!(chosen_site(&Settings::read(&stored).0, &agents).as_deref(), wanted, "{stored}");
        }
    }
}
