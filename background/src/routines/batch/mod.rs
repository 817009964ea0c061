//! Batches: one routine, run for each row of a file, one row after another in one tab.
//!
//! No row is done twice. A row's run is saved before it acts, under an id that counts the rows begun, and that count
//! goes up only in the transaction that saves the row's outcome.

mod rows;
mod saving;

use crate::commands::CommandError;
use crate::store::library;
use crate::worker::{Worker, log};
use futures::future::AbortHandle;
use privacy::written::MASK;
use protocol::bridge::Role;
use protocol::{
    Attachment, Batch, BatchPreview, BatchRow, ConversationId, ErrorCode, Event, MAX_FILE_BYTES, MAX_NAME_CHARS,
    Mappings, Message, Place, Routine, RowState, RunId, RunState, RunView, Sources, TabId, WindowId,
};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

const BATCH_VERSION: u32 = 1;

pub struct Job {
    /// The id of its message.
    id: RunId,
    head: RefCell<Head>,
    /// The message, but for what changes.
    message: Message,
    /// Its private values are masked.
    batch: RefCell<Batch>,
    /// Those values, each with the indexes of its row and column. They are kept only until the batch is over.
    private: Vec<(usize, usize, String)>,
    /// Why it paused by itself.
    refusal: RefCell<Option<CommandError>>,
    task: RefCell<Option<AbortHandle>>,
}

/// The part of a batch that is saved after every row.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Head {
    version: u32,
    id: RunId,
    conversation: ConversationId,
    state: RunState,
    /// With the repairs of the rows so far, so that a changed page costs one repair and not one a row.
    routine: Routine,
    /// The indexes of the steps whose repair has been offered to the user.
    #[serde(rename = "mended")]
    repaired: BTreeSet<usize>,
    /// How many runs have been settled.
    serial: u32,
    /// How many rows have gone wrong since the last that did not.
    failures: u32,
    window: WindowId,
    tab: Option<TabId>,
    epoch: String,
    sources: Sources,
}

impl Job {
    /// `private` has the values that are masked in `batch` already.
    fn new(head: Head, message: Message, mut batch: Batch, mut private: Vec<(usize, usize, String)>) -> Rc<Self> {
        for (index, row) in batch.rows.iter_mut().enumerate() {
            for (column, (name, value)) in batch.columns.iter().zip(&mut row.values).enumerate() {
                if value != MASK && agent::routine::private_kind(name, value, &head.routine.steps).is_some() {
                    private.push((index, column, std::mem::replace(value, MASK.to_owned())));
                }
            }
        }
        let (id, refusal, task) = (head.id.clone(), RefCell::default(), RefCell::default());
        Rc::new(Self { id, head: RefCell::new(head), message, batch: RefCell::new(batch), private, refusal, task })
    }

    fn state(&self) -> RunState {
        self.head.borrow().state
    }

    fn card(&self) -> Message {
        let (batch, sources) = (Some(Box::new(self.batch.borrow().clone())), self.head.borrow().sources.clone());
        let refusal = self.refusal.borrow().clone().map(|refused| (refused.kind, refused.detail));
        Message { state: self.state(), sources, batch, refusal, ..self.message.clone() }
    }

    /// The index of the row that is under way or next.
    fn position(&self) -> Option<usize> {
        self.batch.borrow().rows.iter().position(|row| matches!(row.state, RowState::Waiting | RowState::Running))
    }

    /// The id of that row's run.
    fn run_id(&self) -> RunId {
        RunId(format!("{}-{}", self.id, self.head.borrow().serial))
    }
}

impl super::Routines {
    fn batches(&self) -> Vec<Rc<Job>> {
        self.batches.borrow().clone()
    }

    fn batch(&self, id: &RunId) -> Option<Rc<Job>> {
        self.batches.borrow().iter().find(|job| job.id == *id).cloned()
    }
}

/// What a batch would do with a file, and its rows.
pub(super) async fn plan(
    routine: &Routine,
    file: &Attachment,
    mappings: &Mappings,
) -> Result<(BatchPreview, Vec<BatchRow>), CommandError> {
    if file.data.len() > MAX_FILE_BYTES.div_ceil(3) * 4 {
        return Err(ErrorCode::FilesTooLarge.into());
    }
    let text =
        chrome::offscreen::rows(&file.data).await.map_err(|fault| crate::capture::file::faulty(&file.name, fault))?;
    agent::routine::plan_batch(&text, routine, mappings).map_err(|cause| CommandError::new(ErrorCode::BadRows, cause))
}

