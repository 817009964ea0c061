//! A tab that is read for a question. No run is needed, so this uses neither the debugger nor navigation events.

use super::DriverError;
use super::watch::Watch;
use chrome::frames::{self, Frame};
use chrome::tabs::{self, Tab};
use futures::channel::oneshot;
use futures::future::join_all;
use privacy::SiteRules;
use protocol::{Image, Labelled, Millis, TabId};
use serde::Deserialize;
use serde_json::{Value, json};
use std::rc::Rc;
use tokio::sync::{Mutex, MutexGuard};
use wasm_bindgen_futures::spawn_local;

const MAX_FRAMES: usize = 60;
const FRAME_MS: u32 = 3_000;
const POLL_MS: u32 = 100;
const NAVIGATION_MS: Millis = 20_000;
/// An advert can keep a page loading for ever.
const LOAD_MS: Millis = 5_000;
const FETCH_MS: u32 = 60_000;
/// Chrome allows two calls of `captureVisibleTab` a second.
const PICTURE_GAP_MS: Millis = 520;

/// When the last picture was taken. The lock is held while one is taken.
static LAST_SCREENSHOT_AT: Mutex<Millis> = Mutex::const_new(0);
/// Two sweeps of one page would scroll it at the same time.
static SWEEPING: Mutex<()> = Mutex::const_new(());

pub struct OpenPage {
    pub tab: Tab,
    /// The top frame, then the others. A blocked frame is left out with all that is in it.
    pub frames: Vec<Frame>,
    /// It was still loading when it was asked for, so it may yet draw more.
    pub is_fresh: bool,
    watch: Rc<Watch>,
}

#[derive(Debug, Clone, Copy)]
pub enum OpenPageError {
    NoTab,
    /// No extension may read it, or it did not load.
    Unreadable,
    Blocked,
}

/// `content-scripts/page/types.d.ts` describes the fields.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Readable {
    pub content_type: String,
    pub html: String,
    pub text: String,
    pub cut: bool,
    pub controls: usize,
    pub content: usize,
    pub canvas: bool,
    pub pictures: bool,
    place: String,
    frames: Vec<String>,
}

impl OpenPage {
    /// Waits, within bounds, for the tab to load.
    pub async fn open(id: TabId, rules: &SiteRules) -> Result<Self, OpenPageError> {
        let get = async || tabs::get(id).await.map_err(|_| OpenPageError::NoTab);
        let (mut tab, start) = (get().await?, chrome::now());
        let is_fresh = tab.status != "complete";
        if (tab.discarded || tab.status == "unloaded") && !rules.blocks(&tab.url) {
            tabs::reload(id).await.map_err(|_| OpenPageError::NoTab)?;
        }
        let mut deadline = start + LOAD_MS;
        while tab.status != "complete" && chrome::now() < deadline {
            chrome::sleep(POLL_MS).await;
            tab = get().await?;
            if !tab.pending_url.is_empty() && chrome::now() < start + NAVIGATION_MS {
                deadline = chrome::now() + LOAD_MS;
            }
        }
        if rules.blocks(&tab.url) {
            return Err(OpenPageError::Blocked);
        }
        let mut all = frames::all(id).await.map_err(|_| OpenPageError::NoTab)?;
        all.retain(|frame| !frame.error_occurred && !rules.blocks(&frame.url));
        // The tab may have moved on since it was looked at.
        let origin = privacy::origin_of(&tab.url).ok_or(OpenPageError::Unreadable)?;
        let is_top = |frame: &&Frame| frame.frame_id == 0 && privacy::origin_of(&frame.url).as_ref() == Some(&origin);
        let mut frames = vec![all.iter().find(is_top).ok_or(OpenPageError::Unreadable)?.clone()];
        let mut next = 0;
        while let Some(parent) = frames.get(next).map(|frame| frame.document_id.clone()) {
            frames.extend(all.iter().filter(|frame| frame.parent_document_id.as_ref() == Some(&parent)).cloned());
            next += 1;
        }
        frames.truncate(MAX_FRAMES);
        Ok(Self { tab, frames, is_fresh, watch: Rc::new(Watch::new(id)) })
    }

    /// The top document, then each frame that can be seen in it, with `limit` characters between them.
    pub async fn read(&self, limit: usize) -> Result<Vec<(&Frame, Readable)>, DriverError> {
        let request = |limit: usize| json!({"op": "read", "limit": limit});
        let top: Readable = self.watch.ask(&self.frames[0].document_id, request(limit)).await?;
        let mut read = vec![(&self.frames[0], top)];
        let mut next = 0;
        while let Some((parent, outer)) = read.get(next) {
            let room = limit.saturating_sub(read.iter().map(|(_, readable)| readable.text.chars().count()).sum());
            let (places, parent) = (outer.frames.clone(), Some(parent.document_id.clone()));
            let children = self.frames.iter().filter(|frame| !places.is_empty() && frame.parent_document_id == parent);
            let children: Vec<&Frame> = children.collect();
            let asked = children
                .iter()
                .map(|frame| self.watch.ask_within::<Readable>(FRAME_MS, &frame.document_id, request(room)));
            let answers = join_all(asked).await;
            for (frame, answer) in children.into_iter().zip(answers) {
                read.extend(answer.ok().filter(|inner| places.contains(&inner.place)).map(|inner| (frame, inner)));
            }
            next += 1;
        }
        Ok(read)
    }

