//! What the script in a chat site's page reports, and what that means. `content-scripts/chat-site/types.d.ts` is the contract.

use protocol::{ModelError, ModelErrorKind, SiteState};
use serde::Deserialize;
use serde_json::Value;

/// How long an answer must stay unchanged after a sure sign of its end, a weak one, and none. A model that pauses to
/// think gives no sign, so the last two outlast such a pause.
const QUIET_MS: [u32; 3] = [1_200, 15_000, 60_000];
/// An error banner counts once nothing else has happened for this long.
const NOTICE_MS: u32 = 4_000;

/// The fields of every reply. Each operation fills those that it has.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Facts {
    pub url: String,
    pub signed_out: bool,
    pub captcha: bool,
    pub limited: Option<String>,
    pub notice: Option<String>,
    pub state: String,
    pub draft: bool,
    pub found: Value,
    pub invalid: Value,
    pub outcome: String,
    pub record: String,
    pub echo: String,
    pub revision: u32,
    pub answer: String,
    pub busy: Value,
    pub finished: Vec<String>,
    pub quiet_ms: u32,
    pub selectors: Vec<String>,
}

impl Facts {
    /// What only the user can clear.
    pub fn obstacle(&self) -> Option<ModelError> {
        match (self.captcha, self.signed_out, &self.limited) {
            (true, ..) => Some(ModelErrorKind::SiteCaptcha.into()),
            (_, true, _) => Some(ModelErrorKind::SiteSignedOut.into()),
            (.., words) => words.as_ref().map(|words| ModelError::new(ModelErrorKind::SiteLimit, words)),
        }
    }

    /// The site's state, from the reply to a probe.
    pub fn site_state(&self) -> SiteState {
        match self.state.as_str() {
            "ready" => SiteState::Ready,
            "captcha" => SiteState::Captcha,
            "signed_out" => SiteState::SignedOut,
            "limited" => SiteState::Limited,
            _ => SiteState::NoComposer,
        }
    }

    /// From the reply to a watch: how the answer has ended, if it has.
    pub fn ending(&self) -> Option<Result<(), ModelError>> {
        let has = |signs: &[&str]| self.finished.iter().any(|sign| signs.contains(&sign.as_str()));
        let is_sure = has(&["marker", "busy_gone", "control_gone"]);
        // The last answer that a limit allows comes with its banner, and is whole all the same.
        let is_last_allowed = !self.answer.is_empty() && !self.signed_out && !self.captcha;
        if let Some(obstacle) = self.obstacle().filter(|_| !is_last_allowed) {
            return Some(Err(obstacle));
        }
        if self.busy == "selector" || (self.busy == "structure" && self.answer.is_empty()) {
            return None;
        }
        match (&self.notice, self.answer.is_empty()) {
            (Some(notice), true) if self.quiet_ms >= NOTICE_MS => {
                Some(Err(ModelError::new(ModelErrorKind::SiteError, notice)))
            }
            (_, true) => (self.quiet_ms >= QUIET_MS[2])
                .then(|| Err(ModelError::new(ModelErrorKind::SiteChanged, "no answer was found"))),
            (_, false) => {
                let needed = QUIET_MS[if is_sure { 0 } else { 1 + usize::from(self.finished.is_empty()) }];
                (self.quiet_ms >= needed).then_some(Ok(()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn ending(facts: Value) -> Option<Result<(), ModelErrorKind>> {
        Facts::deserialize(facts).unwrap().ending().map(|ending| ending.map_err(|failure| failure.kind))
    }

    #[test]
    fn a_pause_is_not_the_end() {
        assert_eq!(ending(json!({"answer": "a", "busy": "selector", "quietMs": 200_000})), None);
        assert_eq!(ending(json!({"answer": "a", "finished": ["actions"], "quietMs": 10_500})), None);
        assert_eq!(ending(json!({"answer": "a", "finished": ["marker"], "quietMs": 1_000})), None);
        assert_eq!(ending(json!({"answer": "a", "finished": ["marker"], "quietMs": 1_200})), Some(Ok(())));
    }

    #[test]
    fn an_answer_cut_off_by_signing_out_is_not_passed_off_as_whole() {
        let ended = json!({"answer": "a", "finished": ["busy_gone"], "quietMs": 2_000});
        let with = |field: &str, value: Value| {
            let mut facts = ended.clone();
            facts[field] = value;
            ending(facts)
        };
        assert_eq!(with("signedOut", json!(true)), Some(Err(ModelErrorKind::SiteSignedOut)));
        assert_eq!(with("limited", json!("Limit reached")), Some(Ok(())));
        assert_eq!(ending(json!({"limited": ""})), Some(Err(ModelErrorKind::SiteLimit)));
    }
}
