//! An errand is one prompt to one site. It is saved at every stage, so that no worker sends it a second time.

use super::Sites;
use crate::store::{library, store_error};
use chrome::database;
use hybrid_client::engines::errand_key;
use library::StoreError;
use protocol::{Failure, FailureKind, RunId, TabId};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Errand {
    pub key: String,
    pub site: String,
    pub prompt: String,
    pub stage: Stage,
    /// Why it stopped. It is given again, and nothing is done, until the user asks for another try.
    pub failure: Option<Failure>,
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

impl Errand {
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

    async fn rearm(mut self) -> Result<(), StoreError> {
        let Some(failure) = self.failure.take() else { return Ok(()) };
        self.retries += 1;
        self.stage = match self.stage {
            // Its chat was out of sight, and may well hold the answer.
            Stage::Wanted if matches!(failure.kind, FailureKind::SiteSignedOut | FailureKind::SiteCaptcha) => {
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
    pub async fn rearm(&self, owner: &RunId) -> Result<(), StoreError> {
        for errand in Errand::all(&errand_key(owner, "")).await? {
            errand.rearm().await?;
        }
        Ok(())
    }

    pub async fn rearm_errand(&self, key: &str) -> Result<(), StoreError> {
        match Errand::load(key).await? {
            Some(errand) => errand.rearm().await,
            None => Ok(()),
        }
    }

    pub async fn forget(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_those(owner, |_| true).await
    }

    /// Forgets the errands whose answers their owner has saved. A failed one stays, for another try.
    pub async fn settle(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_those(owner, |errand| errand.failure.is_none()).await
    }

    async fn forget_those(&self, owner: &RunId, is_meant: fn(&Errand) -> bool) -> Result<(), StoreError> {
        for errand in Errand::all(&errand_key(owner, "")).await?.iter().filter(|errand| is_meant(errand)) {
            errand.forget().await?;
        }
        Ok(())
    }

    /// Forgets the errands whose owners have been deleted, since they hold page text. The relay forgets its own.
    pub async fn sweep(&self) -> Result<(), StoreError> {
        let is_relayed = |errand: &Errand| errand.key.starts_with(crate::server::RELAY_PREFIX);
        for errand in Errand::all("").await?.into_iter().filter(|errand| !is_relayed(errand)) {
            let is_idle = self.queue(&errand.site).try_lock().is_ok();
            if (is_idle || errand.failure.is_some()) && library().await?.entry(&errand.owner()).await?.is_none() {
                errand.forget().await?;
            }
        }
        Ok(())
    }
}
