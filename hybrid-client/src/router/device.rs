//! The Nano route: probing, warm instances, measuring, and one call at a time.

use super::{Call, Cloud, Draft, HybridAIClient, Progress, validate};
use crate::nano::{Constraint, Instance, Needs, OnDevice};
use crate::{Clock, schema, timeout};
use privacy::Ledger;
use protocol::bridge::Completion;
use protocol::{Availability, Failure, FailureKind, Millis, Usage};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const PROBE_MS: u32 = 5_000;
/// A cold start takes seconds and a laptop writes about 20 tokens a second, which this leaves room for.
const CALL_MS: u32 = 90_000;
/// After a timeout, calls that have another route skip Nano for this long rather than wait again.
const REST_MS: Millis = 120_000;
/// Left free in the window, because a reply that overflows it silently pushes the prompt out.
const REPLY_ROOM: u32 = 512;
const MAX_WARM: usize = 8;

pub(super) struct Device<N: OnDevice> {
    engine: N,
    /// Base instances, the most recently used last.
    warm: RefCell<Vec<Warm<N::Instance>>>,
    /// Chrome runs one request at a time. Queueing here keeps runs fair and keeps waiting out of the timeout.
    queue: tokio::sync::Mutex<()>,
    resting_until: Cell<Millis>,
}

struct Warm<I> {
    system: Option<String>,
    needs: Needs,
    instance: Rc<I>,
}

impl<N: OnDevice> Device<N> {
    pub fn new(engine: N) -> Self {
        Self { engine, warm: RefCell::default(), queue: tokio::sync::Mutex::new(()), resting_until: Cell::new(0) }
    }

    pub async fn availability(&self, clock: &impl Clock, needs: &Needs) -> Availability {
        timeout(clock, PROBE_MS, self.engine.availability(needs)).await.unwrap_or_default()
    }

    pub async fn takes_images(&self, clock: &impl Clock) -> bool {
        self.availability(clock, &Needs { images: true, ..Needs::default() }).await == Availability::Available
    }

    pub async fn download(&self, progress: &dyn Fn(f64)) -> Result<(), Failure> {
        self.engine.create(None, &Needs::default(), progress).await?;
        Ok(())
    }

    /// Destroys the warm instances.
    pub fn cool(&self) {
        drop(self.warm.take());
    }

    async fn base(&self, system: &Option<String>, needs: &Needs) -> Result<Rc<N::Instance>, Failure> {
        let position = self.warm.borrow().iter().position(|warm| warm.system == *system && warm.needs == *needs);
        let instance = match position {
            Some(position) => self.warm.borrow_mut().remove(position).instance,
            None => Rc::new(self.engine.create(system.as_deref(), needs, &|_| {}).await?),
        };
        let mut warm = self.warm.borrow_mut();
        warm.push(Warm { system: system.clone(), needs: needs.clone(), instance: Rc::clone(&instance) });
        if warm.len() > MAX_WARM {
            warm.remove(0);
        }
        Ok(instance)
    }

