//! [`HybridAIClient`]: tries the routes that the mode allows, in order, and keeps the status.

mod call;
mod cloud;
mod device;
mod validate;

pub use call::{Answer, Call, Draft, Message, NoAnswer, Progress};
pub use cloud::Cloud;

use crate::Clock;
use crate::gemini::Endpoint;
use crate::nano::{Needs, OnDevice};
use device::Device;
use futures::future::{AbortRegistration, Abortable};
use privacy::{Gate, Ledger, SiteRules};
use protocol::{Availability, Failure, FailureKind, Labelled, Mode, Provider, RouteFailure, Settings, Sources, Status};
use std::cell::RefCell;
use std::rc::Rc;

pub struct HybridAIClient<N: OnDevice, C, L, T> {
    device: Device<N>,
    cloud: C,
    gate: Gate<L>,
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
    pub fn new(nano: N, cloud: C, ledger: L, clock: T, on_status: impl Fn(&Status) + 'static) -> Self {
        Self {
            device: Device::new(nano),
            cloud,
            gate: Gate(ledger),
            clock,
            settings: RefCell::default(),
            status: RefCell::default(),
            on_status: Box::new(on_status),
        }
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
        let escalated = call.escalate && mode == Mode::PreferOnDevice;
        let routes = routes(if escalated { Mode::PreferInCloud } else { mode });
        let mut failures: Vec<RouteFailure> = Vec::new();
        for (position, &provider) in routes.iter().enumerate() {
            let stuck = RouteFailure { provider: Provider::Nano, failure: FailureKind::NanoStuck.into() };
            let moved = failures.last().cloned().or(escalated.then_some(stuck));
            let begin = || {
                self.update(|status| (status.provider, status.reason) = (Some(provider), moved.clone()));
                progress(Progress::Attempt(provider));
            };
            let started = self.clock.now();
            let result = match provider {
                Provider::Nano => {
                    let is_last_hope = position + 1 == routes.len() || !self.abilities(&call.sources()).await.cloud;
                    self.ask_nano(call, is_last_hope, &begin, progress).await
                }
                Provider::Cloud => {
                    self.ask_cloud(call, moved.as_ref().map(|moved| moved.failure.kind), &begin, progress).await
                }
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
                    if !is_about_set_up(failure.failure.kind) {
                        self.update(|status| status.last_error = Some(failure.clone()));
                    }
                    failures.push(failure);
                }
            }
        }
        self.predict_provider();
        Err(NoAnswer::Failed(failures))
    }

    /// Sets the status to the route that a plain call would take now.
    fn predict_provider(&self) {
        let settings = self.settings();
        let availability = self.status().nano.availability;
        let obstacle = |provider| match provider {
            Provider::Nano => device::obstacle(availability).map(Failure::from),
            Provider::Cloud => Endpoint::of(&settings).err(),
        };
        let routes = routes(settings.mode);
        let provider = routes.iter().copied().find(|provider| obstacle(*provider).is_none());
        let reason = obstacle(routes[0]).map(|failure| RouteFailure { provider: routes[0], failure });
        self.update(|status| (status.provider, status.reason) = (provider, reason));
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

fn routes(mode: Mode) -> &'static [Provider] {
    match mode {
        Mode::PreferOnDevice => &[Provider::Nano, Provider::Cloud],
        Mode::OnlyOnDevice => &[Provider::Nano],
        Mode::PreferInCloud => &[Provider::Cloud, Provider::Nano],
        Mode::OnlyInCloud => &[Provider::Cloud],
    }
}

/// A route that is not set up is a reason to use another, but it is not an error.
fn is_about_set_up(kind: FailureKind) -> bool {
    use FailureKind::*;
    matches!(kind, NanoUnavailable | NanoNotDownloaded | NanoDownloading | NoKey | KeptOnDevice)
}
