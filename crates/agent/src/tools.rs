//! The functions that a page offers, and how a prompt lists them. All of it comes from the page and is untrusted.

use crate::page::Page;
use crate::view::line;
use protocol::clip;
use protocol::host::SiteTool;
use serde_json::Value;
use text::{tokens, words};

pub const HEADING: &str = "Tools of this page";
/// The list's token budget on Nano.
pub const LIST_TOKENS: usize = 240;
/// Added only when there are tools, to save tokens on other pages.
pub const INSTRUCTION: &str = "This page has tools. When one does the job, prefer it to clicking and typing: \
    {\"do\":\"tool\",\"name\":\"...\",\"args\":...}. args is an object with the fields shown in { }, or else a list.\n";

const LINE_TOKENS: usize = 70;
const MAX_LIST_BYTES: usize = 1024 * 1024;
const MAX_TOOLS: usize = 100;
const MAX_NAME_CHARS: usize = 128;
const MAX_DESCRIPTION_CHARS: usize = 1_000;
const MAX_SCHEMA_BYTES: usize = 8_000;

impl Page {
    /// Reads a page's list of tools, within the limits. Of two with one name, the first counts.
    pub fn read_tools(json: &str) -> Vec<SiteTool> {
        let json = if json.len() > MAX_LIST_BYTES { "" } else { json };
        let listed: Value = serde_json::from_str(json).unwrap_or_default();
        let mut tools: Vec<SiteTool> = Vec::new();
        for tool in listed.as_array().into_iter().flatten().take(MAX_TOOLS) {
            let name = tool["name"].as_str().unwrap_or_default();
            if is_name(name) && tools.iter().all(|earlier| earlier.name != name) {
                let is_fit = |schema: &&Value| schema.is_object() && schema.to_string().len() <= MAX_SCHEMA_BYTES;
                tools.push(SiteTool {
                    name: name.to_owned(),
                    description: clip(tool["description"].as_str().unwrap_or_default(), MAX_DESCRIPTION_CHARS),
                    input_schema: tool.get("inputSchema").filter(is_fit).cloned(),
                });
            }
        }
        tools
    }
}

/// A name goes into a schema, outside the untrusted block, so it cannot be a sentence.
fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "_-.$".contains(c))
}

/// The names and lines of the tools that fit `budget`, those that share most words with `goal` first.
pub fn listed<'a>(tools: &'a [SiteTool], goal: &str, budget: usize) -> Vec<(&'a str, String)> {
    let mut lines: Vec<_> = tools.iter().map(|tool| (tool.name.as_str(), line_of(tool))).collect();
    lines.sort_by_cached_key(|(_, line)| std::cmp::Reverse(words::overlap(&line.replace('_', " "), goal)));
    let mut room = budget;
    lines.retain(|(_, line)| {
        let left = room.checked_sub(tokens::estimate(line) + 1);
        room = left.unwrap_or(room);
        left.is_some()
    });
    lines
}

fn line_of(SiteTool { name, description, input_schema }: &SiteTool) -> String {
    let fields = input_schema.as_ref().map(|schema| format!(" {{{}}}", fields_of(schema))).unwrap_or_default();
    let line = line::plain(&format!("- {name}{fields}: {description}"), MAX_DESCRIPTION_CHARS);
    tokens::clip(line.trim_end_matches([':', ' ']), LINE_TOKENS)
}

/// Such as `size: "S"|"M", count?: integer`.
fn fields_of(schema: &Value) -> String {
    let field = |(name, field): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
        let kind = match field["enum"].as_array() {
            Some(choices) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join("|"),
            None => field["type"].as_str().unwrap_or("any").to_owned(),
        };
        format!("{name}{}: {kind}", if is_required { "" } else { "?" })
    };
    schema["properties"].as_object().into_iter().flatten().map(field).collect::<Vec<_>>().join(", ")
}
