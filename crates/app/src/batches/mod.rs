//! Batches: one routine, run for each row of a file, one row after another in one tab.
//!
//! No row is done twice. A row's run is saved before it acts, under an id that counts the rows begun, and that count
//! goes up only in the transaction that saves the row's outcome.

mod commands;
mod rows;
mod storage;

use crate::jobs::{Job, Registry, Saved, Status};
use crate::{App, Platform, Result, RunJob};
use library::Entry;
use privacy::written::MASK;
use protocol::{
    Batch, BatchCard, CommandError, ConversationId, Message, Routine, RowState, RunId, RunState, Sources, TabId,
    WindowId,
};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

const BATCH_VERSION: u32 = 1;

pub struct BatchJob {
    /// The id of its message.
    id: RunId,
    head: RefCell<BatchState>,
    /// The message, without the parts that change.
    message: BatchCard,
    /// Its private values are masked.
    batch: RefCell<Batch>,
    /// Those values, each with the indexes of its row and column. They are kept only until the batch is over.
    private: Vec<(usize, usize, String)>,
    /// Why it paused by itself.
    refusal: RefCell<Option<CommandError>>,
}

/// The part of a batch that is saved after every row.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct BatchState {
    version: u32,
    id: RunId,
    conversation: ConversationId,
    state: RunState,
    /// With the repairs of the rows so far, so that a changed page costs one repair and not one a row.
    routine: Routine,
    /// The indexes of the steps whose repair has been offered to the user.
    #[serde(rename = "mended")]
    repaired: BTreeSet<usize>,
    /// How many runs have had their outcome recorded.
    serial: u32,
    /// How many rows have gone wrong since the last that did not.
    failures: u32,
    window: WindowId,
    tab: Option<TabId>,
    epoch: String,
    sources: Sources,
    /// No row is under way, and its message has all the outcomes.
    #[serde(skip)]
    is_halted: bool,
}

impl BatchJob {
    /// `private` has the values that are masked in `batch` already.
    fn new(
        head: BatchState,
        message: BatchCard,
        mut batch: Batch,
        mut private: Vec<(usize, usize, String)>,
    ) -> Rc<Self> {
        for (index, row) in batch.rows.iter_mut().enumerate() {
            for (column, (name, value)) in batch.columns.iter().zip(&mut row.values).enumerate() {
                if value != MASK && agent::routine::private_kind(name, value, &head.routine.steps).is_some() {
                    private.push((index, column, std::mem::replace(value, MASK.to_owned())));
                }
            }
        }
        let (id, refusal) = (head.id.clone(), RefCell::default());
        Rc::new(Self { id, head: RefCell::new(head), message, batch: RefCell::new(batch), private, refusal })
    }

    fn state(&self) -> RunState {
        self.head.borrow().state
    }

    fn card(&self) -> Message {
        let (batch, sources) = (self.batch.borrow().clone(), self.head.borrow().sources.clone());
        let refusal = self.refusal.borrow().clone().map(|error| (error.kind, error.detail));
        Message::Batch(BatchCard { state: self.state(), sources, batch, refusal, ..self.message.clone() })
    }

    /// The index of the row that is under way or next.
    fn position(&self) -> Option<usize> {
        self.batch.borrow().rows.iter().position(|row| matches!(row.state, RowState::Waiting | RowState::Running))
    }

    /// The id of that row's run.
    fn run_id(&self) -> RunId {
        RunId(format!("{}-{}", self.id, self.head.borrow().serial))
    }

    pub(crate) fn conversation(&self) -> ConversationId {
        self.message.conversation.clone()
    }
}

impl Saved for BatchState {
    const PREFIXES: &[&str] = &["batch:", "parked-batch:"];
    const VERSION: (&str, u32) = ("/version", BATCH_VERSION);

    fn key(&self) -> String {
        self.id.0.clone()
    }

    fn status(&self) -> Option<Status> {
        Some(if self.is_halted { Status::Halted } else { Status::Active })
    }
}

impl Job for BatchJob {
    fn id(&self) -> RunId {
        self.id.clone()
    }

    fn shown_in(&self) -> Option<ConversationId> {
        Some(self.conversation())
    }

    fn entries(&self) -> Vec<Entry> {
        vec![Entry::Message(self.card())]
    }

    /// It has no run between two rows, but one started in its conversation would keep the next row from starting.
    fn is_busy(&self, jobs: &Registry) -> bool {
        let is_waiting = jobs.get::<RunJob>(&self.run_id()).is_some_and(|row| row.has_card());
        self.state() == RunState::Running && !is_waiting
    }

    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()> {
        for mut head in app.store.list::<BatchState>(&[Status::Active], "").await? {
            if head.epoch != app.epoch && head.state == RunState::Running {
                head.state = RunState::Paused;
            }
            app.load_batch(head).await?.inspect(|job| app.launch_batch(job));
        }
        Ok(())
    }

    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, state: RunState) -> Result<bool> {
        if let Some(job) = app.jobs.get::<Self>(id) {
            // Its row may well be between runs.
            RunJob::halt(app, &job.run_id(), state).await?;
            return app.set_batch_state(&job, state).await.map(|()| true);
        }
        // Stop must not wait for storage when it is meant for a job at work.
        if app.jobs.all().iter().any(|job| job.id() == *id) {
            return Ok(false);
        }
        let Some(job) = app.find_batch(id).await? else { return Ok(false) };
        job.head.borrow_mut().state = state;
        app.launch_batch(&job);
        Ok(true)
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()> {
        for head in app.store.list::<BatchState>(&Status::ALL, "").await? {
            if conversations.contains(&head.conversation) && app.is_deleted(&[&head.id.0]).await? {
                if let Some(job) = app.jobs.get::<Self>(&head.id) {
                    app.jobs.cancel(&*job);
                    app.end_run(&job.run_id()).await;
                }
                app.forget_batch(&head.id).await?;
            }
        }
        Ok(())
    }

    async fn awaiting_user<P: Platform>(app: &App<P>) -> Vec<ConversationId> {
        let paused = app.store.list::<BatchState>(&[Status::Halted], "").await.unwrap_or_default();
        paused.into_iter().map(|head| head.conversation).collect()
    }
}

impl<P: Platform> App<P> {
    /// The tab of each batch that is working.
    pub(crate) fn working_batch_tabs(&self) -> Vec<Option<TabId>> {
        let batches = self.jobs.of_kind::<BatchJob>();
        batches.iter().filter(|job| job.is_busy(&self.jobs)).map(|job| job.head.borrow().tab).collect()
    }

    /// Each ends once its row has.
    pub(crate) fn cancel_batches(&self) {
        self.jobs.of_kind::<BatchJob>().iter().for_each(|job| job.head.borrow_mut().state = RunState::Cancelled);
    }

    async fn set_batch_state(&self, job: &BatchJob, state: RunState) -> Result<()> {
        job.head.borrow_mut().state = state;
        self.publish(job.card());
        self.save_batch(job, None).await
    }
}
