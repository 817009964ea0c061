//! Errors and steps as a program gets them: in the panel's words, but as plain text.

use crate::commands::Refused;
use chrome::i18n::message;
use protocol::host::{CallError, ErrorKind};
use protocol::{Deed, FailureKind, Need, Refusal, RouteFailure, RunView, Snag, SnagKind, Step};

const MAX_NAME_CHARS: usize = 200;

pub fn refusal(kind: ErrorKind, key: &str, substitutions: &[&str]) -> CallError {
    CallError::new(kind, message(key, substitutions))
}

/// It names no site, since that too is kept.
pub fn kept_on_device() -> CallError {
    refusal(ErrorKind::Denied, "host_error_kept", &[])
}

impl From<Refused> for CallError {
    fn from(Refused { kind: why, detail }: Refused) -> Self {
        use Refusal::*;
        let kind = match why {
            BlockedPage => return kept_on_device(),
            Busy | StillAnswering => return refusal(ErrorKind::Busy, "host_error_busy", &[]),
            UnreadablePage => return refusal(ErrorKind::Failed, "host_error_unreadable_page", &[]),
            BadCommand | EmptyTask | BadRoutine => ErrorKind::BadRequest,
            TaskTooLong | QuestionTooLong => ErrorKind::TooLarge,
            NoTab | NoSuchRun | NotFound => ErrorKind::NotFound,
            SwitchedOff => ErrorKind::Denied,
            BadCouncil | NoVision => ErrorKind::Unavailable,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, joined(&[word("refusal", why.into()), detail]))
    }
}

pub fn bad_address(snag: Snag) -> CallError {
    match snag.kind {
        SnagKind::Failed => refusal(ErrorKind::BadRequest, "host_error_bad_address", &[]),
        kind => {
            CallError::new(ErrorKind::Denied, joined(&[word("snag", kind.into()), message("host_other_address", &[])]))
        }
    }
}

/// Why no model answered.
pub fn unanswered(routes: &[RouteFailure]) -> CallError {
    use FailureKind::*;
    let kind = match routes.last().map(|route| route.failure.kind) {
        None
        | Some(NanoUnavailable | NanoNotDownloaded | NanoDownloading | NoKey | SiteOff | SiteSignedOut)
        | Some(LocalOff | LocalStopped | LocalNoModel | LocalLoading | LocalElsewhere) => ErrorKind::Unavailable,
        Some(BadRequest | BadImage | LocalTakesNoImages | SiteTakesNoImages) => ErrorKind::BadRequest,
        Some(TooLarge | LocalWindow) => ErrorKind::TooLarge,
        Some(Timeout | SiteTimeout) => ErrorKind::Timeout,
        Some(KeptOnDevice | RunCap | DailyCap) => ErrorKind::Denied,
        Some(_) => ErrorKind::Failed,
    };
    let mut parts = vec![word("trouble", "no_model")];
    for RouteFailure { failure, .. } in routes {
        let detail = if failure.detail.is_empty() { String::new() } else { format!("({})", failure.detail) };
        parts.extend([word("failure", failure.kind.into()), detail, word("failure_remedy", failure.kind.into())]);
    }
    CallError::new(kind, joined(&parts))
}

pub fn step(step: &Step) -> String {
    match &step.snag {
        Some(snag) => format!("{}. {}", sentence("will", &step.deed), word("snag", snag.kind.into())),
        None => sentence("did", &step.deed),
    }
}

/// What the run waits for, or why it is paused or has failed.
pub fn reason(run: &RunView) -> Option<String> {
    if let Some(request) = &run.request {
        let need = match &request.need {
            Need::Approval(approval) => {
                message("host_waits_approval", &[&sentence("will", &approval.deed), &approval.site])
            }
            Need::Answer { question } => message("host_waits_answer", &[question]),
            Need::Handover { .. } => message("notify_handover", &[]),
            Need::Uncertain { .. } => message("notify_uncertain", &[]),
        };
        return Some(message("host_waits", &[&need]));
    }
    let trouble = run.trouble.as_ref()?;
    let cause = match trouble.routes.is_empty() {
        true => word("trouble", trouble.kind.into()),
        false => unanswered(&trouble.routes).message,
    };
    Some(joined(&[cause, trouble.detail.clone(), word("trouble_remedy", trouble.kind.into())]))
}

/// The fullest of the verb's sentences that the deed has the parts for.
fn sentence(tense: &str, deed: &Deed) -> String {
    let (has_target, has_value) = (!deed.target.is_empty(), !deed.value.is_empty());
    let shapes = [("_both", has_target && has_value), ("_target", has_target), ("_value", has_value), ("", true)];
    let [target, value] =
        [&deed.target, &deed.value].map(|text| format!("\"{}\"", protocol::clip(text, MAX_NAME_CHARS)));
    let verb: &str = deed.verb.into();
    let say = |shape: &str| message(&format!("{tense}_{verb}{shape}"), &[&target, &value]);
    shapes
        .iter()
        .filter(|(_, fits)| *fits)
        .map(|(shape, _)| say(shape))
        .find(|text| !text.is_empty())
        .unwrap_or_default()
}

fn word(prefix: &str, variant: &'static str) -> String {
    message(&format!("{prefix}_{variant}"), &[])
}

fn joined(parts: &[String]) -> String {
    parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
