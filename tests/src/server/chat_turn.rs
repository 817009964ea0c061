//! One prompt to a chat site and its answer, which is written whether or not a page is reading it.

use crate::chat_sites::{ChatSite, Variant};
use crate::model::{Reply, Request};
use axum::body::Body;
use devtools::lock;
use protocol::Provider;
use serde::Serialize;
use serde_json::json;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

const DEFAULT_PACE: Duration = Duration::from_millis(600);
/// The wait for the first words, unless that is more than half the answer's time.
const LEAD: Duration = Duration::from_millis(400);
/// A slow answer comes in more pieces, so that it still flows.
const MILLIS_PER_PIECE: u128 = 100;
const MIN_PIECES: usize = 8;

#[derive(Clone, Serialize)]
pub(super) struct Turn {
    pub prompt: String,
    pub text: String,
    pub end: Option<End>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum End {
    Done,
    Stopped,
    Failed,
}

/// A turn that pages can follow as it grows.
#[derive(Clone)]
pub(super) struct LiveTurn(watch::Sender<Turn>);

impl LiveTurn {
    pub fn new(turn: Turn) -> Self {
        Self(watch::Sender::new(turn))
    }

    /// Asks the site's model, and writes its answer in the background.
    pub fn begin(site: &Arc<ChatSite>, prompt: String) -> Self {
        let turn = Self::new(Turn { prompt, text: String::new(), end: None });
        tokio::spawn(turn.clone().answer(Arc::clone(site)));
        turn
    }

    pub fn snapshot(&self) -> Turn {
        self.0.borrow().clone()
    }

    /// Only the first end counts.
    pub fn end(&self, end: End) {
        self.0.send_modify(|turn| turn.end = turn.end.or(Some(end)));
    }

    /// The answer from its start, as lines of JSON. Signing out cuts it short.
    pub fn stream(&self, site: &Arc<ChatSite>) -> Body {
        let start = Some((self.0.subscribe(), Arc::clone(site), 0));
        Body::from_stream(futures::stream::unfold(start, |state| async move {
            let (mut updates, site, sent) = state?;
            let turn = updates.wait_for(|turn| turn.text.len() > sent || turn.end.is_some()).await.ok()?.clone();
            let (piece, next) = if site.has(Variant::SignedOut) {
                (json!({"text": "", "end": Variant::SignedOut}), None)
            } else {
                let next = turn.end.is_none().then_some((updates, site, turn.text.len()));
                (json!({"text": &turn.text[sent..], "end": turn.end}), next)
            };
            Some((Ok::<_, Infallible>(format!("{piece}\n")), next))
        }))
    }

    async fn answer(self, site: Arc<ChatSite>) {
        let request = Request {
            provider: Provider::Tab,
            system: site.name.to_owned(),
            prompt: self.snapshot().prompt,
            schema: None,
            images: 0,
        };
        let asked = Arc::clone(&site);
        let reply = tokio::task::spawn_blocking(move || asked.script.answer(&request)).await.ok().flatten();
        match reply {
            Some(Reply::Text(text)) => self.write(&site, &text).await,
            Some(Reply::Hang) => {}
            Some(Reply::Http { .. } | Reply::NanoError { .. }) | None => self.end(End::Failed),
        }
    }

    async fn write(&self, site: &ChatSite, text: &str) {
        let pace = lock(&site.pace).unwrap_or(DEFAULT_PACE);
        let lead = LEAD.min(pace / 2);
        let pieces = MIN_PIECES.max((pace.as_millis() / MILLIS_PER_PIECE) as usize);
        let gap = (pace - lead) / (pieces - 1) as u32;
        let letters: Vec<char> = text.chars().collect();
        let boundary = |piece: usize| letters.len() * piece / pieces;
        // Deadlines keep a long answer on time, where sleeps would add up their errors.
        let mut due = Instant::now() + lead;
        for piece in 0..pieces {
            sleep_until(due).await;
            if piece == pieces / 2 {
                sleep(site.pause()).await;
                let _ = site.hold.subscribe().wait_for(|held| !*held).await;
                site.sign_out_on(Variant::SignsOutMidAnswer);
                due = Instant::now();
            }
            if self.0.borrow().end.is_some() {
                return;
            }
            self.0.send_modify(|turn| turn.text.extend(&letters[boundary(piece)..boundary(piece + 1)]));
            due += gap;
        }
        self.end(End::Done);
    }
}
