//! A request, taken apart as a model would read it.

use crate::{Provider, Request};
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
static CONTROL: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!(r"^\[(\d+)\] (\w+) ({STRING})(.*)$")).unwrap());
static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("^ value=({STRING})")).unwrap());
static ROW: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!(" in ({STRING})$")).unwrap());
static STEP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\d+)\. (.*)").unwrap());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Planner,
    Confirmer,
    Navigator,
    Mapper,
    Selector,
    Extractor,
}

#[derive(Debug, Clone)]
pub struct Observation {
    pub role: Role,
    pub provider: Provider,
    pub prompt: String,
    pub schema: Value,
    pub task: String,
    /// The steps that the prompt still lists, and how many there have been in all.
    pub steps: Vec<String>,
    pub step_count: usize,
    /// The lines of the page view, from its `Page:` line on.
    pub lines: Vec<String>,
    pub controls: Vec<Control>,
}

#[derive(Debug, Clone, Default)]
pub struct Control {
    pub reference: u32,
    pub role: String,
    pub name: String,
    pub value: String,
    pub row: String,
    /// All that follows the name.
    pub rest: String,
    /// Its index in [`Observation::lines`].
    pub line: usize,
}

impl Observation {
    pub fn of(request: &Request) -> Self {
        let Request { prompt, provider, .. } = request.clone();
        let schema = request.schema.clone().unwrap_or_default();
        let role = match &schema["properties"] {
            fields if fields["actions"].is_object() => Role::Navigator,
            fields if fields["fields"].is_object() => Role::Mapper,
            fields if fields["keep"].is_object() => Role::Selector,
            fields if fields["rows"].is_object() => Role::Extractor,
            _ if prompt.contains("\nClaim by the navigator") => Role::Confirmer,
            _ => Role::Planner,
        };
        let task = prompt.lines().next().unwrap_or_default().trim_start_matches("Task: ").to_owned();
        let view =
            prompt.lines().skip_while(|line| !line.starts_with("Page: ")).take_while(|line| !line.ends_with(">>>"));
        let lines: Vec<_> = view.map(str::to_owned).collect();
        let listed =
            prompt.lines().skip_while(|line| *line != "Steps so far:").skip(1).filter(|line| !line.starts_with('('));
        let listed: Vec<_> = listed.map_while(|line| STEP.captures(line)).collect();
        let step_count = listed.last().map_or(0, |step| step[1].parse().unwrap());
        let steps = listed.iter().map(|step| step[2].to_owned()).collect();
        Self { role, provider, schema, task, steps, step_count, controls: Control::all_in(&lines), lines, prompt }
    }

    pub fn named(&self, name: &str) -> Option<&Control> {
        self.controls.iter().find(|control| control.name == name)
    }

    pub fn with_role(&self, role: &str) -> Vec<&Control> {
        self.controls.iter().filter(|control| control.role == role).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.contains(text))
    }

    pub fn has_dialog(&self) -> bool {
        self.offers("dialog")
    }

    pub fn last_step(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    /// The schemas of the actions on offer.
    pub fn offered(&self) -> &[Value] {
        self.schema["properties"]["actions"]["items"]["anyOf"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn offers(&self, action: &str) -> bool {
        self.offered().iter().any(|offered| offered["properties"]["do"]["enum"][0] == action)
    }

    pub fn claim(&self) -> String {
        let line = self.prompt.lines().skip_while(|line| !line.starts_with("Claim by the navigator")).nth(1);
        line.map(unquoted).unwrap_or_default()
    }
}

impl Control {
    pub fn all_in(lines: &[impl AsRef<str>]) -> Vec<Self> {
        let control = |(line, text): (usize, &str)| {
            let parts = CONTROL.captures(text)?;
            let field =
                |pattern: &Regex| pattern.captures(&parts[4]).map(|found| unquoted(&found[1])).unwrap_or_default();
            let (role, name, rest) = (parts[2].to_owned(), unquoted(&parts[3]), parts[4].to_owned());
            Some(Self {
                reference: parts[1].parse().ok()?,
                role,
                name,
                value: field(&VALUE),
                row: field(&ROW),
                rest,
                line,
            })
        };
        lines.iter().map(AsRef::as_ref).enumerate().filter_map(control).collect()
    }

    pub fn is(&self, state: &str) -> bool {
        ROW.replace(&VALUE.replace(&self.rest, ""), "").split(' ').any(|word| word == state)
    }

    pub fn click(&self) -> Value {
        json!({"do": "click", "ref": self.reference})
    }

    pub fn fill(&self, text: &str) -> Value {
        json!({"do": "type", "ref": self.reference, "text": text})
    }
}

fn unquoted(literal: &str) -> String {
    serde_json::from_str(literal).unwrap_or_default()
}
