//! The real binary's model routes and sockets, against a scripted Gemini and a scripted extension.

mod context;
mod council;
mod gemini;
mod relay;
mod rig;
#[cfg(unix)]
mod stopping;
mod turns;
mod web_app;
mod workflows;

/// How long a test waits for anything before it fails.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);
