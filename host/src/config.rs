//! The user's config folder: the token, and a file for each running host. Only the user can read any of it.
//!
//! A host holds a lock beside its file for as long as it lives. So the file of one that was killed is known to be
//! stale without a request, and the token is never sent to whatever has its port now.

use crate::call::{self, Result};
use protocol::Millis;
use protocol::host::{CallError, ErrorKind, Grant};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use tempfile::NamedTempFile;

const TOKEN_BYTES: usize = 32;

/// A browser profile whose host is running.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub id: String,
    pub browser: String,
    pub port: u16,
    pub grants: Vec<Grant>,
    pub started_at: Millis,
}

impl Profile {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

/// A host's own file, which is removed on drop.
pub struct Listing {
    profile: Profile,
    path: PathBuf,
    _lock: File,
}

impl Listing {
    pub fn publish(profile: Profile) -> Result<Self> {
        let folder = folder()?.join("hosts");
        make_private_folder(&folder).map_err(|error| file_error(&folder, &error))?;
        let path = folder.join(format!("{}.json", random_hex(8)?));
        let lock = private_file(&folder, "").and_then(|file| Ok(file.persist(path.with_extension("lock"))?));
        let lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(|error| file_error(&folder, &error))?;
        let listing = Self { profile, path, _lock: lock };
        listing.save()?;
        Ok(listing)
    }

    pub fn set_grants(&mut self, grants: Vec<Grant>) -> Result<()> {
        self.profile.grants = grants;
        self.save()
    }

    fn save(&self) -> Result<()> {
        let folder = self.path.parent().expect("the file is in a folder");
        let file = private_file(folder, &serde_json::json!(self.profile).to_string());
        file.and_then(|file| Ok(file.persist(&self.path)?)).map(drop).map_err(|error| file_error(&self.path, &error))
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        remove_listing(&self.path);
    }
}

/// The profiles that are connected, the most recent first.
pub fn profiles() -> Result<Vec<Profile>> {
    let folder = folder()?.join("hosts");
    let entries = match fs::read_dir(&folder) {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(file_error(&folder, &error)),
    };
    let paths = entries.flatten().map(|entry| entry.path());
    let mut profiles: Vec<Profile> = paths.filter_map(|path| read_if_live(&path)).collect();
    profiles.sort_by_key(|profile| std::cmp::Reverse(profile.started_at));
    Ok(profiles)
}

/// The profile whose id is or starts with `wanted`, or else the most recent.
pub fn choose(profiles: &[Profile], wanted: Option<&str>) -> Result<Profile> {
    let unavailable = |message: String| CallError::new(ErrorKind::Unavailable, message);
    let Some(wanted) = wanted else {
        let message = "No browser is connected. Open the browser and connect the host in Shannon's Settings, or run \
                       `shannon doctor` to see what is missing.";
        return profiles.first().cloned().ok_or_else(|| unavailable(message.into()));
    };
    if let Some(exact) = profiles.iter().find(|profile| profile.id == wanted) {
        return Ok(exact.clone());
    }
    let mut fitting = profiles.iter().filter(|profile| profile.id.starts_with(wanted));
    let first = fitting.next().ok_or_else(|| {
        unavailable(format!("The browser profile \"{wanted}\" is not connected. Open it, or see `shannon status`."))
    })?;
    if fitting.any(|other| other.id != first.id) {
        return Err(call::bad_request(format!("Several profiles start with \"{wanted}\". Give more of the id.")));
    }
    Ok(first.clone())
}

/// The token of all this user's hosts, which is made on first use.
pub fn token() -> Result<String> {
    let folder = folder()?;
    let path = folder.join("token");
    if !path.exists() {
        let token = random_hex(TOKEN_BYTES)?;
        let made = make_private_folder(&folder)
            .and_then(|()| private_file(&folder, &token))
            .and_then(|file| Ok(file.persist_noclobber(&path)?));
        // When two hosts start at once, the first to finish makes it.
        if let Err(error) = made
            && !path.exists()
        {
            return Err(file_error(&path, &error));
        }
    }
    let text = fs::read_to_string(&path).map_err(|error| file_error(&path, &error))?;
    let token = text.trim();
    if token.len() < TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(call::failed(format!("{} is damaged. Delete it, then restart the browser.", path.display())));
    }
    Ok(token.to_owned())
}

pub fn folder() -> Result<PathBuf> {
    Ok(absolute_variable("XDG_CONFIG_HOME").map_or_else(system_folder, Ok)?.join("shannon"))
}

/// Where programs keep their settings on this system, browsers too.
pub fn system_folder() -> Result<PathBuf> {
    let in_home = |path: &str| std::env::home_dir().map(|home| home.join(path));
    let folder = if cfg!(windows) {
        absolute_variable("APPDATA")
    } else if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else {
        absolute_variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
    };
    folder.ok_or_else(|| call::failed("Your home folder could not be found. Set HOME, or APPDATA on Windows."))
}

pub fn file_error(path: &Path, error: &io::Error) -> CallError {
    call::failed(format!("{} could not be used: {error}. Check the path and its permissions.", path.display()))
}

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as Millis)
}

pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0_u8; bytes];
    getrandom::fill(&mut random).map_err(|error| call::failed(format!("The system gave no randomness: {error}.")))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat())
}

fn read_if_live(path: &Path) -> Option<Profile> {
    if path.extension()? != "json" {
        return None;
    }
    match File::open(path.with_extension("lock")).ok()?.try_lock_shared() {
        Err(TryLockError::WouldBlock) => serde_json::from_slice(&fs::read(path).ok()?).ok(),
        Err(TryLockError::Error(_)) => None,
        Ok(()) => {
            remove_listing(path);
            None
        }
    }
}

fn remove_listing(path: &Path) {
    let _ = fs::remove_file(path);
    let _ = fs::remove_file(path.with_extension("lock"));
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A temporary file has mode 0600 from the start, and is renamed into place so that no reader sees half of it.
fn private_file(folder: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}
