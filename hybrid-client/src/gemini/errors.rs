//! Classifies the service's errors, once, from status and body.

use protocol::{ModelError, ModelErrorKind};
use serde_json::Value;

pub fn classify(status: u16, body: &[u8]) -> ModelError {
    match serde_json::from_slice::<Value>(body) {
        Ok(json) if json["error"].is_object() => of_error(status, &json["error"]),
        Ok(json) if json[0]["error"].is_object() => of_error(status, &json[0]["error"]),
        // An HTML 404 comes from Google's front end, and is about the address rather than the model.
        _ if status == 404 => ModelError::new(ModelErrorKind::BadRequest, "HTTP 404: the address does not exist"),
        _ => of_error(status, &Value::Null),
    }
}

/// Classifies the `error` member of a body. Its own code wins, as an error in mid-stream comes under a 200.
pub fn of_error(status: u16, error: &Value) -> ModelError {
    let code = error["code"].as_u64().unwrap_or(status.into());
    let message = error["message"].as_str().map_or_else(|| format!("HTTP {code}"), str::to_owned);
    let details = || error["details"].as_array().into_iter().flatten();
    let has_reason = |start| details().filter_map(|detail| detail["reason"].as_str()).any(|r| r.starts_with(start));
    let says = |words| message.to_lowercase().contains(words);
    let is_daily = details()
        .flat_map(|detail| detail["violations"].as_array().into_iter().flatten())
        .any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));

    let kind = match code {
        401 | 403 if says("app check") => ModelErrorKind::AppCheck,
        _ if has_reason("API_KEY_") => ModelErrorKind::BadKey,
        _ if has_reason("SERVICE_DISABLED") => ModelErrorKind::ApiDisabled,
        402 => ModelErrorKind::Billing,
        429 if says("prepay") || says("prepaid") => ModelErrorKind::Billing,
        429 if is_daily => ModelErrorKind::DailyQuota,
        429 => ModelErrorKind::MinuteQuota,
        400 if error["status"] == "FAILED_PRECONDITION" => ModelErrorKind::Region,
        401 | 403 => ModelErrorKind::BadKey,
        404 => ModelErrorKind::UnknownModel,
        413 => ModelErrorKind::TooLarge,
        408 | 499..=599 => ModelErrorKind::Server,
        _ => ModelErrorKind::BadRequest,
    };
    let retry_after_ms = details().find_map(|detail| duration_ms(detail["retryDelay"].as_str()?));
    ModelError { kind, detail: message, retry_after_ms, site_request: None }
}

/// Reads a protobuf duration such as `41.5s`.
pub fn duration_ms(text: &str) -> Option<u32> {
    let seconds: f64 = text.strip_suffix('s')?.parse().ok()?;
    (seconds >= 0.0).then(|| (seconds * 1000.0).ceil() as u32)
}
