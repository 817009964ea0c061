//! The way to Gemini: the extension's client over reqwest, with the operator's key.

use crate::state::now;
use hybrid_client::Clock;
use hybrid_client::engines::Cloud;
use hybrid_client::gemini::{Body, Gemini, Http, HttpRequest, ModelInfo};
use privacy::Cleared;
use protocol::bridge::{Completion, Payload};
use protocol::{Credential, Millis, Mode, ModelError, ModelErrorKind, Settings};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::OnceCell;

/// The part of the client's addresses that `GEMINI_BASE_URL` takes the place of ends with this.
const VERSION_PATH: &str = "/v1beta";
const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const LISTING_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Upstream(Arc<Shared>);

struct Shared {
    /// If it could not be made, every call says why, and the rest of the server works.
    client: Result<reqwest::Client, String>,
    base_url: Option<String>,
    /// They hold the key, so they are never sent to a view.
    settings: Settings,
    models: OnceCell<Vec<ModelInfo>>,
}

impl Upstream {
    pub fn from_env() -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let (key, model) = (variable("GEMINI_API_KEY"), variable("GEMINI_MODEL"));
        let (settings, _) = Settings::read(&json!({"geminiApiKey": key, "model": model, "mode": Mode::OnlyInCloud}));
        let base_url = variable("GEMINI_BASE_URL").map(|url| url.trim().trim_end_matches('/').to_owned());
        let client = client(base_url.as_deref());
        match (&client, &key) {
            (Err(cause), _) => tracing::warn!("Gemini cannot be called: {cause}"),
            (Ok(_), None) => tracing::warn!("GEMINI_API_KEY is not set, so only relayed models can answer"),
            (Ok(_), Some(_)) => {}
        }
        Self(Arc::new(Shared { client, base_url, settings, models: OnceCell::new() }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn check_key(&self) -> Result<(), ModelError> {
        if self.key().as_key().is_empty() {
            return Err(ModelError::new(ModelErrorKind::NoKey, "Whoever runs the server sets it as GEMINI_API_KEY."));
        }
        Ok(())
    }

    /// One attempt, with no retry.
    pub async fn attempt(&self, payload: &Payload, on_chunk: impl FnMut(&str)) -> Result<Completion, ModelError> {
        self.check_key()?;
        Gemini::new(self.clone(), SystemClock).generate(self.settings(), payload, on_chunk).await
    }

    /// The models of the key. They are asked for until they have been had once.
    pub async fn models(&self) -> Vec<ModelInfo> {
        let gemini = Gemini::new(self.clone(), SystemClock);
        let listing = self.0.models.get_or_try_init(|| gemini.list_models(self.key()));
        tokio::time::timeout(LISTING_LIMIT, listing).await.ok().and_then(Result::ok).cloned().unwrap_or_default()
    }

    fn key(&self) -> &Credential {
        &self.0.settings.gemini_api_key
    }
}

fn client(base_url: Option<&str>) -> Result<reqwest::Client, String> {
    // A redirect would carry the key's header to wherever it points.
    let mut builder =
        reqwest::Client::builder().connect_timeout(CONNECT_LIMIT).redirect(reqwest::redirect::Policy::none());
    if let Some(base_url) = base_url {
        let url = reqwest::Url::parse(base_url).ok().filter(|_| base_url.ends_with(VERSION_PATH));
        let url = url.ok_or_else(|| format!("GEMINI_BASE_URL must be an address that ends in {VERSION_PATH}"))?;
        // A proxy's loopback is not ours.
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            builder = builder.no_proxy();
        }
    }
    builder.build().map_err(cause)
}

/// reqwest's own message is only "error sending request".
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &(dyn std::error::Error + 'static)), |&error| error.source());
    causes.map(|cause| cause.to_string()).collect::<Vec<_>>().join(": ")
}

impl Cloud for Upstream {
    async fn generate(&self, payload: Cleared<Payload>, chunks: &dyn Fn(&str)) -> Result<Completion, ModelError> {
        self.attempt(&payload.into_inner(), chunks).await
    }
}

impl Http for Upstream {
    type Body = Incoming;

    async fn send(&self, request: HttpRequest) -> Result<(u16, Incoming), String> {
        let client = self.0.client.as_ref().map_err(String::clone)?;
        let url = match (&self.0.base_url, request.url.split_once(VERSION_PATH)) {
            (Some(base_url), Some((_, rest))) => format!("{base_url}{rest}"),
            _ => request.url.clone(),
        };
        let mut builder = match request.body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => client.get(url),
        };
        for (name, value) in request.headers {
            let mut value = HeaderValue::from_str(&value.0).map_err(|error| error.to_string())?;
            value.set_sensitive(true);
            builder = builder.header(name, value);
        }
        let response = builder.send().await.map_err(cause)?;
        Ok((response.status().as_u16(), Incoming(response)))
    }
}

pub struct Incoming(reqwest::Response);

impl Body for Incoming {
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>, String> {
        Ok(self.0.chunk().await.map_err(cause)?.map(Vec::from))
    }
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Millis {
        now()
    }

    async fn sleep(&self, ms: u32) {
        tokio::time::sleep(Duration::from_millis(ms.into())).await;
    }

    fn random(&self) -> f64 {
        let number = u32::from_str_radix(&crate::state::random_id()[..8], 16).expect("an id is hexadecimal");
        f64::from(number) / (f64::from(u32::MAX) + 1.0)
    }
}
