//! A temporary home, a browser that the test scripts, and a plain HTTP client.

use protocol::VariantArray;
use protocol::host::{
    self, Call, CallError, ErrorKind, Grant, Joiner, MAX_FRAME_BYTES, Progress, ToExtension, ToHost, VERSION,
};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{fs, thread};
use tempfile::TempDir;

/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const ALL: &[Grant] = Grant::VARIANTS;
pub const ORIGIN: &str = "chrome-extension://nmockfdmcnaccibkgacechcpplflmpgc/";

pub struct Home(pub TempDir);

impl Home {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn config(&self) -> PathBuf {
        self.0.path().join("config")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shannon"));
        command.args(arguments).env("HOME", self.0.path()).env("XDG_CONFIG_HOME", self.config());
        command.env("SHANNON_PORT", "0").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts a command with nothing on its standard input.
    pub fn start(&self, arguments: &[&str]) -> Process {
        Process::start(self.command(arguments).stdin(Stdio::null()))
    }

    pub fn run(&self, arguments: &[&str]) -> Ending {
        self.start(arguments).ending()
    }

    pub fn open(&self, profile: &str, grants: &[Grant]) -> Browser {
        self.open_with(&mut self.command(&[ORIGIN]), profile, grants)
    }

    pub fn open_with(&self, command: &mut Command, profile: &str, grants: &[Grant]) -> Browser {
        let mut process = Process::start(command.stderr(Stdio::inherit()));
        let (input, output) = (process.0.stdin.take(), process.0.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || read_messages(output, &sender));
        let mut browser = Browser { process, input, messages, api: Api::default() };
        let (profile, grants) = (profile.to_owned(), grants.to_vec());
        browser.send(&ToHost::Hello { version: VERSION, profile, browser: "Chromium".into(), grants });
        let ToExtension::Hello { url, .. } = browser.receive() else { panic!("the host did not begin with a hello") };
        let port = url.strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap();
        browser.api = Api { port, token: fs::read_to_string(self.config().join("shannon/token")).unwrap() };
        browser
    }
}

/// Killed on drop.
pub struct Process(pub Child);

#[derive(Debug)]
pub struct Ending {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ending {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn ending(mut self) -> Ending {
        let out = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        let err = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        Ending { code: self.0.wait().unwrap().code().unwrap(), out, err }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Dropping it kills the host, as a crash would.
pub struct Browser {
    pub api: Api,
    process: Process,
    input: Option<ChildStdin>,
    messages: Receiver<ToExtension>,
}

impl Browser {
    pub fn send(&mut self, message: &ToHost) {
        let input = self.input.as_mut().unwrap();
        for frame in host::split(&serde_json::to_string(message).unwrap()).unwrap() {
            let bytes = serde_json::to_vec(&frame).unwrap();
            input.write_all(&(bytes.len() as u32).to_ne_bytes()).unwrap();
            input.write_all(&bytes).unwrap();
        }
    }

    pub fn receive(&self) -> ToExtension {
        self.messages.recv_timeout(PATIENCE).unwrap()
    }

    pub fn call(&self) -> (u32, Call) {
        match self.receive() {
            ToExtension::Call { id, call, .. } => (id, call),
            other => panic!("expected a call, got {other:?}"),
        }
    }

    /// Takes the next call, which must have these fields, and returns its id.
    pub fn expect_call(&self, fields: Value) -> u32 {
        let (id, call) = self.call();
        let call = json!(call);
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(&call[name], value, "{name} of {call}");
        }
        id
    }

    pub fn serve(&mut self, fields: Value, result: Value) {
        let id = self.expect_call(fields);
        self.answer(id, result);
    }

    /// Starts the run `r1`, and returns the id of the call that watches it.
    pub fn begin_run(&mut self, fields: Value) -> u32 {
        self.serve(fields, json!({"id": "r1", "state": "running"}));
        self.expect_call(json!({"op": "watch_task", "id": "r1"}))
    }

