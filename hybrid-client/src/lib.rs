//! One client for Gemini Nano, a local model server, cloud Gemini and chat sites.
//!
//! [`HybridAIClient`] routes a call, keeps it within the model's window, validates the reply and retries. Engines, HTTP
//! and time are traits, so all of it runs natively. Dropping any future here cancels the work behind it.

#![expect(async_fn_in_trait, reason = "callers are generic, so they see whether the real future is Send")]

pub mod chat_page;
mod clock;
#[cfg(feature = "router")]
pub mod engines;
pub mod gemini;
pub mod nano;
#[cfg(feature = "router")]
mod router;
pub mod schema;

pub use clock::{Clock, timeout};
pub use nano::Prefix;
#[cfg(feature = "router")]
pub use router::*;
