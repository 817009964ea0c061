//! A small model's prompt: fixed instructions and examples, which it reads once, then the page, and the task last.

use super::journal::{Act, Entry, Outcome};
use super::page_text::fenced;
use super::screen::quoted;
use super::{Gap, Screen, Situation};
use protocol::bridge::{Role, Turn};

pub const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// Each is a message, a line that starts with `=> ` and holds the reply, and a blank line.
const EXAMPLES: &str = include_str!("examples.txt");
/// The reply's limit, without what it may copy from the task.
pub const REPLY_TOKENS: usize = 320;
/// The journal's label for copying a page's rows.
pub(crate) const COPIED: &str = "the rows into the table";
const LISTED_STEPS: usize = 8;

/// The worked examples, as earlier turns.
pub fn examples() -> Vec<Turn> {
    let pairs = EXAMPLES.split("\n\n").filter_map(|example| example.split_once("\n=> "));
    pairs
        .flat_map(|(said, reply)| [Turn::user(said), Turn { role: Role::Assistant, ..Turn::user(reply.trim()) }])
        .collect()
}

/// What a prompt says besides the screen, the steps and the task.
#[derive(Default)]
pub(crate) struct Background {
    /// Lines that came from pages or models, and so go inside the untrusted block.
    pub untrusted: Vec<String>,
    /// The user's words and Shannon's own.
    pub trusted: Vec<String>,
}

impl Situation<'_> {
    /// The gaps to report to the model. Before the first step, all of them are obvious from the task.
    fn notes(&self) -> Vec<String> {
        let is_under_way = self.journal.changes().next().is_some() || self.journal.held_back > 0;
        let gaps = if is_under_way { self.gaps() } else { Vec::new() };
        let lacks_value = gaps.iter().any(|gap| matches!(gap, Gap::Value(_) | Gap::Unset(_)));
        gaps.iter()
            .filter(|gap| !(lacks_value && matches!(gap, Gap::Unsent(_))))
            .filter_map(Gap::note)
            .take(4)
            .collect()
    }

    pub fn prompt(&self, screen: &Screen, background: &Background, hints: &[String], task: &str) -> String {
        let mut inside: Vec<_> = background.untrusted.iter().map(|line| fenced(line)).collect();
        inside.push(screen.text.clone());
        if self.page.dialog.is_some() {
            inside.push("button \"OK\"\nbutton \"Cancel\"".to_owned());
        }
        let mut lines = vec![format!("<page>\n{}\n</page>", inside.join("\n"))];
        lines.extend(background.trusted.iter().cloned());
        let entries = &self.journal.entries;
        let done: Vec<_> = entries[entries.len().saturating_sub(LISTED_STEPS)..].iter().filter_map(wording).collect();
        lines.extend((!done.is_empty()).then(|| format!("Done so far: {}.", done.join("; "))));
        let notes: Vec<_> = self.notes().into_iter().chain(screen.figures.clone()).collect();
        lines.extend((!notes.is_empty()).then(|| format!("Note: {}", notes.join(" "))));
        lines.extend(hints.iter().map(|hint| format!("A step can also be {hint}.")));
        lines.push(format!("Task: {task}"));
        lines.join("\n")
    }
}

fn wording(entry: &Entry) -> Option<String> {
    let row = if entry.row.is_empty() { String::new() } else { format!(" ({})", protocol::clip(&entry.row, 36)) };
    let (name, value) = (quoted(&format!("{}{row}", protocol::clip(&entry.label, 40)), 80), quoted(&entry.value, 40));
    let step = match entry.act {
        _ if entry.label == COPIED => format!("copied {COPIED}"),
        _ if entry.node.is_none() && !entry.step.is_empty() => format!("{} {name}", entry.step.replace('_', " ")),
        Act::Search if !entry.value.is_empty() => format!("searched for {value}"),
        Act::Send if !entry.value.is_empty() => format!("entered {value}"),
        _ if entry.value.is_empty() => format!("clicked {name}"),
        _ => format!("set {name} to {value}"),
    };
    match entry.outcome {
        Outcome::Worked => Some(step),
        Outcome::NoEffect => Some(format!("{step}, with no effect")),
        Outcome::Failed => Some(format!("{step}, which failed")),
        Outcome::Held => None,
    }
}
