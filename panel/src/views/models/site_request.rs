//! A route's failure with its remedies: opening the chat site, repairing it, or pasting the prompt by hand.

use crate::shell::{Screen, Shell};
use crate::sites;
use crate::sites::Sites;
use crate::store::Store;
use crate::views::controls::{
    button, failure, form, group, live, nothing, paragraph, route_failure, text_area, toggle_button,
};
use crate::views::row::Row;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{MAX_PASTED_CHARS, ModelErrorKind, RouteError, SiteCommand};

/// Draw it again only when the failure changes, because it holds what the user has pasted.
pub fn failed_route(Row { sites, choices, .. }: Row, route: &RouteError) -> AnyView {
    if !sites.shell.environment.settings {
        return route_failure(route);
    }
    let kind = route.failure.kind;
    let models = || button("models", "", t("models"), move || sites.shell.show(Screen::Models));
    let Some(site_request) = &route.failure.site_request else {
        let way_on = if kind == ModelErrorKind::SiteOff { group("actions", vec![models()]) } else { nothing() };
        return vec![route_failure(route), way_on].into_any();
    };
    let (site, key) = (StoredValue::new(site_request.site.clone()), StoredValue::new(site_request.key.clone()));
    let open = move || sites::send(sites, SiteCommand::Open { site: site.get_value() });
    let mut buttons = vec![match kind {
        ModelErrorKind::SiteSignedOut => button("sign-in", "", t("site_sign_in"), open),
        ModelErrorKind::SiteCaptcha => button("sign-in", "", t("site_pass_check"), open),
        _ => button("open-site", "", t("errand_open"), open),
    }];
    let repair = move || {
        sites.update(|sites| sites.sought = Some(site.get_value()));
        sites.shell.show(Screen::Models);
    };
    match kind {
        ModelErrorKind::SiteChanged => buttons.push(button("repair", "", t("errand_repair"), repair)),
        ModelErrorKind::SiteTimeout | ModelErrorKind::SiteOff => buttons.push(models()),
        _ => {}
    }
    let (is_manual, typed) = (RwSignal::new(false), RwSignal::new(String::new()));
    let toggle = move || {
        is_manual.update(|is_manual| *is_manual = !*is_manual);
        if is_manual.get_untracked() {
            sites::send(sites, SiteCommand::ShowPrompt { site_request: key.get_value() });
        }
    };
    buttons.push(toggle_button("manual", t("errand_manual"), is_manual.into(), Box::new(toggle)));
    let id = site_request.site.clone();
    let content = vec![
        live(move || paragraph("eyebrow", choices.site_name(&id))),
        failure(&route.failure),
        group("actions", buttons),
        live(move || if is_manual.get() { manual(sites, key.get_value(), typed) } else { nothing() }),
    ];
    group("route", content)
}

fn manual(sites: Store<Sites>, site_request: String, typed: RwSignal<String>) -> AnyView {
    let (shown, copied) = (site_request.clone(), site_request.clone());
    let prompt: Memo<String> = Memo::new(move |_| sites.read().prompts.get(&shown).cloned().unwrap_or_default());
    let copy = move || {
        sites.update(|sites| sites.copying = Some(copied.clone()));
        sites::send(sites, SiteCommand::ShowPrompt { site_request: copied.clone() });
    };
    let paste = move |text: String| sites::send(sites, SiteCommand::Paste { site_request: site_request.clone(), text });
    let content = vec![
        paragraph("hint", t("errand_manual_hint")),
        text_area("prompt", t("errand_prompt"), prompt.into(), None),
        button("copy-prompt", "", t("errand_copy"), copy),
        paste_form(sites.shell, typed, Box::new(paste)),
    ];
    group("stack manual", content)
}

/// A box for an answer that the user has fetched by hand. `take` gets it without the blanks around it.
pub fn paste_form(shell: Shell, typed: RwSignal<String>, take: Box<dyn Fn(String)>) -> AnyView {
    let submit = move || match typed.get_untracked().trim() {
        "" => shell.warn(t("paste_error_empty"), String::new()),
        text if text.chars().nth(MAX_PASTED_CHARS).is_some() => {
            shell.warn(tf("paste_error_too_long", &[&MAX_PASTED_CHARS.to_string()]), String::new());
        }
        text => {
            take(text.to_owned());
            // The form goes once its text has been taken.
            shell.draft.focus();
        }
    };
    let write: Box<dyn Fn(String)> = Box::new(move |text| typed.set(text));
    let fields = vec![text_area("pasted", t("paste_label"), typed.into(), Some(write))];
    form("paste-answer", t("paste_submit"), fields, Box::new(submit))
}
