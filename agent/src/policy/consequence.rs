//! What activating an element would do, judged from the element, its form and its wording.

use super::wording;
use crate::page::{Description, Form, Sensitivity};
use protocol::Risk;

/// A longer name is a headline or a card, and a verb in it is not an order.
const MAX_LINK_WORDS: usize = 5;
const MAX_BUTTON_WORDS: usize = 12;

/// The form that the click, or Enter, would send. Fields with no `<form>` are sent by their group's main button.
pub fn sent_form(target: &Description, is_enter: bool) -> Option<&Form> {
    let is_sender = |form: &&Form| !form.submit.is_empty() && [&target.name, &target.hint].contains(&&form.submit);
    target
        .form
        .as_ref()
        .filter(|form| target.submits || (is_enter && target.editable) || (!target.editable && is_sender(form)))
}

/// `has_secret` says that a stored secret is among what would be sent.
pub fn of_activating(target: &Description, is_enter: bool, has_secret: bool) -> Option<Risk> {
    let form = sent_form(target, is_enter);
    if form.is_none() && ((target.toggle && target.role != "button") || (target.editable && !is_enter)) {
        return wording::risk(&target.name).filter(|risk| *risk == Risk::Grant && target.role == "switch");
    }
    let label = match target.editable {
        true => form.map(|form| form.submit.clone()).unwrap_or_default(),
        false => format!("{} {}", target.name, target.hint),
    };
    let fields = form.iter().flat_map(|form| &form.fields).filter_map(|field| field.sensitive);
    let sensitive: Vec<_> = fields.chain(target.sensitive.filter(|_| is_enter)).collect();
    let is_search = form.is_some_and(|form| form.search);
    let by_wording = of_wording(&label, target, form.is_some());
    if by_wording == Some(Risk::Pay) || sensitive.contains(&Sensitivity::Card) {
        return Some(Risk::Pay);
    }
    if !sensitive.is_empty() || (has_secret && (form.is_some() || is_enter)) {
        return Some(Risk::Credentials);
    }
    let sends_message = target.editable && !is_search && wording::is_message_field(&target.name);
    let is_post = target.submits && form.is_some_and(|form| form.method == "post");
    by_wording
        .or(sends_message.then_some(Risk::Send))
        .or((is_post && !is_search && !wording::is_harmless(&label)).then_some(Risk::UnknownPost))
}

fn of_wording(label: &str, target: &Description, sends_form: bool) -> Option<Risk> {
    let is_link = target.role == "link" && !sends_form;
    let words = label.split_whitespace().count();
    let is_short = words <= if is_link { MAX_LINK_WORDS } else { MAX_BUTTON_WORDS };
    let leading = wording::risk(label.split_whitespace().next().unwrap_or_default());
    let own = if is_short { wording::risk(label) } else { leading.filter(|risk| !is_link || *risk == Risk::Delete) };
    let by_context = || wording::risk(&target.context).filter(|_| words <= 4 && wording::is_assent(label));
    own.or_else(by_context).filter(|risk| match risk {
        Risk::Grant => !wording::is_about_cookies(&format!("{label} {}", target.context)),
        Risk::Delete => !wording::is_about_filters(label),
        _ => true,
    })
}
