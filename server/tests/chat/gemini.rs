//! A Gemini on loopback that answers only when, and as, the test says.

use crate::PATIENCE;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

pub const TITLE: &str = "A fitting title";

pub struct Gemini {
    pub base_url: String,
    calls: Receiver<Call>,
}

/// Dropping it ends the response.
pub struct Call {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
    socket: TcpStream,
    has_begun: bool,
}

impl Gemini {
    pub fn start() -> Self {
        let (listener, (sender, calls)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let base_url = format!("http://{}/v1beta", listener.local_addr().unwrap());
        thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(receive(socket, &sender))));
        Self { base_url, calls }
    }

    /// The next call that is not for a title or the list of models.
    pub fn call(&self) -> Call {
        self.calls.recv_timeout(PATIENCE).expect("the server calls Gemini")
    }

    /// Calls that are made at once, in the order of their models' names.
    pub fn calls<const COUNT: usize>(&self) -> [Call; COUNT] {
        let mut calls: [Call; COUNT] = std::array::from_fn(|_| self.call());
        calls.sort_by(|a, b| a.model().cmp(b.model()));
        calls
    }

    pub fn is_uncalled(&self) -> bool {
        self.calls.try_recv().is_err()
    }
}

fn receive(socket: TcpStream, calls: &Sender<Call>) -> std::io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(&socket), String::new());
    while reader.read_line(&mut head)? > 2 {}
    if !head.ends_with("\r\n\r\n") {
        // The server was stopped as it connected.
        return Ok(());
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let mut call = Call { head, body: serde_json::from_slice(&body).unwrap_or_default(), socket, has_begun: false };
    if call.head.starts_with("GET") {
        let model = json!({"name": "models/gemini-other", "supportedGenerationMethods": ["generateContent"]});
        call.write(200, &json!({"models": [model]}).to_string());
    } else if call.system().starts_with("Write a title") {
        call.finish(TITLE);
    } else {
        let _ = calls.send(call);
    }
    Ok(())
}

impl Call {
    pub fn model(&self) -> &str {
        self.head.split_once("/models/").and_then(|(_, rest)| rest.split(':').next()).unwrap()
    }

    pub fn system(&self) -> &str {
        self.body["systemInstruction"]["parts"][0]["text"].as_str().unwrap_or_default()
    }

    /// The parts of the last turn: its text, then its images.
    pub fn parts(&self) -> &Value {
        &self.body["contents"].as_array().unwrap().last().unwrap()["parts"]
    }

    pub fn prompt(&self) -> &str {
        self.parts()[0]["text"].as_str().unwrap()
    }

    pub fn say(&mut self, text: &str) {
        self.write(200, &format!("data: {}\n\n", json!({"candidates": [{"content": {"parts": [{"text": text}]}}]})));
    }

    pub fn finish(mut self, text: &str) {
        let reply = json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]});
        let is_streamed = self.head.contains(":streamGenerateContent");
        self.write(200, &if is_streamed { format!("data: {reply}\n\n") } else { reply.to_string() });
    }

    pub fn fail(mut self, code: u16, message: &str) {
        self.write(code, &json!({"error": {"code": code, "message": message}}).to_string());
    }

    /// Returns once the server has given the call up.
    pub fn await_hang_up(mut self) {
        self.socket.set_read_timeout(Some(PATIENCE)).unwrap();
        assert_eq!(self.socket.read(&mut [0]).map_err(|error| error.kind()), Ok(0));
    }

    fn write(&mut self, status: u16, text: &str) {
        let head =
            if self.has_begun { String::new() } else { format!("HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n") };
        self.has_begun = true;
        // The server may have stopped by now.
        let _ = self.socket.write_all(format!("{head}{text}").as_bytes());
    }
}
