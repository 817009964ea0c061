//! Turns a page, a selection or a screenshot into a [`Capture`]. `docs/context.md` gives the rules.
//!
//! Any future here may be dropped: the page is then scrolled back and its overlay removed all the same.

mod page;
mod reveal;
mod vision;

use crate::driver::page_reader::{OpenPage, OpenPageError};
use crate::ledger::Models;
use crate::preferences::Preferences;
use crate::tasks::awake;
use agent::Scrubber;
use app::CaptureRequest;
use chrome::frames::Frame;
use privacy::SiteRules;
use protocol::CommandError;
use protocol::{
    Capture, CaptureSummary, ErrorCode, Image, Labelled, MAX_CAPTURE_CHARS, Method, Source, Sources, TabId,
};
use std::rc::Rc;

pub struct Capturer {
    pub preferences: Rc<Preferences>,
    pub models: Rc<Models>,
}

impl Capturer {
    pub async fn capture(&self, source: Source, request: &CaptureRequest<'_>) -> Result<Capture, CommandError> {
        let work = async {
            match source {
                Source::Tab { tab } => self.capture_page(tab, request).await,
                Source::Selection { tab } => self.capture_selection(tab, request).await,
                Source::Screenshot { tab } => self.capture_screen(tab, request).await,
                Source::File(_) => unreachable!("the application reads files"),
            }
        };
        awake(Box::pin(work)).await
    }

    async fn capture_selection(&self, tab: TabId, request: &CaptureRequest<'_>) -> Result<Capture, CommandError> {
        let page = self.open_page(tab).await?;
        let (frame, text, cut) = page.selection(MAX_CAPTURE_CHARS).await.ok_or(ErrorCode::NoSelection)?;
        let mut capture = Capture { text, ..blank(&page, Method::Selection) };
        capture.summary.cut = cut;
        label(&mut capture.sources, &page, frame);
        Ok(self.finish_capture(capture, request))
    }

    async fn capture_screen(&self, tab: TabId, request: &CaptureRequest<'_>) -> Result<Capture, CommandError> {
        let page = self.open_page(tab).await?;
        let picture = self.picture_of(&page).await?;
        let mut capture = Capture { image: Some(picture.value), ..blank(&page, Method::Screenshot) };
        capture.sources.absorb(&picture.sources);
        Ok(self.finish_capture(capture, request))
    }

    async fn open_page(&self, tab: TabId) -> Result<OpenPage, CommandError> {
        OpenPage::open(tab, &self.site_rules()).await.map_err(|unopened| match unopened {
            OpenPageError::NoTab => CommandError::from(ErrorCode::NoTab),
            OpenPageError::Unreadable => CommandError::from(ErrorCode::UnreadablePage),
            OpenPageError::Blocked => CommandError::from(ErrorCode::BlockedPage),
        })
    }

    async fn picture_of(&self, page: &OpenPage) -> Result<Labelled<Image>, CommandError> {
        if !page.is_in_front().await {
            return Err(ErrorCode::TabHidden.into());
        }
        let Ok(picture) = page.picture(self.scrubber().values()).await else {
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

    fn finish_capture(&self, capture: Capture, request: &CaptureRequest<'_>) -> Capture {
        app::finish_capture(capture, request.id.clone(), chrome::now(), &self.scrubber())
    }

    fn first_blocked(&self, sources: &Sources) -> Option<String> {
        let rules = self.site_rules();
        sources.iter().find(|origin| rules.blocks(origin)).map(str::to_owned)
    }

    fn site_rules(&self) -> SiteRules {
        SiteRules::new(&self.preferences.settings().site_rules)
    }

    fn scrubber(&self) -> Scrubber {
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
