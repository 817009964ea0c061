//! A scripted model for the prompts that Nano and local models get.

use super::text;
use crate::{Model, Reply, Request};
use devtools::lock;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// Gives each list of steps in turn as its reply. A `null` among them is a crash.
pub fn small(replies: Value) -> Model {
    let replies: Mutex<VecDeque<Value>> = Mutex::new(serde_json::from_value(replies).expect("replies are a list"));
    Arc::new(move |_: &Request| match lock(&replies).pop_front().expect("the model was asked once too often") {
        Value::Null => Reply::NanoError { name: "UnknownError".into(), message: "the model process died".into() },
        steps => text(json!({"steps": steps})),
    })
}
