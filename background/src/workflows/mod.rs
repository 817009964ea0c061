//! The workflows under way. Their steps are ordinary answers and runs, and a new worker takes them up again.

mod commands;
mod lifecycle;
mod saving;
mod steps;

use assistant::workflow::Flow;
use futures::future::AbortHandle;
use protocol::{ConversationId, Message, RunId, TabId, WindowId};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
pub struct Workflows(RefCell<Vec<Rc<Job>>>);

#[derive(Serialize, Deserialize)]
struct Job {
    flow: RefCell<Flow>,
    setting: RefCell<Setting>,
    #[serde(skip)]
    task: RefCell<Option<AbortHandle>>,
}

/// What the worker knows of a flow beyond the flow itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Setting {
    window: WindowId,
    epoch: String,
    /// Where the page is read, and where tasks and routines start.
    tab: Option<TabId>,
}

impl Job {
    fn card(&self) -> Message {
        self.flow.borrow().card.clone()
    }

    fn entry(&self) -> Option<RunId> {
        self.flow.borrow().entry().cloned()
    }

    fn is_running(&self) -> bool {
        self.flow.borrow().is_running()
    }
}

impl Workflows {
    /// A card as it stands now, if its workflow is under way.
    pub fn card(&self, id: &RunId) -> Option<Message> {
        self.get(id).map(|job| job.card())
    }

    pub fn conversations(&self) -> Vec<ConversationId> {
        self.running().iter().map(|job| job.card().conversation).collect()
    }

    fn running(&self) -> Vec<Rc<Job>> {
        self.0.borrow().iter().filter(|job| job.is_running()).cloned().collect()
    }

    fn get(&self, card: &RunId) -> Option<Rc<Job>> {
        self.0.borrow().iter().find(|job| job.flow.borrow().card.id == *card).cloned()
    }

    /// Drops whatever the workflow is doing, and forgets it. Its step goes on.
    fn remove(&self, card: &RunId) {
        if let Some(job) = self.get(card) {
            job.task.take().inspect(AbortHandle::abort);
            self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, &job));
        }
    }
}
