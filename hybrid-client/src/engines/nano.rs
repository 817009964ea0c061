//! Gemini Nano: probing, warm instances, measuring, and one call at a time.

use super::reply_watch::{Limits, watched};
use super::{Attempt, Engine, Input, Locality, Pending};
use crate::nano::{Constraint, Instance, Needs, OnDevice};
use crate::{Clock, Prefix, schema, timeout};
use protocol::bridge::{Completion, Payload};
use protocol::{Availability, Millis, ModelError, ModelErrorKind, ModelProfile, Provider, Settings, Usage};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const PROBE_MS: u32 = 5_000;
/// One short call in a hundred takes 53 seconds on users' machines.
const FIRST_TOKEN_MS: u32 = 90_000;
const SILENCE_MS: u32 = 30_000;
/// After a timeout, calls that have another route skip Nano for this long rather than wait again.
const COOLDOWN_MS: Millis = 120_000;
/// Left free in the window, because a reply that overflows it silently pushes the prompt out.
const REPLY_ROOM: u32 = 512;
/// Used until an instance reports its own window.
const USUAL_WINDOW: u32 = 9_216;
const MAX_WARM: usize = 8;

pub struct NanoEngine<N: OnDevice, T> {
    api: N,
    clock: T,
    /// Base instances, the most recently used last.
    warm: RefCell<Vec<Warm<N::Instance>>>,
    /// Chrome runs one request at a time. Queueing here keeps runs fair and keeps waiting out of the timeout.
    queue: tokio::sync::Mutex<()>,
    resting_until: Cell<Millis>,
}

struct Warm<I> {
    prefix: Prefix,
    needs: Needs,
    instance: Rc<I>,
}

impl<N: OnDevice, T: Clock> Engine for NanoEngine<N, T> {
    fn provider(&self) -> Provider {
        Provider::Nano
    }

    fn locality(&self) -> Locality {
        Locality::Device
    }

    fn probe<'a>(&'a self, _: &'a Settings) -> Pending<'a, ModelProfile> {
        Box::pin(async {
            self.ensure_present().await?;
            let images = self.is_available(&Needs { images: true, ..Needs::default() }).await;
            let window = self.warm.borrow().last().map_or(USUAL_WINDOW, |warm| warm.instance.window());
            Ok(ModelProfile { name: "Gemini Nano".to_owned(), window, images })
        })
    }

    fn generate<'a>(&'a self, input: Input, attempt: &'a Attempt<'a>) -> Pending<'a, Completion> {
        Box::pin(async move { self.wait_in_queue(&input.into_payload()?, attempt).await })
    }

    fn download<'a>(&'a self, progress: &'a dyn Fn(f64)) -> Pending<'a, ()> {
        Box::pin(async move {
            let created = self.api.create(&Prefix::default(), &Needs::default(), progress).await;
            // Chrome has no one exception for a failed download.
            created.map(drop).map_err(|error| ModelError { kind: ModelErrorKind::NanoDownloadFailed, ..error.into() })
        })
    }

    fn release(&self) {
        drop(self.warm.take());
    }
}

impl<N: OnDevice, T: Clock> NanoEngine<N, T> {
    pub fn new(api: N, clock: T) -> Self {
        Self { api, clock, warm: RefCell::default(), queue: tokio::sync::Mutex::new(()), resting_until: Cell::new(0) }
    }

    async fn wait_in_queue(&self, payload: &Payload, attempt: &Attempt<'_>) -> Result<Completion, ModelError> {
        self.check_cooldown(attempt)?;
        let needs = self.needs(payload, attempt).await?;
        let _turn = match self.queue.try_lock() {
            Ok(turn) => turn,
            Err(_) => {
                let turn = self.queue.lock().await;
                // During the wait the model may have gone, or the call ahead may have timed out.
                self.ensure_present().await?;
                self.check_cooldown(attempt)?;
                turn
            }
        };
        let was_warm = !self.warm.borrow().is_empty();
        match self.try_once(payload, &needs, attempt).await {
            // Chrome unloads an idle model, which kills warm instances. A new one is cheaper than the cloud.
            Err(ModelError { kind: ModelErrorKind::NanoFault, detail, .. })
                if attempt.is_last || (was_warm && detail.starts_with("InvalidState")) =>
            {
                self.try_once(payload, &needs, attempt).await
            }
            result => result,
        }
    }

