//! The real binary's model routes and sockets, against a scripted Gemini and a scripted extension.

mod gemini;
mod relay;
mod rig;
mod turns;
mod web_app;

/// How long a test waits for anything before it fails.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);
