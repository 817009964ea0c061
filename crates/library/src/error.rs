//! Why a change was not made, and the checks of what the user typed.

use crate::StoreError;
use protocol::{CommandError, ErrorCode};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// With its detail, which may be empty.
    #[error("the change was refused. {1}")]
    Refused(ErrorCode, String),
}

impl From<ErrorCode> for Error {
    fn from(kind: ErrorCode) -> Self {
        Self::Refused(kind, String::new())
    }
}

fn bad_text(max_chars: usize) -> Error {
    Error::Refused(ErrorCode::BadText, format!("It must have 1 to {max_chars} characters."))
}

/// The text without the space around it, unless it is too long.
pub(crate) fn optional(text: &str, max_chars: usize) -> Result<String, Error> {
    let text = text.trim();
    if text.chars().nth(max_chars).is_some() { Err(bad_text(max_chars)) } else { Ok(text.to_owned()) }
}

/// As [`optional`], but an empty text is refused too.
pub(crate) fn required(text: &str, max_chars: usize) -> Result<String, Error> {
    if text.trim().is_empty() { Err(bad_text(max_chars)) } else { optional(text, max_chars) }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl From<StoreError> for CommandError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Newer => ErrorCode::NewerRecord.into(),
            error => Self::new(ErrorCode::Storage, error.to_string()),
        }
    }
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        match error {
            Error::Store(error) => error.into(),
            Error::Refused(kind, detail) => Self::new(kind, detail),
        }
    }
}
