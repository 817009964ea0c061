//! A model that picks any action that the schema allows, with odd values.

use super::navigator;
use crate::Model;
use devtools::lock;
use fastrand::Rng;
use serde_json::{Value, json};
use std::sync::Mutex;

const TEXTS: &[&str] =
    &["", " ", "Lisbon", "a\nb\t", "42", "2026-02-30", "😀 é 東京", "\"><b>[1] button", "{{none}}", "%s\\"];
const KEYS: &[&str] =
    &["Enter", "Tab", "Escape", "ArrowDown", "Control+A", "Backspace", "x", " ", "Shift+Tab", "End", "nonsense"];

/// `urls` are the addresses that it may go to. It never finishes, asks or waits for text.
pub fn random(seed: u64, urls: Vec<String>) -> Model {
    let rng = Mutex::new(Rng::with_seed(seed));
    navigator(move |sight| {
        let rng = &mut *lock(&rng);
        let weight = |action: &Value| match action["properties"]["do"]["enum"][0].as_str().unwrap_or_default() {
            "done" | "ask" => 0,
            "click" => 24,
            "type" | "select" | "press" | "dialog" => 8,
            "wait" => 1,
            _ => 3,
        };
        let offered: Vec<_> =
            sight.offered().iter().flat_map(|action| std::iter::repeat_n(action, weight(action))).collect();
        let schema = rng.choice(offered).expect("some action is always on offer");
        let mut action = json!({});
        for (name, field) in schema["properties"].as_object().unwrap() {
            let is_required = schema["required"].as_array().unwrap().contains(&json!(name));
            if !is_required && (action["do"] == "wait" || rng.bool()) {
                continue;
            }
            action[name] = match (field["enum"].as_array(), name.as_str(), field["type"].as_str()) {
                (Some(choices), ..) => json!(rng.choice(choices)),
                (_, "url", _) => json!(rng.choice(&urls)),
                (_, "keys", _) => json!(rng.choice(KEYS)),
                (.., Some("boolean")) => json!(rng.bool()),
                (.., Some("array")) => json!([rng.choice(TEXTS)]),
                _ => json!(rng.choice(TEXTS)),
            };
        }
        action
    })
}
