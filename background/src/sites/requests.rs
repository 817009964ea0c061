//! An errand is one prompt to one site. It is saved at every stage, so that no worker sends it a second time.

use super::Sites;
use crate::store::{library, store_error};
use chrome::database;
use hybrid_client::engines::site_request_key;
use library::StoreError;
use protocol::{ModelError, ModelErrorKind, RunId, TabId};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChatSiteRequest {
    pub key: String,
    pub site: String,
    pub prompt: String,
    pub stage: Stage,
    /// Why it stopped. It is given again, and nothing is done, until the user asks for another try.
    pub failure: Option<ModelError>,
    /// Its tab, and the epoch in which that id holds.
    pub tab: Option<(TabId, String)>,
    /// The chat's own address, once the site has given it one.
    pub url: String,
    /// The tries that the user has asked for.
    pub retries: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Unsent,
    /// Send is about to be pressed, or has been.
    Sending,
    Sent,
    /// It was sent and stopped short, and the user wants it tried again. If its chat is gone it may be sent anew.
    Wanted,
    Answered(String),
}

fn state_key(key: &str) -> String {
    format!("errand:{key}")
}

impl ChatSiteRequest {
    pub async fn load(key: &str) -> Result<Option<Self>, StoreError> {
        let text = database::state(&state_key(key)).await.map_err(store_error)?;
        text.map(|text| serde_json::from_str(&text).map_err(|_| StoreError::Newer)).transpose()
    }

    /// Those whose keys start with `prefix`.
    pub async fn all(prefix: &str) -> Result<Vec<Self>, StoreError> {
        let texts = database::states(&state_key(prefix)).await.map_err(store_error)?;
        Ok(texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect())
    }

    pub async fn save(&self) -> Result<(), StoreError> {
        let text = serde_json::to_string(self).expect("an errand is plain data");
        database::change_state(&[(&state_key(&self.key), Some(&text))]).await.map_err(store_error)
    }

    pub async fn forget(&self) -> Result<(), StoreError> {
        database::change_state(&[(&state_key(&self.key), None)]).await.map_err(store_error)
    }

    /// The run or the answer that it serves.
    pub fn owner(&self) -> RunId {
        RunId(self.key.split('/').next().unwrap_or_default().to_owned())
    }

    async fn allow_retry(mut self) -> Result<(), StoreError> {
        let Some(failure) = self.failure.take() else { return Ok(()) };
        self.retries += 1;
        self.stage = match self.stage {
            // Its chat was out of sight, and may well hold the answer.
            Stage::Wanted if matches!(failure.kind, ModelErrorKind::SiteSignedOut | ModelErrorKind::SiteCaptcha) => {
                Stage::Wanted
            }
            // Its chat has been looked at again already, to no avail.
            Stage::Unsent | Stage::Wanted => Stage::Unsent,
            _ => Stage::Wanted,
        };
        self.save().await
    }
}

impl Sites {
    /// Lets the failed errands of a run or an answer be tried again.
    pub async fn allow_retry(&self, owner: &RunId) -> Result<(), StoreError> {
        for site_request in ChatSiteRequest::all(&site_request_key(owner, "")).await? {
            site_request.allow_retry().await?;
        }
        Ok(())
    }

    pub async fn allow_request_retry(&self, key: &str) -> Result<(), StoreError> {
        match ChatSiteRequest::load(key).await? {
            Some(site_request) => site_request.allow_retry().await,
            None => Ok(()),
        }
    }

    pub async fn forget(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_those(owner, |_| true).await
    }

    /// Forgets the errands whose answers their owner has saved. A failed one stays, for another try.
    pub async fn settle(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_those(owner, |site_request| site_request.failure.is_none()).await
    }

    async fn forget_those(&self, owner: &RunId, is_meant: fn(&ChatSiteRequest) -> bool) -> Result<(), StoreError> {
        for site_request in ChatSiteRequest::all(&site_request_key(owner, ""))
            .await?
            .iter()
            .filter(|site_request| is_meant(site_request))
        {
            site_request.forget().await?;
        }
        Ok(())
    }

    /// Forgets the errands whose owners have been deleted, since they hold page text. The relay forgets its own.
    pub async fn sweep(&self) -> Result<(), StoreError> {
        let is_relayed = |site_request: &ChatSiteRequest| site_request.key.starts_with(crate::server::RELAY_PREFIX);
        for site_request in ChatSiteRequest::all("").await?.into_iter().filter(|site_request| !is_relayed(site_request))
        {
            let is_idle = self.queue(&site_request.site).try_lock().is_ok();
            if (is_idle || site_request.failure.is_some())
                && library().await?.entry(&site_request.owner()).await?.is_none()
            {
                site_request.forget().await?;
            }
        }
        Ok(())
    }
}
