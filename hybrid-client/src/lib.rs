//! One client for Gemini Nano and cloud Gemini.
//!
//! [`HybridAIClient`] routes a call, keeps it within Nano's window, validates the reply and retries. Engines, HTTP
//! and time are traits, so all of it runs natively. Dropping any future here cancels the work behind it.

#![expect(async_fn_in_trait, reason = "callers are generic, so they see whether the real future is Send")]

pub mod chat_page;
mod clock;
pub mod gemini;
pub mod nano;
#[cfg(feature = "router")]
mod router;
pub mod schema;

pub use clock::{Clock, timeout};
#[cfg(feature = "router")]
pub use router::*;
