//! The answers under way. As with runs, the worker owns them, and a new worker takes them up again.

mod answering;
mod context;
mod questions;
mod saving;
mod steps;

pub use context::Drafts;

use crate::worker::Worker;
use assistant::Turn;
use futures::channel::{mpsc, oneshot};
use futures::future::AbortHandle;
use protocol::{ConversationId, Event, Message, RunId, RunState, TabId, WindowId};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
pub struct Chats(RefCell<Vec<Rc<Job>>>);

pub struct Job {
    turn: RefCell<Turn>,
    setting: RefCell<Setting>,
    task: RefCell<Option<AbortHandle>>,
    /// Tells a sitting council that the user has changed a seat.
    nudge: RefCell<Option<mpsc::UnboundedSender<()>>>,
    /// Dropped once the answer has ended and is on record.
    waiters: RefCell<Vec<oneshot::Sender<()>>>,
}

/// What the worker knows of a turn beyond the turn itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Setting {
    window: WindowId,
    epoch: String,
    /// The page that has yet to be read for the question.
    unread: Option<Unread>,
}

/// A tab may move on, and a restart gives its id to another, so it is read only while it is at this address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Unread {
    tab: TabId,
    #[serde(default)]
    address: String,
}

impl Job {
    fn new(turn: Turn, setting: Setting) -> Rc<Self> {
        let (turn, setting) = (RefCell::new(turn), RefCell::new(setting));
        let waiters = RefCell::default();
        Rc::new(Self { turn, setting, task: RefCell::default(), nudge: RefCell::default(), waiters })
    }

    pub fn answer(&self) -> Message {
        self.turn.borrow().answer.clone()
    }

    /// Takes over from the answer that it replaces the page that is still to be read, or the note that it was not.
    fn inherit(&self, old: &Message, unread: Option<Unread>) {
        self.turn.borrow_mut().answer.unread = old.unread;
        self.setting.borrow_mut().unread = unread;
    }

    fn is_running(&self) -> bool {
        self.turn.borrow().answer.state == RunState::Running
    }
}

impl Chats {
    pub fn all(&self) -> Vec<Rc<Job>> {
        self.0.borrow().clone()
    }

    pub fn is_working(&self) -> bool {
        self.0.borrow().iter().any(|job| job.is_running())
    }

    pub fn get(&self, answer: &RunId) -> Option<Rc<Job>> {
        self.all().into_iter().find(|job| job.turn.borrow().answer.id == *answer)
    }

    /// Also those whose answer has ended, and whose title or TL;DR is still being written.
    pub fn of_conversation(&self, id: &ConversationId) -> Vec<Rc<Job>> {
        self.all().into_iter().filter(|job| job.turn.borrow().answer.conversation == *id).collect()
    }

    pub fn is_answering(&self, id: &ConversationId) -> bool {
        self.of_conversation(id).iter().any(|job| job.is_running())
    }

    /// Drops whatever the job is doing, and forgets it.
    fn remove(&self, job: &Rc<Job>) {
        job.task.take().inspect(AbortHandle::abort);
        self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, job));
    }
}

impl Worker {
    /// What `tab` shows now, with the secrets taken out of its address as they are out of a capture's.
    async fn page_in(&self, tab: TabId) -> Option<Unread> {
        let mut address = chrome::tabs::get(tab).await.ok()?.url;
        self.capture_scrubber().address(&mut address);
        Some(Unread { tab, address })
    }

    pub fn publish_message(&self, message: Message) {
        self.panels.tell_watchers(&message.conversation.clone(), &Event::Message(Box::new(message)));
    }
}
