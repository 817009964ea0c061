//! Saving, switching, deleting and starting workflows.

use super::bad_workflow;
use crate::{App, Notice, Platform, Result};
use assistant::question;
use assistant::workflow::{Flow, checked};
use protocol::{
    AssistantMessage, ErrorCode, Event, Labelled, Routine, StepKind, TabId, UserMessage, Values, WindowId, Workflow,
    WorkflowCommand, WorkflowEvent,
};
use std::rc::Rc;

impl<P: Platform> App<P> {
    pub(crate) async fn handle_workflow_command(
        self: &Rc<Self>,
        window: WindowId,
        command: WorkflowCommand,
    ) -> Result<Option<Event>> {
        let (library, mut reply) = (self.library().await?, None);
        match command {
            WorkflowCommand::Save { workflow } => {
                let mut workflow = checked(workflow, &library.automations::<Routine>().await?).map_err(bad_workflow)?;
                let is_new = workflow.id.is_empty();
                if is_new {
                    workflow.id = self.platform.random_id();
                }
                library.save_automation(&workflow, is_new, self.now()).await?;
                reply = Some(Event::Workflows(WorkflowEvent::Saved { id: workflow.id }));
            }
            WorkflowCommand::Switch { id, enabled } => {
                let held: Workflow = library.automation(&id).await?.ok_or(ErrorCode::NotFound)?;
                library.save_automation(&Workflow { enabled, ..held }, false, self.now()).await?;
            }
            WorkflowCommand::Delete { id } => library.delete_automation::<Workflow>(&id).await?,
            WorkflowCommand::Run { id, values, tab } => {
                return self.run_workflow(window, &id, &values, tab).await.map(|()| None);
            }
            WorkflowCommand::Resume { card, tab } => return self.resume_flow(window, &card, tab).await.map(|()| None),
        }
        self.platform.notify(Notice::LibraryChanged);
        self.announce_workflows().await;
        Ok(reply)
    }

    pub(crate) async fn announce_workflows(&self) {
        let list = async { self.library().await?.automations::<Workflow>().await };
        self.log(list.await.map(|list| self.clients.send_all(&Event::Workflows(WorkflowEvent::Workflows { list }))));
    }

    async fn run_workflow(
        self: &Rc<Self>,
        window: WindowId,
        id: &str,
        values: &Values,
        tab: Option<TabId>,
    ) -> Result<()> {
        let (library, state) = (self.library().await?, self.clients.state(window).unwrap_or_default());
        let workflow = question::runnable(&library, id).await?;
        // With no tab to read, what is attached stands for `{page}`.
        let context = if self.platform.browser().is_some() { Vec::new() } else { state.context };
        let (name, card) =
            (workflow.name.clone(), AssistantMessage { id: self.new_id(), context, ..AssistantMessage::default() });
        let mut flow = Flow::new(card, workflow, values).map_err(bad_workflow)?;
        self.check_can_finish(&flow)?;
        state.conversation.iter().try_for_each(|id| self.ensure_idle(id))?;
        let conversation = self.conversation_for(window, state.conversation.clone(), &name).await?;
        if state.conversation.as_ref() != Some(&conversation) {
            // Otherwise a model would name it after the first step.
            library.name(&conversation, Labelled::own(name)).await?;
        }
        if !flow.card.context.is_empty() {
            flow.card.context = self.take_context(window, false).await?;
        }
        for summary in &mut flow.card.context {
            let capture = self.await_attachment(summary).await?;
            library.save_capture(&conversation, &capture).await?;
            self.release_attachment(&summary.id).await?;
            *summary = capture.summary;
        }
        (flow.card.at, flow.card.conversation) = (self.next_entry_time(&conversation).await?, conversation.clone());
        self.clients.change(window, |state| state.conversation = Some(conversation));
        self.start_flow(flow, window, tab).await?;
        self.send_info(window).await
    }

    /// The flow that takes the place of `answer`, if its agent has a workflow.
    pub(crate) async fn flow_for(&self, question: &UserMessage, answer: &AssistantMessage) -> Result<Option<Flow>> {
        let flow = question::flow_for(&*self.library().await?, question, answer).await?;
        flow.iter().try_for_each(|flow| self.check_can_finish(flow))?;
        Ok(flow)
    }

    /// Refuses, before any step is paid for, a flow that needs a browser where there is none.
    fn check_can_finish(&self, flow: &Flow) -> Result<()> {
        if self.platform.browser().is_some() { Ok(()) } else { check_needs_no_browser(flow) }
    }
}

pub(super) fn check_needs_no_browser(flow: &Flow) -> Result<()> {
    let mut steps = flow.checklist().steps.into_iter().enumerate();
    if let Some((at, (name, _))) = steps.find(|(_, (_, kind))| matches!(kind, StepKind::Task | StepKind::Routine)) {
        return Err(bad_workflow(format!(
            "Step {} ({name}) needs a browser. Run this workflow in the extension.",
            at + 1
        )));
    }
    if flow.lacks_page() {
        return Err(bad_workflow(
            "This workflow reads {page}. Send a page or a file along, or run it in the extension.",
        ));
    }
    Ok(())
}
