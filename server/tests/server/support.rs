//! Starts the binary, and speaks plain HTTP to it.

use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use tempfile::TempDir;

pub const ADA: &str = "ada@example.com";
pub const BOB: &str = "bob@example.com";
pub const PASSWORD: &str = "correct horse ü";
pub const NO_LIMITS: &[&str] = &["--rate-limit-scale", "10000"];
const PATIENCE: Duration = Duration::from_secs(60);

/// A data folder.
pub struct Data(pub TempDir);

/// It is killed when this is dropped.
pub struct Server {
    pub child: Child,
    pub port: u16,
}

#[derive(Clone)]
pub struct Client {
    port: u16,
    headers: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    /// `null` if it is not JSON.
    pub body: Value,
}

impl Data {
    pub fn with(users: &[&str]) -> Self {
        let data = Self(tempfile::tempdir().unwrap());
        for email in users.iter().copied() {
            data.succeed(&["user", "add", email], &format!("{PASSWORD}\r\n"));
        }
        data
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Gives what the command printed.
    #[track_caller]
    pub fn succeed(&self, arguments: &[&str], input: &str) -> String {
        let output = self.run(arguments, input);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Gives the command's error output.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str], input: &str) -> String {
        let output = self.run(arguments, input);
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn serve(&self, flags: &[&str]) -> Server {
        self.serve_with_log(flags, Stdio::inherit())
    }

    pub fn serve_with_log(&self, flags: &[&str], log: Stdio) -> Server {
        let mut command = self.command(&["serve", "--port", "0"]);
        command.args(flags).stdout(Stdio::piped()).stderr(log);
        let mut server = Server { child: command.spawn().unwrap(), port: 0 };
        let mut line = String::new();
        BufReader::new(server.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let port = line.trim().strip_prefix("Listening on http://127.0.0.1:").expect("the server did not start");
        server.port = port.parse().unwrap();
        server
    }

    fn run(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that refuses early has closed its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }

    /// With no key, the server calls nobody.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shannon-server"));
        command.args(arguments).arg("--data").arg(self.path()).current_dir(self.path());
        command.env_remove("GEMINI_API_KEY").env_remove("GEMINI_BASE_URL");
        command
    }
}

impl Server {
    pub fn stranger(&self) -> Client {
        Client { port: self.port, headers: String::new() }
    }

    pub fn log_in(&self, email: &str, password: &str) -> Reply {
        self.stranger().post("/ext/auth/login", json!({"email": email, "password": password}))
    }

    #[track_caller]
    pub fn token(&self, email: &str) -> String {
        self.log_in(email, PASSWORD).text("token")
    }

    pub fn bearer(&self, token: &str) -> Client {
        self.stranger().with("Authorization", &format!("Bearer {token}"))
    }

    #[track_caller]
    pub fn user(&self, email: &str) -> Client {
        self.bearer(&self.token(email))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Client {
    pub fn with(&self, name: &str, value: &str) -> Self {
        Self { port: self.port, headers: format!("{}{name}: {value}\r\n", self.headers) }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "").unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &body.to_string()).unwrap()
    }

    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, &body.to_string()).unwrap()
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "").unwrap()
    }

    /// Fails unless a whole reply arrives.
    pub fn send(&self, method: &str, path: &str, body: &str) -> io::Result<Reply> {
        let Self { port, headers } = self;
        let mut socket = TcpStream::connect(("127.0.0.1", *port))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let head = format!("{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n{headers}");
        // A server that refuses a body may reply and close before all of it is written.
        let _ = socket.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
        let (mut reader, mut head) = (BufReader::new(socket), String::new());
        while !head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut reply = Reply { status: head[9..12].parse().unwrap(), head, body: Value::Null };
        let mut bytes = vec![0; reply.header("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut bytes)?;
        reply.body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(reply)
    }

    /// Makes a conversation, and gives its id.
    #[track_caller]
    pub fn begin(&self, title: &str) -> String {
        self.post("/ext/conversations", json!({"title": title})).text("conversation_id")
    }

    /// Gives the message's id.
    #[track_caller]
    pub fn say(&self, conversation: &str, content: &str) -> String {
        let body = json!({"role": "user", "content": content});
        self.post(&format!("/ext/chat/{conversation}/message"), body).text("message_id")
    }

    #[track_caller]
    pub fn contents(&self, conversation: &str) -> Vec<String> {
        column(&self.get(&format!("/ext/conversations/{conversation}")).ok()["messages"], "content")
    }

    #[track_caller]
    pub fn titles(&self, query: &str) -> Vec<String> {
        column(&self.get(&format!("/ext/conversations?{query}")).ok()["conversations"], "title")
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn text(self, field: &str) -> String {
        self.ok()[field].as_str().expect("the reply has the field").to_owned()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, cause: &str) {
        let has_cause = self.body["error"].as_str().is_some_and(|error| error.contains(cause));
        assert!(self.status == status && has_cause, "{} {}", self.status, self.body);
    }

    /// `name` is in lower case.
    pub fn headers(&self, name: &str) -> Vec<&str> {
        self.head.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).pop()
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().expect("it is a list").iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
