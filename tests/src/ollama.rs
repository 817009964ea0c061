//! A real Ollama with a tiny model, on a port of its own, for as long as the value lives.

use anyhow::{Context, Result, ensure};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub const MODEL: &str = "tiny:latest";
/// The same weights, saved with a window that no task fits.
pub const NARROW_MODEL: &str = "narrow:latest";

pub struct Ollama {
    child: Child,
    pub port: u16,
    _home: TempDir,
}

impl Ollama {
    /// `None`, with a word on the terminal, unless `SHANNON_OLLAMA` names what `.ci/ollama` has set up.
    pub fn start() -> Result<Option<Self>> {
        let Some(folder) = std::env::var_os("SHANNON_OLLAMA").map(PathBuf::from) else {
            // Written past the test runner's capture, which would hide it.
            std::io::Write::write_all(&mut std::io::stderr(), b"skipped: SHANNON_OLLAMA is not set\n")?;
            return Ok(None);
        };
        ensure!(folder.join("models").is_dir(), "{} has no models; run .ci/ollama", folder.display());
        let (home, port) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?.port());
        let child = Command::new(folder.join("program/bin/ollama"))
            .arg("serve")
            .env("HOME", home.path())
            .env("OLLAMA_MODELS", folder.join("models"))
            .env("OLLAMA_HOST", format!("127.0.0.1:{port}"))
            .envs([("OLLAMA_NO_CLOUD", "1"), ("OLLAMA_NOPRUNE", "1")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run Ollama")?;
        let ollama = Self { child, port, _home: home };
        devtools::poll("Ollama to listen", || Ok(TcpStream::connect(("127.0.0.1", port)).ok()))?;
        Ok(Some(ollama))
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        // A plain kill would leave its model's process running.
        let _ = Command::new("kill").arg(self.child.id().to_string()).status();
        let _ = self.child.wait();
    }
}
