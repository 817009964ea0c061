//! One entry of a conversation: a run or a message. Each has signals of its own, so a change redraws one row.

use leptos::prelude::{ArcRwSignal, Set, Update};
use protocol::{
    AssistantMessage, BatchCard, ConversationId, LedgerEntry, Message, Millis, ModelErrorKind, RunId, RunState,
    RunView, Spent, UserMessage, WorkflowRun,
};
use std::sync::Arc;

#[derive(Clone)]
pub struct Entry {
    /// The key of its row. An entry that leaves and comes back has new signals, and so needs a new row.
    pub serial: u32,
    pub content: Content,
    /// `content` again, for the row to follow.
    pub shown: ArcRwSignal<Content>,
    pub extra: ArcRwSignal<Extra>,
}

#[derive(Clone)]
pub enum Content {
    Run(Arc<RunView>),
    Question(Arc<UserMessage>),
    Answer(Arc<AssistantMessage>),
    Workflow(Arc<AssistantMessage>, Arc<WorkflowRun>),
    Batch(Arc<BatchCard>),
}

/// What the panel knows of an entry beside its own fields.
#[derive(Default)]
pub struct Extra {
    pub partial_answer: String,
    /// The index of the earlier answer that the user has paged to.
    pub version: Option<usize>,
    pub retry: Option<(Millis, ModelErrorKind)>,
    pub ledger: Option<Arc<Vec<LedgerEntry>>>,
}

impl Entry {
    pub fn new(serial: u32, content: Content) -> Self {
        Self { serial, shown: ArcRwSignal::new(content.clone()), content, extra: ArcRwSignal::new(Extra::default()) }
    }

    pub fn replace(&mut self, content: Content) {
        // A further step means that the streamed answer was not final.
        let has_moved_on = match (&self.content, &content) {
            (Content::Run(old), Content::Run(new)) => !new.answer.is_empty() || new.steps.len() != old.steps.len(),
            _ => false,
        };
        self.extra.update(|extra| {
            extra.retry = None;
            if has_moved_on || !content.is_running() {
                extra.partial_answer.clear();
            }
        });
        self.shown.set(content.clone());
        self.content = content;
    }
}

/// The list of rows is the same for as long as its entries are, whatever they come to hold.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl From<Message> for Content {
    fn from(message: Message) -> Self {
        match message {
            Message::Question(question) => Self::Question(question.into()),
            Message::Answer(answer) => Self::Answer(answer.into()),
            Message::Workflow(card, run) => Self::Workflow(card.into(), run.into()),
            Message::Batch(card) => Self::Batch(card.into()),
        }
    }
}

impl Content {
    pub fn id(&self) -> &RunId {
        self.head().0
    }

    pub fn conversation(&self) -> &ConversationId {
        self.head().1
    }

    /// Sorts by time, and an answer after a question of the same millisecond.
    pub fn order(&self) -> (Millis, bool) {
        (self.head().2, !matches!(self, Self::Run(_) | Self::Question(_)))
    }

    pub fn is_running(&self) -> bool {
        self.state() == RunState::Running
    }

    pub fn state(&self) -> RunState {
        self.head().3
    }

    fn head(&self) -> (&RunId, &ConversationId, Millis, RunState) {
        match self {
            Self::Run(run) => (&run.id, &run.conversation, run.started_at, run.state),
            Self::Question(question) => (&question.id, &question.conversation, question.at, RunState::Done),
            Self::Answer(answer) | Self::Workflow(answer, _) => {
                (&answer.id, &answer.conversation, answer.at, answer.state)
            }
            Self::Batch(card) => (&card.id, &card.conversation, card.at, card.state),
        }
    }

    pub fn spent(&self) -> &[Spent] {
        match self {
            Self::Run(run) => &run.spent,
            Self::Answer(answer) | Self::Workflow(answer, _) => &answer.spent,
            Self::Question(_) | Self::Batch(_) => &[],
        }
    }

    pub fn run(&self) -> Option<&Arc<RunView>> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }

    pub fn question(&self) -> Option<&Arc<UserMessage>> {
        if let Self::Question(question) = self { Some(question) } else { None }
    }

    pub fn answer(&self) -> Option<&Arc<AssistantMessage>> {
        if let Self::Answer(answer) = self { Some(answer) } else { None }
    }

    pub fn batch(&self) -> Option<&Arc<BatchCard>> {
        if let Self::Batch(card) = self { Some(card) } else { None }
    }
}
