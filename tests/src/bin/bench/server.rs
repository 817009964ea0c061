//! The server's release build: 200 chats at once against a slow mock model, then lists and searches in a large library.
//!
//! The mock and the clients share the machine with the server, so they are bare sockets that cost next to nothing.

use crate::report::{Report, largest, median};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use shannon_tests::paths;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

const CHATS: usize = 200;
/// Each stays within the limit of 50 chats a minute.
const USERS: usize = 5;
const MODEL_DELAY: Duration = Duration::from_millis(500);
const CHUNKS: usize = 10;
const CHUNK_GAP: Duration = Duration::from_millis(100);
const PASSWORD: &str = "a password for the benchmark";
const PATIENCE: Duration = Duration::from_secs(60);
/// Each is two records, and a push takes 600.
const CONVERSATIONS_A_PUSH: usize = 300;
const TOPICS: [&str; 8] = ["harbour", "invoice", "recipe", "travel", "garden", "contract", "lecture", "repair"];
const RARE_WORD: &str = "quokka";
const REPEATS: usize = 15;

pub fn measure(is_chats_only: bool, report: &mut Report) -> Result<()> {
    let server = Server::start(mock_model()?)?;
    let tokens = (0..USERS).map(|user| server.sign_in(user)).collect::<Result<Vec<_>>>()?;
    chat_at_once(&server, &tokens, report)?;
    if is_chats_only {
        return Ok(());
    }
    let mut filled = 0;
    for size in [10_000, 100_000] {
        let started = Instant::now();
        fill(&server, &tokens[0], filled..size)?;
        report
            .note(&format!("Syncing up to {size} conversations"), format!("{:.1} s", started.elapsed().as_secs_f64()));
        time_queries(&server, &tokens[0], size, report)?;
        filled = size;
    }
    Ok(())
}

fn chat_at_once(server: &Server, tokens: &[String], report: &mut Report) -> Result<()> {
    let mut chats = Vec::new();
    for token in tokens.iter().cycle().take(CHATS) {
        let made = server.call("POST", "/ext/conversations", token, "{}")?;
        let path = format!("/ext/chat/{}", made["conversation_id"].as_str().context("a conversation has an id")?);
        chats.push(request("POST", &path, token, r#"{"message": "What is a harbour?", "stream": true}"#));
    }
    let sockets = chats.iter().map(|_| server.connect()).collect::<Result<Vec<_>>>()?;
    let start = &Barrier::new(CHATS);
    let outcomes: Vec<Result<f64>> = thread::scope(|scope| {
        let chats = sockets.into_iter().zip(&chats);
        let threads: Vec<_> =
            chats.map(|(socket, request)| scope.spawn(move || chat(socket, request, start))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a client does not panic")).collect()
    });
    outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).take(3).for_each(|error| println!("{error:#}"));
    let waits: Vec<f64> = outcomes.into_iter().flatten().collect();
    report.at_most(&format!("Errors in {CHATS} streaming chats at once"), (CHATS - waits.len()) as f64, 0.0, "");
    ensure!(!waits.is_empty(), "no chat was answered");
    let limit = 1.2 * milliseconds(MODEL_DELAY);
    report.at_most("First chunk, median", median(waits.iter().copied()), limit, " ms");
    report.at_most("First chunk, slowest", largest(waits), limit, " ms");
    report.at_most("The server's peak memory", server.peak_megabytes()?, 150.0, " MB");
    Ok(())
}

/// Gives the wait for the first chunk, if the whole answer came.
fn chat(mut socket: TcpStream, request: &str, start: &Barrier) -> Result<f64> {
    start.wait();
    let sent = Instant::now();
    socket.write_all(request.as_bytes())?;
    let (mut wait, mut lines) = (None, Vec::new());
    for line in BufReader::new(socket).lines() {
        let line = line?;
        if line.starts_with("data:") {
            wait.get_or_insert_with(|| milliseconds(sent.elapsed()));
        }
        lines.push(line);
    }
    let events = lines.iter().filter_map(|line| line.strip_prefix("data:")).map(serde_json::from_str::<Value>);
    let events = events.collect::<Result<Vec<_>, _>>()?;
    let text: String = events.iter().filter_map(|event| event["chunk"].as_str()).collect();
    let whole: String = (0..CHUNKS).map(piece).collect();
    ensure!(text == whole && events.last().is_some_and(|last| last["done"] == true), "a chat went wrong: {lines:?}");
    wait.context("no chunk came")
}

fn piece(at: usize) -> String {
    format!("Part {at} of what a harbour is.")
}

/// Gives its port. Its threads are started first, so that none is while the clock runs.
fn mock_model() -> Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    for _ in 0..2 * CHATS {
        let listener = listener.try_clone()?;
        // A call that the server has dropped is no error here.
        thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(answer(socket))));
    }
    Ok(listener.local_addr()?.port())
}

