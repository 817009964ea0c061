//! Shannon's IndexedDB database: `records` by id, and `state` by key.

use crate::js::{self, encode, get, invoke, set};
use js_sys::Promise;
use serde_json::{Value, json};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("storage is full")]
    Full,
    #[error("{0}")]
    Failed(String),
}

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        match get(&thrown, "name").as_string().as_deref() {
            Some("QuotaExceededError") => Self::Full,
            _ => Self::Failed(js::Error::from(thrown).0),
        }
    }
}

type Result<T> = std::result::Result<T, Error>;

thread_local! {
    static CONNECTION: RefCell<Option<JsValue>> = const { RefCell::new(None) };
}

pub async fn record(id: &str) -> Result<Value> {
    read(&store("records", "readonly").await?, "get", &id.into()).await
}

pub async fn records_of(kind: &str, parent: &str) -> Result<Value> {
    let index = invoke(&store("records", "readonly").await?, "index", &[&"family".into()])?;
    read(&index, "getAll", &encode(&json!([kind, parent]))).await
}

pub async fn highest_clock() -> Result<u64> {
    let index = invoke(&store("records", "readonly").await?, "index", &[&"clock".into()])?;
    let cursor = result(&invoke(&index, "openKeyCursor", &[&JsValue::NULL, &"prev".into()])?).await?;
    Ok(get(&cursor, "key").as_f64().unwrap_or_default() as u64)
}

/// Writes all of the records or none.
pub async fn put_records(records: &[Value]) -> Result<()> {
    let store = store("records", "readwrite").await?;
    for record in records {
        invoke(&store, "put", &[&encode(record)])?;
    }
    commit(&store).await
}

pub async fn state(key: &str) -> Result<Option<String>> {
    let request = invoke(&store("state", "readonly").await?, "get", &[&key.into()])?;
    Ok(result(&request).await?.as_string())
}

/// The values of all keys that start with `prefix`.
pub async fn states(prefix: &str) -> Result<Vec<String>> {
    let range = invoke(&js::global("IDBKeyRange"), "bound", &[&prefix.into(), &format!("{prefix}\u{ffff}").into()])?;
    let values = result(&invoke(&store("state", "readonly").await?, "getAll", &[&range])?).await?;
    Ok(js_sys::Array::from(&values).iter().filter_map(|value| value.as_string()).collect())
}

/// Sets each key to its value, or removes it, all or none.
pub async fn change_state(changes: &[(&str, Option<&str>)]) -> Result<()> {
    let store = store("state", "readwrite").await?;
    for (key, value) in changes.iter().copied() {
        match value {
            Some(value) => invoke(&store, "put", &[&value.into(), &key.into()])?,
            None => invoke(&store, "delete", &[&key.into()])?,
        };
    }
    commit(&store).await
}

async fn store(name: &str, mode: &str) -> Result<JsValue> {
    let begin = |connection: &JsValue| invoke(connection, "transaction", &[&name.into(), &mode.into()]);
    // Chrome closes the connection when the user clears the extension's data.
    let transaction = match CONNECTION.with_borrow(|connection| connection.as_ref().map(begin)) {
        Some(Ok(transaction)) => transaction,
        _ => begin(&connect().await?)?,
    };
    Ok(invoke(&transaction, "objectStore", &[&name.into()])?)
}

/// No version is asked for, so a database that a later release has added stores to still opens.
async fn connect() -> Result<JsValue> {
    let request = invoke(&js::global("indexedDB"), "open", &[&"shannon".into()])?;
    let upgrade = Closure::<dyn Fn(JsValue) -> std::result::Result<(), JsValue>>::new(|event: JsValue| {
        let database = get(&get(&event, "target"), "result");
        invoke(&database, "createObjectStore", &[&"state".into()])?;
        let records = invoke(&database, "createObjectStore", &[&"records".into(), &encode(&json!({"keyPath": "id"}))])?;
        invoke(&records, "createIndex", &[&"family".into(), &encode(&json!(["kind", "parent"]))])?;
        invoke(&records, "createIndex", &[&"clock".into(), &"clock".into()]).map(drop)
    });
    set(&request, "onupgradeneeded", &upgrade.into_js_value());
    let connection = result(&request).await?;
    CONNECTION.set(Some(connection.clone()));
    Ok(connection)
}

async fn read(source: &JsValue, method: &str, key: &JsValue) -> Result<Value> {
    Ok(js::to_value(&result(&invoke(source, method, &[key])?).await?))
}

async fn result(request: &JsValue) -> Result<JsValue> {
    outcome(request, "onsuccess", "onerror").await?;
    Ok(get(request, "result"))
}

async fn commit(store: &JsValue) -> Result<()> {
    let transaction = get(store, "transaction");
    invoke(&transaction, "commit", &[])?;
    outcome(&transaction, "oncomplete", "onabort").await
}

async fn outcome(source: &JsValue, success: &str, failure: &str) -> Result<()> {
    let event = Promise::new(&mut |resolve, reject| {
        set(source, success, &resolve);
        set(source, failure, &reject);
    });
    JsFuture::from(event).await.map(drop).map_err(|_| get(source, "error").into())
}
