//! Whether Chrome's constrained decoding could have produced a reply. Without this check, a script could pass a test
//! with an action or a ref that the real model is never allowed to write.

use serde_json::{Map, Value};

pub fn could_produce(schema: &Value, reply: &str) -> bool {
    serde_json::from_str::<Value>(reply).is_ok_and(|reply| fits(schema, &reply))
}

fn fits(schema: &Value, value: &Value) -> bool {
    let is_kind = |kind: &Value| is_of_type(kind.as_str().unwrap_or_default(), value);
    let has_type = match &schema["type"] {
        Value::Null => true,
        Value::Array(kinds) => kinds.iter().any(is_kind),
        kind => is_kind(kind),
    };
    let within = |least: &str, most: &str, size: f64| {
        schema[least].as_f64().is_none_or(|least| size >= least)
            && schema[most].as_f64().is_none_or(|most| size <= most)
    };
    let has_content = match value {
        Value::Object(fields) => fields_fit(schema, fields),
        Value::Array(list) => {
            let item_schema = |index: usize| schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
            within("minItems", "maxItems", list.len() as f64)
                && list.iter().enumerate().all(|(index, item)| fits(item_schema(index), item))
        }
        Value::String(text) => within("minLength", "maxLength", text.chars().count() as f64),
        Value::Number(number) => within("minimum", "maximum", number.as_f64().unwrap_or_default()),
        Value::Null | Value::Bool(_) => true,
    };
    schema.as_bool() != Some(false)
        && has_type
        && has_content
        && schema["enum"].as_array().is_none_or(|choices| choices.contains(value))
        && schema["anyOf"].as_array().is_none_or(|choices| choices.iter().any(|choice| fits(choice, value)))
}

fn fields_fit(schema: &Value, fields: &Map<String, Value>) -> bool {
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.all(|name| fields.contains_key(name))
        && fields
            .iter()
            .all(|(name, field)| fits(schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]), field))
}

fn is_of_type(kind: &str, value: &Value) -> bool {
    match kind {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "null" => value.is_null(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_offered_moves_could_be_produced() {
        let click =
            json!({"properties": {"ref": {"enum": [4, 9]}}, "required": ["ref"], "additionalProperties": false});
        let schema = json!({"type": "array", "maxItems": 1, "items": {"anyOf": [click]}});
        assert!(could_produce(&schema, r#"[{"ref": 9}]"#));
        for reply in [r#"[{"ref": 5}]"#, "[{}]", r#"[{"ref": 4, "to": 9}]"#, r#"[{"ref": 4}, {"ref": 9}]"#, "{}", "["] {
            assert!(!could_produce(&schema, reply), "{reply}");
        }
    }
}
