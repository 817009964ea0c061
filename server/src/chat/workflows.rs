//! Runs a workflow whose steps all ask a model.
//!
//! No flow is saved here. One that has halted is made again from its agent's workflow and the steps on record, so it
//! can be resumed after a restart, and also if an extension began it.

use super::job::Job;
use super::session::UserSession;
use super::{random_number, refusal_of};
use crate::state::{now, random_id};
use assistant::Turn;
use assistant::question::{UnsavedQuestion, blank_answer, council_for, flow_for};
use assistant::workflow::{Flow, Work, card_of};
use library::{Entry, Error};
use protocol::{ErrorCode, Message, RunId, RunState, StepKind};
use std::cell::RefCell;
use std::rc::Rc;

/// Refuses, before any step is paid for, a flow that could not get to its end here.
pub fn check(flow: &Flow) -> Result<(), Error> {
    let mut steps = flow.card.workflow.iter().flat_map(|run| run.steps.iter().enumerate());
    if let Some((at, (name, _))) = steps.find(|(_, (_, kind))| matches!(kind, StepKind::Task | StepKind::Routine)) {
        return Err(bad(format!("Step {} ({name}) needs a browser. Run this workflow in the extension.", at + 1)));
    }
    if flow.lacks_page() {
        return Err(bad("This workflow reads {page}. Send a page or a file along, or run it in the extension.".into()));
    }
    Ok(())
}

pub fn bad(cause: String) -> Error {
    Error::Refused(ErrorCode::BadWorkflow, cause)
}

impl UserSession {
    /// Gives the answer of the last step that was begun, or the card if it is the card that says what went wrong.
    pub async fn pursue(&self, job: &Job, flow: &RefCell<Flow>) -> Message {
        if let Err(error) = self.take_steps(job, flow).await {
            let (kind, detail) = refusal_of(error);
            // The very last save can fail too.
            let card = &mut flow.borrow_mut().card;
            (card.state, card.refusal) = (RunState::Failed, Some((kind, detail)));
        }
        let card = flow.borrow().card.clone();
        self.publish(job);
        if card.refusal.is_none() {
            return job.answer();
        }
        let _ = self.keep(card.clone()).await;
        card
    }

    /// Goes on from the step that failed, was stopped or was cut off.
    pub async fn resume(self: &Rc<Self>, card: &RunId) -> Result<(), Error> {
        let Some(flow) = self.halted_flow(card).await? else { return Ok(()) };
        if let Some(step) = flow.entry() {
            // The step's model may have been changed since, to get past the failure.
            let choice = match flow.work(&[], &[], 0) {
                Ok(Work::Ask { choice, .. }) => Some(choice),
                _ => None,
            };
            return self.retry(step, choice).await;
        }
        self.launch(Job::new(self.settings().await?, Turn::default(), Some(flow)))?;
        Ok(())
    }

    /// If the job takes up the step at which a workflow has halted, the later steps follow it.
    pub async fn with_later_steps(&self, job: Job) -> Job {
        let step = job.answer().id;
        let Some(card) = card_of(&step) else { return job };
        match self.halted_flow(&card).await {
            Ok(Some(flow)) if flow.entry() == Some(&step) => Job::new(job.settings, job.turn.into_inner(), Some(flow)),
            // The step itself goes on in any case.
            _ => job,
        }
    }

    /// The card's flow, ready to go on. `None` if it is running or done.
    async fn halted_flow(&self, id: &RunId) -> Result<Option<Flow>, Error> {
        if let Some(job) = self.job_with(id) {
            if job.flow.as_ref().is_none_or(|flow| flow.borrow().is_running()) {
                return Ok(None);
            }
            // A halt may be shown just before it is on record.
            job.ended.cancelled().await;
        }
        let card = self.message(id).await?;
        if card.workflow.is_none() || card.state == RunState::Done {
            return Ok(None);
        }
        let Some(question) = &card.question else {
            return Err(bad("No agent began it. Resume it in the extension that did, or run it again.".to_owned()));
        };
        let Some(mut flow) = flow_for(&self.library, &self.message(question).await?, &card).await? else {
            return Err(bad("Its agent is gone, or no longer has a workflow. Ask again with another.".to_owned()));
        };
        check(&flow)?;
        flow.resume();
        let mut messages = Vec::new();
        for later in self.library.entries_after(&card.conversation, id).await? {
            if card_of(&later).as_ref() == Some(id)
                && let Some(Entry::Message(message)) = self.library.entry(&later).await?
            {
                messages.push(message);
            }
        }
        retrace(&mut flow, &messages);
        Ok(Some(flow))
    }

    async fn take_steps(&self, job: &Job, flow: &RefCell<Flow>) -> Result<(), Error> {
        self.file(job).await?;
        let context = flow.borrow().card.context.clone();
        let mut page = Vec::new();
        for summary in &context {
            page.push(self.library.capture(&summary.id).await?.ok_or(ErrorCode::NotFound)?);
        }
        loop {
            let card = flow.borrow().card.clone();
            self.keep(card).await?;
            if !flow.borrow().is_running() {
                return Ok(());
            }
            let id = flow.borrow_mut().open_step(&random_id()[..8]);
            // A step that is taken up again has come with its turn.
            if job.answer().id != id {
                let at = self.library.next_entry_time(&job.conversation, now()).await?;
                let work = flow.borrow().work(&page, &[], at).map_err(bad)?;
                let Work::Ask { question, captures, choice } = work else {
                    return Err(bad("A step needs a browser. Run this workflow in the extension.".to_owned()));
                };
                let council = council_for(&self.library, &job.settings, &choice, random_number()).await?;
                let mut turn = Turn::new(Message { council, ..blank_answer(&question, None, id, choice) }, None);
                turn.unsaved = Some(UnsavedQuestion { question: *question, captures });
                job.turn.replace(turn);
            }
            self.publish(job);
            let answer = self.answer(job).await;
            flow.borrow_mut().settle(&Entry::Message(answer));
        }
    }
}

/// Takes a new flow through the finished steps among `messages`, and opens the one that had halted. The workflow may
/// have been edited since, so an answer counts only if its question is still that of the step that is due.
fn retrace(flow: &mut Flow, messages: &[Message]) {
    let mut halted = None;
    for answer in messages {
        let Some(asked) = messages.iter().find(|other| answer.question.as_ref() == Some(&other.id)) else { continue };
        let random = answer.id.0.rsplit('_').next().unwrap_or_default();
        flow.open_step(random);
        let is_due = matches!(flow.work(&[], &[], 0), Ok(Work::Ask { question, .. }) if question.text == asked.text);
        if is_due && answer.state == RunState::Done {
            flow.settle(&Entry::Message(answer.clone()));
            halted = None;
        } else if is_due {
            halted = Some(random);
        }
        flow.abandon_step();
    }
    if let Some(random) = halted {
        flow.open_step(random);
    }
}
