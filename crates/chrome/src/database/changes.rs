//! The `changes` store: one `{id, number}` for each record, with the number of its latest write. Sync reads it.

use super::{Result, Write, index, result};
use crate::js::{self, get, invoke, set};
use js_sys::{Array, Object};
use wasm_bindgen::prelude::*;

/// The numbers above `after` with their records' ids, in order.
pub async fn changes_after(after: u64, limit: usize) -> Result<Vec<(u64, String)>> {
    let range = invoke(&js::global("IDBKeyRange"), "lowerBound", &[&(after as f64).into(), &JsValue::TRUE])?;
    let count = JsValue::from(u32::try_from(limit).unwrap_or(u32::MAX));
    let found = result(&invoke(&index("changes", "number").await?, "getAll", &[&range, &count])?).await?;
    let change = |value: JsValue| {
        (get(&value, "number").as_f64().unwrap_or_default() as u64, get(&value, "id").as_string().unwrap_or_default())
    };
    Ok(Array::from(&found).iter().map(change).collect())
}

/// Makes the requests that give these writes the next numbers. No entry is ever removed, so none is given twice.
pub(super) async fn note(store: &JsValue, writes: &[Write]) -> Result<()> {
    let by_number = invoke(store, "index", &[&"number".into()])?;
    let last = result(&invoke(&by_number, "openKeyCursor", &[&JsValue::NULL, &"prev".into()])?).await?;
    let last = if last.is_null() { 0.0 } else { get(&last, "key").as_f64().unwrap_or_default() };
    for (at, write) in writes.iter().enumerate() {
        let value = JsValue::from(Object::new());
        set(&value, "id", &write.mark.id.as_str().into());
        set(&value, "number", &(last + 1.0 + at as f64).into());
        invoke(store, "put", &[&value])?;
    }
    Ok(())
}
