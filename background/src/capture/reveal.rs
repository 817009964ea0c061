//! Shows a cited passage on its page.

use super::Capturer;
use crate::tasks::log;
use chrome::tabs::{self, Tab};
use protocol::CommandError;
use protocol::{CaptureSummary, ErrorCode, WindowId};

/// An app that has just loaded may draw its text late.
const FRESH_ATTEMPTS: u32 = 4;
const DRAW_MS: u32 = 700;

impl Capturer {
    pub async fn reveal(&self, capture: &CaptureSummary, passage: &str, window: WindowId) -> Result<(), CommandError> {
        if self.site_rules().blocks(&capture.url) {
            return Err(ErrorCode::BlockedPage.into());
        }
        let tab = match self.tab_showing(capture, window).await {
            Some(tab) => tab,
            None if capture.url.starts_with("http://") || capture.url.starts_with("https://") => {
                tabs::create(&capture.url, Some(window), true).await.map_err(|_| ErrorCode::NoTab)?
            }
            None => return Err(ErrorCode::PassageGone.into()),
        };
        tabs::activate(tab.id).await.map_err(|_| ErrorCode::NoTab)?;
        if tab.window_id != window {
            log(tabs::focus_window(tab.window_id).await);
        }
        let page = self.open_page(tab.id).await?;
        let attempts = if page.is_fresh { FRESH_ATTEMPTS } else { 1 };
        for attempt in 0..attempts {
            if attempt > 0 {
                chrome::sleep(DRAW_MS).await;
            }
            if page.reveal(passage).await {
                return Ok(());
            }
        }
        Err(ErrorCode::PassageGone.into())
    }

    /// A tab at the capture's address: its own if it can, else one in `window`.
    async fn tab_showing(&self, capture: &CaptureSummary, window: WindowId) -> Option<Tab> {
        let (mut open, scrubber) = (tabs::all().await.ok()?, self.scrubber());
        open.iter_mut().for_each(|tab| scrubber.address(&mut tab.url));
        open.retain(|tab| !tab.url.is_empty() && without_anchor(&tab.url) == without_anchor(&capture.url));
        open.into_iter()
            .max_by_key(|tab| (Some(tab.id) == capture.tab, tab.url == capture.url, tab.window_id == window))
    }
}

/// A fragment with a slash in it is an app's own address, and not a place on the page.
fn without_anchor(url: &str) -> &str {
    url.split_once('#').filter(|(_, fragment)| !fragment.contains('/')).map_or(url, |(page, _)| page)
}
