//! Everything that crosses a port, a pipe or a socket. Plain data: no runtime and no I/O.
//!
//! Programs and stored records depend on these shapes, so they only ever gain optional fields and new variants.

mod account;
mod batch;
pub mod bridge;
mod capture;
mod chat;
mod chat_sites;
mod council;
pub mod host;
mod ids;
mod ledger;
mod library;
mod message;
mod model;
mod panel;
mod programs;
pub mod relay;
mod routine;
mod run;
mod script;
mod settings;
mod sources;
mod sync;
mod tab;
mod workflow;

pub use account::*;
pub use batch::*;
pub use capture::*;
pub use chat::*;
pub use chat_sites::*;
pub use council::*;
pub use ids::*;
pub use ledger::*;
pub use library::*;
pub use message::*;
pub use model::*;
pub use panel::*;
pub use programs::*;
pub use routine::*;
pub use run::*;
pub use script::*;
pub use settings::*;
pub use sources::*;
pub use strum::VariantArray;
pub use sync::*;
pub use tab::*;
pub use workflow::*;

/// The longest start of `text` with at most `max_chars` characters, ending in an ellipsis when it was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    if text.len() <= max_chars || text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let kept: String = text.chars().take(max_chars.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}
