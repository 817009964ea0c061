//! The models of one user: Gemini, and Nano and chat tabs through their relay, all behind [`HybridAIClient`].

use super::relay::{NANO, Prompt, Relay};
use super::upstream::{SystemClock, Upstream};
use assistant::Models;
use hybrid_client::engines::{Attempt, CloudEngine, Engine, Input, Locality, Pending, as_one_message, in_words};
use hybrid_client::{Answer, Call, HybridAIClient, InvokeError, Ledger, Progress, Route, Validator};
use privacy::Calls;
use protocol::bridge::{Completion, Payload};
use protocol::{
    Availability, Choice, LedgerEntry, Mode, ModelError, ModelProfile, NanoStatus, Provider, RouteError, RunId,
    Settings, Sources, Status, Usage,
};
use std::rc::Rc;

pub struct ModelRouter {
    pub upstream: Upstream,
    pub relay: Rc<Relay>,
    client: HybridAIClient<CallLog, SystemClock>,
}

impl ModelRouter {
    pub fn new(upstream: Upstream) -> Self {
        let relay = Rc::new(Relay::default());
        let engines: Vec<Box<dyn Engine>> = vec![
            Box::new(Relayed { relay: Rc::clone(&relay), provider: Provider::Nano }),
            Box::new(CloudEngine { cloud: upstream.clone(), clock: SystemClock }),
            Box::new(Relayed { relay: Rc::clone(&relay), provider: Provider::Tab }),
        ];
        let validator: Validator = |schema, value| Box::pin(async move { hybrid_client::validate(schema, value) });
        let client = HybridAIClient::new(engines, CallLog, SystemClock, validator, |_| {});
        // A user's browser takes `auto` only where the server has no key.
        let mode = if upstream.check_key().is_ok() { Mode::OnlyInCloud } else { Mode::PreferOnDevice };
        client.configure(Rc::new(Settings { mode, ..upstream.settings().clone() }));
        Self { upstream, relay, client }
    }

    /// Who would take a call on `route`, or why it would fail without reaching a model.
    pub fn check(&self, route: &Route) -> Result<Provider, RouteError> {
        let is_relayed = self.upstream.check_key().is_err() && self.relay.offers(NANO);
        let (provider, checked) = match route {
            Route::Tab(_) => (Provider::Tab, self.relay.check(&model_of(route))),
            Route::Only(Provider::Nano) | Route::Device => (Provider::Nano, self.relay.check(NANO)),
            Route::Auto if is_relayed => (Provider::Nano, Ok(())),
            Route::Auto | Route::Only(Provider::Cloud) => (Provider::Cloud, self.upstream.check_key()),
            Route::Only(provider) => (*provider, Err(provider.absence().into())),
        };
        checked.map(|()| provider).map_err(|failure| RouteError { provider, failure })
    }

    pub fn status(&self) -> Status {
        let availability = if self.relay.offers(NANO) { Availability::Available } else { Availability::Unavailable };
        let checked = self.check(&Route::Auto);
        let nano = NanoStatus { availability, progress: None };
        Status { provider: checked.clone().ok(), nano, reason: checked.err(), ..Status::default() }
    }
}

impl Models for ModelRouter {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        self.check(&call.route).map_err(|failure| InvokeError::Failed(vec![failure]))?;
        self.client.invoke(call, progress, None).await
    }

    async fn providers(&self, route: &Route, _: &Sources) -> Vec<Provider> {
        // Titles and summaries go only to a Nano that has been announced.
        self.check(route)
            .into_iter()
            .filter(|provider| *provider != Provider::Nano || self.relay.offers(NANO))
            .collect()
    }
}

/// Nano or the chat tabs of the user's browser.
struct Relayed {
    relay: Rc<Relay>,
    provider: Provider,
}

impl Engine for Relayed {
    fn provider(&self) -> Provider {
        self.provider
    }

    fn locality(&self) -> Locality {
        if self.provider.is_on_device() { Locality::Device } else { Locality::Remote }
    }

    fn recipient(&self, _: &Settings, route: &Route) -> Result<String, ModelError> {
        let model = model_of(route);
        self.relay.check(&model).map(|()| model)
    }

    fn probe<'a>(&'a self, _: &'a Settings) -> Pending<'a, ModelProfile> {
        Box::pin(async { Ok(ModelProfile::default()) })
    }

    fn prepare(&self, payload: Payload) -> Result<Payload, ModelError> {
        if self.provider == Provider::Tab {
            return as_one_message(payload);
        }
        let turns = payload.turns();
        let prompt = in_words(payload.system.as_deref(), &turns, payload.schema.as_ref());
        Ok(Payload { prompt, images: turns.into_iter().flat_map(|turn| turn.images).collect(), ..Payload::default() })
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion> {
        Box::pin(async move {
            let Payload { prompt: text, images, .. } = input.into_payload()?;
            let prompt = Prompt { model: model_of(&attempt.call.route), text, images, sources: attempt.call.sources() };
            (attempt.begin)();
            Ok(Completion { text: self.relay.ask(prompt, &attempt.redrawn()).await?, ..Completion::default() })
        })
    }
}

/// The relay's name for a route's model.
fn model_of(route: &Route) -> String {
    if let Route::Tab(site) = route { Choice::Tab(site.clone()).to_string() } else { NANO.to_owned() }
}

/// The server's ledger is its log, without the text: all that it sends has left a device, and was recorded there.
struct CallLog;

impl Ledger for CallLog {
    type Receipt = String;

    async fn write(&self, entry: LedgerEntry) -> Result<String, String> {
        tracing::debug!(recipient = entry.recipient, purpose = <&str>::from(entry.purpose), "model call");
        Ok(entry.recipient)
    }

    async fn complete(&self, recipient: String, usage: Usage) {
        tracing::debug!(recipient, usage.input_tokens, usage.output_tokens, "model reply");
    }

    /// The server has rate limits of its own in place of the caps.
    async fn calls(&self, _: Option<&RunId>) -> Calls {
        Calls::default()
    }
}
