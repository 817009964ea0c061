//! The cloud route: every attempt passes the exit gate, and failures that may pass are retried.

use super::{Call, HybridAIClient, Progress, validate};
use crate::gemini::Endpoint;
use crate::nano::OnDevice;
use crate::{Clock, timeout};
use privacy::{Cleared, Departure, Ledger};
use protocol::bridge::{Completion, Payload};
use protocol::{Failure, FailureKind, Labelled, Millis, Mode};

const MAX_ATTEMPTS: u32 = 5;
/// A longer stated delay is reported rather than waited for.
const MAX_WAIT_MS: u32 = 120_000;
/// Bounds a whole call, in case the panel that took it goes silent without closing.
const CALL_MS: u32 = 280_000;

/// Carries a cleared call to Gemini: through a panel when one is open, else directly.
pub trait Cloud {
    /// `chunks` gets each piece of new text.
    async fn generate(&self, payload: Cleared<Payload>, chunks: &dyn Fn(&str)) -> Result<Completion, Failure>;
}

impl<N: OnDevice, C: Cloud, L: Ledger, T: Clock> HybridAIClient<N, C, L, T> {
    pub(super) async fn ask_cloud(
        &self,
        call: &Call,
        reason: Option<FailureKind>,
        begin: &dyn Fn(),
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(Completion, Option<usize>), Failure> {
        let draft = call.far_draft()?;
        let mut history = draft.turns();
        let last = history.pop().ok_or_else(|| Failure::new(FailureKind::BadRequest, "the call has no message"))?;
        let mut payload = Payload {
            prompt: last.text,
            system: call.system.clone(),
            schema: draft.schema.clone(),
            stream: call.stream,
            model: call.model.clone(),
            images: last.images,
            history,
        };
        let (mut attempts, mut corrected) = (0, false);
        loop {
            attempts += 1;
            let failure = match self.attempt_cloud(call, &payload, reason, begin, progress).await {
                Ok(completion) => return Ok((completion, call.cloud_draft.is_none().then_some(0))),
                Err(failure) => failure,
            };
            match remedy(&failure, attempts, self.clock.random()) {
                Remedy::Correct if !corrected => {
                    corrected = true;
                    payload.prompt += validate::correction(&failure);
                }
                Remedy::Wait(ms) if attempts < MAX_ATTEMPTS && ms <= MAX_WAIT_MS => {
                    progress(Progress::Retrying { at: self.clock.now() + Millis::from(ms), because: failure.kind });
                    self.clock.sleep(ms).await;
                }
                _ => return Err(failure),
            }
        }
    }

    async fn attempt_cloud(
        &self,
        call: &Call,
        payload: &Payload,
        reason: Option<FailureKind>,
        begin: &dyn Fn(),
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Completion, Failure> {
        let settings = self.settings();
        // The user may have changed the mode since the routes were chosen.
        if settings.mode == Mode::OnlyOnDevice {
            return Err(FailureKind::KeptOnDevice.into());
        }
        let endpoint = Endpoint::of(&settings)?;
        let recipient = endpoint.host();
        let departure =
            Departure { run: call.run.as_ref(), at: self.clock.now(), recipient, purpose: call.purpose, reason };
        let (cleared, receipt) =
            self.gate.pass(&settings, departure, Labelled::new(payload.clone(), call.sources())).await?;
        begin();
        let chunks = |text: &str| progress(Progress::Chunk(text));
        let completion = timeout(&self.clock, CALL_MS, self.cloud.generate(cleared, &chunks)).await;
        let completion = completion.ok_or(FailureKind::Timeout)??;
        self.gate.0.complete(receipt, completion.usage).await;
        Ok(Completion { text: self.checked(completion.text, payload.schema.as_ref()).await?, ..completion })
    }
}

enum Remedy {
    Wait(u32),
    Correct,
    GiveUp,
}

fn remedy(failure: &Failure, attempts: u32, random: f64) -> Remedy {
    use FailureKind::*;
    let backoff = (f64::from(500 << attempts) * (0.75 + random / 2.0)) as u32;
    match failure.kind {
        MinuteQuota | Server => Remedy::Wait(failure.retry_after_ms.unwrap_or(backoff)),
        // One more try covers a dropped connection. A network that is really gone is the user's to mend.
        Offline if attempts == 1 => Remedy::Wait(backoff),
        InvalidReply | CutOff => Remedy::Correct,
        Offline | Timeout | NoKey | BadKey | AppCheck | ApiDisabled | Billing | Region | UnknownModel | DailyQuota
        | BadRequest | Blocked | TooLarge | BadImage | KeptOnDevice | RunCap | DailyCap | LedgerFull | Cancelled
        | NanoUnavailable | NanoNotDownloaded | NanoDownloading | NanoDownloadFailed | NanoUnsupported | NanoStuck
        | NanoFault | SiteOff | SiteSignedOut | SiteCaptcha | SiteLimit | SiteChanged | SiteDraft | SiteUnsure
        | SiteClosed | SiteTimeout | SiteTakesNoImages | SiteError | ServerSignedOut => Remedy::GiveUp,
    }
}
