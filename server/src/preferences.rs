//! A user's settings on the server. They are not the extension's settings, which hold keys and never leave it.

use crate::{Error, Result};
use protocol::{DEFAULT_PROMPT, HISTORY_LENGTH_RANGE, MAX_NAME_CHARS, clip};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const MAX_HISTORY_LENGTH: u32 = *HISTORY_LENGTH_RANGE.end();
const MAX_BYTES: usize = 64 * 1024;

/// Read with `Database::preferences`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// A `protocol::Choice` in its text form.
    pub default_model: String,
    /// The name of a saved prompt.
    pub default_prompt: String,
    /// How many earlier messages a model is given word for word.
    pub history_length: u32,
    /// When it is off, a new conversation is temporary unless the request says otherwise.
    pub auto_save: bool,
    #[serde(flatten)]
    pub further: Map<String, Value>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            default_model: "auto".to_owned(),
            default_prompt: DEFAULT_PROMPT.to_owned(),
            history_length: 10,
            auto_save: true,
            further: Map::new(),
        }
    }
}

impl Preferences {
    /// With these keys changed. `null` removes a key, or gives it its default.
    pub fn changed(&self, changes: Map<String, Value>) -> Result<Self> {
        for (key, value) in changes.iter().filter(|(_, value)| !value.is_null()) {
            if let Err(error) = serde_json::from_value::<Self>(json!({key: value})) {
                let cause = clip(&error.to_string(), MAX_NAME_CHARS);
                return Err(Error::bad_request(format!("`{key}` has the wrong type: {cause}. Correct it.")));
            }
        }
        let mut all = json!(self);
        let fields = all.as_object_mut().expect("the settings are an object");
        fields.extend(changes);
        fields.retain(|_, value| !value.is_null());
        if all.to_string().len() > MAX_BYTES {
            return Err(Error::bad_request(format!("The settings exceed {} KB. Remove some.", MAX_BYTES / 1024)));
        }
        let changed: Self = serde_json::from_value(all).map_err(Error::internal)?;
        if changed.history_length > MAX_HISTORY_LENGTH {
            return Err(Error::bad_request(format!("Give a history_length from 0 to {MAX_HISTORY_LENGTH}.")));
        }
        if changed.default_model.chars().count().max(changed.default_prompt.chars().count()) > MAX_NAME_CHARS {
            return Err(Error::bad_request(format!(
                "Name a model or a prompt in {MAX_NAME_CHARS} characters at most."
            )));
        }
        Ok(changed)
    }
}
