//! A row of the conversation, and the parts that a run's card and an answer have in common.

use super::controls::{disclosure, nothing, paragraph};
use crate::choices::Choices;
use crate::entry::{Content, Extra};
use crate::shell::Shell;
use crate::sites::Sites;
use crate::store::Store;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{ConversationInfo, Millis, ModelErrorKind, Recalled, RunId};
use wasm_bindgen_futures::spawn_local;

const TICK_MS: u32 = 250;

/// One entry, as the parts of its row see it.
#[derive(Clone, Copy)]
pub struct Row {
    pub shell: Shell,
    /// For a failed chat site's remedies.
    pub sites: Store<Sites>,
    pub choices: Choices,
    /// The conversation's latest run.
    pub last_run: Memo<Option<RunId>>,
    pub info: Memo<ConversationInfo>,
    pub content: RwSignal<Content>,
    pub extra: RwSignal<Extra>,
}

impl Row {
    pub fn id(self) -> RunId {
        self.content.with_untracked(|content| content.id().clone())
    }

    /// A part of what the panel knows beside the entry's own fields, which notifies only when that part changes.
    pub fn extra<T: PartialEq + Send + Sync + 'static>(self, field: fn(&Extra) -> T) -> Memo<T> {
        Memo::new(move |_| self.extra.with(field))
    }
}

/// The id of an entry's element.
pub fn anchor(id: &RunId) -> String {
    format!("entry-{id}")
}

/// The memories that went into a prompt.
pub fn memories(memories: &[Recalled]) -> AnyView {
    let summary = match memories.len() {
        0 => return nothing(),
        1 => t("used_memory"),
        count => tf("used_memories", &[&count.to_string()]),
    };
    let statements = memories.iter().map(|memory| paragraph("statement", memory.statement.clone()));
    disclosure("note recalled", summary, false, statements.collect())
}

pub fn countdown(at: Millis, because: ModelErrorKind) -> AnyView {
    let seconds_left = move || at.saturating_sub(chrome::now()).div_ceil(1_000);
    let left = RwSignal::new(seconds_left());
    spawn_local(async move {
        // The signal is disposed of with the line, which ends the loop.
        while left.try_get_untracked().is_some_and(|left| left > 0) {
            chrome::sleep(TICK_MS).await;
            let _ = left.try_set(seconds_left());
        }
    });
    let text = move || match left.try_get().unwrap_or_default() {
        0 => tf("retry_now", &[&word("failure", because)]),
        seconds => tf("retry_in", &[&word("failure", because), &seconds.to_string()]),
    };
    view! { <p class="activity retry" role="timer">{text}</p> }.into_any()
}
