//! [`HybridAIClient`]: tries the engines that the mode allows, in order, and keeps the status.

mod attempts;
mod call;
mod pacer;
mod plain_schema;
mod status;
mod validate;

pub use call::{Answer, Call, Draft, InvokeError, Message, Progress, Route};
pub use privacy::Ledger;
pub use status::Abilities;
pub use validate::{Validator, validate};

use crate::Clock;
use crate::engines::{Engine, Locality};
use attempts::EngineCall;
use futures::future::{AbortRegistration, Abortable};
use pacer::Pacer;
use privacy::Gate;
use protocol::{Labelled, Mode, ModelError, ModelErrorKind, ModelProfile, Provider, RouteError, Settings, Status};
use std::cell::RefCell;
use std::rc::Rc;

pub struct HybridAIClient<L, T> {
    /// In their usual order of preference within a locality.
    engines: Vec<Box<dyn Engine>>,
    /// What the last probe of each engine found, in the same order.
    probed: RefCell<Vec<Option<Result<ModelProfile, ModelError>>>>,
    gate: Gate<L>,
    pacer: Pacer,
    validator: Validator,
    clock: T,
    settings: RefCell<Rc<Settings>>,
    status: RefCell<Status>,
    on_status: Box<dyn Fn(&Status)>,
}

impl<L: Ledger, T: Clock> HybridAIClient<L, T> {
    /// `on_status` is told of every change of [`status`](Self::status).
    pub fn new(
        engines: Vec<Box<dyn Engine>>,
        ledger: L,
        clock: T,
        validator: Validator,
        on_status: impl Fn(&Status) + 'static,
    ) -> Self {
        Self {
            probed: RefCell::new(vec![None; engines.len()]),
            engines,
            gate: Gate(ledger),
            pacer: Pacer::default(),
            validator,
            clock,
            settings: RefCell::default(),
            status: RefCell::default(),
            on_status: Box::new(on_status),
        }
    }

    /// Makes the call on the first engine that can answer it. `cancel`, or dropping the future, aborts the request.
    pub async fn invoke(
        &self,
        call: &Call,
        progress: &dyn Fn(Progress<'_>),
        cancel: Option<AbortRegistration>,
    ) -> Result<Answer, InvokeError> {
        match cancel {
            Some(cancel) => {
                Abortable::new(self.route(call, progress), cancel).await.unwrap_or(Err(InvokeError::Cancelled))
            }
            None => self.route(call, progress).await,
        }
    }

    async fn route(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        let mode = self.settings().mode;
        let escalated = call.escalate && mode == Mode::PreferOnDevice && call.route == Route::Auto;
        let engines = self.engines_for(&call.route, if escalated { Mode::PreferInCloud } else { mode });
        let sources = call.sources();
        let mut failures: Vec<RouteError> = Vec::new();
        for (position, &engine) in engines.iter().enumerate() {
            let (provider, is_on_device) = (engine.provider(), engine.locality() == Locality::Device);
            let moved = self.fallback_reason(&failures, engine).or_else(|| escalated.then(|| self.stuck(&sources)));
            let begin = || {
                // Whatever leaves the device shows on the status chip, even a quiet call.
                if !call.is_quiet || !is_on_device {
                    let site = if let Route::Tab(site) = &call.route { Some(site.clone()) } else { None };
                    self.update(|status| {
                        (status.provider, status.site, status.reason) = (Some(provider), site, moved.clone())
                    });
                }
                progress(Progress::Attempt(provider));
            };
            let is_last = engines[position + 1..].iter().all(|later| !self.is_usable(*later, &call.route, &sources));
            let reason = moved.as_ref().map(|moved| moved.failure.kind);
            let started = self.clock.now();
            match self.ask(&EngineCall { engine, call, reason, is_last, begin: &begin, progress }).await {
                Ok((completion, draft)) => {
                    return Ok(Answer {
                        content: Labelled::new(completion.text, sources),
                        provider,
                        usage: completion.usage,
                        ms: u32::try_from(self.clock.now().saturating_sub(started)).unwrap_or(u32::MAX),
                        model_version: completion.model_version,
                        draft,
                        moved,
                    });
                }
                Err(failure) => {
                    let failure = RouteError { provider, failure };
                    if !call.is_quiet && !is_setup_error(failure.failure.kind) {
                        self.update(|status| status.last_error = Some(failure.clone()));
                    }
                    failures.push(failure);
                }
            }
        }
        if !call.is_quiet {
            self.predict_provider();
        }
        failures.extend(engines.is_empty().then(|| absent(&call.route)));
        // With a local server chosen, the lack of Nano is not worth reporting.
        if failures.iter().any(|route| route.provider == Provider::Local) {
            failures.retain(|route| route.provider != Provider::Nano || !is_setup_error(route.failure.kind));
        }
        Err(InvokeError::Failed(failures))
    }

    /// The engines that a call on `route` tries, in order.
    fn engines_for(&self, route: &Route, mode: Mode) -> Vec<&dyn Engine> {
        let settings = self.settings();
        let localities: &[Locality] = match (route, mode) {
            (Route::Device, _) | (_, Mode::OnlyOnDevice) => &[Locality::Device],
            (_, Mode::OnlyInCloud) => &[Locality::Remote],
            (_, Mode::PreferOnDevice) => &[Locality::Device, Locality::Remote],
            (_, Mode::PreferInCloud) => &[Locality::Remote, Locality::Device],
        };
        let mut engines: Vec<&dyn Engine> = self.engines.iter().map(Box::as_ref).collect();
        if let Some(named) = route.provider() {
            engines.retain(|engine| engine.provider() == named);
            return engines;
        }
        let rank = |engine: &&dyn Engine| localities.iter().position(|locality| *locality == engine.locality());
        engines.retain(|engine| engine.provider().is_offered(&settings) && rank(engine).is_some());
        engines.sort_by_key(|engine| (rank(engine), !(settings.local_first && engine.provider() == Provider::Local)));
        engines
    }

    /// A local model that serves where there is no Nano is the first choice, and no fallback.
    fn fallback_reason(&self, failures: &[RouteError], to: &dyn Engine) -> Option<RouteError> {
        let is_news = |route: &&RouteError| !is_setup_error(route.failure.kind);
        let fallback =
            failures.last().filter(|route| to.provider() != Provider::Local || route.provider != Provider::Nano);
        failures.iter().rfind(is_news).or(fallback).cloned()
    }

    fn stuck(&self, sources: &protocol::Sources) -> RouteError {
        let provider = self.providers(&Route::Device, sources).first().copied().unwrap_or(Provider::Nano);
        RouteError { provider, failure: ModelErrorKind::NanoStuck.into() }
    }

    fn settings(&self) -> Rc<Settings> {
        Rc::clone(&self.settings.borrow())
    }
}

/// The failure of a route for which this client has no engine.
fn absent(route: &Route) -> RouteError {
    let provider = route.provider().unwrap_or(Provider::Nano);
    RouteError { provider, failure: provider.absence().into() }
}

/// A route that is not set up is a reason to use another, but it is not an error.
fn is_setup_error(kind: ModelErrorKind) -> bool {
    use ModelErrorKind::*;
    matches!(kind, NanoUnavailable | NanoNotDownloaded | NanoDownloading | LocalOff | NoKey | KeptOnDevice)
}
