//! Virtual time: when nothing else can happen, the clock jumps to the end of the shortest sleep.

use protocol::Millis;
use shannon_hybrid_client::Clock;
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

#[derive(Clone, Default)]
pub struct Time {
    now: Rc<Cell<Millis>>,
    alarm: Rc<Cell<Option<Millis>>>,
}

impl Time {
    /// Sleeps keep no waker, so `work` must poll all of its parts each time, as `join` and `select` do.
    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let woken = Arc::new(Woken::default());
        let waker = Waker::from(Arc::clone(&woken));
        let mut work = pin!(work);
        loop {
            self.alarm.set(None);
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return result;
            }
            if !woken.0.swap(false, Ordering::Relaxed) {
                self.now.set(self.alarm.get().expect("the work waits for something that will never happen"));
            }
        }
    }

    pub fn advance(&self, ms: Millis) {
        self.now.set(self.now.get() + ms);
    }
}

impl Clock for Time {
    fn now(&self) -> Millis {
        self.now.get()
    }

    async fn sleep(&self, ms: u32) {
        let end = self.now.get() + Millis::from(ms);
        poll_fn(|_| {
            if self.now.get() >= end {
                return Poll::Ready(());
            }
            self.alarm.set(Some(self.alarm.get().map_or(end, |alarm| alarm.min(end))));
            Poll::Pending
        })
        .await
    }

    /// The middle of the range, where jitter changes no delay.
    fn random(&self) -> f64 {
        0.5
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
