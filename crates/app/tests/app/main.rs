//! The application on a platform in memory, whose process can be killed at any of its effects.

mod browser;
mod chat;
mod commands;
mod kills;
mod machine;
mod platform;
mod runs;
mod saving;
mod user;
