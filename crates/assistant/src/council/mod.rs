//! A council: members answer, review one another, and a chair writes the final answer.
//!
//! All of its state is a [`Council`] inside the turn's answer. Which seats (model calls) are due follows from that
//! value alone, so a new process, or a change by the user, needs no special case.

mod rankings;
mod review_inputs;
mod runner;
mod seats;

pub use seats::{apply_order, form, retry_failed};

use futures::channel::mpsc;

/// Gets a message after each [`apply_order`], so that a running council checks its seats again.
pub type SeatChanges = mpsc::UnboundedReceiver<()>;
