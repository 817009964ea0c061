//! Asking, and what the user can do with an answer afterwards.

use super::{Job, Setting, Unread, saving};
use crate::commands::{CommandError, checked};
use crate::store::library;
use crate::worker::Worker;
use assistant::question::{self, MAX_MENTIONS};
use assistant::{Turn, council};
use library::Entry;
use protocol::{
    ConversationId, Council, ErrorCode, Event, MAX_PASTED_CHARS, MAX_QUESTION_CHARS, Message, Question, RunId,
    RunState, SeatId, SeatOrder, WindowId,
};
use std::rc::Rc;

impl Worker {
    pub async fn ask(self: &Rc<Self>, window: WindowId, question: Question) -> Result<(), CommandError> {
        let Question { text, tab, choice, mut mentions, with_selection } = question;
        let text = checked(&text, MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)?;
        mentions.truncate(MAX_MENTIONS);
        self.reload_preferences().await;
        let choice = choice.unwrap_or_else(|| self.preferences.settings().chat_model.clone());
        let council = self.council_for(&choice).await?;
        let state = self.panels.state(window).unwrap_or_default();
        if let Some(id) = &state.conversation {
            self.ensure_idle(id).await?;
        }
        let conversation = self.conversation_for(window, state.conversation.clone(), text).await?;
        let context = self.hand_over_context(window, with_selection).await?;
        let open = match tab {
            Some(tab) => self.page_in(tab).await,
            None => None,
        };
        let unread = open.filter(|page| !context.iter().any(|held| super::context::is_page_at(held, &page.address)));
        let question = Message {
            id: RunId(chrome::random_id()),
            at: self.next_entry_time(&conversation).await?,
            text: text.to_owned(),
            conversation: conversation.clone(),
            sources: super::context::labels_of(&context),
            context,
            mentions,
            ..Message::default()
        };
        library().await?.save_message(&question, chrome::now()).await?;
        let job = self.new_job(window, &question, None, choice, council).await;
        job.setting.borrow_mut().unread = unread;
        self.panels.change(window, |state| {
            state.draft.clear();
            state.conversation = Some(conversation.clone());
        });
        self.publish_message(question);
        self.begin_chat(&job).await?;
        self.tell_info(window).await
    }

    /// A failed or paused answer goes on from where it stopped. Any other is written anew.
    pub async fn retry(
        self: &Rc<Self>,
        window: WindowId,
        id: &RunId,
        choice: Option<String>,
    ) -> Result<(), CommandError> {
        let old = self.message(id).await?;
        let question = self.message(&old.question.clone().ok_or(ErrorCode::NotFound)?).await?;
        let choice = choice.unwrap_or_else(|| old.choice.clone());
        self.ensure_idle(&old.conversation).await?;
        let job = match saving::halted(id).await?.filter(|_| choice == old.choice) {
            Some((mut turn, setting)) => {
                if let Some(council) = turn.answer.council.as_deref_mut() {
                    council::retry_failed(council);
                }
                self.sites.allow_retry(id).await?;
                Job::new(turn, Setting { window, ..setting })
            }
            None => {
                let council = self.council_for(&choice).await?;
                self.sites.forget(id).await?;
                let job = self.new_job(window, &question, Some(&old), choice, council).await;
                job.inherit(&old, self.left_unread(id).await?);
                job
            }
        };
        self.begin_chat(&job).await
    }

    pub async fn edit(self: &Rc<Self>, window: WindowId, id: &RunId, text: &str) -> Result<(), CommandError> {
        let question = Message {
            text: checked(text, MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)?.to_owned(),
            ..self.message(id).await?
        };
        if question.question.is_some() {
            return Err(CommandError::new(ErrorCode::BadCommand, "only a question can be edited"));
        }
        let library = library().await?;
        let later = library.entries_after(&question.conversation, id).await?;
        let old = question::answer_to(&library, id, &later).await?;
        let choice = question::choice_after_edit(old.as_ref(), &self.preferences.settings());
        let council = self.council_for(&choice).await?;
        library.save_message(&question, chrome::now()).await?;
        let job = self.new_job(window, &question, None, choice, council).await;
        if let Some(old) = &old {
            job.inherit(old, self.left_unread(&old.id).await?);
        }
        self.delete_entries(&question.conversation, later).await?;
        self.publish_message(question);
        self.begin_chat(&job).await
    }

    /// The page that an unfinished answer has yet to read.
    async fn left_unread(&self, answer: &RunId) -> Result<Option<Unread>, CommandError> {
        match self.chats.get(answer) {
            Some(job) => Ok(job.setting.borrow().unread.clone()),
            None => Ok(saving::halted(answer).await?.and_then(|(_, setting)| setting.unread)),
        }
    }

    pub async fn delete_entries(
        self: &Rc<Self>,
        conversation: &ConversationId,
        ids: Vec<RunId>,
    ) -> Result<(), CommandError> {
        for id in &ids {
            self.chats.get(id).inspect(|job| self.chats.remove(job));
            saving::forget(id).await?;
            self.sites.forget(id).await?;
        }
        self.drop_runs(conversation, &ids).await?;
        library().await?.delete_entries(conversation, &ids, chrome::now()).await?;
        self.panels.tell_watchers(conversation, &Event::Removed { entries: ids });
        self.drop_deleted_workflows().await?;
        self.tidy().await;
        Ok(())
    }

