//! The chat pipeline: from a saved question to a saved answer.
//!
//! It knows no browser and no HTTP server. Models and the [`AnswerObserver`] are traits, the records come from a
//! [`library::Library`], and a [`Turn`] is a value that can be saved and resumed. Dropping a future cancels it.

#![expect(async_fn_in_trait, reason = "callers are generic, so they see whether the real future is Send")]

mod citations;
pub mod context;
pub mod council;
mod history;
mod long_text;
pub mod memory;
mod models;
mod passages;
mod prompt;
mod prompt_context;
pub mod question;
mod request;
pub mod script;
mod source_texts;
mod titles;
mod turn;
pub mod workflow;

pub use history::{ChatHistory, chat_history};
pub use models::{Models, TokenBudget};
pub use passages::condense;
pub use turn::{AnswerObserver, Assistant, TURN_VERSION, Turn};
