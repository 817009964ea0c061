//! Calls into JavaScript. Values cross as JSON, so both sides only ever see plain data.

use js_sys::{Array, Function, JSON, Promise, Reflect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// The message of an exception.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        Self(get(&thrown, "message").as_string().or(thrown.as_string()).unwrap_or_else(|| "unknown error".into()))
    }
}

/// A registered listener. Dropping it removes it.
#[must_use]
pub struct Listener {
    event: JsValue,
    closure: Closure<dyn FnMut(JsValue)>,
}

impl Listener {
    pub(crate) fn new(event: JsValue, listener: impl FnMut(JsValue) + 'static) -> Self {
        let closure = Closure::new(listener);
        let _ = invoke(&event, "addListener", &[closure.as_ref()]);
        Self { event, closure }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = invoke(&self.event, "removeListener", &[self.closure.as_ref()]);
    }
}

pub fn warn(message: &str) {
    web_sys::console::warn_1(&message.into());
}

/// A member, or `undefined` if there is none or `object` is no object.
pub(crate) fn get(object: &JsValue, name: &str) -> JsValue {
    if object.is_undefined() || object.is_null() {
        return JsValue::UNDEFINED;
    }
    Reflect::get(object, &name.into()).unwrap_or(JsValue::UNDEFINED)
}

pub(crate) fn set(object: &JsValue, name: &str, value: &JsValue) {
    let _ = Reflect::set(object, &name.into(), value);
}

/// What a dotted path names, from the global scope: a worker has no `window`.
pub(crate) fn global(path: &str) -> JsValue {
    path.split('.').fold(js_sys::global().into(), |object, name| get(&object, name))
}

pub(crate) fn invoke(object: &JsValue, method: &str, args: &[&JsValue]) -> std::result::Result<JsValue, JsValue> {
    let function: Function = get(object, method).dyn_into().map_err(|_| format!("{method} is not available"))?;
    function.apply(object, &args.iter().collect::<Array>())
}

pub(crate) async fn settled(called: std::result::Result<JsValue, JsValue>) -> std::result::Result<JsValue, JsValue> {
    JsFuture::from(Promise::resolve(&called?)).await
}

pub(crate) fn encode(value: &Value) -> JsValue {
    JSON::parse(&value.to_string()).expect("serde_json writes JSON")
}

pub(crate) fn to_value(value: &JsValue) -> Value {
    let text = if value.is_undefined() { None } else { JSON::stringify(value).ok().and_then(|text| text.as_string()) };
    // Half a surrogate pair, which a page's title may hold, is escaped in a way that no Rust string can take.
    let parse = |text: &str| serde_json::from_str(text).ok();
    text.and_then(|text| parse(&text).or_else(|| parse(&without_lone_surrogates(&text)))).unwrap_or_default()
}

/// `JSON.stringify` escapes a surrogate only when it stands alone.
fn without_lone_surrogates(json: &str) -> String {
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, escape)) = rest.split_once('\\') {
        repaired += before;
        let is_lone = escape.starts_with("ud") && escape.as_bytes().get(2).is_some_and(|digit| *digit >= b'8');
        if is_lone {
            repaired.push(char::REPLACEMENT_CHARACTER);
        } else {
            repaired.push('\\');
            repaired += &escape[..1];
        }
        rest = &escape[if is_lone { 5 } else { 1 }..];
    }
    repaired + rest
}

/// Calls a function of `chrome`, such as `tabs.get`, and awaits its result.
pub(crate) async fn call_raw(path: &str, args: &[Value]) -> Result<JsValue> {
    let (namespace, method) = path.rsplit_once('.').expect("a path names a namespace");
    let args: Vec<_> = args.iter().map(encode).collect();
    Ok(settled(invoke(&global(&format!("chrome.{namespace}")), method, &args.iter().collect::<Vec<_>>())).await?)
}

pub(crate) async fn call<T: DeserializeOwned>(path: &str, args: &[Value]) -> Result<T> {
    serde_json::from_value(to_value(&call_raw(path, args).await?)).map_err(|error| Error(format!("{path}: {error}")))
}

/// [`call`], for a function whose result is of no interest.
pub(crate) async fn run(path: &str, args: &[Value]) -> Result<()> {
    call_raw(path, args).await.map(drop)
}

impl From<Error> for protocol::CommandError {
    fn from(error: Error) -> Self {
        Self::new(protocol::ErrorCode::Storage, error.0)
    }
}