impl Worker {
    /// A batch has a conversation of its own, which the window turns to.
    pub(super) async fn start_batch(
        self: &Rc<Self>,
        window: WindowId,
        routine: Routine,
        file: &Attachment,
        mappings: &Mappings,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let (preview, rows) = plan(&routine, file, mappings).await?;
        if let Some(question) = preview.parameters.into_iter().find_map(|parameter| parameter.question) {
            return Err(CommandError::new(ErrorCode::BadRows, question));
        }
        let columns = routine.parameters.iter().map(|parameter| parameter.name.clone()).collect();
        self.check_free(tab)?;
        let (name, file) = (routine.name.clone(), protocol::clip(&file.name, MAX_NAME_CHARS));
        let text = format!("{name}: {file}");
        let conversation = self.lasting_conversation(window, &text).await?;
        let batch = Batch { routine: routine.id.clone(), name, file, columns, rows };
        let head = Head {
            version: BATCH_VERSION,
            id: RunId(chrome::random_id()),
            conversation: conversation.clone(),
            state: RunState::Running,
            sources: routine.sources.clone(),
            routine,
            window,
            tab,
            epoch: self.runs.epoch.clone(),
            ..Head::default()
        };
        let (id, at) = (head.id.clone(), chrome::now());
        let message =
            Message { id, conversation: conversation.clone(), at, role: Role::Assistant, text, ..Message::default() };
        let job = Job::new(head, message, batch, Vec::new());
        saving::save_private(&job).await?;
        library().await?.save_message(&job.card(), at).await?;
        saving::save(&job, None).await?;
        self.launch_batch(&job);
        self.show(window, Some(conversation), None).await
    }

    /// A batch's results must outlast the window's leaving them, also if it began in a Quick Chat or in Search.
    async fn lasting_conversation(&self, window: WindowId, title: &str) -> Result<ConversationId, CommandError> {
        let (library, id) = (library().await?, ConversationId(chrome::random_id()));
        let wanted = Place { temporary: false, ..self.panels.state(window).unwrap_or_default().place };
        let place = Some(library.settle(&wanted).await?).filter(|place| !place.temporary).unwrap_or_default();
        library.begin(&id, title, &place, chrome::now()).await?;
        Ok(id)
    }

    /// Takes up the batches of the worker before. This comes before its runs are restored, so that their tabs are not
    /// let go of, and [`Self::continue_batches`] after.
    pub async fn restore_batches(&self) -> Result<(), CommandError> {
        for mut head in saving::heads(&[saving::WORKING]).await? {
            if head.epoch != self.runs.epoch && head.state == RunState::Running {
                head.state = RunState::Paused;
            }
            let job = saving::load(head).await?;
            self.routines.batches.borrow_mut().extend(job);
        }
        Ok(())
    }

    /// Loading a paused batch of the first release masks its private values.
    pub async fn mask_paused_batches(&self) -> Result<(), CommandError> {
        for head in saving::heads(&[saving::PARKED]).await? {
            saving::load(head).await?;
        }
        Ok(())
    }

    pub fn continue_batches(self: &Rc<Self>) {
        self.routines.batches().iter().for_each(|job| self.launch_batch(job));
    }

    /// The row under way is finished first, so that it is not left half done.
    pub(super) async fn pause_batch(&self, id: &RunId) -> Result<(), CommandError> {
        match self.routines.batch(id).filter(|job| job.state() == RunState::Running) {
            Some(job) => self.set_batch_state(&job, RunState::Paused).await,
            None => Ok(()),
        }
    }

    /// It goes on with the routine as it is now, which the user may have mended meanwhile.
    pub(super) async fn resume_batch(self: &Rc<Self>, id: &RunId, window: WindowId) -> Result<(), CommandError> {
        let held = self.routines.batch(id);
        let job = match &held {
            Some(job) => Rc::clone(job),
            None => saving::find(id).await?.ok_or(ErrorCode::NoSuchRun)?,
        };
        if job.state().is_over() {
            return Ok(());
        }
        let routine = job.batch.borrow().routine.clone();
        let routine = super::runnable(&routine).await?;
        let unfilled = routine.parameters.iter().find(|it| !job.batch.borrow().columns.contains(&it.name));
        if let Some(parameter) = unfilled.filter(|_| held.is_none()) {
            return Err(CommandError::new(
                ErrorCode::BadRows,
                chrome::i18n::message("batch_no_column", &[&parameter.name]),
            ));
        }
        {
            let mut head = job.head.borrow_mut();
            (head.window, head.failures) = (window, 0);
            if held.is_none() {
                head.routine = routine;
            }
        }
        job.refusal.take();
        self.set_batch_state(&job, RunState::Running).await?;
        if held.is_none() {
            self.launch_batch(&job);
        }
        Ok(())
    }

