//! Files that are chosen, pasted or dropped. A question's go to the worker at once, and a task's wait for the task.

use crate::dom;
use crate::panel::{Panel, Screen};
use crate::words::tf;
use leptos::ev;
use leptos::html::Input;
use leptos::prelude::*;
use protocol::{Attachment, Command, MAX_FILE_BYTES, MAX_FILES, Source};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{ClipboardEvent, DataTransfer, DragEvent, File};

/// The hidden input, and the way to open its dialog.
pub fn chooser(panel: Panel) -> (AnyView, Callback<()>) {
    let element = NodeRef::<Input>::new();
    let open = Callback::new(move |_: ()| {
        if let Some(input) = element.get_untracked() {
            input.click();
        }
    });
    let chosen = move || {
        let Some(input) = element.get_untracked() else { return };
        add(panel, dom::files(input.files()));
        // Choosing the same file again would otherwise fire no event.
        input.set_value("");
    };
    let input = view! { <input type="file" multiple=true hidden=true node_ref=element on:change=move |_| chosen() /> };
    (input.into_any(), open)
}

pub fn pasted(panel: Panel, event: &ClipboardEvent) {
    // Word processors and spreadsheets put a picture of the copied text beside the text itself.
    let is_text = |data: &DataTransfer| holds(data, "text/plain") && holds(data, "text/html");
    if let Some(data) = event.clipboard_data().filter(|data| holds(data, "Files") && !is_text(data)) {
        event.prevent_default();
        add(panel, dom::files(data.files()));
    }
}

/// Lets files be dropped anywhere on the conversation. These listeners last as long as the page does.
pub fn listen_for_file_drops(panel: Panel) {
    let take = move |event: &DragEvent| {
        let is_shown = panel.screen.get_untracked() == Screen::Conversation;
        event.data_transfer().filter(|data| is_shown && holds(data, "Files")).inspect(|_| event.prevent_default())
    };
    let _ = window_event_listener(ev::dragover, move |event| {
        let _ = take(&event);
    });
    let _ = window_event_listener(ev::drop, move |event| {
        if let Some(data) = take(&event) {
            add(panel, dom::files(data.files()));
            panel.draft.focus();
        }
    });
}

/// Fails with the message to show.
pub async fn read(files: &[File]) -> Result<Vec<Attachment>, String> {
    let mut attachments = Vec::new();
    for file in files {
        attachments.push(dom::read(file).await.ok_or_else(|| tf("error_file_unread", &[&file.name()]))?);
    }
    Ok(attachments)
}

fn holds(data: &DataTransfer, kind: &str) -> bool {
    data.types().includes(&JsValue::from_str(kind), 0)
}

fn add(panel: Panel, files: Vec<File>) {
    panel.notice.set(None);
    if !panel.draft.asking.get_untracked() {
        return files.into_iter().for_each(|file| keep_for_task(panel, file));
    }
    let turn = panel.draft.turn();
    spawn_local(async move {
        let _turn = turn.await;
        for file in files {
            if file.size() > MAX_FILE_BYTES as f64 {
                panel.warn(tf("error_context_too_large", &[&file.name(), &megabytes()]), String::new());
            } else if let Some(attachment) = dom::read(&file).await {
                panel.send(Command::Attach { source: Source::File(attachment), show: false });
            } else {
                panel.warn(tf("error_context_unread", &[&file.name()]), String::new());
            }
        }
    });
}

/// The size limit is on all of a task's files together, because they travel in one message.
fn keep_for_task(panel: Panel, file: File) {
    let files = panel.draft.files.get_untracked();
    let bytes = files.iter().map(|file| file.size()).sum::<f64>() + file.size();
    if files.len() >= MAX_FILES {
        panel.warn(tf("error_too_many_files", &[&MAX_FILES.to_string()]), String::new());
    } else if bytes > MAX_FILE_BYTES as f64 {
        panel.warn(tf("error_file_too_large", &[&file.name(), &megabytes()]), String::new());
    } else {
        panel.draft.files.update(|files| files.push(file));
    }
}

fn megabytes() -> String {
    (MAX_FILE_BYTES / (1024 * 1024)).to_string()
}
