//! Site rules, and the one gate that text passes to leave the device.

mod gate;
mod rules;
mod site;

pub use gate::{Calls, Cleared, Departure, Gate, Ledger, Parcel, may_leave};
pub use rules::SiteRules;
pub use site::{BadSite, Site, is_private, origin_of};
