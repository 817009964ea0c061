//! The browser's process: its flags, its pipe and its end.

use crate::connection::Connection;
use crate::{find_browser, poll_within};
use anyhow::{Context, Result};
use serde_json::json;
use std::fs::{self, File};
use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

/// How long a browser gets to save its profile before it is killed.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub struct Options {
    /// The unpacked extension, as an absolute path.
    pub extension: PathBuf,
    /// The user data folder. It is created if need be, and never removed.
    pub profile: PathBuf,
    pub headless: bool,
    /// Whether the profile may have seen an earlier build, whose worker script Chrome would go on using.
    pub reload: bool,
    pub flags: Vec<String>,
    /// Variables for the browser, and so for any native host that it starts.
    pub env: Vec<(String, String)>,
}

impl Options {
    /// Where the browser's own messages go.
    pub fn log(&self) -> PathBuf {
        self.profile.join("browser.log")
    }
}

pub(crate) struct Process {
    child: Child,
    pub connection: Arc<Connection>,
}

impl Process {
    pub fn start(options: &Options) -> Result<Self> {
        let program = find_browser()?;
        fs::create_dir_all(&options.profile).with_context(|| format!("cannot create {}", options.profile.display()))?;
        let mut command = Command::new(&program);
        command.arg(format!("--user-data-dir={}", options.profile.display()));
        // Chrome ignores `--load-extension`, and offers `Extensions.loadUnpacked` only over a pipe.
        command.args(["--remote-debugging-pipe", "--enable-unsafe-extension-debugging"]);
        command.args(["--no-first-run", "--no-default-browser-check"]);
        if options.headless {
            command.arg("--headless");
        }
        if is_root() {
            command.arg("--no-sandbox");
        }
        command.args(&options.flags).arg("about:blank").envs(options.env.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(options.log())?);
        let (from_browser, to_browser) = connect_pipes(&mut command)?;
        let child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { child, connection: Connection::open(from_browser, to_browser) })
    }

    /// Asks the browser to quit, and kills it if it will not.
    pub fn stop(&mut self) {
        let _ = self.connection.call(None, "Browser.close", json!({}), GRACE);
        if poll_within(GRACE, "the browser to quit", || Ok(self.child.try_wait()?)).is_err() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The browser reads commands from descriptor 3 and writes to descriptor 4.
#[cfg(unix)]
fn connect_pipes(command: &mut Command) -> Result<(PipeReader, PipeWriter)> {
    use command_fds::{CommandFdExt, FdMapping};

    let (commands, to_browser) = std::io::pipe()?;
    let (from_browser, replies) = std::io::pipe()?;
    command.fd_mappings(vec![
        FdMapping { parent_fd: commands.into(), child_fd: 3 },
        FdMapping { parent_fd: replies.into(), child_fd: 4 },
    ])?;
    Ok((from_browser, to_browser))
}

#[cfg(not(unix))]
fn connect_pipes(_command: &mut Command) -> Result<(PipeReader, PipeWriter)> {
    anyhow::bail!(
        "driving a browser needs Linux, macOS or WSL. Run `cargo xtask build` and load dist/ at chrome://extensions"
    )
}

#[cfg(unix)]
fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[cfg(not(unix))]
fn is_root() -> bool {
    false
}
