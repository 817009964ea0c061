//! Where the tests find their files.

use std::path::{Path, PathBuf};

/// The repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are inside the repository")
}

/// The build to load. `SHANNON_DIST` names another, such as an earlier release.
pub fn dist() -> PathBuf {
    std::env::var_os("SHANNON_DIST").map_or_else(|| root().join("dist"), PathBuf::from)
}

pub fn target() -> PathBuf {
    root().join("target")
}

/// The native host, as `cargo xtask` builds it.
pub fn shannon() -> PathBuf {
    std::env::var_os("SHANNON_HOST").map_or_else(|| target().join("debug/shannon"), PathBuf::from)
}

/// What `cargo xtask test` fetches.
pub fn fixtures() -> PathBuf {
    root().join("target/fixtures")
}

pub fn screenshots() -> PathBuf {
    root().join("target/screenshots")
}

/// The folder of saved pages and Google's API definition, which are not ours to keep in the repository.
pub fn data_dir() -> Option<PathBuf> {
    let folder = std::env::var_os("SHANNON_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        eprintln!("SHANNON_DATA is not set, so a check that needs it is skipped.");
    }
    folder.map(|folder| root().join(folder))
}

pub fn copy_folder(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in std::fs::read_dir(from)? {
        let (entry, copy) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if entry.is_dir() { copy_folder(&entry, &copy)? } else { std::fs::copy(entry, copy).map(drop)? }
    }
    Ok(())
}
