//! The text that a record is found by, and its words.

use crate::conversations::TEMPORARY;
use crate::tree::StoredWorkspace;
use crate::{Body, Conversation, Entry, Record};
use protocol::{Agent, Capture, HitKind, Memory, PageScript, Routine, RunState, RunView, SavedPrompt, Workflow};
use std::collections::BTreeSet;
use text::words;

/// Only the first so many distinct words of a record are indexed, so that saving a long capture stays quick.
const MAX_WORDS: usize = 5_000;
/// A longer word counts as its start.
const MAX_WORD_CHARS: usize = 40;
/// A conversation's title is indexed a second time with this before each word, so that it can be searched alone.
pub(super) const TITLE_MARK: &str = "#";

pub(super) struct Searchable {
    pub kind: HitKind,
    /// Empty if it uses its conversation's title.
    pub title: String,
    pub text: String,
}

impl Searchable {
    pub fn of(record: &Record) -> Option<Self> {
        let titled = |kind: HitKind, title: String, rest: &str| Self { kind, text: format!("{title}\n{rest}"), title };
        Some(match record.kind.as_str() {
            Conversation::KIND if record.parent != TEMPORARY => {
                titled(HitKind::Conversation, record.read::<Conversation>()?.title, "")
            }
            Entry::KIND => match record.read::<Entry>()? {
                Entry::Message(message) if message.state == RunState::Running => return None,
                Entry::Message(message) => {
                    Self { kind: HitKind::Message, title: String::new(), text: message.standing().text.clone() }
                }
                Entry::Run(run) => Self { kind: HitKind::Run, title: String::new(), text: text_of_run(&run) },
            },
            Capture::KIND => {
                let capture = record.read::<Capture>()?;
                titled(HitKind::Capture, capture.summary.title, &capture.text)
            }
            Memory::KIND => titled(HitKind::Memory, record.read::<Memory>()?.statement, ""),
            SavedPrompt::KIND => {
                let prompt = record.read::<SavedPrompt>()?;
                titled(HitKind::Prompt, prompt.name, &prompt.text)
            }
            Agent::KIND => {
                let agent = record.read::<Agent>()?;
                titled(HitKind::Agent, agent.name, &agent.prompt)
            }
            Routine::KIND => {
                let routine = record.read::<Routine>()?;
                let mut lines = vec![routine.command, routine.start];
                for step in routine.steps {
                    lines.extend(step.target.map(|target| target.name).into_iter().chain([step.value]));
                }
                titled(HitKind::Routine, routine.name, &lines.join("\n"))
            }
            Workflow::KIND => {
                let workflow = record.read::<Workflow>()?;
                let mut lines = vec![workflow.command];
                for step in workflow.steps {
                    lines.extend([step.name, step.text].into_iter().chain(step.values.into_values()));
                }
                titled(HitKind::Workflow, workflow.name, &lines.join("\n"))
            }
            PageScript::KIND => {
                let script = record.read::<PageScript>()?;
                titled(HitKind::Script, script.name, &format!("{}\n{}", script.description, script.code))
            }
            StoredWorkspace::KIND => titled(HitKind::Workspace, record.read::<StoredWorkspace>()?.name, ""),
            _ => return None,
        })
    }
}

fn text_of_run(run: &RunView) -> String {
    if run.state == RunState::Running {
        return run.task.clone();
    }
    let cells = run.table.iter().flat_map(|table| table.columns.iter().chain(table.rows.iter().flatten()));
    let steps = run.steps.iter().flat_map(|step| [&step.summary.target, &step.summary.value]);
    let texts = [&run.task, &run.answer].into_iter().chain(cells).chain(&run.selection).chain(&run.plan).chain(steps);
    texts.map(String::as_str).collect::<Vec<_>>().join("\n")
}

pub(crate) fn words_of(record: &Record) -> Vec<String> {
    let Some(Searchable { kind, text, .. }) = Searchable::of(record) else { return Vec::new() };
    let mut found: BTreeSet<String> = BTreeSet::new();
    for line in text.lines() {
        words::each(&words::fold(line), |word| {
            let word = shortened(word);
            if found.len() < MAX_WORDS && !found.contains(word) {
                found.insert(word.to_owned());
            }
        });
        if found.len() == MAX_WORDS {
            break;
        }
    }
    if kind == HitKind::Conversation {
        let marked: Vec<String> = found.iter().map(|word| format!("{TITLE_MARK}{word}")).collect();
        found.extend(marked);
    }
    found.into_iter().collect()
}

pub(super) fn shortened(word: &str) -> &str {
    word.char_indices().nth(MAX_WORD_CHARS).map_or(word, |(end, _)| &word[..end])
}
