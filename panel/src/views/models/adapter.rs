//! An adapter as data: editing, adding, importing and exporting it, and what came of the last thing done to it.

use crate::dom;
use crate::sites::{self, NEW_SITE, Report, Sites};
use crate::store::Store;
use crate::views::controls::{
    aside, button, failure, form, group, live, nothing, one_file_input, paragraph, text_area,
};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{MAX_ADAPTER_BYTES, SiteCommand, SiteStatus};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

const TEMPLATE: &str = r#"{
  "id": "ID",
  "name": "My chat site",
  "hosts": ["chat.example.com"],
  "newChat": "https://chat.example.com/",
  "editorKind": "auto",
  "editor": [],
  "send": [],
  "answer": [],
  "busy": [],
  "finished": []
}"#;

/// The buttons and the editor of a site's adapter.
pub fn repairing(sites: Store<Sites>, id: StoredValue<String>, status: Memo<SiteStatus>) -> AnyView {
    let json = move || status.read_untracked().json.clone();
    let export = move || {
        if dom::save(&format!("shannon-adapter-{}.json", id.get_value()), "application/json", &json()).is_err() {
            sites.shell.warn(t("adapter_error_export"), String::new());
        }
    };
    let reset = move || {
        let site = id.get_value();
        sites.update(|sites| sites.reports.set(&site, None));
        sites::focus_opener(if status.read_untracked().is_shipped { &site } else { NEW_SITE });
        sites::send(sites, SiteCommand::Reset { site });
    };
    let resetting = move || match status.with(|status| (status.is_own, status.is_shipped)) {
        (false, _) => nothing(),
        (true, true) => button("reset-adapter", "danger", t("adapter_reset"), reset),
        (true, false) => button("reset-adapter", "danger", t("adapter_remove"), reset),
    };
    let buttons = vec![
        button("edit-adapter", "", t("adapter_edit"), move || open(sites, &id.get_value(), json())),
        button("export-adapter", "", t("adapter_export"), export),
        live(resetting),
    ];
    vec![group("actions", buttons), editor(sites, id)].into_any()
}

/// The ways to a new site: from a template, and from a file.
pub fn adding(sites: Store<Sites>) -> AnyView {
    let id = StoredValue::new(NEW_SITE.to_owned());
    let add = move || {
        // Saving replaces the adapter of the same id, so the template's must be free.
        let is_free = |id: &String| sites.read_untracked().site(id).is_none();
        let free = (1..u32::MAX).map(|number| format!("site-{number}")).find(is_free).unwrap_or_default();
        open(sites, NEW_SITE, TEMPLATE.replace("ID", &free));
    };
    let (input, choose) = one_file_input("", move |file| spawn_local(import(sites, file)));
    let buttons = vec![
        button("add-adapter", "", t("adapter_add"), add),
        button("import-adapter", "", t("adapter_import"), move || choose.run(())),
        input,
    ];
    group("stack new-site", vec![group("actions", buttons), report(sites, id), editor(sites, id)])
}

pub fn is_open(sites: Store<Sites>, site: &str) -> bool {
    sites.read_untracked().drafts.get(site).is_some()
}

pub fn report(sites: Store<Sites>, id: StoredValue<String>) -> AnyView {
    let site = id.get_value();
    let report: Memo<Option<Report>> = Memo::new(move |_| sites.read().reports.get(&site).cloned());
    announced(live(move || {
        let content = match report.get() {
            None => return nothing(),
            Some(Report::Testing) => vec![paragraph("activity", t("site_testing"))],
            Some(Report::Tested(Ok(reply))) => vec![paragraph("good", t("site_test_passed")), aside("detail", reply)],
            Some(Report::Tested(Err(routes))) if routes.is_empty() => vec![paragraph("hint", t("failure_cancelled"))],
            Some(Report::Tested(Err(routes))) => routes.iter().map(|route| failure(&route.failure)).collect(),
            Some(Report::Pointing(part)) => vec![paragraph("activity", tf("site_pointing", &[&word("part", part)]))],
            Some(Report::Pointed(part, Some(selector))) => {
                vec![paragraph("good", tf("site_pointed", &[&word("part", part)])), aside("detail", selector)]
            }
            Some(Report::Pointed(_, None)) => vec![paragraph("warning", t("site_not_pointed"))],
            Some(Report::Saved) => vec![paragraph("good", t("adapter_saved"))],
        };
        group("report", content)
    }))
}

/// A screen reader reads out what comes to stand in it.
pub fn announced(content: AnyView) -> AnyView {
    view! { <div class="announced" aria-live="polite">{content}</div> }.into_any()
}

/// An editor that is open already keeps its text.
fn open(sites: Store<Sites>, site: &str, json: String) {
    if !is_open(sites, site) {
        sites.update(|sites| {
            sites.drafts.set(site, Some(json));
            sites.reports.set(site, None);
        });
    }
    sites::focus(site, "textarea");
}

/// It stays, with the user's text, until the worker has saved it.
fn editor(sites: Store<Sites>, id: StoredValue<String>) -> AnyView {
    let (site, own) = (id.get_value(), id.get_value());
    let is_shown = Memo::new(move |_| sites.read().drafts.get(&site).is_some());
    let text: Memo<String> = Memo::new(move |_| sites.read().drafts.get(&own).cloned().unwrap_or_default());
    let write = move |draft: Option<String>| sites.update(|sites| sites.drafts.set(&id.get_value(), draft));
    let save = move || {
        sites.update(|sites| sites.saving = Some(id.get_value()));
        sites::send(sites, SiteCommand::Save { json: text.get_untracked() });
    };
    let cancel = move || {
        sites.shell.notice.set(None);
        write(None);
        sites::focus_opener(&id.get_value());
    };
    live(move || {
        if !is_shown.get() {
            return nothing();
        }
        let typed: Box<dyn Fn(String)> = Box::new(move |text| write(Some(text)));
        let fields = vec![
            text_area("adapter", t("adapter_label"), text.into(), Some(typed)),
            button("cancel-adapter", "", t("library_cancel"), cancel),
        ];
        form("save-adapter", t("save"), fields, Box::new(save))
    })
}

async fn import(sites: Store<Sites>, file: File) {
    if file.size() > MAX_ADAPTER_BYTES as f64 {
        let kilobytes = (MAX_ADAPTER_BYTES / 1024).to_string();
        return sites.shell.warn(tf("adapter_error_too_large", &[&file.name(), &kilobytes]), String::new());
    }
    let Some(read) = dom::read(&file).await else {
        return sites.shell.warn(tf("library_error_unread", &[&file.name()]), String::new());
    };
    sites.update(|sites| {
        sites.saving = None;
        sites.reports.set(NEW_SITE, None);
    });
    sites::send(sites, SiteCommand::Import { file: read });
}
