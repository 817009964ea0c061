//! The user's records, their rules, and the [`Store`] that keeps them. It knows no particular database.

mod automations;
mod commands;
mod conversations;
mod deletion;
mod entries;
mod error;
mod export;
mod import;
mod kinds;
mod ledger;
mod library;
mod markdown;
mod memories;
mod memory_store;
mod pagination;
mod parts;
mod private_values;
mod prompts;
mod record;
mod search;
mod store;
mod sync;
mod tree;
mod workspaces;

pub use automations::Automation;
pub use conversations::{Conversation, Recap};
pub use entries::Entry;
pub use error::Error;
pub use import::Import;
pub use kinds::{Body, Kind};
pub use library::Library;
pub use memory_store::MemoryStore;
pub use pagination::ENTRY_PAGE;
pub use record::{RECORD_VERSION, Record};
pub use store::{Change, MaybeSend, Store, StoreError, Write};
pub use sync::{Hub, IsKept, Merged, Offer, RECOVERED_TITLE, SyncStep, WITHHELD_TITLE, keeps_nothing};
