//! The real `shannon` program, with a config folder and a port that are this test's alone.

use super::Harness;
use crate::{must, paths};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

/// A host that is connected to the browser.
#[derive(Debug, Clone)]
pub struct Host {
    pub url: String,
    pub token: String,
}

/// What the browser passes on to the host that it starts, and what its clients need to find it.
pub(super) fn environment(folder: &Path) -> Vec<(String, String)> {
    let config = folder.join("config").display().to_string();
    vec![("XDG_CONFIG_HOME".to_owned(), config), ("SHANNON_PORT".to_owned(), "0".to_owned())]
}

impl Harness {
    /// A command that finds this test's host, should it be `shannon` or start it.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.envs(environment(self.folder.path()));
        command
    }

    /// Registers the host for this browser's profile.
    #[track_caller]
    pub fn install_host(&self) {
        let mut install = self.program(paths::shannon());
        let output =
            must(install.args(["install", "--user-data-dir"]).arg(self.folder.path().join("profile")).output());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Sets `hostGrants`, and waits until a host has them.
    #[track_caller]
    pub fn grant(&self, grants: &[&str]) -> Host {
        self.change_settings(json!({"hostGrants": grants}));
        self.wait_for_host(grants)
    }

    #[track_caller]
    pub fn wait_for_host(&self, grants: &[&str]) -> Host {
        must(devtools::poll("the host to connect with its grants", || {
            let status = self.host_status();
            let text = |name: &str| status[name].as_str().unwrap_or_default().to_owned();
            let is_ready = status["profiles"][0]["grants"] == json!(grants);
            Ok(is_ready.then(|| Host { url: text("url"), token: text("token") }))
        }))
    }

    /// What `shannon status --json` prints.
    #[track_caller]
    pub fn host_status(&self) -> Value {
        must(serde_json::from_slice(&must(self.program(paths::shannon()).args(["status", "--json"]).output()).stdout))
    }
}

impl Host {
    /// The status and the body of the answer to `route`, such as `POST /look`. It waits as long as the call does.
    #[track_caller]
    pub fn call(&self, route: &str, body: Value) -> (u16, Value) {
        let (status, text) = must(self.exchange(route, &body));
        (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    /// The body of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(route, body);
        assert!((200..300).contains(&status), "{route} gave {status}: {answer}");
        answer
    }

    /// The error of a call that must fail with `status`.
    #[track_caller]
    pub fn refused(&self, status: u16, route: &str, body: Value) -> String {
        let answer = self.call(route, body);
        assert_eq!(answer.0, status, "{route} gave {}", answer.1);
        answer.1["error"].to_string()
    }

    /// HTTP/1.0, so that the body simply lasts until the end.
    fn exchange(&self, route: &str, body: &Value) -> Result<(u16, String)> {
        let address = self.url.trim_start_matches("http://");
        ensure!(address.starts_with("127.0.0.1:"), "the host is not on the loopback address");
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut socket = TcpStream::connect(address)?;
        socket.set_read_timeout(Some(devtools::DEADLINE))?;
        let head = format!(
            "{route} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {}\r\nX-Shannon-Caller: Test script\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n",
            self.token,
            body.len()
        );
        socket.write_all((head + &body).as_bytes())?;
        let mut response = String::new();
        socket.read_to_string(&mut response)?;
        let (head, body) = response.split_once("\r\n\r\n").context("the response has no head")?;
        Ok((head.split(' ').nth(1).context("the response has no status")?.parse()?, body.to_owned()))
    }
}
