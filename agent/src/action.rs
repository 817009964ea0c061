//! The replies that models give, and the schemas that hold them to the moves that are valid now.

use protocol::TabId;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const MAX_BATCH: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Click { r#ref: u32 },
    Type { r#ref: u32, text: String, submit: Option<bool> },
    Select { r#ref: u32, option: String },
    Hover { r#ref: u32 },
    Press { keys: String },
    Drag { r#ref: u32, to: u32 },
    Scroll { direction: Direction, r#ref: Option<u32> },
    Find { query: String },
    Read { query: Option<String>, columns: Option<Vec<String>> },
    Upload { r#ref: u32, file: String },
    Dialog { accept: bool, text: Option<String> },
    Go { url: String },
    OpenTab { url: String },
    SwitchTab { tab: i32 },
    CloseTab { tab: i32 },
    Back,
    Search { query: String },
    Wait { text: Option<String> },
    Note { text: String },
    Screenshot,
    Tool { name: String, args: Option<Value> },
    Ask { question: String },
    Done { answer: String, success: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Top,
    Bottom,
}

impl Direction {
    pub(crate) fn parse(word: &str) -> Option<Self> {
        serde_json::from_value(json!(word.trim())).ok()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NavigatorReply {
    pub why: String,
    pub actions: Vec<Action>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PlannerReply {
    pub plan: Vec<String>,
    pub done: bool,
    pub answer: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExtractorReply {
    pub rows: Vec<Vec<String>>,
}

/// What can be done at one step.
#[derive(Debug, Default)]
pub struct Offer {
    pub is_readable: bool,
    pub has_dialog: bool,
    pub takes_images: bool,
    /// The refs that suit each kind of action.
    pub click: Vec<u32>,
    pub typing: Vec<u32>,
    pub select: Vec<u32>,
    pub scroll: Vec<u32>,
    pub upload: Vec<u32>,
    pub any: Vec<u32>,
    pub files: Vec<String>,
    pub tools: Vec<String>,
    /// The current tab first.
    pub tabs: Vec<TabId>,
}

impl Offer {
    /// For Nano: one action, whose refs, tabs and files are enums, so that an invented one cannot be generated.
    pub fn strict_schema(&self) -> Value {
        let mut schema = self.schema(true);
        schema["properties"]["why"]["maxLength"] = json!(300);
        schema["properties"]["actions"]["maxItems"] = json!(1);
        closed(schema)
    }

    /// For Gemini, which refuses large schemas: refs are plain integers, checked on return.
    pub fn plain_schema(&self) -> Value {
        self.schema(false)
    }

    fn schema(&self, is_strict: bool) -> Value {
        let mut schema = derived::<NavigatorReply>();
        let variants = schema["properties"]["actions"]["items"]["oneOf"].take();
        let offered = variants.as_array().into_iter().flatten().filter_map(|variant| {
            let mut variant = variant.clone();
            for (field, choices) in self.choices(variant["properties"]["do"]["const"].as_str()?)? {
                let is_required = variant["required"].as_array()?.contains(&json!(field));
                match choices.as_array()?.is_empty() {
                    true if is_required => return None,
                    true if is_strict => drop(variant["properties"].as_object_mut()?.shift_remove(field)),
                    false if is_strict => {
                        let kind = if choices[0].is_string() { "string" } else { "integer" };
                        variant["properties"][field] = json!({"type": kind, "enum": choices});
                    }
                    _ => {}
                }
            }
            Some(if is_strict { closed(variant) } else { variant })
        });
        schema["properties"]["actions"] =
            json!({"type": "array", "minItems": 1, "items": {"anyOf": offered.collect::<Vec<_>>()}});
        schema
    }

    /// The values that each bounded field of an action may take, or `None` if the action does not apply.
    fn choices(&self, action: &str) -> Option<Vec<(&'static str, Value)>> {
        let refs = |refs: &[u32]| Some(vec![("ref", json!(refs))]);
        match action {
            "done" | "ask" => Some(Vec::new()),
            "dialog" => self.has_dialog.then(Vec::new),
            _ if self.has_dialog => None,
            "go" | "open_tab" | "search" | "back" | "note" | "wait" => Some(Vec::new()),
            "switch_tab" => Some(vec![("tab", json!(self.tabs.get(1..)?))]),
            "close_tab" => (self.tabs.len() > 1).then(|| vec![("tab", json!(self.tabs))]),
            _ if !self.is_readable => None,
            "click" => refs(&self.click),
            "type" => refs(&self.typing),
            "select" => refs(&self.select),
            "scroll" => refs(&self.scroll),
            "hover" => refs(&self.any),
            "drag" => Some(vec![("ref", json!(self.any)), ("to", json!(self.any))]),
            "upload" => Some(vec![("ref", json!(self.upload)), ("file", json!(self.files))]),
            "tool" => Some(vec![("name", json!(self.tools))]),
            "screenshot" => self.takes_images.then(Vec::new),
            _ => Some(Vec::new()),
        }
    }
}

pub fn planner_schema(is_strict: bool) -> Value {
    let mut schema = derived::<PlannerReply>();
    if !is_strict {
        return schema;
    }
    // A small model that starts repeating itself would otherwise go on until the window is full.
    schema["properties"]["plan"]["maxItems"] = json!(12);
    closed(schema)
}

pub fn extractor_schema(columns: usize) -> Value {
    let mut schema = derived::<ExtractorReply>();
    schema["properties"]["rows"]["items"]["minItems"] = json!(columns);
    schema["properties"]["rows"]["items"]["maxItems"] = json!(columns);
    closed(schema)
}

fn derived<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn closed(mut object: Value) -> Value {
    object["additionalProperties"] = json!(false);
    object
}
