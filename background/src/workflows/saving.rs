//! Where a flow is saved until it is done. It is no library record, so an imported card cannot be resumed.

use super::Job;
use crate::store::store_error;
use assistant::workflow::FLOW_VERSION;
use chrome::database;
use library::StoreError;
use protocol::{RunId, RunState};

/// A running flow is apart from one that awaits Resume, so that start-up reads only the first kind.
pub const RUNNING: &str = "flow:";
pub const HALTED: &str = "halted-flow:";

fn keys(card: &RunId) -> [String; 2] {
    [RUNNING, HALTED].map(|shelf| format!("{shelf}{card}"))
}

pub(super) async fn save(job: &Job) -> Result<(), StoreError> {
    let (text, card) = (serde_json::to_string(job).expect("a flow is plain data"), job.card());
    let [running, halted] = keys(&card.id);
    let is_halted = !matches!(card.state, RunState::Running | RunState::Done);
    let changes = [(&*running, job.is_running().then_some(&*text)), (&*halted, is_halted.then_some(&*text))];
    database::change_state(&changes).await.map_err(store_error)
}

pub(super) async fn all(shelf: &str) -> Result<Vec<Job>, StoreError> {
    Ok(database::states(shelf).await.map_err(store_error)?.iter().filter_map(|text| read(text)).collect())
}

/// Looks on both shelves, since a full store may have kept a halt from being saved.
pub(super) async fn find(card: &RunId) -> Result<Option<Job>, StoreError> {
    let [running, halted] = keys(card);
    let (running, halted) =
        futures::try_join!(database::state(&running), database::state(&halted)).map_err(store_error)?;
    running.or(halted).map(|text| read(&text).ok_or(StoreError::Newer)).transpose()
}

/// A flow from a newer version is left where it is.
fn read(text: &str) -> Option<Job> {
    serde_json::from_str::<Job>(text).ok().filter(|job| job.flow.borrow().version <= FLOW_VERSION)
}

pub async fn forget(card: &RunId) -> Result<(), StoreError> {
    database::change_state(&keys(card).each_ref().map(|key| (key.as_str(), None))).await.map_err(store_error)
}
