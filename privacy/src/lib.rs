//! Site rules, and the one gate that text passes to leave the device.

mod gate;
mod rules;
mod server_address;
mod site;

pub use gate::{Calls, Cleared, Departure, Gate, Ledger, Parcel, may_leave};
pub use rules::SiteRules;
pub use server_address::server_origin;
pub use site::{BadSite, Site, is_private, origin_of};
