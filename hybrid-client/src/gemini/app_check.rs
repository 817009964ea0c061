//! Firebase App Check: exchanges the debug token for a short-lived one, on the schedule of Firebase's own SDK.

use super::{Endpoint, Gemini, Http, HttpRequest, endpoint::escaped, errors::duration_ms};
use crate::Clock;
use protocol::{Credential, Firebase, Millis, ModelError, ModelErrorKind};
use serde_json::json;
use std::sync::{Mutex, MutexGuard, PoisonError};

const MARGIN_MS: Millis = 5 * 60_000;

#[derive(Default)]
pub(super) struct AppCheck(Mutex<Option<Token>>);

#[derive(Clone)]
struct Token {
    project: Firebase,
    value: Credential,
    refresh_at: Millis,
    expires_at: Millis,
}

impl AppCheck {
    /// Drops the token, and says whether there was one.
    pub fn forget(&self) -> bool {
        self.held().take().is_some()
    }

    fn held(&self) -> MutexGuard<'_, Option<Token>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<H: Http, C: Clock> Gemini<H, C> {
    /// The token for the next call. It is renewed when a call needs it, because a worker cannot keep a timer.
    pub(super) async fn app_check_token(&self, endpoint: &Endpoint) -> Result<Option<Credential>, ModelError> {
        let project = match endpoint {
            Endpoint::Firebase(project) if !project.app_check_debug_token.0.is_empty() => project,
            _ => return Ok(None),
        };
        let now = self.clock.now();
        let held = self.app_check.held().clone().filter(|token| token.project == *project && now < token.expires_at);
        if let Some(token) = held.as_ref().filter(|token| now < token.refresh_at) {
            return Ok(Some(token.value.clone()));
        }
        let token = self.exchange(project).await.or_else(|failure| held.ok_or(failure))?;
        *self.app_check.held() = Some(token.clone());
        Ok(Some(token.value))
    }

    async fn exchange(&self, project: &Firebase) -> Result<Token, ModelError> {
        let request = HttpRequest {
            url: format!(
                "https://content-firebaseappcheck.googleapis.com/v1/projects/{}/apps/{}:exchangeDebugToken",
                escaped(&project.project_id),
                escaped(&project.app_id)
            ),
            headers: vec![("x-goog-api-key", project.api_key.clone())],
            body: Some(json!({"debug_token": project.app_check_debug_token}).to_string()),
        };
        let reply = self.json(request).await.map_err(|failure| match failure.kind {
            ModelErrorKind::Offline | ModelErrorKind::Timeout | ModelErrorKind::Server => failure,
            _ => ModelError { kind: ModelErrorKind::AppCheck, ..failure },
        })?;
        let (Some(value), Some(life)) = (reply["token"].as_str(), reply["ttl"].as_str().and_then(duration_ms)) else {
            return Err(ModelError::new(ModelErrorKind::AppCheck, "the exchange gave no token with a lifetime"));
        };
        let (now, life) = (self.clock.now(), Millis::from(life));
        Ok(Token {
            project: project.clone(),
            value: Credential(value.to_owned()),
            refresh_at: now + (life / 2 + MARGIN_MS).min(life.saturating_sub(MARGIN_MS)),
            expires_at: now + life,
        })
    }
}
