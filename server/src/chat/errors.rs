//! Why there is no answer, as a caller of the API is told. A model's failure is never a 5xx, which would blame the
//! server: it is 409 for what is not set up, 422 for what the request caused, and 424 for the model's own fault.

use crate::Error;
use axum::http::StatusCode;
use hybrid_client::InvokeError;
use protocol::{
    AssistantMessage, CommandError, ErrorCode, MAX_QUESTION_CHARS, ModelError, ModelErrorKind, RouteError, RunState,
};

pub fn failed(failure: &ModelError) -> Error {
    use ModelErrorKind::*;
    let status = match failure.kind {
        NoKey | NanoUnavailable | NanoNotDownloaded | NanoDownloading | LocalOff | SiteOff => StatusCode::CONFLICT,
        UnknownModel | BadImage | TooLarge | Blocked | BadRequest | SiteTakesNoImages | NanoUnsupported => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        MinuteQuota => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::FAILED_DEPENDENCY,
    };
    let (what, remedy) = match failure.kind {
        NoKey => ("The server has no Gemini key", "Ask its operator, or choose a model that your extension relays"),
        BadKey | AppCheck | ApiDisabled | Billing | Region => {
            ("Google refused the server's key", "Ask the operator to check GEMINI_API_KEY and its project")
        }
        UnknownModel => ("That model is retired or does not exist", "Choose one from /ext/models"),
        MinuteQuota => ("The key's per-minute quota is used up", "Wait a minute and try again"),
        DailyQuota | RunCap | DailyCap => ("Today's quota is used up", "Try tomorrow, or choose another model"),
        Server | Offline => ("Gemini could not be reached, or is having trouble", "Try again in a few minutes"),
        Timeout | SiteTimeout => ("The model took too long to answer", "Try again, or choose another model"),
        BadRequest => ("The model could not accept the request", "Change it, or choose another model"),
        Blocked => ("The model's filters blocked the request or its reply", "Reword the request"),
        TooLarge => ("The input is too large for the model", "Send less, or choose another model"),
        BadImage => ("The model could not read an image", "Try again without it"),
        SiteTakesNoImages => ("A chat site cannot be sent images", "Remove them, or choose another model"),
        CutOff | InvalidReply => ("The model's reply was cut off or not valid", "Try again, asking for less at once"),
        NanoUnavailable | NanoNotDownloaded | NanoDownloading | NanoDownloadFailed | SiteOff => (
            "That model is not available",
            "Sign in from the extension's Settings and allow the relay, or choose one from /ext/models",
        ),
        NanoUnsupported | NanoStuck | NanoFault => ("Nano could not answer", "Try again, or choose another model"),
        LocalOff | LocalStopped | LocalNoModel | LocalLoading | LocalWindow | LocalElsewhere | LocalTakesNoImages
        | LocalFault => ("A local model answers only in its own browser", "Choose one from /ext/models"),
        KeptOnDevice | LedgerFull | ServerSignedOut => {
            ("Your extension did not let the prompt go out", "Check its Settings")
        }
        SiteSignedOut => ("You are signed out of the chat site", "Sign in to it in your browser, then try again"),
        SiteLimit => ("You have reached the chat site's usage limit", "Try later, or choose another model"),
        SiteCaptcha | SiteChanged | SiteDraft | SiteUnsure | SiteClosed | SiteError => {
            ("The chat tab gave no answer", "Look at it in your browser, then try again")
        }
        Cancelled => ("The call was cancelled", "Try again"),
    };
    let message = match failure.detail.trim_end_matches('.') {
        "" => format!("{what}. {remedy}."),
        detail => format!("{what} ({detail}). {remedy}."),
    };
    let retry_after = (failure.kind == MinuteQuota).then(|| failure.retry_after_ms.map_or(60, |ms| ms.div_ceil(1_000)));
    Error { status, message, retry_after: retry_after.map(u64::from) }
}

pub fn no_answer(none: InvokeError) -> Error {
    match none {
        InvokeError::Failed(routes) => of_routes(&routes),
        InvokeError::Cancelled => of_routes(&[]),
    }
}

/// For an answer that is not done.
pub fn unanswered(answer: &AssistantMessage) -> Error {
    let seats = answer.council.iter().flat_map(|council| council.seats().filter_map(move |id| council.seat(id)));
    let routes: Vec<_> = seats.flat_map(|seat| &seat.failures).chain(&answer.failures).cloned().collect();
    match (answer.state, answer.refusal.clone()) {
        (RunState::Failed, Some((kind, detail))) => CommandError { kind, detail }.into(),
        (RunState::Failed, None) => of_routes(&routes),
        (RunState::Cancelled, _) => conflict("The answer was stopped. What it had so far is saved. Ask again."),
        _ => Error::new(StatusCode::SERVICE_UNAVAILABLE, "The server is stopping. Ask again when it is back."),
    }
}

impl From<CommandError> for Error {
    fn from(CommandError { kind, detail }: CommandError) -> Self {
        match kind {
            ErrorCode::EmptyTask => Error::bad_request("The message is empty. Write something."),
            ErrorCode::QuestionTooLong => Error::bad_request(format!(
                "The message is too long. Shorten it to {MAX_QUESTION_CHARS} characters, or send the text as page_context."
            )),
            ErrorCode::StillAnswering => {
                conflict("An answer is still under way in this conversation. Wait for it to end.")
            }
            ErrorCode::BadCouncil => {
                conflict("A council needs two to six models. Set council_members in /ext/settings.")
            }
            ErrorCode::SwitchedOff => conflict(&format!("The workflow “{detail}” is switched off. Switch it on.")),
            ErrorCode::BadWorkflow => Error::new(StatusCode::UNPROCESSABLE_ENTITY, detail),
            ErrorCode::Storage => Error::internal(detail),
            ErrorCode::NewerRecord => library::StoreError::Newer.into(),
            _ => library::Error::Refused(kind, detail).into(),
        }
    }
}

fn of_routes(routes: &[RouteError]) -> Error {
    routes.last().map_or_else(|| failed(&ModelErrorKind::Cancelled.into()), |last| failed(&last.failure))
}

fn conflict(message: &str) -> Error {
    Error::new(StatusCode::CONFLICT, message)
}
