//! The vocabulary of model calls: who answered, at what cost, and what went wrong.

use crate::Settings;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provider {
    Nano,
    /// A model server on this machine.
    Local,
    Cloud,
    /// A signed-in chat site.
    Tab,
}

impl Provider {
    pub fn is_on_device(self) -> bool {
        match self {
            Self::Nano | Self::Local => true,
            Self::Cloud | Self::Tab => false,
        }
    }

    /// Whether the mode may send it a call, and a user or a program choose it. A chat site is always named.
    pub fn is_offered(self, settings: &Settings) -> bool {
        match self {
            Self::Nano | Self::Cloud => true,
            Self::Local => settings.has_local(),
            Self::Tab => false,
        }
    }

    /// Why a call fails where there is no engine for it.
    pub fn absence(self) -> ModelErrorKind {
        match self {
            Self::Nano => ModelErrorKind::NanoUnavailable,
            Self::Local => ModelErrorKind::LocalOff,
            Self::Cloud => ModelErrorKind::NoKey,
            Self::Tab => ModelErrorKind::SiteOff,
        }
    }
}

/// Why a call is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Plan,
    Navigate,
    Confirm,
    Extract,
    Chat,
    /// One part of a text that is too long for one call.
    Part,
    /// Reading the text in a screenshot.
    Transcribe,
    Title,
    /// The TL;DR of a long answer.
    Digest,
    /// The running summary of a long conversation.
    Recap,
    /// A council member's review of the others' answers.
    Review,
    /// The chair's final answer.
    Verdict,
    /// Writing a page script.
    Script,
    /// Answering a program that called through the native host.
    Program,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Availability {
    #[default]
    Unavailable,
    Downloadable,
    Downloading,
    Available,
}

impl Availability {
    /// Reads Chrome's answer, in today's words or the older ones. A word we do not know means no.
    pub fn from_chrome(word: &str) -> Self {
        match word {
            "available" | "readily" => Self::Available,
            "downloadable" | "after-download" => Self::Downloadable,
            "downloading" => Self::Downloading,
            _ => Self::Unavailable,
        }
    }

    /// Why Nano cannot be asked in this state.
    pub fn obstacle(self) -> Option<ModelErrorKind> {
        match self {
            Self::Available => None,
            Self::Downloading => Some(ModelErrorKind::NanoDownloading),
            Self::Downloadable => Some(ModelErrorKind::NanoNotDownloaded),
            Self::Unavailable => Some(ModelErrorKind::NanoUnavailable),
        }
    }

    /// The state that has this [`obstacle`](Self::obstacle).
    pub fn with_obstacle(obstacle: Option<ModelErrorKind>) -> Self {
        Self::VARIANTS.iter().copied().find(|state| state.obstacle() == obstacle).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input_tokens: u32,
    pub output_tokens: u32,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

/// An image for a model, as bare base64.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub mime_type: String,
    pub data: String,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}, {} bytes of base64)", self.mime_type, self.data.len())
    }
}

/// Each way a route to a model can fail. The panel has a message and a remedy for every one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ModelErrorKind {
    NanoUnavailable,
    NanoNotDownloaded,
    NanoDownloading,
    NanoDownloadFailed,
    /// Nano lacks the language, the input type or the schema.
    NanoUnsupported,
    /// The model on the device answered, but the run was getting nowhere.
    NanoStuck,
    NanoFault,
    /// No local model is chosen.
    LocalOff,
    LocalStopped,
    LocalNoModel,
    /// The model did not load in time.
    LocalLoading,
    /// The prompt does not fit the local model's window.
    LocalWindow,
    /// The address is not loopback, or the server forwards the model to another machine.
    LocalElsewhere,
    LocalTakesNoImages,
    LocalFault,
    BadImage,
    TooLarge,
    NoKey,
    BadKey,
    AppCheck,
    ApiDisabled,
    Billing,
    Region,
    UnknownModel,
    MinuteQuota,
    DailyQuota,
    Server,
    BadRequest,
    Offline,
    Timeout,
    Blocked,
    CutOff,
    InvalidReply,
    /// A site rule keeps some of the text on the device.
    KeptOnDevice,
    RunCap,
    DailyCap,
    /// The ledger could not be written, so nothing was sent.
    LedgerFull,
    Cancelled,
    /// The chat site is unknown, or the user has not turned it on.
    SiteOff,
    SiteSignedOut,
    SiteCaptcha,
    SiteLimit,
    /// The adapter no longer fits the page.
    SiteChanged,
    /// The composer holds the user's own draft.
    SiteDraft,
    /// The prompt may or may not have been sent.
    SiteUnsure,
    SiteClosed,
    SiteTimeout,
    SiteTakesNoImages,
    /// The site showed an error, or did not load.
    SiteError,
    /// The user's own server is the cloud route, and they are not signed in to it.
    ServerSignedOut,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{}: {detail}", <&str>::from(kind))]
pub struct ModelError {
    pub kind: ModelErrorKind,
    /// The service's own words, with keys removed.
    #[serde(default)]
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u32>,
    /// The free tier's limit for the model, when that is what refused the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls_per_minute: Option<u16>,
    /// The prompt that a chat site did not answer, for the user to paste there by hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "errand")]
    pub site_request: Option<Box<ChatSiteRequestRef>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatSiteRequestRef {
    pub site: String,
    pub key: String,
}

impl ModelError {
    pub fn new(kind: ModelErrorKind, detail: impl AsRef<str>) -> Self {
        let detail = crate::clip(detail.as_ref(), 400);
        Self { kind, detail, retry_after_ms: None, calls_per_minute: None, site_request: None }
    }
}

impl From<ModelErrorKind> for ModelError {
    fn from(kind: ModelErrorKind) -> Self {
        Self::new(kind, "")
    }
}

/// Why one route gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RouteError {
    pub provider: Provider,
    #[serde(flatten)]
    pub failure: ModelError,
}

/// What the status chip shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Who is answering, or would answer now. `None` means that nothing is set up.
    pub provider: Option<Provider>,
    /// The chat site's id, when the provider is a tab.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    pub nano: NanoStatus,
    #[serde(default)]
    pub local: LocalStatus,
    /// Why `provider` is not the mode's first choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<RouteError>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_error: Option<RouteError>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct NanoStatus {
    pub availability: Availability,
    /// The share downloaded, from 0 to 1, while a download runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<f64>,
}

/// What an engine's model is called and what it can take.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelProfile {
    pub name: String,
    /// The tokens that a prompt and its reply may take together.
    pub window: u32,
    pub images: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LocalStatus {
    /// The chosen model, if it can be asked.
    pub model: Option<ModelProfile>,
    /// Why the chosen model cannot be asked.
    pub failure: Option<ModelError>,
    pub is_loading: bool,
    /// The servers on this machine, once they have been looked for.
    pub found: Option<Vec<LocalServer>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalServer {
    pub endpoint: String,
    pub api: LocalApi,
    /// Those that run on this machine.
    pub models: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LocalApi {
    Ollama,
    OpenAi,
}
