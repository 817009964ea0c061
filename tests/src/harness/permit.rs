//! Limits how many browsers run at once, however many threads the test runner uses.

use devtools::lock;
use std::sync::{Condvar, Mutex, PoisonError};

/// More than this and they starve one another on a small machine.
const MAX_BROWSERS: usize = 2;

static RUNNING: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

pub struct Permit(());

impl Permit {
    pub fn take() -> Self {
        let running = FREED.wait_while(lock(&RUNNING), |running| *running >= MAX_BROWSERS);
        *running.unwrap_or_else(PoisonError::into_inner) += 1;
        Self(())
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        *lock(&RUNNING) -= 1;
        FREED.notify_one();
    }
}