    /// CSS selectors for what the top document shows.
    pub async fn selectors(&self) -> Result<Vec<assistant::script::Selector>, DriverError> {
        self.watch.ask(&self.frames[0].document_id, json!({"op": "selectors"})).await
    }

    /// The file that a frame shows, in base64. `None` if it has more than `limit` bytes.
    pub async fn bytes(&self, frame: &Frame, limit: usize) -> Result<Option<String>, DriverError> {
        let request = json!({"op": "read_bytes", "limit": limit, "timeout": FETCH_MS});
        let reply: Value = self.watch.ask_within(FETCH_MS + FRAME_MS, &frame.document_id, request).await?;
        Ok(reply["data"].as_str().map(str::to_owned))
    }

    /// The first frame with a selection, its text, and whether that was cut at `limit`.
    pub async fn selection(&self, limit: usize) -> Option<(&Frame, String, bool)> {
        let request = json!({"op": "read_selection", "limit": limit});
        let asked = self
            .frames
            .iter()
            .map(|frame| self.watch.ask_within::<Value>(FRAME_MS, &frame.document_id, request.clone()));
        let answers = join_all(asked).await;
        self.frames.iter().zip(answers).find_map(|(frame, answer)| {
            let answer = answer.ok()?;
            let text = answer["text"].as_str().map(str::trim).filter(|text| !text.is_empty())?;
            Some((frame, text.to_owned(), answer["cut"] == true))
        })
    }

    /// Scrolls to a passage and highlights it, and gives whether it is there.
    pub async fn reveal(&self, passage: &str) -> bool {
        for frame in &self.frames {
            let ms = if frame.frame_id == 0 { 4 * FRAME_MS } else { FRAME_MS };
            let request = json!({"op": "reveal", "passage": passage});
            if self
                .watch
                .ask_within::<Value>(ms, &frame.document_id, request)
                .await
                .is_ok_and(|reply| reply["found"] == true)
            {
                return true;
            }
        }
        false
    }

    pub async fn is_in_front(&self) -> bool {
        tabs::get(self.tab.id).await.is_ok_and(|tab| tab.active)
    }

    /// What the tab shows, with passwords and `conceal` painted over, labelled with every frame's origin.
    pub async fn picture(&self, conceal: Vec<String>) -> Result<Labelled<Image>, DriverError> {
        let mut last = LAST_SCREENSHOT_AT.lock().await;
        chrome::sleep((*last + PICTURE_GAP_MS).saturating_sub(chrome::now()).min(PICTURE_GAP_MS) as u32).await;
        let (watch, (sender, picture)) = (Rc::clone(&self.watch), oneshot::channel());
        // A task of its own removes the overlay even if this future is dropped, and before the next picture.
        spawn_local(async move {
            let _ = sender.send(watch.screenshot(&[], &conceal).await);
            *last = chrome::now();
        });
        picture.await.unwrap_or(Err(DriverError::Gone))
    }

    /// Scrolls a frame's main area to its top.
    pub async fn sweep(&self, frame: &Frame) -> Result<Sweep, DriverError> {
        let turn = Some(SWEEPING.lock().await);
        let sweep = Sweep { watch: Rc::clone(&self.watch), document: frame.document_id.clone(), turn };
        sweep.watch.ask::<Value>(&sweep.document, json!({"op": "sweep_begin"})).await?;
        Ok(sweep)
    }
}

/// A pass down a scroll area. Dropping it restores the position.
pub struct Sweep {
    watch: Rc<Watch>,
    document: String,
    turn: Option<MutexGuard<'static, ()>>,
}

impl Sweep {
    /// Goes down by most of a screen, and gives whether there may be something new to see.
    pub async fn advance(&self) -> Result<bool, DriverError> {
        let reply: Value = self.watch.ask(&self.document, json!({"op": "sweep_next"})).await?;
        Ok(reply["moved"] == true)
    }
}

impl Drop for Sweep {
    fn drop(&mut self) {
        let (watch, document, turn) = (Rc::clone(&self.watch), std::mem::take(&mut self.document), self.turn.take());
        spawn_local(async move {
            let _ = watch.ask_within::<Value>(FRAME_MS, &document, json!({"op": "sweep_end"})).await;
            drop(turn);
        });
    }
}
