//! The Memories section, and the Prompts section with its agents.

use super::actions::{self, show};
use super::parts::{Binding, heading, line, remark};
use super::rows::{Row, list};
use crate::choices::{Choices, council_option};
use crate::library::{Item, Library, LibraryState};
use crate::views::controls::{button, group, paragraph};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Agent, Choice, Memory, SavedPrompt, clip};

/// More than the two lines that a row shows.
const EXCERPT_CHARS: usize = 300;

const FILTER: Binding = Binding {
    get: |state| state.memory_query.clone(),
    set: |library, query| show(library, |state| (state.memory_query, state.awaited) = (query, None)),
};

pub fn memories(library: Library) -> AnyView {
    let content = vec![
        adding(library, "add-memory", t("library_section_memories"), t("library_new_memory"), || {
            Item::Memory(Memory::default())
        }),
        paragraph("hint", t("library_memories_hint")),
        line(library, "memoryQuery", "search", t("library_search_memories"), FILTER),
        list(library, move |state| memory_rows(library, state)),
        remark(library, "hint", |state| match &state.memories {
            None => t("loading"),
            Some((list, _)) if list.is_empty() && state.memory_query.trim().is_empty() => t("library_no_memories"),
            Some((list, _)) if list.is_empty() => t("library_no_hits"),
            Some((list, total)) if list.len() < *total as usize => {
                tf("library_some_memories", &[&list.len().to_string(), &total.to_string()])
            }
            Some(_) => String::new(),
        }),
    ];
    group("stack memories", content)
}

pub fn prompts(library: Library, choices: Choices) -> AnyView {
    let prompts = vec![
        adding(library, "add-prompt", t("library_section_prompts"), t("library_new_prompt"), || {
            Item::Prompt(SavedPrompt::default())
        }),
        paragraph("hint", t("library_prompts_hint")),
        list(library, move |state| prompt_rows(library, state)),
    ];
    let agents = vec![
        adding(library, "add-agent", t("library_agents"), t("library_new_agent"), || Item::Agent(Agent::default())),
        paragraph("hint", t("library_agents_hint")),
        list(library, move |state| state.overview.agents.iter().map(|agent| agent_row(choices, agent)).collect()),
    ];
    group("stack", vec![group("stack prompts", prompts), group("stack agents", agents)])
}

/// Whether a memory is pinned to the open conversation.
pub fn is_pinned(library: Library, id: &str) -> bool {
    library.info.read().pinned.iter().any(|pinned| pinned.id == id)
}

pub fn is_default(library: Library, prompt: &SavedPrompt) -> bool {
    *library.default_prompt.read() == prompt.name
}

/// The models that an agent can name without knowing Gemini's list, and those `chosen`, with their labels.
pub fn models(choices: Choices, chosen: &[Choice]) -> Vec<(String, String)> {
    let mut models = vec![
        (Choice::Auto.to_string(), t("library_model_auto")),
        (Choice::Nano.to_string(), t("provider_nano")),
        (Choice::Cloud(None).to_string(), t("provider_cloud")),
    ];
    choices.offer(&mut models, chosen);
    models.push(council_option());
    models
}

fn adding(library: Library, action: &'static str, title: String, label: String, blank: fn() -> Item) -> AnyView {
    heading(title.into_any(), vec![button(action, "quiet", label, move || actions::edit(library, blank()))])
}

fn memory_rows(library: Library, state: &LibraryState) -> Vec<Row> {
    let row = |memory: &Memory| {
        let archived = memory.archived.then(|| t("library_archived"));
        let pinned = is_pinned(library, &memory.id).then(|| t("library_pinned"));
        Row {
            id: memory.id.clone(),
            title: memory.statement.clone(),
            note: note(&[Some(word("claim", memory.claim_type)), archived, pinned]),
            has_menu: true,
            can_delete: true,
            ..Row::default()
        }
    };
    state.memories.as_ref().map(|(list, _)| list.iter().map(row).collect()).unwrap_or_default()
}

fn prompt_rows(library: Library, state: &LibraryState) -> Vec<Row> {
    let row = |prompt: &SavedPrompt| {
        let default = is_default(library, prompt).then(|| t("library_default"));
        Row {
            id: prompt.id.clone(),
            title: format!("/{}", prompt.name),
            excerpt: vec![clip(&prompt.text, EXCERPT_CHARS)],
            note: note(&[default, prompt.built_in.then(|| t("library_built_in"))]),
            has_menu: true,
            can_delete: !prompt.built_in,
            ..Row::default()
        }
    };
    state.overview.prompts.iter().map(row).collect()
}

fn agent_row(choices: Choices, agent: &Agent) -> Row {
    let known = models(choices, std::slice::from_ref(&agent.model))
        .into_iter()
        .find(|(model, _)| *model == agent.model.to_string());
    Row {
        id: agent.id.clone(),
        title: agent.name.clone(),
        excerpt: vec![clip(&agent.prompt, EXCERPT_CHARS)],
        note: known.map_or_else(|| agent.model.to_string(), |(_, label)| label),
        can_delete: true,
        ..Row::default()
    }
}

fn note(parts: &[Option<String>]) -> String {
    parts.iter().flatten().cloned().collect::<Vec<_>>().join(" · ")
}
