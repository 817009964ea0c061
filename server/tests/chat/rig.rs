//! The real binary beside a scripted Gemini, and clients that let a test go on while a reply is pending.

use crate::PATIENCE;
use crate::gemini::Gemini;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

pub const PIXEL: &str = "data:image/png;base64,iVBORw0KGgo=";
const PROGRAM: &str = env!("CARGO_BIN_EXE_shannon-server");
const PASSWORD: &str = "a long enough password";

pub struct Rig {
    pub gemini: Gemini,
    key: &'static str,
    data: TempDir,
    process: Child,
    address: String,
}

impl Rig {
    pub fn start() -> Self {
        Self::with_key("test-key")
    }

    pub fn with_key(key: &'static str) -> Self {
        let (gemini, data) = (Gemini::start(), TempDir::new().unwrap());
        let (process, address) = serve(Path::new(PROGRAM), &data, key, &gemini);
        Self { gemini, key, data, process, address }
    }

    pub fn crash_and_restart(&mut self) {
        self.crash_and_start(Path::new(PROGRAM));
    }

    /// Restarts from a file that is then deleted, as it is by an update.
    #[cfg(target_os = "linux")]
    pub fn restart_from_deleted_binary(&mut self) {
        let folder = TempDir::new_in(Path::new(PROGRAM).parent().unwrap()).unwrap();
        let link = folder.path().join("shannon-server");
        std::fs::hard_link(PROGRAM, &link).unwrap();
        self.crash_and_start(&link);
    }

    fn crash_and_start(&mut self, path: &Path) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        (self.process, self.address) = serve(path, &self.data, self.key, &self.gemini);
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Fails unless the server ends by itself with nothing to complain of.
    #[cfg(unix)]
    pub fn await_exit_and_restart(&mut self) {
        assert!(self.process.wait().unwrap().success());
        let log = self.log();
        assert!(log.trim_end().ends_with("stopping"), "{log}");
        (self.process, self.address) = serve(Path::new(PROGRAM), &self.data, self.key, &self.gemini);
    }

    /// Makes the account and signs in to it.
    pub fn user(&self, name: &str) -> Client {
        let mut add = program(Path::new(PROGRAM), &self.data);
        let mut add =
            add.args(["user", "add", &email(name)]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        writeln!(add.stdin.take().unwrap(), "{PASSWORD}").unwrap();
        assert!(add.wait().unwrap().success());
        self.sign_in(name)
    }

    pub fn sign_in(&self, name: &str) -> Client {
        let token = self.stranger().post("/ext/auth/login", &credentials(name)).json().1["token"].take();
        Client { token: token.as_str().unwrap().to_owned(), ..self.stranger() }
    }

    pub fn cookie(&self, name: &str) -> String {
        let mut reply = self.stranger().post("/login", &credentials(name));
        let line = reply.head().lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
        line.split(';').next().unwrap().to_owned()
    }

    pub fn stranger(&self) -> Client {
        Client { address: self.address.clone(), token: String::new() }
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.data.path().join("log")).unwrap()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn program(path: &Path, data: &TempDir) -> Command {
    let mut command = Command::new(path);
    command.arg("--data").arg(data.path());
    command
}

fn serve(path: &Path, data: &TempDir, key: &str, gemini: &Gemini) -> (Child, String) {
    let mut command = program(path, data);
    command.args(["serve", "--port", "0"]).env("GEMINI_API_KEY", key).env("GEMINI_BASE_URL", &gemini.base_url);
    let log = File::create(data.path().join("log")).unwrap();
    let (mut process, mut line) = (command.stdout(Stdio::piped()).stderr(log).spawn().unwrap(), String::new());
    BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().split_once("http://").expect("the server says where it listens").1.to_owned();
    (process, address)
}

fn email(name: &str) -> String {
    format!("{name}@example.com")
}

fn credentials(name: &str) -> Value {
    json!({"email": email(name), "password": PASSWORD})
}

pub struct Client {
    address: String,
    pub token: String,
}

impl Client {
    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.request("POST", path, &body.to_string())
    }

    pub fn put(&self, path: &str, body: &Value) {
        let (status, body) = self.request("PUT", path, &body.to_string()).json();
        assert_eq!(status, 200, "{body}");
    }

    pub fn delete(&self, path: &str) {
        let (status, body) = self.request("DELETE", path, "").json();
        assert_eq!(status, 200, "{body}");
    }

    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.request("GET", path, "").json();
        assert_eq!(status, 200, "{body}");
        body
    }

