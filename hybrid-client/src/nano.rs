//! What the client needs from Chrome's Prompt API, and what its errors mean.

use protocol::{Availability, ModelError, ModelErrorKind, bridge::Turn};
use serde_json::Value;

/// The options that both `availability()` and `create()` get.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Needs {
    /// A BCP 47 code. Instructions are in English whatever this is.
    pub language: String,
    pub images: bool,
    /// Always take the likeliest token.
    pub greedy: bool,
}

impl Default for Needs {
    fn default() -> Self {
        Self { language: "en".into(), images: false, greedy: false }
    }
}

/// The fixed start of a prompt, which a model on the device reads once and keeps.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prefix {
    pub system: Option<String>,
    /// Worked examples, as earlier turns.
    pub examples: Vec<Turn>,
}

pub trait OnDevice {
    type Instance: Instance;

    async fn availability(&self, needs: &Needs) -> Availability;
    /// Starts the download if the model is not there yet. `progress` gets the share done, from 0 to 1.
    async fn create(&self, prefix: &Prefix, needs: &Needs, progress: &dyn Fn(f64))
    -> Result<Self::Instance, NanoError>;
}

/// What `LanguageModel.create()` returns. Dropping it destroys it.
pub trait Instance: Sized {
    async fn fork(&self) -> Result<Self, NanoError>;
    /// The size of the context window, in tokens.
    fn window(&self) -> u32;
    /// The tokens of the window that are taken.
    fn used(&self) -> u32;
    async fn measure(&self, turns: &[Turn], constraint: Option<&Constraint>) -> Result<u32, NanoError>;
    /// `chunks` gets each piece of new text.
    async fn prompt(
        &self,
        turns: &[Turn],
        constraint: Option<&Constraint>,
        chunks: &dyn Fn(&str),
    ) -> Result<String, NanoError>;
}

pub struct Constraint {
    pub schema: Value,
    /// The prompt describes the shape, so Chrome need not spend tokens on the schema.
    pub omit_from_input: bool,
}

/// An exception from the Prompt API.
#[derive(Debug, Clone)]
pub struct NanoError {
    pub name: String,
    pub message: String,
}

impl From<NanoError> for ModelError {
    fn from(error: NanoError) -> Self {
        let kind = match error.name.as_str() {
            "NotAllowedError" => ModelErrorKind::NanoUnavailable,
            "QuotaExceededError" if error.message.contains("output") => ModelErrorKind::CutOff,
            "QuotaExceededError" => ModelErrorKind::TooLarge,
            "NotSupportedError" => ModelErrorKind::NanoUnsupported,
            "NotReadableError" => ModelErrorKind::Blocked,
            "SyntaxError" => ModelErrorKind::InvalidReply,
            "TypeError" | "RangeError" => ModelErrorKind::BadRequest,
            "EncodingError" | "SecurityError" => ModelErrorKind::BadImage,
            // InvalidStateError, UnknownError and OperationError mean a lost instance or model process. So does
            // AbortError: when we abort a call ourselves, nobody is left to see the error.
            _ => ModelErrorKind::NanoFault,
        };
        ModelError::new(kind, format!("{}: {}", error.name, error.message))
    }
}
