//! The menu that adds context to a question: the selection, a screenshot, files, and the window's other tabs.

use super::context;
use crate::dom;
use crate::shell::Shell;
use crate::views::controls::{
    Icon, any_button, group, icon, icon_button, live, nothing, paragraph, span, toggle_button,
};
use crate::words::t;
use chrome::tabs::{self, Tab};
use leptos::ev::{FocusEvent, KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use protocol::{CaptureSummary, Command, Source};
use wasm_bindgen_futures::spawn_local;

pub fn menu(shell: Shell, captures: Memo<Vec<CaptureSummary>>, choose_files: Callback<()>) -> AnyView {
    if !shell.environment.tabs {
        return icon_button("add-files", Icon::Attach, t("add_files"), move || choose_files.run(()));
    }
    // The other tabs, as they were when the menu was opened. `None` while it is closed.
    let others = RwSignal::new(None::<Vec<Tab>>);
    let is_open = move || others.try_with_untracked(Option::is_some) == Some(true);
    let toggle = move |_: MouseEvent| {
        if is_open() {
            return others.set(None);
        }
        spawn_local(async move {
            let mut all = tabs::all().await.unwrap_or_default();
            all.retain(|tab| tab.window_id == shell.window && !tab.active && context::is_readable(tab));
            let _ = others.try_set(Some(all));
            dom::focus_soon(".adding .popup button");
        });
    };
    let on_key = move |event: KeyboardEvent| {
        match dom::plain_key(&event).as_str() {
            _ if !is_open() => return,
            "Escape" => {
                others.set(None);
                dom::focus_soon("[data-do=add-context]");
            }
            "ArrowDown" => dom::focus_soon(".adding .popup :focus ~ button"),
            "ArrowUp" => dom::focus_soon(".adding .popup button:has(+ :focus, + p + :focus)"),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    };
    let on_leave = move |event: FocusEvent| {
        if is_open() && !dom::is_within(event.related_target(), ".adding") {
            others.set(None);
        }
    };
    let expanded = move || others.with(Option::is_some).to_string();
    let popup = move || others.get().map_or_else(nothing, |tabs| items(shell, captures, choose_files, others, tabs));
    view! {
        <div class="adding" tabindex="-1" on:keydown=on_key on:focusout=on_leave>
            <button
                type="button"
                class="round"
                data-do="add-context"
                aria-label=t("add_context")
                title=t("add_context")
                aria-expanded=expanded
                on:click=toggle
            >
                {icon(Icon::Attach)}
            </button>
            {live(popup)}
        </div>
    }
    .into_any()
}

fn items(
    shell: Shell,
    captures: Memo<Vec<CaptureSummary>>,
    choose_files: Callback<()>,
    others: RwSignal<Option<Vec<Tab>>>,
    tabs: Vec<Tab>,
) -> AnyView {
    let item = |action: &'static str, shape: Icon, label: String, add: Box<dyn Fn()>| {
        let on_click = move || {
            others.set(None);
            shell.draft.focus();
            add();
        };
        any_button(action, "", None, vec![icon(shape), span("", label)].into_any(), Box::new(on_click))
    };
    let selection = move || context::attach(shell, |tab| Source::Selection { tab }, false);
    let screenshot = move || context::attach(shell, |tab| Source::Screenshot { tab }, false);
    let mut content = vec![
        item("add-files", Icon::Attach, t("add_files"), Box::new(move || choose_files.run(()))),
        item("add-selection", Icon::Quote, t("add_selection"), Box::new(selection)),
        item("add-screenshot", Icon::Picture, t("add_screenshot"), Box::new(screenshot)),
    ];
    if !tabs.is_empty() {
        content.push(paragraph("eyebrow", t("add_tabs")));
    }
    content.extend(tabs.into_iter().map(|tab| other_tab(shell, captures, tab)));
    group("popup", content)
}

/// The menu stays open, so that several can be chosen.
fn other_tab(shell: Shell, captures: Memo<Vec<CaptureSummary>>, tab: Tab) -> AnyView {
    let (id, name) = (tab.id, context::tab_name(&tab));
    let attached = Memo::new(move |_| {
        captures.read().iter().find(|capture| context::is_page_of(capture, &tab)).map(|capture| capture.id.clone())
    });
    let flip = move || match attached.get_untracked() {
        Some(capture) => shell.send(Command::Detach { capture }),
        None => shell.send(Command::Attach { source: Source::Tab { tab: id }, show: false }),
    };
    toggle_button("add-other-tab", name, Signal::derive(move || attached.with(Option::is_some)), Box::new(flip))
}
