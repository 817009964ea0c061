//! Captures a tab, choosing between its article, its whole text, its PDF and what a model sees in it.

use super::{Capturer, blank, label, words};
use crate::driver::DriverError;
use crate::driver::page_reader::{OpenPage, Readable};
use app::CaptureRequest;
use chrome::frames::Frame;
use protocol::CommandError;
use protocol::{Capture, ErrorCode, FileText, MAX_CAPTURE_CHARS, Method, TabId};

/// Less than this is neither an article nor enough to answer from.
const MIN_TEXT_CHARS: usize = 500;
/// Beside an article, a frame with less content is taken for an advert.
const MIN_FRAME_CHARS: usize = 200;
const MAX_PDF_BYTES: usize = 30 * 1024 * 1024;
/// How long an app that has just loaded gets to draw its text.
const DRAW_MS: u32 = 1_000;

type Documents<'a> = [(&'a Frame, Readable)];

impl Capturer {
    pub(super) async fn capture_page(&self, tab: TabId, request: &CaptureRequest<'_>) -> Result<Capture, CommandError> {
        let page = self.open_page(tab).await?;
        let mut documents = page.read(MAX_CAPTURE_CHARS).await.map_err(unanswered)?;
        if page.is_fresh && Tally::of(&documents).is_thin() {
            chrome::sleep(DRAW_MS).await;
            documents = page.read(MAX_CAPTURE_CHARS).await.map_err(unanswered)?;
        }
        let written = written_text(&page, &documents).await?;
        let earlier = request.earlier.filter(|earlier| self.first_blocked(&earlier.sources).is_none());
        let seen_before = earlier.filter(|earlier| earlier.summary.method == Method::Vision);
        let tally = Tally::of(&documents);
        let needs_vision = match seen_before {
            _ if written.summary.method == Method::Pdf => false,
            Some(seen) => tally.is_thin() || (tally.pictures && 2 * tally.content < seen.summary.chars as usize),
            None => tally.is_thin() && tally.pictures,
        };
        let capture = match seen_before {
            _ if !needs_vision => written,
            Some(seen) if !request.refresh => return Ok(seen.clone()),
            _ => {
                let (frame, _) = documents.iter().find(|(_, document)| document.canvas).unwrap_or(&documents[0]);
                match self.read_by_vision(&page, frame, request).await {
                    Ok(seen) if seen.text.chars().count() >= tally.content => seen,
                    Err(refused) if seen_before.is_some() || written.text.is_empty() => return Err(refused),
                    _ => written,
                }
            }
        };
        if capture.text.is_empty() {
            return Err(CommandError::new(ErrorCode::UnreadablePage, words("capture_blank_page")));
        }
        let capture = self.finish_capture(capture, request);
        let is_same = |earlier: &&Capture| {
            (earlier.summary.method, &earlier.sources, &earlier.text)
                == (capture.summary.method, &capture.sources, &capture.text)
        };
        Ok(earlier.filter(is_same).cloned().unwrap_or(capture))
    }
}

/// Totals over all of the page's documents.
#[derive(Default)]
struct Tally {
    chars: usize,
    controls: usize,
    content: usize,
    canvas: bool,
    pictures: bool,
}

impl Tally {
    fn of(documents: &Documents<'_>) -> Self {
        documents.iter().fold(Self::default(), |sum, (_, document)| Self {
            chars: sum.chars + document.text.chars().count(),
            controls: sum.controls + document.controls,
            content: sum.content + document.content,
            canvas: sum.canvas || document.canvas,
            pictures: sum.pictures || document.pictures,
        })
    }

    /// Whether the text is short, or little more than toolbar wording.
    fn is_thin(&self) -> bool {
        let is_toolbars = self.canvas || 2 * self.controls > self.chars;
        self.chars < MIN_TEXT_CHARS || (is_toolbars && self.content < MIN_TEXT_CHARS)
    }
}

/// The text of the top document and of its content frames.
async fn written_text(page: &OpenPage, documents: &Documents<'_>) -> Result<Capture, CommandError> {
    let mut capture = blank(page, Method::WholeText);
    let has_little_else = Tally::of(documents).is_thin();
    for (frame, document) in documents {
        let is_top = frame.frame_id == 0;
        let (method, text) = if document.content_type == "application/pdf" {
            match pdf_text(page, frame).await {
                Ok(FileText { text, unread_pages, .. }) => {
                    capture.summary.unread_pages = unread_pages;
                    (Method::Pdf, text)
                }
                Err(refused) if is_top => return Err(refused),
                // The page around it is still worth having.
                Err(_) => continue,
            }
        } else if capture.summary.method == Method::Article && document.content < MIN_FRAME_CHARS {
            continue;
        } else {
            text_of(document).await
        };
        if is_top || (method == Method::Pdf && has_little_else) {
            capture.summary.method = method;
        }
        capture.summary.cut |= document.cut;
        if !text.trim().is_empty() {
            capture.text += if capture.text.is_empty() { "" } else { "\n\n" };
            capture.text += &text;
            label(&mut capture.sources, page, frame);
        }
    }
    Ok(capture)
}

/// The article, unless it leaves out most of the content, as it does of an app, a list or a shop.
async fn text_of(document: &Readable) -> (Method, String) {
    let whole = document.text.chars().count();
    if whole >= MIN_TEXT_CHARS && document.content_type.contains("html") && !document.html.is_empty() {
        let article = chrome::offscreen::article(&document.html).await.unwrap_or_default();
        // A list of links has little content, so the article is also compared with the whole text.
        if article.chars().count() >= MIN_TEXT_CHARS.max(document.content / 2).max(whole / 10) {
            return (Method::Article, article);
        }
    }
    (Method::WholeText, document.text.clone())
}

async fn pdf_text(page: &OpenPage, frame: &Frame) -> Result<FileText, CommandError> {
    let name = &page.tab.title;
    let error = |cause: String| app::file_error(name, &cause);
    let too_large = || error(chrome::i18n::message("capture_too_large", &[&(MAX_PDF_BYTES >> 20).to_string()]));
    let data = page.bytes(frame, MAX_PDF_BYTES).await.map_err(|_| error(words("capture_not_fetched")))?;
    let read = chrome::offscreen::file(&data.ok_or_else(too_large)?, MAX_CAPTURE_CHARS).await;
    read.map_err(|cause| error(words(&format!("capture_{}", <&str>::from(cause)))))
}

pub(super) fn unanswered(halt: DriverError) -> CommandError {
    match halt {
        DriverError::Silent => CommandError::new(ErrorCode::UnreadablePage, words("capture_silent_page")),
        _ => ErrorCode::UnreadablePage.into(),
    }
}
