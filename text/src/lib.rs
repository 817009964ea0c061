//! What the agent, the assistant and the library all need to know about text. It knows nothing of pages or models.

pub mod dates;
mod encoding;
mod overlap;
mod relevance;
mod synonyms;
pub mod tokens;
pub mod words;

pub use encoding::decode;
pub use overlap::merge_overlapping;
pub use relevance::Query;
