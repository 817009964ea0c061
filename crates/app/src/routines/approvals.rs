//! The kinds of write that each routine may make unasked.
//!
//! They are kept apart from its record, along with the steps that they were given for. So no import or sync can grant
//! any, and a change that arrives that way ends them.

use crate::{App, Platform, Result};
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

impl<P: Platform> App<P> {
    pub(super) async fn approvals_of(&self, routine: &Routine) -> Result<Vec<Risk>> {
        let stored = self.store.value::<Stored>(&key(&routine.id)).await?;
        let stored = stored.filter(|stored| stored.start == routine.start && stored.steps == routine.steps);
        Ok(stored.map(|stored| stored.risks).unwrap_or_default())
    }

    /// Those of the routine as it is saved. A batch's copy of it may have repaired steps.
    pub(crate) async fn approvals_of_saved(&self, id: &str) -> Result<Vec<Risk>> {
        match self.library().await?.automation::<Routine>(id).await? {
            Some(routine) => self.approvals_of(&routine).await,
            None => Ok(Vec::new()),
        }
    }

    pub(super) async fn set_approvals(&self, routine: &Routine, mut risks: Vec<Risk>) -> Result<()> {
        risks.retain(|risk| risk.is_write());
        let stored = Stored { start: routine.start.clone(), steps: routine.steps.clone(), risks };
        Ok(self.store.set_value(&key(&routine.id), Some(&stored).filter(|stored| !stored.risks.is_empty())).await?)
    }

    pub(crate) async fn approve_routine(&self, id: &str, risk: Risk) -> Result<()> {
        let Some(routine) = self.library().await?.automation::<Routine>(id).await? else { return Ok(()) };
        self.set_approvals(&routine, [self.approvals_of(&routine).await?, vec![risk]].concat()).await
    }
}
