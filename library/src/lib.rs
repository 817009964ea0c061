//! The user's records, their rules, and the [`Store`] that keeps them. It knows no particular database.

mod conversations;
mod record;
mod store;

pub use conversations::{Conversation, Entry, Library};
pub use record::{Body, Kind, RECORD_VERSION, Record};
pub use store::{MaybeSend, MemoryStore, Store, StoreError};
