//! HTTP calls to the server. `Fetch` sends no cookie and follows no redirect, so each reaches its origin or nothing.

use agent::Scrubber;
use chrome::{BrowserClock, Fetch};
use hybrid_client::gemini::{Body, Http, HttpRequest};
use library::{Hub, StoreError};
use protocol::{Account, Credential, MAX_SYNC_RECORD_BYTES, SYNC_PULL_PATH, SYNC_PUSH_PATH, ServerError};
use protocol::{SyncPage, SyncPush, SyncPushed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const PATIENCE_MS: u32 = 20_000;
/// A long page gets time to travel at this rate, on top of [`PATIENCE_MS`].
const SLOWEST_BYTES_A_MS: usize = 20;
/// The longest page is one record with its two owners.
const MAX_REPLY_BYTES: usize = 4 * MAX_SYNC_RECORD_BYTES;

/// What went wrong, with the server's or the browser's own words.
pub struct ApiError(pub ServerError, pub String);

impl ApiError {
    pub fn new(kind: ServerError, detail: &str) -> Self {
        Self(kind, protocol::clip(detail, 300))
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Self::new(ServerError::Storage, &error.to_string())
    }
}

impl From<chrome::Error> for ApiError {
    fn from(error: chrome::Error) -> Self {
        Self::new(ServerError::Storage, &error.0)
    }
}

pub struct Api<'a>(pub &'a Account);

pub async fn sign_in(origin: String, email: &str, password: &Credential) -> Result<Account, ApiError> {
    let stranger = Account { origin, email: email.trim().to_owned(), token: Credential::default(), relay: false };
    let credentials = json!({"email": stranger.email, "password": password});
    let reply = Api(&stranger).call("/ext/auth/login", Some(credentials)).await?;
    // The token has to stand in a header and in the socket's query as it is.
    let is_plain = |token: &&str| token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    match (reply["token"].as_str().filter(is_plain), reply["email"].as_str()) {
        (Some(token), Some(email)) if !token.is_empty() => {
            Ok(Account { email: email.to_owned(), token: Credential(token.to_owned()), ..stranger })
        }
        _ => Err(ApiError::new(ServerError::Foreign, "")),
    }
}

impl Api<'_> {
    pub async fn revoke(&self) -> Result<(), ApiError> {
        match self.call("/ext/auth/logout", Some(json!({}))).await {
            Ok(_) | Err(ApiError(ServerError::Denied, _)) => Ok(()),
            Err(ApiError(_, detail)) => Err(ApiError(ServerError::NotRevoked, detail)),
        }
    }

    /// With a body it is a POST.
    async fn call(&self, path: &str, body: Option<Value>) -> Result<Value, ApiError> {
        let Account { origin, token, .. } = self.0;
        let bearer = (!token.0.is_empty()).then(|| ("authorization", Credential(format!("Bearer {}", token.0))));
        let body = body.map(|body| body.to_string());
        let upload_ms = (body.as_ref().map_or(0, String::len) / SLOWEST_BYTES_A_MS) as u32;
        let request = HttpRequest { url: format!("{origin}{path}"), headers: Vec::from_iter(bearer), body };
        let (status, mut response) = within(PATIENCE_MS + upload_ms, Fetch.send(request)).await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = within(PATIENCE_MS, response.chunk()).await? {
            bytes.extend(chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(ApiError::new(ServerError::Foreign, "the reply is too long"));
            }
        }
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if (200..300).contains(&status) {
            return Ok(reply);
        }
        Err(match (status, reply["error"].as_str()) {
            (401, Some(error)) => ApiError::new(ServerError::Denied, error),
            // A proxy answers so for a server that is down.
            (500..=599, None) => ApiError(ServerError::Unreachable, format!("HTTP {status}")),
            (404, _) | (_, None) => ApiError(ServerError::Foreign, format!("HTTP {status}")),
            (_, Some(error)) => ApiError::new(ServerError::Refused, error),
        })
    }
}

/// The server's sync API, with the secrets that must not be sent to it. Nor may a card number or an IBAN.
pub struct SyncHub<'a>(pub Api<'a>, pub Scrubber);

impl Hub for SyncHub<'_> {
    type Error = ApiError;

    async fn push(&self, push: SyncPush) -> Result<SyncPushed, ApiError> {
        read(self.0.call(SYNC_PUSH_PATH, Some(json!(push))).await?)
    }

    async fn pull(&self, after: u64, receipt: &str) -> Result<SyncPage, ApiError> {
        let receipt = receipt.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "");
        read(self.0.call(&format!("{SYNC_PULL_PATH}?after={after}&receipt={receipt}"), None).await?)
    }

    fn secret_finder(&self) -> impl Fn(&str) -> bool + Sync {
        let scrubber = &self.1;
        move |text: &str| scrubber.finds(text) || !privacy::numbers::find(text).is_empty()
    }
}

fn read<T: DeserializeOwned>(reply: Value) -> Result<T, ApiError> {
    serde_json::from_value(reply).map_err(|error| ApiError::new(ServerError::Foreign, &error.to_string()))
}

async fn within<T>(ms: u32, work: impl Future<Output = Result<T, String>>) -> Result<T, ApiError> {
    let result = hybrid_client::timeout(&BrowserClock, ms, work).await;
    let result = result.unwrap_or_else(|| Err("no answer came in time".to_owned()));
    result.map_err(|cause| ApiError::new(ServerError::Unreachable, &cause))
}
