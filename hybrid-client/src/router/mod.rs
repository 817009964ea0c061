//! [`HybridAIClient`]: tries the routes that the mode allows, in order, and keeps the status.

mod call;
mod cloud;
mod device;
mod tab;
mod validate;

pub use call::{Answer, Call, Draft, Message, NoAnswer, Progress, Route};
pub use cloud::Cloud;
pub use privacy::Ledger;
pub use tab::{ChatTabs, errand_key, in_words};
pub use validate::{Validator, validate};

use crate::Clock;
use crate::gemini::Endpoint;
use crate::nano::{Needs, OnDevice};
use device::Device;
use futures::future::{AbortRegistration, Abortable};
use privacy::{Gate, SiteRules};
use protocol::{Availability, Failure, FailureKind, Labelled, Mode, Provider, RouteFailure, Settings, Sources, Status};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub struct HybridAIClient<N: OnDevice, C, L, T> {
    device: Device<N>,
    cloud: C,
    tabs: OnceCell<Rc<dyn ChatTabs>>,
    gate: Gate<L>,
    validator: Validator,
    clock: T,
    settings: RefCell<Rc<Settings>>,
    status: RefCell<Status>,
    on_status: Box<dyn Fn(&Status)>,
}

/// What can be asked of the models just now, so that a caller offers only what will work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    pub nano: bool,
    pub cloud: bool,
    pub images: bool,
}

impl<N: OnDevice, C: Cloud, L: Ledger, T: Clock> HybridAIClient<N, C, L, T> {
    /// `on_status` is told of every change of [`status`](Self::status).
    pub fn new(
        nano: N,
        cloud: C,
        ledger: L,
        clock: T,
        validator: Validator,
        on_status: impl Fn(&Status) + 'static,
    ) -> Self {
        Self {
            device: Device::new(nano),
            cloud,
            tabs: OnceCell::new(),
            gate: Gate(ledger),
            validator,
            clock,
            settings: RefCell::default(),
            status: RefCell::default(),
            on_status: Box::new(on_status),
        }
    }

    /// Until this is called, every chat site counts as turned off.
    pub fn attach_tabs(&self, tabs: Rc<dyn ChatTabs>) {
        self.tabs.get_or_init(|| tabs);
    }

    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Applies new settings, also to the remaining attempts of calls under way.
    pub fn configure(&self, settings: Rc<Settings>) {
        let old = self.settings.replace(Rc::clone(&settings));
        if (old.mode, &old.model, Endpoint::of(&old)) != (settings.mode, &settings.model, Endpoint::of(&settings)) {
            self.update(|status| status.last_error = None);
            self.predict_provider();
        }
        if settings.mode == Mode::OnlyInCloud {
            self.device.cool();
        }
    }

    /// Asks Chrome about Nano again. Its answer changes over time.
    pub async fn probe(&self) -> Availability {
        let availability = self.device.availability(&self.clock, &Needs::default()).await;
        let before = self.status();
        if before.nano.availability != availability || before.provider.is_none() {
            self.update(|status| status.nano.availability = availability);
            self.predict_provider();
        }
        availability
    }

    /// Downloads Nano, or follows a download that Chrome has begun, reporting progress in the status.
    pub async fn download(&self) {
        if self.status().nano.progress.is_some() {
            return;
        }
        let report = |share: f64| {
            self.update(|status| {
                status.nano.availability = Availability::Downloading;
                status.nano.progress = Some(share.clamp(0.0, 1.0));
            });
        };
        report(0.0);
        self.predict_provider();
        let error = self.device.download(&report).await.err();
        self.update(|status| {
            status.nano.progress = None;
            status.last_error = error.map(|failure| RouteFailure { provider: Provider::Nano, failure });
        });
        self.probe().await;
    }

    /// What a call with text from `sources` could use.
    pub async fn abilities(&self, sources: &Sources) -> Abilities {
        let settings = self.settings();
        let cloud = settings.mode != Mode::OnlyOnDevice
            && Endpoint::of(&settings).is_ok()
            && SiteRules::new(&settings.site_rules).first_kept(sources).is_none();
        let nano = settings.mode != Mode::OnlyInCloud && self.status().nano.availability == Availability::Available;
        // Offering screenshots because the cloud could read them would move a run off the device for no good reason.
        let nano_goes_first = nano && !(cloud && settings.mode == Mode::PreferInCloud);
        let images = if nano_goes_first { self.device.takes_images(&self.clock).await } else { cloud };
        Abilities { nano, cloud, images }
    }

    /// The providers that could take a call on `route` just now, in the order they would be tried.
    pub async fn providers(&self, route: &Route, sources: &Sources) -> Vec<Provider> {
        let cloud = self.abilities(sources).await.cloud;
        let is_usable = |provider: &Provider| match provider {
            Provider::Nano => self.status().nano.availability == Availability::Available,
            Provider::Cloud => cloud,
            Provider::Tab => true,
        };
        routes(route, self.settings().mode).iter().copied().filter(is_usable).collect()
    }

