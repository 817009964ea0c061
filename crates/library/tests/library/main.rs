//! The library through its public face, on a store in memory.

mod conversations;
mod disk;
mod files;
#[path = "../importing/mod.rs"]
mod importing;
mod markdown;
mod masking;
mod overview;
mod records;
mod search;
mod support;
mod workspaces;
