//! Model replies, and the schemas that restrict them to the actions that are valid now.

use crate::table::{Condition, Query};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{EnumDiscriminants, VariantArray};

pub const MAX_BATCH: usize = 5;
/// More rows than one part of a page can hold.
const MAX_ROWS_IN_PART: usize = 400;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "do", rename_all = "snake_case")]
#[strum_discriminants(name(ActionKind), vis(pub(self)), derive(VariantArray))]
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
    Keep {
        name: String,
        from: Option<String>,
        to: Option<String>,
        r#ref: Option<u32>,
    },
    Paste {
        r#ref: u32,
        name: String,
        place: Option<Place>,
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
        let variants = variants.as_array().into_iter().flatten().zip(ActionKind::VARIANTS);
        let offered: Vec<_> = variants.filter_map(|(variant, kind)| self.line(*kind).and(Some(variant))).collect();
        schema["properties"]["actions"] = json!({"type": "array", "minItems": 1, "items": {"anyOf": offered}});
        schema
    }

    /// The navigator's instructions, with a line for each action that applies.
    pub fn instructions(&self) -> String {
        let lines = ActionKind::VARIANTS.iter().filter_map(|kind| self.line(*kind)).filter(|line| !line.is_empty());
        crate::prompt::NAVIGATOR.replace("{actions}", &lines.collect::<Vec<_>>().join("\n"))
    }

    /// An action's line in the instructions, if it applies.
    #[rustfmt::skip]
    fn line(&self, kind: ActionKind) -> Option<&'static str> {
        use ActionKind::*;
        let is_free = !self.has_dialog;
        let on_page = is_free && self.is_readable;
        let (applies, line) = match kind {
            Click => (on_page && self.can_click, r#"click ref, count?, button?: count 2 is a double click; button "right" opens a context menu"#),
            Type => (on_page && self.can_type, "type ref, text, submit?: replaces the field's text; submit true then presses Enter. A rich editor takes Markdown"),
            Edit => (on_page && self.can_edit, "edit ref, find?, text, place? (replace, before, after, start, end): changes each occurrence of find in a long field, and nothing else"),
            Keep => (on_page, r#"keep name, from?, to?, ref?: copies the page's text exactly, from the words "from" to the words "to" (all of it without them), or the field ref, to paste later"#),
            Paste => (on_page && self.has_texts && self.can_type, "paste ref, name, place?: types a kept text. Never retype a long text"),
            Fill => (on_page && self.has_documents && self.can_type, "fill name: fills in the whole form from a kept file"),
            Select => (on_page && self.can_select, "select ref, option: picks from a dropdown or list; a list of options replaces the selection"),
            Slide => (on_page && self.can_slide, "slide ref, value: sets a slider"),
            Hover => (on_page && self.has_controls, "hover ref: opens a menu"),
            Press => (on_page, "press keys: such as Enter, Escape, ArrowDown, Control+A"),
            Drag => (on_page && self.has_controls, r#"drag ref, to: drops ref on the ref "to""#),
            DragBy => (on_page && self.can_drag, "drag_by ref, dx?, dy?: in pixels"),
            Scroll => (on_page, "scroll direction (up, down, top, bottom), ref?: ref is a pane"),
            Find => (on_page, "find query: shows the controls and text that match; use it when what you need is not listed"),
            Read => (on_page, r#"read query?, columns?: gives the page's text, one more part each time. With columns, such as ["name","price"], it copies every row on the page into the table that the user gets, and that you can then query"#),
            ReadAll => (on_page, "read_all columns: the same, for this page of a list and all that follow"),
            ReadText => (is_free && (self.has_texts || self.can_edit), "read_text name? or ref?, query?: gives a kept text, a file or a long field, one more part each time"),
            Query => (is_free && self.has_table, "query where?, group?, sum?, sort?, descending?, limit?: counts, adds up and sorts the table's rows. Never calculate yourself"),
            EachRow => (is_free && self.has_table, "each_row where?: begins a job that is done for every row of the table, or those that match. You do the first row, and the rest are repeated for you"),
            Upload => (on_page && self.can_upload, "upload ref, file: an attached or downloaded file, into a file field or the button that asks for one"),
            Dialog => (self.has_dialog, "dialog accept, text?: answers an open browser dialog"),
            Go => (is_free, "go url"),
            OpenTab => (is_free, "open_tab url"),
            SwitchTab => (is_free && self.has_other_tabs, "switch_tab tab"),
            CloseTab => (is_free && self.has_other_tabs, "close_tab tab"),
            Back => (is_free, "back"),
            Reload => (on_page, "reload"),
            Search => (is_free, "search query: a web search"),
            Wait => (is_free, "wait text?: waits for that text to appear"),
            Note => (is_free, "note text: remembers a fact for later steps"),
            Screenshot => (on_page && self.takes_images, "screenshot"),
            // The page's tools come with an instruction of their own.
            Tool => (on_page && self.has_tools, ""),
            Ask => (true, "ask question: only for what you cannot know without the user"),
            Done => (true, "done answer, success: ends the task; answer is for the user"),
        };
        applies.then_some(line)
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
        let described = |text: &str| -> BTreeSet<_> {
            let words = text.lines().filter_map(|line| line.split([' ', ':']).next());
            words.filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase())).map(str::to_owned).collect()
        };
        let named = |variants: &Value| -> BTreeSet<_> {
            let name = |variant: &Value| variant["properties"]["do"]["const"].as_str().unwrap().to_owned();
            variants.as_array().unwrap().iter().map(name).filter(|name| name != "tool").collect()
        };
        let everything = Offer {
            is_readable: true,
            has_dialog: false,
            takes_images: true,
            has_controls: true,
            can_click: true,
            can_type: true,
            can_select: true,
            can_upload: true,
            can_slide: true,
            can_drag: true,
            can_edit: true,
            has_texts: true,
            has_documents: true,
            has_table: true,
            has_tools: true,
            has_other_tabs: true,
        };
        let all_lines = everything.instructions() + &Offer { has_dialog: true, ..everything }.instructions();
        assert_eq!(described(&all_lines), named(&derived::<Action>()["oneOf"]));
        let on_page = Offer { is_readable: true, can_type: true, has_table: true, ..Offer::default() };
        for (offer, count) in [(on_page, 18), (Offer { has_dialog: true, ..Offer::default() }, 3)] {
            let offered = named(&offer.schema()["properties"]["actions"]["items"]["anyOf"]);
            assert_eq!((described(&offer.instructions()), count), (offered.clone(), offered.len()));
        }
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
