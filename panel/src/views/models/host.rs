//! The card for other programs: the host's connection, its grants, the log of calls and what was sent.

use crate::dom;
use crate::host::HostState;
use crate::store::Store;
use crate::views::controls::{aside, button, checkbox, disclosure, facts, fold, group, live, nothing, paragraph, span};
use crate::words::{t, tf, word, wordf};
use leptos::prelude::*;
use protocol::host::Grant;
use protocol::{Command, HostCall, HostCommand, HostLink, LedgerEntry, RunState, Settings};

pub fn host(host: Store<HostState>, settings: Store<Settings>) -> AnyView {
    settings.shell.send(Command::Host(HostCommand::Refresh));
    host.update_untracked(|host| host.ledger = None);
    let is_on = settings.select(|settings| !settings.host_grants.is_empty());
    let controls = move || {
        if !is_on.get() {
            return button("host-connect", "primary", t("host_connect"), move || {
                grant(settings, &[Grant::Tabs, Grant::SiteTools]);
                dom::focus_soon("input[name=hostGrant]");
            });
        }
        let disconnect = button("host-disconnect", "", t("host_disconnect"), move || {
            grant(settings, &[]);
            dom::focus_soon("[data-do=host-connect]");
        });
        let page = switch(settings, Grant::Page, t("host_page"));
        let models = switch(settings, Grant::Models, t("host_models"));
        group("stack", vec![page, paragraph("hint", t("host_page_hint")), models, disconnect])
    };
    let content = vec![paragraph("hint", t("host_hint")), link(host, is_on), live(controls), calls(host), ledger(host)];
    fold(t("host_title"), content)
}

fn grant(settings: Store<Settings>, grants: &[Grant]) {
    settings.shell.change_setting("hostGrants", grants.iter().map(|grant| <&str>::from(*grant)).collect());
}

fn switch(settings: Store<Settings>, own: Grant, label: String) -> AnyView {
    let is_on = Memo::new(move |_| settings.with(|settings| settings.host_grants.contains(&own)));
    let change = move |is_on: bool| {
        let mut grants = settings.with_untracked(|settings| settings.host_grants.clone());
        grants.retain(|other| *other != own);
        grants.extend(is_on.then_some(own));
        grant(settings, &grants);
    };
    checkbox("hostGrant", <&str>::from(own).to_owned(), label, is_on, Box::new(change))
}

fn link(host: Store<HostState>, is_on: Memo<bool>) -> AnyView {
    let standing = host.select(|host| (host.status.link, host.status.detail.clone()));
    live(move || {
        let (link, detail) = if is_on.get() { standing.get() } else { (HostLink::Off, String::new()) };
        let class = match link {
            HostLink::Connected => "host-link good",
            HostLink::Missing | HostLink::Lost => "host-link warning",
            HostLink::Off | HostLink::Connecting => "host-link availability",
        };
        let mut parts = vec![paragraph(class, word("host_link", link)), aside("detail", detail)];
        if matches!(link, HostLink::Missing | HostLink::Lost) {
            let retry = move || host.shell.send(Command::Host(HostCommand::Refresh));
            parts.push(button("host-retry", "", t("host_retry"), retry));
        }
        if link != HostLink::Connected {
            let steps = vec![
                paragraph("hint", t("host_install_hint")),
                exact(format!("shannon install --extension-id {}", chrome::runtime::id())),
            ];
            parts.push(disclosure("host-install", t("host_install"), link == HostLink::Missing, steps));
        }
        group("stack", parts)
    })
}

fn calls(host: Store<HostState>) -> AnyView {
    let calls = host.select(|host| host.status.calls.clone());
    live(move || {
        let rows: Vec<AnyView> = calls.with(|calls| calls.iter().map(call).collect());
        if rows.is_empty() {
            return nothing();
        }
        let title = t("host_log");
        let label = title.clone();
        view! { <p class="eyebrow">{title}</p> <ol class="host-calls" tabindex="0" aria-label=label>{rows}</ol> }
            .into_any()
    })
}

fn call(call: &HostCall) -> AnyView {
    let what = wordf("host_op", &call.op, &[]);
    let what = if call.subject.is_empty() { what } else { tf("host_call_about", &[&what, &call.subject]) };
    let state = if call.state == RunState::Done { nothing() } else { span("state", word("state", call.state)) };
    let parts = vec![
        group("spread", vec![span("what", what), state]),
        paragraph("hint", tf("host_call_by", &[&call.caller, &dom::date_time(call.at)])),
        aside("hint", call.error.clone()),
    ];
    view! { <li>{parts}</li> }.into_any()
}

fn ledger(host: Store<HostState>) -> AnyView {
    let entries = host.select(|host| host.ledger.clone());
    let send = move |command: HostCommand| host.shell.send(Command::Host(command));
    live(move || {
        let mut actions = vec![button("host-ledger", "quiet", t("host_ledger"), move || send(HostCommand::ShowLedger))];
        let list: Vec<AnyView> = match entries.get() {
            None => Vec::new(),
            Some(entries) if entries.is_empty() => vec![paragraph("good", t("host_ledger_empty"))],
            Some(entries) => {
                actions.push(button("host-clear", "quiet", t("host_ledger_clear"), move || {
                    send(HostCommand::ClearLedger);
                    dom::focus_soon("[data-do=host-ledger]");
                }));
                [paragraph("hint", t("host_ledger_hint"))].into_iter().chain(entries.iter().map(entry)).collect()
            }
        };
        group("stack host-ledger", [group("actions", actions)].into_iter().chain(list).collect())
    })
}

fn entry(entry: &LedgerEntry) -> AnyView {
    let sources = entry.sources.iter().collect::<Vec<_>>().join(", ");
    let summary = facts(vec![
        (t("ledger_recipient"), entry.recipient.clone()),
        (t("ledger_time"), dom::date_time(entry.at)),
        (t("ledger_purpose"), word("purpose", entry.purpose)),
        (t("ledger_sources"), if sources.is_empty() { t("ledger_no_sources") } else { sources }),
    ]);
    let image =
        |address: &String| view! { <img src=address.clone() alt=t("ledger_image") loading="lazy" /> }.into_any();
    let images = entry.images.iter().filter(|address| address.starts_with("data:image/")).map(image);
    let sent = [exact(entry.text.clone())].into_iter().chain(images).collect();
    group("ledger-entry", vec![summary, disclosure("", t("host_ledger_text"), false, sent)])
}

fn exact(text: String) -> AnyView {
    view! { <pre tabindex="0">{text}</pre> }.into_any()
}
