//! Replaces words for a small model, which at most says which are the old ones. Several pages are done one by one.

use super::{Context, Intent, ModelRequest, Phase, Prompt, Run};
use crate::page::Page;
use crate::small_model::{Journal, Situation, Task};
use crate::{Action, prompt};
use protocol::{Provider, Purpose};
use serde::Deserialize;
use serde_json::json;

const REPLY_TOKENS: u32 = 200;

#[derive(Deserialize)]
pub(super) struct Pointed {
    old: String,
}

/// One change that is made on several pages, each as a task of its own.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(super) struct Round {
    pub task: String,
    pages: Vec<String>,
    /// How many of them have been opened, and how many are done.
    opened: usize,
    done: usize,
}

impl Run {
    /// Gives whether another page is left, after one has been done.
    pub(super) fn next_in_round(&mut self) -> bool {
        let Some(round) = self.round.as_mut().filter(|_| self.journal.is_active && self.rejections.is_empty()) else {
            return false;
        };
        round.done += 1;
        if round.done < round.pages.len() {
            self.journal = Journal::active();
            self.phase = Phase::Look(Intent::Navigate);
        }
        round.done < round.pages.len()
    }

    pub(super) fn round_errand(&mut self, task: &Task, page: &Page) -> Option<Action> {
        let situation = Situation { task, page, journal: &self.journal };
        if self.round.is_none() && self.journal.changes().next().is_none() {
            let ((old, new), pages) = (task.replacement()?, situation.pages_to_edit());
            let task = format!("On this page, replace \"{old}\" with \"{new}\" and save.");
            self.round = (!pages.is_empty()).then(|| Round { task, pages, ..Round::default() });
        }
        if let Some(round) = self.round.as_mut().filter(|round| round.opened == round.done) {
            round.opened += 1;
            return Some(Action::Go { url: round.pages.get(round.done)?.clone() });
        }
        Some(Action::click(self.refs.assign(page.node_of(situation.editor_opener()?))))
    }

    /// Gives whether the model is to be asked.
    pub(super) fn ask_which_is_old(&mut self, task: &Task, page: &Page) -> bool {
        let Some(texts) = Situation { task, page, journal: &self.journal }.unordered_replacement() else {
            return false;
        };
        self.phase = Phase::Think(Intent::Point(texts.map(str::to_owned)));
        true
    }

    pub(super) fn pointing(&self, texts: &[String; 2], context: &Context<'_>) -> ModelRequest {
        let properties = json!({"old": {"type": "string", "enum": texts}});
        let draft = Prompt {
            text: format!("Task: {}", self.task(context).text),
            schema: json!({"type": "object", "properties": properties, "required": ["old"], "additionalProperties": false}),
        };
        ModelRequest {
            purpose: Purpose::Extract,
            system: prompt::POINTER.into(),
            is_small: false,
            drafts: vec![draft],
            cloud_draft: None,
            image: None,
            sources: self.view.sources.clone(),
            escalate: false,
            reply_tokens: REPLY_TOKENS,
        }
    }

    pub(super) fn pointed_at(&mut self, [one, other]: [String; 2], Pointed { old }: Pointed, provider: Provider) {
        self.decision.provider = Some(provider);
        self.pointed = Some(if old == one { (one, other) } else { (other, one) });
        self.phase = Phase::Look(Intent::Navigate);
    }
}
