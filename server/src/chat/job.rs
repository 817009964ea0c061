//! What is under way in one conversation: an answer, or a workflow with the answer of its current step.

use assistant::Turn;
use assistant::workflow::Flow;
use futures::channel::mpsc;
use protocol::{ConversationId, Message, RunId, RunState, Settings};
use std::cell::{Cell, RefCell};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub struct Job {
    pub conversation: ConversationId,
    pub settings: Settings,
    /// Before a workflow's first step, its answer has no id.
    pub turn: RefCell<Turn>,
    pub flow: Option<RefCell<Flow>>,
    /// Tells a sitting council that the user has changed a seat.
    pub nudge: RefCell<Option<mpsc::UnboundedSender<()>>>,
    pub news: watch::Sender<News>,
    pub halt: CancellationToken,
    /// Paused, unless it was the user who halted it.
    pub halted_as: Cell<RunState>,
    pub ended: CancellationToken,
}

/// What the caller who asked has to know. Only the latest is kept, so a slow reader costs no memory.
#[derive(Clone, Default)]
pub struct News {
    /// Of a workflow, that of its last step once that has begun.
    pub answer: RunId,
    /// The answer so far, without an end that is likely to change.
    pub text: String,
    pub is_question_filed: bool,
    /// The latest answer that has a record while it is still being written.
    pub filed_answer: Option<RunId>,
    /// The answer as it ended, once it is on record.
    pub outcome: Option<Box<Message>>,
}

impl Job {
    pub fn new(settings: Settings, turn: Turn, flow: Option<Flow>) -> Self {
        let answer = flow.as_ref().map_or(&turn.answer, |flow| &flow.card);
        Self {
            conversation: answer.conversation.clone(),
            news: watch::Sender::new(News { answer: answer.id.clone(), ..News::default() }),
            settings,
            turn: RefCell::new(turn),
            flow: flow.map(RefCell::new),
            nudge: RefCell::default(),
            halt: CancellationToken::new(),
            halted_as: Cell::new(RunState::Paused),
            ended: CancellationToken::new(),
        }
    }

    pub fn answer(&self) -> Message {
        self.turn.borrow().answer.clone()
    }

    /// Its messages that are ahead of their records, oldest first.
    pub fn messages(&self) -> Vec<Message> {
        let turn = self.turn.borrow();
        let question = turn.unsaved.as_ref().map(|unsaved| unsaved.question.clone());
        let card = self.flow.as_ref().map(|flow| flow.borrow().card.clone());
        let answer = (!turn.answer.id.0.is_empty()).then(|| turn.answer.clone());
        let mut messages: Vec<_> = [question, card, answer].into_iter().flatten().collect();
        messages.sort_by_key(|message| message.at);
        messages
    }

    /// Whether the answer under way is the one that the caller waits for.
    pub fn is_at_last_step(&self) -> bool {
        let is_last = |flow: &RefCell<Flow>| {
            flow.borrow().card.workflow.as_ref().is_some_and(|run| run.position + 1 == run.steps.len())
        };
        self.flow.as_ref().is_none_or(is_last)
    }

    /// Resolves once what has been written so far is on record.
    pub async fn stop(&self) {
        self.halted_as.set(RunState::Cancelled);
        self.halt.cancel();
        self.ended.cancelled().await;
    }
}
