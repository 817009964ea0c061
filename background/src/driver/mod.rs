//! Looks at tabs and acts in them, through the page script and the debugger.
//!
//! Nothing here waits without a bound, and every wait ends early when a dialog opens or the tab goes.

mod debugger;
mod fields;
mod files;
mod foreign_frames;
mod input;
mod listeners;
mod look;
pub mod page_reader;
mod parking;
mod perform;
mod recall;
mod recorder;
mod requests;
mod responses;
mod screenshot;
mod script;
mod settle;
mod slider;
mod sockets;
pub mod tools;
mod watch;

pub use requests::Paused;

use protocol::{ActionError, TabId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use watch::Watch;

#[derive(Default)]
pub struct Driver {
    watches: RefCell<BTreeMap<TabId, Rc<Watch>>>,
    held: RefCell<Vec<Paused>>,
}

/// Why work in a tab stopped short.
#[derive(Debug, Clone, PartialEq)]
pub enum DriverError {
    /// The action failed, and the model can try another.
    ActionError(ActionError),
    /// A dialog blocks the page.
    Dialog,
    /// The document went away or takes no script.
    Gone,
    Silent,
    Closed,
    Crashed,
}

impl From<ActionError> for DriverError {
    fn from(error: ActionError) -> Self {
        Self::ActionError(error)
    }
}

impl DriverError {
    /// Separates action errors, which the model is told, from errors that stop the run.
    pub fn split<T>(result: Result<T, Self>) -> Result<Result<T, ActionError>, Self> {
        use protocol::ActionErrorKind::{Failed, Stale, Unresponsive};
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::ActionError(error)) => Ok(Err(error)),
            Err(Self::Dialog) => Ok(Err(ActionError::new(Failed, "a dialog opened first"))),
            Err(Self::Gone) => Ok(Err(Stale.into())),
            Err(Self::Silent) => Ok(Err(Unresponsive.into())),
            Err(halt @ (Self::Closed | Self::Crashed)) => Err(halt),
        }
    }
}

impl Driver {
    fn watch(&self, tab: TabId) -> Rc<Watch> {
        Rc::clone(self.watches.borrow_mut().entry(tab).or_insert_with(|| Rc::new(Watch::new(tab))))
    }

    fn known(&self, tab: TabId) -> Option<Rc<Watch>> {
        self.watches.borrow().get(&tab).cloned()
    }

    pub fn knows(&self, tab: TabId) -> bool {
        self.known(tab).is_some()
    }

    pub fn has_dialog(&self, tab: TabId) -> bool {
        self.known(tab).is_some_and(|watch| watch.state().dialog.is_some())
    }

    /// The tab whose action has just opened `tab`.
    pub fn opener_of(&self, tab: TabId) -> Option<TabId> {
        let watches = self.watches.borrow();
        watches.values().find(|watch| watch.state().changes.opened == Some(tab)).map(|watch| watch.tab)
    }
}

fn failed(error: chrome::Error) -> DriverError {
    ActionError::new(protocol::ActionErrorKind::Failed, error.0).into()
}
