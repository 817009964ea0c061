//! A scripted model. It keeps no state and reads only the prompt, so a restored run gets the same replies.

use serde_json::{Value, json};
use shannon_agent::prompt::{EXTRACTOR, NAVIGATOR};

pub const ANSWER: &str = "All done.";

#[derive(Clone, Default)]
pub struct Model {
    /// The action for each step, after which the task is claimed to be done. A `ref` may be a control's name.
    pub moves: Vec<Value>,
    /// What the planner answers instead of planning.
    pub knows: Option<&'static str>,
    /// The planner never agrees that the task is done.
    pub doubts: bool,
}

impl Model {
    pub fn reply(&self, system: &str, prompt: &str, batch: usize) -> Value {
        if system.lines().next() == NAVIGATOR.lines().next() {
            let ahead = self.moves.iter().skip(steps_taken(prompt)).take(batch);
            let mut actions: Vec<Value> = ahead.map(|action| aimed(action, prompt)).collect();
            if actions.is_empty() {
                actions.push(json!({"do": "done", "answer": ANSWER, "success": true}));
            }
            return json!({"why": "It is next.", "actions": actions});
        }
        if system == EXTRACTOR {
            let rows: Vec<(&str, &str)> = prompt.lines().filter_map(|line| line.split_once(" costs ")).collect();
            return json!({"rows": rows});
        }
        match self.knows {
            Some(answer) => json!({"plan": [], "done": true, "answer": answer}),
            None if prompt.contains("\nClaim by") && !self.doubts => {
                json!({"plan": [], "done": true, "answer": ANSWER})
            }
            None => json!({"plan": ["Do the task"], "done": false, "answer": ""}),
        }
    }
}

pub fn steps_taken(prompt: &str) -> usize {
    let lines = prompt.lines().skip_while(|line| *line != "Steps so far:");
    let steps = lines.take_while(|line| !line.starts_with("Page: "));
    steps.filter_map(|line| line.split_once(". ")?.0.parse::<usize>().ok()).max().unwrap_or(0)
}

/// The ref of a line that has the form of a control's.
pub fn ref_of(line: &str) -> Option<u32> {
    line.trim_start().strip_prefix('[')?.split_once(']')?.0.parse().ok()
}

fn aimed(action: &Value, prompt: &str) -> Value {
    let mut aimed = action.clone();
    if let Some(name) = action["ref"].as_str() {
        let quoted = format!("\"{name}\"");
        let found = prompt.lines().filter(|line| line.contains(&quoted)).find_map(ref_of);
        aimed["ref"] = json!(found.unwrap_or_else(|| panic!("{quoted} is not in the view:\n{prompt}")));
    }
    aimed
}

pub fn click(name: &str) -> Value {
    json!({"do": "click", "ref": name})
}

pub fn click_ref(reference: u32) -> Value {
    json!({"do": "click", "ref": reference})
}

pub fn fill(name: &str, text: &str) -> Value {
    json!({"do": "type", "ref": name, "text": text})
}

pub fn submit(name: &str, text: &str) -> Value {
    json!({"do": "type", "ref": name, "text": text, "submit": true})
}

pub fn press(keys: &str) -> Value {
    json!({"do": "press", "keys": keys})
}

pub fn go(url: &str) -> Value {
    json!({"do": "go", "url": url})
}

pub fn search(query: &str) -> Value {
    json!({"do": "search", "query": query})
}

pub fn note(text: &str) -> Value {
    json!({"do": "note", "text": text})
}
