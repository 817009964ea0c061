//! A scripted Nano, cloud and ledger that write one transcript. Nano counts each byte as a token.

use crate::time::Time;
use privacy::{Calls, Cleared, Ledger};
use protocol::bridge::{Completion, Payload, Turn};
use protocol::{Availability, LedgerEntry, ModelError, RunId, Status, Usage};
use serde_json::Value;
use shannon_hybrid_client::engines::Cloud;
use shannon_hybrid_client::nano::{Constraint, Instance, NanoError, Needs, OnDevice};
use shannon_hybrid_client::{Clock, Prefix};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

pub const CLOUD_USAGE: Usage = Usage { input_tokens: 11, output_tokens: 7 };

/// What a model does with one prompt. A `|` in the text divides it into chunks.
pub enum Act<E> {
    Say(&'static str),
    Fail(E),
    FailAfter(&'static str, E),
    Hang,
    /// Writes the piece this often, with this many milliseconds before each.
    Drip(&'static str, usize, u32),
}

#[derive(Default)]
pub struct World {
    pub time: Time,
    pub transcript: RefCell<Vec<String>>,
    pub statuses: RefCell<Vec<Status>>,
    /// How long a model takes over a prompt.
    pub reply_ms: Cell<u32>,

    pub availability: Cell<Availability>,
    pub probe_hangs: Cell<bool>,
    pub takes_images: Cell<bool>,
    pub create_error: Cell<Option<&'static str>>,
    /// A failure is the name of the exception.
    pub nano_script: RefCell<VecDeque<Act<&'static str>>>,
    /// Each schema that Nano got, and whether it was kept out of the input.
    pub constraints: RefCell<Vec<(Value, bool)>>,
    /// The number of example turns of each instance, and whether it is greedy.
    pub created: RefCell<Vec<(usize, bool)>>,
    pub live_instances: Cell<u32>,

    pub cloud_script: RefCell<VecDeque<Act<ModelError>>>,
    pub payloads: RefCell<Vec<Payload>>,

    pub ledger: RefCell<Vec<LedgerEntry>>,
    pub ledger_is_full: Cell<bool>,
}

impl World {
    pub fn log(&self, line: impl Into<String>) {
        self.transcript.borrow_mut().push(line.into());
    }

    async fn perform<E>(
        &self,
        who: &'static str,
        prompt: &str,
        act: Option<Act<E>>,
        chunk: &dyn Fn(&str),
    ) -> Result<String, E> {
        self.log(match prompt.split_once("\n\n") {
            Some((prompt, added)) if added.contains("cut off") => format!("{who} <- {prompt} + be brief"),
            Some((prompt, _)) => format!("{who} <- {prompt} + correction"),
            None => format!("{who} <- {}", prompt.trim_end()),
        });
        let (text, error) = match act {
            Some(Act::Say(text)) => (text, None),
            Some(Act::Fail(error)) => ("", Some(error)),
            Some(Act::FailAfter(text, error)) => (text, Some(error)),
            Some(Act::Drip(piece, count, ms)) => {
                for _ in 0..count {
                    self.time.sleep(ms).await;
                    chunk(piece);
                }
                return Ok(piece.repeat(count));
            }
            Some(Act::Hang) => {
                let _request = Request { world: self, who };
                return std::future::pending().await;
            }
            None => panic!("{who} was asked once too often: {:#?}", self.transcript.borrow()),
        };
        self.time.sleep(self.reply_ms.get()).await;
        for piece in text.split_terminator('|') {
            chunk(piece);
        }
        match error {
            Some(error) => Err(error),
            None => Ok(text.replace('|', "")),
        }
    }
}

/// Notes that a request under way was dropped, which is what aborts a real one.
struct Request<'a> {
    world: &'a World,
    who: &'static str,
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        self.world.log(format!("{} aborted", self.who));
    }
}

pub struct Fake(pub Rc<World>);

impl OnDevice for Fake {
    type Instance = FakeInstance;

    async fn availability(&self, needs: &Needs) -> Availability {
        if self.0.probe_hangs.get() {
            return std::future::pending().await;
        }
        let has_language = matches!(needs.language.as_str(), "en" | "de");
        let has_input = !needs.images || self.0.takes_images.get();
        if has_language && has_input { self.0.availability.get() } else { Availability::Unavailable }
    }

