//! The `records` store. A record without an `at` is in neither index by time.

use super::{Result, changes, commit_unless, connection, cursor, get_each, index, result, store, words};
use crate::js::{self, encode, get, invoke};
use js_sys::{Array, JSON};
use protocol::Mark;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// A record as JSON text, and the words that it is to be found by.
pub struct Write {
    pub mark: Mark,
    pub json: String,
    /// Separated by single spaces.
    pub words: String,
}

/// The record of each id, or `null`.
pub async fn records(ids: &[&str]) -> Result<Vec<Value>> {
    Ok(get_each(&store("records", "readonly").await?, ids).await?.iter().map(js::to_value).collect())
}

pub async fn records_of(kind: &str, parent: &str) -> Result<Vec<Value>> {
    values(&invoke(&index("records", "family").await?, "getAll", &[&encode(&json!([kind, parent]))])?).await
}

/// In the order of their ids.
pub async fn records_after(id: &str, limit: usize) -> Result<Vec<Value>> {
    let range = invoke(&js::global("IDBKeyRange"), "lowerBound", &[&id.into(), &JsValue::TRUE])?;
    let count = JsValue::from(u32::try_from(limit).unwrap_or(u32::MAX));
    values(&invoke(&store("records", "readonly").await?, "getAll", &[&range, &count])?).await
}

/// The records of a kind that have a body and are older than `before`, newest first.
pub async fn newest(kind: &str, parent: Option<&str>, before: Option<&Mark>, limit: usize) -> Result<Vec<Value>> {
    let lowest: Vec<Value> = [kind].into_iter().chain(parent).map(Value::from).collect();
    let mut above = lowest.clone();
    match before {
        Some(mark) => above.extend([json!(mark.at), json!(mark.id)]),
        // An array sorts after every number.
        None => above.push(json!([])),
    }
    let (lowest, above) = (encode(&Value::Array(lowest)), encode(&Value::Array(above)));
    let range = invoke(&js::global("IDBKeyRange"), "bound", &[&lowest, &above, &JsValue::FALSE, &JsValue::TRUE])?;
    let by_time = index("records", if parent.is_some() { "family-time" } else { "kind-time" }).await?;
    let request = invoke(&by_time, "openCursor", &[&range, &"prev".into()])?;
    let mut found = Vec::new();
    while found.len() < limit {
        let Some(cursor) = cursor(&request).await? else { break };
        let record = get(&cursor, "value");
        if !get(&record, "body").is_null() {
            found.push(js::to_value(&record));
        }
        if found.len() < limit {
            invoke(&cursor, "continue", &[])?;
        }
    }
    Ok(found)
}

pub async fn highest_clock() -> Result<u64> {
    let request = invoke(&index("records", "clock").await?, "openKeyCursor", &[&JsValue::NULL, &"prev".into()])?;
    Ok(get(&result(&request).await?, "key").as_f64().unwrap_or_default() as u64)
}

/// Writes all of the records with their words, or nothing.
pub async fn put_records(writes: &[Write]) -> Result<()> {
    let transaction = connection::transaction(&encode(&json!(["records", "words", "changes"])), "readwrite").await?;
    let records = invoke(&transaction, "objectStore", &[&"records".into()])?;
    let requested: Result<()> = async {
        words::replace(&invoke(&transaction, "objectStore", &[&"words".into()])?, writes).await?;
        changes::note(&invoke(&transaction, "objectStore", &[&"changes".into()])?, writes).await?;
        for write in writes {
            invoke(&records, "put", &[&JSON::parse(&write.json)?])?;
        }
        Ok(())
    }
    .await;
    commit_unless(&records, requested).await
}

/// Each is converted by itself, because together they may be longer than a string can be.
async fn values(request: &JsValue) -> Result<Vec<Value>> {
    Ok(Array::from(&result(request).await?).iter().map(|record| js::to_value(&record)).collect())
}
