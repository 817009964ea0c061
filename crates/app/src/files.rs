//! Turns an attached file into a capture by what it holds, whatever it is called.

use crate::{App, Platform, Result};
use agent::Scrubber;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use protocol::{
    Attachment, Capture, CaptureId, CaptureSummary, CommandError, ErrorCode, FileError, FileText, Image,
    MAX_CAPTURE_CHARS, MAX_FILE_BYTES, Method, Millis, clip,
};

const MAX_TITLE_CHARS: usize = 200;
/// This leaves an error's detail room for the cause.
const MAX_NAME_CHARS: usize = 60;

pub enum FileContent {
    Image(Image),
    Text(FileText),
}

impl<P: Platform> App<P> {
    pub(crate) async fn capture_file(&self, file: &Attachment, id: CaptureId) -> Result<Capture> {
        let unreadable = |error| self.unreadable_file(file, error);
        let bytes = BASE64_STANDARD.decode(&file.data).map_err(|_| unreadable(FileError::Damaged))?;
        if bytes.len() > MAX_FILE_BYTES {
            let cause = self.platform.message("capture_too_large", &[&(MAX_FILE_BYTES >> 20).to_string()]);
            return Err(file_error(&file.name, &cause));
        }
        let summary = CaptureSummary { method: Method::Image, title: file.name.clone(), ..CaptureSummary::default() };
        let capture = match self.platform.read_file(file, &bytes).await.map_err(unreadable)? {
            FileContent::Image(image) => Capture { summary, image: Some(image), ..Capture::default() },
            FileContent::Text(FileText { method, text, unread_pages }) => {
                Capture { summary: CaptureSummary { method, unread_pages, ..summary }, text, ..Capture::default() }
            }
        };
        Ok(finish_capture(capture, id, self.now(), &self.scrubber()))
    }

    pub(crate) fn unreadable_file(&self, file: &Attachment, error: FileError) -> CommandError {
        file_error(&file.name, &self.platform.message(&format!("capture_{}", <&str>::from(error)), &[]))
    }
}

pub fn file_error(name: &str, cause: &str) -> CommandError {
    CommandError::new(ErrorCode::UnreadableFile, format!("{}: {cause}", clip(name, MAX_NAME_CHARS)))
}

/// Takes the secrets out, cuts it to size and fills in the summary.
pub fn finish_capture(mut capture: Capture, id: CaptureId, now: Millis, scrubber: &Scrubber) -> Capture {
    let summary = &mut capture.summary;
    scrubber.text(&mut capture.text);
    scrubber.text(&mut summary.title);
    scrubber.address(&mut summary.url);
    if let Some((end, _)) = capture.text.char_indices().nth(MAX_CAPTURE_CHARS) {
        capture.text.truncate(end);
        summary.cut = true;
    }
    summary.title = clip(&summary.title, MAX_TITLE_CHARS);
    (summary.id, summary.at, summary.chars) = (id, now, capture.text.chars().count() as u32);
    capture
}

/// Whether the file's data stands for more than [`MAX_FILE_BYTES`].
pub(crate) fn is_too_large(file: &Attachment) -> bool {
    file.data.len() > MAX_FILE_BYTES.div_ceil(3) * 4
}
