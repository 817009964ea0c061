//! Where runs are saved. A conversation has one saved run, its latest: `live` while it is unfinished, and `ended`
//! afterwards, for a follow-up or a second try. A batch has one too, under its own id, which no other run can displace.

use super::{ActiveRun, Trigger};
use crate::store::store_error;
use agent::{RestoreError, Run};
use chrome::database;
use library::StoreError;
use protocol::{Attachment, ConversationId, RunId, RunView, WindowId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What the worker knows of a run beyond the run itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunContext {
    pub window: WindowId,
    pub epoch: String,
    pub language: Option<String>,
    /// The user cancelled Chrome's debugging bar and chose to go on.
    pub without_debugger: bool,
    pub occasion: Trigger,
}

#[derive(Serialize, Deserialize)]
struct Saved<R, S> {
    run: R,
    surroundings: S,
}

fn keys(owner: &dyn std::fmt::Display) -> [String; 3] {
    ["live", "ended", "files"].map(|shelf| format!("{shelf}:{owner}"))
}

pub async fn save(slot: &ActiveRun) -> Result<(), StoreError> {
    let saved = Saved { run: &slot.run, surroundings: &slot.surroundings };
    let text = serde_json::to_string(&saved).expect("a run is plain data");
    let [live, ended, _] = match slot.batch() {
        Some(batch) => keys(&batch),
        None => keys(&slot.run.borrow().view().conversation),
    };
    let (kept, dropped) = if slot.state().is_over() { (ended, live) } else { (live, ended) };
    database::change_state(&[(&kept, Some(&text)), (&dropped, None)]).await.map_err(store_error)
}

/// The unfinished runs. One from a newer version is left where it is.
pub async fn live() -> Result<Vec<(Run, RunContext)>, StoreError> {
    let texts = database::states("live:").await.map_err(store_error)?;
    Ok(texts.iter().filter_map(|text| read(text).ok()).collect())
}

pub async fn latest(conversation: &ConversationId) -> Result<Option<(Run, RunContext)>, StoreError> {
    let [live, ended, _] = keys(conversation);
    let (live, ended) = futures::try_join!(database::state(&live), database::state(&ended)).map_err(store_error)?;
    match live.or(ended).map(|text| read(&text)) {
        Some(Err(RestoreError::Newer)) => Err(StoreError::Newer),
        Some(Ok(saved)) => Ok(Some(saved)),
        Some(Err(RestoreError::Damaged(_))) | None => Ok(None),
    }
}

/// The latest row of a batch. Only its view is read, so that a row that cannot be restored is still known to have begun.
pub async fn saved_row(batch: &RunId) -> Result<Option<RunView>, StoreError> {
    #[derive(Deserialize)]
    struct Viewed {
        view: RunView,
    }
    let [live, ended, _] = keys(batch);
    let (live, ended) = futures::try_join!(database::state(&live), database::state(&ended)).map_err(store_error)?;
    let Some(text) = live.or(ended) else { return Ok(None) };
    let saved: Saved<Viewed, Value> = serde_json::from_str(&text).map_err(|_| StoreError::Newer)?;
    Ok(Some(saved.run.view))
}

pub async fn forget_row(batch: &RunId) -> Result<(), StoreError> {
    database::change_state(&keys(batch).each_ref().map(|key| (key.as_str(), None))).await.map_err(store_error)
}

fn read(text: &str) -> Result<(Run, RunContext), RestoreError> {
    let saved: Saved<Value, RunContext> =
        serde_json::from_str(text).map_err(|error| RestoreError::Damaged(error.to_string()))?;
    Ok((Run::restore(saved.run)?, saved.surroundings))
}

pub async fn keep_files(conversation: &ConversationId, files: &[Attachment]) -> Result<(), StoreError> {
    let text = (!files.is_empty()).then(|| serde_json::to_string(files).expect("files are plain data"));
    database::change_state(&[(&keys(conversation)[2], text.as_deref())]).await.map_err(store_error)
}

pub async fn file(conversation: &ConversationId, name: &str) -> Option<Attachment> {
    let files: Vec<Attachment> = serde_json::from_str(&database::state(&keys(conversation)[2]).await.ok()??).ok()?;
    files.into_iter().find(|file| file.name == name)
}

pub async fn forget(conversation: &ConversationId) -> Result<(), StoreError> {
    database::change_state(&keys(conversation).each_ref().map(|key| (key.as_str(), None))).await.map_err(store_error)
}
