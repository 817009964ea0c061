//! A proxy between the extension and a local model server. It records each call, and keeps replies by request, so that
//! a rerun asks the model only about prompts that changed.

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use devtools::lock;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use tokio::runtime::{self, Runtime};

pub struct Recorder {
    pub endpoint: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    upstream: String,
    cache: Option<PathBuf>,
    client: reqwest::Client,
    calls: Mutex<Vec<Call>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// The last message, without the instructions and examples before it.
    pub prompt: String,
    pub reply: String,
    /// The tokens that the server read anew. Ollama counts those that it had cached too.
    pub new_tokens: u64,
    pub seconds: f64,
    #[serde(skip)]
    pub was_cached: bool,
    response: String,
}

impl Recorder {
    pub fn start(upstream: &str, cache: Option<PathBuf>) -> Result<Self> {
        // reqwest wants a provider even for plain HTTP. Having one already is no fault.
        #[expect(deprecated, reason = "it is never used")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        cache.iter().try_for_each(std::fs::create_dir_all)?;
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build()?;
        let upstream = upstream.trim_end_matches('/').trim_end_matches("/v1").to_owned();
        let shared = Arc::new(Shared { upstream, cache, client, calls: Mutex::default() });
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let endpoint = format!("http://{}", listener.local_addr()?);
        let router = axum::Router::new().fallback(forward).with_state(Arc::clone(&shared));
        runtime.spawn(axum::serve(listener, router).into_future());
        Ok(Self { endpoint, shared, _runtime: runtime })
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut lock(&self.shared.calls))
    }
}

async fn forward(State(shared): State<Arc<Shared>>, method: Method, uri: Uri, body: Bytes) -> (StatusCode, String) {
    let is_chat = uri.path().contains("/chat");
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let file =
        shared.cache.as_ref().filter(|_| is_chat).map(|cache| cache.join(format!("{:016x}.json", hasher.finish())));
    if let Some(call) = file.as_ref().and_then(|file| serde_json::from_slice::<Call>(&std::fs::read(file).ok()?).ok()) {
        lock(&shared.calls).push(Call { was_cached: true, ..call.clone() });
        return (StatusCode::OK, call.response);
    }
    let started = Instant::now();
    let request = shared.client.request(method, format!("{}{uri}", shared.upstream));
    let sent = async {
        let response = request.header("content-type", "application/json").body(body.clone()).send().await?;
        Ok::<_, reqwest::Error>((response.status(), response.text().await?))
    };
    let (status, response) = sent.await.unwrap_or_else(|error| (StatusCode::BAD_GATEWAY, error.to_string()));
    if is_chat {
        let call = Call { seconds: started.elapsed().as_secs_f64(), ..read_call(&body, &response) };
        if let Some(file) = file.filter(|_| status.is_success()) {
            std::fs::write(file, serde_json::json!(call).to_string()).expect("the cache is writable");
        }
        lock(&shared.calls).push(call);
    }
    (status, response)
}

fn read_call(request: &[u8], response: &str) -> Call {
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let last = request["messages"].as_array().and_then(|messages| messages.last()?["content"].as_str());
    let mut call =
        Call { prompt: last.unwrap_or_default().to_owned(), response: response.to_owned(), ..Call::default() };
    for event in
        response.lines().filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok())
    {
        let texts =
            [&event["choices"][0]["delta"]["content"], &event["message"]["content"], &event["error"]["message"]];
        call.reply.extend(texts.iter().filter_map(|text| text.as_str()));
        let counts = [&event["timings"]["prompt_n"], &event["prompt_eval_count"], &event["usage"]["prompt_tokens"]];
        call.new_tokens = counts.iter().find_map(|count| count.as_u64()).unwrap_or(call.new_tokens);
    }
    call
}
