//! Reads a page from scrolling screenshots. Each goes to a model while the next is taken.

use super::page::unanswered;
use super::{Capturer, blank, words};
use crate::driver::page_reader::OpenPage;
use app::CaptureRequest;
use assistant::context::{MAX_SCREENS, READINGS_AT_ONCE, transcription};
use chrome::frames::{self, Frame};
use futures::channel::mpsc::{self, UnboundedSender};
use futures::{StreamExt, TryStreamExt};
use hybrid_client::{Call, InvokeError};
use protocol::CommandError;
use protocol::{Capture, ErrorCode, Image, Labelled, Method, Sources};
use std::cell::Cell;

impl Capturer {
    /// Scrolls through `frame`. A reading with no text in it is a failure.
    pub(super) async fn read_by_vision(
        &self,
        page: &OpenPage,
        frame: &Frame,
        request: &CaptureRequest<'_>,
    ) -> Result<Capture, CommandError> {
        // The page is not scrolled for pictures that nobody could read.
        let mut shown = Sources::default();
        let frames = frames::all(page.tab.id).await.map_err(|_| ErrorCode::NoTab)?;
        let loaded = frames.iter().filter(|frame| !frame.error_occurred);
        loaded.filter_map(|frame| privacy::origin_of(&frame.url)).for_each(|origin| shown.add(origin));
        if let Some(origin) = self.first_blocked(&shown) {
            return Err(CommandError::new(ErrorCode::BlockedPage, origin));
        }
        self.models.probe().await;
        if !self.models.abilities(&shown).images {
            return Err(ErrorCode::NoVision.into());
        }
        if !page.is_in_front().await {
            return Err(ErrorCode::TabHidden.into());
        }

        // The channel has no bound, so that a slow model does not keep the page from being scrolled back.
        let (sender, pictures) = mpsc::unbounded();
        let done = Cell::new(0);
        let readings = pictures.map(|picture| self.transcribe(picture, request, &done)).buffered(READINGS_AT_ONCE);
        let (cut, readings) =
            futures::future::try_join(self.send_screenshots(page, frame, sender), readings.try_collect::<Vec<_>>())
                .await?;

        let mut capture = blank(page, Method::Vision);
        readings.iter().for_each(|reading| capture.sources.absorb(&reading.sources));
        let screens: Vec<String> = readings.into_iter().map(|reading| reading.value).collect();
        (capture.text, capture.summary.cut) = (text::merge_overlapping(&screens), cut);
        match capture.text.is_empty() {
            true => Err(CommandError::new(ErrorCode::UnreadablePage, words("capture_blank_page"))),
            false => Ok(capture),
        }
    }

    /// Sends a picture of each screen, and gives whether the page goes on past the last.
    async fn send_screenshots(
        &self,
        page: &OpenPage,
        frame: &Frame,
        pictures: UnboundedSender<Labelled<Image>>,
    ) -> Result<bool, CommandError> {
        let sweep = page.sweep(frame).await.map_err(unanswered)?;
        // Two, because a blinking caret makes a still page alternate.
        let mut latest = [String::new(), String::new()];
        for _ in 0..MAX_SCREENS {
            let picture = self.picture_of(page).await?;
            if latest.contains(&picture.value.data) {
                return Ok(false);
            }
            latest.swap(0, 1);
            latest[1].clone_from(&picture.value.data);
            let _ = pictures.unbounded_send(picture);
            if !sweep.advance().await.map_err(unanswered)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn transcribe(
        &self,
        picture: Labelled<Image>,
        request: &CaptureRequest<'_>,
        done: &Cell<u32>,
    ) -> Result<Labelled, CommandError> {
        let call = Call { route: request.route.clone(), run: request.run.clone(), ..transcription(picture) };
        let answer = self.models.invoke(&call, &|_| {}, None).await.map_err(no_vision)?;
        done.set(done.get() + 1);
        (request.progress)(done.get());
        Ok(answer.content)
    }
}

/// The detail is the last route's failure, as the panel words it.
fn no_vision(no_answer: InvokeError) -> CommandError {
    let kind = match no_answer {
        InvokeError::Failed(failures) => failures.last().map(|last| last.failure.kind),
        InvokeError::Cancelled => None,
    };
    let cause = kind.map(|kind| words(&format!("failure_{}", <&str>::from(kind))));
    CommandError::new(ErrorCode::NoVision, cause.unwrap_or_default())
}
