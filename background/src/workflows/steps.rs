//! The loop that has each step done, and waits for it.

use super::Job;
use super::commands::bad;
use crate::capture::Order;
use crate::commands::CommandError;
use crate::runs::Launch;
use crate::store::library;
use crate::worker::Worker;
use agent::Replay;
use assistant::workflow::Work;
use futures::future::{AbortHandle, Abortable};
use library::Entry;
use protocol::{CaptureId, ErrorCode, Routine, RunId, RunState, Source};
use std::rc::Rc;

impl Worker {
    pub(super) fn launch_workflow(self: &Rc<Self>, job: &Rc<Job>) {
        self.workflows.0.borrow_mut().push(Rc::clone(job));
        let (handle, registration) = AbortHandle::new_pair();
        job.task.replace(Some(handle));
        let job = Rc::clone(job);
        self.spawn(async move |worker| {
            // Its steps keep the worker awake while they work.
            if Abortable::new(worker.run_flow(&job), registration).await.is_ok() {
                worker.workflows.remove(&job.card().id);
                worker.tidy().await;
            }
        });
    }

    async fn run_flow(self: &Rc<Self>, job: &Job) {
        self.tidy().await;
        while job.is_running() {
            let taken = Box::pin(self.take_step(job)).await;
            if let Err(refused) = &taken {
                job.flow.borrow_mut().fail(refused.kind, refused.detail.clone());
            }
            let kept = self.keep_workflow(job).await.map_err(CommandError::from);
            self.publish_message(job.card());
            // The card may be far above what the user is looking at.
            if let Err(refused) = taken.and(kept) {
                self.panels.tell_watchers(&job.card().conversation, &refused.event());
            }
        }
    }

    async fn take_step(self: &Rc<Self>, job: &Job) -> Result<(), CommandError> {
        if job.flow.borrow().lacks_page() {
            return self.read_page(job).await;
        }
        let id = self.begin_step(job).await?;
        self.until_answered(&id).await;
        let entry = match self.step_entry(&id).await? {
            Some(Entry::Run(_)) => Some(Entry::Run(self.until_rested(&id).await?)),
            other => other,
        };
        match entry {
            Some(entry) => job.flow.borrow_mut().settle(&entry),
            // The user has deleted it.
            None => job.flow.borrow_mut().halt(RunState::Cancelled),
        }
        Ok(())
    }

    async fn read_page(self: &Rc<Self>, job: &Job) -> Result<(), CommandError> {
        let tab = job.setting.borrow().tab.ok_or(ErrorCode::NoTab)?;
        let card = job.card();
        let order = Order {
            id: CaptureId(chrome::random_id()),
            run: Some(card.id),
            route: self.route_for_pictures(&self.preferences.settings().chat_model).await,
            earlier: None,
            refresh: false,
            progress: &|_| {},
        };
        let capture = self.capture_attached(Source::Tab { tab }, &order).await?;
        library().await?.save_capture(&card.conversation, &capture).await?;
        let mut flow = job.flow.borrow_mut();
        flow.card.sources.absorb(&capture.sources);
        flow.card.context.push(capture.summary);
        Ok(())
    }

    /// Gives the id of the step's entry, which an earlier worker may have made already.
    async fn begin_step(self: &Rc<Self>, job: &Job) -> Result<RunId, CommandError> {
        let _turn = self.command_lock.lock().await;
        let id = job.flow.borrow_mut().open_step(&chrome::random_id()[..8]);
        if self.step_entry(&id).await?.is_some() {
            return Ok(id);
        }
        self.keep_workflow(job).await?;
        self.reload_preferences().await;
        let (library, card, setting) = (library().await?, job.card(), job.setting.borrow().clone());
        let (conversation, window) = (card.conversation, setting.window);
        let mut page = Vec::new();
        for summary in &card.context {
            page.push(library.capture(&summary.id).await?.ok_or(ErrorCode::NotFound)?);
        }
        let routines = library.automations::<Routine>().await?;
        let now = self.next_entry_time(&conversation).await?;
        let work = job.flow.borrow().work(&page, &routines, now).map_err(bad)?;
        let (task, replay, given) = match work {
            Work::Ask { question, captures, choice } => {
                return self.ask_step(window, &id, *question, &captures, choice).await.map(|()| id);
            }
            Work::Task { task, given } => (task, None, given),
            Work::Replay { routine, values, given } => {
                (routine.name.clone(), Some(Replay { routine: *routine, values, is_unattended_row: false }), given)
            }
        };
        let tab = match setting.tab {
            Some(tab) => chrome::tabs::get(tab).await.ok().map(|open| open.id),
            None => None,
        };
        self.start_in(Launch { id: id.clone(), conversation, window, task, tab, replay, given }).await?;
        Ok(id)
    }

    /// A step's answer or run as it stands, unless it was deleted, never begun, or cut off before it was saved.
    pub(super) async fn step_entry(&self, id: &RunId) -> Result<Option<Entry>, CommandError> {
        if let Some(job) = self.chats.get(id) {
            return Ok(Some(Entry::Message(job.answer())));
        }
        if let Some(run) = self.find_run(id).await? {
            return Ok(Some(Entry::Run(run)));
        }
        let entry = library().await?.entry(id).await?;
        Ok(entry.filter(|entry| matches!(entry, Entry::Message(answer) if answer.state != RunState::Running)))
    }
}
