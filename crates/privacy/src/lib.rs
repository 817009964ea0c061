//! Site rules, private values, and the one gate that text passes to leave the device.

mod gate;
pub mod numbers;
mod rules;
mod server_address;
mod site;
mod spellings;
pub mod written;

pub use gate::{Calls, Cleared, Departure, Gate, Ledger, Outbound, may_leave};
pub use rules::SiteRules;
pub use server_address::server_origin;
pub use site::{BadSite, LOCAL_FILE, Site, is_private, origin_of, with_files_shared};
pub use spellings::Spellings;
