//! A strict mock of the Gemini API and of Firebase AI Logic in front of it.
//!
//! What a user can get wrong (a key, a model's name) gets Google's own error. What only our code can get wrong is
//! also recorded as a violation, which fails the test.

mod definition;
mod wire;

use crate::model::{Model, Reply, Request, Script};
use crate::server::Hit;
use axum::http::HeaderMap;
use axum::response::Response;
use devtools::lock;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

/// The one key that the mock accepts.
pub const KEY: &str = "AQ.test-key-that-works";
pub const FIREBASE_PROJECT: &str = "shannon-test";
pub const FIREBASE_APP: &str = "1:1234:web:abcd";
pub const DEBUG_TOKEN: &str = "test-debug-token";
/// The models that can generate text.
pub const MODELS: [&str; 3] = [protocol::DEFAULT_MODEL, "gemini-3.8-flash", "gemini-3.6-flash"];

pub const GEMINI_HOST: &str = "generativelanguage.googleapis.com";
pub const FIREBASE_HOST: &str = "firebasevertexai.googleapis.com";
pub const APP_CHECK_HOST: &str = "content-firebaseappcheck.googleapis.com";
pub const HOSTS: [&str; 3] = [GEMINI_HOST, FIREBASE_HOST, APP_CHECK_HOST];

/// The harness gives panels this user agent, because their requests otherwise look just like the worker's.
pub(crate) const PANEL_AGENT: &str = "Shannon test panel";
const APP_CHECK_TOKEN: &str = "test-app-check-token";

/// The settings that send cloud calls through the mock's Firebase project.
pub fn firebase_settings() -> Value {
    json!({
        "cloudEndpoint": "firebase",
        "firebase": {"projectId": FIREBASE_PROJECT, "appId": FIREBASE_APP, "apiKey": KEY, "appCheckDebugToken": DEBUG_TOKEN},
    })
}

#[derive(Clone, Default)]
pub struct Gemini {
    script: Arc<Script>,
    calls: Arc<Mutex<Vec<Call>>>,
    last_chunk: Arc<tokio::sync::Mutex<()>>,
}

/// How a request reached the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub host: String,
    pub model: String,
    pub stream: bool,
    /// Whether a panel that the harness opened sent it, rather than the worker.
    pub from_panel: bool,
}

impl Gemini {
    pub fn set_model(&self, model: Model) {
        self.script.set_model(model);
    }

    /// The requests that reached the model. Refused ones are only in the server's log.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests()
    }

    pub fn calls(&self) -> Vec<Call> {
        lock(&self.calls).clone()
    }

    /// Holds back the last chunk of each stream for as long as the guard lives.
    pub fn hold_last_chunk(&self) -> impl Drop + use<> {
        Arc::clone(&self.last_chunk).blocking_lock_owned()
    }

    /// How many calls the browser gave up before they were answered.
    pub fn aborted(&self) -> usize {
        self.script.aborted()
    }

    /// The violations so far, which then no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        self.script.take_violations()
    }

    pub(crate) async fn respond(&self, hit: &Hit, headers: &HeaderMap) -> Response {
        if hit.query("key").is_some() || hit.uri.contains(KEY) || hit.body.contains(KEY) {
            return self.refuse("the key belongs in the x-goog-api-key header and nowhere else".to_owned());
        }
        match header(headers, "x-goog-api-key") {
            KEY => {}
            "" => return self.refuse(format!("{} was sent no key", hit.uri)),
            _ => return wire::bad_key(),
        }
        if hit.method == "POST" && !header(headers, "content-type").starts_with("application/json") {
            return self.refuse("the body is not labelled as JSON".to_owned());
        }
        let models = match (hit.host.as_str(), hit.method.as_str()) {
            (GEMINI_HOST, "GET") if hit.path() == "/v1beta/models" => return wire::model_list(hit.query("pageToken")),
            (GEMINI_HOST, "POST") => "/v1beta/models/".to_owned(),
            (APP_CHECK_HOST, "POST") => return exchange_debug_token(hit),
            (FIREBASE_HOST, "POST") if header(headers, "x-firebase-appcheck") != APP_CHECK_TOKEN => {
                return wire::error(401, "UNAUTHENTICATED", "Firebase App Check token is invalid.");
            }
            (FIREBASE_HOST, "POST") => format!("/v1beta/projects/{FIREBASE_PROJECT}/models/"),
            _ => return self.refuse(format!("there is no {} {}", hit.method, hit.uri)),
        };
        let Some((model, task)) = hit.uri.strip_prefix(models.as_str()).and_then(|rest| rest.rsplit_once(':')) else {
            return wire::error(403, "PERMISSION_DENIED", "Permission denied on resource project.");
        };
        let stream = match task {
            "generateContent" => false,
            "streamGenerateContent?alt=sse" => true,
            _ => return self.refuse(format!("there is no task {task}")),
        };
        if !MODELS.contains(&model) {
            let message =
                format!("models/{model} is not found for API version v1beta, or is not supported for generateContent.");
            return wire::error(404, "NOT_FOUND", &message);
        }
        let from_panel = header(headers, "user-agent") == PANEL_AGENT;
        self.generate(Call { host: hit.host.clone(), model: model.to_owned(), stream, from_panel }, &hit.body).await
    }

    async fn generate(&self, call: Call, body: &str) -> Response {
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        let faults = definition::faults(&body);
        if !faults.is_empty() {
            return self.refuse(faults.join("; "));
        }
        lock(&self.calls).push(call.clone());
        let request = wire::read_request(&body);
        let mut watch = AbortWatch { script: &self.script, answered: false };
        let (script, asked) = (Arc::clone(&self.script), request.clone());
        let reply = tokio::task::spawn_blocking(move || script.answer(&asked)).await.ok().flatten();
        let response = match reply {
            Some(Reply::Text(text)) => wire::completion(&call, &request, &text, Arc::clone(&self.last_chunk)),
            Some(Reply::Http { status, body }) => wire::verbatim(status, body),
            Some(Reply::Hang) => std::future::pending().await,
            Some(Reply::NanoError { name, .. }) => self.refuse(format!("the script gave Gemini a Nano error, {name}")),
            None => wire::error(400, "INVALID_ARGUMENT", "The scripted model gave no reply."),
        };
        watch.disarm();
        response
    }

    fn refuse(&self, fault: String) -> Response {
        let response = wire::error(400, "INVALID_ARGUMENT", &fault);
        self.script.violation(format!("Gemini: {fault}"));
        response
    }
}

/// Counts an abort when the server drops an unanswered call, as it does once the browser hangs up.
struct AbortWatch<'a> {
    script: &'a Script,
    answered: bool,
}

impl AbortWatch<'_> {
    fn disarm(&mut self) {
        self.answered = true;
    }
}

impl Drop for AbortWatch<'_> {
    fn drop(&mut self) {
        if !self.answered {
            self.script.note_abort();
        }
    }
}

fn exchange_debug_token(hit: &Hit) -> Response {
    let body: Value = serde_json::from_str(&hit.body).unwrap_or_default();
    let expected = format!("/v1/projects/{FIREBASE_PROJECT}/apps/{FIREBASE_APP}:exchangeDebugToken");
    if hit.uri != expected || body["debug_token"] != DEBUG_TOKEN {
        return wire::error(403, "PERMISSION_DENIED", "App attestation failed.");
    }
    wire::verbatim(200, json!({"token": APP_CHECK_TOKEN, "ttl": "3600s"}).to_string())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
