//! The browser's clock and random numbers.

use crate::js;
use protocol::Millis;

#[derive(Debug, Clone, Copy, Default)]
pub struct BrowserClock;

impl hybrid_client::Clock for BrowserClock {
    fn now(&self) -> Millis {
        now()
    }

    fn utc_offset(&self) -> i32 {
        utc_offset(now())
    }

    async fn sleep(&self, ms: u32) {
        sleep(ms).await;
    }

    fn random(&self) -> f64 {
        js_sys::Math::random()
    }
}

pub fn now() -> Millis {
    js_sys::Date::now() as Millis
}

pub async fn sleep(ms: u32) {
    gloo_timers::future::TimeoutFuture::new(ms).await;
}

/// A UUID that no page can guess.
pub fn random_id() -> String {
    let id = js::invoke(&js::global("crypto"), "randomUUID", &[]);
    id.ok().and_then(|id| id.as_string()).expect("extension contexts are secure, so they have randomUUID")
}

/// The user's calendar day, as a text that differs from day to day.
pub fn today() -> String {
    js_sys::Date::new_0().to_date_string().into()
}

/// How many minutes east of UTC the user's time zone is at that moment.
pub fn utc_offset(at: Millis) -> i32 {
    -(js_sys::Date::new(&(at as f64).into()).get_timezone_offset() as i32)
}
