//! What the panel knows of the programs that use the browser through the native host.

use protocol::{HostEvent, HostStatus, LedgerEntry};
use std::sync::Arc;

#[derive(Default)]
pub struct HostState {
    pub status: HostStatus,
    /// What went to programs, once the user has asked to see it.
    pub ledger: Option<Arc<Vec<LedgerEntry>>>,
}

impl HostState {
    pub fn apply(&mut self, event: HostEvent) {
        match event {
            HostEvent::Status(status) => self.status = status,
            HostEvent::Ledger { entries } => self.ledger = Some(Arc::new(entries)),
        }
    }
}
