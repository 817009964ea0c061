//! Where a turn is saved until its answer is done.

use super::{Job, Setting};
use crate::store::store_error;
use assistant::{TURN_VERSION, Turn};
use chrome::database;
use library::StoreError;
use protocol::{RunId, RunState};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Saved<T, S> {
    turn: T,
    setting: S,
}

/// A running turn is apart from one that awaits a retry, so that start-up reads only the first kind.
fn keys(answer: &RunId) -> [String; 2] {
    ["turn", "halted"].map(|shelf| format!("{shelf}:{answer}"))
}

pub async fn save(job: &Job) -> Result<(), StoreError> {
    let text = serde_json::to_string(&Saved { turn: &job.turn, setting: &job.setting }).expect("a turn is plain data");
    let (state, [running, halted]) = {
        let answer = &job.turn.borrow().answer;
        (answer.state, keys(&answer.id))
    };
    // A stopped turn is kept only for the page that it has yet to read.
    let has_unread = state == RunState::Cancelled && job.setting.borrow().unread.is_some();
    let is_halted = matches!(state, RunState::Paused | RunState::Failed) || has_unread;
    let changes =
        [(&*running, (state == RunState::Running).then_some(&*text)), (&*halted, is_halted.then_some(&*text))];
    database::change_state(&changes).await.map_err(store_error)
}

pub async fn running() -> Result<Vec<(Turn, Setting)>, StoreError> {
    Ok(database::states("turn:").await.map_err(store_error)?.iter().filter_map(|text| read(text)).collect())
}

pub async fn halted(answer: &RunId) -> Result<Option<(Turn, Setting)>, StoreError> {
    Ok(database::state(&keys(answer)[1]).await.map_err(store_error)?.and_then(|text| read(&text)))
}

/// A turn from a newer version is left where it is.
fn read(text: &str) -> Option<(Turn, Setting)> {
    let saved: Saved<Turn, Setting> = serde_json::from_str(text).ok()?;
    (saved.turn.version <= TURN_VERSION).then_some((saved.turn, saved.setting))
}

/// Removes the halted turns whose answers have been deleted, since they hold a copy of the text.
pub async fn sweep() -> Result<(), StoreError> {
    let library = crate::store::library().await?;
    for (turn, _) in database::states("halted:").await.map_err(store_error)?.iter().filter_map(|text| read(text)) {
        if library.entry(&turn.answer.id).await?.is_none() {
            forget(&turn.answer.id).await?;
        }
    }
    Ok(())
}

pub async fn forget(answer: &RunId) -> Result<(), StoreError> {
    database::change_state(&keys(answer).each_ref().map(|key| (key.as_str(), None))).await.map_err(store_error)
}
