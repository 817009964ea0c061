//! The shapes of Gemini's requests and responses.

use super::{Call, GEMINI_HOST, MODELS};
use crate::model::{Request, chunks};
use axum::body::Body;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::stream::FuturesOrdered;
use protocol::Provider;
use serde_json::{Value, json};
use std::convert::Infallible;
use std::sync::Arc;
use tokio::sync::Mutex;

/// Smaller than the list, so that a client has to follow the pages.
const PAGE_SIZE: usize = 2;

pub fn read_request(body: &Value) -> Request {
    let turns: Vec<&Value> = items(&body["contents"]).iter().flat_map(|turn| items(&turn["parts"])).collect();
    let system: Vec<&Value> = items(&body["systemInstruction"]["parts"]).iter().collect();
    Request {
        provider: Provider::Cloud,
        system: text_of(&system),
        prompt: text_of(&turns),
        schema: body["generationConfig"].get("responseJsonSchema").cloned(),
        images: turns.iter().filter(|part| part.get("inlineData").is_some()).count(),
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn text_of(parts: &[&Value]) -> String {
    parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n")
}

pub fn completion(call: &Call, request: &Request, text: &str, last_chunk: Arc<Mutex<()>>) -> Response {
    // Google's own rule of thumb: four characters make a token.
    let (input, output) = ((request.system.len() + request.prompt.len()).div_ceil(4), text.len().div_ceil(4));
    let message = |piece: &str, is_last: bool| {
        let mut message = json!({
            "candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}, "index": 0}],
            "modelVersion": call.model,
        });
        if is_last {
            message["candidates"][0]["finishReason"] = json!("STOP");
            message["usageMetadata"] =
                json!({"promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output});
        }
        message
    };
    if !call.stream {
        return verbatim(200, message(text, true).to_string());
    }
    let pieces = chunks(text);
    let event = |(index, piece): (usize, &String)| {
        let is_last = index + 1 == pieces.len();
        let (event, gate) = (format!("data: {}\r\n\r\n", message(piece, is_last)), Arc::clone(&last_chunk));
        async move {
            if is_last {
                drop(gate.lock().await);
            }
            Ok::<_, Infallible>(event)
        }
    };
    let events: FuturesOrdered<_> = pieces.iter().enumerate().map(event).collect();
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}

pub fn model_list(page_token: Option<String>) -> Response {
    let entry = |id: &str, method: &str| json!({"name": format!("models/{id}"), "displayName": id.replace('-', " "), "supportedGenerationMethods": [method]});
    let mut all: Vec<Value> = MODELS.iter().map(|id| entry(id, "generateContent")).collect();
    all.push(entry("gemini-embedding-001", "embedContent"));
    let start: usize = page_token.and_then(|token| token.parse().ok()).unwrap_or_default();
    let models: Vec<&Value> = all.iter().skip(start).take(PAGE_SIZE).collect();
    let mut page = json!({"models": models});
    if start + PAGE_SIZE < all.len() {
        page["nextPageToken"] = json!((start + PAGE_SIZE).to_string());
    }
    verbatim(200, page.to_string())
}

pub fn bad_key() -> Response {
    let error = json!({
        "code": 400,
        "message": "API key not valid. Please pass a valid API key.",
        "status": "INVALID_ARGUMENT",
        "details": [{
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "API_KEY_INVALID",
            "domain": "googleapis.com",
            "metadata": {"service": GEMINI_HOST},
        }],
    });
    verbatim(400, json!({"error": error}).to_string())
}

pub fn error(code: u16, status: &str, message: &str) -> Response {
    verbatim(code, json!({"error": {"code": code, "message": message, "status": status}}).to_string())
}

pub fn verbatim(status: u16, body: String) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [(CONTENT_TYPE, "application/json; charset=UTF-8")], body).into_response()
}
