//! Sync between devices and a server, all of them libraries in memory.

mod conflicts;
mod convergence;
mod deletions;
mod edits;
#[path = "../importing/mod.rs"]
mod importing;
mod privacy;
mod records;
mod replica;
