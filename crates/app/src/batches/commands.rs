//! Planning, starting, pausing and resuming a batch.

use super::{BATCH_VERSION, BatchJob, BatchState};
use crate::files::is_too_large;
use crate::{App, Platform, Result};
use protocol::{
    Attachment, Batch, BatchCard, BatchPreview, BatchRow, CommandError, ConversationId, ErrorCode, MAX_NAME_CHARS,
    Mappings, Place, Routine, RunId, RunState, TabId, WindowId,
};
use std::rc::Rc;

impl<P: Platform> App<P> {
    /// What a batch would do with a file, and its rows.
    pub(crate) async fn plan_batch(
        &self,
        routine: &Routine,
        file: &Attachment,
        mappings: &Mappings,
    ) -> Result<(BatchPreview, Vec<BatchRow>)> {
        if is_too_large(file) {
            return Err(ErrorCode::FilesTooLarge.into());
        }
        let text = self.browser()?.read_rows(file).await.map_err(|error| self.unreadable_file(file, error))?;
        agent::routine::plan_batch(&text, routine, mappings)
            .map_err(|cause| CommandError::new(ErrorCode::BadRows, cause))
    }

    /// A batch has a conversation of its own, which the window switches to.
    pub(crate) async fn start_batch(
        self: &Rc<Self>,
        window: WindowId,
        routine: Routine,
        file: &Attachment,
        mappings: &Mappings,
        tab: Option<TabId>,
    ) -> Result<()> {
        let (preview, rows) = self.plan_batch(&routine, file, mappings).await?;
        if let Some(question) = preview.parameters.into_iter().find_map(|parameter| parameter.question) {
            return Err(CommandError::new(ErrorCode::BadRows, question));
        }
        let columns = routine.parameters.iter().map(|parameter| parameter.name.clone()).collect();
        self.ensure_tab_free(tab)?;
        let (name, file) = (routine.name.clone(), protocol::clip(&file.name, MAX_NAME_CHARS));
        let text = format!("{name}: {file}");
        let conversation = self.permanent_conversation(window, &text).await?;
        let batch = Batch { routine: routine.id.clone(), name, file, columns, rows };
        let head = BatchState {
            version: BATCH_VERSION,
            id: self.new_id(),
            conversation: conversation.clone(),
            state: RunState::Running,
            sources: routine.sources.clone(),
            routine,
            window,
            tab,
            epoch: self.epoch.clone(),
            ..BatchState::default()
        };
        let (id, at) = (head.id.clone(), self.now());
        let message = BatchCard { id, conversation: conversation.clone(), at, text, ..BatchCard::default() };
        let job = BatchJob::new(head, message, batch, Vec::new());
        self.save_private_values(&job).await?;
        self.library().await?.save_message(&job.card(), at).await?;
        self.save_batch(&job, None).await?;
        self.launch_batch(&job);
        self.show(window, Some(conversation), None).await
    }

    /// A batch's results must outlast the window's leaving them, also if it began in a Quick Chat or in Search.
    async fn permanent_conversation(&self, window: WindowId, title: &str) -> Result<ConversationId> {
        let (library, id) = (self.library().await?, ConversationId(self.platform.random_id()));
        let wanted = Place { temporary: false, ..self.clients.state(window).unwrap_or_default().place };
        let place = Some(library.settle(&wanted).await?).filter(|place| !place.temporary).unwrap_or_default();
        library.begin(&id, title, &place, self.now()).await?;
        Ok(id)
    }

    /// The row under way is finished first, so that it is not left half done.
    pub(crate) async fn pause_batch(&self, id: &RunId) -> Result<()> {
        match self.jobs.get::<BatchJob>(id).filter(|job| job.state() == RunState::Running) {
            Some(job) => self.set_batch_state(&job, RunState::Paused).await,
            None => Ok(()),
        }
    }

    /// It goes on with the routine as it is now, which the user may have repaired meanwhile.
    pub(crate) async fn resume_batch(self: &Rc<Self>, id: &RunId, window: WindowId) -> Result<()> {
        let held = self.jobs.get::<BatchJob>(id);
        let job = match &held {
            Some(job) => Rc::clone(job),
            None => self.find_batch(id).await?.ok_or(ErrorCode::NoSuchRun)?,
        };
        if job.state().is_over() {
            return Ok(());
        }
        let routine = job.batch.borrow().routine.clone();
        let routine = self.runnable(&routine).await?;
        let unfilled = routine.parameters.iter().find(|it| !job.batch.borrow().columns.contains(&it.name));
        if let Some(parameter) = unfilled.filter(|_| held.is_none()) {
            return Err(CommandError::new(
                ErrorCode::BadRows,
                self.platform.message("batch_no_column", &[&parameter.name]),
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
}
