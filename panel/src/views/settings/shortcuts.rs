//! The keyboard shortcuts as Chrome really bound them, and the task pinned to one.

use super::fields::text;
use crate::store::Store;
use crate::views::controls::{button, fold, group, live, paragraph};
use crate::words::t;
use chrome::commands::{self, Shortcut};
use leptos::prelude::*;
use protocol::Settings;
use wasm_bindgen_futures::spawn_local;

const SHORTCUTS_PAGE: &str = "chrome://extensions/shortcuts";

pub fn shortcuts(settings: Store<Settings>) -> AnyView {
    let bound = RwSignal::new(Vec::<Shortcut>::new());
    let refresh = move || {
        spawn_local(async move {
            let _ = bound.try_set(commands::all().await.unwrap_or_default());
        });
    };
    refresh();
    // Chrome has no event for a changed binding, but the user comes back here afterwards.
    let listener = window_event_listener(leptos::ev::focus, move |_| refresh());
    on_cleanup(move || listener.remove());
    let open = move || {
        spawn_local(async move {
            if let Err(error) = chrome::tabs::create(SHORTCUTS_PAGE, Some(settings.shell.window), true).await {
                settings.shell.warn(t("error_shortcuts_page"), error.0);
            }
        });
    };
    let content = vec![
        live(move || group("stack shortcuts", bound.get().into_iter().map(row).collect())),
        button("shortcuts", "", t("shortcuts_change"), open),
        text(settings, "pinnedTask", t("setting_pinned_task"), |settings| settings.pinned_task.clone()),
        paragraph("hint", t("shortcuts_hint")),
    ];
    fold(t("settings_shortcuts"), content)
}

fn row(shortcut: Shortcut) -> AnyView {
    let Shortcut { name, description, shortcut: keys, .. } = shortcut;
    let binding = if keys.is_empty() {
        // A routine's shortcut has no key until the user gives it one.
        paragraph(if name.starts_with("routine-") { "hint" } else { "warning" }, t("shortcuts_unbound"))
    } else {
        view! { <kbd>{keys}</kbd> }.into_any()
    };
    group("spread", vec![paragraph("command", description), binding])
}
