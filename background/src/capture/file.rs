//! Reads an attached file by what it holds, whatever it is called.

use super::words;
use crate::commands::Refused;
use assistant::context::{image_type, is_pdf};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrome::offscreen::{self, Fault};
use protocol::{Attachment, Capture, CaptureSummary, MAX_CAPTURE_CHARS, MAX_FILE_BYTES, Method, Refusal};

/// This leaves a refusal room for the cause.
const MAX_NAME_CHARS: usize = 60;

pub async fn read(file: &Attachment) -> Result<Capture, Refused> {
    let refuse = |key: &str| unreadable(&file.name, key);
    let bytes = BASE64_STANDARD.decode(&file.data).map_err(|_| refuse("capture_damaged"))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large(&file.name, MAX_FILE_BYTES));
    }
    let (method, text, image) = if let Some(mime_type) = image_type(&bytes) {
        let image = offscreen::image(&file.data, mime_type).await.map_err(|fault| refuse(key_of(fault)))?;
        (Method::Image, String::new(), Some(image))
    } else if is_pdf(&bytes) {
        (Method::Pdf, read_pdf(&file.name, &file.data).await?, None)
    } else {
        let text = text::decode(&bytes).ok_or_else(|| refuse("capture_unknown_kind"))?;
        if text.trim().is_empty() {
            return Err(refuse("capture_empty"));
        }
        (Method::TextFile, text, None)
    };
    let summary = CaptureSummary { method, title: file.name.clone(), ..CaptureSummary::default() };
    Ok(Capture { summary, text, image, ..Capture::default() })
}

pub async fn read_pdf(name: &str, data: &str) -> Result<String, Refused> {
    offscreen::pdf(data, MAX_CAPTURE_CHARS).await.map_err(|fault| unreadable(name, key_of(fault)))
}

pub fn unreadable(name: &str, key: &str) -> Refused {
    because(name, &words(key))
}

pub fn too_large(name: &str, limit: usize) -> Refused {
    because(name, &chrome::i18n::message("capture_too_large", &[&(limit / (1024 * 1024)).to_string()]))
}

fn because(name: &str, cause: &str) -> Refused {
    Refused::new(Refusal::UnreadableFile, format!("{}: {cause}", protocol::clip(name, MAX_NAME_CHARS)))
}

fn key_of(fault: Fault) -> &'static str {
    match fault {
        Fault::Encrypted => "capture_encrypted",
        Fault::Damaged => "capture_damaged",
        Fault::NoText => "capture_no_text",
        Fault::Slow => "capture_slow",
        Fault::Failed => "capture_failed",
    }
}
