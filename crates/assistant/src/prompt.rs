//! The wording of a chat prompt. Text from pages, files and models goes between two delimiters that hold a nonce.

use crate::TokenBudget;
use crate::prompt_context::PromptContext;
use crate::source_texts::SourceTexts;
use hybrid_client::Draft;
use protocol::Labelled;
use protocol::bridge::{Role, Turn};
use text::tokens;

const CHAT: &str = include_str!("instructions/chat.txt");
pub const CITE: &str = "After each claim that rests on a passage, cite its number, like [1].";
/// Nano's cost for one image.
const IMAGE_TOKENS: usize = 300;
/// The tokens for the delimiters, the headings and the chat template.
const FRAME_TOKENS: usize = 120;

/// `own` is the agent's prompt or the default one.
pub fn system(own: Option<&String>) -> String {
    format!("{CHAT}{}", own.map_or("", |own| own.trim())).trim_end().to_owned()
}

pub fn fenced(nonce: &str, data: &str) -> String {
    format!("<<<{nonce}\n{data}\n{nonce}>>>\n")
}

impl PromptContext {
    /// The tokens that a prompt in `budget` has left for passages.
    pub fn spare(&self, budget: TokenBudget) -> usize {
        let turns = self.draft(budget, "", "", "").messages;
        let taken: usize = turns.iter().map(|turn| tokens::estimate(&turn.value.text) + 4).sum();
        budget
            .tokens
            .saturating_sub(taken + tokens::estimate(&self.system) + self.images.len() * IMAGE_TOKENS + FRAME_TOKENS)
    }

    /// The prompt with the passages of `ranked` that fit, and which those are.
    pub fn with_passages(
        &self,
        budget: TokenBudget,
        nonce: &str,
        material: &SourceTexts<'_>,
        ranked: &[usize],
    ) -> (Draft, Vec<usize>) {
        let chosen = material.best(ranked, self.spare(budget));
        let advice = if chosen.is_empty() { "" } else { CITE };
        (self.draft(budget, nonce, &material.cited(&chosen), advice), chosen)
    }

    /// The conversation so far, then one turn with `data`, `advice` on using it, and the question.
    pub fn draft(&self, budget: TokenBudget, nonce: &str, data: &str, advice: &str) -> Draft {
        let mut text = String::new();
        if !self.memories.is_empty() {
            text += "About the user:\n";
            self.memories.iter().for_each(|memory| text += &format!("- {}\n", memory.statement));
        }
        let recap = self.recap.iter().map(|recap| format!("Summary of the conversation so far: {}", recap.text));
        let data: Vec<_> =
            recap.chain(self.mentioned.clone()).chain((!data.is_empty()).then(|| data.to_owned())).collect();
        if !data.is_empty() {
            text += &fenced(nonce, &data.join("\n\n"));
        }
        if !advice.is_empty() {
            text += &format!("{advice}\n");
        }
        text += &format!("Question: {}", self.request.text);

        let earlier = self.history(budget).into_iter().map(|said| Turn { role: said.role, ..Turn::user(said.text) });
        let mut turns: Vec<Turn> = Vec::new();
        // Models expect the sides to take turns, beginning with the user, whatever was deleted or failed.
        for turn in earlier.chain([Turn { images: self.images.clone(), ..Turn::user(text) }]) {
            match turns.last_mut() {
                Some(last) if last.role == turn.role => {
                    *last = Turn { text: format!("{}\n\n{}", last.text, turn.text), ..turn };
                }
                None if turn.role == Role::Assistant => turns.extend([Turn::user("…"), turn]),
                _ => turns.push(turn),
            }
        }
        Draft {
            messages: turns.into_iter().map(|turn| Labelled::new(turn, self.sources.clone())).collect(),
            schema: None,
        }
    }
}
