//! Gemini, at whichever endpoint the settings name.

use super::{Attempt, Engine, Input, Locality, Pending};
use crate::gemini::Endpoint;
use crate::{Clock, Route, timeout};
use privacy::Cleared;
use protocol::bridge::{Completion, Payload};
use protocol::{ModelError, ModelErrorKind, ModelProfile, Provider, Settings};

/// Bounds a whole call, in case the panel that took it goes silent without closing.
const CALL_MS: u32 = 280_000;
const WINDOW: u32 = 1_000_000;

/// Carries a cleared call to Gemini: through a panel when one is open, else directly.
pub trait Cloud {
    /// `chunks` gets each piece of new text.
    async fn generate(&self, payload: Cleared<Payload>, chunks: &dyn Fn(&str)) -> Result<Completion, ModelError>;
}

pub struct CloudEngine<C, T> {
    pub cloud: C,
    pub clock: T,
}

impl<C: Cloud, T: Clock> Engine for CloudEngine<C, T> {
    fn provider(&self) -> Provider {
        Provider::Cloud
    }

    fn locality(&self) -> Locality {
        Locality::Remote
    }

    fn recipient(&self, settings: &Settings, _: &Route) -> Result<String, ModelError> {
        Ok(Endpoint::of(settings)?.host().to_owned())
    }

    fn probe<'a>(&'a self, settings: &'a Settings) -> Pending<'a, ModelProfile> {
        Box::pin(async { Ok(ModelProfile { name: settings.model.clone(), window: WINDOW, images: true }) })
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion> {
        Box::pin(async move {
            let Input::Cleared(payload) = input else { return Err(ModelErrorKind::KeptOnDevice.into()) };
            (attempt.begin)();
            let chunks = |text: &str| attempt.chunk(text);
            timeout(&self.clock, CALL_MS, self.cloud.generate(payload, &chunks)).await.ok_or(ModelErrorKind::Timeout)?
        })
    }
}
