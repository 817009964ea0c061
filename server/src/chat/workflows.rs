//! Runs a workflow whose steps all ask a model.

use super::desk::Desk;
use super::job::Job;
use super::{random_number, refusal_of};
use crate::state::{now, random_id};
use assistant::Turn;
use assistant::asking::{Unfiled, blank_answer, council_for};
use assistant::workflow::{Flow, Work};
use library::{Entry, Error};
use protocol::{Message, Refusal, RunState, StepKind};
use std::cell::RefCell;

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
    Error::Refused(Refusal::BadWorkflow, cause)
}

impl Desk {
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

    async fn take_steps(&self, job: &Job, flow: &RefCell<Flow>) -> Result<(), Error> {
        self.file(job).await?;
        let context = flow.borrow().card.context.clone();
        let mut page = Vec::new();
        for summary in &context {
            page.push(self.library.capture(&summary.id).await?.ok_or(Refusal::NotFound)?);
        }
        loop {
            let card = flow.borrow().card.clone();
            self.keep(card).await?;
            if !flow.borrow().is_running() {
                return Ok(());
            }
            let id = flow.borrow_mut().open_step(&random_id()[..8]);
            let at = self.library.next_moment(&job.conversation, now()).await?;
            let work = flow.borrow().work(&page, &[], at).map_err(bad)?;
            let Work::Ask { question, captures, choice } = work else {
                return Err(bad("A step needs a browser. Run this workflow in the extension.".to_owned()));
            };
            let council = council_for(&self.library, &job.settings, &choice, random_number()).await?;
            let mut turn = Turn::new(Message { council, ..blank_answer(&question, None, id, choice) }, None);
            turn.unfiled = Some(Unfiled { question: *question, captures });
            job.turn.replace(turn);
            self.publish(job);
            let answer = self.answer(job).await;
            flow.borrow_mut().settle(&Entry::Message(answer));
        }
    }
}