    /// Gives whether `id` is that of a batch.
    pub async fn stop_batch(self: &Rc<Self>, id: &RunId) -> Result<bool, CommandError> {
        if let Some(job) = self.routines.batch(id) {
            // Its row may well be between runs.
            let _ = self.steer(&job.run_id(), agent::Run::stop);
            self.set_batch_state(&job, RunState::Cancelled).await?;
            return Ok(true);
        }
        if self.runs.get(id).is_some() || self.chats.get(id).is_some() {
            return Ok(false);
        }
        let Some(job) = saving::find(id).await? else { return Ok(false) };
        job.head.borrow_mut().state = RunState::Cancelled;
        self.launch_batch(&job);
        Ok(true)
    }

    /// For the `stop-agent` shortcut, which goes on to stop their rows.
    pub fn stop_batches(&self) {
        for job in self.routines.batches() {
            job.head.borrow_mut().state = RunState::Cancelled;
        }
    }

    /// Drops the batches of a conversation that is being deleted, or only those among `doomed`.
    pub async fn forget_batches(
        self: &Rc<Self>,
        conversation: &ConversationId,
        doomed: Option<&[RunId]>,
    ) -> Result<(), CommandError> {
        for head in saving::heads(&[saving::WORKING, saving::PARKED]).await? {
            if head.conversation != *conversation || doomed.is_some_and(|doomed| !doomed.contains(&head.id)) {
                continue;
            }
            if let Some(job) = self.routines.batch(&head.id) {
                job.task.take().inspect(AbortHandle::abort);
                self.routines.batches.borrow_mut().retain(|other| !Rc::ptr_eq(other, &job));
                self.retire_run(&job.run_id()).await?;
            }
            saving::forget(&head.id).await?;
        }
        Ok(())
    }

    /// The conversations that have a batch that is not over.
    pub async fn batch_conversations(&self) -> Vec<ConversationId> {
        let heads = saving::heads(&[saving::WORKING, saving::PARKED]).await.unwrap_or_default();
        heads.into_iter().map(|head| head.conversation).collect()
    }

    /// Whether the batch is working, rather than waiting for the user.
    fn is_batch_working(&self, job: &Job) -> bool {
        let is_held_up = self.runs.get(&job.run_id()).is_some_and(|row| row.has_card());
        job.state() == RunState::Running && !is_held_up
    }

    /// The tab of each batch that is working.
    pub fn working_batches(&self) -> Vec<Option<TabId>> {
        let batches = self.routines.batches();
        batches.iter().filter(|job| self.is_batch_working(job)).map(|job| job.head.borrow().tab).collect()
    }

    /// Such a conversation has no run between two rows, but one started there would keep the next row from starting.
    pub fn has_working_batch(&self, id: &ConversationId) -> bool {
        self.routines.batches().iter().any(|job| job.message.conversation == *id && self.is_batch_working(job))
    }

    /// Puts the batches under way in the place of their records, each with the row that waits for the user.
    pub fn show_batches(&self, runs: &mut Vec<RunView>, messages: &mut [Message]) {
        for message in messages {
            let Some(job) = self.routines.batch(&message.id) else { continue };
            *message = job.card();
            runs.extend(self.runs.get(&job.run_id()).filter(|row| row.has_card()).map(|row| row.view()));
        }
    }

    async fn set_batch_state(&self, job: &Job, state: RunState) -> Result<(), CommandError> {
        job.head.borrow_mut().state = state;
        self.publish_batch(job);
        Ok(saving::save(job, None).await?)
    }

    fn publish_batch(&self, job: &Job) {
        self.panels.tell_watchers(&job.message.conversation, &Event::Message(Box::new(job.card())));
    }

    /// Lets go of a batch whose rows have stopped.
    async fn park(&self, job: &Rc<Job>) {
        let parked = saving::park(job).await;
        self.routines.batches.borrow_mut().retain(|other| !Rc::ptr_eq(other, job));
        self.publish_batch(job);
        self.tidy().await;
        let conversation = &job.message.conversation;
        if let Err(error) = parked {
            self.panels.tell_watchers(conversation, &CommandError::from(error).event());
        }
        if job.state() != RunState::Cancelled && !self.panels.is_watched(conversation) {
            let Batch { name, rows, .. } = job.batch.borrow().clone();
            let done = rows.iter().filter(|row| row.state == RowState::Done).count().to_string();
            let key = if job.state() == RunState::Paused { "notify_batch_paused" } else { "notify_batch_ended" };
            let text = chrome::i18n::message(key, &[&done, &rows.len().to_string()]);
            log(chrome::action::inform(&crate::notifications::result_id(conversation), &name, &text).await);
        }
    }
}
