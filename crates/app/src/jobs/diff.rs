//! The JSON patch from one save of a job to the next.

use json_patch::jsonptr::PointerBuf;
use json_patch::{Patch, PatchOperation, RemoveOperation};
use serde_json::Value;

pub fn diff(mut before: Value, after: &Value) -> Patch {
    let mut operations = Vec::new();
    drop_oldest(&mut before, after, &mut PointerBuf::new(), &mut operations);
    operations.extend(json_patch::diff(&before, after).0);
    Patch(operations)
}

/// Removes the items that have left the front of a list. Lists are compared by index, so a history that keeps only its
/// latest items would otherwise be rewritten whole at each step.
fn drop_oldest(before: &mut Value, after: &Value, path: &mut PointerBuf, operations: &mut Vec<PatchOperation>) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            for (name, before) in before.iter_mut().filter(|(_, value)| value.is_object() || value.is_array()) {
                path.push_back(name.as_str());
                drop_oldest(before, after.get(name).unwrap_or(&Value::Null), path, operations);
                path.pop_back();
            }
        }
        (Value::Array(before), Value::Array(after)) if after.len() > 2 => {
            let gone = before.windows(2).position(|pair| pair == &after[..2]).unwrap_or(0);
            let remove = PatchOperation::Remove(RemoveOperation { path: path.with_trailing_token(0) });
            operations.extend(before.drain(..gone).map(|_| remove.clone()));
        }
        _ => {}
    }
}
