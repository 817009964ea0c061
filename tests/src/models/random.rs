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
        let refs = sight.controls.iter().map(|control| control.reference).collect();
        let tabs = sight.prompt.lines().filter_map(|line| line.strip_prefix("tab ")?.split(':').next()?.parse().ok());
        value_of("", schema, rng, &Known { urls: &urls, refs, tabs: tabs.collect() })
    })
}

/// What the schema gives as a plain string or integer, though only some are valid.
struct Known<'a> {
    urls: &'a [String],
    refs: Vec<u32>,
    tabs: Vec<i32>,
}

/// A value that fits `schema`, for the field `name`.
fn value_of(name: &str, schema: &Value, rng: &mut Rng, known: &Known) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return json!(rng.choice(choices));
    }
    if let Some(variant) = schema["anyOf"].as_array().and_then(|variants| rng.choice(variants)) {
        return value_of(name, variant, rng, known);
    }
    match (name, schema["type"].as_str().or(schema["type"][0].as_str())) {
        ("url", _) => json!(rng.choice(known.urls)),
        ("keys", _) => json!(rng.choice(KEYS)),
        ("ref" | "to", Some("integer")) => json!(rng.choice(&known.refs).unwrap_or(&1)),
        ("tab", _) => json!(rng.choice(&known.tabs).unwrap_or(&1)),
        ("dx" | "dy", _) => json!(rng.i32(-300..300)),
        (_, Some("null")) => Value::Null,
        (_, Some("boolean")) => json!(rng.bool()),
        (_, Some("integer")) => json!(rng.u8(1..=2)),
        (_, Some("array")) => json!([value_of(name, &schema["items"], rng, known)]),
        (_, Some("object")) => {
            let is_wait = schema["properties"]["do"]["enum"][0] == "wait";
            let mut object = json!({});
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
                if is_required || (!is_wait && rng.bool()) {
                    object[name] = value_of(name, field, rng, known);
                }
            }
            object
        }
        _ => json!(rng.choice(TEXTS)),
    }
}
