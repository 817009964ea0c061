//! Where things are in the repository.

use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

pub fn dist() -> PathBuf {
    root().join("dist")
}

/// The web app's files. It ignores `CARGO_TARGET_DIR`, as does the server's build script, which embeds them.
pub fn web() -> PathBuf {
    root().join("target/web")
}

/// Cargo's output folder.
pub fn target() -> PathBuf {
    let chosen = std::env::var_os("CARGO_TARGET_DIR").and_then(|dir| std::path::absolute(dir).ok());
    chosen.unwrap_or_else(|| root().join("target"))
}

/// What the tests fetch. It ignores `CARGO_TARGET_DIR`, so that the tests find it however they are started.
pub fn fixtures() -> PathBuf {
    root().join("target/fixtures")
}
