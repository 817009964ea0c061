//! Opening the database, and upgrading it in place.

use super::{Result, changes, result};
use crate::js::{self, encode, get, invoke, set};
use serde_json::{Value, json};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

const NAME: &str = "shannon";
const VERSION: f64 = 3.0;
/// A key of `state` while the records from before the upgrade lack their words: the id after which they do.
pub const UNINDEXED_KEY: &str = "unindexed";

thread_local! {
    static CONNECTION: RefCell<Option<JsValue>> = const { RefCell::new(None) };
}

/// `stores` is a name or a list of names.
pub(super) async fn transaction(stores: &JsValue, mode: &str) -> Result<JsValue> {
    let begin = |connection: &JsValue| invoke(connection, "transaction", &[stores, &mode.into()]);
    // The connection closes when the user clears the extension's data, and when another asks for an upgrade.
    match CONNECTION.with_borrow(|connection| connection.as_ref().map(begin)) {
        Some(Ok(transaction)) => Ok(transaction),
        _ => Ok(begin(&connect().await?)?),
    }
}

/// No version is asked for at first, so a database that a later release has added stores to still opens.
async fn connect() -> Result<JsValue> {
    let mut connection = open(&JsValue::UNDEFINED).await?;
    if version(&connection) < VERSION {
        invoke(&connection, "close", &[])?;
        connection = open(&VERSION.into()).await?;
    }
    set(&connection, "onversionchange", &invoke(&get(&connection, "close"), "bind", &[&connection])?);
    CONNECTION.set(Some(connection.clone()));
    Ok(connection)
}

async fn open(version: &JsValue) -> Result<JsValue> {
    let request = invoke(&js::global("indexedDB"), "open", &[&NAME.into(), version])?;
    let upgrade = Closure::<dyn Fn(JsValue) -> std::result::Result<(), JsValue>>::new(upgrade);
    set(&request, "onupgradeneeded", &upgrade.into_js_value());
    result(&request).await
}

fn version(database: &JsValue) -> f64 {
    get(database, "version").as_f64().unwrap_or_default()
}

/// A new database is made as version 1 and then upgraded like any other. An exception undoes the step.
fn upgrade(event: JsValue) -> std::result::Result<(), JsValue> {
    let request = get(&event, "target");
    let (database, transaction) = (get(&request, "result"), get(&request, "transaction"));
    let add_store =
        |name: &str, options: Value| invoke(&database, "createObjectStore", &[&name.into(), &encode(&options)]);
    let add_index = |store: &JsValue, name: &str, path: Value, options: Value| {
        invoke(store, "createIndex", &[&name.into(), &encode(&path), &encode(&options)]).map(drop)
    };
    let lacks = |name: &str| {
        invoke(&get(&database, "objectStoreNames"), "contains", &[&name.into()]).map(|found| found.is_falsy())
    };
    if lacks("records")? {
        add_store("state", json!({}))?;
        let records = add_store("records", json!({"keyPath": "id"}))?;
        add_index(&records, "family", json!(["kind", "parent"]), json!({}))?;
        add_index(&records, "clock", json!("clock"), json!({}))?;
    }
    if version(&database) >= VERSION && lacks("words")? {
        let records = invoke(&transaction, "objectStore", &[&"records".into()])?;
        add_index(&records, "kind-time", json!(["kind", "at", "id"]), json!({}))?;
        add_index(&records, "family-time", json!(["kind", "parent", "at", "id"]), json!({}))?;
        let words = add_store("words", json!({}))?;
        add_index(&words, "id", json!("id"), json!({}))?;
        add_index(&words, "word", json!("words"), json!({"multiEntry": true}))?;
        let state = invoke(&transaction, "objectStore", &[&"state".into()])?;
        invoke(&state, "put", &[&"".into(), &UNINDEXED_KEY.into()])?;
    }
    if version(&database) >= VERSION {
        let numbers = add_store("changes", json!({"keyPath": "id"}))?;
        add_index(&numbers, "number", json!("number"), json!({}))?;
        changes::note_all(&invoke(&transaction, "objectStore", &[&"records".into()])?, numbers)?;
    }
    Ok(())
}
