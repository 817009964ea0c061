//! Reads OpenAI's chat request. Tuning fields are passed over, and what would change the reply's shape is refused.

use crate::call::{Result, bad_request};
use protocol::Image;
use protocol::bridge::{Role, Turn};
use protocol::host::Chat;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct ChatRequest {
    model: Option<String>,
    messages: Vec<Message>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
    response_format: Option<Format>,
    n: Option<u32>,
    #[serde(alias = "functions")]
    tools: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format {
    Text,
    JsonObject,
    JsonSchema { json_schema: NamedSchema },
}

#[derive(Deserialize)]
struct NamedSchema {
    schema: Value,
}

impl ChatRequest {
    pub fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub fn wants_usage(&self) -> bool {
        self.stream_options["include_usage"] == true
    }

    pub fn into_chat(self) -> Result<Chat> {
        let is_streamed = self.is_streamed();
        if self.tools.is_some_and(|tools| !tools.is_empty()) {
            return Err(bad_request("These models cannot call tools. Leave out `tools`, or use `response_format`."));
        }
        if self.n.is_some_and(|n| n != 1) {
            return Err(bad_request("Only one choice can be made at a time. Leave out `n`."));
        }
        let (mut system, mut messages) = (Vec::new(), Vec::new());
        for message in &self.messages {
            let (text, images) = content(&message.content)?;
            match message.role.as_str() {
                "system" | "developer" if images.is_empty() => system.push(text),
                "system" | "developer" => return Err(bad_request("Move the image to a message of the user's.")),
                "user" => messages.push(Turn { role: Role::User, text, images }),
                "assistant" => messages.push(Turn { role: Role::Assistant, text, images }),
                role => {
                    let message = format!("The role \"{role}\" is not supported. Use system, user or assistant.");
                    return Err(bad_request(message));
                }
            }
        }
        if messages.last().is_none_or(|last| last.role != Role::User) {
            return Err(bad_request("There is nothing to answer. End `messages` with one whose role is \"user\"."));
        }
        let schema = match self.response_format {
            None | Some(Format::Text) => None,
            Some(Format::JsonObject) => Some(json!({"type": "object"})),
            Some(Format::JsonSchema { json_schema }) => Some(json_schema.schema),
        };
        Ok(Chat {
            model: self.model.unwrap_or_else(|| "auto".into()),
            system: (!system.is_empty()).then(|| system.join("\n\n")),
            messages,
            // JSON is checked, and perhaps asked for again, once it is whole, so it goes out in one piece.
            stream: is_streamed && schema.is_none(),
            schema,
        })
    }
}

fn content(content: &Value) -> Result<(String, Vec<Image>)> {
    let parts = match content {
        Value::String(text) => return Ok((text.clone(), Vec::new())),
        Value::Array(parts) => parts,
        _ => return Err(bad_request("A message has no content. Give it a string or a list of parts.")),
    };
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for part in parts {
        match (part["type"].as_str(), part["text"].as_str(), part["image_url"]["url"].as_str()) {
            (Some("text"), Some(text), _) => texts.push(text),
            (Some("image_url"), _, Some(url)) => images.push(image(url)?),
            _ => return Err(bad_request("A part of a message cannot be read. Use `text` and `image_url` parts.")),
        }
    }
    Ok((texts.join("\n"), images))
}

fn image(url: &str) -> Result<Image> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((mime_type, data)) if mime_type.starts_with("image/") => {
            Ok(Image { mime_type: mime_type.into(), data: data.into() })
        }
        _ => Err(bad_request("Images are not fetched. Send each as a data URL, such as data:image/png;base64,…")),
    }
}