fn answer(mut socket: TcpStream) -> Result<()> {
    socket.set_nodelay(true)?;
    let (mut reader, mut head) = (BufReader::new(&socket), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0").parse::<usize>()?;
    reader.read_exact(&mut vec![0; length])?;
    thread::sleep(MODEL_DELAY);
    socket.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")?;
    let reply =
        |text: &str, end: &str| format!(r#"{{"candidates":[{{"content":{{"parts":[{{"text":"{text}"}}]}}{end}}}]}}"#);
    let stop = r#","finishReason":"STOP""#;
    if !head.contains(":streamGenerateContent") {
        return Ok(socket.write_all(reply("Harbours", stop).as_bytes())?);
    }
    for at in 0..CHUNKS {
        socket.write_all(
            format!("data: {}\n\n", reply(&piece(at), if at + 1 == CHUNKS { stop } else { "" })).as_bytes(),
        )?;
        thread::sleep(CHUNK_GAP);
    }
    Ok(())
}

/// Pushes conversations of one message each, as a device would.
fn fill(server: &Server, token: &str, numbers: Range<usize>) -> Result<()> {
    for first in numbers.clone().step_by(CONVERSATIONS_A_PUSH) {
        let records: Vec<_> = (first..numbers.end.min(first + CONVERSATIONS_A_PUSH)).map(records_of).collect();
        let pushed =
            server.call("POST", "/ext/sync/push", token, &format!(r#"{{"records":[{}]}}"#, records.join(",")))?;
        ensure!(pushed["refused"] == json!([]), "the server refused records: {}", pushed["refused"][0]);
    }
    Ok(())
}

fn records_of(number: usize) -> String {
    let (at, topic) = (1_700_000_000_000 + number as u64, TOPICS[number % TOPICS.len()]);
    let rare = if number.is_multiple_of(1_000) { RARE_WORD } else { "" };
    let record = |id: &str, kind: &str, parent: &str, body: String| {
        let envelope = format!(r#""version":1,"clock":{},"device":"bench","at":{at},"sources":[]"#, number + 1);
        format!(r#"{{"id":"{id}","kind":"{kind}","parent":"{parent}",{envelope},"body":{body}}}"#)
    };
    let (conversation, message) = (format!("c{number:07}"), format!("m{number:07}"));
    let title = format!(r#"{{"title":"{topic} {number}","isNamed":true,"lastState":"done"}}"#);
    let text = format!(r#""text":"Notes about {topic} {rare}""#);
    let said = format!(r#"{{"type":"message","id":"{message}","conversation":"{conversation}","at":{at},{text}}}"#);
    [record(&conversation, "conversation", "general-assistant", title), record(&message, "entry", &conversation, said)]
        .join(",")
}

fn time_queries(server: &Server, token: &str, size: usize, report: &Report) -> Result<()> {
    let note = |what: &str, query: &mut dyn FnMut() -> Result<Value>| -> Result<()> {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            let started = Instant::now();
            let found = query()?;
            times.push(milliseconds(started.elapsed()));
            ensure!(found.as_array().is_some_and(|list| !list.is_empty()), "{what} found nothing");
        }
        report.note(&format!("{what}, of {size}"), format!("{:.1} ms", median(times)));
        Ok(())
    };
    for (what, offset) in [("Listing the first 50", 0), ("Listing 50 from the middle", size / 2)] {
        let path = format!("/ext/conversations?limit=50&offset={offset}");
        note(what, &mut || Ok(server.call("GET", &path, token, "")?["conversations"].take()))?;
    }
    let mut app = server.web_app(token)?;
    note("The web app's list", &mut || Ok(ask(&mut app, &json!({"op": "browse"}), "listing")?["list"].take()))?;
    for (what, query) in [("Searching for a common word", "about harbour"), ("Searching for a rare word", RARE_WORD)] {
        note(what, &mut || Ok(ask(&mut app, &json!({"op": "search", "query": query}), "found")?["hits"].take()))?;
    }
    Ok(())
}

/// Sends a library command, and gives the event whose `op` is `reply`.
fn ask(app: &mut WebSocket<TcpStream>, command: &Value, reply: &str) -> Result<Value> {
    let mut command = command.clone();
    command["type"] = json!("library");
    app.send(Message::text(command.to_string()))?;
    loop {
        let Message::Text(text) = app.read()? else { continue };
        let event: Value = serde_json::from_str(text.as_str())?;
        ensure!(event["type"] != "refused", "{event}");
        if event["op"] == reply {
            return Ok(event);
        }
    }
}

struct Server {
    process: Child,
    port: u16,
    _data: tempfile::TempDir,
}

impl Server {
    fn start(model_port: u16) -> Result<Self> {
        let (binary, data) = (paths::target().join("release/shannon-server"), tempfile::tempdir_in(paths::target())?);
        for user in 0..USERS {
            let mut add = Command::new(&binary);
            add.args(["user", "add", &email(user), "--data"])
                .arg(data.path())
                .stdin(Stdio::piped())
                .stdout(Stdio::null());
            let mut add = add.spawn().with_context(|| format!("{} did not start", binary.display()))?;
            writeln!(add.stdin.take().context("it has an input")?, "{PASSWORD}")?;
            ensure!(add.wait()?.success(), "a user could not be added");
        }
        let process = Command::new(&binary)
            .args(["serve", "--port", "0", "--data"])
            .arg(data.path())
            .env("GEMINI_API_KEY", "benchmark")
            .env("GEMINI_BASE_URL", format!("http://127.0.0.1:{model_port}/v1beta"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut server, mut line) = (Self { process, port: 0, _data: data }, String::new());
        BufReader::new(server.process.stdout.as_mut().context("it has an output")?).read_line(&mut line)?;
        server.port = line.trim().rsplit(':').next().unwrap_or_default().parse().context("the server did not start")?;
        Ok(server)
    }

    fn sign_in(&self, user: usize) -> Result<String> {
        let body = json!({"email": email(user), "password": PASSWORD}).to_string();
        Ok(self.call("POST", "/ext/auth/login", "", &body)?["token"].as_str().context("there is a token")?.to_owned())
    }

    fn connect(&self) -> Result<TcpStream> {
        let socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        Ok(socket)
    }

    fn call(&self, method: &str, path: &str, token: &str, body: &str) -> Result<Value> {
        let (mut socket, mut response) = (self.connect()?, String::new());
        socket.write_all(request(method, path, token, body).as_bytes())?;
        socket.read_to_string(&mut response)?;
        match response.split_once("\r\n\r\n") {
            Some((head, body)) if head.split(' ').nth(1) == Some("200") => Ok(serde_json::from_str(body)?),
            _ => bail!("{method} {path}: {response}"),
        }
    }

    fn web_app(&self, token: &str) -> Result<WebSocket<TcpStream>> {
        let mut request = format!("ws://127.0.0.1:{}/app/ws", self.port).into_client_request()?;
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
        let (mut app, _) = tungstenite::client(request, self.connect()?)?;
        app.send(Message::text(json!({"type": "hello", "window": 1}).to_string()))?;
        Ok(app)
    }

    fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let status = status.context("the server's memory is read as Linux reports it")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("there is a peak")?;
        Ok(peak.trim_end_matches("kB").trim().parse::<f64>()? * 1_024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// With HTTP/1.0, a body is not chunked and ends with its connection.
fn request(method: &str, path: &str, token: &str, body: &str) -> String {
    let bearer = if token.is_empty() { String::new() } else { format!("authorization: Bearer {token}\r\n") };
    let content = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    format!("{method} {path} HTTP/1.0\r\nhost: 127.0.0.1\r\n{bearer}{content}\r\n\r\n{body}")
}

fn email(user: usize) -> String {
    format!("user{user}@example.com")
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1_000.0
}
