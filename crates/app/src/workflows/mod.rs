//! Workflows as jobs. Their steps are ordinary answers and runs.

mod commands;
mod resume;
mod steps;

use crate::chat::TurnJob;
use crate::jobs::{Job, Registry, Saved, Status};
use crate::{App, Platform, Result, RunJob};
use assistant::workflow::{FLOW_VERSION, Flow};
use library::Entry;
use protocol::{CommandError, ConversationId, ErrorCode, Message, RunId, RunState, TabId, WindowId};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Default, Serialize, Deserialize)]
pub struct FlowJob {
    flow: RefCell<Flow>,
    #[serde(rename = "setting")]
    context: RefCell<FlowContext>,
    /// From its start until its end is saved.
    #[serde(skip)]
    is_busy: Cell<bool>,
    /// It was not saved, and has been made again from the library.
    #[serde(skip)]
    is_rebuilt: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct FlowContext {
    window: WindowId,
    epoch: String,
    /// Where the page is read, and where tasks and routines start.
    tab: Option<TabId>,
}

fn bad_workflow(cause: impl AsRef<str>) -> CommandError {
    CommandError::new(ErrorCode::BadWorkflow, cause)
}

impl FlowJob {
    fn card(&self) -> Message {
        let flow = self.flow.borrow();
        Message::Workflow(flow.card.clone(), flow.checklist())
    }

    /// The id of the answer or the run of the step under way.
    fn step(&self) -> Option<RunId> {
        self.flow.borrow().entry().cloned()
    }

    pub(crate) fn conversation(&self) -> ConversationId {
        self.flow.borrow().card.conversation.clone()
    }
}

impl Saved for FlowJob {
    const PREFIXES: &[&str] = &["flow:", "halted-flow:"];
    const VERSION: (&str, u32) = ("/flow/version", FLOW_VERSION);

    fn key(&self) -> String {
        self.id().0
    }

    fn status(&self) -> Option<Status> {
        match self.flow.borrow().card.state {
            RunState::Running => Some(Status::Active),
            RunState::Done => None,
            _ => Some(Status::Halted),
        }
    }
}

impl Job for FlowJob {
    fn id(&self) -> RunId {
        self.flow.borrow().card.id.clone()
    }

    fn shown_in(&self) -> Option<ConversationId> {
        Some(self.conversation())
    }

    fn entries(&self) -> Vec<Entry> {
        vec![Entry::Message(self.card())]
    }

    fn is_busy(&self, _: &Registry) -> bool {
        self.is_busy.get()
    }

    fn is_working(&self, jobs: &Registry) -> bool {
        let step = self.step().and_then(|step| jobs.get::<RunJob>(&step));
        self.is_busy.get() && step.is_none_or(|run| run.state() != RunState::Waiting)
    }

    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()> {
        for job in app.store.list::<Self>(&[Status::Active], "").await?.into_iter().map(Rc::new) {
            if job.context.borrow().epoch == app.epoch {
                app.launch_flow(&job);
            } else {
                job.flow.borrow_mut().halt(RunState::Paused);
                app.log(app.record_flow(&job).await);
            }
        }
        Ok(())
    }

    /// Its step is halted too.
    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, state: RunState) -> Result<bool> {
        let Some(job) = app.jobs.get::<Self>(id) else { return Ok(false) };
        app.jobs.set_task(&*job, None);
        job.flow.borrow_mut().halt(state);
        if let Some(step) = job.step()
            && !TurnJob::halt(app, &step, state).await?
        {
            app.end_run(&step).await;
        }
        let recorded = app.record_flow(&job).await;
        app.end_flow(&job).await;
        recorded.map(|()| true)
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()> {
        app.discard_deleted_of::<Self>(conversations).await
    }
}
