//! What the pipeline needs of the models, and how much each kind can take.

use hybrid_client::{Abilities, Answer, Call, Clock, HybridAIClient, InvokeError, Ledger, Progress, Route};
use protocol::{Provider, Sources};
use serde::{Deserialize, Serialize};

pub trait Models {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError>;
    /// The providers that could take a call with these labels just now, in the order they would be tried.
    async fn providers(&self, route: &Route, sources: &Sources) -> Vec<Provider>;
    /// Finds out which models can answer now.
    async fn probe(&self) {}
    fn abilities(&self, _: &Sources) -> Abilities {
        Abilities::default()
    }
}

impl<L: Ledger, T: Clock> Models for HybridAIClient<L, T> {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        self.invoke(call, progress, None).await
    }

    async fn providers(&self, route: &Route, sources: &Sources) -> Vec<Provider> {
        self.providers(route, sources)
    }

    async fn probe(&self) {
        self.probe().await;
    }

    fn abilities(&self, sources: &Sources) -> Abilities {
        self.abilities(sources)
    }
}

/// How much a prompt may hold, in estimated tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenBudget {
    /// The whole prompt.
    pub tokens: usize,
    /// The share that earlier messages may take.
    pub history: usize,
    /// One part of a text that is read part by part.
    pub part: usize,
}

impl TokenBudget {
    /// Nano's window is about 9,200 tokens, and the answer needs its share.
    pub const DEVICE: Self = Self { tokens: 7_000, history: 1_500, part: 3_000 };
    /// For a text that does not fit anyway: Nano reads slowly, and answers better from fewer passages.
    pub const DEVICE_SELECTIVE: Self = Self { tokens: 4_200, ..Self::DEVICE };
    /// For the devices whose window is smaller.
    pub const DEVICE_SMALL: Self = Self { tokens: 2_200, history: 400, part: 1_500 };
    /// The character limits are reached long before this one.
    pub const CLOUD: Self = Self { tokens: 200_000, history: 16_000, part: 60_000 };
    /// About 30,000 characters, which every chat site's editor takes.
    pub const TAB: Self = Self { tokens: 7_500, history: 2_000, part: 6_000 };

    pub fn of(provider: Option<Provider>) -> Self {
        match provider {
            Some(Provider::Tab) => Self::TAB,
            Some(provider) if !provider.is_on_device() => Self::CLOUD,
            _ => Self::DEVICE,
        }
    }
}
