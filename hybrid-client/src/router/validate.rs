//! Checks a reply against the caller's original schema.

use protocol::{Failure, FailureKind};
use serde_json::Value;

/// The reply as one JSON value that satisfies `schema`, or the text unchanged when there is no schema.
pub fn checked(text: String, schema: Option<&Value>) -> Result<String, Failure> {
    let Some(schema) = schema else { return Ok(text) };
    let invalid = |cause: String| Failure::new(FailureKind::InvalidReply, cause);
    // Models sometimes wrap the value in a code fence, and Nano has been seen to follow it with a second one.
    let json = text.trim_start().trim_start_matches('`').trim_start_matches("json");
    let value = match serde_json::Deserializer::from_str(json).into_iter::<Value>().next() {
        Some(Ok(value)) => value,
        Some(Err(error)) => return Err(invalid(format!("it is not JSON: {error}"))),
        None => return Err(invalid("it is empty".into())),
    };
    let validator = jsonschema::draft202012::new(schema)
        .map_err(|error| Failure::new(FailureKind::BadRequest, format!("the schema is not valid: {error}")))?;
    if let Err(error) = validator.validate(&value) {
        // Masked, because the value may hold a password or page text and this message is shown and stored.
        return Err(invalid(format!("at \"{}\", {}", error.instance_path(), error.masked())));
    }
    Ok(value.to_string())
}

/// What is added to the prompt for the second try. It quotes nothing of the first reply, so it needs no labels.
pub fn correction(failure: &Failure) -> &'static str {
    match failure.kind {
        FailureKind::CutOff => "\n\nYour last reply was cut off. Reply more briefly.",
        _ => {
            "\n\nYour last reply was not valid. Reply with one JSON object of the required shape, using only what is offered."
        }
    }
}
