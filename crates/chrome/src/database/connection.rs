//! Opening the database, and making it on first use.

use super::{Error, Result, result};
use crate::js::{self, encode, get, invoke, set};
use serde_json::{Value, json};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

const NAME: &str = "shannon";
const VERSION: f64 = 3.0;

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

async fn connect() -> Result<JsValue> {
    let connection = match open(&VERSION.into()).await {
        // A later release has added stores, and its database has to open too.
        Err(Error::Newer) => open(&JsValue::UNDEFINED).await?,
        opened => opened?,
    };
    set(&connection, "onversionchange", &invoke(&get(&connection, "close"), "bind", &[&connection])?);
    CONNECTION.set(Some(connection.clone()));
    Ok(connection)
}

async fn open(version: &JsValue) -> Result<JsValue> {
    let request = invoke(&js::global("indexedDB"), "open", &[&NAME.into(), version])?;
    let create = Closure::<dyn Fn(JsValue) -> std::result::Result<(), JsValue>>::new(create_stores);
    set(&request, "onupgradeneeded", &create.into_js_value());
    result(&request).await
}

/// An exception undoes all of it.
fn create_stores(event: JsValue) -> std::result::Result<(), JsValue> {
    let database = get(&get(&event, "target"), "result");
    let add_store = |name: &str, options: Value, indexes: &[(&str, Value)]| {
        let store = invoke(&database, "createObjectStore", &[&name.into(), &encode(&options)])?;
        indexes.iter().try_for_each(|(name, path)| {
            let options = encode(&json!({"multiEntry": *name == "word"}));
            invoke(&store, "createIndex", &[&(*name).into(), &encode(path), &options]).map(drop)
        })
    };
    let by_record = [
        ("family", json!(["kind", "parent"])),
        ("clock", json!("clock")),
        ("kind-time", json!(["kind", "at", "id"])),
        ("family-time", json!(["kind", "parent", "at", "id"])),
    ];
    add_store("state", json!({}), &[])?;
    add_store("records", json!({"keyPath": "id"}), &by_record)?;
    add_store("words", json!({}), &[("id", json!("id")), ("word", json!("words"))])?;
    add_store("changes", json!({"keyPath": "id"}), &[("number", json!("number"))])
}
