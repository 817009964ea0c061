//! The browser as `shannon mcp` sees it. The host is looked up for every call, so a restart needs no reconnecting.

use crate::call::{Pending, Result};
use crate::client;
use crate::config::{self, Profile};
use protocol::VariantArray;
use protocol::host::{Call, Grant};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::watch;

const LOOK_FOR_CHANGES: Duration = Duration::from_millis(500);

pub struct Remote {
    /// All of them until a browser has been seen, since many clients list tools only once.
    pub grants: watch::Sender<Vec<Grant>>,
    wanted: Option<String>,
    /// The profile of the first call. An agent must not find itself in another, with other tabs and accounts.
    used: OnceLock<String>,
}

impl Remote {
    pub fn watch(wanted: Option<String>) -> Arc<Self> {
        let remote =
            Arc::new(Self { grants: watch::Sender::new(Grant::VARIANTS.to_vec()), wanted, used: OnceLock::new() });
        remote.refresh();
        let watched = remote.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(LOOK_FOR_CHANGES).await;
                watched.refresh();
            }
        });
        remote
    }

    pub fn refresh(&self) {
        // Reading under the channel's lock keeps an older reading from replacing a newer one.
        self.grants.send_if_modified(|grants| match self.profile() {
            Ok(profile) if profile.grants != *grants => {
                *grants = profile.grants;
                true
            }
            _ => false,
        });
    }

    pub async fn start(&self, caller: &str, call: &Call) -> Result<Pending> {
        let profile = self.profile()?;
        self.used.get_or_init(|| profile.id.clone());
        client::start(&profile, caller, call).await
    }

    fn profile(&self) -> Result<Profile> {
        config::choose(&config::profiles()?, self.used.get().or(self.wanted.as_ref()).map(String::as_str))
    }
}
