//! Lists the files of the web app in `target/web/`, for `src/web.rs` to embed. With no such files the list is empty.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name: &str| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let folder = variable("CARGO_MANIFEST_DIR").with_file_name("target").join("web");
    // Cargo takes a missing path for a changed one, and so it does one that is newer than this run.
    if !folder.exists() && fs::create_dir_all(&folder).is_ok() {
        let _ = fs::File::open(&folder).and_then(|made| made.set_modified(std::time::UNIX_EPOCH));
    }
    println!("cargo::rerun-if-changed={}", folder.display());

    let mut rows = Vec::new();
    if folder.is_dir() {
        list(&folder, "", &mut rows)?;
    }
    rows.sort();
    fs::write(variable("OUT_DIR").join("web_files.rs"), format!("&[{}]", rows.concat()))
}

fn list(folder: &Path, prefix: &str, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (file, path) = (entry.path(), format!("{prefix}/{}", entry.file_name().to_string_lossy()));
        if file.is_dir() {
            list(&file, &path, rows)?;
            continue;
        }
        let mut hasher = DefaultHasher::new();
        fs::read(&file)?.hash(&mut hasher);
        let tag = format!("\"{:x}\"", hasher.finish());
        rows.push(format!("File {{ path: {path:?}, tag: {tag:?}, bytes: include_bytes!({file:?}) }},\n"));
    }
    Ok(())
}
