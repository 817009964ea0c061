//! Time and randomness, as inputs.

use futures::future::{Either, select};
use protocol::Millis;
use std::pin::pin;

pub trait Clock {
    fn now(&self) -> Millis;
    /// How many minutes east of UTC the user is.
    fn utc_offset(&self) -> i32 {
        0
    }
    async fn sleep(&self, ms: u32);
    /// A number from 0 up to 1.
    fn random(&self) -> f64;
}

/// The result of `work`, or `None` if `ms` pass first, in which case the work is dropped.
pub async fn timeout<T>(clock: &impl Clock, ms: u32, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(clock.sleep(ms))).await {
        Either::Left((result, _)) => Some(result),
        Either::Right(_) => None,
    }
}
