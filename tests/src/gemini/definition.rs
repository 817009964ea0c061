//! Checks a request's body against Google's API definition, and against the rules that the definition leaves out.

use super::wire::items;
use serde_json::Value;
use std::sync::LazyLock;

/// The keywords that count in `responseJsonSchema`. Gemini silently ignores any other.
const KEYWORDS: &str = "$id $defs $ref $anchor type format title description enum items prefixItems minItems maxItems \
    minimum maximum anyOf oneOf properties additionalProperties required propertyOrdering";

/// The message types of the discovery document, when `SHANNON_DATA` provides it.
static TYPES: LazyLock<Option<Value>> = LazyLock::new(|| {
    let file = crate::data_dir()?.join("gemini/generativelanguage-v1beta-discovery.json");
    let bytes = std::fs::read(&file).unwrap_or_else(|error| panic!("cannot read {}: {error}", file.display()));
    let mut document: Value = serde_json::from_slice(&bytes).expect("the discovery document is JSON");
    Some(document["schemas"].take())
});

pub fn faults(body: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    if items(&body["contents"]).last().is_none_or(|turn| turn["role"] != "user") {
        faults.push("contents must end on a user turn".to_owned());
    }
    let config = &body["generationConfig"];
    if let Some(schema) = config.get("responseJsonSchema") {
        if config["responseMimeType"] != "application/json" || config.get("responseSchema").is_some() {
            faults.push("responseJsonSchema needs the JSON MIME type and excludes responseSchema".to_owned());
        }
        check_keywords(schema, &mut faults);
    }
    if let Some(types) = TYPES.as_ref() {
        check_type(types, &types["GenerateContentRequest"], body, "request", &mut faults);
    }
    faults
}

fn check_keywords(schema: &Value, faults: &mut Vec<String>) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let children: Vec<&Value> = match keyword.as_str() {
            "properties" | "$defs" => value.as_object().into_iter().flat_map(|named| named.values()).collect(),
            "anyOf" | "oneOf" | "prefixItems" => items(value).iter().collect(),
            "items" | "additionalProperties" => vec![value],
            _ => Vec::new(),
        };
        for child in children {
            check_keywords(child, faults);
        }
        if !KEYWORDS.split_whitespace().any(|known| known == keyword.as_str()) {
            faults.push(format!("responseJsonSchema has the keyword {keyword}"));
        }
        if keyword == "enum" && !items(value).iter().all(|choice| choice.is_string() || choice.is_number()) {
            faults.push(format!("an enum holds only strings and numbers, unlike {value}"));
        }
    }
}

fn check_type(types: &Value, expected: &Value, value: &Value, path: &str, faults: &mut Vec<String>) {
    let expected = expected["$ref"].as_str().map_or(expected, |name| &types[name]);
    match (expected["type"].as_str().unwrap_or("any"), value) {
        ("object", Value::Object(fields)) => {
            for (name, field) in fields {
                match expected["properties"].get(name).or(expected.get("additionalProperties")) {
                    Some(declared) => check_type(types, declared, field, &format!("{path}.{name}"), faults),
                    None => faults.push(format!("{path} has no field {name}")),
                }
            }
        }
        ("array", Value::Array(list)) => {
            for item in list {
                check_type(types, &expected["items"], item, &format!("{path}[]"), faults);
            }
        }
        ("string", Value::String(_)) if expected.get("enum").is_none_or(|names| items(names).contains(value)) => {}
        ("integer", Value::Number(number)) if !number.is_f64() => {}
        ("any", _) | ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => {}
        (kind, _) => faults.push(format!("{path} is not a valid {kind}: {}", protocol::clip(&value.to_string(), 80))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_keyword_that_gemini_ignores_is_a_fault_but_a_property_of_that_name_is_not() {
        let request = |schema: Value| {
            json!({
                "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
                "generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema},
            })
        };
        assert!(faults(&request(json!({"properties": {"const": {"type": "string"}}}))).is_empty());
        assert_eq!(faults(&request(json!({"properties": {"do": {"const": "click"}}}))).len(), 1);
    }
}
