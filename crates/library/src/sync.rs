//! Sync. The extension and the server run these same rules: `offer` says what may be sent, `revision` how two versions
//! of a record merge, and `merge` what follows from that for other records.
//!
//! The cursors count a store's own writes ([`Store::changes`]) and not clocks, because a record that is imported or
//! merged keeps a clock that may be long past.

mod admit;
pub(crate) mod conflicts;
mod merge;
mod offer;
mod revision;
mod secrets;

pub use merge::{Merged, RECOVERED_TITLE};
pub use offer::Offer;
pub use revision::WITHHELD_TITLE;

use crate::{Library, Record, Store, StoreError};
use protocol::{Millis, SyncPage, SyncProgress, SyncPush, SyncPushed};
use serde_json::Value;

/// Whether a site rule keeps the text from an origin on this device.
pub type IsKept<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// All the reasons for which a text stays on this device.
#[derive(Clone, Copy)]
struct SyncFilter<'a> {
    is_kept: IsKept<'a>,
    has_secret: &'a (dyn Fn(&str) -> bool + Sync),
}

impl SyncFilter<'_> {
    fn finds_secret_in(self, record: &Record) -> bool {
        record.body.as_ref().is_some_and(|body| secrets::is_in(body, self.has_secret))
    }
}

/// The server, as a device reaches it.
pub trait Hub {
    type Error: From<StoreError>;

    fn push(&self, push: SyncPush) -> impl Future<Output = Result<SyncPushed, Self::Error>>;
    fn pull(&self, after: u64, receipt: &str) -> impl Future<Output = Result<SyncPage, Self::Error>>;

    /// Tells whether a text has a stored secret, a card number or an IBAN in it. A record with such a text is not sent.
    fn secret_finder(&self) -> impl Fn(&str) -> bool + Sync {
        keeps_nothing
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SyncStep {
    /// What changed here. Its `refused` has the records that could not be synced, in either direction.
    pub merged: Merged,
    /// Another step should follow at once.
    pub more: bool,
}

impl<S: Store> Library<S> {
    /// A device's side: sends one page at most and fetches one at most. The caller keeps `progress` after each step,
    /// and runs one step at a time. A step that fails or is dropped can be repeated.
    pub async fn sync_step<H: Hub>(
        &self,
        hub: &H,
        progress: &mut SyncProgress,
        is_kept: IsKept<'_>,
        now: Millis,
    ) -> Result<SyncStep, H::Error> {
        let has_secret = hub.secret_finder();
        let filter = SyncFilter { is_kept, has_secret: &has_secret };
        let Offer { records, cursor, more, mut refused } = self.offer_keeping(progress.pushed, filter).await?;
        if !records.is_empty() {
            let pushed = hub.push(SyncPush { records, receipt: progress.receipt.clone() }).await?;
            if pushed.epoch != progress.epoch {
                return Ok(start_over(progress, pushed.epoch));
            }
            progress.receipt = pushed.receipt;
            refused.extend(pushed.refused);
        }
        progress.pushed = cursor;
        if more {
            return Ok(SyncStep { merged: Merged { refused, ..Merged::default() }, more });
        }

        let page = hub.pull(progress.pulled, &progress.receipt).await?;
        if page.epoch != progress.epoch {
            return Ok(start_over(progress, page.epoch));
        }
        let _turn = self.turn.lock().await;
        let has_offered_all = self.store.changes(progress.pushed, 1).await?.is_empty();
        let (mut merged, echoes) = self.merge_locked(page.records, now).await?;
        (progress.pulled, progress.receipt) = (page.cursor, page.receipt);
        // A record that was stored unchanged need not be sent back.
        if has_offered_all && echoes > 0 {
            let changes = self.store.changes(progress.pushed, echoes).await?;
            progress.pushed = changes.last().map_or(progress.pushed, |change| change.number);
        }
        merged.refused.extend(refused);
        let has_more_to_offer = !self.store.changes(progress.pushed, 1).await?.is_empty();
        Ok(SyncStep { merged, more: page.more || has_more_to_offer })
    }

    /// The server's side of a push: takes the records in one write. Its side of a pull is [`Self::offer`].
    pub async fn merge(&self, records: Vec<Value>, now: Millis) -> Result<Merged, StoreError> {
        let _turn = self.turn.lock().await;
        Ok(self.merge_locked(records, now).await?.0)
    }
}

/// The [`IsKept`] of a library that has no site rules.
pub fn keeps_nothing(_origin: &str) -> bool {
    false
}

fn start_over(progress: &mut SyncProgress, epoch: String) -> SyncStep {
    *progress = SyncProgress { epoch, ..SyncProgress::default() };
    SyncStep { merged: Merged::default(), more: true }
}
