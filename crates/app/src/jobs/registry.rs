//! The jobs that this process holds, each with the one task that works on it.

use super::Job;
use futures::future::AbortHandle;
use library::Entry;
use protocol::{ConversationId, RunId};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use tokio::sync::Notify;

#[derive(Default)]
pub struct Registry {
    /// The oldest first.
    slots: RefCell<Vec<Slot>>,
    is_restoring: Cell<bool>,
    /// Notified whenever a job has stopped working, has been saved after that, or has been removed.
    pub(crate) changed: Notify,
}

struct Slot {
    job: Rc<dyn Job>,
    task: Option<AbortHandle>,
}

impl Registry {
    /// Cancels any other job with its id.
    pub fn insert(&self, job: &Rc<impl Job>) {
        let is_replaced = |other: &Rc<dyn Job>| other.id() == job.id();
        self.all().into_iter().filter(is_replaced).for_each(|other| self.cancel(&*other));
        self.slots.borrow_mut().push(Slot { job: Rc::clone(job) as Rc<dyn Job>, task: None });
    }

    /// Aborts the job's task, and gives it another or none. Gives whether the job is held.
    pub fn set_task(&self, job: &dyn Job, task: Option<AbortHandle>) -> bool {
        let mut slots = self.slots.borrow_mut();
        let Some(slot) = slots.iter_mut().find(|slot| std::ptr::addr_eq(&*slot.job, job)) else { return false };
        std::mem::replace(&mut slot.task, task).inspect(AbortHandle::abort);
        true
    }

    /// Its task goes on.
    pub fn remove(&self, job: &dyn Job) {
        self.slots.borrow_mut().retain(|slot| !std::ptr::addr_eq(&*slot.job, job));
        self.changed.notify_waiters();
    }

    /// Drops whatever the job is doing, and removes it.
    pub fn cancel(&self, job: &dyn Job) {
        self.set_task(job, None);
        self.remove(job);
    }

    pub fn all(&self) -> Vec<Rc<dyn Job>> {
        self.slots.borrow().iter().map(|slot| Rc::clone(&slot.job)).collect()
    }

    pub fn of_kind<J: Job>(&self) -> Vec<Rc<J>> {
        self.all().into_iter().filter_map(|job| (job as Rc<dyn Any>).downcast().ok()).collect()
    }

    pub fn get<J: Job>(&self, id: &RunId) -> Option<Rc<J>> {
        self.of_kind::<J>().into_iter().find(|job| job.id() == *id)
    }

    pub fn in_conversation(&self, id: &ConversationId) -> Vec<Rc<dyn Job>> {
        self.all().into_iter().filter(|job| job.shown_in().as_ref() == Some(id)).collect()
    }

    /// Whether a job of this kind is busy in the conversation, or in any.
    pub fn has_busy<J: Job>(&self, conversation: Option<&ConversationId>) -> bool {
        let is_meant = |job: &J| conversation.is_none() || job.shown_in().as_ref() == conversation;
        self.of_kind::<J>().iter().any(|job| is_meant(job) && job.is_busy(self))
    }

    /// The entry as a job has it now.
    pub fn entry(&self, id: &RunId) -> Option<Entry> {
        self.all().iter().flat_map(|job| job.entries()).find(|entry| entry.id() == id)
    }

    /// Resolves once `is_reached`, which is asked at each change.
    pub async fn until(&self, is_reached: impl Fn() -> bool) {
        while !is_reached() {
            self.changed.notified().await;
        }
    }

    pub(super) fn set_restoring(&self, is_restoring: bool) {
        self.is_restoring.set(is_restoring);
        self.changed.notify_waiters();
    }

    pub(super) async fn until_restored(&self) {
        self.until(|| !self.is_restoring.get()).await;
    }
}
