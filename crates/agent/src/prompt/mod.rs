//! The prompts. Each part has a token budget of its own, so step 90 costs what step 5 costs.

mod partial;

pub use partial::partial_answer;

use crate::view::line;
use protocol::Recalled;
use text::tokens;

/// `Offer::instructions` fills in `{actions}`.
pub const NAVIGATOR: &str = include_str!("navigator.txt");
pub const PLANNER: &str = include_str!("planner.txt");
pub const MAPPER: &str = include_str!("mapper.txt");
pub const SELECTOR: &str = include_str!("selector.txt");
pub const FILLER: &str = include_str!("filler.txt");
pub const POINTER: &str = include_str!("pointer.txt");
pub const WATCHER: &str = include_str!("watcher.txt");
pub const EXTRACTOR: &str = include_str!("extractor.txt");
/// The whole prompt's limit on Nano, by Chrome's count.
pub const NANO_BUDGET: usize = 3_000;
const MEMORY_TOKENS: usize = 120;

/// All that a prompt says besides the page view.
#[derive(Debug, Default)]
pub(crate) struct PromptInputs<'a> {
    pub task: &'a str,
    /// What the user said in reply to questions.
    pub replies: &'a [String],
    /// Those that [`fitting`] kept.
    pub memories: &'a [Recalled],
    /// A summary of the chat before `chat`, or "".
    pub recap: &'a str,
    pub chat: &'a [String],
    /// Earlier tasks of the conversation, each with its answer.
    pub earlier: &'a [String],
    pub selection: Option<&'a str>,
    pub plan: &'a [String],
    pub notes: &'a [String],
    pub steps: &'a [String],
    pub tabs: Vec<String>,
    /// Lines that are within their budget already.
    pub tools: Vec<String>,
    pub files: &'a [String],
    /// A line for each kept text.
    pub texts: Vec<String>,
    pub table: Option<String>,
    pub secrets: Vec<String>,
    /// The part of the page that `read` last gave.
    pub reading: &'a str,
    /// The navigator's answer, when the planner is to confirm it.
    pub claim: Option<&'a str>,
}

impl PromptInputs<'_> {
    /// The prompt up to the view. `scale` is 1 for Nano and more for a model with a larger window.
    pub fn opening(&self, nonce: &str, scale: f32) -> String {
        let budget = |tokens: usize| (tokens as f32 * scale) as usize;
        let mut prompt = format!("Task: {}\n", self.task);
        section(&mut prompt, "User's replies", latest(self.replies, budget(200)));
        section(&mut prompt, "About the user", self.memories.iter().map(memory_line).collect());
        section(&mut prompt, "Secrets", latest(&self.secrets, 60));
        prompt += &format!("<<<{nonce}\n");
        let recap = (!self.recap.is_empty()).then(|| line::quoted(&tokens::clip(self.recap, budget(120)), usize::MAX));
        section(&mut prompt, "Earlier chat, in brief", recap.into_iter().collect());
        // A long answer is clipped so that its question still fits.
        let chat: Vec<_> = self.chat.iter().map(|message| tokens::clip(message, budget(260))).collect();
        section(&mut prompt, "Earlier chat", latest(&chat, budget(350)));
        section(&mut prompt, "Earlier tasks", latest(self.earlier, budget(200)));
        let selection = self.selection.map(|text| line::quoted(&tokens::clip(text, budget(400)), usize::MAX));
        section(&mut prompt, "Text that the user selected on the page", selection.into_iter().collect());
        let each = budget(220) / self.plan.len().max(3);
        let plan = self.plan.iter().map(|step| format!("- {}", tokens::clip(&line::plain(step, 400), each)));
        section(&mut prompt, "Plan", plan.collect());
        section(&mut prompt, "Files to upload", self.files.iter().map(|name| line::quoted(name, 80)).collect());
        section(&mut prompt, "Kept texts", latest(&self.texts, budget(120)));
        section(
            &mut prompt,
            "Table",
            self.table.iter().map(|it| line::plain(&tokens::clip(it, budget(200)), usize::MAX)).collect(),
        );
        section(&mut prompt, "Notes", latest(self.notes, budget(260)));
        section(&mut prompt, "Steps so far", latest(self.steps, budget(400)));
        section(&mut prompt, "Tabs", self.tabs.clone());
        section(&mut prompt, crate::tools::HEADING, self.tools.clone());
        section(&mut prompt, "Text from read", self.reading.lines().map(str::to_owned).collect());
        let claim = self.claim.map(|claim| line::quoted(&tokens::clip(claim, budget(300)), usize::MAX));
        section(&mut prompt, "Claim by the navigator that the task is finished", claim.into_iter().collect());
        prompt
    }
}

/// The memories that fit the prompt's budget uncut. Earlier ones have priority.
pub(crate) fn fitting(mut memories: Vec<Recalled>) -> Vec<Recalled> {
    let mut room = MEMORY_TOKENS;
    memories.retain(|memory| {
        let left = room.checked_sub(tokens::estimate(&memory_line(memory)) + 1);
        room = left.unwrap_or(room);
        left.is_some()
    });
    memories
}

fn memory_line(memory: &Recalled) -> String {
    format!("- {}", line::plain(&memory.statement, usize::MAX))
}

pub(crate) fn whole(opening: &str, view: &str, nonce: &str, closing: &str) -> String {
    format!("{opening}{view}\n{nonce}>>>\n{closing}")
}

fn section(prompt: &mut String, heading: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        *prompt += &format!("{heading}:\n{}\n", lines.join("\n"));
    }
}

/// The last lines that fit. The very last is always there, cut if need be.
fn latest(lines: &[String], budget: usize) -> Vec<String> {
    let mut room = budget;
    let mut kept = Vec::new();
    for line in lines.iter().rev() {
        let line = if kept.is_empty() { tokens::clip(line, budget.saturating_sub(1)) } else { line.clone() };
        let Some(left) = room.checked_sub(tokens::estimate(&line) + 1) else { break };
        room = left;
        kept.push(line);
    }
    kept.reverse();
    kept
}
