//! Reads an attached file by what it holds, whatever it is called.

use super::words;
use crate::commands::CommandError;
use assistant::context::image_type;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrome::offscreen;
use protocol::{
    Attachment, Capture, CaptureSummary, ErrorCode, FileError, FileText, MAX_CAPTURE_CHARS, MAX_FILE_BYTES, Method,
};

/// This leaves a refusal room for the cause.
const MAX_NAME_CHARS: usize = 60;

pub async fn read(file: &Attachment) -> Result<Capture, CommandError> {
    let bytes = BASE64_STANDARD.decode(&file.data).map_err(|_| faulty(&file.name, FileError::Damaged))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large(&file.name, MAX_FILE_BYTES));
    }
    let summary = CaptureSummary { method: Method::Image, title: file.name.clone(), ..CaptureSummary::default() };
    if let Some(mime_type) = image_type(&bytes) {
        let image = offscreen::image(&file.data, mime_type).await.map_err(|fault| faulty(&file.name, fault))?;
        return Ok(Capture { summary, image: Some(image), ..Capture::default() });
    }
    let FileText { method, text, unread_pages } = text_of(&file.name, &file.data).await?;
    Ok(Capture { summary: CaptureSummary { method, unread_pages, ..summary }, text, ..Capture::default() })
}

pub async fn text_of(name: &str, data: &str) -> Result<FileText, CommandError> {
    offscreen::file(data, MAX_CAPTURE_CHARS).await.map_err(|fault| faulty(name, fault))
}

pub fn faulty(name: &str, fault: FileError) -> CommandError {
    unreadable(name, &format!("capture_{}", <&str>::from(fault)))
}

pub fn unreadable(name: &str, key: &str) -> CommandError {
    because(name, &words(key))
}

pub fn too_large(name: &str, limit: usize) -> CommandError {
    because(name, &chrome::i18n::message("capture_too_large", &[&(limit / (1024 * 1024)).to_string()]))
}

fn because(name: &str, cause: &str) -> CommandError {
    CommandError::new(ErrorCode::UnreadableFile, format!("{}: {cause}", protocol::clip(name, MAX_NAME_CHARS)))
}
