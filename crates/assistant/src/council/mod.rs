//! A council: members answer, review one another, and a chair has the last word.
//!
//! All of its state is a [`Council`] inside the turn's answer. Which seats are due follows from that value alone, so
//! a new process, or a change by the user, needs no special case.

mod rankings;
mod review_inputs;
mod runner;
mod seats;

pub use seats::{apply_order, form, retry_failed};

use futures::channel::mpsc;

/// Gets a message after each [`apply_order`], so that a sitting council looks at its seats again.
pub type SeatChanges = mpsc::UnboundedReceiver<()>;
