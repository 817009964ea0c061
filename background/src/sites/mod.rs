//! Signed-in chat sites as models. Each prompt gets a background tab of its own, so the user's tabs are only read.

mod exchange;
pub mod link;
mod registry;

use crate::preferences::Preferences;
use app::site_requests::{ChatSiteRequest, SiteRequestJob};
use app::{Clients, JobStore, Registry};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use hybrid_client::engines::ChatTabs;
use privacy::{Cleared, SiteRules};
use protocol::bridge::Payload;
use protocol::{Adapter, ModelError, ModelErrorKind, SiteStatus};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::Mutex;

pub struct Sites {
    preferences: Rc<Preferences>,
    clients: Rc<Clients>,
    store: Rc<JobStore>,
    jobs: Rc<Registry>,
    epoch: String,
    /// Held for a site's one prompt at a time.
    queues: RefCell<BTreeMap<String, Arc<Mutex<()>>>>,
    /// What each site's tabs last showed, and the number of the probe that saw it.
    seen: RefCell<BTreeMap<String, (u32, SiteStatus)>>,
    /// How many probes have begun.
    looks: Cell<u32>,
    /// The address patterns that the scripts are registered for, once this worker has set them.
    registered: Mutex<Option<Vec<String>>>,
}

impl Sites {
    pub fn new(
        preferences: Rc<Preferences>,
        clients: Rc<Clients>,
        store: Rc<JobStore>,
        jobs: Rc<Registry>,
        epoch: String,
    ) -> Self {
        Self {
            preferences,
            clients,
            store,
            jobs,
            epoch,
            queues: RefCell::default(),
            seen: RefCell::default(),
            looks: Cell::default(),
            registered: Mutex::default(),
        }
    }

    /// The site's adapter, if the user has turned it on and no site rule forbids it.
    fn adapter(&self, site: &str) -> Result<Adapter, ModelError> {
        let settings = self.preferences.settings();
        let adapter = settings.adapter(site).filter(|adapter| settings.chat_sites.contains(&adapter.id));
        let adapter = adapter.ok_or_else(|| ModelError::new(ModelErrorKind::SiteOff, site))?;
        match SiteRules::new(&settings.site_rules).blocks(&adapter.new_chat) {
            true => Err(ModelError::new(ModelErrorKind::SiteOff, format!("a site rule blocks {}", adapter.hosts[0]))),
            false => Ok(adapter),
        }
    }

    fn is_busy(&self, site: &str) -> bool {
        self.queue(site).try_lock().is_err()
    }

    fn queue(&self, site: &str) -> Arc<Mutex<()>> {
        Arc::clone(self.queues.borrow_mut().entry(site.to_owned()).or_default())
    }
}

impl ChatTabs for Sites {
    fn host(&self, site: &str) -> Result<String, ModelError> {
        Ok(self.adapter(site)?.hosts.swap_remove(0))
    }

    fn knows<'a>(&'a self, site_request: &'a str) -> LocalBoxFuture<'a, bool> {
        // If the store cannot say, the request may exist, and following it then fails without sending anything.
        self.store.find::<ChatSiteRequest>(site_request).map(|found| !matches!(found, Ok(None))).boxed_local()
    }

    fn ask<'a>(
        &'a self,
        site: &'a str,
        site_request: &'a str,
        prompt: Option<Cleared<Payload>>,
        progress: &'a dyn Fn(&str),
    ) -> LocalBoxFuture<'a, Result<String, ModelError>> {
        let prompt = prompt.map(|prompt| prompt.into_inner().prompt);
        Box::pin(async move { load_exchange().await(self, site, site_request, prompt, progress).await })
    }
}

type Exchange = for<'a> fn(
    &'a Sites,
    &'a str,
    &'a str,
    Option<String>,
    &'a dyn Fn(&str),
) -> LocalBoxFuture<'a, Result<String, ModelError>>;

#[wasm_split_helpers::wasm_split(sites)]
fn load_exchange() -> Exchange {
    |sites, site, key, prompt, progress| {
        Box::pin(SiteRequestJob::during(&sites.jobs, key, sites.exchange(site, key, prompt, progress)))
    }
}
