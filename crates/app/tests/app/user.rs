//! A user with one panel, who sends commands as JSON and waits until nothing more happens.

use crate::browser::{ADDRESS, TAB, WINDOW};
use crate::machine::Machine;
use crate::platform::Process;
use base64::Engine;
use futures::executor::{LocalPool, block_on};
use library::Library;
use protocol::CommandMessage;
use serde_json::{Value, json};
use shannon_app::{App, Clients, JobStore, Registry, StateStore, needs_browser};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

const PANEL: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    Worker,
    /// It has no browser, and saves no jobs.
    Server,
}

pub struct User {
    pub machine: Machine,
    pub app: Rc<App<Process>>,
    pub jobs: Rc<Registry>,
    /// All that the panel has been sent.
    pub events: Rc<RefCell<Vec<Value>>>,
    host: Host,
    pool: LocalPool,
}

impl User {
    pub fn new(host: Host) -> Self {
        Self::start(Machine::default(), host)
    }

    pub fn start(machine: Machine, host: Host) -> Self {
        let (pool, has_browser) = (LocalPool::new(), host == Host::Worker);
        let library = Arc::new(block_on(Library::open(machine.clone(), "device".to_owned())).unwrap());
        let process = Process { machine: machine.clone(), library, spawner: pool.spawner(), has_browser };
        let (own, windows) = (machine.clone(), machine.state().session.get("windows").cloned());
        let save_windows =
            move |windows| drop((!own.is_dead()).then(|| own.state().session.insert("windows".into(), windows)));
        let clients = Rc::new(Clients::new(windows.clone().unwrap_or_default(), save_windows));
        let store = JobStore::new(has_browser.then(|| Rc::new(machine.clone()) as Rc<dyn StateStore>));
        let fresh = json!(machine.state().now);
        let epoch = machine.state().session.entry("epoch".into()).or_insert(fresh).to_string();
        let (jobs, events) = (Rc::default(), Rc::<RefCell<Vec<Value>>>::default());
        let app = App::new(process, clients, Rc::new(store), Rc::clone(&jobs), epoch);
        let received = Rc::clone(&events);
        app.clients.connect(PANEL, move |event| received.borrow_mut().push(json!(event)));
        let mut user = Self { machine, app, jobs, events, host, pool };
        if has_browser {
            user.app.spawn(async move |app| app.restore(windows.is_none()).await);
            user.pool.run_until_stalled();
        }
        user.send(json!({"type": "hello", "window": WINDOW}));
        user
    }

    /// The next process, in the same browser.
    pub fn after_kill(self) -> Self {
        let (machine, host) = (self.machine.clone(), self.host);
        drop(self);
        machine.state().dies_at = None;
        Self::start(machine, host)
    }

    pub fn after_restart(self) -> Self {
        self.machine.state().session.clear();
        self.after_kill()
    }

    /// Gives the reply: `accepted`, the kind of a refusal, or nothing if the process died first.
    pub fn send(&mut self, mut command: Value) -> String {
        let id = self.events.borrow().len();
        command["commandId"] = json!(id);
        self.app.spawn(async move |app| {
            let (id, command) = CommandMessage::read(command);
            let own = async |command| if json!(command)["type"] == "hello" { Ok(None) } else { Err(needs_browser()) };
            let outcome = async { app.handle_command(PANEL, command?, own).await };
            app.reply(PANEL, id, outcome.await);
        });
        self.pool.run_until_stalled();
        let reply = self.events.borrow().iter().find(|event| event["commandId"] == id).cloned().unwrap_or_default();
        reply["kind"].as_str().or(reply["type"].as_str()).unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn must(&mut self, command: Value) {
        assert_eq!(self.send(command), "accepted", "{:?}", self.events.borrow().last());
    }

    pub fn ask(&mut self, text: &str) -> String {
        self.send(json!({"type": "ask", "text": text}))
    }

    /// The window's runs and messages as a panel that opens now is sent them, the oldest first.
    pub fn entries(&mut self) -> Vec<Value> {
        self.must(json!({"type": "open", "conversation": self.app.clients.conversation_in(WINDOW)}));
        let shown = self.last("conversation");
        let mut entries = [&shown["messages"], &shown["runs"]].map(|list| list.as_array().unwrap().clone()).concat();
        entries.sort_by_key(|entry| entry["at"].as_u64().or(entry["startedAt"].as_u64()));
        entries
    }

    /// Each entry as `state: text`.
    pub fn lines(&mut self) -> Vec<String> {
        let line = |entry: &Value| {
            let text = [&entry["workflow"]["name"], &entry["text"], &entry["task"]].into_iter().find_map(Value::as_str);
            format!("{}: {}", entry["state"].as_str().unwrap(), text.unwrap())
        };
        self.entries().iter().map(line).collect()
    }

    pub fn id(&mut self, entry: usize) -> Value {
        self.entries()[entry]["id"].clone()
    }

    pub fn last(&self, kind: &str) -> Value {
        self.events.borrow().iter().rfind(|event| event["type"] == kind || event["op"] == kind).unwrap().clone()
    }

    /// The saved jobs and what is kept for them, each by the start of its key.
    pub fn saved(&self) -> Vec<String> {
        let state = self.machine.state();
        let kinds = state.stored.keys().filter_map(|key| Some(key.split_once(':')?.0.to_owned()));
        kinds.filter(|kind| kind != "patch").collect()
    }

    /// Gives the command that runs it.
    pub fn save_workflow(&mut self, steps: Value) -> Value {
        self.must(
            json!({"type": "workflows", "op": "save", "workflow": {"name": "Poem", "enabled": true, "steps": steps}}),
        );
        json!({"type": "workflows", "op": "run", "id": self.last("saved")["id"], "values": {}, "tab": TAB})
    }

    /// Saves a routine that sends a name, and gives the command that runs it for each of `names`.
    pub fn save_batch(&mut self, names: &[&str]) -> Value {
        let step = |verb, role, name, value| json!({"verb": verb, "origin": "https://guests.example", "target": {"role": role, "name": name}, "value": value});
        let steps = [step("type", "textbox", "Name", "{name}"), step("click", "button", "Go", "")];
        let routine = json!({"name": "Guest", "command": "guest", "enabled": true, "start": ADDRESS, "parameters": [{"name": "name"}], "steps": steps});
        self.must(json!({"type": "routines", "op": "save", "routine": routine}));
        let rows = file("guests.csv", &format!("name\n{}\n", names.join("\n")));
        json!({"type": "routines", "op": "run_batch", "id": self.last("saved")["id"], "file": rows, "tab": TAB})
    }
}

pub fn file(name: &str, text: &str) -> Value {
    json!({"from": "file", "name": name, "mimeType": "", "data": base64::prelude::BASE64_STANDARD.encode(text)})
}

pub fn task(text: &str) -> Value {
    json!({"type": "start", "task": text, "tab": TAB})
}

pub fn three_steps() -> Value {
    json!([{"name": "a", "text": "Draft"}, {"name": "b", "text": "Polish {a}"}, {"name": "c", "text": "Rhyme {b}"}])
}
