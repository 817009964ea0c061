//! When to sync, and where the last sync got to. What is sent and how it merges is `library`'s to say.

use super::api::{Api, ApiError, SyncHub};
use super::relay;
use super::session::{Session, back_off};
use crate::events::{self, WorkerEvent};
use crate::platform::App;
use crate::store::{library, store_error};
use crate::tasks::{awake, log};
use chrome::database;
use futures::future::select;
use library::StoreError;
use library::{Body, Merged};
use privacy::SiteRules;
use protocol::{CommandError, PageScript, Routine};
use protocol::{Millis, Mode, Rule, ServerError, SiteRule, SyncProgress, SyncState};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::pin::pin;
use std::rc::Rc;

const SYNC_CURSOR_KEY: &str = "sync";
/// Changes that come this close together go in one sync.
const SYNC_DEBOUNCE_MS: u32 = 1_500;
const LONGEST_WAIT_MS: u32 = 300_000;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Kept in the library's own database, whose changes it counts.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SyncCursor {
    origin: String,
    email: String,
    release: String,
    /// As they stood at the last step.
    rules: Vec<SiteRule>,
    progress: SyncProgress,
    synced_at: Option<Millis>,
}

pub async fn forget_sync_cursor() -> Result<(), StoreError> {
    database::change_state(&[(SYNC_CURSOR_KEY, None)]).await.map_err(store_error)
}

impl Session {
    pub async fn stay_in_sync(&self) {
        let mut failures = 0;
        loop {
            log(relay::forget_prompts(&self.app, chrome::now() - relay::KEEP_MS).await);
            match awake(self.sync()).await {
                Ok(()) => {
                    if std::mem::take(&mut failures) > 0 {
                        self.connect_now.notify_one();
                    }
                    let gathered = async {
                        self.sync_soon.notified().await;
                        chrome::sleep(SYNC_DEBOUNCE_MS).await;
                    };
                    select(pin!(self.sync_now.notified()), pin!(gathered)).await;
                }
                Err(ApiError(ServerError::Denied, _)) => return self.expire(),
                Err(fault) => {
                    failures += 1;
                    self.report.set(SyncState::Behind, Some(fault));
                    back_off(failures, LONGEST_WAIT_MS, &self.sync_now).await;
                }
            }
        }
    }

    async fn sync(&self) -> Result<(), ApiError> {
        let (library, mut bookmark, mut left_out) = (library().await?, self.bookmark().await?, None);
        self.report.change(|status| status.synced_at = bookmark.synced_at);
        loop {
            let settings = self.app.platform.preferences.settings();
            if settings.mode == Mode::OnlyOnDevice {
                // The session is about to end.
                return Ok(());
            }
            // The exit gate's own check, by the rules as they stand at this step.
            let rules = SiteRules::new(&settings.site_rules);
            let is_kept = |origin: &str| rules.keeps_on_device(origin);
            bookmark.follow(&settings.site_rules);
            let hub = SyncHub(Api(&self.account), self.app.scrubber());
            let step = library.sync_step(&hub, &mut bookmark.progress, &is_kept, chrome::now()).await?;
            left_out = step.merged.refused.last().map(|refusal| protocol::clip(&refusal.reason, 300)).or(left_out);
            if !step.merged.kinds.is_empty() {
                let merged = step.merged;
                self.app.spawn(async move |app| log(follow_merge(app, merged).await));
            }
            if !step.more {
                bookmark.synced_at = Some(chrome::now());
            }
            let text = json!(bookmark).to_string();
            database::change_state(&[(SYNC_CURSOR_KEY, Some(text.as_str()))]).await.map_err(store_error)?;
            if !step.more {
                break;
            }
        }
        self.report.change(|status| {
            // A record that was left out is not offered again, so its error stays until Sync now.
            let earlier = status.fault.take().filter(|(kind, _)| *kind == ServerError::LeftOut);
            status.fault = left_out.map(|reason| (ServerError::LeftOut, reason)).or(earlier);
            (status.state, status.synced_at) = (SyncState::Synced, bookmark.synced_at);
        });
        Ok(())
    }

    /// The stored cursor, unless it belongs to another account.
    async fn bookmark(&self) -> Result<SyncCursor, StoreError> {
        let (origin, email) = (self.account.origin.clone(), self.account.email.clone());
        let text = database::state(SYNC_CURSOR_KEY).await.map_err(store_error)?.unwrap_or_default();
        let held = serde_json::from_str::<SyncCursor>(&text).ok();
        let held = held.filter(|held| held.origin == origin && held.email == email);
        Ok(held.unwrap_or_else(|| SyncCursor { origin, email, ..SyncCursor::default() }))
    }
}

impl SyncCursor {
    /// A rule that is lifted may free what it held back, and a new release may read what the last had to refuse.
    fn follow(&mut self, rules: &[SiteRule]) {
        let is_new_allowance = |rule: &SiteRule| rule.rule != Rule::OnDeviceOnly && !self.rules.contains(rule);
        let has_block = self.rules.iter().any(|rule| rule.rule == Rule::Block);
        let is_lifted =
            |rule: &SiteRule| matches!(rule.rule, Rule::Block | Rule::OnDeviceOnly) && !rules.contains(rule);
        // A more specific rule lifts a block too.
        if self.rules.iter().any(is_lifted) || (has_block && rules.iter().any(is_new_allowance)) {
            self.progress.pushed = 0;
        }
        self.rules = rules.to_vec();
        if self.release != RELEASE {
            (self.release, self.progress.pulled) = (RELEASE.to_owned(), 0);
        }
    }
}

/// Brings panels, jobs, alarms and registered scripts in step with what a sync has merged.
async fn follow_merge(app: &Rc<App>, merged: Merged) -> Result<(), CommandError> {
    if merged.kinds.contains(PageScript::KIND) {
        events::send(WorkerEvent::ScriptsChanged);
    }
    if merged.kinds.contains(Routine::KIND) {
        app.announce_routines().await;
    }
    app.follow_library(Some(merged.conversations.into_iter().collect())).await
}
