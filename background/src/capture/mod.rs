//! Turns a page, a selection, a screenshot or a file into a [`Capture`]. `docs/context.md` gives the rules.
//!
//! Any future here may be dropped: the page is then scrolled back and cleared of paint all the same.

pub mod file;
mod page;
mod reveal;
mod vision;

use crate::commands::CommandError;
use crate::driver::page_reader::{OpenPage, OpenPageError};
use crate::worker::{Worker, awake};
use agent::Scrubber;
use chrome::frames::Frame;
use privacy::SiteRules;
use protocol::{
    Capture, CaptureId, CaptureSummary, ErrorCode, Image, Labelled, MAX_CAPTURE_CHARS, Method, RunId, Source, Sources,
    TabId,
};
use std::rc::Rc;

const MAX_TITLE_CHARS: usize = 200;

pub struct Order<'a> {
    pub id: CaptureId,
    /// The answer under which the ledger enters vision calls.
    pub run: Option<RunId>,
    pub route: hybrid_client::Route,
    /// This conversation's earlier capture of the same address. It is returned as it is when it still serves.
    pub earlier: Option<&'a Capture>,
    pub refresh: bool,
    /// Is told how many screenshots have been read so far.
    pub progress: &'a dyn Fn(u32),
}

impl Worker {
    pub async fn capture(self: &Rc<Self>, source: Source, order: &Order<'_>) -> Result<Capture, CommandError> {
        let work = async {
            match source {
                Source::Tab { tab } => self.capture_page(tab, order).await,
                Source::Selection { tab } => self.capture_selection(tab, order).await,
                Source::Screenshot { tab } => self.capture_screen(tab, order).await,
                Source::File(file) => file::read(&file).await.map(|capture| self.finish_capture(capture, order)),
            }
        };
        awake(Box::pin(work)).await
    }

    /// [`Self::capture`] for what the user has attached, which may leave the device even if it is a local file's page.
    pub async fn capture_attached(self: &Rc<Self>, source: Source, order: &Order<'_>) -> Result<Capture, CommandError> {
        let capture = self.capture(source, order).await?;
        Ok(Capture { sources: privacy::with_files_shared(&capture.sources), ..capture })
    }

    async fn capture_selection(&self, tab: TabId, order: &Order<'_>) -> Result<Capture, CommandError> {
        let page = self.open_page(tab).await?;
        let (frame, text, cut) = page.selection(MAX_CAPTURE_CHARS).await.ok_or(ErrorCode::NoSelection)?;
        let mut capture = Capture { text, ..blank(&page, Method::Selection) };
        capture.summary.cut = cut;
        label(&mut capture.sources, &page, frame);
        Ok(self.finish_capture(capture, order))
    }

    async fn capture_screen(&self, tab: TabId, order: &Order<'_>) -> Result<Capture, CommandError> {
        let page = self.open_page(tab).await?;
        let picture = self.picture_of(&page).await?;
        let mut capture = Capture { image: Some(picture.value), ..blank(&page, Method::Screenshot) };
        capture.sources.absorb(&picture.sources);
        Ok(self.finish_capture(capture, order))
    }

    async fn open_page(&self, tab: TabId) -> Result<OpenPage, CommandError> {
        OpenPage::open(tab, &self.capture_rules()).await.map_err(|unopened| match unopened {
            OpenPageError::NoTab => CommandError::from(ErrorCode::NoTab),
            OpenPageError::Unreadable => CommandError::from(ErrorCode::UnreadablePage),
            OpenPageError::Blocked => CommandError::from(ErrorCode::BlockedPage),
        })
    }

    async fn picture_of(&self, page: &OpenPage) -> Result<Labelled<Image>, CommandError> {
        if !page.is_in_front().await {
            return Err(ErrorCode::TabHidden.into());
        }
        let Ok(picture) = page.picture(self.capture_scrubber().values()).await else {
            return Err(match page.is_in_front().await {
                true => CommandError::new(ErrorCode::UnreadablePage, words("capture_no_picture")),
                false => ErrorCode::TabHidden.into(),
            });
        };
        match self.first_blocked(&picture.sources) {
            Some(origin) => Err(CommandError::new(ErrorCode::BlockedPage, origin)),
            None => Ok(picture),
        }
    }

    /// Takes the secrets out, cuts it to size and fills in the summary.
    fn finish_capture(&self, mut capture: Capture, order: &Order<'_>) -> Capture {
        let (scrubber, summary) = (self.capture_scrubber(), &mut capture.summary);
        scrubber.text(&mut capture.text);
        scrubber.text(&mut summary.title);
        scrubber.address(&mut summary.url);
        if let Some((end, _)) = capture.text.char_indices().nth(MAX_CAPTURE_CHARS) {
            capture.text.truncate(end);
            summary.cut = true;
        }
        summary.title = protocol::clip(&summary.title, MAX_TITLE_CHARS);
        (summary.id, summary.at, summary.chars) =
            (order.id.clone(), chrome::now(), capture.text.chars().count() as u32);
        capture
    }

    fn first_blocked(&self, sources: &Sources) -> Option<String> {
        let rules = self.capture_rules();
        sources.iter().find(|origin| rules.blocks(origin)).map(str::to_owned)
    }

    fn capture_rules(&self) -> SiteRules {
        SiteRules::new(&self.preferences.settings().site_rules)
    }

    pub fn capture_scrubber(&self) -> Scrubber {
        Scrubber::new(&self.preferences.secrets())
    }
}

/// A capture of `page` that has no content yet.
fn blank(page: &OpenPage, method: Method) -> Capture {
    let (title, url) = (page.tab.title.clone(), page.tab.url.clone());
    let sources = privacy::origin_of(&url).map(Sources::of).unwrap_or_default();
    let summary = CaptureSummary { method, title, url, tab: Some(page.tab.id), ..CaptureSummary::default() };
    Capture { summary, sources, ..Capture::default() }
}

/// Adds the origin of `frame`, and of those around it: a frame without an address is its parent's.
fn label(sources: &mut Sources, page: &OpenPage, frame: &Frame) {
    let around = std::iter::successors(Some(frame), |inner| {
        page.frames.iter().find(|outer| inner.parent_document_id.as_ref() == Some(&outer.document_id))
    });
    around.filter_map(|frame| privacy::origin_of(&frame.url)).for_each(|origin| sources.add(origin));
}

fn words(key: &str) -> String {
    chrome::i18n::message(key, &[])
}
