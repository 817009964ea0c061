//! The viewer: exactly what was captured, a page at a time.

use super::controls::{Icon, aside, button, group, icon, icon_button, live, nothing, paragraph, span};
use super::{Copied, NoticeBar, pills};
use crate::dom;
use crate::shell::Shell;
use crate::words::{t, tf, word};
use leptos::html::Dialog;
use leptos::prelude::*;
use protocol::{CapturePage, Command};
use std::sync::Arc;
use web_sys::ScrollLogicalPosition;

fn shown(shell: Shell) -> Arc<CapturePage> {
    shell.viewed.get().unwrap_or_default()
}

/// Its buttons are drawn once, so that they keep the focus from page to page.
#[component]
pub fn Viewer(shell: Shell) -> AnyView {
    let element = NodeRef::<Dialog>::new();
    Effect::new(move |_| {
        if let Some(dialog) = element.get() {
            let _ = dialog.show_modal();
        }
    });
    let close = move || {
        if let Some(dialog) = element.get_untracked() {
            dialog.close();
        }
    };
    let closed = move || {
        shell.viewed.set(None);
        // The browser gives the focus back to the pill, unless that has been drawn anew.
        if !dom::is_within(document().active_element().map(Into::into), ".pill, article") {
            shell.draft.focus();
        }
    };
    let title = move || pills::name(&shown(shell).summary);
    let content = vec![live(move || about(&shown(shell))), live(move || body(&shown(shell))), foot(shell)];
    view! {
        <dialog class="viewer" aria-labelledby="viewer-title" node_ref=element on:close=move |_| closed()>
            <div class="spread">
                <h2 id="viewer-title">{title}</h2>
                {icon_button("close-viewer", Icon::Close, t("viewer_close"), close)}
            </div>
            {content}
            <NoticeBar shell />
            <Copied copied=shell.copied />
        </dialog>
    }
    .into_any()
}

fn about(page: &CapturePage) -> AnyView {
    let summary = &page.summary;
    let size = match &page.image {
        // Four letters of base64 hold three bytes.
        Some(image) => tf("viewer_kilobytes", &[&(image.data.len() / 4 * 3).div_ceil(1024).to_string()]),
        None => tf("viewer_characters", &[&summary.chars.to_string()]),
    };
    let mut facts = vec![word("method", summary.method), size, dom::host(&summary.url)];
    facts.retain(|fact| !fact.is_empty());
    let cut = if summary.cut { t("viewer_cut") } else { String::new() };
    group("about", vec![paragraph("hint", facts.join(" · ")), aside("warning", cut)])
}

fn body(page: &CapturePage) -> AnyView {
    let content = match page.image.as_ref().filter(|image| image.mime_type.starts_with("image/")) {
        Some(image) => {
            let (address, name) =
                (format!("data:{};base64,{}", image.mime_type, image.data), pills::name(&page.summary));
            view! { <img src=address alt=name /> }.into_any()
        }
        None => text(page),
    };
    // A new page starts at its top, unless it has a highlight.
    dom::reveal_soon(".viewer .captured > *", ScrollLogicalPosition::Start);
    dom::reveal_soon(".viewer mark", ScrollLogicalPosition::Center);
    view! { <div class="captured" tabindex="0" role="document">{content}</div> }.into_any()
}

fn text(page: &CapturePage) -> AnyView {
    let marked = page.highlight.clone().unwrap_or_default();
    match page.text.split_once(marked.as_str()).filter(|_| !marked.is_empty()) {
        Some((before, after)) => {
            let (before, after) = (span("", before.to_owned()), span("", after.to_owned()));
            vec![before, view! { <mark>{marked}</mark> }.into_any(), after].into_any()
        }
        None => span("", page.text.clone()),
    }
}

fn foot(shell: Shell) -> AnyView {
    let has_pages = Memo::new(move |_| shown(shell).pages > 1);
    let has_text = Memo::new(move |_| !shown(shell).text.is_empty());
    let has_address = Memo::new(move |_| shell.environment.tabs && !shown(shell).summary.url.is_empty());
    let copy = move || {
        let page = shown(shell);
        // A selection that has not been sent yet is known only here.
        if page.summary.id.0.is_empty() {
            return shell.copy(page.text.clone());
        }
        shell.send(Command::ShowCapture { capture: page.summary.id.clone(), page: CapturePage::ALL });
    };
    let refresh = move || shell.send(Command::Recapture { capture: shown(shell).summary.id.clone() });
    let content = vec![
        live(move || if has_pages.get() { pager(shell) } else { nothing() }),
        live(move || if has_text.get() { button("copy-capture", "quiet", t("copy"), copy) } else { nothing() }),
        live(move || {
            if has_address.get() { button("refresh-capture", "quiet", t("viewer_refresh"), refresh) } else { nothing() }
        }),
    ];
    group("viewer-foot", content)
}

fn pager(shell: Shell) -> AnyView {
    let place = move || {
        let page = shown(shell);
        tf("viewer_page", &[&page.page.saturating_add(1).to_string(), &page.pages.to_string()])
    };
    let content = vec![
        page_button(shell, "previous-page", t("viewer_previous"), -1),
        view! { <span aria-live="polite">{place}</span> }.into_any(),
        page_button(shell, "next-page", t("viewer_next"), 1),
    ];
    group("pager", content)
}

/// At either end it is marked as disabled and not made so, which would drop the focus.
fn page_button(shell: Shell, action: &'static str, label: String, step: i32) -> AnyView {
    let target = move || {
        let page = shown(shell);
        page.page.checked_add_signed(step).filter(|target| *target < page.pages)
    };
    let is_at_end = move || target().is_none().to_string();
    let turn = move |_: leptos::ev::MouseEvent| {
        if let Some(page) = target() {
            shell.send(Command::ShowCapture { capture: shown(shell).summary.id.clone(), page });
        }
    };
    view! {
        <button type="button" class="round" data-do=action aria-label=label aria-disabled=is_at_end on:click=turn>
            {icon(Icon::Chevron)}
        </button>
    }
    .into_any()
}
