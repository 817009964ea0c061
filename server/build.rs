//! Has the server built again when `target/web/`, which `src/web.rs` embeds, gains or loses a file.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it")).with_file_name("target/web");
    // Cargo takes a missing path for a changed one, and so it does one that is newer than this run.
    if !folder.exists() && fs::create_dir_all(&folder).is_ok() {
        let _ = fs::File::open(&folder).and_then(|made| made.set_modified(std::time::UNIX_EPOCH));
    }
    println!("cargo::rerun-if-changed={}", folder.display());
}
