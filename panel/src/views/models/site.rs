//! One chat site: its switch, its state, and the tools that test and repair it.

use super::adapter;
use crate::sites::{self, Report, Sites};
use crate::store::Store;
use crate::views::controls::{aside, button, checkbox, disclosure, group, live, name_of, nothing, paragraph, span};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{PagePart, SiteCommand, SiteState, SiteStatus};

/// A site, as the parts of its row see it.
#[derive(Clone, Copy)]
struct Site {
    sites: Store<Sites>,
    id: StoredValue<String>,
    status: Memo<SiteStatus>,
    is_on: Memo<bool>,
}

pub fn site(sites: Store<Sites>, id: String, is_sought: bool) -> AnyView {
    let has_draft = adapter::is_open(sites, &id);
    let own = id.clone();
    let status: Memo<SiteStatus> = Memo::new(move |_| sites.read().site(&own).cloned().unwrap_or_default());
    let label = status.read_untracked().name.clone();
    let is_on = Memo::new(move |_| status.read().state != SiteState::Off);
    let site = Site { sites, id: StoredValue::new(id.clone()), status, is_on };
    let content = vec![
        switch(site),
        live(move || standing(site)),
        disclosure("site-tools", t("site_tools"), is_sought || has_draft, vec![tools(site)]),
    ];
    let state = move || name_of(status.read().state);
    view! { <div class="site" role="group" aria-label=label data-site=id data-state=state>{content}</div> }.into_any()
}

/// A site is turned on only from the note about its terms.
fn switch(site: Site) -> AnyView {
    let Site { sites, id, status, is_on } = site;
    let confirming = RwSignal::new(false);
    let enable = move |on: bool| sites::send(sites, SiteCommand::Enable { site: id.get_value(), on });
    let flip = move |on: bool| {
        confirming.set(on);
        if on { sites::focus(&id.get_value(), "[data-do=cancel-site]") } else { enable(false) }
    };
    let close = move || {
        confirming.set(false);
        sites::focus(&id.get_value(), "[name=site-on]");
    };
    let confirm = move || {
        enable(true);
        close();
    };
    let name = Memo::new(move |_| status.read().name.clone());
    let note = move || {
        if !confirming.get() {
            return nothing();
        }
        let text = status.with(|status| tf("site_terms", &[&status.name, &status.host]));
        let buttons = vec![
            button("confirm-site", "primary", t("site_confirm"), confirm),
            button("cancel-site", "", t("site_cancel"), close),
        ];
        group("terms", vec![paragraph("", text), group("actions", buttons)])
    };
    let switch = live(move || checkbox("site-on", id.get_value(), name.get(), is_on, Box::new(flip)));
    vec![switch, adapter::announced(live(note))].into_any()
}

fn standing(site: Site) -> AnyView {
    let status = site.status.get();
    let open = move || sites::send(site.sites, SiteCommand::Open { site: site.id.get_value() });
    let mut line = vec![span("state", format!("{} · {}", word("site_state", status.state), status.host))];
    line.push(button("open-site", "quiet", t("site_open"), open));
    if matches!(status.state, SiteState::SignedOut | SiteState::Captcha) {
        let label = if status.state == SiteState::Captcha { t("site_pass_check") } else { t("site_sign_in") };
        line.push(button("sign-in", "quiet", label, open));
    }
    let mut content = vec![group("site-line", line)];
    // The worker still reports what it last saw of a site that has since been turned off.
    if status.state != SiteState::Off {
        content.push(aside("detail", status.detail));
        content.extend(status.is_guessed.then(|| paragraph("hint", t("site_guessed"))));
    }
    content.into_any()
}

fn tools(site: Site) -> AnyView {
    let Site { sites, id, status, is_on } = site;
    let begin = move |report: Report, command: SiteCommand| {
        sites.update(|sites| sites.reports.set(&id.get_value(), Some(report)));
        sites::send(sites, command);
    };
    let test = move || begin(Report::Testing, SiteCommand::Test { site: id.get_value() });
    let testing = move || match is_on.get() {
        true => button("test-site", "", t("site_test"), test),
        false => paragraph("hint", t("site_test_needs_on")),
    };
    let point = |action: &'static str, part: PagePart| {
        let point = move || begin(Report::Pointing(part), SiteCommand::Point { site: id.get_value(), part });
        button(action, "", word("part", part), point)
    };
    let parts = vec![
        point("point-editor", PagePart::Editor),
        point("point-send", PagePart::Send),
        point("point-answer", PagePart::Answer),
    ];
    let content = vec![
        live(testing),
        paragraph("hint", t("site_point_hint")),
        group("actions", parts),
        adapter::report(sites, id),
        adapter::repairing(sites, id, status),
    ];
    group("stack", content)
}
