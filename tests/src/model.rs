//! A scripted model: one function from a request to a reply, which serves behind either stand-in.

use devtools::lock;
use protocol::Provider;
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

/// Each call has a thread of its own, so a model may block.
pub type Model = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub provider: Provider,
    pub system: String,
    /// The text of every turn, with blank lines between them.
    pub prompt: String,
    pub schema: Option<Value>,
    pub images: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Text(String),
    /// A `DOMException` from Nano.
    NanoError {
        name: String,
        message: String,
    },
    /// Gemini's response, exactly as given.
    Http {
        status: u16,
        body: String,
    },
    /// No answer until the caller gives up.
    Hang,
}

/// A text's length in o200k_base tokens, which stand in for Nano's.
pub fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// A stand-in's model, and the record of what it was asked.
#[derive(Default)]
pub(crate) struct Script {
    model: Mutex<Option<Model>>,
    requests: Mutex<Vec<Request>>,
    violations: Mutex<Vec<String>>,
    aborted: AtomicUsize,
}

impl Script {
    pub fn set_model(&self, model: Model) {
        *lock(&self.model) = Some(model);
    }

    pub fn has_model(&self) -> bool {
        lock(&self.model).is_some()
    }

    /// `None` when there is no model or it panicked. Either is a violation, since this thread cannot fail the test.
    pub fn answer(&self, request: &Request) -> Option<Reply> {
        lock(&self.requests).push(request.clone());
        let model = lock(&self.model).clone();
        let Some(model) = model else {
            self.violation(format!("{:?} was called, but the test gave it no model", request.provider));
            return None;
        };
        let reply = catch_unwind(AssertUnwindSafe(|| model(request))).ok();
        if reply.is_none() {
            self.violation(format!("the scripted model panicked at this prompt:\n{}", request.prompt));
        }
        reply
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }

    pub fn violation(&self, what: String) {
        lock(&self.violations).push(what);
    }

    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut *lock(&self.violations))
    }

    pub fn note_abort(&self) {
        self.aborted.fetch_add(1, Ordering::SeqCst);
    }

    pub fn aborted(&self) -> usize {
        self.aborted.load(Ordering::SeqCst)
    }
}

/// Cuts a reply into the few pieces that a stream delivers. There is always at least one.
pub(crate) fn chunks(text: &str) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    if chars.is_empty() {
        return vec![String::new()];
    }
    chars.chunks(chars.len().div_ceil(4)).map(|piece| piece.iter().collect()).collect()
}
