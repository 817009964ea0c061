//! The kinds of write that each routine may make unasked.
//!
//! They are kept apart from its record, along with the steps that they were given for. So no import or sync can grant
//! any, and a change that arrives that way ends them.

use crate::store::{library, store_error};
use chrome::database;
use library::StoreError;
use protocol::{Risk, Routine, RoutineStep};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Stored {
    start: String,
    steps: Vec<RoutineStep>,
    risks: Vec<Risk>,
}

fn key(id: &str) -> String {
    format!("routine-approval:{id}")
}

pub async fn of(routine: &Routine) -> Result<Vec<Risk>, StoreError> {
    let text = database::state(&key(&routine.id)).await.map_err(store_error)?.unwrap_or_default();
    let stored = serde_json::from_str::<Stored>(&text).ok();
    Ok(stored
        .filter(|stored| stored.start == routine.start && stored.steps == routine.steps)
        .map_or(Vec::new(), |stored| stored.risks))
}

/// Those of the routine as it is saved. A batch's copy of it may have mended steps.
pub async fn of_saved(id: &str) -> Result<Vec<Risk>, StoreError> {
    match library().await?.automation::<Routine>(id).await? {
        Some(routine) => of(&routine).await,
        None => Ok(Vec::new()),
    }
}

pub async fn set(routine: &Routine, mut risks: Vec<Risk>) -> Result<(), StoreError> {
    risks.retain(|risk| risk.is_write());
    let stored = Stored { start: routine.start.clone(), steps: routine.steps.clone(), risks };
    let text = (!stored.risks.is_empty()).then(|| serde_json::to_string(&stored).expect("it is plain data"));
    database::change_state(&[(&key(&routine.id), text.as_deref())]).await.map_err(store_error)
}

pub async fn add(id: &str, risk: Risk) -> Result<(), StoreError> {
    let Some(routine) = library().await?.automation::<Routine>(id).await? else { return Ok(()) };
    set(&routine, [of(&routine).await?, vec![risk]].concat()).await
}
