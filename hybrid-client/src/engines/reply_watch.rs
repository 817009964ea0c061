//! Watches a small model's reply as it is written, for the ways in which it can fail to end.

use crate::{Clock, timeout};
use futures::future::{Either, select};
use futures::{StreamExt, channel::mpsc};
use protocol::{ModelError, ModelErrorKind};
use std::pin::pin;

/// Under a schema, a model that has nothing valid to say can write blanks until its window is full.
const MAX_BLANK_RUN: usize = 64;
/// Generous, so that it stops only a runaway reply.
const BYTES_PER_TOKEN: usize = 12;

pub struct Limits {
    /// The wait for the first token, which covers loading the model and reading the prompt.
    pub first_ms: u32,
    /// The wait for each later one.
    pub silence_ms: u32,
    pub is_constrained: bool,
    pub reply_tokens: Option<u32>,
}

/// Runs `work`, which reports each piece of text, and drops it when it passes a limit. `chunk` gets the pieces.
pub async fn watched<R>(
    clock: &impl Clock,
    limits: &Limits,
    chunk: impl Fn(&str),
    work: impl AsyncFnOnce(&dyn Fn(&str)) -> Result<R, ModelError>,
) -> Result<R, ModelError> {
    let (sender, mut pieces) = mpsc::unbounded::<String>();
    let report = |piece: &str| {
        chunk(piece);
        let _ = sender.unbounded_send(piece.to_owned());
    };
    let watch = async {
        let (mut wait, mut bytes, mut blanks) = (limits.first_ms, 0, 0);
        while let Some(Some(piece)) = timeout(clock, wait, pieces.next()).await {
            (wait, bytes) = (limits.silence_ms, bytes + piece.len());
            blanks = piece.chars().fold(blanks, |run, c| if c.is_whitespace() { run + 1 } else { 0 });
            if limits.is_constrained && blanks > MAX_BLANK_RUN {
                return ModelError::new(ModelErrorKind::CutOff, "the reply ran into endless whitespace");
            }
            if let Some(most) = limits.reply_tokens.filter(|most| bytes > *most as usize * BYTES_PER_TOKEN) {
                return ModelError::new(ModelErrorKind::CutOff, format!("the reply went past {most} tokens"));
            }
        }
        let stage = if bytes == 0 { "no first token" } else { "silence in mid-reply" };
        ModelError::new(ModelErrorKind::Timeout, format!("{stage} for {} seconds", wait / 1_000))
    };
    match select(pin!(work(&report)), pin!(watch)).await {
        Either::Left((result, _)) => result,
        Either::Right((failure, _)) => Err(failure),
    }
}
