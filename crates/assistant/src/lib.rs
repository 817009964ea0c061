//! The chat pipeline: from a saved question to a saved answer.
//!
//! It knows no browser and no HTTP server. Models and the [`Audience`] are traits, the records come from a
//! [`library::Library`], and a [`Turn`] is a value that can be saved and taken up again. Dropping a future cancels it.

#![expect(async_fn_in_trait, reason = "callers are generic, so they see whether the real future is Send")]

pub mod asking;
mod brief;
mod chores;
mod citations;
pub mod context;
pub mod council;
mod history;
mod long_text;
mod material;
pub mod memory;
mod models;
mod passages;
mod prompt;
mod request;
pub mod script;
mod turn;
pub mod workflow;

pub use history::{Backstory, backstory};
pub use models::{Models, Room};
pub use passages::condense;
pub use turn::{Assistant, Audience, TURN_VERSION, Turn};
