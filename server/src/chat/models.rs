//! The models of one user: Gemini through [`HybridAIClient`], and Nano and chat tabs through their relay.

use super::relay::{NANO, Prompt, Relay};
use super::upstream::{SystemClock, Upstream};
use crate::state::now;
use assistant::Models;
use hybrid_client::nano::{Constraint, Instance, NanoError, Needs, OnDevice};
use hybrid_client::{Answer, Call, HybridAIClient, Ledger, NoAnswer, Progress, Route, Validator, in_words};
use privacy::Calls;
use protocol::bridge::Turn;
use protocol::{
    Availability, Choice, Failure, FailureKind, Labelled, LedgerEntry, NanoStatus, Provider, RouteFailure, RunId,
    Sources, Status, Usage,
};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Switchboard {
    pub upstream: Upstream,
    pub relay: Relay,
    client: HybridAIClient<NoDevice, Upstream, NoLedger, SystemClock>,
}

impl Switchboard {
    pub fn new(upstream: Upstream) -> Self {
        let validator: Validator = |schema, value| Box::pin(async move { hybrid_client::validate(schema, value) });
        let client = HybridAIClient::new(NoDevice, upstream.clone(), NoLedger, SystemClock, validator, |_| {});
        client.configure(Rc::new(upstream.settings().clone()));
        Self { upstream, relay: Relay::default(), client }
    }

    /// Says why a call on `route` would fail without reaching a model.
    pub fn check(&self, route: &Route) -> Result<(), RouteFailure> {
        let (provider, checked) = match self.relayed(route) {
            Some((provider, model)) => (provider, self.relay.check(&model)),
            None => (Provider::Cloud, self.upstream.check_key()),
        };
        checked.map_err(|failure| RouteFailure { provider, failure })
    }

    pub fn status(&self) -> Status {
        let availability = if self.relay.offers(NANO) { Availability::Available } else { Availability::Unavailable };
        let reason = self.check(&Route::Auto).err();
        let provider = self.relayed(&Route::Auto).map_or(Provider::Cloud, |(provider, _)| provider);
        let nano = NanoStatus { availability, progress: None };
        Status { provider: reason.is_none().then_some(provider), nano, reason, ..Status::default() }
    }

    /// The relay's name for the route's model, unless that is Gemini. With no key, `auto` is Nano if that is offered.
    fn relayed(&self, route: &Route) -> Option<(Provider, String)> {
        match route {
            Route::Cloud => None,
            Route::Auto if self.upstream.check_key().is_ok() || !self.relay.offers(NANO) => None,
            Route::Auto | Route::Nano => Some((Provider::Nano, NANO.to_owned())),
            Route::Tab(site) => Some((Provider::Tab, Choice::Tab(site.clone()).to_string())),
        }
    }

    async fn ask_relay(
        &self,
        provider: Provider,
        model: String,
        call: &Call,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Answer, Failure> {
        let far = call.cloud_draft.as_ref().filter(|_| provider == Provider::Tab);
        let draft = far.or(call.drafts.first()).ok_or(FailureKind::BadRequest)?;
        let turns: Vec<Turn> = draft.messages.iter().map(|message| message.value.clone()).collect();
        let images: Vec<_> = turns.iter().flat_map(|turn| turn.images.clone()).collect();
        if provider == Provider::Tab && !images.is_empty() {
            return Err(FailureKind::SiteTakesNoImages.into());
        }
        let mut sources = Sources::default();
        draft.messages.iter().for_each(|message| sources.absorb(&message.sources));
        let text = in_words(call.system.as_deref(), &turns, draft.schema.as_ref());

        let shown = RefCell::new(String::new());
        let show = |text: &str| {
            let before = shown.replace(text.to_owned());
            // A site draws its answer again as it grows, and the start may then change.
            let added = text.strip_prefix(&before).unwrap_or_else(|| {
                progress(Progress::Attempt(provider));
                text
            });
            if call.stream && !added.is_empty() {
                progress(Progress::Chunk(added));
            }
        };
        progress(Progress::Attempt(provider));
        let started = now();
        let text = self.relay.ask(Prompt { model, text, images, sources: sources.clone() }, &show).await?;
        Ok(Answer {
            content: Labelled::new(text, sources),
            provider,
            usage: Usage::default(),
            ms: u32::try_from(now().saturating_sub(started)).unwrap_or(u32::MAX),
            model_version: None,
            draft: far.is_none().then_some(0),
            moved: None,
        })
    }
}

impl Models for Switchboard {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, NoAnswer> {
        self.check(&call.route).map_err(|failure| NoAnswer::Failed(vec![failure]))?;
        let Some((provider, model)) = self.relayed(&call.route) else {
            return self.client.invoke(call, progress, None).await;
        };
        let answer = self.ask_relay(provider, model, call, progress).await;
        answer.map_err(|failure| NoAnswer::Failed(vec![RouteFailure { provider, failure }]))
    }

    async fn providers(&self, route: &Route, _: &Sources) -> Vec<Provider> {
        let provider = match self.relayed(route) {
            // Titles and summaries go only to a Nano that has been announced.
            Some((provider, model)) => (provider == Provider::Tab || self.relay.offers(&model)).then_some(provider),
            None => self.upstream.check_key().is_ok().then_some(Provider::Cloud),
        };
        Vec::from_iter(provider)
    }
}

/// The server has no Nano of its own.
struct NoDevice;

enum NoInstance {}

impl OnDevice for NoDevice {
    type Instance = NoInstance;

    async fn availability(&self, _: &Needs) -> Availability {
        Availability::Unavailable
    }

    async fn create(&self, _: Option<&str>, _: &Needs, _: &dyn Fn(f64)) -> Result<NoInstance, NanoError> {
        Err(NanoError { name: "NotAllowedError".to_owned(), message: "the server has no Nano".to_owned() })
    }
}

impl Instance for NoInstance {
    async fn fork(&self) -> Result<Self, NanoError> {
        match *self {}
    }

    fn window(&self) -> u32 {
        match *self {}
    }

    fn used(&self) -> u32 {
        match *self {}
    }

    async fn measure(&self, _: &[Turn], _: Option<&Constraint>) -> Result<u32, NanoError> {
        match *self {}
    }

    async fn prompt(&self, _: &[Turn], _: Option<&Constraint>, _: Option<&dyn Fn(&str)>) -> Result<String, NanoError> {
        match *self {}
    }
}

/// The ledger tells what left a device. All that the server sends has left one already.
struct NoLedger;

impl Ledger for NoLedger {
    type Receipt = ();

    async fn write(&self, _: LedgerEntry) -> Result<(), String> {
        Ok(())
    }

    async fn complete(&self, (): (), _: Usage) {}

    async fn calls(&self, _: Option<&RunId>) -> Calls {
        Calls::default()
    }
}
