//! The routines that are offered where no model is set up, since a replay needs none.

use crate::panel::Panel;
use crate::routines::{self, Section, Startable, startables};
use crate::views::controls::{any_button, card, group, live, nothing, paragraph, span};
use crate::words::t;
use leptos::prelude::*;
use protocol::Values;

pub fn offers(panel: Panel) -> AnyView {
    live(move || {
        let is_offered = |startable: &Startable| startable.enabled && startable.section == Section::Routines;
        let all = startables(panel).into_iter().filter(is_offered);
        let buttons: Vec<AnyView> = all.map(|startable| offer(panel, startable)).collect();
        if buttons.is_empty() {
            return nothing();
        }
        let content = vec![paragraph("hint", t("offers_text")), group("examples", buttons)];
        group("offers", vec![card(t("offers_title"), content)])
    })
}

/// It starts at once with its defaults, unless one is missing.
fn offer(panel: Panel, startable: Startable) -> AnyView {
    let content = vec![span("title", startable.name.clone()), span("replay-label", t("replay_no_model"))];
    let begin = move || {
        let mut values = Values::new();
        for parameter in startable.parameters.iter().filter(|parameter| !parameter.default.is_empty()) {
            values.insert(parameter.name.clone(), parameter.default.clone());
        }
        let begin = if values.len() < startable.parameters.len() { routines::ask_for_values } else { routines::start };
        begin(panel, startable.clone(), values);
    };
    any_button("replay", "example", None, content.into_any(), Box::new(begin))
}