    pub fn expect_run_stopped(&mut self, watching: u32) {
        assert_eq!(self.receive(), ToExtension::Cancel { id: watching });
        self.serve(json!({"op": "cancel_task", "id": "r1"}), json!({"id": "r1", "state": "cancelled"}));
    }

    pub fn answer(&mut self, id: u32, result: Value) {
        self.send(&ToHost::Result { id, result });
    }

    pub fn refuse(&mut self, id: u32, kind: ErrorKind, message: &str) {
        self.send(&ToHost::Error { id, error: CallError::new(kind, message) });
    }

    pub fn progress(&mut self, id: u32, event: &str, text: &str) {
        let progress: Progress = serde_json::from_value(json!({"event": event, "text": text})).unwrap();
        self.send(&ToHost::Progress { id, progress });
    }

    /// Closes the pipe as Chrome does, and checks that the host ends well and sent nothing that the test did not read.
    pub fn quit(mut self) {
        self.input = None;
        assert!(self.process.0.wait().unwrap().success());
        assert_eq!(self.messages.iter().collect::<Vec<_>>(), []);
    }
}

fn read_messages(mut output: ChildStdout, messages: &Sender<ToExtension>) {
    let mut joiner = Joiner::default();
    let mut length = [0; 4];
    while output.read_exact(&mut length).is_ok() {
        let mut frame = vec![0; u32::from_ne_bytes(length) as usize];
        assert!(frame.len() <= MAX_FRAME_BYTES, "Chrome would close the port");
        output.read_exact(&mut frame).unwrap();
        if let Some(message) = joiner.push(serde_json::from_slice(&frame).unwrap()) {
            let _ = messages.send(serde_json::from_str(&message.unwrap()).unwrap());
        }
    }
}

#[derive(Clone, Default)]
pub struct Api {
    pub port: u16,
    pub token: String,
}

impl Api {
    /// `route` is like `POST /look`. A body of `null` is left out.
    pub fn send(&self, route: &str, body: Value) -> Sent {
        self.send_with(route, &[], &if body.is_null() { String::new() } else { body.to_string() })
    }

    /// `headers` add to or replace the usual ones, and an empty value removes one.
    pub fn send_with(&self, route: &str, headers: &[(&str, &str)], body: &str) -> Sent {
        let (host, bearer) = (format!("127.0.0.1:{}", self.port), format!("Bearer {}", self.token));
        let length = body.len().to_string();
        let usual = [
            ("Host", host.as_str()),
            ("Authorization", bearer.as_str()),
            ("Content-Length", length.as_str()),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(other, _)| other != name));
        // With HTTP/1.0 a response is never chunked, and ends with its connection.
        let mut request = format!("{route} HTTP/1.0\r\n");
        for (name, value) in kept.chain(headers).filter(|(_, value)| !value.is_empty()) {
            request.push_str(&format!("{name}: {value}\r\n"));
        }
        let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(format!("{request}\r\n{body}").as_bytes()).unwrap();
        Sent(BufReader::new(socket))
    }
}

/// A request whose response has not been read. Dropping it hangs up.
pub struct Sent(BufReader<TcpStream>);

pub struct Response {
    pub status: u16,
    head: Vec<String>,
    body: BufReader<TcpStream>,
}

impl Sent {
    pub fn response(mut self) -> Response {
        let head: Vec<String> = (&mut self.0).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        Response { status: head[0].split(' ').nth(1).unwrap().parse().unwrap(), head, body: self.0 }
    }

    pub fn json(self) -> (u16, Value) {
        let response = self.response();
        (response.status, serde_json::from_reader(response.body).unwrap())
    }

    /// The status and the message of an error.
    pub fn error(self) -> (u16, String) {
        let (status, body) = self.json();
        (status, body["error"].as_str().unwrap().to_owned())
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The data of the next server-sent event, as a string if it is not JSON.
    pub fn event(&mut self) -> Option<Value> {
        (&mut self.body).lines().map(Result::unwrap).find_map(|line| {
            let data = line.strip_prefix("data:").map(str::trim).filter(|data| !data.is_empty())?;
            Some(serde_json::from_str(data).unwrap_or_else(|_| json!(data)))
        })
    }
}
