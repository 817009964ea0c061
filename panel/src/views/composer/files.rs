//! Files that are chosen, pasted or dropped. A question's go to the worker at once, and a task's wait for the task.

use crate::dom;
use crate::shell::{Screen, Shell};
use crate::words::tf;
use leptos::ev;
use leptos::prelude::*;
use protocol::{Attachment, Command, MAX_FILE_BYTES, MAX_FILES, Source};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{ClipboardEvent, DataTransfer, DragEvent, File};

pub fn pasted(shell: Shell, event: &ClipboardEvent) {
    // Word processors and spreadsheets put a picture of the copied text beside the text itself.
    let is_text = |data: &DataTransfer| holds(data, "text/plain") && holds(data, "text/html");
    if let Some(data) = event.clipboard_data().filter(|data| holds(data, "Files") && !is_text(data)) {
        event.prevent_default();
        add(shell, dom::files(data.files()));
    }
}

/// Lets files be dropped anywhere on the conversation. These listeners last as long as the page does.
pub fn listen_for_file_drops(shell: Shell) {
    let take = move |event: &DragEvent| {
        let is_shown = shell.screen.get_untracked() == Screen::Conversation;
        event.data_transfer().filter(|data| is_shown && holds(data, "Files")).inspect(|_| event.prevent_default())
    };
    let _ = window_event_listener(ev::dragover, move |event| {
        let _ = take(&event);
    });
    let _ = window_event_listener(ev::drop, move |event| {
        if let Some(data) = take(&event) {
            add(shell, dom::files(data.files()));
            shell.draft.focus();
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

pub fn add(shell: Shell, files: Vec<File>) {
    shell.notice.set(None);
    if !shell.draft.asking.get_untracked() {
        return files.into_iter().for_each(|file| keep_for_task(shell, file));
    }
    let turn = shell.draft.turn();
    spawn_local(async move {
        let _turn = turn.await;
        for file in files {
            if file.size() > MAX_FILE_BYTES as f64 {
                shell.warn(tf("error_context_too_large", &[&file.name(), &megabytes()]), String::new());
            } else if let Some(attachment) = dom::read(&file).await {
                shell.send(Command::Attach { source: Source::File(attachment), show: false });
            } else {
                shell.warn(tf("error_context_unread", &[&file.name()]), String::new());
            }
        }
    });
}

/// The size limit is on all of a task's files together, because they travel in one message.
fn keep_for_task(shell: Shell, file: File) {
    let files = shell.draft.files.get_untracked();
    let bytes = files.iter().map(|file| file.size()).sum::<f64>() + file.size();
    if files.len() >= MAX_FILES {
        shell.warn(tf("error_too_many_files", &[&MAX_FILES.to_string()]), String::new());
    } else if bytes > MAX_FILE_BYTES as f64 {
        shell.warn(tf("error_file_too_large", &[&file.name(), &megabytes()]), String::new());
    } else {
        shell.draft.files.update(|files| files.push(file));
    }
}

fn megabytes() -> String {
    (MAX_FILE_BYTES / (1024 * 1024)).to_string()
}
