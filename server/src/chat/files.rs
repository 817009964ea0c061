//! Reads an attached file by what it holds, whatever it is called.

use super::readers;
use crate::state::now;
use assistant::context::{image_type, is_pdf};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use library::Error;
use protocol::{
    Attachment, Capture, CaptureId, CaptureSummary, Image, MAX_CAPTURE_CHARS, MAX_FILE_BYTES, Method, Refusal, clip,
};

pub const MAX_TITLE_CHARS: usize = 200;
/// This leaves a refusal room for the cause.
const MAX_QUOTED_CHARS: usize = 60;

pub async fn read(id: CaptureId, file: Attachment) -> Result<Capture, Error> {
    let Attachment { name, data, .. } = file;
    let refuse =
        |cause: &str| Error::Refused(Refusal::UnreadableFile, format!("{}: {cause}", clip(&name, MAX_QUOTED_CHARS)));
    let bytes = BASE64_STANDARD.decode(&data).map_err(|_| refuse("It is damaged. Save or download it again."))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(refuse(&format!("It is larger than {} MB. Attach a smaller part of it.", MAX_FILE_BYTES >> 20)));
    }
    let (method, mut text, image) = if let Some(mime_type) = image_type(&bytes) {
        (Method::Image, String::new(), Some(Image { mime_type: mime_type.to_owned(), data }))
    } else if is_pdf(&bytes) {
        (Method::Pdf, readers::pdf_text(&bytes).await.map_err(|cause| refuse(&cause))?, None)
    } else {
        let unknown = "It isn’t text, a PDF, or a PNG, JPEG, WebP or GIF image. Save it as one of those.";
        let text = text::decode(&bytes).ok_or_else(|| refuse(unknown))?;
        if text.trim().is_empty() {
            return Err(refuse("It is empty. Choose another file."));
        }
        (Method::TextFile, text, None)
    };
    let end = text.char_indices().nth(MAX_CAPTURE_CHARS).map(|(end, _)| end);
    text.truncate(end.unwrap_or(text.len()));
    let (title, chars) = (clip(&name, MAX_TITLE_CHARS), text.chars().count() as u32);
    let summary =
        CaptureSummary { id, method, title, at: now(), chars, cut: end.is_some(), ..CaptureSummary::default() };
    Ok(Capture { summary, text, image, ..Capture::default() })
}