    /// With HTTP/1.0, a body is not chunked and ends with its connection.
    pub fn request(&self, method: &str, path: &str, body: &str) -> Reply {
        let headers = format!("authorization: Bearer {}\r\ncontent-length: {}", self.token, body.len());
        let mut socket = self.connect();
        socket.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
        Reply { reader: BufReader::new(socket), head: String::new() }
    }

    pub fn conversation(&self) -> String {
        self.post("/ext/conversations", &json!({})).json().1["conversation_id"].as_str().unwrap().to_owned()
    }

    pub fn messages(&self, conversation: &str) -> Vec<Value> {
        self.get(&format!("/ext/conversations/{conversation}"))["messages"].as_array().unwrap().clone()
    }

    /// A socket that has been welcomed.
    pub fn web_app(&self) -> Socket {
        let bearer = format!("Bearer {}", self.token);
        let mut app = self.socket("/app/ws", &[("authorization", bearer.as_str())]).unwrap();
        app.send(json!({"type": "hello", "window": 1}));
        app.until(|event| event["op"] == "shelves");
        app
    }

    /// A socket that has the conversation open, and the messages that it was shown.
    pub fn open(&self, conversation: &str) -> (Socket, Vec<Value>) {
        let mut app = self.web_app();
        app.send(json!({"type": "open", "conversation": conversation}));
        let shown = app.until(|event| event["type"] == "conversation" && event["id"] == conversation);
        (app, shown["messages"].as_array().unwrap().clone())
    }

    /// An extension whose offer the server has taken in, and for which no prompt was waiting.
    pub fn extension(&self, models: Value) -> Socket {
        let mut extension = self.silent_extension();
        extension.tell("extension:models", json!({"models": models}));
        extension.settle();
        extension
    }

    pub fn silent_extension(&self) -> Socket {
        self.socket(&format!("/v1/ws?token={}", self.token), &[]).unwrap()
    }

    /// A refusal is given as its status.
    pub fn socket(&self, path: &str, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match tungstenite::client(request, self.connect()) {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }
}

/// Nothing is read until it is asked for.
pub struct Reply {
    reader: BufReader<TcpStream>,
    head: String,
}

impl Reply {
    pub fn head(&mut self) -> &str {
        while !self.head.ends_with("\r\n\r\n") {
            assert!(self.reader.read_line(&mut self.head).unwrap() > 0, "the reply ends early: {}", self.head);
        }
        &self.head
    }

    pub fn status(&mut self) -> u16 {
        self.head().split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn json(mut self) -> (u16, Value) {
        let (status, mut body) = (self.status(), String::new());
        self.reader.read_to_string(&mut body).unwrap();
        (status, serde_json::from_str(&body).unwrap())
    }

    /// The next event or line.
    pub fn frame(&mut self) -> Value {
        self.frames().next().expect("the stream goes on")
    }

    /// The texts of all frames to come, joined, and the last frame.
    pub fn rest(mut self, field: &str) -> (String, Value) {
        let mut frames: Vec<Value> = self.frames().collect();
        let text = frames.iter().filter_map(|frame| frame[field].as_str()).collect();
        (text, frames.pop().expect("the stream goes on"))
    }

    fn frames(&mut self) -> impl Iterator<Item = Value> {
        assert_eq!(self.status(), 200);
        let lines = self.reader.by_ref().lines().map(Result::unwrap);
        lines.filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok())
    }
}

pub struct Socket(WebSocket<TcpStream>);

impl Socket {
    pub fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    pub fn tell(&mut self, kind: &str, payload: Value) {
        self.send(json!({"type": kind, "payload": payload, "timestamp": 1}));
    }

    /// Skips to the first message that fits.
    pub fn until(&mut self, mut fits: impl FnMut(&Value) -> bool) -> Value {
        // Heartbeats would keep the read's own limit from ever being reached.
        let (start, mut skipped) = (std::time::Instant::now(), Vec::new());
        while start.elapsed() < PATIENCE {
            let Message::Text(text) = self.0.read().unwrap() else { continue };
            let message = serde_json::from_str(text.as_str()).unwrap();
            if fits(&message) {
                return message;
            }
            skipped.push(text.to_string());
        }
        panic!("none of these messages fits: {skipped:#?}");
    }

    /// Returns once the relay has dealt with all that was sent, and fails if a prompt came meanwhile.
    pub fn settle(&mut self) {
        self.send(json!("no message"));
        self.until(|message| {
            assert_ne!(message["type"], "extension:run:prompt");
            message["type"] == "extension:refused"
        });
    }

    pub fn close_code(mut self) -> u16 {
        let start = std::time::Instant::now();
        while start.elapsed() < PATIENCE {
            if let Message::Close(frame) = self.0.read().unwrap() {
                return frame.expect("a close has its code").code.into();
            }
        }
        panic!("the socket stays open");
    }
}