    async fn try_once(
        &self,
        payload: &Payload,
        needs: &Needs,
        attempt: &Attempt<'_>,
    ) -> Result<Completion, ModelError> {
        (attempt.begin)();
        let limits = Limits {
            first_ms: FIRST_TOKEN_MS,
            silence_ms: SILENCE_MS,
            is_constrained: payload.schema.is_some(),
            reply_tokens: attempt.call.reply_tokens,
        };
        let work = async |chunks: &dyn Fn(&str)| self.prompt(payload, needs, attempt, chunks).await;
        let result = watched(&self.clock, &limits, |text| attempt.chunk(text), work).await;
        let kind = result.as_ref().err().map(|failure| failure.kind);
        if kind == Some(ModelErrorKind::Timeout) {
            self.resting_until.set(self.clock.now() + COOLDOWN_MS);
        }
        if matches!(kind, Some(ModelErrorKind::NanoFault | ModelErrorKind::Timeout)) {
            self.release();
        }
        result
    }

    async fn prompt(
        &self,
        payload: &Payload,
        needs: &Needs,
        attempt: &Attempt<'_>,
        chunks: &dyn Fn(&str),
    ) -> Result<Completion, ModelError> {
        let mut turns = payload.turns();
        let examples = turns.drain(..attempt.call.examples().len()).collect();
        let instance = self.base(Prefix { system: payload.system.clone(), examples }, needs).await?.fork().await?;
        let constraint = payload.schema.as_ref().map(|schema| {
            let mut schema = schema::portable(schema);
            // With free whitespace, most long replies run into blanks until the window is full.
            schema["x-guidance"] = json!({"whitespace_flexible": false});
            Constraint { schema, omit_from_input: attempt.call.describes_shape }
        });
        let room = instance.window().saturating_sub(REPLY_ROOM).min(attempt.budget.unwrap_or(u32::MAX));
        let input_tokens = instance.used().saturating_add(instance.measure(&turns, constraint.as_ref()).await?);
        if input_tokens > room {
            return Err(ModelError::new(
                ModelErrorKind::TooLarge,
                format!("{input_tokens} tokens, with room for {room}"),
            ));
        }
        let text = instance.prompt(&turns, constraint.as_ref(), chunks).await?;
        let usage = Usage { input_tokens, output_tokens: instance.used().saturating_sub(input_tokens) };
        Ok(Completion { text, usage, model_version: None })
    }

    async fn base(&self, prefix: Prefix, needs: &Needs) -> Result<Rc<N::Instance>, ModelError> {
        let position = self.warm.borrow().iter().position(|warm| warm.prefix == prefix && warm.needs == *needs);
        let instance = match position {
            Some(position) => self.warm.borrow_mut().remove(position).instance,
            None => Rc::new(self.api.create(&prefix, needs, &|_| {}).await?),
        };
        let mut warm = self.warm.borrow_mut();
        warm.push(Warm { prefix, needs: needs.clone(), instance: Rc::clone(&instance) });
        if warm.len() > MAX_WARM {
            warm.remove(0);
        }
        Ok(instance)
    }

    async fn availability(&self, needs: &Needs) -> Availability {
        timeout(&self.clock, PROBE_MS, self.api.availability(needs)).await.unwrap_or_default()
    }

    async fn is_available(&self, needs: &Needs) -> bool {
        self.availability(needs).await == Availability::Available
    }

    /// Unless the model is there, `create()` would start a 4 GB download that nobody asked for.
    async fn ensure_present(&self) -> Result<(), ModelError> {
        let Some(obstacle) = self.availability(&Needs::default()).await.obstacle() else { return Ok(()) };
        self.release();
        Err(obstacle.into())
    }

    fn check_cooldown(&self, attempt: &Attempt<'_>) -> Result<(), ModelError> {
        let is_resting = !attempt.is_last && self.clock.now() < self.resting_until.get();
        if is_resting { Err(ModelErrorKind::Timeout.into()) } else { Ok(()) }
    }

    async fn needs(&self, payload: &Payload, attempt: &Attempt<'_>) -> Result<Needs, ModelError> {
        let english = Needs { images: payload.has_images(), greedy: attempt.call.is_greedy(), ..Needs::default() };
        let language = attempt.call.language.clone().unwrap_or_else(|| english.language.clone());
        let wanted = Needs { language, ..english.clone() };
        let is_met = async |needs: &Needs| (needs.language == "en" && !needs.images) || self.is_available(needs).await;
        if is_met(&wanted).await {
            return Ok(wanted);
        }
        match is_met(&english).await {
            // The language is a guess from a few words, so with no other route Nano still gets to try.
            true if attempt.is_last => Ok(english),
            true => Err(ModelError::new(ModelErrorKind::NanoUnsupported, format!("language \"{}\"", wanted.language))),
            false => Err(ModelError::new(ModelErrorKind::NanoUnsupported, "images")),
        }
    }
}
