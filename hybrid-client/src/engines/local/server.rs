//! HTTP to a model server: its address, its list of models, its streams and its errors.

use super::{ollama, openai};
use crate::gemini::{Body, Http, HttpRequest};
use crate::{Clock, timeout};
use protocol::{LocalApi, LocalServer, ModelError, ModelErrorKind};
use serde_json::Value;
use url::Url;

/// Where Ollama, llama.cpp (two ports) and LM Studio listen by default.
pub const USUAL_ENDPOINTS: [&str; 4] =
    ["http://127.0.0.1:11434", "http://127.0.0.1:8080", "http://127.0.0.1:9931", "http://127.0.0.1:1234"];
/// A server that is busy reading a prompt is slow to answer anything else.
const ASK_MS: u32 = 15_000;
const DISCOVERY_MS: u32 = 3_000;
const MAX_RESPONSE_BYTES: usize = 32_000_000;

/// The servers that answer at the usual addresses and at `also`, each with the models that it runs on this machine.
pub async fn discover(http: &impl Http, clock: &impl Clock, also: &str) -> Vec<LocalServer> {
    let given = Some(also).filter(|also| !also.is_empty()).and_then(|also| origin(also).ok());
    let is_given = |usual: &&str| given.as_ref().is_some_and(|given| given.replace("localhost", "127.0.0.1") == *usual);
    let endpoints = given.as_deref().into_iter().chain(USUAL_ENDPOINTS.into_iter().filter(|usual| !is_given(usual)));
    let ask = async |endpoint: &str| {
        let server = Server::at(endpoint, http, clock).ok()?;
        let Listing { api, models, .. } = timeout(clock, DISCOVERY_MS, server.list()).await?.ok()?;
        let models = models.into_iter().filter(|model| !model.is_forwarded).map(|model| model.name).collect();
        Some(LocalServer { endpoint: server.endpoint, api, models })
    };
    futures::future::join_all(endpoints.map(ask)).await.into_iter().flatten().collect()
}

pub struct Server<'a, H, T> {
    pub endpoint: String,
    http: &'a H,
    clock: &'a T,
}

pub struct Listing {
    pub api: LocalApi,
    pub models: Vec<Listed>,
    /// The server's own list.
    pub body: Value,
}

pub struct Listed {
    pub name: String,
    /// The server passes its prompts on to another machine.
    pub is_forwarded: bool,
}

impl Listing {
    /// The server's name for the model that the settings name. With no name, it is the first that runs here.
    pub fn resolve(&self, wanted: &str) -> Result<String, ModelError> {
        let is_it = |model: &&Listed| match wanted {
            "" => !model.is_forwarded,
            _ => [wanted, &format!("{wanted}:latest")].iter().any(|name| model.name.eq_ignore_ascii_case(name)),
        };
        // llama.cpp answers with its one model whatever name it is asked for.
        let only = self.models.first().filter(|_| self.models.len() == 1 && openai::is_llama_cpp(&self.body));
        match self.models.iter().find(is_it).or(only) {
            Some(model) if model.is_forwarded => Err(ModelError::new(ModelErrorKind::LocalElsewhere, &model.name)),
            Some(model) => Ok(model.name.clone()),
            None => Err(ModelError::new(ModelErrorKind::LocalNoModel, wanted)),
        }
    }
}

impl<'a, H: Http, T: Clock> Server<'a, H, T> {
    pub fn at(address: &str, http: &'a H, clock: &'a T) -> Result<Self, ModelError> {
        Ok(Self { endpoint: origin(address)?, http, clock })
    }

    pub async fn list(&self) -> Result<Listing, ModelError> {
        // LM Studio answers 200 to any path, and llama.cpp imitates this one, so the body's shape decides.
        match self.json("/api/tags", None).await {
            Ok(body) if body["models"].is_array() && body["data"].is_null() => {
                return Ok(Listing { api: LocalApi::Ollama, models: ollama::models(&body), body });
            }
            Err(failure) if failure.kind == ModelErrorKind::LocalStopped => return Err(failure),
            _ => {}
        }
        let body = self.json("/v1/models", None).await?;
        if !body["data"].is_array() {
            return Err(ModelError::new(ModelErrorKind::LocalStopped, format!("{} is no model server", self.endpoint)));
        }
        Ok(Listing { api: LocalApi::OpenAi, models: openai::models(&body), body })
    }

