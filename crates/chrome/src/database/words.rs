//! The `words` store: one `{id, at, words}` for each record that has words, under a key that sorts newest first.
//!
//! An index keeps the entries of one word in the order of their primary keys, so it gives a word's records by time.

use super::{Result, Write, cursor, get_each, index, starting_with};
use crate::js::{get, invoke, set};
use js_sys::{Array, JsString, Object, Uint8Array};
use protocol::Mark;
use wasm_bindgen::prelude::*;

/// The records that have a word, newest first, from `from` on.
pub async fn postings(word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>> {
    let word = JsValue::from(word);
    let request = invoke(&index("words", "word").await?, "openKeyCursor", &[&word])?;
    let mut marks = Vec::new();
    while marks.len() < limit {
        let Some(cursor) = cursor(&request).await? else { break };
        let mark = mark_of(&get(&cursor, "primaryKey"));
        if let Some(from) = from.filter(|from| mark > **from) {
            invoke(&cursor, "continuePrimaryKey", &[&word, &key_of(from)])?;
            continue;
        }
        marks.push(mark);
        if marks.len() < limit {
            invoke(&cursor, "continue", &[])?;
        }
    }
    Ok(marks)
}

/// The distinct words that start with `prefix`, in order.
pub async fn words_starting(prefix: &str, limit: usize) -> Result<Vec<String>> {
    let range = starting_with(prefix)?;
    let request = invoke(&index("words", "word").await?, "openKeyCursor", &[&range])?;
    let mut words = Vec::new();
    while words.len() < limit {
        let Some(cursor) = cursor(&request).await? else { break };
        let word = get(&cursor, "key").as_string().unwrap_or_default();
        if words.len() + 1 < limit {
            // A `nextunique` cursor steps through all of a word's entries. This jumps past them.
            invoke(&cursor, "continue", &[&format!("{word} ").into()])?;
        }
        words.push(word);
    }
    Ok(words)
}

/// Makes the requests that bring the words of these records up to date. Words that have not changed are left alone.
pub(super) async fn replace(store: &JsValue, writes: &[Write]) -> Result<()> {
    let ids: Vec<&str> = writes.iter().map(|write| write.mark.id.as_str()).collect();
    let held = get_each(&invoke(store, "index", &[&"id".into()])?, &ids).await?;
    for (write, held) in writes.iter().zip(held) {
        if let Some(at) = get(&held, "at").as_f64() {
            let old = Mark { at: at as u64, id: write.mark.id.clone() };
            if old == write.mark && Array::from(&get(&held, "words")).join(" ") == write.words {
                continue;
            }
            invoke(store, "delete", &[&key_of(&old)])?;
        }
        if !write.words.is_empty() {
            let value = JsValue::from(Object::new());
            set(&value, "id", &write.mark.id.as_str().into());
            set(&value, "at", &(write.mark.at as f64).into());
            set(&value, "words", &JsString::from(write.words.as_str()).split(" "));
            invoke(store, "put", &[&value, &key_of(&write.mark)])?;
        }
    }
    Ok(())
}

/// The time and the id with every bit flipped. The closing byte puts an id after the longer ones that start with it.
fn key_of(mark: &Mark) -> JsValue {
    let bytes = mark.at.to_be_bytes().into_iter().chain(mark.id.bytes()).chain([0]);
    Uint8Array::from(bytes.map(|byte| !byte).collect::<Vec<u8>>().as_slice()).into()
}

fn mark_of(key: &JsValue) -> Mark {
    let mut bytes: Vec<u8> = Uint8Array::new(key).to_vec().into_iter().map(|byte| !byte).collect();
    bytes.pop();
    let (at, id) = bytes.split_first_chunk::<8>().expect("every key starts with a time");
    Mark { at: u64::from_be_bytes(*at), id: String::from_utf8_lossy(id).into_owned() }
}
