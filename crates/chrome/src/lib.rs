//! Typed bindings for `chrome.*`, `LanguageModel` and fetch. `JsValue` stays in this crate.

pub mod action;
pub mod alarms;
mod clock;
pub mod commands;
pub mod database;
pub mod debugger;
mod fetch;
pub mod frames;
pub mod i18n;
mod js;
mod language_model;
mod local_fetch;
pub mod menus;
pub mod offscreen;
pub mod permissions;
pub mod runtime;
pub mod scripts;
pub mod socket;
pub mod storage;
pub mod tabs;
pub mod user_scripts;
pub mod worker;

pub use clock::{BrowserClock, now, random_id, sleep, today, utc_offset};
pub use fetch::Fetch;
pub use js::{Error, Listener, Result, warn};
pub use language_model::PromptApi;
pub use local_fetch::LocalFetch;
