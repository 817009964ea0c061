//! The loop that starts each step of a workflow, and waits for it.

use super::{FlowContext, FlowJob, bad_workflow};
use crate::jobs::Job;
use crate::{App, CaptureRequest, Launch, Platform, Result};
use agent::Replay;
use assistant::question::UnsavedQuestion;
use assistant::workflow::{Flow, Work};
use library::Entry;
use protocol::{CaptureId, ErrorCode, Routine, RunId, RunState, Source, TabId, WindowId};
use std::cell::RefCell;
use std::rc::Rc;

impl<P: Platform> App<P> {
    pub(crate) async fn start_flow(self: &Rc<Self>, flow: Flow, window: WindowId, tab: Option<TabId>) -> Result<()> {
        let context = RefCell::new(FlowContext { window, epoch: self.epoch.clone(), tab });
        self.continue_flow(&Rc::new(FlowJob { flow: RefCell::new(flow), context, ..FlowJob::default() }), window).await
    }

    pub(super) async fn continue_flow(self: &Rc<Self>, job: &Rc<FlowJob>, window: WindowId) -> Result<()> {
        let old = job.context.take();
        // A restart gives the tab's id to some other tab.
        let tab = old.tab.filter(|_| old.epoch == self.epoch);
        job.context.replace(FlowContext { window, epoch: self.epoch.clone(), tab });
        job.flow.borrow_mut().resume();
        self.record_flow(job).await?;
        self.publish(job.card());
        self.launch_flow(job);
        Ok(())
    }

    /// Its steps keep the process awake while they work.
    pub(super) fn launch_flow(self: &Rc<Self>, job: &Rc<FlowJob>) {
        job.is_busy.set(true);
        self.jobs.insert(job);
        self.launch(job, async |app, job| {
            app.release_unused().await;
            while job.flow.borrow().is_running() {
                app.publish(job.card());
                let taken = Box::pin(app.take_step(job)).await;
                if let Err(error) = &taken {
                    job.flow.borrow_mut().fail(error.kind, error.detail.clone());
                }
                // The card may be far above what the user is looking at.
                if let Err(error) = taken.and(app.record_flow(job).await) {
                    app.clients.send_watchers(&job.conversation(), &error.event());
                }
            }
            app.end_flow(job).await;
        });
    }

    /// The card goes first, so that a flow is never forgotten while its card still says that it runs.
    pub(super) async fn record_flow(&self, job: &FlowJob) -> Result<()> {
        self.save_message(job.card()).await?;
        Ok(self.store.save(job).await?)
    }

    pub(super) async fn end_flow(&self, job: &FlowJob) {
        job.is_busy.set(false);
        self.publish(job.card());
        self.jobs.remove(job);
        self.announce_library_change().await;
        self.release_unused().await;
    }

    async fn take_step(self: &Rc<Self>, job: &FlowJob) -> Result<()> {
        if job.flow.borrow().lacks_page() {
            return self.read_flow_page(job).await;
        }
        let id = self.begin_step(job).await?;
        let entry = match self.step_entry(&id).await? {
            Some(Entry::Run(_)) => Some(Entry::Run(self.until_run_halts(&id).await?)),
            _ => {
                self.until_ended(&id).await;
                self.step_entry(&id).await?
            }
        };
        match entry {
            Some(entry) => job.flow.borrow_mut().settle(&entry),
            // The user has deleted it.
            None => job.flow.borrow_mut().halt(RunState::Cancelled),
        }
        Ok(())
    }

    async fn read_flow_page(&self, job: &FlowJob) -> Result<()> {
        let tab = job.context.borrow().tab.ok_or(ErrorCode::NoTab)?;
        let request = CaptureRequest {
            id: CaptureId(self.platform.random_id()),
            run: Some(job.id()),
            route: self.route_for_pictures(&self.platform.settings().chat_model).await,
            earlier: None,
            refresh: false,
            progress: &|_| {},
        };
        let capture = self.capture(Source::Tab { tab }, &request).await?;
        self.library().await?.save_capture(&job.conversation(), &capture).await?;
        let card = &mut job.flow.borrow_mut().card;
        card.sources.absorb(&capture.sources);
        card.context.push(capture.summary);
        Ok(())
    }

    /// Gives the id of the step's entry, which an earlier process may have made already.
    async fn begin_step(self: &Rc<Self>, job: &FlowJob) -> Result<RunId> {
        let _lock = self.command_lock.lock().await;
        let id = job.flow.borrow_mut().open_step(&self.nonce());
        if self.step_entry(&id).await?.is_some() {
            return Ok(id);
        }
        self.record_flow(job).await?;
        self.platform.reload_settings().await?;
        let (library, card, context) = (self.library().await?, job.card(), job.context.borrow().clone());
        let (conversation, window) = (card.conversation().clone(), context.window);
        let mut page = Vec::new();
        for summary in card.context() {
            page.push(library.capture(&summary.id).await?.ok_or(ErrorCode::NotFound)?);
        }
        let routines = library.automations::<Routine>().await?;
        let now = self.next_entry_time(&conversation).await?;
        let work = job.flow.borrow().work(&page, &routines, now).map_err(bad_workflow)?;
        let (task, replay, given, private) = match work {
            Work::Ask { question, captures, choice } => {
                let asked = UnsavedQuestion { question: *question, captures };
                return self.ask_step(window, id.clone(), asked, choice).await.map(|()| id);
            }
            Work::Task { task, given, private } => (task, None, given, private),
            Work::Replay { routine, values, given } => (
                routine.name.clone(),
                Some(Replay { routine: *routine, values, is_unattended_row: false }),
                given,
                Vec::new(),
            ),
        };
        let tab = match context.tab {
            Some(tab) => self.browser()?.tab(tab).await.map(|open| open.id),
            None => None,
        };
        self.start_run_once(Launch { id: id.clone(), conversation, window, task, tab, replay, given, private }).await?;
        Ok(id)
    }

    /// A step's answer or run as it stands, unless it was deleted, never begun, or cut off before it was saved.
    pub(super) async fn step_entry(&self, id: &RunId) -> Result<Option<Entry>> {
        if let Some(entry) = self.jobs.entry(id) {
            return Ok(Some(entry));
        }
        if let Some(run) = self.find_run(id).await? {
            return Ok(Some(Entry::Run(run)));
        }
        let entry = self.library().await?.entry(id).await?;
        Ok(entry.filter(|entry| matches!(entry, Entry::Message(answer) if answer.state() != RunState::Running)))
    }
}
