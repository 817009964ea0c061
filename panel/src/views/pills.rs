//! The context that goes along with a task: the active tab, selected text and attached files.

use super::controls::{Icon, button, group, icon, icon_button, live, nothing};
use crate::dom;
use crate::panel::Panel;
use crate::words::{t, tf};
use chrome::tabs::{self, Tab};
use leptos::html::Input;
use leptos::prelude::*;
use protocol::{MAX_FILE_BYTES, MAX_FILES, clip};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

const LABEL_CHARS: usize = 200;

pub fn pills(panel: Panel, with_tab: RwSignal<bool>) -> AnyView {
    let title = active_title(panel, with_tab);
    let include = move |included: bool| {
        with_tab.set(included);
        panel.draft.focus();
    };
    let tab = move || match title.get() {
        Some(title) if with_tab.get() => {
            let remove = icon_button("remove-tab", Icon::Close, t("pill_remove_tab"), move || include(false));
            pill("tab", Icon::Tab, &title, remove)
        }
        Some(_) => button("add-tab", "pill", t("pill_add_tab"), move || include(true)),
        None => nothing(),
    };
    let selection = move || match panel.draft.selection.get() {
        Some(text) => {
            let remove = move || {
                panel.draft.selection.set(None);
                panel.draft.focus();
            };
            pill(
                "selection",
                Icon::Quote,
                &text,
                icon_button("remove-selection", Icon::Close, t("pill_remove_selection"), remove),
            )
        }
        None => nothing(),
    };
    let files = move || {
        let files = panel.draft.files.get();
        files.iter().enumerate().map(|(index, file)| file_pill(panel, index, file)).collect::<Vec<_>>().into_any()
    };
    group("pills", vec![live(tab), live(selection), live(files)])
}

/// Follows the window's active tab. Removing the pill holds for that tab only.
fn active_title(panel: Panel, with_tab: RwSignal<bool>) -> Memo<Option<String>> {
    let active = RwSignal::new(None::<Tab>);
    let refresh = move || {
        spawn_local(async move {
            let tab = tabs::active(Some(panel.window)).await;
            if active.get_untracked().map(|tab| tab.id) != tab.as_ref().map(|tab| tab.id) {
                with_tab.set(true);
            }
            active.set(tab);
        });
    };
    refresh();
    // The reactive owner holds the listeners for as long as the composer is mounted.
    let _ = StoredValue::new_local(tabs::on_change(refresh));
    Memo::new(move |_| {
        let tab = active.get()?;
        let name = [tab.title, dom::host(&tab.url)].into_iter().find(|name| !name.is_empty());
        Some(name.unwrap_or_else(|| t("pill_this_tab")))
    })
}

fn file_pill(panel: Panel, index: usize, file: &File) -> AnyView {
    let remove = move || {
        panel.draft.files.update(|files| {
            if index < files.len() {
                files.remove(index);
            }
        });
        panel.draft.focus();
    };
    let name = file.name();
    pill("file", Icon::Attach, &name, icon_button("remove-file", Icon::Close, tf("remove_named", &[&name]), remove))
}

fn pill(kind: &'static str, shape: Icon, text: &str, remove: AnyView) -> AnyView {
    let label = clip(text, LABEL_CHARS);
    let tooltip = label.clone();
    view! { <span class="pill" data-pill=kind title=tooltip>{icon(shape)}<span>{label}</span>{remove}</span> }
        .into_any()
}

pub fn attach(panel: Panel) -> AnyView {
    let picker = NodeRef::<Input>::new();
    let open = move || {
        if let Some(input) = picker.get_untracked() {
            input.click();
        }
    };
    let chosen = move || {
        let Some(input) = picker.get_untracked() else { return };
        if let Some(list) = input.files() {
            (0..list.length()).filter_map(|index| list.get(index)).for_each(|file| add(panel, file));
        }
        // Choosing the same file again would otherwise fire no event.
        input.set_value("");
    };
    view! {
        {icon_button("attach", Icon::Attach, t("attach"), open)}
        <input type="file" multiple=true hidden=true node_ref=picker on:change=move |_| chosen() />
    }
    .into_any()
}

/// The size limit is on all files together, because they travel in one message.
fn add(panel: Panel, file: File) {
    let files = panel.draft.files.get_untracked();
    let bytes = files.iter().map(|file| file.size()).sum::<f64>() + file.size();
    if files.len() >= MAX_FILES {
        panel.warn(tf("error_too_many_files", &[&MAX_FILES.to_string()]), String::new());
    } else if bytes > MAX_FILE_BYTES as f64 {
        let megabytes = (MAX_FILE_BYTES / (1024 * 1024)).to_string();
        panel.warn(tf("error_file_too_large", &[&file.name(), &megabytes]), String::new());
    } else {
        panel.draft.files.update(|files| files.push(file));
    }
}
