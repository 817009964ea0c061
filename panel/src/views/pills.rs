//! Pills: a piece of context in a few words, in the composer or under a question.

use super::controls::{Icon, any_button, icon, nothing, span};
use crate::shell::Shell;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{CaptureSummary, Command, Mention, Method, clip};

const LABEL_CHARS: usize = 200;

/// `open` is what a click on the label does, and `after` is what follows the label, such as a Remove button.
pub fn pill(kind: &'static str, shape: Icon, text: &str, open: Option<Box<dyn Fn()>>, after: AnyView) -> AnyView {
    let label = clip(text, LABEL_CHARS);
    let tooltip = label.clone();
    let face = vec![icon(shape), span("label", label)].into_any();
    let face = match open {
        Some(open) => any_button("open-pill", "face", None, face, open),
        None => face,
    };
    view! { <span class="pill" data-pill=kind title=tooltip>{face}{after}</span> }.into_any()
}

pub fn capture(shell: Shell, capture: &CaptureSummary, remove: AnyView) -> AnyView {
    let shape = match capture.method {
        Method::Article | Method::WholeText | Method::Vision => Icon::Tab,
        Method::Selection => Icon::Quote,
        Method::Screenshot | Method::Image => Icon::Picture,
        Method::Pdf | Method::TextFile | Method::Document => Icon::Attach,
    };
    let note = match capture.pending {
        Some(0) => span("pending", t("pill_pending")),
        Some(count) => span("pending", tf("pill_screenshots", &[&count.to_string()])),
        None if capture.cut => span("cut", t("pill_cut")),
        None => nothing(),
    };
    let id = capture.id.clone();
    let open: Box<dyn Fn()> = Box::new(move || shell.send(Command::ShowCapture { capture: id.clone(), page: 0 }));
    pill("capture", shape, &name(capture), capture.pending.is_none().then_some(open), vec![note, remove].into_any())
}

pub fn name(capture: &CaptureSummary) -> String {
    if capture.title.is_empty() { word("method", capture.method) } else { capture.title.clone() }
}

pub fn mention(mention: &Mention, remove: AnyView) -> AnyView {
    pill("mention", Icon::Mention, &mention.label, None, remove)
}
