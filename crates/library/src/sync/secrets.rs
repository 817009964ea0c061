//! Looks for stored secrets in a record's text.

use serde_json::Value;

/// The fields in which Shannon keeps ids, its own keywords, origins and base64. A short secret turns up in these by
/// chance. Any other field counts as text, so one that is missing here holds too much back and never too little.
const NOT_TEXT: &str = "id conversation question capture pinned meantFor routine workflow sources data mimeType type \
    kind role state lastState verb method provider choice model by unread domain color claimType reading scriptType \
    runAt";
/// Below these the names above mean something else: a parameter that the user named, or a question in words.
const ALL_TEXT: [&str; 2] = ["values", "request"];

pub(super) fn is_in(body: &Value, has_secret: &dyn Fn(&str) -> bool) -> bool {
    search(body, "", false, has_secret)
}

/// `name` is that of the field which holds the value, or its list.
fn search(value: &Value, name: &str, is_all_text: bool, has_secret: &dyn Fn(&str) -> bool) -> bool {
    let is_all_text = is_all_text || ALL_TEXT.contains(&name);
    match value {
        Value::String(text) => has_secret(text) && (is_all_text || NOT_TEXT.split(' ').all(|other| other != name)),
        Value::Array(items) => items.iter().any(|item| search(item, name, is_all_text, has_secret)),
        Value::Object(fields) => fields.iter().any(|(name, field)| search(field, name, is_all_text, has_secret)),
        _ => false,
    }
}
