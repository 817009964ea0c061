//! Notices that the database has been put back to an earlier state, however that was done.
//!
//! Each reply to a device has a receipt for the state that it saw, which is stored here after that state. An earlier
//! copy lacks the receipt, and so begins a new epoch when the device hands it back.

use super::{Database, UserId};
use library::StoreError;

/// A device that is further behind only starts over.
const KEPT_RECEIPTS: i64 = 10_000;

impl Database {
    /// Gives the epoch, which is a new one if `receipt` was given in a state that this database has not had.
    pub async fn checked_epoch(&self, user: UserId, receipt: &str) -> Result<String, StoreError> {
        let epoch = self.epoch(user).await?;
        let Some((change, token)) =
            receipt.strip_prefix(&epoch).and_then(|rest| rest.strip_prefix('.')?.split_once('.'))
        else {
            return Ok(epoch);
        };
        if self.token(user, change.parse().unwrap_or(-1)).await?.as_deref() != Some(token) {
            let renew = "UPDATE users SET epoch = lower(hex(randomblob(16))) WHERE id = ? AND epoch = ?";
            self.writer.execute(renew, (user.0, epoch)).await?;
        }
        self.epoch(user).await
    }

    /// A receipt for the user's records as they are now.
    pub async fn receipt(&self, user: UserId, epoch: &str) -> Result<String, StoreError> {
        let latest = self.readers.one("SELECT coalesce(max(change), 0) FROM records WHERE user = ?", [user.0]).await?;
        let (change,): (i64,) = latest.unwrap_or_default();
        if self.token(user, change).await?.is_none() {
            let prune = "DELETE FROM receipts WHERE user = ?1 AND change < \
                (SELECT change FROM receipts WHERE user = ?1 ORDER BY change DESC LIMIT 1 OFFSET ?2)";
            self.writer
                .execute("INSERT OR IGNORE INTO receipts (user, change) VALUES (?, ?)", [user.0, change])
                .await?;
            self.writer.execute(prune, [user.0, KEPT_RECEIPTS]).await?;
        }
        Ok(format!("{epoch}.{change}.{}", self.token(user, change).await?.unwrap_or_default()))
    }

    async fn token(&self, user: UserId, change: i64) -> Result<Option<String>, StoreError> {
        let sql = "SELECT token FROM receipts WHERE user = ? AND change = ?";
        Ok(self.readers.one(sql, [user.0, change]).await?.map(|(token,): (String,)| token))
    }
}
