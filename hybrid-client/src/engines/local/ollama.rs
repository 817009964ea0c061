//! Ollama's native API. Only this one can set the window and forbid truncation.

use super::server::{Listed, Server};
use super::{Options, Piece};
use crate::Clock;
use crate::gemini::Http;
use protocol::bridge::{Payload, Turn};
use protocol::{ModelError, ModelErrorKind, ModelProfile, Usage};
use serde_json::{Value, json};

/// A larger window costs memory, and a change of window reloads the model, so every call asks for the same.
const MAX_WINDOW: u32 = 8_192;

pub fn models(listing: &Value) -> Vec<Listed> {
    let listed = |model: &Value| {
        let name = model["name"].as_str()?.to_owned();
        let embeds = name.contains("embed") || model["details"]["family"].as_str().is_some_and(|f| f.contains("bert"));
        let is_forwarded = is_forwarded(model) || name.ends_with(":cloud") || name.ends_with("-cloud");
        (!embeds).then_some(Listed { name, is_forwarded })
    };
    listing["models"].as_array().into_iter().flatten().filter_map(listed).collect()
}

fn is_forwarded(model: &Value) -> bool {
    ["remote_host", "remote_model"].iter().any(|field| model[field].as_str().is_some_and(|text| !text.is_empty()))
}

pub async fn profile(server: &Server<'_, impl Http, impl Clock>, name: String) -> Result<ModelProfile, ModelError> {
    let shown = server.json("/api/show", Some(&json!({"model": name}))).await?;
    if is_forwarded(&shown) {
        return Err(ModelError::new(ModelErrorKind::LocalElsewhere, name));
    }
    let mut facts = shown["model_info"].as_object().into_iter().flatten();
    let trained = facts.find(|(key, _)| key.ends_with(".context_length")).and_then(|(_, length)| length.as_u64());
    let window = trained.map_or(MAX_WINDOW, |trained| trained.min(MAX_WINDOW.into()) as u32);
    let images = shown["capabilities"].as_array().is_some_and(|all| all.contains(&json!("vision")));
    Ok(ModelProfile { name, window, images })
}

/// A server that cannot say counts as having it loaded.
pub async fn is_loaded(server: &Server<'_, impl Http, impl Clock>, name: &str) -> bool {
    let running = server.json("/api/ps", None).await.unwrap_or_default();
    running["models"].as_array().is_none_or(|models| models.iter().any(|model| model["name"] == name))
}

pub fn request(payload: &Payload, options: &Options<'_>) -> Value {
    let message = |turn: Turn| {
        let images: Vec<_> = turn.images.into_iter().map(|image| image.data).collect();
        json!({"role": turn.role, "content": turn.text, "images": images})
    };
    let system = payload.system.iter().map(|system| json!({"role": "system", "content": system}));
    let mut request = json!({
        "model": options.model.name,
        "messages": system.chain(payload.turns().into_iter().map(message)).collect::<Vec<_>>(),
        "stream": true,
        "think": false,
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": options.model.window, "num_predict": options.reply_tokens.unwrap_or(options.model.window)},
    });
    if options.is_greedy {
        request["options"]["temperature"] = json!(0);
        // Copying a value means repeating it.
        request["options"]["repeat_penalty"] = json!(1);
    }
    if let Some(schema) = &payload.schema {
        request["format"] = schema.clone();
    }
    request
}

pub fn piece(event: &Value) -> Piece {
    let is_done = event["done"] == true;
    let count = |field: &str| event[field].as_u64().unwrap_or_default() as u32;
    Piece {
        text: event["message"]["content"].as_str().unwrap_or_default().to_owned(),
        is_thought: event["message"]["thinking"].is_string(),
        ending: is_done.then(|| event["done_reason"].as_str().unwrap_or("stop").to_owned()),
        usage: is_done.then(|| Usage { input_tokens: count("prompt_eval_count"), output_tokens: count("eval_count") }),
    }
}
