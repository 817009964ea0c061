//! What an approval card shows: the action, the thing that it would change, and all that it would send.

use crate::views::controls::{aside, disclosure, facts, group, nothing, paragraph};
use crate::views::prose;
use crate::words::{Tense, t, tf, word};
use leptos::prelude::*;
use protocol::{Approval, ApprovalDetails, Risk, Timing, UserReply, Verb, clip};

/// A longer text is shown in part, and whole on request.
const FOLDED_CHARS: usize = 200;
const TYPED_CHARS: usize = 60;

pub fn description(approval: &Approval) -> Vec<AnyView> {
    let Approval { summary, site, risk, values, details } = approval;
    let ApprovalDetails { timing, item, heading, page_title, amounts, replaced, omitted, requests, has_changed } =
        &**details;
    // Typed text stands whole among the values. Anything else is not cut: the user must see what they agree to.
    let mut summary = summary.clone();
    if matches!(summary.verb, Verb::Type | Verb::TypeAndSubmit) && !values.is_empty() {
        summary.value = clip(&summary.value, TYPED_CHARS);
    }
    let sentence = prose::summary(&summary, if *timing == Timing::Held { Tense::Did } else { Tense::Will }, usize::MAX);
    let reason = match (timing, risk) {
        (Timing::Blind, Risk::Save) => t("request_blind"),
        (Timing::Held, _) => format!("{} {}", word("risk", *risk), t("request_held")),
        _ => word("risk", *risk),
    };
    let place = if heading.is_empty() || page_title.contains(heading.as_str()) { page_title } else { heading };
    let item = Some(item).filter(|item| !place.contains(item.as_str()) && !amounts.contains(item));
    let mut content = vec![
        aside("warning", if *has_changed { t("request_changed") } else { String::new() }),
        view! { <p class="deed">{sentence}</p> }.into_any(),
        paragraph("risk", reason),
        facts(vec![
            (t("request_amount"), amounts.join("\n")),
            (t("request_item"), item.cloned().unwrap_or_default()),
            (t("request_page"), place.clone()),
            (t("request_site"), site.clone()),
        ]),
    ];
    if !values.is_empty() {
        let mut rows = vec![paragraph("eyebrow", t("request_values"))];
        for (name, value) in values {
            rows.push(field(name, value, replaced.iter().find(|(own, _)| own == name).map(|(_, before)| before)));
        }
        rows.extend((*omitted > 0).then(|| paragraph("hint", tf("request_omitted", &[&omitted.to_string()]))));
        content.push(group("values", rows));
    }
    if !requests.is_empty() {
        let texts = requests.iter().map(|request| paragraph("whole", request.clone())).collect();
        content.push(disclosure("held", t("request_requests"), false, texts));
    }
    content
}

/// Each button's action, class, label and reply. `is_replay` says that the run is a routine's.
pub fn choices(approval: &Approval, is_replay: bool) -> Vec<(&'static str, &'static str, String, UserReply)> {
    let Approval { site, risk, .. } = approval;
    let mut choices = vec![
        ("allow-once", "primary", t("allow_once"), UserReply::AllowOnce),
        ("deny", "", t("deny"), UserReply::Deny),
    ];
    if is_replay && risk.is_write() {
        choices.push(("allow-task", "wide", tf("allow_routine", &[&word("kind", *risk)]), UserReply::AllowForTask));
    } else if *risk == Risk::Save {
        choices.push(("allow-task", "wide", t("allow_task"), UserReply::AllowForTask));
    }
    if risk.can_be_allowed_always() && !site.is_empty() {
        choices.push((
            "allow-always",
            "wide",
            tf("allow_always", &[&word("kind", *risk), site]),
            UserReply::AllowAlways,
        ));
    }
    choices
}

fn field(name: &str, value: &str, before: Option<&String>) -> AnyView {
    let labelled = |label: String, text: &str| {
        let length = tf("request_length", &[&text.chars().count().to_string()]);
        let label = if text.chars().count() > FOLDED_CHARS { format!("{label} · {length}") } else { label };
        group("version", vec![paragraph("hint", label), folded(text)])
    };
    let versions = match before {
        Some(before) => vec![labelled(t("request_before"), before), labelled(t("request_after"), value)],
        None => vec![folded(value)],
    };
    group("value", vec![paragraph("name", name.to_owned()), group("versions", versions)])
}

fn folded(text: &str) -> AnyView {
    let (start, length) = (clip(text, FOLDED_CHARS), text.chars().count());
    let whole = match length > FOLDED_CHARS {
        true => disclosure(
            "",
            tf("request_whole", &[&length.to_string()]),
            false,
            vec![paragraph("whole", text.to_owned())],
        ),
        false => nothing(),
    };
    group("text", vec![paragraph("start", if text.is_empty() { t("request_empty") } else { start }), whole])
}
