//! The real `shannon-server` on a fresh database, for as long as the value lives. Methods panic, as the harness's do.

use crate::{Server, gemini, must, paths};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;
use tokio::net::TcpSocket;

/// The password that [`ShannonServer::add_user`] gives.
pub const PASSWORD: &str = "correct-horse-battery-42";
const ADDRESS: &str = "http://127.0.0.1:";

pub struct ShannonServer {
    child: Option<Child>,
    port: u16,
    /// Keeps the port from other tests while it is stopped.
    reservation: Option<TcpSocket>,
    gemini_port: u16,
    folder: TempDir,
}

impl ShannonServer {
    /// Its Gemini is the mock behind `internet`, such as `harness.server`. The harness's `gemini` holds the model.
    #[track_caller]
    pub fn start(internet: &Server) -> Self {
        Self::start_with(internet, None)
    }

    /// Starts on a copy of a data folder.
    #[track_caller]
    pub fn start_with(internet: &Server, data: Option<&std::path::Path>) -> Self {
        let folder = must(tempfile::Builder::new().prefix("shannon-server-").tempdir());
        data.inspect(|data| must(paths::copy_folder(data, &folder.path().join("data"))));
        let mut server = Self { child: None, port: 0, reservation: None, gemini_port: internet.port(), folder };
        server.restart();
        server
    }

    /// The address of a path such as `/`.
    pub fn url(&self, path: &str) -> String {
        format!("{ADDRESS}{}{path}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    #[track_caller]
    pub fn add_user(&self, email: &str) {
        must(self.try_add_user(email));
    }

    /// Kills it, so that its clients are offline.
    pub fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
            self.reservation = reserve(self.port).ok();
        }
    }

    /// Starts it again on the same port and data.
    #[track_caller]
    pub fn restart(&mut self) {
        self.stop();
        drop(self.reservation.take());
        must(self.serve());
    }

    /// Gives a new bearer token.
    #[track_caller]
    pub fn sign_in(&self, email: &str) -> String {
        let mut reply = self.ok("", "POST", "/ext/auth/login", json!({"email": email, "password": PASSWORD}));
        must(serde_json::from_value(reply["token"].take()))
    }

    /// The status and the body, which is a string if it is not JSON. An empty token or a null body is not sent.
    #[track_caller]
    pub fn call(&self, token: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        must(self.try_call(token, method, path, &body))
    }

    /// The body of a call that has to succeed.
    #[track_caller]
    pub fn ok(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.call(token, method, path, body);
        assert!((200..300).contains(&status), "{method} {path} gave {status}: {reply}");
        reply
    }

    #[track_caller]
    pub fn get(&self, token: &str, path: &str) -> Value {
        self.ok(token, "GET", path, Value::Null)
    }

    /// Whether `text` is anywhere in the files of its database.
    #[track_caller]
    pub fn holds(&self, text: &str) -> bool {
        let files = must(fs::read_dir(self.folder.path().join("data"))).flatten();
        files.flat_map(|file| fs::read(file.path())).any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// All that it has printed since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(paths::target().join("debug/shannon-server"));
        command.args(arguments).arg("--data").arg(self.folder.path().join("data"));
        command
    }

    fn serve(&mut self) -> Result<()> {
        let log = File::create(self.folder.path().join("log"))?;
        let child = self
            // Tests poll far faster than a person asks.
            .command(&["serve", "--rate-limit-scale", "1000", "--port", &self.port.to_string()])
            .env("GEMINI_API_KEY", gemini::KEY)
            .env("GEMINI_BASE_URL", format!("{ADDRESS}{}/v1beta", self.gemini_port))
            .env_remove("GEMINI_MODEL")
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .context("cannot run shannon-server; `cargo xtask build` makes it")?;
        self.child = Some(child);
        let listening = regex::Regex::new(r"http://127\.0\.0\.1:(\d+)\D")?;
        self.port = devtools::poll("the server to print its address", || {
            let ended = self.child.as_mut().context("it was just started")?.try_wait()?;
            let log = self.log();
            ensure!(ended.is_none(), "the server stopped:\n{log}");
            Ok(listening.captures(&log).and_then(|found| found[1].parse().ok()))
        })?;
        Ok(())
    }

    fn try_add_user(&self, email: &str) -> Result<()> {
        let mut command = self.command(&["user", "add", email]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        writeln!(child.stdin.take().context("the input is not piped")?, "{PASSWORD}")?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// HTTP/1.0, whose replies are never chunked and end with the connection.
    fn try_call(&self, token: &str, method: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let bearer = if token.is_empty() { String::new() } else { format!("Authorization: Bearer {token}\r\n") };
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: 127.0.0.1:{}\r\n{bearer}\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.port,
            body.len()
        );
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(devtools::DEADLINE))?;
        stream.write_all(request.as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let (head, body) = response.split_once("\r\n\r\n").context("the response has no body")?;
        let status = head.split(' ').nth(1).context("the response has no status")?.parse()?;
        Ok((status, serde_json::from_str(body).unwrap_or_else(|_| json!(body))))
    }
}

/// A socket that is bound but does not listen, so connections to its port are refused.
fn reserve(port: u16) -> Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok(socket)
}

impl Drop for ShannonServer {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            eprintln!("--- shannon-server ---\n{}", self.log());
        }
    }
}
