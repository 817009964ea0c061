//! Routines, workflows and page scripts as records. What makes one fit to run is checked by whoever runs it.

use crate::error::required;
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::library::Envelope;
use crate::prompts::RESERVED_NAMES;
use crate::{Body, Error, Library, Record, Store, StoreError};
use protocol::{ErrorCode, HitKind, MAX_NAME_CHARS, Millis, PageScript, Routine, Sources, Workflow};
use serde_json::Value;
use text::words::fold;

/// Something that acts for the user, and so has a switch. It has no parts for sync to merge, since a mix of two
/// versions would be one that nobody has read.
pub trait Automation: Body {
    fn id(&self) -> &str;
    fn with_id(self, id: String) -> Self;
    fn name(&self) -> &str;

    /// What follows the `/`, or nothing.
    fn command(&self) -> &str {
        ""
    }

    /// The labels of the page text in it.
    fn sources(&self) -> Sources {
        Sources::default()
    }
}

impl Rules for Routine {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, _: &Record) -> bool {
        required(&self.name, MAX_NAME_CHARS).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        let mut lines = vec![self.command, self.start];
        for step in self.steps {
            lines.extend(step.target.map(|target| target.name).into_iter().chain([step.value]));
        }
        Some(Searchable::titled(HitKind::Routine, self.name, &lines.join("\n")))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["start", "parameters", "steps"], marked: "name" })
    }
}

impl Automation for Routine {
    fn id(&self) -> &str {
        &self.id
    }

    fn with_id(self, id: String) -> Self {
        Self { id, ..self }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn command(&self) -> &str {
        &self.command
    }

    fn sources(&self) -> Sources {
        self.sources.clone()
    }
}

impl Rules for Workflow {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, _: &Record) -> bool {
        required(&self.name, MAX_NAME_CHARS).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        let mut lines = vec![self.command];
        for step in self.steps {
            lines.extend([step.name, step.text].into_iter().chain(step.values.into_values()));
        }
        Some(Searchable::titled(HitKind::Workflow, self.name, &lines.join("\n")))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["start", "parameters", "steps"], marked: "name" })
    }
}

impl Automation for Workflow {
    fn id(&self) -> &str {
        &self.id
    }

    fn with_id(self, id: String) -> Self {
        Self { id, ..self }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn command(&self) -> &str {
        &self.command
    }
}

impl Rules for PageScript {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, _: &Record) -> bool {
        required(&self.name, MAX_NAME_CHARS).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Script, self.name, &format!("{}\n{}", self.description, self.code)))
    }

    fn writing(_: &Value) -> Option<Writing> {
        Some(Writing { fields: &["code"], marked: "name" })
    }
}

impl Automation for PageScript {
    fn id(&self) -> &str {
        &self.id
    }

    fn with_id(self, id: String) -> Self {
        Self { id, ..self }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn sources(&self) -> Sources {
        self.sources.clone()
    }
}

impl<S: Store> Library<S> {
    /// By name.
    pub async fn automations<T: Automation>(&self) -> Result<Vec<T>, StoreError> {
        let read = |record: Record| record.read::<T>().map(|automation| automation.with_id(record.id));
        let mut all: Vec<T> = self.all::<T>(None).await?.into_iter().filter_map(read).collect();
        all.sort_by_cached_key(|automation| fold(automation.name()));
        Ok(all)
    }

    pub async fn automation<T: Automation>(&self, id: &str) -> Result<Option<T>, StoreError> {
        Ok(self.read::<T>(id).await?.map(|automation| automation.with_id(id.to_owned())))
    }

    /// A new one needs its id. One that is not new has to exist. It cannot take a `/` command that is in use.
    pub async fn save_automation<T: Automation>(&self, automation: &T, is_new: bool, now: Millis) -> Result<(), Error> {
        required(automation.name(), MAX_NAME_CHARS)?;
        let _turn = self.turn.lock().await;
        let (held, old) = self.load::<T>(automation.id()).await?.unzip();
        if automation.id().is_empty() || (!is_new && held.is_none()) {
            return Err(ErrorCode::NotFound.into());
        }
        // An import can add a second automation with the same command. Both may keep it.
        let command = automation.command();
        if !command.is_empty() && old.is_none_or(|old| old.command() != command) && self.is_taken(command).await? {
            return Err(Error::Refused(ErrorCode::NameTaken, format!("/{command}")));
        }
        let mut sources = automation.sources();
        held.iter().for_each(|held| sources.absorb(&held.sources));
        // A tombstone, or a record of another kind, is not what `load` gives.
        let [held] = self.held([automation.id()]).await?;
        let envelope = Envelope { id: automation.id(), parent: "", at: now, sources };
        let record = self.revise(held, envelope, automation)?.ok_or(ErrorCode::NotFound)?;
        Ok(self.write(vec![record]).await?)
    }

    pub async fn delete_automation<T: Automation>(&self, id: &str) -> Result<(), Error> {
        self.delete_item::<T>(id).await
    }

    async fn is_taken(&self, command: &str) -> Result<bool, StoreError> {
        Ok(RESERVED_NAMES.contains(&command)
            || self.prompts().await?.iter().any(|prompt| prompt.name == command)
            || self.automations::<Routine>().await?.iter().any(|routine| routine.command == command)
            || self.automations::<Workflow>().await?.iter().any(|workflow| workflow.command == command))
    }
}

/// What comes from a file does nothing until the user has looked at it, whichever release wrote it.
pub(crate) fn switch_off(record: &mut Record) {
    if [Routine::KIND, Workflow::KIND, PageScript::KIND].contains(&record.kind.as_str())
        && let Some(Value::Object(body)) = &mut record.body
    {
        body.insert("enabled".to_owned(), Value::Bool(false));
    }
}
