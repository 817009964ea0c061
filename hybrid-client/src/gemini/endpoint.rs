//! Where a call goes and how it is authorized. Keys travel in headers and never in a URL.

use protocol::{Account, CloudEndpoint, Credential, Firebase, ModelError, ModelErrorKind, Settings};

const GEMINI_HOST: &str = "generativelanguage.googleapis.com";
const FIREBASE_HOST: &str = "firebasevertexai.googleapis.com";

#[derive(Debug, Clone, PartialEq)]
pub enum Endpoint {
    Gemini { key: Credential },
    Firebase(Firebase),
    Server(Account),
}

impl Endpoint {
    /// The endpoint that the settings choose, or what is missing from them.
    pub fn of(settings: &Settings) -> Result<Self, ModelError> {
        let firebase = match settings.cloud_route() {
            CloudEndpoint::Gemini => return Self::gemini(&settings.gemini_api_key),
            CloudEndpoint::Server => {
                let account = settings.account.clone().filter(|account| !account.is_expired());
                return account.map(Self::Server).ok_or_else(|| ModelErrorKind::ServerSignedOut.into());
            }
            CloudEndpoint::Firebase => &settings.firebase,
        };
        let (project_id, app_id) = (firebase.project_id.trim().to_owned(), firebase.app_id.trim().to_owned());
        if project_id.is_empty() || app_id.is_empty() {
            return Err(ModelError::new(ModelErrorKind::NoKey, "Firebase needs a project id, an app id and a key"));
        }
        let app_check_debug_token = Credential(firebase.app_check_debug_token.as_key().to_owned());
        Ok(Self::Firebase(Firebase { project_id, app_id, api_key: checked(&firebase.api_key)?, app_check_debug_token }))
    }

    pub(super) fn gemini(key: &Credential) -> Result<Self, ModelError> {
        Ok(Self::Gemini { key: checked(key)? })
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Gemini { .. } => GEMINI_HOST,
            Self::Firebase(_) => FIREBASE_HOST,
            Self::Server(account) => account.host(),
        }
    }

    pub(super) fn generate_url(&self, model: &str, stream: bool) -> Result<String, ModelError> {
        let model = model.trim().trim_start_matches("models/");
        if model.is_empty() {
            return Err(ModelErrorKind::UnknownModel.into());
        }
        let project = match self {
            Self::Gemini { .. } => String::new(),
            Self::Firebase(firebase) => format!("/projects/{}", escaped(&firebase.project_id)),
            Self::Server(account) => return Ok(format!("{}/ext/invoke", account.origin)),
        };
        let task = if stream { "streamGenerateContent?alt=sse" } else { "generateContent" };
        Ok(format!("https://{}/v1beta{project}/models/{}:{task}", self.host(), escaped(model)))
    }

    pub(super) fn headers(&self) -> Vec<(&'static str, Credential)> {
        match self {
            Self::Gemini { key } => vec![("x-goog-api-key", key.clone())],
            Self::Firebase(firebase) => vec![
                ("x-goog-api-key", firebase.api_key.clone()),
                ("x-goog-api-client", Credential(format!("gl-rust shannon/{}", env!("CARGO_PKG_VERSION")))),
                ("x-firebase-appid", Credential(escaped(&firebase.app_id))),
            ],
            Self::Server(account) => vec![("authorization", Credential(format!("Bearer {}", account.token.0)))],
        }
    }

    /// Removes our credentials, and anything shaped like a Google key, from a service's message.
    pub(super) fn redact(&self, mut failure: ModelError) -> ModelError {
        let credentials = match self {
            Self::Gemini { key } => vec![key],
            Self::Firebase(firebase) => vec![&firebase.api_key, &firebase.app_check_debug_token],
            Self::Server(account) => vec![&account.token],
        };
        for credential in credentials.into_iter().filter(|credential| !credential.0.is_empty()) {
            failure.detail = failure.detail.replace(&credential.0, "[key]");
        }
        let is_key_shaped = |word: &str| word.contains("AIza") || word.contains("AQ.");
        let words: Vec<_> =
            failure.detail.split(' ').map(|word| if is_key_shaped(word) { "[key]" } else { word }).collect();
        // Shortened only now: a key cut in half would no longer be recognized.
        failure.detail = protocol::clip(&words.join(" "), 400);
        failure
    }
}

fn checked(key: &Credential) -> Result<Credential, ModelError> {
    match key.as_key() {
        "" => Err(ModelErrorKind::NoKey.into()),
        key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Credential(key.to_owned())),
        _ => Err(ModelError::new(ModelErrorKind::BadKey, "the key has a space or another character that no key has")),
    }
}

pub(super) fn models_url(page_token: Option<&str>) -> String {
    let page = page_token.map(|token| format!("&pageToken={}", escaped(token))).unwrap_or_default();
    format!("https://{GEMINI_HOST}/v1beta/models?pageSize=1000{page}")
}

/// Keeps a setting inside its one path segment or query value. App ids have colons, which Google expects bare.
pub(super) fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
