//! Running other programs, and skipping work that is done already.

use crate::paths;
use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::{Command, ExitCode};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// A program to run in the repository's root, or an error that says how to install it.
fn program(name: &str, debian_package: &str, brew_formula: &str) -> Result<Command> {
    let path = which::which(name).ok();
    let path = path.with_context(|| format!("{name} is missing. {}", install_hint(debian_package, brew_formula)))?;
    Ok(in_root(path))
}

fn install_hint(debian_package: &str, brew_formula: &str) -> String {
    if cfg!(target_os = "macos") {
        format!("Install it with `brew install {brew_formula}`")
    } else {
        format!("Install it with `sudo apt-get install {debian_package}`")
    }
}

pub fn in_root(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(paths::root());
    command
}

pub fn node() -> Result<Command> {
    program("node", "nodejs", "node")
}

pub fn npm() -> Result<Command> {
    program("npm", "npm", "node")
}

pub fn pip() -> Result<Command> {
    let python = || program("python3", "python3 python3-pip", "python");
    let has_pip = python()?.args(["-m", "pip", "--version"]).output()?.status.success();
    ensure!(has_pip, "pip is missing. {}", install_hint("python3-pip", "python"));
    let mut command = python()?;
    command.args(["-m", "pip"]);
    Ok(command)
}

pub fn cargo() -> Command {
    let mut command = in_root(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.env("CARGO_TARGET_DIR", paths::target());
    // `cargo run` describes xtask in these. Some build scripts watch them, and would run again after a plain `cargo`.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub fn add_wasm_target() -> Result<()> {
    let libraries = in_root("rustc").args(["--print", "target-libdir", "--target", WASM_TARGET]).output();
    let libraries = libraries.context("cannot run rustc")?.stdout;
    if Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir() {
        return Ok(());
    }
    succeed(in_root("rustup").args(["target", "add", WASM_TARGET]))
        .with_context(|| format!("Rust's {WASM_TARGET} target is missing, and rustup could not add it"))
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}

/// Runs a command whose exit code becomes ours.
pub fn exit_code(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot run `{}`", describe(command)))?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

/// Does `work` unless `stamp` shows that it succeeded for the same `input`.
pub fn once(stamp: &Path, input: &impl Hash, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let digest = hasher.finish().to_string();
    if fs::read_to_string(stamp).is_ok_and(|stamped| stamped == digest) {
        return Ok(());
    }
    let _ = fs::remove_file(stamp);
    work()?;
    write(stamp, digest.as_bytes())
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Writes a file, creating its folder if need be.
pub fn write(file: &Path, content: &[u8]) -> Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(file, content).with_context(|| format!("cannot write {}", file.display()))
}

/// Every file under a folder, by its path from there, with its content.
pub fn read_tree(folder: &Path) -> Result<Tree> {
    let mut tree = Tree::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(current) = pending.pop() {
        for entry in fs::read_dir(&current).with_context(|| format!("cannot list {}", current.display()))? {
            let path = entry?.path();
            if path.is_dir() {
                pending.push(path);
            } else {
                tree.insert(path.strip_prefix(folder)?.to_owned(), read(&path)?);
            }
        }
    }
    Ok(tree)
}

pub type Tree = std::collections::BTreeMap<std::path::PathBuf, Vec<u8>>;

/// Leaves an empty folder at `folder`.
pub fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(fs::create_dir_all(folder)?)
}
