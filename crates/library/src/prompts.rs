//! Saved prompts and agents.

use crate::error::{one_line, optional, required};
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::{Error, Library, Record, Store, StoreError};
use protocol::{
    Agent, Choice, DEFAULT_PROMPT, ErrorCode, HitKind, MAX_NAME_CHARS, MAX_PROMPT_CHARS, Millis, Reading, SavedPrompt,
};
use serde_json::Value;
use text::words::fold;

/// The composer's own commands.
pub(crate) const RESERVED_NAMES: [&str; 10] =
    ["ask", "do", "view", "council", "new", "models", "routines", "workflows", "script", "scripts"];
/// A built-in prompt's id is this and its name. It is never stored, so a later release can reword it.
pub(crate) const BUILT_IN_ID: &str = "built-in:";
const BUILT_IN: [(&str, Reading, &str); 6] = [
    (
        DEFAULT_PROMPT,
        Reading::Passages,
        "Answer directly and briefly, in the language of the question. If you do not know, say so.",
    ),
    (
        "summarize",
        Reading::Whole,
        "Summarize the text. Give its main point in one sentence, then the most important details, in its own order.",
    ),
    (
        "explain",
        Reading::Passages,
        "Explain the text in plain words for someone new to the subject. Define its terms, and give an example where \
         one helps.",
    ),
    (
        "translate",
        Reading::EachPart,
        "Translate the text into the language that the user names, or into English if they name none. Keep its \
         meaning, tone and layout. Reply with the translation only.",
    ),
    (
        "key-points",
        Reading::Whole,
        "List the key points of the text as at most seven short bullets. Keep its names, numbers and dates exact.",
    ),
    (
        "proofread",
        Reading::EachPart,
        "Correct the spelling, grammar and punctuation of the text. Keep its language, meaning and voice. Reply with \
         the corrected text only.",
    ),
];

impl Rules for SavedPrompt {
    const PARTS: &[Part] = &[&["name"], &["text"], &["reading"]];

    fn is_valid(&self, _: &Record) -> bool {
        checked_prompt(self.clone()).is_ok_and(|checked| checked.name == self.name)
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Prompt, self.name, &self.text))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["text"], marked: "name" })
    }
}

impl Rules for Agent {
    const PARTS: &[Part] = &[&["name"], &["prompt"], &["model"], &["workflow"]];

    fn is_valid(&self, _: &Record) -> bool {
        checked_agent(self.clone()).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Agent, self.name, &self.prompt))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["prompt"], marked: "name" })
    }
}

impl<S: Store> Library<S> {
    /// The user's prompts and the built-in ones that they do not shadow, by name.
    pub(crate) async fn prompts(&self) -> Result<Vec<SavedPrompt>, StoreError> {
        let own = |record: Record| {
            record.read::<SavedPrompt>().map(|prompt| SavedPrompt { id: record.id, built_in: false, ..prompt })
        };
        let mut prompts: Vec<_> = self.all::<SavedPrompt>(None).await?.into_iter().filter_map(own).collect();
        for (name, reading, text) in BUILT_IN {
            if prompts.iter().all(|prompt| prompt.name != name) {
                let id = format!("{BUILT_IN_ID}{name}");
                prompts.push(SavedPrompt { id, name: name.to_owned(), text: text.to_owned(), reading, built_in: true });
            }
        }
        prompts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(prompts)
    }

    /// Gives the prompt's id. Saving a built-in prompt makes the user's own version of it.
    pub(crate) async fn save_prompt(&self, prompt: SavedPrompt, new_id: &str, now: Millis) -> Result<String, Error> {
        let mut prompt = checked_prompt(prompt)?;
        let is_new = prompt.id.is_empty() || prompt.id.starts_with(BUILT_IN_ID);
        if is_new {
            prompt.id = new_id.to_owned();
        }
        let _turn = self.turn.lock().await;
        let namesakes = self.prompts().await?.into_iter().filter(|other| !other.built_in && other.name == prompt.name);
        check_name(namesakes.map(|other| other.id).collect(), &prompt.id, &prompt.name)?;
        self.save_item(&prompt.id, is_new, &prompt, now).await?;
        Ok(prompt.id)
    }

    pub(crate) async fn delete_prompt(&self, id: &str) -> Result<(), Error> {
        if id.starts_with(BUILT_IN_ID) {
            return Err(ErrorCode::BuiltIn.into());
        }
        self.delete_item::<SavedPrompt>(id).await
    }

    /// By name.
    pub(crate) async fn agents(&self) -> Result<Vec<Agent>, StoreError> {
        let agent = |record: Record| record.read::<Agent>().map(|agent| Agent { id: record.id, ..agent });
        let mut agents: Vec<_> = self.all::<Agent>(None).await?.into_iter().filter_map(agent).collect();
        agents.sort_by_cached_key(|agent| fold(&agent.name));
        Ok(agents)
    }

    /// Gives the agent's id.
    pub(crate) async fn save_agent(&self, agent: Agent, new_id: &str, now: Millis) -> Result<String, Error> {
        let mut agent = checked_agent(agent)?;
        let is_new = agent.id.is_empty();
        if is_new {
            agent.id = new_id.to_owned();
        }
        let _turn = self.turn.lock().await;
        let namesakes = self.agents().await?.into_iter().filter(|other| fold(&other.name) == fold(&agent.name));
        check_name(namesakes.map(|other| other.id).collect(), &agent.id, &agent.name)?;
        self.save_item(&agent.id, is_new, &agent, now).await?;
        Ok(agent.id)
    }
}

/// An import can bring a second record of one name. Each may keep it, and no third may take it.
fn check_name(namesakes: Vec<String>, id: &str, name: &str) -> Result<(), Error> {
    if namesakes.is_empty() || namesakes.iter().any(|other| other == id) {
        return Ok(());
    }
    Err(Error::Refused(ErrorCode::NameTaken, name.to_owned()))
}

pub(crate) fn checked_prompt(prompt: SavedPrompt) -> Result<SavedPrompt, Error> {
    let name = one_line(prompt.name.trim().trim_start_matches('/')).to_lowercase().replace(' ', "-");
    let name = required(&name, MAX_NAME_CHARS)?;
    if !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) {
        return Err(Error::Refused(ErrorCode::BadText, "A name may have only letters, digits, - and _.".to_owned()));
    }
    if RESERVED_NAMES.contains(&name.as_str()) {
        return Err(Error::Refused(ErrorCode::NameTaken, name));
    }
    Ok(SavedPrompt { name, text: required(&prompt.text, MAX_PROMPT_CHARS)?, built_in: false, ..prompt })
}

pub(crate) fn checked_agent(agent: Agent) -> Result<Agent, Error> {
    optional(&agent.model.to_string(), MAX_NAME_CHARS)?;
    if matches!(agent.model, Choice::Agent(_)) {
        return Err(Error::Refused(ErrorCode::BadCommand, "An agent's model cannot be another agent.".to_owned()));
    }
    Ok(Agent {
        name: required(&one_line(&agent.name), MAX_NAME_CHARS)?,
        prompt: optional(&agent.prompt, MAX_PROMPT_CHARS)?,
        ..agent
    })
}
