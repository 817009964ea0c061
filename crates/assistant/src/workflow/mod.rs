//! Workflows: the rules for writing one, and a run of one as a value. Nothing here waits, stores or calls a model.
//!
//! The owner of a [`Flow`] asks it for the [`Work`] of the next step, has that done as an ordinary answer or run, and
//! passes back the resulting entry.
//!
//! Parameters are the user's words, and are written into a step's text. The page and earlier results are data: the text
//! only points to them, and they are passed separately with their labels.

mod flow;
mod rules;
mod step_input;
mod template;
#[cfg(test)]
mod tests;

pub use flow::{FLOW_VERSION, Flow, card_of};
pub use rules::{checked, follow_renames};
pub use step_input::Work;
