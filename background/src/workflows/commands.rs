//! Saving, switching, deleting and starting workflows.

use crate::commands::CommandError;
use crate::store::library;
use crate::worker::{Worker, log};
use assistant::question;
use assistant::workflow::{Flow, checked};
use protocol::{
    ErrorCode, Event, Labelled, Message, Routine, RunId, TabId, Values, WindowId, Workflow, WorkflowCommand,
    WorkflowEvent,
};
use std::rc::Rc;

pub(super) fn bad(cause: String) -> CommandError {
    CommandError::new(ErrorCode::BadWorkflow, cause)
}

impl Worker {
    pub async fn handle_workflow_command(
        self: &Rc<Self>,
        window: WindowId,
        command: WorkflowCommand,
    ) -> Result<Option<WorkflowEvent>, CommandError> {
        let library = library().await?;
        let mut reply = None;
        match command {
            WorkflowCommand::Save { workflow } => {
                let mut workflow = checked(workflow, &library.automations::<Routine>().await?).map_err(bad)?;
                let is_new = workflow.id.is_empty();
                if is_new {
                    workflow.id = chrome::random_id();
                }
                library.save_automation(&workflow, is_new, chrome::now()).await?;
                reply = Some(WorkflowEvent::Saved { id: workflow.id });
            }
            WorkflowCommand::Switch { id, enabled } => {
                let held: Workflow = library.automation(&id).await?.ok_or(ErrorCode::NotFound)?;
                library.save_automation(&Workflow { enabled, ..held }, false, chrome::now()).await?;
            }
            WorkflowCommand::Delete { id } => library.delete_automation::<Workflow>(&id).await?,
            WorkflowCommand::Run { id, values, tab } => {
                return self.run_workflow(window, &id, &values, tab).await.map(|()| None);
            }
            WorkflowCommand::Resume { card, tab } => {
                return self.resume_workflow(window, &card, tab).await.map(|()| None);
            }
        }
        self.announce_workflows().await;
        Ok(reply)
    }

    pub async fn announce_workflows(&self) {
        let list = async { library().await?.automations::<Workflow>().await };
        log(list.await.map(|list| self.panels.tell_all(&Event::Workflows(WorkflowEvent::Workflows { list }))));
    }

    async fn run_workflow(
        self: &Rc<Self>,
        window: WindowId,
        id: &str,
        values: &Values,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let workflow = question::runnable(&*library().await?, id).await?;
        let name = workflow.name.clone();
        let card = Message { id: RunId(chrome::random_id()), ..Message::default() };
        let mut flow = Flow::new(card, workflow, values).map_err(bad)?;
        let held = self.panels.state(window).and_then(|state| state.conversation);
        if let Some(id) = &held {
            self.ensure_idle(id).await?;
        }
        let conversation = self.conversation_for(window, held.clone(), &name).await?;
        if held.as_ref() != Some(&conversation) {
            // Otherwise a model would name it after the first step.
            library().await?.name(&conversation, Labelled::own(name)).await?;
        }
        (flow.card.at, flow.card.conversation) = (self.next_entry_time(&conversation).await?, conversation.clone());
        self.panels.change(window, |state| state.conversation = Some(conversation));
        self.begin_workflow(flow, window, tab).await?;
        self.tell_info(window).await
    }

    /// The flow that takes the place of `answer`, if its agent has a workflow.
    pub async fn flow_for(&self, answer: Message) -> Result<Option<Flow>, CommandError> {
        let Some(question) = &answer.question else { return Ok(None) };
        Ok(question::flow_for(&*library().await?, &self.message(question).await?, &answer).await?)
    }
}
