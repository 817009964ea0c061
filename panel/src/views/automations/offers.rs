//! The routines that are offered where no model is set up, since a replay needs none.

use crate::routines::{self, RoutinesState, Section, Startable};
use crate::store::Store;
use crate::views::controls::{any_button, card, group, live, nothing, paragraph, span};
use crate::words::t;
use leptos::prelude::*;
use protocol::Values;

pub fn offers(routines: Store<RoutinesState>, startables: Memo<Vec<Startable>>) -> AnyView {
    live(move || {
        let is_offered = |startable: &Startable| startable.enabled && startable.section == Section::Routines;
        let all = startables.get().into_iter().filter(is_offered);
        let buttons: Vec<AnyView> = all.map(|startable| offer(routines, startable)).collect();
        if buttons.is_empty() {
            return nothing();
        }
        let content = vec![paragraph("hint", t("offers_text")), group("examples", buttons)];
        group("offers", vec![card(t("offers_title"), content)])
    })
}

/// It starts at once with its defaults, unless one is missing.
fn offer(routines: Store<RoutinesState>, startable: Startable) -> AnyView {
    let content = vec![span("title", startable.name.clone()), span("replay-label", t("replay_no_model"))];
    let begin = move || {
        let mut values = Values::new();
        for parameter in startable.parameters.iter().filter(|parameter| !parameter.default.is_empty()) {
            values.insert(parameter.name.clone(), parameter.default.clone());
        }
        routines::start_or_ask(routines, startable.clone(), values);
    };
    any_button("replay", "example", None, content.into_any(), Box::new(begin))
}