    /// Makes the call on the first route that can answer it. `cancel`, or dropping the future, aborts the request.
    pub async fn invoke(
        &self,
        call: &Call,
        progress: &dyn Fn(Progress<'_>),
        cancel: Option<AbortRegistration>,
    ) -> Result<Answer, NoAnswer> {
        match cancel {
            Some(cancel) => {
                Abortable::new(self.route(call, progress), cancel).await.unwrap_or(Err(NoAnswer::Cancelled))
            }
            None => self.route(call, progress).await,
        }
    }

    async fn route(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, NoAnswer> {
        let mode = self.settings().mode;
        let escalated = call.escalate && mode == Mode::PreferOnDevice && call.route == Route::Auto;
        let routes = routes(&call.route, if escalated { Mode::PreferInCloud } else { mode });
        let mut failures: Vec<RouteFailure> = Vec::new();
        for (position, &provider) in routes.iter().enumerate() {
            let stuck = RouteFailure { provider: Provider::Nano, failure: FailureKind::NanoStuck.into() };
            let moved = failures.last().cloned().or(escalated.then_some(stuck));
            let begin = || {
                // Whatever leaves the device shows on the chip, even a quiet call.
                if !call.is_quiet || provider != Provider::Nano {
                    let site = if let Route::Tab(site) = &call.route { Some(site.clone()) } else { None };
                    self.update(|status| {
                        (status.provider, status.site, status.reason) = (Some(provider), site, moved.clone())
                    });
                }
                progress(Progress::Attempt(provider));
            };
            let started = self.clock.now();
            let result = match &call.route {
                Route::Tab(site) => self.ask_tab(site, call, &begin, progress).await,
                _ if provider == Provider::Nano => {
                    let is_last_hope = position + 1 == routes.len() || !self.abilities(&call.sources()).await.cloud;
                    self.ask_nano(call, is_last_hope, &begin, progress).await
                }
                _ => self.ask_cloud(call, moved.as_ref().map(|moved| moved.failure.kind), &begin, progress).await,
            };
            match result {
                Ok((completion, draft)) => {
                    return Ok(Answer {
                        content: Labelled::new(completion.text, call.sources()),
                        provider,
                        usage: completion.usage,
                        ms: u32::try_from(self.clock.now().saturating_sub(started)).unwrap_or(u32::MAX),
                        model_version: completion.model_version,
                        draft,
                        moved,
                    });
                }
                Err(failure) => {
                    let failure = RouteFailure { provider, failure };
                    if !call.is_quiet && !is_about_set_up(failure.failure.kind) {
                        self.update(|status| status.last_error = Some(failure.clone()));
                    }
                    failures.push(failure);
                }
            }
        }
        if !call.is_quiet {
            self.predict_provider();
        }
        Err(NoAnswer::Failed(failures))
    }

    /// Sets the status to the route that a plain call would take now.
    fn predict_provider(&self) {
        let settings = self.settings();
        let availability = self.status().nano.availability;
        let obstacle = |provider| match provider {
            Provider::Nano => device::obstacle(availability).map(Failure::from),
            Provider::Cloud | Provider::Tab => Endpoint::of(&settings).err(),
        };
        let routes = routes(&Route::Auto, settings.mode);
        let provider = routes.iter().copied().find(|provider| obstacle(*provider).is_none());
        let reason = obstacle(routes[0]).map(|failure| RouteFailure { provider: routes[0], failure });
        self.update(|status| (status.provider, status.site, status.reason) = (provider, None, reason));
    }

    fn update(&self, change: impl FnOnce(&mut Status)) {
        let mut status = self.status();
        change(&mut status);
        if self.status.replace(status.clone()) != status {
            (self.on_status)(&status);
        }
    }

    fn settings(&self) -> Rc<Settings> {
        Rc::clone(&self.settings.borrow())
    }
}

fn routes(route: &Route, mode: Mode) -> &'static [Provider] {
    match (route, mode) {
        (Route::Tab(_), _) => &[Provider::Tab],
        (Route::Nano, _) | (Route::Auto, Mode::OnlyOnDevice) => &[Provider::Nano],
        (Route::Cloud, _) | (Route::Auto, Mode::OnlyInCloud) => &[Provider::Cloud],
        (Route::Auto, Mode::PreferOnDevice) => &[Provider::Nano, Provider::Cloud],
        (Route::Auto, Mode::PreferInCloud) => &[Provider::Cloud, Provider::Nano],
    }
}

/// A route that is not set up is a reason to use another, but it is not an error.
fn is_about_set_up(kind: FailureKind) -> bool {
    use FailureKind::*;
    matches!(kind, NanoUnavailable | NanoNotDownloaded | NanoDownloading | NoKey | KeptOnDevice)
}
