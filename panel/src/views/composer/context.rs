//! The composer's pills: the active tab, selected text, files, captures and mentions.

use crate::dom;
use crate::shell::Shell;
use crate::views::controls::{Icon, button, group, icon_button, live, nothing};
use crate::views::pills::{self, pill};
use crate::words::{t, tf, word};
use chrome::tabs::{self, Tab};
use leptos::prelude::*;
use protocol::{CapturePage, CaptureSummary, Command, ErrorCode, Mention, Method, Source, TabId};
use std::sync::Arc;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

#[component]
pub fn Pills(shell: Shell, captures: Memo<Vec<CaptureSummary>>) -> AnyView {
    let draft = shell.draft;
    let title = tab_title(shell, captures);
    let content = vec![
        live(move || title.get().map_or_else(nothing, |title| tab(shell, &title))),
        live(move || draft.selection.get().map_or_else(nothing, |text| selection(shell, text))),
        live(move || draft.files.get().into_iter().map(|own| file(shell, own)).collect::<Vec<_>>().into_any()),
        live(move || captures.get().iter().map(|own| capture(shell, own)).collect::<Vec<_>>().into_any()),
        live(move || draft.mentions.get().iter().map(|own| mention(shell, own)).collect::<Vec<_>>().into_any()),
    ];
    group("pills", content)
}

/// Chrome lets no extension read its own pages, so a question asked on a new tab goes without one.
pub fn is_readable(tab: &Tab) -> bool {
    ["http:", "https:", "file:"].iter().any(|scheme| tab.url.starts_with(scheme))
}

/// Whether `capture` is the whole of the page that `tab` shows.
pub fn is_page_of(capture: &CaptureSummary, tab: &Tab) -> bool {
    let is_whole = !matches!(capture.method, Method::Selection | Method::Screenshot);
    is_whole && capture.tab == Some(tab.id) && capture.url == tab.url
}

pub fn tab_name(tab: &Tab) -> String {
    let name = [tab.title.clone(), dom::host(&tab.url)].into_iter().find(|name| !name.is_empty());
    name.unwrap_or_else(|| t("pill_this_tab"))
}

/// Captures something from the active tab.
pub fn attach(shell: Shell, source: fn(TabId) -> Source, show: bool) {
    shell.notice.set(None);
    spawn_local(async move {
        match tabs::active(Some(shell.window)).await {
            Some(tab) => shell.send(Command::Attach { source: source(tab.id), show }),
            None => shell.warn(word("refusal", ErrorCode::NoTab), String::new()),
        }
    });
}

/// Follows the window's active tab. Removing the pill holds for that tab only.
fn tab_title(shell: Shell, captures: Memo<Vec<CaptureSummary>>) -> Memo<Option<String>> {
    let active = RwSignal::new(None::<Tab>);
    let refresh = move || {
        spawn_local(async move {
            let tab = tabs::active(Some(shell.window)).await;
            if active.get_untracked().map(|tab| tab.id) != tab.as_ref().map(|tab| tab.id) {
                shell.draft.with_tab.set(true);
            }
            shell.draft.has_page.set(tab.as_ref().is_some_and(is_readable));
            active.set(tab);
        });
    };
    refresh();
    // The reactive owner holds the listeners for as long as the composer is mounted.
    let _ = StoredValue::new_local(tabs::on_change(refresh));
    Memo::new(move |_| {
        let tab = active.get()?;
        let is_captured = captures.with(|captures| captures.iter().any(|capture| is_page_of(capture, &tab)));
        let adds_nothing = shell.draft.asking.get() && (is_captured || !is_readable(&tab));
        (!adds_nothing).then(|| tab_name(&tab))
    })
}

fn tab(shell: Shell, title: &str) -> AnyView {
    let include = move |included: bool| {
        shell.draft.with_tab.set(included);
        shell.draft.focus();
    };
    if !shell.draft.with_tab.get() {
        return button("add-tab", "pill", t("pill_add_tab"), move || include(true));
    }
    let label = if shell.draft.asking.get() { t("pill_leave_out_tab") } else { t("pill_remove_tab") };
    let remove = icon_button("remove-tab", Icon::Close, label, move || include(false));
    pill("tab", Icon::Tab, title, Some(Box::new(move || attach(shell, |tab| Source::Tab { tab }, true))), remove)
}

fn selection(shell: Shell, text: String) -> AnyView {
    let remove = icon_button("remove-selection", Icon::Close, t("pill_remove_selection"), move || {
        shell.draft.selection.set(None);
        shell.draft.focus();
    });
    let chars = text.chars().count() as u32;
    let summary = CaptureSummary { method: Method::Selection, chars, ..CaptureSummary::default() };
    let page = Arc::new(CapturePage { summary, pages: 1, text, ..CapturePage::default() });
    let shown = Arc::clone(&page);
    let open = move || shell.viewed.set(Some(Arc::clone(&shown)));
    pill("selection", Icon::Quote, &page.text, Some(Box::new(open)), remove)
}

fn file(shell: Shell, file: File) -> AnyView {
    let name = file.name();
    let remove = icon_button("remove-file", Icon::Close, tf("remove_named", &[&name]), move || {
        shell.draft.files.update(|files| files.retain(|other| *other != file));
        shell.draft.focus();
    });
    pill("file", Icon::Attach, &name, None, remove)
}

fn capture(shell: Shell, capture: &CaptureSummary) -> AnyView {
    let id = capture.id.clone();
    let remove = icon_button("remove-capture", Icon::Close, tf("remove_named", &[&pills::name(capture)]), move || {
        shell.send(Command::Detach { capture: id.clone() });
        shell.draft.focus();
    });
    pills::capture(shell, capture, remove)
}

fn mention(shell: Shell, mention: &Mention) -> AnyView {
    let id = mention.id.clone();
    let remove = icon_button("remove-mention", Icon::Close, tf("remove_named", &[&mention.label]), move || {
        shell.draft.mentions.update(|mentions| mentions.retain(|other| other.id != id));
        shell.draft.focus();
    });
    pills::mention(mention, remove)
}
