//! Produces one answer, from the saved question to the finished text.

use crate::prompt_context::PromptContext;
use crate::source_texts::SourceTexts;
use crate::{Models, TokenBudget, citations, council};
use hybrid_client::{Answer, Call, Draft, InvokeError, Progress, Route};
use library::{Entry, Library, Store, StoreError};
use protocol::bridge::Role;
use protocol::{
    AnswerProgress, AssistantMessage, Coverage, ErrorCode, Message, Millis, ModelErrorKind, Provider, Purpose, Reading,
    RouteError, RunState, Settings, Spent, Stage, UserMessage,
};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use text::Query;

pub const TURN_VERSION: u32 = 1;
/// How the question before counts in the search for passages, since a follow-up often only says "it".
const PREVIOUS_QUESTION_WEIGHT: f32 = 0.3;

/// An answer under way. Saved whenever it changes, it lets another process resume where this one stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Turn {
    pub version: u32,
    pub answer: AssistantMessage,
    /// The question's language, as a BCP 47 code.
    pub language: Option<String>,
    /// The notes on each part of a long text so far, and the token budget by which it was cut into parts.
    pub(crate) notes: Vec<String>,
    #[serde(rename = "notesRoom")]
    pub(crate) notes_budget: Option<TokenBudget>,
    /// The question, until it has been saved to the library.
    #[serde(skip)]
    pub unsaved: Option<crate::question::UnsavedQuestion>,
}

impl Turn {
    /// `answer` needs its id, conversation, time, question and choice.
    pub fn new(answer: AssistantMessage, language: Option<String>) -> Self {
        let answer = AssistantMessage { state: RunState::Running, ..answer };
        Self { version: TURN_VERSION, answer, language, ..Self::default() }
    }

    /// Sets it running again, with what it has done so far.
    pub fn restart(&mut self) {
        let answer = &mut self.answer;
        (answer.state, answer.tldr, answer.failures, answer.refusal) = (RunState::Running, None, Vec::new(), None);
    }

    /// Ends the turn, unless it has ended.
    pub fn end(&mut self, state: RunState) {
        if self.answer.state == RunState::Running {
            (self.answer.state, self.answer.progress) = (state, None);
        }
    }
}

/// Receives the answer's progress.
pub trait AnswerObserver {
    /// A few characters that no page can guess.
    fn nonce(&self) -> String;
    /// The answer's text so far. It replaces what came before.
    fn stream(&self, text: &str);
    fn retrying(&self, at: Millis, because: ModelErrorKind);
    /// Removes the stored secrets from a text that goes into a prompt.
    fn scrub(&self, _text: &mut String) {}
    /// The turn has changed, and is to be shown and saved.
    async fn changed(&self);
}

pub struct Assistant<'a, S, M, A> {
    pub library: &'a Library<S>,
    pub models: &'a M,
    pub observer: &'a A,
    pub settings: &'a Settings,
    /// Shared, so that the owner can show, save or stop it at any await.
    pub turn: &'a RefCell<Turn>,
}

/// Why there is no answer.
pub(crate) enum AnswerError {
    Models(Vec<RouteError>),
    Refused(ErrorCode, String),
}

impl From<StoreError> for AnswerError {
    fn from(error: StoreError) -> Self {
        Self::Refused(ErrorCode::Storage, error.to_string())
    }
}

