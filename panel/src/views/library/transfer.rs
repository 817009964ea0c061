//! The section that exports the library to a file, and imports one.

use super::actions::{next_serial, send};
use super::parts::remark;
use super::search::outcome;
use crate::library::{Library, Transfer};
use crate::views::controls::{button, card, group, one_file_input, paragraph};
use crate::words::{t, tf};
use base64::Engine;
use js_sys::Uint8Array;
use leptos::prelude::*;
use protocol::LibraryCommand;
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::File;

const MEGABYTE: usize = 1024 * 1024;
/// A file up to this size is sent whole, so that it can be in any encoding.
const WHOLE_BYTES: f64 = (16 * MEGABYTE) as f64;
/// A multiple of three, so that only the last part's base64 is padded.
const PART_BYTES: f64 = (4 * MEGABYTE / 3 * 3) as f64;

pub fn transfer(library: Library) -> AnyView {
    let export = move || {
        begin(library, Transfer::Exporting);
        send(library, LibraryCommand::Export);
    };
    let exporting = vec![
        paragraph("hint", t("library_export_hint")),
        button("export-all", "", t("library_export_all"), export),
        outcome(remark(library, "hint", |state| match &state.transfer {
            Transfer::Exporting => t("library_exporting"),
            Transfer::Exported(name) => tf("library_exported", &[name.as_str()]),
            _ => String::new(),
        })),
    ];
    let (input, choose) = one_file_input("", move |file| import(library, file));
    let importing = vec![
        paragraph("hint", t("library_import_hint")),
        button("import", "", t("library_import_file"), move || choose.run(())),
        input,
        outcome(remark(library, "hint", |state| match &state.transfer {
            Transfer::Importing(_) => t("library_importing"),
            Transfer::Imported(counts) => {
                let [added, updated, unchanged] = counts.map(|count| count.to_string());
                tf("library_imported", &[&added, &updated, &unchanged])
            }
            _ => String::new(),
        })),
    ];
    group("stack transfer", vec![card(t("library_export"), exporting), card(t("library_import"), importing)])
}

fn begin(library: Library, transfer: Transfer) {
    library.shell.notice.set(None);
    library.update(|state| state.transfer = transfer);
}

thread_local! {
    /// The file that is being imported, the import's serial number, and where the next part begins.
    static IMPORTING: RefCell<Option<(File, u32, f64)>> = const { RefCell::new(None) };
}

fn import(library: Library, file: File) {
    let serial = next_serial(library);
    begin(library, Transfer::Importing(serial));
    spawn_local(send_part(library, (file, serial, 0.0), true));
}

/// One part is under way at a time, so that neither side holds more of the file.
pub fn send_next_part(library: Library) {
    IMPORTING.take().into_iter().for_each(|import| spawn_local(send_part(library, import, false)));
}

async fn send_part(library: Library, (file, serial, start): (File, u32, f64), first: bool) {
    let end = file.size().min(start + if file.size() <= WHOLE_BYTES { WHOLE_BYTES } else { PART_BYTES });
    let Some(data) = read(&file, start, end).await else {
        library.update(|state| state.transfer = Transfer::Idle);
        return library.shell.warn(tf("library_error_unread", &[&file.name()]), String::new());
    };
    // After a refusal, or once another file has been chosen, the rest of this one must not follow.
    if library.with_untracked(|state| state.transfer == Transfer::Importing(serial)) {
        let last = end >= file.size();
        IMPORTING.set(Some((file, serial, if last { 0.0 } else { end })));
        send(library, LibraryCommand::ImportPart { data, first, last });
    }
}

/// A slice of a file as base64. `None` when the file has been moved or changed since it was chosen.
async fn read(file: &File, start: f64, end: f64) -> Option<String> {
    let slice = file.slice_with_f64_and_f64(start, end).ok()?;
    let buffer: JsValue = JsFuture::from(slice.array_buffer()).await.ok()?;
    Some(base64::engine::general_purpose::STANDARD.encode(Uint8Array::new(&buffer).to_vec()))
}
