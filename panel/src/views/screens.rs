//! The screens that replace the conversation, and other views whose code loads on first use.

use super::automations::AutomationsScreen;
use super::controls::{live, nothing};
use super::library::LibraryScreen;
use super::models::ModelsScreen;
use super::settings::SettingsScreen;
use super::setup::Setup;
use super::viewer::Viewer;
use crate::dom;
use crate::panel::Panel;
use crate::shell::Screen;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

type Draw = fn(Panel, Screen) -> AnyView;
type DrawOccasional = fn(Panel, Occasional) -> AnyView;

pub fn screens(panel: Panel) -> AnyView {
    let loaded = RwSignal::new(None::<Draw>);
    live(move || match (panel.shell.screen.get(), loaded.get()) {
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

pub fn viewer(panel: Panel) -> AnyView {
    let is_open = Memo::new(move |_| panel.shell.viewed.with(Option::is_some));
    live(move || if is_open.get() { occasional(panel, Occasional::Viewer) } else { nothing() })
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
    |Panel { shell, settings, status, routines, startables, .. }, view| match view {
        Occasional::Setup => {
            view! { <Setup status mode=settings.select(|settings| settings.mode) routines startables /> }.into_any()
        }
        Occasional::Viewer => view! { <Viewer shell /> }.into_any(),
    }
}

#[wasm_split_helpers::wasm_split(screens)]
fn load() -> Draw {
    |Panel { settings, library, routines, workflows, scripts, sites, host, secrets, status, choices, .. }, screen| {
        match screen {
            Screen::Conversation => nothing(),
            Screen::Automations => view! { <AutomationsScreen routines workflows scripts choices /> }.into_any(),
            Screen::History => view! { <LibraryScreen library routines workflows choices /> }.into_any(),
            Screen::Models => view! { <ModelsScreen status choices sites host /> }.into_any(),
            Screen::Settings => {
                view! { <SettingsScreen settings status secrets host prompts=library.prompts() /> }.into_any()
            }
        }
    }
}
