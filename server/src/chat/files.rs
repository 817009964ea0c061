//! Reads an attached file by what it holds, whatever it is called.

use super::readers;
use crate::state::now;
use assistant::context::image_type;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use library::Error;
use protocol::{
    Attachment, Capture, CaptureId, CaptureSummary, ErrorCode, FileError, FileText, Image, MAX_CAPTURE_CHARS,
    MAX_FILE_BYTES, Method, clip,
};

pub const MAX_TITLE_CHARS: usize = 200;
/// This leaves a refusal room for the cause.
const MAX_QUOTED_CHARS: usize = 60;

pub async fn read(id: CaptureId, file: Attachment) -> Result<Capture, Error> {
    let Attachment { name, data, .. } = file;
    let refuse =
        |cause: &str| Error::Refused(ErrorCode::UnreadableFile, format!("{}: {cause}", clip(&name, MAX_QUOTED_CHARS)));
    let bytes = BASE64_STANDARD.decode(&data).map_err(|_| refuse(advice(FileError::Damaged)))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(refuse(&format!("It is larger than {} MB. Attach a smaller part of it.", MAX_FILE_BYTES >> 20)));
    }
    let image = image_type(&bytes).map(|mime_type| Image { mime_type: mime_type.to_owned(), data });
    let FileText { method, mut text, unread_pages } = match image {
        Some(_) => FileText { method: Method::Image, text: String::new(), unread_pages: Vec::new() },
        None => readers::file_text(&bytes).await.map_err(|fault| refuse(advice(fault)))?,
    };
    let end = text.char_indices().nth(MAX_CAPTURE_CHARS).map(|(end, _)| end);
    text.truncate(end.unwrap_or(text.len()));
    let (title, chars) = (clip(&name, MAX_TITLE_CHARS), text.chars().count() as u32);
    let summary = CaptureSummary {
        id,
        method,
        title,
        at: now(),
        chars,
        cut: end.is_some(),
        unread_pages,
        ..CaptureSummary::default()
    };
    Ok(Capture { summary, text, image, ..Capture::default() })
}

fn advice(fault: FileError) -> &'static str {
    match fault {
        FileError::Encrypted => "It needs a password. Save a copy without one and attach that.",
        FileError::Damaged => "It is damaged. Save or download it again.",
        FileError::NoText => "It has only pictures, as a scan does. Open it and attach a screenshot.",
        FileError::Empty => "It is empty. Choose another file.",
        FileError::UnknownKind => {
            "It isn’t text, a PDF, an office document or a common image. Save it as one of those."
        }
        FileError::Slow | FileError::Failed => {
            "It takes too long to read, or holds something that Shannon can’t read. Attach a smaller part of it."
        }
    }
}
