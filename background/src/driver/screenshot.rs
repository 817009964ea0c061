//! A picture of a tab, with refs drawn on and with secrets painted over.

use super::watch::Watch;
use super::{DriverError, failed};
use agent::page::Spot;
use chrome::{frames, tabs};
use futures::future::join_all;
use protocol::{ActionError, ActionErrorKind, Image, Labelled, Sources};
use serde_json::{Value, json};

const MARK_MS: u32 = 4_000;

impl Watch {
    /// The picture is labelled with every frame's origin, because it shows frames that no view has read.
    pub async fn screenshot(&self, marks: &[(u32, Spot)], conceal: &[String]) -> Result<Labelled<Image>, DriverError> {
        let mut frames = frames::all(self.tab).await.map_err(failed)?;
        frames.retain(|frame| !frame.error_occurred);
        let marked = join_all(frames.iter().map(|frame| {
            let own = marks.iter().filter(|(_, spot)| spot.at.document == frame.document_id);
            let marks: Vec<_> = own.map(|(label, spot)| json!({"node": spot.at.node, "label": label})).collect();
            self.ask_within::<Value>(
                MARK_MS,
                &frame.document_id,
                json!({"op": "mark", "marks": marks, "conceal": conceal}),
            )
        }));
        let is_concealed = frames
            .iter()
            .zip(marked.await)
            .all(|(frame, marked)| marked.is_ok() || privacy::origin_of(&frame.url).is_none());
        let data = match is_concealed {
            true => self.capture().await,
            false => {
                Err(ActionError::new(ActionErrorKind::Failed, "a frame could not be checked for passwords").into())
            }
        };
        join_all(
            frames.iter().map(|frame| self.ask_within::<Value>(MARK_MS, &frame.document_id, json!({"op": "unmark"}))),
        )
        .await;
        let mut sources = Sources::default();
        frames.iter().filter_map(|frame| privacy::origin_of(&frame.url)).for_each(|origin| sources.add(origin));
        Ok(Labelled::new(Image { mime_type: "image/jpeg".into(), data: data? }, sources))
    }

    async fn capture(&self) -> Result<String, DriverError> {
        if self.is_attached() {
            let shot = self.command("Page.captureScreenshot", json!({"format": "jpeg", "quality": 70})).await?;
            return Ok(shot["data"].as_str().unwrap_or_default().to_owned());
        }
        let is_shown = async || tabs::get(self.tab).await.ok().filter(|tab| tab.active);
        let hidden =
            || ActionError::new(ActionErrorKind::Failed, "without the debugger, only the tab in front can be pictured");
        let url = tabs::capture(is_shown().await.ok_or_else(hidden)?.window_id).await.map_err(failed)?;
        // The user may have switched to another tab meanwhile, and then the picture is of that one.
        is_shown().await.ok_or_else(hidden)?;
        Ok(url.split_once(',').map_or("", |(_, data)| data).to_owned())
    }
}
