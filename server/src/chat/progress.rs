//! Follows one answer, or the workflow that takes its place, for the HTTP request that asked.

use super::session::UserSession;
use assistant::workflow::card_of;
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use protocol::{AssistantMessage, ConversationId, ErrorCode, Event, Message, Provider, RunId, RunState, WorkflowRun};
use std::rc::Rc;
use tokio::sync::watch;

/// What the caller has to know. Only the latest is kept, so a slow reader costs no memory.
#[derive(Clone, Default)]
pub struct Progress {
    /// Of a workflow, that of its last step once that has begun.
    pub answer: RunId,
    /// The answer so far, without an end that is likely to change.
    pub text: String,
    /// The answer as it ended, once it is on record.
    pub outcome: Option<Box<AssistantMessage>>,
}

/// A client of the application. It is made before the question is asked, so that it misses no event.
pub struct Follower {
    session: Rc<UserSession>,
    client: app::ClientId,
    events: UnboundedReceiver<Event>,
    card: Option<(AssistantMessage, WorkflowRun)>,
    /// Of a workflow, that of its latest step.
    answer: AssistantMessage,
    /// Why it could not be saved.
    storage_error: Option<String>,
}

impl Follower {
    pub fn new(session: &Rc<UserSession>, conversation: &ConversationId) -> Self {
        let (client, (sender, events)) = (session.platform.new_client(), mpsc::unbounded());
        session.clients.connect(client, move |event| drop(sender.unbounded_send(event.clone())));
        session.clients.follow(client, conversation.clone());
        Self {
            session: Rc::clone(session),
            client,
            events,
            card: None,
            answer: AssistantMessage::default(),
            storage_error: None,
        }
    }

    /// With `needs_record`, no text is given before its answer is in the library.
    pub fn follow(mut self, id: RunId, needs_record: bool) -> watch::Receiver<Progress> {
        let (progress, receiver) = watch::channel(Progress { answer: id.clone(), ..Progress::default() });
        let session = Rc::clone(&self.session);
        session.spawn(async move |session| {
            loop {
                let event = tokio::select! {
                    biased;
                    Some(event) = self.events.next() => event,
                    () = session.until_ended(&id) => break,
                };
                if let Some(text) = self.take(&id, event) {
                    if needs_record {
                        session.until_recorded(&self.answer.id).await;
                    }
                    progress.send_modify(|progress| (progress.answer, progress.text) = (self.answer.id.clone(), text));
                }
            }
            let outcome = self.outcome();
            progress.send_modify(|progress| {
                (progress.answer, progress.outcome) = (outcome.id.clone(), Some(Box::new(outcome)))
            });
        });
        receiver
    }

    /// Gives the text of the awaited answer, if the event brings more of it.
    fn take(&mut self, id: &RunId, event: Event) -> Option<String> {
        let is_own = |entry: &RunId| entry == id || card_of(entry).as_ref() == Some(id);
        let is_last_step = |(_, run): &(AssistantMessage, WorkflowRun)| run.position + 1 == run.steps.len();
        match event {
            Event::Message(message) => match *message {
                Message::Workflow(card, run) if card.id == *id => self.card = Some((card, run)),
                Message::Answer(answer) if is_own(&answer.id) => self.answer = answer,
                _ => {}
            },
            Event::Refused { kind: ErrorCode::Storage, detail, .. } => self.storage_error = Some(detail),
            Event::PartialAnswer { run, mut text } if run == self.answer.id && self.card.iter().all(is_last_step) => {
                // A chat site redraws the paragraph that it is writing.
                if self.session.provider_of(&run) == Some(Provider::Tab) {
                    text.truncate(text.rfind("\n\n").unwrap_or(0));
                }
                return Some(text);
            }
            _ => {}
        }
        None
    }

    /// It is the card that says what went wrong when a step could not begin.
    fn outcome(&mut self) -> AssistantMessage {
        let has_cause = |card: &AssistantMessage| {
            card.refusal.is_some() || (card.state != RunState::Done && self.answer.state == RunState::Done)
        };
        let mut outcome =
            self.card.take().map(|(card, _)| card).filter(has_cause).unwrap_or_else(|| self.answer.clone());
        match self.storage_error.take() {
            Some(detail) => (outcome.state, outcome.refusal) = (RunState::Failed, Some((ErrorCode::Storage, detail))),
            // It was deleted.
            None if outcome.state == RunState::Running => outcome.state = RunState::Cancelled,
            None => {}
        }
        outcome
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.session.clients.disconnect(self.client);
    }
}
