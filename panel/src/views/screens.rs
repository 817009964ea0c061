//! The screens that replace the conversation, and other views whose code loads on first use.

use super::controls::{live, nothing};
use super::{automations, library, models, settings, setup, viewer};
use crate::dom;
use crate::panel::{Panel, Screen};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

type Draw = fn(Panel, Screen) -> AnyView;
type DrawOccasional = fn(Panel, Occasional) -> AnyView;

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

/// A view that most openings of the panel never show.
#[derive(Clone, Copy)]
pub enum Occasional {
    Setup,
    Viewer,
}

pub fn occasional(panel: Panel, view: Occasional) -> AnyView {
    let loaded = RwSignal::new(None::<DrawOccasional>);
    spawn_local(async move {
        loaded.try_set(Some(load_occasional().await));
    });
    live(move || loaded.get().map_or_else(nothing, |draw| untrack(|| draw(panel, view))))
}

#[wasm_split_helpers::wasm_split(occasional)]
fn load_occasional() -> DrawOccasional {
    |panel, view| match view {
        Occasional::Setup => setup::setup(panel),
        Occasional::Viewer => viewer::dialog(panel),
    }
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
