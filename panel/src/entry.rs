//! One entry of a conversation: a run or a message. Each has signals of its own, so a change redraws one row.

use leptos::prelude::{ArcRwSignal, Set, Update};
use protocol::bridge::Role;
use protocol::{ConversationId, LedgerEntry, Message, Millis, ModelErrorKind, RunId, RunState, RunView, Spent};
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
    Message(Arc<Message>),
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

impl Content {
    pub fn id(&self) -> &RunId {
        match self {
            Self::Run(run) => &run.id,
            Self::Message(message) => &message.id,
        }
    }

    pub fn conversation(&self) -> &ConversationId {
        match self {
            Self::Run(run) => &run.conversation,
            Self::Message(message) => &message.conversation,
        }
    }

    /// Sorts by time, and an answer after a question of the same millisecond.
    pub fn order(&self) -> (Millis, bool) {
        match self {
            Self::Run(run) => (run.started_at, false),
            Self::Message(message) => (message.at, message.role == Role::Assistant),
        }
    }

    pub fn is_running(&self) -> bool {
        match self {
            Self::Run(run) => run.state == RunState::Running,
            Self::Message(message) => message.state == RunState::Running,
        }
    }

    pub fn spent(&self) -> &[Spent] {
        match self {
            Self::Run(run) => &run.spent,
            Self::Message(message) => &message.spent,
        }
    }

    pub fn run(&self) -> Option<&Arc<RunView>> {
        match self {
            Self::Run(run) => Some(run),
            Self::Message(_) => None,
        }
    }

    pub fn message(&self) -> Option<&Arc<Message>> {
        match self {
            Self::Run(_) => None,
            Self::Message(message) => Some(message),
        }
    }
}
