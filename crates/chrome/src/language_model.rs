//! Chrome's Prompt API. `LanguageModel` is looked up at each use, because it can appear after start-up.

use crate::fetch::{AbortOnDrop, next_chunk};
use crate::js::{self, encode, get, invoke, set, settled};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures::{StreamExt, channel::mpsc, future};
use hybrid_client::Prefix;
use hybrid_client::nano::{Constraint, Instance, NanoError, Needs, OnDevice};
use js_sys::{Array, Uint8Array};
use protocol::{Availability, Image, bridge::Turn};
use serde_json::json;
use std::pin::pin;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, BlobPropertyBag};

#[derive(Debug, Clone, Copy, Default)]
pub struct PromptApi;

pub struct Session(JsValue);

impl OnDevice for PromptApi {
    type Instance = Session;

    async fn availability(&self, needs: &Needs) -> Availability {
        let answer = settled(invoke(&js::global("LanguageModel"), "availability", &[&options(needs)])).await;
        answer.ok().and_then(|word| word.as_string()).map(|word| Availability::from_chrome(&word)).unwrap_or_default()
    }

    async fn create(&self, prefix: &Prefix, needs: &Needs, progress: &dyn Fn(f64)) -> Result<Session, NanoError> {
        let options = options(needs);
        let system = prefix.system.iter().map(|system| json!({"role": "system", "content": system}));
        let examples = prefix.examples.iter().map(|turn| json!({"role": turn.role, "content": turn.text}));
        let prompts: Vec<_> = system.chain(examples).collect();
        if !prompts.is_empty() {
            set(&options, "initialPrompts", &encode(&json!(prompts)));
        }
        if needs.greedy {
            // An extension's worker reads these two, and ignores `samplingMode`.
            set(&options, "topK", &1.into());
            set(&options, "temperature", &0.into());
        }
        let (shares, mut reported) = mpsc::unbounded();
        // Chrome may fire the event after `create()` has ended, so the garbage collector owns these closures.
        let on_progress = Closure::<dyn Fn(JsValue)>::new(move |event| {
            let _ = shares.unbounded_send(get(&event, "loaded").as_f64().unwrap_or_default());
        });
        let on_progress = on_progress.into_js_value();
        let monitor = Closure::<dyn Fn(JsValue)>::new(move |monitor| {
            let _ = invoke(&monitor, "addEventListener", &[&"downloadprogress".into(), &on_progress]);
        });
        set(&options, "monitor", &monitor.into_js_value());
        let report = pin!(async {
            while let Some(share) = reported.next().await {
                progress(share);
            }
            future::pending().await
        });
        let created = pin!(adopt(invoke(&js::global("LanguageModel"), "create", &[&options])));
        future::select(created, report).await.factor_first().0
    }
}

impl Instance for Session {
    async fn fork(&self) -> Result<Self, NanoError> {
        adopt(invoke(&self.0, "clone", &[])).await
    }

    fn window(&self) -> u32 {
        self.count("contextWindow", "inputQuota")
    }

    fn used(&self) -> u32 {
        self.count("contextUsage", "inputUsage")
    }

    async fn measure(&self, turns: &[Turn], constraint: Option<&Constraint>) -> Result<u32, NanoError> {
        let is_new = get(&self.0, "measureContextUsage").is_function();
        let method = if is_new { "measureContextUsage" } else { "measureInputUsage" };
        let abort = AbortOnDrop::new();
        let count = settled(invoke(&self.0, method, &[&input(turns)?, &call_options(constraint, &abort)])).await;
        Ok(count.map_err(nano_error)?.as_f64().unwrap_or_default() as u32)
    }

    async fn prompt(
        &self,
        turns: &[Turn],
        constraint: Option<&Constraint>,
        chunks: &dyn Fn(&str),
    ) -> Result<String, NanoError> {
        let abort = AbortOnDrop::new();
        let args = [&input(turns)?, &call_options(constraint, &abort)];
        let reader = invoke(&self.0, "promptStreaming", &args).and_then(|stream| invoke(&stream, "getReader", &[]));
        let reader = reader.map_err(nano_error)?;
        let mut text = String::new();
        while let Some(chunk) = next_chunk(&reader).await.map_err(nano_error)? {
            let chunk = chunk.as_string().unwrap_or_default();
            chunks(&chunk);
            text += &chunk;
        }
        Ok(text)
    }
}

impl Session {
    fn count(&self, name: &str, older_name: &str) -> u32 {
        get(&self.0, name).as_f64().or_else(|| get(&self.0, older_name).as_f64()).unwrap_or_default() as u32
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = invoke(&self.0, "destroy", &[]);
    }
}

/// Awaits a new instance in a task of its own, so that one that arrives after its caller gave up is still destroyed.
async fn adopt(promised: Result<JsValue, JsValue>) -> Result<Session, NanoError> {
    let (sender, receiver) = futures::channel::oneshot::channel();
    wasm_bindgen_futures::spawn_local(async move {
        let _ = sender.send(settled(promised).await.map(Session).map_err(nano_error));
    });
    receiver.await.expect("the task always sends")
}

fn options(needs: &Needs) -> JsValue {
    let mut languages = vec!["en", &needs.language];
    languages.dedup();
    let text = json!({"type": "text", "languages": languages});
    let inputs: Vec<_> = [text].into_iter().chain(needs.images.then(|| json!({"type": "image"}))).collect();
    encode(&json!({"expectedInputs": inputs, "expectedOutputs": [{"type": "text", "languages": [needs.language]}]}))
}

fn call_options(constraint: Option<&Constraint>, abort: &AbortOnDrop) -> JsValue {
    let options = encode(&constraint.map_or(json!({}), |Constraint { schema, omit_from_input }| {
        json!({"responseConstraint": schema, "omitResponseConstraintInput": omit_from_input})
    }));
    set(&options, "signal", &abort.signal());
    options
}

fn input(turns: &[Turn]) -> Result<JsValue, NanoError> {
    let messages = Array::new();
    for turn in turns {
        let message = encode(&json!({"role": turn.role, "content": turn.text}));
        if !turn.images.is_empty() {
            let parts = Array::of1(&encode(&json!({"type": "text", "value": turn.text})));
            for image in &turn.images {
                let part = encode(&json!({"type": "image"}));
                set(&part, "value", &blob(image)?.into());
                parts.push(&part);
            }
            set(&message, "content", &parts);
        }
        messages.push(&message);
    }
    Ok(messages.into())
}

fn blob(image: &Image) -> Result<Blob, NanoError> {
    let undecodable =
        |error: base64::DecodeError| NanoError { name: "EncodingError".into(), message: error.to_string() };
    let bytes = Uint8Array::from(&BASE64_STANDARD.decode(&image.data).map_err(undecodable)?[..]);
    let options = BlobPropertyBag::new();
    options.set_type(&image.mime_type);
    Blob::new_with_u8_array_sequence_and_options(&Array::of1(&bytes), &options).map_err(nano_error)
}

fn nano_error(thrown: JsValue) -> NanoError {
    NanoError { name: get(&thrown, "name").as_string().unwrap_or_default(), message: js::Error::from(thrown).0 }
}
