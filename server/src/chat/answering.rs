//! Carries a job through the assistant's pipeline, showing and saving it on the way.
//!
//! A job owes nothing to whoever asked, so a client that leaves changes nothing. No record ever says "running": what
//! is under way is saved as paused, which is what it turns out to be if the process dies.

use super::job::Job;
use super::models::ModelRouter;
use super::session::UserSession;
use crate::database::Sqlite;
use crate::state::{now, random_id};
use assistant::question::UnsavedQuestion;
use assistant::{AnswerObserver, Assistant};
use futures::channel::mpsc;
use library::{Entry, StoreError};
use protocol::{ErrorCode, Event, Message, Millis, ModelErrorKind, Provider, RunId, RunState};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// A question is written to disk while the model thinks. Waiting this long first lets a burst of other questions reach
/// the model too, ahead of any write.
const FILING_DELAY: Duration = Duration::from_millis(150);

struct Watchers<'a> {
    session: &'a UserSession,
    job: &'a Job,
    is_filed: Cell<bool>,
}

impl Watchers<'_> {
    fn assistant(&self) -> Assistant<'_, Sqlite, ModelRouter, Self> {
        let (session, job) = (self.session, self.job);
        Assistant {
            library: &session.library,
            models: &session.models,
            observer: self,
            settings: &job.settings,
            turn: &job.turn,
        }
    }

    fn answer_id(&self) -> RunId {
        self.job.turn.borrow().answer.id.clone()
    }
}

impl AnswerObserver for Watchers<'_> {
    fn nonce(&self) -> String {
        random_id()[..8].to_owned()
    }

    fn stream(&self, text: &str) {
        for view in self.session.views_of(&self.job.conversation) {
            view.send(&Event::PartialAnswer { run: self.answer_id(), text: text.to_owned() });
        }
        if self.job.is_at_last_step() {
            // A chat site redraws the paragraph that it is writing.
            let is_redrawn = self.job.turn.borrow().answer.provider == Some(Provider::Tab);
            let settled = if is_redrawn { &text[..text.rfind("\n\n").unwrap_or(0)] } else { text };
            self.job.news.send_modify(|news| (news.answer, news.text) = (self.answer_id(), settled.to_owned()));
        }
    }

    fn retrying(&self, at: Millis, because: ModelErrorKind) {
        for view in self.session.views_of(&self.job.conversation) {
            view.send(&Event::Retrying { run: self.answer_id(), at, because });
        }
    }

    async fn changed(&self) {
        self.session.publish(self.job);
        // A council's seats are worth saving as they fill. A failure here shows again at the end.
        let is_council = self.job.turn.borrow().answer.council.is_some();
        if is_council && self.is_filed.get() {
            let _ = self.session.keep(self.job.answer()).await;
        }
    }
}

/// Takes a job off the desk, also after a panic.
struct Finish<'a>(&'a UserSession, &'a Rc<Job>);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.jobs.borrow_mut().retain(|other| !Rc::ptr_eq(other, self.1));
        self.1.ended.cancel();
        self.0.changed();
    }
}

impl UserSession {
    /// Starts the job, unless its conversation has one.
    pub fn launch(self: &Rc<Self>, job: Job) -> Result<Rc<Job>, ErrorCode> {
        self.make_way(&job.conversation)?;
        let job = Rc::new(Job { halt: self.app.chats.cut_off.child_token(), ..job });
        self.jobs.borrow_mut().push(Rc::clone(&job));
        self.publish(&job);
        let (session, own) = (Rc::clone(self), Rc::clone(&job));
        self.app.chats.tasks.spawn_local(async move { session.perform(&own).await });
        Ok(job)
    }

    async fn perform(&self, job: &Rc<Job>) {
        let finish = Finish(self, job);
        let outcome = match &job.flow {
            Some(flow) => Box::pin(self.pursue(job, flow)).await,
            None => self.answer(job).await,
        };
        let is_done = outcome.state == RunState::Done;
        drop(finish);
        job.news.send_modify(|news| (news.answer, news.outcome) = (outcome.id.clone(), Some(Box::new(outcome))));
        if is_done {
            self.app.chats.closing.run_until_cancelled(Box::pin(self.do_chores(job))).await;
        }
    }

    /// Writes the job's turn, and gives the answer once it is on record.
    pub async fn answer(&self, job: &Job) -> Message {
        let watchers = Watchers { session: self, job, is_filed: Cell::new(false) };
        let (nudge, nudges) = mpsc::unbounded();
        job.nudge.replace(Some(nudge));
        let answered = CancellationToken::new();
        let answering = async {
            job.halt.run_until_cancelled(Box::pin(watchers.assistant().answer(nudges))).await;
            job.turn.borrow_mut().end(job.halted_as.get());
            answered.cancel();
        };
        let filing = async {
            answered.run_until_cancelled(tokio::time::sleep(FILING_DELAY)).await;
            self.file(job).await?;
            if !answered.is_cancelled() {
                self.keep(job.answer()).await?;
                watchers.is_filed.set(true);
                job.news.send_modify(|news| news.filed_answer = Some(watchers.answer_id()));
                self.changed();
            }
            Ok::<(), StoreError>(())
        };
        let ((), mut kept) = futures::join!(answering, filing);
        if kept.is_ok() {
            kept = self.keep(job.answer()).await;
        }
        if let Err(error) = kept {
            tracing::error!("an answer could not be saved: {error}");
            let answer = &mut job.turn.borrow_mut().answer;
            (answer.state, answer.refusal) = (RunState::Failed, Some((ErrorCode::Storage, error.to_string())));
        }
        self.publish(job);
        job.answer()
    }

    /// Puts the job's question and its captures into the library, unless they are there.
    pub async fn file(&self, job: &Job) -> Result<(), StoreError> {
        let unsaved = job.turn.borrow().unsaved.clone();
        let Some(UnsavedQuestion { question, captures }) = unsaved else { return Ok(()) };
        for capture in &captures {
            self.library.save_capture(&job.conversation, capture).await?;
        }
        self.library.save_message(&question, now()).await?;
        job.turn.borrow_mut().unsaved = None;
        job.news.send_modify(|news| news.is_question_filed = true);
        Ok(())
    }

    pub async fn keep(&self, mut message: Message) -> Result<(), StoreError> {
        if message.state == RunState::Running {
            (message.state, message.progress) = (RunState::Paused, None);
        }
        self.library.save_message(&message, now()).await
    }

    /// The title and the TL;DR. The conversation is free meanwhile, so the answer may have changed by the end.
    async fn do_chores(&self, job: &Job) {
        let watchers = Watchers { session: self, job, is_filed: Cell::new(true) };
        let assistant = watchers.assistant();
        if assistant.write_title().await.is_some() {
            self.changed();
        }
        let Some(tldr) = assistant.digest().await else { return };
        let Message { id, text, spent, .. } = job.answer();
        if let Ok(Some(Entry::Message(held))) = self.library.entry(&id).await
            && held.text == text
            && self.job_with(&id).is_none()
            && self.keep(Message { tldr: Some(tldr), spent, ..held }).await.is_ok()
        {
            self.changed();
        }
    }
}
