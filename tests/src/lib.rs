//! What the browser tests, the benchmarks and the evaluation share: a [`Harness`] that loads the shipped `dist/` into
//! a real browser, a loopback [`Server`] that is its whole internet, and stand-ins for Nano, Gemini and the
//! chat sites.
//!
//! A scripted model reads only the request it is sent. Its successes show that the view and the actions are enough,
//! and say nothing of a real model's skill.

pub mod chat_sites;
pub mod clients;
pub mod council;
pub mod django;
pub mod endurance;
pub mod fake_engine;
pub mod gemini;
mod harness;
pub mod miniwob;
mod model;
pub mod models;
pub mod nano;
pub mod ollama;
pub mod paths;
pub mod routines;
pub mod server;
pub mod shannon_server;
mod web_app;

pub use chat_sites::{ChatSites, Variant};
pub use devtools::{Browser, Session, SidePanel};
pub use gemini::Gemini;
pub use harness::{Builder, Harness, Host};
pub use model::{Model, Reply, Request, count_tokens};
pub use nano::Nano;
pub use paths::data_dir;
pub use protocol::{Provider, RunState};
pub use server::Server;
pub use shannon_server::ShannonServer;
pub use web_app::WebApp;

use std::fmt::Debug;

/// Waits until `condition` holds, and panics at the deadline. `what` completes "waiting for …".
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    must(devtools::poll(what, || Ok(condition().then_some(()))));
}

/// Unwraps, with the error's causes on lines of their own and the test's line as the location.
#[track_caller]
fn must<T, E: Debug>(result: Result<T, E>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:?}"),
    }
}
