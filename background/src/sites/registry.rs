//! Knowing each site's state: the scripts that let its tabs announce themselves, and what those tabs show.

use super::Sites;
use super::link::Link;
use crate::tasks::log;
use chrome::scripts::{self, World};
use chrome::tabs::{self, Tab};
use futures::future::join_all;
use protocol::{Adapter, Event, ModelError, ModelErrorKind, SiteEvent, SiteState, SiteStatus, clip};
use serde_json::json;

/// A tab that has just announced itself has yet to draw its composer.
const SETTLE_MS: u32 = 4_000;
const MAX_TABS_PROBED: usize = 3;

impl Sites {
    fn enabled(&self) -> Vec<Adapter> {
        self.preferences.settings().chat_sites.iter().filter_map(|site| self.adapter(site).ok()).collect()
    }

    /// Has Chrome put the scripts into the pages of the sites that are on, and of no other.
    pub async fn register_scripts(&self) {
        let hosts = self.enabled().into_iter().flat_map(|adapter| adapter.hosts);
        let patterns = hosts
            .flat_map(|host| ["", "www."].map(|www| format!("https://{www}{}/*", host.trim_start_matches("www."))));
        let patterns: Vec<_> = patterns.collect();
        let mut registered = self.registered.lock().await;
        if registered.as_ref() != Some(&patterns) {
            log(scripts::register("chat-frames.js", World::Main, &patterns).await);
            log(scripts::register("chat.js", World::Isolated, &patterns).await);
            *registered = Some(patterns);
        }
    }

    /// Looks at the tabs of every site that is on.
    pub async fn check(&self) {
        let look = self.begin_look();
        let open = tabs::all().await.unwrap_or_default();
        join_all(self.enabled().iter().map(|adapter| self.check_site(adapter, &open, look))).await;
        self.announce();
    }

    async fn check_site(&self, adapter: &Adapter, open: &[Tab], look: u32) {
        let probe = async |tab: &Tab| {
            let request = json!({"op": "probe", "adapter": adapter, "wait": SETTLE_MS});
            Link::open(tab.id, adapter).await.ok()?.ask(request).await.ok()
        };
        let own = open.iter().filter(|tab| adapter.serves(&tab.url) && tab.status != "unloaded");
        let pages = join_all(own.take(MAX_TABS_PROBED).map(probe)).await;
        let status = match pages.into_iter().flatten().max_by_key(|page| page.site_state()) {
            None => SiteStatus { state: SiteState::Closed, ..SiteStatus::default() },
            Some(page) => SiteStatus {
                state: page.site_state(),
                detail: clip(page.limited.as_deref().or(page.invalid[0]["selector"].as_str()).unwrap_or_default(), 200),
                is_guessed: page.found["editor"]["by"] == "role",
                ..SiteStatus::default()
            },
        };
        self.keep(&adapter.id, look, status);
    }

    fn begin_look(&self) -> u32 {
        self.looks.set(self.looks.get() + 1);
        self.looks.get()
    }

    /// A probe may wait seconds for a tab, and so end after a later one that has a newer result.
    fn keep(&self, site: &str, look: u32, status: SiteStatus) {
        let mut seen = self.seen.borrow_mut();
        if seen.get(site).is_none_or(|(kept, _)| *kept < look) {
            seen.insert(site.to_owned(), (look, status));
        }
    }

    /// Updates a site's state from the outcome of a request.
    pub(super) fn note(&self, site: &str, failure: Option<&ModelError>) {
        let state = match failure.map(|failure| failure.kind) {
            Some(ModelErrorKind::SiteSignedOut) => SiteState::SignedOut,
            Some(ModelErrorKind::SiteCaptcha) => SiteState::Captcha,
            Some(ModelErrorKind::SiteLimit) => SiteState::Limited,
            Some(ModelErrorKind::SiteChanged) => SiteState::NoComposer,
            _ => SiteState::Ready,
        };
        let detail =
            failure.filter(|_| state == SiteState::Limited).map(|failure| failure.detail.clone()).unwrap_or_default();
        self.keep(site, self.begin_look(), SiteStatus { state, detail, ..SiteStatus::default() });
        self.announce();
    }

    pub fn announce(&self) {
        self.clients.send_all(&Event::Sites(SiteEvent::Sites { list: self.statuses() }));
        crate::events::send(crate::events::WorkerEvent::ModelsChanged);
    }

    pub fn statuses(&self) -> Vec<SiteStatus> {
        let (settings, shipped) = (self.preferences.settings(), Adapter::shipped());
        let status = |adapter: Adapter| {
            let (_, seen) = self.seen.borrow().get(&adapter.id).cloned().unwrap_or_default();
            let state = match settings.chat_sites.contains(&adapter.id) {
                false => SiteState::Off,
                true if self.is_busy(&adapter.id) => SiteState::Busy,
                true => seen.state.max(SiteState::Closed),
            };
            SiteStatus {
                state,
                json: serde_json::to_string_pretty(&adapter).expect("an adapter is plain data"),
                is_shipped: shipped.iter().any(|other| other.id == adapter.id),
                is_own: !shipped.contains(&adapter),
                host: adapter.hosts[0].clone(),
                id: adapter.id,
                name: adapter.name,
                ..seen
            }
        };
        Adapter::all(&settings.adapters).into_iter().map(status).collect()
    }
}
