//! The screens that stand in for the conversation. Their code is a part of the wasm that loads on first use.

use super::controls::{live, nothing};
use super::{automations, library, models, settings};
use crate::dom;
use crate::panel::{Panel, Screen};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

type Draw = fn(Panel, Screen) -> AnyView;

pub fn screens(panel: Panel) -> AnyView {
    let loaded = RwSignal::new(None::<Draw>);
    live(move || match (panel.screen.get(), loaded.get()) {
        (Screen::Conversation, _) => nothing(),
        (screen, Some(draw)) => draw(panel, screen),
        (_, None) => {
            spawn_local(async move {
                let draw = load().await;
                if loaded.get_untracked().is_none() {
                    loaded.set(Some(draw));
                    dom::focus_soon(".screen h2");
                }
            });
            nothing()
        }
    })
}

#[wasm_split_helpers::wasm_split(screens)]
fn load() -> Draw {
    |panel, screen| match screen {
        Screen::Conversation => nothing(),
        Screen::Automations => automations::automations(panel),
        Screen::History => library::library(panel),
        Screen::Models => models::models(panel),
        Screen::Settings => settings::settings(panel),
    }
}
