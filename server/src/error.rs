//! The one shape of every failure: a status, and `{"error": "what went wrong and what to do"}`.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use library::StoreError;
use protocol::ErrorCode;
use serde::Serialize;
use std::fmt;
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub status: StatusCode,
    pub message: String,
    /// In seconds.
    pub retry_after: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct ErrorBody {
    /// What went wrong and what to do.
    pub error: String,
}

impl Error {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// `what` is a noun, such as "conversation". Another user's record gets this too.
    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("There is no such {what}. It may have been deleted: check the id."))
    }

    pub fn signed_out() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "You are not signed in, or your session has ended. Sign in again.")
    }

    pub fn too_many(what: &str, seconds: u64) -> Self {
        let message = format!("There were too many {what}. Try again in {seconds} s.");
        Self { status: StatusCode::TOO_MANY_REQUESTS, message, retry_after: Some(seconds) }
    }

    /// The cause goes to the log, and not to the caller.
    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The server failed. Try again, or ask its operator to see the log.",
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (self.status, axum::Json(ErrorBody { error: self.message })).into_response();
        if let Some(seconds) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(seconds));
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full => {
                Self::new(StatusCode::INSUFFICIENT_STORAGE, "The server's disk is full. Ask its operator to make room.")
            }
            StoreError::Newer => {
                Self::new(StatusCode::CONFLICT, "A newer Shannon wrote this. Ask the operator to update the server.")
            }
            StoreError::Failed(cause) => Self::internal(cause),
        }
    }
}

impl From<library::Error> for Error {
    fn from(error: library::Error) -> Self {
        match error {
            library::Error::Store(error) => error.into(),
            library::Error::Refused(ErrorCode::NotFound, _) => Self::not_found("record"),
            library::Error::Refused(ErrorCode::NameTaken, name) => {
                Self::new(StatusCode::CONFLICT, format!("The name “{name}” is in use. Choose another."))
            }
            library::Error::Refused(ErrorCode::Cycle, _) => {
                Self::bad_request("A workspace cannot move into itself or into one of its own. Choose another parent.")
            }
            library::Error::Refused(ErrorCode::BuiltIn, _) => {
                Self::bad_request("This is built in, so it cannot be moved or deleted. Make one of your own instead.")
            }
            library::Error::Refused(ErrorCode::BadText, limit) => {
                Self::bad_request(format!("A name or a text does not fit. {limit}"))
            }
            library::Error::Refused(_, cause) => {
                Self::bad_request(format!("The request was refused. {cause}").trim_end())
            }
        }
    }
}
