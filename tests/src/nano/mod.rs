//! A scripted `LanguageModel` in the worker, with Nano's window. Its JavaScript half is `nano.js`.
//!
//! It needs a DevTools session to the worker, so while it is installed the worker never falls asleep by itself.

mod grammar;

pub use grammar::could_produce;

use crate::model::{Model, Reply, Request, Script, chunks, count_tokens};
use crate::must;
use anyhow::{Context, Result};
use devtools::{Browser, Session, lock};
use protocol::Provider;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::thread;

const BINDING: &str = "tellTest";

#[derive(Clone)]
pub struct Nano {
    script: Arc<Script>,
    /// Kept here as well as in the worker, so that it outlives one.
    config: Arc<Mutex<Value>>,
    worker: Arc<Mutex<Option<Session>>>,
}

impl Default for Nano {
    fn default() -> Self {
        let config = json!({"availability": "available", "languages": ["en", "es", "ja", "de", "fr"], "images": true});
        Self { script: Arc::default(), config: Arc::new(Mutex::new(config)), worker: Arc::default() }
    }
}

impl Nano {
    pub fn set_model(&self, model: Model) {
        self.script.set_model(model);
    }

    pub(crate) fn has_model(&self) -> bool {
        self.script.has_model()
    }

    /// Puts the model into the current worker, and gives the session that serves it. A new worker needs it again.
    pub fn install(&self, browser: &Browser) -> Result<Session> {
        // The vocabulary takes seconds to load, which must not count against the first call.
        count_tokens("");
        if let Some(old) = lock(&self.worker).take() {
            old.detach();
        }
        let worker = browser.worker()?;
        let events = worker.events();
        let (script, session) = (Arc::clone(&self.script), worker.clone());
        thread::spawn(move || {
            for event in events.into_iter().filter(|event| event.method == "Runtime.bindingCalled") {
                let payload = event.params["payload"].as_str().unwrap_or_default();
                let message: Value = serde_json::from_str(payload).unwrap_or_default();
                let (script, session) = (Arc::clone(&script), session.clone());
                thread::spawn(move || {
                    if let Some(answer) = answer(&script, &message) {
                        // The worker may have been killed while the model thought.
                        let _ = session.eval(&format!("scriptedNano.answer({}, {answer})", message["id"]));
                    }
                });
            }
        });
        worker.call("Runtime.enable", json!({}))?;
        worker.call("Runtime.addBinding", json!({"name": BINDING}))?;
        let config = lock(&self.config).to_string();
        worker.eval(&format!("{}\nObject.assign(scriptedNano.config, {config})", include_str!("../nano.js")))?;
        *lock(&self.worker) = Some(worker.clone());
        Ok(worker)
    }

    /// Sets what `availability()` says, in today's words or the older ones. The worker sees it when it next asks.
    pub fn set_availability(&self, word: &str) {
        self.configure("availability", json!(word));
    }

    /// Sets the supported languages; asking for any other makes the model unavailable.
    pub fn set_languages(&self, languages: &[&str]) {
        self.configure("languages", json!(languages));
    }

    pub fn set_takes_images(&self, takes_images: bool) {
        self.configure("images", json!(takes_images));
    }

    /// Waits for a download to start, and moves it on to `share`. At 1 the model becomes available.
    #[track_caller]
    pub fn download_progress(&self, share: f64) {
        must(self.during_download(&format!("scriptedNano.progress({share})")));
        if share >= 1.0 {
            self.set_availability("available");
        }
    }

    #[track_caller]
    pub fn fail_download(&self) {
        must(self.during_download("scriptedNano.failDownload()"));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.requests()
    }

    /// How many prompts the worker gave up before they were answered.
    pub fn aborted(&self) -> usize {
        self.script.aborted()
    }

    /// How many instances the current worker has made with `create()`.
    pub fn created(&self) -> usize {
        self.count("created")
    }

    pub fn cloned(&self) -> usize {
        self.count("cloned")
    }

    /// How many instances have not been destroyed.
    pub fn live(&self) -> usize {
        self.count("live")
    }

    /// The violations so far, which then no longer fail the test. For tests that script an invalid reply on purpose.
    pub fn take_violations(&self) -> Vec<String> {
        self.script.take_violations()
    }

    fn session(&self) -> Result<Session> {
        lock(&self.worker).clone().filter(Session::is_attached).context("the scripted Nano is not in this worker")
    }

    fn configure(&self, name: &str, value: Value) {
        if let Ok(worker) = self.session() {
            must(worker.eval(&format!("scriptedNano.config.{name} = {value}")));
        }
        lock(&self.config)[name] = value;
    }

    fn during_download(&self, script: &str) -> Result<Value> {
        let worker = self.session()?;
        worker.wait_for("scriptedNano.downloads.size")?;
        worker.eval(script)
    }

    fn count(&self, name: &str) -> usize {
        let count = must(self.session().and_then(|worker| worker.eval(&format!("scriptedNano.counts.{name}"))));
        must(serde_json::from_value(count))
    }
}

/// The answer to one of the worker's messages, if it gets one.
fn answer(script: &Script, message: &Value) -> Option<Value> {
    let text = |name: &str| message[name].as_str().unwrap_or_default().to_owned();
    match text("op").as_str() {
        "count" => Some(json!(count_tokens(&text("text")))),
        "prompt" => {
            let request = Request {
                provider: Provider::Nano,
                system: text("system"),
                prompt: text("prompt"),
                schema: message.get("schema").cloned(),
                images: message["images"].as_u64().unwrap_or_default() as usize,
            };
            generate(script, &request)
        }
        "abort" => {
            script.note_abort();
            None
        }
        _ => {
            script.violation(format!("Nano: the worker sent an unreadable message, {message}"));
            None
        }
    }
}

fn generate(script: &Script, request: &Request) -> Option<Value> {
    let error = |name: &str, message: &str| Some(json!({"error": {"name": name, "message": message}}));
    match script.answer(request) {
        Some(Reply::Text(text)) => {
            if let Some(schema) = request.schema.as_ref().filter(|schema| !grammar::could_produce(schema, &text)) {
                script.violation(format!("Nano could not have replied {text}\nunder the schema {schema}"));
            }
            Some(json!({"chunks": chunks(&text), "tokens": count_tokens(&text)}))
        }
        Some(Reply::NanoError { name, message }) => error(&name, &message),
        Some(Reply::Hang) => None,
        Some(Reply::Http { status, .. }) => {
            script.violation(format!("the script gave Nano an HTTP status, {status}"));
            error("UnknownError", "The scripted model gave no reply.")
        }
        None => error("UnknownError", "The scripted model gave no reply."),
    }
}
