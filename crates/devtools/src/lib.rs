//! Starts a browser with Shannon loaded and drives it over the DevTools pipe, with blocking calls.
//!
//! Nothing is attached to unless asked for: an attached client keeps the worker alive and changes how dialogs and
//! focus behave, which would hide the very faults that tests look for.

mod browser;
mod connection;
mod extension;
mod find;
mod launch;
mod session;
mod side_panel;
mod wait;

pub use browser::{Browser, Target};
pub use connection::Event;
pub use extension::EXTENSION_ID;
pub use find::find_browser;
pub use launch::Options;
pub use session::Session;
pub use side_panel::SidePanel;
pub use wait::{DEADLINE, poll, poll_within};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Leaves 1280×800 for the page, beside the panel and under the toolbar. The default headless window is so narrow that
/// sites fold their controls into a phone's menus.
pub const DESKTOP_WINDOW: &str = "--window-size=1666,951";

/// Locks a mutex even after a panic, because a failing test still has to report and clean up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