    async fn create(&self, prefix: &Prefix, needs: &Needs, progress: &dyn Fn(f64)) -> Result<FakeInstance, NanoError> {
        let world = &self.0;
        let images = if needs.images { "+images" } else { "" };
        let system = prefix.system.as_deref().unwrap_or_default();
        world.created.borrow_mut().push((prefix.examples.len(), needs.greedy));
        world.log(format!("create {}{images} {system}", needs.language).trim_end());
        if let Some(name) = world.create_error.take() {
            return Err(exception(name));
        }
        if world.availability.get() != Availability::Available {
            world.log("download");
            world.availability.set(Availability::Downloading);
            for share in [0.0, 0.5, 1.0] {
                world.time.sleep(60_000).await;
                progress(share);
            }
            world.availability.set(Availability::Available);
        }
        Ok(FakeInstance::new(world, system.len() as u32))
    }
}

pub struct FakeInstance {
    world: Rc<World>,
    used: Cell<u32>,
}

impl FakeInstance {
    fn new(world: &Rc<World>, used: u32) -> Self {
        world.live_instances.set(world.live_instances.get() + 1);
        Self { world: Rc::clone(world), used: Cell::new(used) }
    }
}

impl Drop for FakeInstance {
    fn drop(&mut self) {
        self.world.live_instances.set(self.world.live_instances.get() - 1);
    }
}

impl Instance for FakeInstance {
    async fn fork(&self) -> Result<Self, NanoError> {
        Ok(Self::new(&self.world, self.used.get()))
    }

    fn window(&self) -> u32 {
        9_216
    }

    fn used(&self) -> u32 {
        self.used.get()
    }

    async fn measure(&self, turns: &[Turn], constraint: Option<&Constraint>) -> Result<u32, NanoError> {
        Ok(tokens(turns, constraint))
    }

    async fn prompt(
        &self,
        turns: &[Turn],
        constraint: Option<&Constraint>,
        chunks: &dyn Fn(&str),
    ) -> Result<String, NanoError> {
        if let Some(constraint) = constraint {
            self.world.constraints.borrow_mut().push((constraint.schema.clone(), constraint.omit_from_input));
        }
        let act = self.world.nano_script.borrow_mut().pop_front();
        let prompt = &turns.last().expect("a prompt has a turn").text;
        let text = self.world.perform("nano", prompt, act, chunks).await.map_err(exception)?;
        self.used.set(self.used.get() + tokens(turns, constraint) + text.len() as u32);
        Ok(text)
    }
}

fn tokens(turns: &[Turn], constraint: Option<&Constraint>) -> u32 {
    let text: usize = turns.iter().map(|turn| turn.text.len()).sum();
    let counted = constraint.filter(|constraint| !constraint.omit_from_input);
    (text + counted.map_or(0, |constraint| constraint.schema.to_string().len())) as u32
}

fn exception(name: &str) -> NanoError {
    NanoError { name: name.to_owned(), message: "scripted".to_owned() }
}

impl Cloud for Fake {
    async fn generate(&self, payload: Cleared<Payload>, chunks: &dyn Fn(&str)) -> Result<Completion, ModelError> {
        let payload = payload.into_inner();
        self.0.payloads.borrow_mut().push(payload.clone());
        let act = self.0.cloud_script.borrow_mut().pop_front();
        let chunk = |text: &str| {
            if payload.stream {
                chunks(text);
            }
        };
        let text = self.0.perform("cloud", &payload.prompt, act, &chunk).await?;
        Ok(Completion { text, usage: CLOUD_USAGE, model_version: Some("cloud-001".to_owned()) })
    }
}

impl Ledger for Fake {
    type Receipt = usize;

    async fn write(&self, entry: LedgerEntry) -> Result<usize, String> {
        if self.0.ledger_is_full.get() {
            return Err("storage is full".to_owned());
        }
        self.0.log(entry.reason.map_or_else(|| "ledger".to_owned(), |reason| format!("ledger {reason:?}")));
        let mut ledger = self.0.ledger.borrow_mut();
        ledger.push(entry);
        Ok(ledger.len() - 1)
    }

    async fn complete(&self, receipt: usize, usage: Usage) {
        self.0.ledger.borrow_mut()[receipt].usage = Some(usage);
    }

    async fn calls(&self, run: Option<&RunId>) -> Calls {
        let ledger = self.0.ledger.borrow();
        let in_run = ledger.iter().filter(|entry| run.is_some() && entry.run.as_ref() == run).count();
        Calls { in_run: in_run as u32, today: ledger.len() as u32 }
    }
}
