//! Makes the job for a question, whichever way it came, and carries out what a user can do with an answer afterwards.

use super::job::Job;
use super::session::UserSession;
use super::{random_number, workflows};
use crate::state::{now, random_id};
use assistant::question::{UnsavedQuestion, answer_to, blank_answer, choice_after_edit, council_for, flow_for, typed};
use assistant::{Turn, council};
use library::Error;
use protocol::bridge::Role;
use protocol::{
    Capture, ConversationId, ErrorCode, MAX_PASTED_CHARS, MAX_QUESTION_CHARS, Message, RunId, RunState, SeatId,
    SeatOrder, Settings,
};
use std::rc::Rc;

impl UserSession {
    /// A new last question of the conversation. Nothing is saved yet.
    pub async fn question(
        &self,
        conversation: &ConversationId,
        text: &str,
        captures: Vec<Capture>,
    ) -> Result<UnsavedQuestion, Error> {
        let mut question = Message {
            id: RunId(random_id()),
            text: typed(text, MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)?.to_owned(),
            at: self.library.next_entry_time(conversation, now()).await?,
            conversation: conversation.clone(),
            context: captures.iter().map(|capture| capture.summary.clone()).collect(),
            ..Message::default()
        };
        captures.iter().for_each(|capture| question.sources.absorb(&capture.sources));
        Ok(UnsavedQuestion { question, captures })
    }

    /// A job that saves a question and answers it. It is yet to be launched.
    pub async fn job_for(&self, settings: Settings, asked: UnsavedQuestion, choice: String) -> Result<Job, Error> {
        let job = self.job_in_place_of(None, settings, &asked.question, choice).await?;
        job.turn.borrow_mut().unsaved = Some(asked);
        Ok(job)
    }

    /// A council goes on from where it stopped. Any other answer is written anew.
    pub async fn retry(self: &Rc<Self>, id: &RunId, choice: Option<String>) -> Result<(), Error> {
        let mut old = self.message(id).await?;
        let question = self.message(&old.question.clone().ok_or(ErrorCode::NotFound)?).await?;
        let (settings, choice) = (self.settings().await?, choice.unwrap_or_else(|| old.choice.clone()));
        let is_halted = matches!(old.state, RunState::Paused | RunState::Failed) && choice == old.choice;
        let job = match old.council.as_deref_mut().filter(|_| is_halted) {
            Some(council) => {
                council::retry_failed(council);
                Job::new(settings, Turn::new(old, None), None)
            }
            None => self.job_in_place_of(Some(&old), settings, &question, choice).await?,
        };
        self.launch(self.with_later_steps(job).await)?;
        Ok(())
    }

    pub async fn edit(self: &Rc<Self>, id: &RunId, text: &str) -> Result<(), Error> {
        let text = typed(text, MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)?.to_owned();
        let question = Message { text, ..self.message(id).await? };
        if question.role != Role::User {
            return Err(Error::Refused(ErrorCode::BadCommand, "Only a question can be edited.".to_owned()));
        }
        let settings = self.settings().await?;
        let later = self.library.entries_after(&question.conversation, id).await?;
        let choice = choice_after_edit(answer_to(&self.library, id, &later).await?.as_ref(), &settings);
        // Made first, so that a refusal deletes nothing.
        let job = self.job_in_place_of(None, settings, &question, choice).await?;
        self.stop_in(&question.conversation).await;
        self.library.save_message(&question, now()).await?;
        let later = self.library.entries_after(&question.conversation, id).await?;
        self.library.delete_entries(&question.conversation, &later, now()).await?;
        self.changed();
        self.launch(job)?;
        Ok(())
    }

    pub async fn order_seat(self: &Rc<Self>, id: &RunId, seat: SeatId, order: SeatOrder) -> Result<(), Error> {
        if let SeatOrder::Paste(text) = &order {
            typed(text, MAX_PASTED_CHARS, ErrorCode::QuestionTooLong)?;
        }
        let obey = |answer: &mut Message| {
            let sitting = answer.council.as_deref_mut();
            sitting.and_then(|sitting| council::apply_order(sitting, seat, order)).ok_or(ErrorCode::NotFound)
        };
        let is_sitting = |job: &Rc<Job>| job.answer().id == *id && job.answer().state == RunState::Running;
        if let Some(job) = self.job_with(id).filter(is_sitting) {
            obey(&mut job.turn.borrow_mut().answer)?;
            let _ = job.nudge.borrow().as_ref().map(|nudge| nudge.unbounded_send(()));
            return Ok(());
        }
        let old = self.message(id).await?;
        let mut answer = Message { tldr: None, earlier: old.versions(), ..old };
        obey(&mut answer)?;
        let job = Job::new(self.settings().await?, Turn::new(answer, None), None);
        self.launch(self.with_later_steps(job).await)?;
        Ok(())
    }

    pub async fn remember(&self, id: &RunId, accept: bool) -> Result<(), Error> {
        let mut answer = self.message(id).await?;
        if let Some(statement) = answer.suggestion.take().filter(|_| accept) {
            self.library.add_memory(&random_id(), &statement, now()).await?;
        }
        match self.job_with(id).filter(|job| job.answer().id == *id) {
            Some(job) => job.turn.borrow_mut().answer.suggestion = None,
            None => self.keep(answer).await?,
        }
        self.changed();
        Ok(())
    }

    pub async fn stop_in(&self, conversation: &ConversationId) {
        if let Some(job) = self.job_in(conversation) {
            job.stop().await;
        }
    }

    async fn job_in_place_of(
        &self,
        old: Option<&Message>,
        settings: Settings,
        question: &Message,
        choice: String,
    ) -> Result<Job, Error> {
        self.check_prompt(&question.text).await?;
        let council = council_for(&self.library, &settings, &choice, random_number()).await?;
        let answer = Message { council, ..blank_answer(question, old, RunId(random_id()), choice) };
        Ok(match flow_for(&self.library, question, &answer).await? {
            Some(flow) => {
                workflows::check(&flow)?;
                Job::new(settings, Turn::default(), Some(flow))
            }
            None => Job::new(settings, Turn::new(answer, None), None),
        })
    }

    /// Refuses a `/` command that names a built-in prompt which the operator does not offer.
    async fn check_prompt(&self, text: &str) -> Result<(), Error> {
        let name = text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next()).map(str::to_lowercase);
        let Some(name) = name.filter(|name| !self.app.options.allows_built_in(name)) else { return Ok(()) };
        if self.library.overview().await?.prompts.iter().any(|prompt| prompt.built_in && prompt.name == name) {
            let detail = format!("This server does not offer /{name}. Ask in your own words.");
            return Err(Error::Refused(ErrorCode::BadCommand, detail));
        }
        Ok(())
    }
}
