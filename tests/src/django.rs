//! A bookshop behind Django's own admin, with a fresh database, for as long as the value lives.

use crate::paths;
use anyhow::{Context, Result};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub const USER: &str = "admin";
pub const PASSWORD: &str = "correct-horse-42";

pub struct Django {
    child: Child,
    port: u16,
    _database: TempDir,
}

impl Django {
    pub fn start() -> Result<Self> {
        let database = tempfile::tempdir()?;
        let child = Command::new("python3")
            .arg(paths::root().join("tests/django/bookshop.py"))
            .arg(database.path().join("bookshop.sqlite3"))
            .env("PYTHONPATH", paths::fixtures().join("python"))
            // It exits when its input closes, so it cannot outlive a test that is killed.
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run python3")?;
        let mut django = Self { child, port: 0, _database: database };
        let mut line = String::new();
        BufReader::new(django.child.stdout.as_mut().context("the output is not piped")?).read_line(&mut line)?;
        django.port = line.trim().parse().context("Django did not start; `cargo xtask test` fetches it")?;
        Ok(django)
    }

    /// The address of a path such as `/admin/`.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Every book, as the app itself has it.
    pub fn books(&self) -> Result<Vec<Value>> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.write_all(b"GET /books.json HTTP/1.0\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        Ok(serde_json::from_str(response.split_once("\r\n\r\n").context("the response has no body")?.1)?)
    }
}

impl Drop for Django {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
