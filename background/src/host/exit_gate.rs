//! Output to the host. A call's messages lose secrets and card numbers, pass the exit gate, and share a ledger entry.

use super::Answer;
use super::calls::CallContext;
use super::words::{kept_on_device, refusal};
use crate::ledger::programs as ledger;
use crate::platform::App;
use agent::Scrubber;
use chrome::runtime::Port;
use privacy::numbers::Placeholders;
use privacy::{Calls, Departure, Gate, Ledger, Outbound};
use protocol::host::{self, ErrorKind, Frame, Progress, ToHost};
use protocol::{Labelled, LedgerEntry, ModelErrorKind, Purpose, RunId, Usage};
use serde_json::{Value, json};
use std::cell::RefCell;

pub struct OutgoingGate<'a> {
    app: &'a App,
    port: &'a Port,
    id: u32,
    exchange: &'a CallContext,
    op: &'static str,
    gate: Gate<Entry>,
    /// The call's name, and all that has been sent.
    record: RefCell<String>,
    numbers: RefCell<Placeholders>,
}

/// The id of the call's ledger entry.
struct Entry(String);

struct Outgoing {
    frames: Vec<Frame>,
    record: String,
    images: Vec<String>,
}

impl<'a> OutgoingGate<'a> {
    pub fn new(app: &'a App, port: &'a Port, id: u32, exchange: &'a CallContext, op: &'static str) -> Self {
        let (gate, record) = (Gate(Entry(chrome::random_id())), RefCell::new(op.to_owned()));
        Self { app, port, id, exchange, op, gate, record, numbers: RefCell::default() }
    }

    pub async fn report(&self, batch: Vec<Progress>) -> Answer<()> {
        let scrubber = self.scrubber();
        let message = |mut progress: Progress| {
            // A secret may span the pieces of a reply, so `Stream` scrubs those as a whole.
            if let Progress::Step { text } | Progress::Waiting { text } = &mut progress {
                self.scrub(text, &scrubber);
            }
            ToHost::Progress { id: self.id, progress }
        };
        self.send(batch.into_iter().map(message).collect(), Vec::new()).await
    }

    /// Gives the error to send instead, if the answer cannot leave.
    pub async fn answer(&self, answer: Answer) -> Answer<()> {
        let (id, scrubber, mut images) = (self.id, self.scrubber(), Vec::new());
        let message = match answer {
            // Its secrets have been painted over.
            Ok(result) if self.op == "screenshot" => {
                let field = |name: &str| result[name].as_str().unwrap_or_default();
                images.push(format!("data:{};base64,{}", field("mimeType"), field("data")));
                ToHost::Result { id, result }
            }
            Ok(mut result) => {
                // A short secret may happen to be in the random id of a task.
                let is_task = self.op.ends_with("_task") || self.op == "start_routine";
                let task_id = is_task.then(|| result["id"].take());
                each_text(&mut result, &|text| self.scrub(text, &scrubber));
                if let Some(task_id) = task_id {
                    result["id"] = task_id;
                }
                ToHost::Result { id, result }
            }
            Err(mut error) => {
                self.scrub(&mut error.message, &scrubber);
                ToHost::Error { id, error }
            }
        };
        self.send(vec![message], images).await
    }

    async fn send(&self, messages: Vec<ToHost>, images: Vec<String>) -> Answer<()> {
        let (mut frames, mut record) = (Vec::new(), self.record.borrow().clone());
        for message in messages {
            let text = serde_json::to_string(&message).expect("a message is plain data");
            frames.extend(host::split(&text)?);
            if images.is_empty() {
                record += "\n";
                record += &protocol::clip(&text, ledger::MAX_TEXT_CHARS);
                record = protocol::clip(&record, ledger::MAX_TEXT_CHARS);
            }
        }
        let recipient = self.exchange.caller.as_str();
        let departure = Departure { run: None, at: chrome::now(), recipient, purpose: Purpose::Program, reason: None };
        let parcel = Labelled::new(Outgoing { frames, record, images }, self.exchange.sources.borrow().clone());
        let settings = self.app.platform.preferences.settings();
        let (cleared, ()) =
            self.gate.pass_uncapped(&settings, departure, parcel).await.map_err(|failure| match failure.kind {
                ModelErrorKind::KeptOnDevice => kept_on_device(),
                _ => refusal(ErrorKind::Failed, "host_error_ledger", &[]),
            })?;
        let Outgoing { frames, record, .. } = cleared.into_inner();
        self.record.replace(record);
        post(self.port, &frames);
        Ok(())
    }

    fn scrub(&self, text: &mut String, scrubber: &Scrubber) {
        scrubber.text(text);
        // A model that a program asks has seen nothing but what that program sent.
        if self.op != "chat" {
            self.numbers.borrow_mut().conceal(text);
        }
    }

    fn scrubber(&self) -> Scrubber {
        Scrubber::new(&self.app.platform.preferences.secrets())
    }
}

/// For a message that Shannon wrote, with no text from a page or a model.
pub fn post_own(port: &Port, message: &ToHost) {
    post(port, &host::split(&json!(message).to_string()).unwrap_or_default());
}

/// A send error is ignored: it means that the host has disconnected.
fn post(port: &Port, frames: &[Frame]) {
    let _ = frames.iter().try_for_each(|frame| port.post(frame));
}

/// Keys and numbers come from the protocol, except a site tool's, which were scrubbed as they came.
///
/// The recursion is bounded, since `serde_json` reads nothing deeper than 128 levels.
fn each_text(value: &mut Value, change: &dyn Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_text(field, change)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

impl Outbound for Outgoing {
    fn text(&self) -> String {
        self.record.clone()
    }

    fn images(&self) -> Vec<String> {
        self.images.clone()
    }
}

impl Ledger for Entry {
    type Receipt = ();

    async fn write(&self, entry: LedgerEntry) -> Result<(), String> {
        ledger::save(&self.0, entry).await.map_err(|error| error.to_string())
    }

    /// A program reports no tokens.
    async fn complete(&self, (): (), _: Usage) {}

    /// Nothing here counts against a cap.
    async fn calls(&self, _: Option<&RunId>) -> Calls {
        Calls::default()
    }
}
