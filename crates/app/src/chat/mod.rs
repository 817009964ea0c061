//! Answers as jobs.

mod answer;
mod questions;

use crate::jobs::{Job, Registry, Saved, Status};
use crate::{App, Platform, Result};
use assistant::{TURN_VERSION, Turn};
use futures::channel::mpsc;
use library::Entry;
use protocol::{AssistantMessage, ConversationId, Council, RunId, RunState, SeatId, TabId, WindowId};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Names the conversation whose answer a restart cut off, for the first panel to open.
const INTERRUPTED_KEY: &str = "interrupted";

/// It stays in the registry after its answer has ended, while the title and the TL;DR are written.
#[derive(Default, Serialize, Deserialize)]
pub struct TurnJob {
    turn: RefCell<Turn>,
    #[serde(rename = "setting")]
    context: RefCell<TurnContext>,
    /// From its start until its end is saved.
    #[serde(skip)]
    is_busy: Cell<bool>,
    /// The library has its question and its answer.
    #[serde(skip)]
    is_recorded: Cell<bool>,
    /// Tells a running council that the user has changed a seat.
    #[serde(skip)]
    seat_changes: RefCell<Option<mpsc::UnboundedSender<()>>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct TurnContext {
    window: WindowId,
    epoch: String,
    /// The page that has yet to be read for the question.
    unread: Option<UnreadPage>,
}

/// A tab may move on, and a restart gives its id to another, so it is read only while it is at this address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct UnreadPage {
    tab: TabId,
    #[serde(default)]
    address: String,
}

impl TurnJob {
    fn new(turn: Turn, window: WindowId, unread: Option<UnreadPage>) -> Rc<Self> {
        let context = RefCell::new(TurnContext { window, epoch: String::new(), unread });
        Rc::new(Self { turn: RefCell::new(turn), context, ..Self::default() })
    }

    pub(crate) fn answer(&self) -> AssistantMessage {
        self.turn.borrow().answer.clone()
    }

    fn state(&self) -> RunState {
        self.turn.borrow().answer.state
    }

    /// The keys of the chat-site requests that have failed for a seat.
    pub(crate) fn failed_requests(council: &Council, seat: SeatId) -> Vec<String> {
        let failures = council.seat(seat).into_iter().flat_map(|seat| &seat.failures);
        failures.filter_map(|route| Some(route.failure.site_request.as_ref()?.key.clone())).collect()
    }

    pub(crate) fn conversation(&self) -> ConversationId {
        self.turn.borrow().answer.conversation.clone()
    }
}

impl Saved for TurnJob {
    const PREFIXES: &[&str] = &["turn:", "halted:"];
    const VERSION: (&str, u32) = ("/turn/version", TURN_VERSION);

    fn key(&self) -> String {
        self.id().0
    }

    fn status(&self) -> Option<Status> {
        match self.state() {
            RunState::Running => Some(Status::Active),
            RunState::Paused | RunState::Failed => Some(Status::Halted),
            // A stopped turn is kept only for the page that it has yet to read.
            RunState::Cancelled if self.context.borrow().unread.is_some() => Some(Status::Halted),
            RunState::Cancelled | RunState::Done | RunState::Waiting => None,
        }
    }
}

impl Job for TurnJob {
    fn id(&self) -> RunId {
        self.turn.borrow().answer.id.clone()
    }

    fn shown_in(&self) -> Option<ConversationId> {
        Some(self.conversation())
    }

    fn entries(&self) -> Vec<Entry> {
        let question = self.turn.borrow().unsaved.as_ref().map(|unsaved| unsaved.question.clone().into());
        question.into_iter().chain([self.answer().into()]).map(Entry::Message).collect()
    }

    fn is_busy(&self, _: &Registry) -> bool {
        self.is_busy.get()
    }

    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()> {
        for job in app.store.list::<Self>(&[Status::Active], "").await?.into_iter().map(Rc::new) {
            // A kill can come between saving the ended answer and forgetting its turn. A retry is saved as running.
            let entry = app.library().await?.entry(&job.id()).await?;
            if entry.is_some_and(|entry| matches!(entry.state(), RunState::Done | RunState::Cancelled)) {
                app.log(app.store.forget::<Self>(&job.key()).await);
            } else if job.context.borrow().epoch != app.epoch {
                job.turn.borrow_mut().end(RunState::Paused);
                app.log(app.record_turn(&job).await);
                app.log(app.browser()?.set_session_value(INTERRUPTED_KEY, job.conversation().0.into()).await);
            } else {
                job.is_busy.set(true);
                job.is_recorded.set(true);
                app.jobs.insert(&job);
                app.launch_turn(&job);
            }
        }
        Ok(())
    }

    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, state: RunState) -> Result<bool> {
        let Some(job) = app.jobs.get::<Self>(id) else { return Ok(false) };
        app.jobs.set_task(&*job, None);
        app.end_turn(&job, state).await;
        app.jobs.remove(&*job);
        Ok(true)
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()> {
        app.discard_deleted_of::<Self>(conversations).await
    }

    async fn awaiting_user<P: Platform>(app: &App<P>) -> Vec<ConversationId> {
        let interrupted = async {
            let stored = app.platform.browser()?.session_value(INTERRUPTED_KEY).await.ok()?;
            let id = ConversationId(stored.as_str()?.to_owned());
            let (last, _) = app.library().await.ok()?.entries(&id, None, 1).await.ok()?;
            matches!(last.first(), Some(Entry::Message(answer)) if answer.state() == RunState::Paused).then_some(id)
        };
        Vec::from_iter(interrupted.await)
    }
}
