//! The chat API in OpenAI's style, as llama.cpp, LM Studio and vLLM serve it.

use super::server::{Listed, Server};
use super::{Options, Piece};
use crate::Clock;
use crate::gemini::Http;
use protocol::bridge::{Payload, Turn};
use protocol::{ModelProfile, Usage};
use serde_json::{Value, json};

/// What LM Studio loads a model with by default, and the guess for a server that does not say.
const USUAL_WINDOW: u32 = 4_096;
/// A gateway lists the models that it forwards under their makers' names.
const CLOUD_OWNERS: [&str; 5] = ["openai", "anthropic", "google", "openrouter", "system"];

fn entries(listing: &Value) -> impl Iterator<Item = &Value> {
    listing["data"].as_array().into_iter().flatten()
}

pub fn models(listing: &Value) -> Vec<Listed> {
    let listed = |model: &Value| {
        let name = model["id"].as_str().filter(|name| !name.contains("embed"))?.to_owned();
        Some(Listed { name, is_forwarded: CLOUD_OWNERS.iter().any(|owner| model["owned_by"] == *owner) })
    };
    entries(listing).filter_map(listed).collect()
}

pub fn is_llama_cpp(listing: &Value) -> bool {
    entries(listing).any(|model| model["owned_by"] == "llamacpp")
}

/// The API itself tells neither the window nor the abilities, so each server is asked in its own way.
pub async fn profile(server: &Server<'_, impl Http, impl Clock>, name: String, listing: &Value) -> ModelProfile {
    let entry = |listing: &Value| entries(listing).find(|model| model["id"] == name).cloned().unwrap_or_default();
    let (window, images) = if is_llama_cpp(listing) {
        let properties = server.json("/props", None).await.unwrap_or_default();
        (properties["default_generation_settings"]["n_ctx"].as_u64(), properties["modalities"]["vision"] == true)
    } else {
        let details = entry(&server.json("/api/v0/models", None).await.unwrap_or_default());
        let window = details["loaded_context_length"].as_u64().or(entry(listing)["max_model_len"].as_u64());
        (window, details["type"] == "vlm")
    };
    let window = window.and_then(|window| u32::try_from(window).ok()).filter(|window| *window > 0);
    ModelProfile { name, window: window.unwrap_or(USUAL_WINDOW), images }
}

pub fn request(payload: &Payload, options: &Options<'_>) -> Value {
    let system = payload.system.iter().map(|system| json!({"role": "system", "content": system}));
    let mut request = json!({
        "model": options.model.name,
        "messages": system.chain(payload.turns().into_iter().map(message)).collect::<Vec<_>>(),
        "stream": true,
        "stream_options": {"include_usage": true},
        "max_tokens": options.reply_tokens.unwrap_or(options.model.window / 2),
        "chat_template_kwargs": {"enable_thinking": false},
    });
    if options.is_greedy {
        request["temperature"] = json!(0);
    }
    if let Some(schema) = &payload.schema {
        request["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
    }
    request
}

fn message(turn: Turn) -> Value {
    if turn.images.is_empty() {
        return json!({"role": turn.role, "content": turn.text});
    }
    let images = turn.images.iter().map(|image| {
        json!({"type": "image_url", "image_url": {"url": format!("data:{};base64,{}", image.mime_type, image.data)}})
    });
    let parts: Vec<_> = images.chain([json!({"type": "text", "text": turn.text})]).collect();
    json!({"role": turn.role, "content": parts})
}

pub fn piece(event: &Value) -> Piece {
    let (choice, usage) = (&event["choices"][0], &event["usage"]);
    let count = |field: &str| usage[field].as_u64().unwrap_or_default() as u32;
    Piece {
        text: choice["delta"]["content"].as_str().unwrap_or_default().to_owned(),
        is_thought: ["reasoning_content", "reasoning"].iter().any(|field| choice["delta"][field].is_string()),
        ending: choice["finish_reason"].as_str().map(str::to_owned),
        usage: usage
            .is_object()
            .then(|| Usage { input_tokens: count("prompt_tokens"), output_tokens: count("completion_tokens") }),
    }
}