impl From<InvokeError> for AnswerError {
    fn from(none: InvokeError) -> Self {
        match none {
            InvokeError::Failed(routes) => Self::Models(routes),
            InvokeError::Cancelled => Self::Models(Vec::new()),
        }
    }
}

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    /// Leaves the turn done or failed. `seat_changes` tells a council that the user has changed one of its seats.
    pub async fn answer(&self, seat_changes: council::SeatChanges) {
        let result = self.try_to_answer(seat_changes).await;
        let mut turn = self.turn.borrow_mut();
        turn.end(if result.is_ok() { RunState::Done } else { RunState::Failed });
        match result {
            Ok(()) => turn.notes.clear(),
            Err(AnswerError::Models(routes)) => turn.answer.failures = routes,
            Err(AnswerError::Refused(kind, detail)) => turn.answer.refusal = Some((kind, detail)),
        }
    }

    async fn try_to_answer(&self, seat_changes: council::SeatChanges) -> Result<(), AnswerError> {
        let choice = self.turn.borrow().answer.choice.clone();
        let mut context = self.context(&self.question().await?, &choice).await?;
        self.change(|answer| {
            answer.sources.absorb(&context.sources);
            answer.omissions.clone_from(&context.omissions);
            (answer.agent, answer.memories) = (context.agent.clone(), context.memories.clone());
            (answer.failures, answer.refusal, answer.suggestion) = (Vec::new(), None, context.suggestion.clone());
        });
        let providers = self.models.providers(&context.route, &context.sources).await;
        let budget = TokenBudget::of(providers.first().copied());
        self.update_recap(&mut context, budget).await;
        let material = SourceTexts::new(&context.own, &context.earlier);
        let shown = if self.change(|answer| answer.council.is_some()) {
            self.run_council(&context, &material, seat_changes).await?
        } else if context.request.reading == Reading::Passages || material.own().is_empty() {
            self.answer_from_passages(&context, &material).await?
        } else {
            let can_fall_back = matches!(providers[..], [Provider::Cloud, _, ..]);
            match self.answer_from_whole(&context, &material, &context.route, budget).await {
                // Parts that were cut for the cloud are too large for the device, so falling back means cutting anew.
                Err(AnswerError::Models(_)) if can_fall_back => {
                    self.answer_from_whole(&context, &material, &Route::Device, TokenBudget::DEVICE).await?
                }
                result => result?,
            }
        };
        // A number that the model was never shown cites nothing.
        self.change(|answer| {
            let cited = citations::numbers(&answer.text).into_iter();
            let cited = cited.filter(|number| shown.contains(&(*number as usize).wrapping_sub(1)));
            answer.citations = cited.filter_map(|number| material.citation(number)).collect();
            citations::renumber(answer);
        });
        Ok(())
    }

    pub(crate) async fn question(&self) -> Result<UserMessage, AnswerError> {
        if let Some(question) = self.turn.borrow().unsaved_question() {
            return Ok(question);
        }
        let id = self.turn.borrow().answer.question.clone().unwrap_or_default();
        match self.library.entry(&id).await? {
            Some(Entry::Message(Message::Question(question))) => Ok(question),
            _ => Err(AnswerError::Refused(ErrorCode::NotFound, String::new())),
        }
    }

    /// Gives the passages that the model was shown.
    async fn answer_from_passages(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
    ) -> Result<Vec<usize>, AnswerError> {
        let (call, mut chosen) = self.call_with_passages(context, material, &context.route, "answer");
        let answer = self.call_streamed(&call, "").await?;
        let chosen = chosen.swap_remove(answer.draft.unwrap_or(chosen.len() - 1));
        let (used, total) = (chosen.len() as u32, material.len() as u32);
        self.change(|answer| answer.coverage = (used < total).then_some(Coverage::Passages { used, total }));
        Ok(chosen)
    }

    /// The question at each size that the route's models may need, with the passages of each. The cloud's is last.
    pub(crate) fn call_with_passages(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
        route: &Route,
        step: &str,
    ) -> (Call, Vec<Vec<usize>>) {
        let mut query = Query::default();
        query.add(&context.request.text, 1.0);
        let previous = context.said.iter().rfind(|said| said.role == Role::User);
        previous.into_iter().for_each(|said| query.add(&said.text, PREVIOUS_QUESTION_WEIGHT));
        let (ranked, nonce) = (material.ranked(&query), self.observer.nonce());
        let fits_whole = material.best(&ranked, context.spare(TokenBudget::DEVICE)).len() == material.len();
        let device = [TokenBudget::DEVICE, TokenBudget::DEVICE_SELECTIVE, TokenBudget::DEVICE_SMALL];
        let far = if matches!(route, Route::Tab(_)) { TokenBudget::TAB } else { TokenBudget::CLOUD };
        let budgets = device.into_iter().skip(usize::from(!fits_whole)).chain([far]);
        let (mut drafts, chosen): (Vec<_>, _) =
            budgets.map(|budget| context.with_passages(budget, &nonce, material, &ranked)).unzip();
        let cloud_draft = drafts.pop();
        let call = self.call(context, route, step, Purpose::Chat, drafts[0].clone());
        (Call { drafts, cloud_draft, ..call }, chosen)
    }

    /// `step` tells this call from the turn's others, so that a chat tab is never sent it twice.
    pub(crate) fn call(
        &self,
        context: &PromptContext,
        route: &Route,
        step: &str,
        purpose: Purpose,
        draft: Draft,
    ) -> Call {
        let turn = self.turn.borrow();
        Call {
            run: Some(turn.answer.id.clone()),
            system: Some(context.system.clone()),
            is_dated: true,
            route: route.clone(),
            model: context.cloud_model.clone(),
            language: turn.language.clone(),
            step: step.to_owned(),
            ..Call::new(purpose, draft)
        }
    }

    /// Makes a call whose reply, after `before`, is the answer's text.
    pub(crate) async fn call_streamed(&self, call: &Call, before: &str) -> Result<Answer, InvokeError> {
        if before.is_empty() && call.purpose == Purpose::Chat {
            self.report(Stage::Answering, 0, 0).await;
        }
        let progress = |progress: Progress<'_>| {
            let text = match progress {
                Progress::Retrying { at, because } => return self.observer.retrying(at, because),
                Progress::Attempt(provider) => self.change(|answer| {
                    (answer.text, answer.provider) = (before.to_owned(), Some(provider));
                    answer.text.clone()
                }),
                Progress::Chunk(chunk) => self.change(|answer| {
                    answer.text += chunk;
                    answer.text.clone()
                }),
            };
            self.observer.stream(&text);
        };
        let reply = self.models.invoke(&Call { stream: true, ..call.clone() }, &progress).await?;
        self.count(&reply);
        self.change(|answer| {
            (answer.text, answer.provider) = (format!("{before}{}", reply.content.value.trim()), Some(reply.provider));
        });
        Ok(reply)
    }

    /// Makes a call whose reply is not shown as it comes.
    pub(crate) async fn call_silently(&self, call: &Call) -> Result<Answer, InvokeError> {
        let progress = |progress: Progress<'_>| {
            if let Progress::Retrying { at, because } = progress {
                self.observer.retrying(at, because);
            }
        };
        self.models.invoke(call, &progress).await.inspect(|reply| self.count(reply))
    }

    pub(crate) fn count(&self, reply: &Answer) {
        self.change(|answer| Spent::add(&mut answer.spent, reply.provider, reply.usage, reply.ms));
    }

    pub(crate) async fn report(&self, stage: Stage, done: usize, total: usize) {
        self.change(|answer| answer.progress = Some(AnswerProgress { stage, done: done as u32, total: total as u32 }));
        self.observer.changed().await;
    }

    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut AssistantMessage) -> T) -> T {
        change(&mut self.turn.borrow_mut().answer)
    }
}
