//! Sync between devices and a server, all of them libraries in memory.

mod convergence;
mod deletions;
mod edits;
mod privacy;
mod records;
mod replica;
