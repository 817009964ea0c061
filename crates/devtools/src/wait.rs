//! Waiting for a condition, with a deadline.

use anyhow::{Result, ensure};
use std::time::{Duration, Instant};

/// Long enough for a busy machine. Only a failure ever waits this long.
pub const DEADLINE: Duration = Duration::from_secs(60);
const INTERVAL: Duration = Duration::from_millis(15);

/// Calls `check` until it gives a value or an error. `what` completes "waiting for …".
pub fn poll<T>(what: &str, check: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    poll_within(DEADLINE, what, check)
}

pub fn poll_within<T>(limit: Duration, what: &str, mut check: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = check()? {
            return Ok(value);
        }
        ensure!(start.elapsed() < limit, "gave up after {limit:?} of waiting for {what}");
        std::thread::sleep(INTERVAL);
    }
}
