//! `cargo xtask package`: `dist/` as a zip, whose bytes depend on nothing but the files' names and contents.

use crate::tools::{self, Tree};
use crate::{build, paths};
use anyhow::Result;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use zip::write::SimpleFileOptions;
use zip::{System, ZipWriter};

/// Gives the path of the zip.
pub fn package() -> Result<PathBuf> {
    let files = build::dist(build::Profile::Shipped)?;
    let path = paths::target().join(format!("shannon-{}.zip", env!("CARGO_PKG_VERSION")));
    tools::write(&path, &archive(&files)?)?;
    Ok(path)
}

fn archive(files: &Tree) -> Result<Vec<u8>> {
    // The constant has a fixed date, unlike `default()`.
    let options = SimpleFileOptions::DEFAULT.system(System::Unix).unix_permissions(0o644);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        writer.start_file(path.to_string_lossy().replace('\\', "/"), options)?;
        writer.write_all(content)?;
    }
    Ok(writer.finish()?.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::read_to_string;
    use zip::{DateTime, ZipArchive};

    #[test]
    fn an_archive_holds_the_files_and_nothing_of_when_it_was_made() {
        let files = [("manifest.json", "{}"), ("wasm/panel.js", "export {};")];
        let tree: Tree = files.iter().map(|(name, text)| (PathBuf::from(name), text.as_bytes().to_vec())).collect();
        let mut read = ZipArchive::new(Cursor::new(archive(&tree).unwrap())).unwrap();
        assert_eq!(read.len(), files.len());
        for (name, text) in files {
            let file = read.by_name(name).unwrap();
            assert_eq!(file.last_modified(), Some(DateTime::DEFAULT));
            assert_eq!(read_to_string(file).unwrap(), text);
        }
    }
}