    async fn attempt(
        &self,
        call: &Call,
        needs: &Needs,
        correction: &str,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(Completion, Option<usize>), Failure> {
        let instance = self.base(&call.system, needs).await?.fork().await?;
        let (used, room) = (instance.used(), instance.window().saturating_sub(REPLY_ROOM));
        let budget = call.budget.map_or(room, |budget| budget.min(room));
        let mut input_tokens = 0;
        for (index, draft) in call.drafts.iter().enumerate() {
            let mut turns = draft.turns();
            if let Some(last) = turns.last_mut() {
                last.text += correction;
            }
            let constraint = constraint(call, draft);
            input_tokens = used.saturating_add(instance.measure(&turns, constraint.as_ref()).await?);
            if input_tokens > if index + 1 == call.drafts.len() { room } else { budget } {
                continue;
            }
            let forward = |text: &str| progress(Progress::Chunk(text));
            let chunks = call.stream.then_some(&forward as &dyn Fn(&str));
            let text = instance.prompt(&turns, constraint.as_ref(), chunks).await?;
            let usage = Usage { input_tokens, output_tokens: instance.used().saturating_sub(input_tokens) };
            return Ok((Completion { text, usage, model_version: None }, Some(index)));
        }
        Err(Failure::new(FailureKind::TooLarge, format!("{input_tokens} tokens, with room for {room}")))
    }
}

fn constraint(call: &Call, draft: &Draft) -> Option<Constraint> {
    Some(Constraint { schema: schema::portable(draft.schema.as_ref()?), omit_from_input: call.describes_shape })
}

pub(super) fn obstacle(availability: Availability) -> Option<FailureKind> {
    match availability {
        Availability::Available => None,
        Availability::Downloading => Some(FailureKind::NanoDownloading),
        Availability::Downloadable => Some(FailureKind::NanoNotDownloaded),
        Availability::Unavailable => Some(FailureKind::NanoUnavailable),
    }
}

impl<N: OnDevice, C: Cloud, L: Ledger, T: Clock> HybridAIClient<N, C, L, T> {
    pub(super) async fn ask_nano(
        &self,
        call: &Call,
        is_last_hope: bool,
        begin: &dyn Fn(),
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(Completion, Option<usize>), Failure> {
        let device = &self.device;
        self.admit(is_last_hope).await?;
        let needs = self.needs(call, is_last_hope).await?;
        let _turn = match device.queue.try_lock() {
            Ok(turn) => turn,
            Err(_) => {
                let turn = device.queue.lock().await;
                // During the wait the model may have gone, or the call ahead may have timed out.
                self.admit(is_last_hope).await?;
                turn
            }
        };
        let attempt = async |correction| -> Result<_, Failure> {
            begin();
            let result = timeout(&self.clock, CALL_MS, device.attempt(call, &needs, correction, progress)).await;
            let result = result.unwrap_or_else(|| {
                device.resting_until.set(self.clock.now() + REST_MS);
                Err(FailureKind::Timeout.into())
            });
            if matches!(&result, Err(Failure { kind: FailureKind::NanoFault | FailureKind::Timeout, .. })) {
                device.cool();
            }
            let (completion, draft) = result?;
            let schema = draft.and_then(|draft| call.drafts[draft].schema.as_ref());
            Ok((Completion { text: self.checked(completion.text, schema).await?, ..completion }, draft))
        };
        let was_warm = !device.warm.borrow().is_empty();
        match attempt("").await {
            Err(failure) if failure.kind == FailureKind::InvalidReply => attempt(validate::correction(&failure)).await,
            // Chrome unloads an idle model, which kills warm instances. A new one is cheaper than the cloud.
            Err(failure)
                if failure.kind == FailureKind::NanoFault && was_warm && failure.detail.starts_with("InvalidState") =>
            {
                attempt("").await
            }
            Err(failure) if failure.kind == FailureKind::NanoFault && is_last_hope => attempt("").await,
            result => result,
        }
    }

    /// Whether Nano can be asked just now.
    async fn admit(&self, is_last_hope: bool) -> Result<(), Failure> {
        let device = &self.device;
        // Never `create()` unless the model is there: that would start a 4 GB download that nobody asked for.
        if let Some(kind) = obstacle(self.probe().await) {
            device.cool();
            return Err(kind.into());
        }
        if !is_last_hope && self.clock.now() < device.resting_until.get() {
            return Err(FailureKind::Timeout.into());
        }
        Ok(())
    }

    async fn needs(&self, call: &Call, is_last_hope: bool) -> Result<Needs, Failure> {
        let images =
            call.drafts.iter().flat_map(|draft| &draft.messages).any(|message| !message.value.images.is_empty());
        let english = Needs { images, ..Needs::default() };
        let wanted = call.language.clone().map_or(english.clone(), |language| Needs { language, images });
        let is_met = async |needs: &Needs| {
            *needs == Needs::default() || self.device.availability(&self.clock, needs).await == Availability::Available
        };
        if is_met(&wanted).await {
            return Ok(wanted);
        }
        match is_met(&english).await {
            // The language is a guess from a few words, so with no other route Nano still gets to try.
            true if is_last_hope => Ok(english),
            true => Err(Failure::new(FailureKind::NanoUnsupported, format!("language \"{}\"", wanted.language))),
            false => Err(Failure::new(FailureKind::NanoUnsupported, "images")),
        }
    }
}