    /// Drops the work and the saved turns of answers that are no longer in the library.
    pub async fn drop_deleted_chats(&self) -> Result<(), CommandError> {
        for job in self.chats.all() {
            if library().await?.entry(&job.answer().id).await?.is_none() {
                self.chats.remove(&job);
                saving::forget(&job.answer().id).await?;
            }
        }
        self.drop_deleted_workflows().await?;
        Ok(saving::sweep().await?)
    }

    /// What has been written so far is kept.
    pub async fn stop_chat(&self, job: &Rc<Job>) {
        self.chats.remove(job);
        self.end_chat(job, RunState::Cancelled).await;
    }

    pub async fn order_seat(
        self: &Rc<Self>,
        window: WindowId,
        id: &RunId,
        seat: SeatId,
        order: SeatOrder,
    ) -> Result<(), CommandError> {
        if let SeatOrder::Paste(text) = &order {
            checked(text, MAX_PASTED_CHARS, ErrorCode::QuestionTooLong)?;
        }
        let job = match self.chats.get(id).filter(|job| job.is_running()) {
            Some(job) => job,
            None => {
                let answer = self.message(id).await?;
                self.ensure_idle(&answer.conversation).await?;
                let mut turn = Turn::new(Message { earlier: answer.versions(), ..answer }, None);
                turn.end(RunState::Paused);
                Job::new(turn, Setting { window, ..Setting::default() })
            }
        };
        let failures = job.answer().council.and_then(|council| Some(council.seat(seat)?.failures.clone()));
        for site_request in
            failures.ok_or(ErrorCode::NotFound)?.iter().filter_map(|route| route.failure.site_request.as_ref())
        {
            self.sites.allow_request_retry(&site_request.key).await?;
        }
        job.turn.borrow_mut().answer.council.as_deref_mut().map(|council| council::apply_order(council, seat, order));
        match job.nudge.take().filter(|nudge| job.is_running() && nudge.unbounded_send(()).is_ok()) {
            Some(nudge) => drop(job.nudge.replace(Some(nudge))),
            None => self.begin_chat(&job).await?,
        }
        Ok(())
    }

    pub async fn remember(&self, id: &RunId, accept: bool) -> Result<(), CommandError> {
        let (library, mut answer) = (library().await?, self.message(id).await?);
        if let Some(statement) = answer.suggestion.take().filter(|_| accept) {
            library.add_memory(&chrome::random_id(), &statement, chrome::now()).await?;
            self.announce_library_change().await;
        }
        self.chats.get(id).inspect(|job| job.turn.borrow_mut().answer.suggestion = None);
        library.save_message(&answer, chrome::now()).await?;
        self.publish_message(answer);
        Ok(())
    }

    /// The message as it stands now.
    pub async fn message(&self, id: &RunId) -> Result<Message, CommandError> {
        match (self.chats.get(id), library().await?.entry(id).await?) {
            (Some(job), _) => Ok(job.answer()),
            (None, Some(Entry::Message(message))) => Ok(message),
            (None, _) => Err(ErrorCode::NotFound.into()),
        }
    }

    /// One thing at a time is under way in a conversation.
    pub async fn ensure_idle(&self, id: &ConversationId) -> Result<(), CommandError> {
        let is_running = self.runs.of_conversation(id).is_some_and(|slot| slot.view().state == RunState::Running);
        let is_running = is_running || self.workflows.conversations().contains(id) || self.has_working_batch(id);
        if is_running || self.chats.is_answering(id) { Err(ErrorCode::StillAnswering.into()) } else { Ok(()) }
    }

    pub async fn council_for(&self, choice: &str) -> Result<Option<Box<Council>>, CommandError> {
        let seed = u32::from_str_radix(&chrome::random_id()[..8], 16).unwrap_or_default();
        let (library, settings) = (library().await?, self.preferences.settings());
        Ok(question::council_for(&library, &settings, choice, seed).await?)
    }

    /// A job that answers `question`, in the place of `old` if there is one.
    pub(super) async fn new_job(
        &self,
        window: WindowId,
        question: &Message,
        old: Option<&Message>,
        choice: String,
        council: Option<Box<Council>>,
    ) -> Rc<Job> {
        let answer = Message { council, ..question::blank_answer(question, old, RunId(chrome::random_id()), choice) };
        let language = match question.text.starts_with('/') {
            true => None,
            false => chrome::i18n::detect_language(&protocol::clip(&question.text, 1_000)).await,
        };
        Job::new(Turn::new(answer, language), Setting { window, ..Setting::default() })
    }

    pub(super) async fn begin_chat(self: &Rc<Self>, job: &Rc<Job>) -> Result<(), CommandError> {
        self.chats.get(&job.answer().id).inspect(|old| self.chats.remove(old));
        job.setting.borrow_mut().epoch.clone_from(&self.runs.epoch);
        {
            let answer = &mut job.turn.borrow_mut().answer;
            (answer.state, answer.tldr, answer.failures, answer.refusal) = (RunState::Running, None, Vec::new(), None);
        }
        if let Err(error) = self.keep(job).await {
            self.end_chat(job, RunState::Failed).await;
            return Err(error.into());
        }
        self.launch_chat(job);
        Ok(())
    }
}
