//! Reads a successful response, streamed or not, however its bytes are split.
//!
//! A general event-stream parser will not do: Gemini follows good events with a bare JSON error, which such a parser
//! silently drops, and its last event may lack the closing blank line.

use super::errors;
use protocol::bridge::Completion;
use protocol::{ModelError, ModelErrorKind, Usage};
use serde_json::Value;

#[derive(Default)]
pub struct ReplyReader {
    streamed: bool,
    /// Bytes after the last line end.
    pending: Vec<u8>,
    /// The `data:` lines of the open event.
    event: Vec<u8>,
    /// Lines that are no part of any event: a whole unstreamed body, or an error.
    bare: Vec<u8>,
    completion: Completion,
    finish_reason: Option<String>,
    finish_message: String,
    continuation: Option<String>,
    had_candidate: bool,
}

impl ReplyReader {
    pub fn new(streamed: bool) -> Self {
        Self { streamed, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8], on_chunk: &mut impl FnMut(&str)) -> Result<(), ModelError> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.pending.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.end_line(on_chunk)?;
            }
        }
        Ok(())
    }

    /// The text, and the token to ask for more with if the model has not finished.
    pub fn finish(&mut self, on_chunk: &mut impl FnMut(&str)) -> Result<(Completion, Option<String>), ModelError> {
        let ended_in_mid_line = !self.pending.is_empty() && self.streamed;
        let last_event = self.end_line(on_chunk).and_then(|()| self.end_event(on_chunk));
        match last_event {
            Err(failure) if ended_in_mid_line && failure.kind == ModelErrorKind::InvalidReply => {
                return Err(ModelError::new(ModelErrorKind::CutOff, "the stream ended early"));
            }
            other => other?,
        }
        if !self.bare.is_empty() {
            let bare = std::mem::take(&mut self.bare);
            self.response(&bare, on_chunk)?;
        }
        let is_empty = self.completion.text.is_empty();
        let (kind, detail) = match self.finish_reason.as_deref() {
            Some("CONTINUATION") if self.continuation.is_some() => {
                return Ok((std::mem::take(&mut self.completion), self.continuation.take()));
            }
            Some("STOP") | None if !self.had_candidate => {
                (ModelErrorKind::InvalidReply, "the response has no reply in it")
            }
            Some("STOP") | None if is_empty => (ModelErrorKind::InvalidReply, "the reply has no text"),
            None if self.streamed => (ModelErrorKind::CutOff, "the stream ended early"),
            Some("STOP") | None => return Ok((std::mem::take(&mut self.completion), None)),
            Some(reason @ ("MAX_TOKENS" | "CONTINUATION")) => (ModelErrorKind::CutOff, reason),
            Some(reason) if is_refusal(reason) => (ModelErrorKind::Blocked, reason),
            Some(reason) => (ModelErrorKind::CutOff, reason),
        };
        Err(ModelError::new(kind, format!("{detail} {}", self.finish_message).trim_end()))
    }

    fn end_line(&mut self, on_chunk: &mut impl FnMut(&str)) -> Result<(), ModelError> {
        let line = std::mem::take(&mut self.pending);
        let line = line.trim_ascii_end();
        let is_other_field = [&b":"[..], b"event:", b"id:", b"retry:"].iter().any(|field| line.starts_with(field));
        match line.strip_prefix(b"data:") {
            Some(data) => self.event.extend_from_slice(data),
            None if line.is_empty() => return self.end_event(on_chunk),
            None if is_other_field => {}
            None => self.bare.extend_from_slice(line),
        }
        Ok(())
    }

    fn end_event(&mut self, on_chunk: &mut impl FnMut(&str)) -> Result<(), ModelError> {
        let event = std::mem::take(&mut self.event);
        if event.is_empty() { Ok(()) } else { self.response(&event, on_chunk) }
    }

    fn response(&mut self, bytes: &[u8], on_chunk: &mut impl FnMut(&str)) -> Result<(), ModelError> {
        let response: Value = serde_json::from_slice(bytes).map_err(|error| {
            ModelError::new(ModelErrorKind::InvalidReply, format!("the response is not JSON: {error}"))
        })?;
        if response["error"].is_object() {
            return Err(errors::of_error(500, &response["error"]));
        }
        let feedback = &response["promptFeedback"];
        if let Some(reason) = feedback["blockReason"].as_str().or(feedback["blockReasonMessage"].as_str()) {
            return Err(ModelError::new(ModelErrorKind::Blocked, reason));
        }
        let candidate = &response["candidates"][0];
        self.had_candidate |= candidate.is_object();
        let parts = candidate["content"]["parts"].as_array().into_iter().flatten();
        let text: String =
            parts.filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect();
        if !text.is_empty() && self.streamed {
            on_chunk(&text);
        }
        self.completion.text += &text;

        let string = |value: &Value| value.as_str().map(str::to_owned);
        self.finish_reason = string(&candidate["finishReason"]).or(self.finish_reason.take());
        self.finish_message = string(&candidate["finishMessage"]).unwrap_or_default();
        self.continuation = string(&candidate["continuationToken"]).or(self.continuation.take());
        self.completion.model_version = string(&response["modelVersion"]).or(self.completion.model_version.take());
        if let usage @ Value::Object(_) = &response["usageMetadata"] {
            let count = |name: &str| usage[name].as_u64().and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
            let output_tokens = count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount"));
            self.completion.usage = Usage { input_tokens: count("promptTokenCount"), output_tokens };
        }
        Ok(())
    }
}

fn is_refusal(reason: &str) -> bool {
    let reason = reason.trim_start_matches("IMAGE_");
    [
        "SAFETY",
        "RECITATION",
        "LANGUAGE",
        "BLOCKLIST",
        "PROHIBITED_CONTENT",
        "SPII",
        "ESCALATION",
        "PUP_LIMITED_DISABLED",
    ]
    .contains(&reason)
}