    /// A GET, or a POST of `request`. A body that is not JSON reads as null.
    pub async fn json(&self, path: &str, request: Option<&Value>) -> Result<Value, ModelError> {
        let ask = async { Ok(serde_json::from_slice(&self.bytes(self.open(path, request).await?).await?).ok()) };
        let answer: Option<Result<Option<Value>, ModelError>> = timeout(self.clock, ASK_MS, ask).await;
        Ok(answer.unwrap_or_else(|| Err(self.stopped("it does not answer")))?.unwrap_or_default())
    }

    /// Gives `take` each JSON value of a stream of lines, with or without the `data:` of server-sent events.
    pub async fn post_for_events(
        &self,
        path: &str,
        request: &Value,
        mut take: impl FnMut(&Value),
    ) -> Result<(), ModelError> {
        let mut body = self.open(path, Some(request)).await?;
        let mut unread = Vec::new();
        loop {
            let is_over = !self.read_into(&mut body, &mut unread).await?;
            let whole_lines = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let lines: Vec<u8> = unread.drain(..if is_over { unread.len() } else { whole_lines }).collect();
            for line in lines.split(|byte| *byte == b'\n') {
                match serde_json::from_slice::<Value>(line.strip_prefix(b"data:").unwrap_or(line)) {
                    Ok(event) if !event["error"].is_null() => return Err(classify(200, &event)),
                    Ok(event) => take(&event),
                    // A blank line, a comment or the closing `[DONE]`.
                    Err(_) => {}
                }
            }
            if is_over {
                return Ok(());
            }
        }
    }

    async fn open(&self, path: &str, request: Option<&Value>) -> Result<H::Body, ModelError> {
        let url = format!("{}{path}", self.endpoint);
        let request = HttpRequest { url, headers: Vec::new(), body: request.map(Value::to_string) };
        let (status, body) = self.http.send(request).await.map_err(|_| self.stopped("nothing answers there"))?;
        if (200..300).contains(&status) {
            return Ok(body);
        }
        Err(classify(status, &serde_json::from_slice(&self.bytes(body).await?).unwrap_or_default()))
    }

    async fn bytes(&self, mut body: H::Body) -> Result<Vec<u8>, ModelError> {
        let mut all = Vec::new();
        while self.read_into(&mut body, &mut all).await? {}
        Ok(all)
    }

    /// Gives whether there was more.
    async fn read_into(&self, body: &mut H::Body, buffer: &mut Vec<u8>) -> Result<bool, ModelError> {
        let Some(bytes) = body.chunk().await.map_err(|_| self.stopped("the connection broke"))? else {
            return Ok(false);
        };
        buffer.extend(bytes);
        if buffer.len() > MAX_RESPONSE_BYTES {
            return Err(ModelError::new(ModelErrorKind::LocalFault, "the response is over 32 MB"));
        }
        Ok(true)
    }

    fn stopped(&self, cause: &str) -> ModelError {
        ModelError::new(ModelErrorKind::LocalStopped, format!("{}: {cause}", self.endpoint))
    }
}

/// The origin of an address as people paste it, with or without a scheme or a path. Only loopback is this device.
fn origin(address: &str) -> Result<String, ModelError> {
    let address = if address.is_empty() { USUAL_ENDPOINTS[0] } else { address };
    let url = Url::parse(&if address.contains("://") { address.to_owned() } else { format!("http://{address}") });
    let is_here = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && matches!(url.host_str(), Some("localhost" | "127.0.0.1"))
    };
    let url = url.ok().filter(is_here).ok_or_else(|| ModelError::new(ModelErrorKind::LocalElsewhere, address))?;
    Ok(url.origin().ascii_serialization())
}

fn classify(status: u16, body: &Value) -> ModelError {
    let error = &body["error"];
    let message = error.as_str().or(error["message"].as_str()).unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|word| message.to_lowercase().contains(word));
    let kind = match status {
        _ if says(&["context length", "context size", "context window"]) => ModelErrorKind::LocalWindow,
        _ if says(&["model"]) && says(&["not found"]) => ModelErrorKind::LocalNoModel,
        503 if says(&["loading"]) => ModelErrorKind::LocalLoading,
        _ => ModelErrorKind::LocalFault,
    };
    let detail = if message.is_empty() { format!("HTTP {status}") } else { message.to_owned() };
    ModelError { retry_after_ms: (kind == ModelErrorKind::LocalLoading).then_some(0), ..ModelError::new(kind, detail) }
}
