//! The worker's one queue: Chrome's events, and the changes that one feature makes and another follows.

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use std::cell::RefCell;

pub enum WorkerEvent {
    Chrome(chrome::worker::Event),
    /// A record has been written.
    RecordsChanged,
    /// A chat site's or Nano's state has changed.
    ModelsChanged,
    /// An import or a sync has brought page scripts.
    ScriptsChanged,
}

thread_local! {
    static SENDER: RefCell<Option<UnboundedSender<WorkerEvent>>> = const { RefCell::new(None) };
}

/// Events wait in it, in order, until the worker has loaded its state.
pub fn open_queue() -> UnboundedReceiver<WorkerEvent> {
    let (sender, events) = mpsc::unbounded();
    SENDER.set(Some(sender));
    events
}

pub fn send(event: WorkerEvent) {
    if let Some(sender) = SENDER.with_borrow(Clone::clone) {
        let _ = sender.unbounded_send(event);
    }
}
