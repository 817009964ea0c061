//! What the engines can do just now, and the status that the chip shows.

use super::{HybridAIClient, Route};
use crate::Clock;
use crate::engines::{Engine, Locality};
use crate::gemini::Endpoint;
use privacy::{Ledger, SiteRules};
use protocol::{
    Availability, LocalServer, Mode, ModelError, ModelErrorKind, ModelProfile, Provider, RouteError, Settings, Sources,
    Status,
};
use std::rc::Rc;

/// What can be asked of the models just now, so that a caller offers only what will work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    /// A plain call goes to a model on the device first.
    pub device_first: bool,
    pub cloud: bool,
    pub images: bool,
}

impl<L: Ledger, T: Clock> HybridAIClient<L, T> {
    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Applies new settings, also to the remaining attempts of calls under way. Gives whether a [`probe`](Self::probe)
    /// is due, because they name another local model.
    pub fn configure(&self, settings: Rc<Settings>) -> bool {
        let old = self.settings.replace(Rc::clone(&settings));
        let is_probe_due = (&old.local_endpoint, &old.local_model) != (&settings.local_endpoint, &settings.local_model);
        let choice = |of: &Settings| (of.mode, of.local_first, of.model.clone(), Endpoint::of(of));
        if is_probe_due || choice(&old) != choice(&settings) {
            self.update(|status| status.last_error = None);
            self.predict_provider();
        }
        if Endpoint::of(&old) != Endpoint::of(&settings) {
            self.pacer.clear();
        }
        if settings.mode == Mode::OnlyInCloud {
            self.engines.iter().for_each(|engine| engine.release());
        }
        is_probe_due
    }

    /// Asks every engine again, since a model can come and go. Gives Nano's availability.
    pub async fn probe(&self) -> Availability {
        futures::future::join_all(self.engines.iter().map(|engine| self.probe_engine(engine.as_ref()))).await;
        if self.status().provider.is_none() {
            self.predict_provider();
        }
        self.status().nano.availability
    }

    /// Puts the servers that were found on this machine into the status, for set-up to offer.
    pub fn offer_local(&self, found: Vec<LocalServer>) {
        self.update(|status| status.local.found = Some(found));
    }

    /// Downloads Nano, or follows a download that Chrome has begun, reporting progress in the status.
    pub async fn download(&self) {
        let nano = self.engines_for(&Route::Only(Provider::Nano), Mode::OnlyOnDevice).pop();
        let Some(nano) = nano.filter(|_| self.status().nano.progress.is_none()) else { return };
        let report = |share: f64| {
            self.note_probe(nano, &Err(ModelErrorKind::NanoDownloading.into()));
            self.update(|status| status.nano.progress = Some(share.clamp(0.0, 1.0)));
        };
        report(0.0);
        let error = nano.download(&report).await.err();
        self.update(|status| {
            status.nano.progress = None;
            status.last_error = error.map(|failure| RouteError { provider: Provider::Nano, failure });
        });
        self.probe().await;
    }

    /// What a call with text from `sources` could use.
    pub fn abilities(&self, sources: &Sources) -> Abilities {
        let mut usable = self.engines_for(&Route::Auto, self.settings().mode);
        usable.retain(|engine| self.is_usable(*engine, &Route::Auto, sources));
        // Offering screenshots because the cloud could read them would move a run off the device for no good reason.
        let takes_images = |first: &&dyn Engine| {
            self.last_probe(*first)
                .map_or(first.locality() == Locality::Remote, |found| found.is_ok_and(|it| it.images))
        };
        Abilities {
            device_first: usable.first().is_some_and(|first| first.locality() == Locality::Device),
            cloud: usable.iter().any(|engine| engine.locality() == Locality::Remote),
            images: usable.first().is_some_and(takes_images),
        }
    }

    /// The providers that could take a call on `route` just now, in the order they would be tried.
    pub fn providers(&self, route: &Route, sources: &Sources) -> Vec<Provider> {
        let engines = self.engines_for(route, self.settings().mode).into_iter();
        // A chat site that is named says itself why it cannot answer.
        let usable = engines.filter(|engine| matches!(route, Route::Tab(_)) || self.is_usable(*engine, route, sources));
        usable.map(Engine::provider).collect()
    }

    pub(super) fn is_usable(&self, engine: &dyn Engine, route: &Route, sources: &Sources) -> bool {
        let settings = self.settings();
        let may_leave = || {
            settings.mode != Mode::OnlyOnDevice && SiteRules::new(&settings.site_rules).first_kept(sources).is_none()
        };
        self.obstacle(engine, route).is_none() && (engine.locality() == Locality::Device || may_leave())
    }

    pub(super) async fn probe_engine(&self, engine: &dyn Engine) -> Result<ModelProfile, ModelError> {
        let settings = self.settings();
        let found = match engine.recipient(&settings, &Route::Auto) {
            Ok(_) => engine.probe(&settings).await,
            Err(failure) => Err(failure),
        };
        self.note_probe(engine, &found);
        found
    }

    fn note_probe(&self, engine: &dyn Engine, found: &Result<ModelProfile, ModelError>) {
        let before = self.probed.borrow_mut()[self.index_of(engine)].replace(found.clone());
        let failure = found.as_ref().err();
        self.update(|status| match engine.provider() {
            Provider::Nano => {
                status.nano.availability = Availability::with_obstacle(failure.map(|failure| failure.kind))
            }
            Provider::Local => {
                status.local.model = found.clone().ok();
                status.local.failure = failure.filter(|failure| failure.kind != ModelErrorKind::LocalOff).cloned();
            }
            _ => {}
        });
        let kind = |found: &Result<_, ModelError>| found.as_ref().err().map(|failure| failure.kind);
        if engine.locality() == Locality::Device && before.as_ref().map(kind) != Some(kind(found)) {
            self.predict_provider();
        }
    }

    fn index_of(&self, engine: &dyn Engine) -> usize {
        self.engines.iter().position(|held| held.provider() == engine.provider()).expect("the engine is the client's")
    }

    fn last_probe(&self, engine: &dyn Engine) -> Option<Result<ModelProfile, ModelError>> {
        self.probed.borrow()[self.index_of(engine)].clone()
    }

    /// Why `engine` could not take a call, by the settings and the last probe.
    fn obstacle(&self, engine: &dyn Engine, route: &Route) -> Option<ModelError> {
        let unprobed = || Err(engine.provider().absence().into());
        let probed = || self.last_probe(engine).unwrap_or_else(unprobed).err();
        let set_up = engine.recipient(&self.settings(), route).err();
        set_up.or_else(|| if engine.locality() == Locality::Device { probed() } else { None })
    }

    /// Sets the status to the engine that a plain call would take now.
    pub(super) fn predict_provider(&self) {
        let (mut passed, mut chosen) = (Vec::new(), None);
        for engine in self.engines_for(&Route::Auto, self.settings().mode) {
            match self.obstacle(engine, &Route::Auto) {
                Some(failure) => passed.push(RouteError { provider: engine.provider(), failure }),
                None => {
                    chosen = Some(engine);
                    break;
                }
            }
        }
        let local = passed.iter().find(|route| route.provider == Provider::Local);
        let reason = chosen.map_or_else(|| local.or(passed.first()).cloned(), |to| self.fallback_reason(&passed, to));
        self.update(|status| {
            (status.provider, status.site, status.reason) = (chosen.map(Engine::provider), None, reason)
        });
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Status)) {
        let mut status = self.status();
        change(&mut status);
        if self.status.replace(status.clone()) != status {
            (self.on_status)(&status);
        }
    }
}
