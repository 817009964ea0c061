//! Shannon's IndexedDB database: `records` by id, their `words` and `changes`, and `state` by key.

mod changes;
mod connection;
mod records;
mod words;

pub use changes::changes_after;
pub use records::{Write, highest_clock, newest, put_records, records, records_after, records_of};
pub use words::{postings, words_starting};

use crate::js::{self, get, invoke, set};
use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("storage is full")]
    Full,
    #[error("a newer version of Shannon made the database")]
    Newer,
    #[error("{0}")]
    Failed(String),
}

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        match get(&thrown, "name").as_string().as_deref() {
            Some("QuotaExceededError") => Self::Full,
            Some("VersionError") => Self::Newer,
            _ => Self::Failed(js::Error::from(thrown).0),
        }
    }
}

type Result<T> = std::result::Result<T, Error>;

pub async fn state(key: &str) -> Result<Option<String>> {
    let request = invoke(&store("state", "readonly").await?, "get", &[&key.into()])?;
    Ok(result(&request).await?.as_string())
}

/// The keys that start with `prefix`, in order, with their values.
pub async fn states(prefix: &str) -> Result<Vec<(String, String)>> {
    let (store, range) = (store("state", "readonly").await?, starting_with(prefix)?);
    let (keys, values) = (invoke(&store, "getAllKeys", &[&range])?, invoke(&store, "getAll", &[&range])?);
    let texts =
        |list: JsValue| js_sys::Array::from(&list).to_vec().into_iter().map(|it| it.as_string().unwrap_or_default());
    let values = texts(result(&values).await?);
    Ok(texts(get(&keys, "result")).zip(values).collect())
}

/// Sets each key to its value, or removes it, all or none.
pub async fn change_state(changes: &[(&str, Option<&str>)]) -> Result<()> {
    clear_and_change_state(&[], changes).await
}

/// [`change_state`], after removing all keys that start with one of `prefixes`.
pub async fn clear_and_change_state(prefixes: &[&str], changes: &[(&str, Option<&str>)]) -> Result<()> {
    let store = store("state", "readwrite").await?;
    let requested = (|| {
        for prefix in prefixes {
            invoke(&store, "delete", &[&starting_with(prefix)?])?;
        }
        for (key, value) in changes.iter().copied() {
            match value {
                Some(value) => invoke(&store, "put", &[&value.into(), &key.into()])?,
                None => invoke(&store, "delete", &[&key.into()])?,
            };
        }
        Ok(())
    })();
    commit_unless(&store, requested).await
}

fn starting_with(prefix: &str) -> Result<JsValue> {
    Ok(invoke(&js::global("IDBKeyRange"), "bound", &[&prefix.into(), &format!("{prefix}\u{ffff}").into()])?)
}

async fn store(name: &str, mode: &str) -> Result<JsValue> {
    Ok(invoke(&connection::transaction(&name.into(), mode).await?, "objectStore", &[&name.into()])?)
}

async fn index(store_name: &str, name: &str) -> Result<JsValue> {
    Ok(invoke(&store(store_name, "readonly").await?, "index", &[&name.into()])?)
}

/// The result for each key. The requests are answered in order, so only the last is waited for.
async fn get_each(source: &JsValue, keys: &[&str]) -> Result<Vec<JsValue>> {
    let mut requests = Vec::with_capacity(keys.len());
    for key in keys.iter().copied() {
        requests.push(invoke(source, "get", &[&key.into()])?);
    }
    if let Some(last) = requests.last() {
        result(last).await?;
    }
    Ok(requests.iter().map(|request| get(request, "result")).collect())
}

/// A cursor at its next place, or `None` at the end.
async fn cursor(request: &JsValue) -> Result<Option<JsValue>> {
    Ok(Some(result(request).await?).filter(|cursor| !cursor.is_null()))
}

async fn result(request: &JsValue) -> Result<JsValue> {
    outcome(request, "onsuccess", "onerror").await?;
    Ok(get(request, "result"))
}

/// Commits the store's transaction, unless making its requests has failed.
async fn commit_unless(store: &JsValue, requested: Result<()>) -> Result<()> {
    let transaction = get(store, "transaction");
    // Left alone, the transaction would commit the requests that were made before the one that threw.
    requested.inspect_err(|_| drop(invoke(&transaction, "abort", &[])))?;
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
