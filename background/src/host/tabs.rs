//! Listing, switching and opening tabs. Tabs on on-device-only sites are hidden from programs.

use super::calls::CallContext;
use super::words::{self, refusal};
use super::{Answer, HostService};
use crate::tasks::log;
use agent::Action;
use chrome::tabs::{self, Tab};
use privacy::Site;
use protocol::host::{self, CallError, ErrorKind};
use protocol::{Sources, TabId};
use serde_json::json;

const MAX_ADDRESS_BYTES: usize = 32 * 1024;

impl HostService {
    pub(super) async fn list_tabs(&self, exchange: &CallContext) -> Answer {
        let mut open = tabs::all().await.map_err(failed)?;
        open.retain(|tab| self.label(exchange, &sources_of(tab)).is_ok());
        Ok(json!(open.into_iter().map(shown).collect::<Vec<_>>()))
    }

    pub(super) async fn switch(&self, exchange: &CallContext, id: TabId) -> Answer {
        let tab = self.tab(exchange, Some(id)).await?;
        futures::try_join!(tabs::activate(id), tabs::focus_window(tab.window_id)).map_err(failed)?;
        Ok(json!(shown(Tab { active: true, ..tab })))
    }

    pub(super) async fn create(&self, exchange: &CallContext, written: &str, active: bool) -> Answer {
        if written.len() > MAX_ADDRESS_BYTES {
            return Err(refusal(ErrorKind::TooLarge, "host_error_long_address", &[]));
        }
        let (settings, secrets) = (self.app.platform.preferences.settings(), self.app.platform.preferences.secrets());
        let (url, must_ask) = agent::judge_opening(written, &settings, &secrets).map_err(words::bad_address)?;
        self.label_with_tab(exchange, &Tab { url: url.clone(), ..Tab::default() })?;
        if !must_ask {
            return Ok(json!(shown(tabs::create(&url, None, active).await.map_err(failed)?)));
        }
        // An approval needs a run, and a run needs a tab.
        let id = tabs::create("about:blank", None, active).await.map_err(failed)?.id;
        let mut blank = BlankTabGuard(Some(id));
        self.perform(exchange, id, Action::Go { url }, false).await?;
        blank.0 = None;
        Ok(json!(shown(self.tab(exchange, Some(id)).await?)))
    }

    /// The tab that a call names, or else the one in front, unless its site is on-device-only.
    pub(super) async fn tab(&self, exchange: &CallContext, id: Option<TabId>) -> Answer<Tab> {
        let found = match id {
            Some(id) => tabs::get(id).await.ok(),
            None => tabs::active(None).await,
        };
        let tab = found.ok_or_else(|| refusal(ErrorKind::NotFound, "host_error_no_tab", &[]))?;
        self.label_with_tab(exchange, &tab)?;
        Ok(tab)
    }

    fn label_with_tab(&self, exchange: &CallContext, tab: &Tab) -> Answer<()> {
        Site::of_address(&tab.url).inspect(|site| self.log_subject(exchange.number, &site.to_string()));
        self.label(exchange, &sources_of(tab))
    }
}

/// Closes a tab whose address was never allowed.
struct BlankTabGuard(Option<TabId>);

impl Drop for BlankTabGuard {
    fn drop(&mut self) {
        if let Some(tab) = self.0 {
            wasm_bindgen_futures::spawn_local(async move { log(tabs::close(tab).await) });
        }
    }
}

fn sources_of(tab: &Tab) -> Sources {
    let mut sources = Sources::default();
    for address in [&tab.url, &tab.pending_url] {
        let inner = address.trim_start_matches("view-source:").trim_start_matches("filesystem:");
        privacy::origin_of(inner).into_iter().for_each(|origin| sources.add(origin));
    }
    sources
}

fn shown(Tab { id, window_id, url, pending_url, title, active, .. }: Tab) -> host::Tab {
    let url = if url.is_empty() { pending_url } else { url };
    // Any site may have written the title of a blank page.
    let title = if url.starts_with("about:") { url.clone() } else { title };
    host::Tab { id, title, url, active, window_id }
}

fn failed(error: chrome::Error) -> CallError {
    refusal(ErrorKind::Failed, "host_error_browser", &[&error.0])
}
