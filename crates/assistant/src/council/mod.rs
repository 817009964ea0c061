//! A council: members answer, review one another, and a chair has the last word.
//!
//! All of its state is a [`Council`] inside the turn's answer. Which seats are due follows from that value alone, so
//! a new process, or a change by the user, needs no special case.

mod agenda;
mod ballots;
mod papers;
mod sitting;

pub use agenda::{form, obey, retry_failed};

use futures::channel::mpsc;

/// Gets a message after each [`obey`], so that a sitting council looks at its seats again.
pub type Nudges = mpsc::UnboundedReceiver<()>;
