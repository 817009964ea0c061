//! Model replies, and the schemas that restrict them to the actions that are valid now.

use crate::table::{Condition, Query};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const MAX_BATCH: usize = 5;
/// More rows than one part of a page can hold.
const MAX_ROWS_IN_PART: usize = 400;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Click {
        r#ref: u32,
        count: Option<u8>,
        button: Option<Button>,
    },
    Type {
        r#ref: u32,
        text: String,
        submit: Option<bool>,
    },
    Edit {
        r#ref: u32,
        find: Option<String>,
        text: String,
        place: Option<Place>,
    },
    Paste {
        r#ref: u32,
        name: String,
        place: Option<Place>,
    },
    Keep {
        name: String,
        from: Option<String>,
        to: Option<String>,
        r#ref: Option<u32>,
    },
    Fill {
        name: String,
    },
    Select {
        r#ref: u32,
        #[serde(deserialize_with = "options_as_text")]
        #[schemars(with = "Options")]
        option: String,
    },
    Slide {
        r#ref: u32,
        value: String,
    },
    Hover {
        r#ref: u32,
    },
    Press {
        keys: String,
    },
    Drag {
        r#ref: u32,
        to: u32,
    },
    DragBy {
        r#ref: u32,
        dx: Option<i32>,
        dy: Option<i32>,
    },
    Scroll {
        direction: Direction,
        r#ref: Option<u32>,
    },
    Find {
        query: String,
    },
    Read {
        query: Option<String>,
        columns: Option<Vec<String>>,
    },
    ReadAll {
        columns: Vec<String>,
    },
    ReadText {
        name: Option<String>,
        r#ref: Option<u32>,
        query: Option<String>,
    },
    Query(Query),
    EachRow {
        r#where: Option<Vec<Condition>>,
    },
    Upload {
        r#ref: u32,
        file: String,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    Go {
        url: String,
    },
    OpenTab {
        url: String,
    },
    SwitchTab {
        tab: i32,
    },
    CloseTab {
        tab: i32,
    },
    Back,
    Reload,
    Search {
        query: String,
    },
    Wait {
        text: Option<String>,
    },
    Note {
        text: String,
    },
    Screenshot,
    Tool {
        name: String,
        args: Option<Value>,
    },
    Ask {
        question: String,
    },
    Done {
        answer: String,
        success: bool,
    },
}

impl Action {
    pub fn click(r#ref: u32) -> Self {
        Self::Click { r#ref, count: None, button: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    Left,
    Right,
}

// Where a text goes: at what was found, or at an end of the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Replace,
    Before,
    After,
    Start,
    End,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Options {
    One(String),
    Several(Vec<String>),
}

/// A list is held as its JSON, so that a step and a routine's parameter need only one text.
fn options_as_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Options::deserialize(deserializer)? {
        Options::One(option) => option,
        Options::Several(options) => json!(options).to_string(),
    })
}

/// The options of a `select` that replaces the whole selection.
pub fn options_in(option: &str) -> Option<Vec<String>> {
    serde_json::from_str(option).ok()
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
    pub has_controls: bool,
    pub can_click: bool,
    pub can_type: bool,
    pub can_select: bool,
    pub can_upload: bool,
    pub can_slide: bool,
    pub can_drag: bool,
    /// A text area or an editor holds text.
    pub can_edit: bool,
    pub has_texts: bool,
    pub has_documents: bool,
    pub has_table: bool,
    pub has_tools: bool,
    pub has_other_tabs: bool,
}

impl Offer {
    /// The actions that apply. Gemini refuses large schemas, so refs are plain integers, checked on return.
    pub fn schema(&self) -> Value {
        let mut schema = derived::<NavigatorReply>();
        let variants = schema["properties"]["actions"]["items"]["oneOf"].take();
        let applies =
            |variant: &&Value| self.applies(variant["properties"]["do"]["const"].as_str().unwrap_or_default());
        let offered: Vec<_> = variants.as_array().into_iter().flatten().filter(applies).collect();
        schema["properties"]["actions"] = json!({"type": "array", "minItems": 1, "items": {"anyOf": offered}});
        schema
    }

    /// The navigator's instructions, without the lines of the actions that do not apply.
    pub fn instructions(&self) -> String {
        let lines = crate::prompt::NAVIGATOR.split_inclusive('\n');
        lines.filter(|line| described_action(line).is_none_or(|action| self.applies(action))).collect()
    }

    fn applies(&self, action: &str) -> bool {
        match action {
            "done" | "ask" => true,
            "dialog" => self.has_dialog,
            _ if self.has_dialog => false,
            "go" | "open_tab" | "search" | "back" | "note" | "wait" => true,
            "switch_tab" | "close_tab" => self.has_other_tabs,
            "query" | "each_row" => self.has_table,
            "read_text" => self.has_texts || self.can_edit,
            _ if !self.is_readable => false,
            "slide" => self.can_slide,
            "drag_by" => self.can_drag,
            "edit" => self.can_edit,
            "paste" => self.has_texts && self.can_type,
            "fill" => self.has_documents && self.can_type,
            "click" => self.can_click,
            "type" => self.can_type,
            "select" => self.can_select,
            "hover" | "drag" => self.has_controls,
            "upload" => self.can_upload,
            "tool" => self.has_tools,
            "screenshot" => self.takes_images,
            _ => true,
        }
    }
}

/// In the navigator's instructions, only the lines of actions begin in lower case.
fn described_action(line: &str) -> Option<&str> {
    line.split_whitespace().next().filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()))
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

pub fn extractor_schema(columns: usize, parts: usize) -> Value {
    let mut schema = derived::<ExtractorReply>();
    schema["properties"]["rows"]["maxItems"] = json!(MAX_ROWS_IN_PART * parts);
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn the_instructions_describe_just_the_actions_on_offer() {
        let described =
            |text: &str| -> BTreeSet<_> { text.lines().filter_map(described_action).map(str::to_owned).collect() };
        let named = |variants: &Value| -> BTreeSet<_> {
            let name = |variant: &Value| variant["properties"]["do"]["const"].as_str().unwrap().to_owned();
            variants.as_array().unwrap().iter().map(name).filter(|name| name != "tool").collect()
        };
        assert_eq!(described(crate::prompt::NAVIGATOR), named(&derived::<Action>()["oneOf"]));
        let offer = Offer { is_readable: true, can_type: true, has_table: true, ..Offer::default() };
        assert_eq!(described(&offer.instructions()), named(&offer.schema()["properties"]["actions"]["items"]["anyOf"]));
    }

    #[test]
    fn every_action_that_programs_are_offered_exists() {
        let schema = derived::<Action>();
        let variants = schema["oneOf"].as_array().unwrap();
        for name in protocol::host::ACTIONS {
            assert!(variants.iter().any(|variant| variant["properties"]["do"]["const"] == *name), "{name}");
        }
    }
}
