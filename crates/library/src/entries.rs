//! What a conversation holds: runs and messages, their ledgers, and captures.

use crate::conversations::{TEMPORARY, title_of};
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::library::Envelope;
use crate::{Body, Conversation, Library, Record, Store, StoreError};
use protocol::{
    Capture, CaptureId, ConversationId, Domain, HitKind, Mark, MentionKind, Message, Millis, RunId, RunState, RunView,
    Sources,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One entry of a conversation. Each is a record of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "both kinds are common, and only a page of them is held at once")]
pub enum Entry {
    Run(RunView),
    Message(Message),
}

impl Rules for Entry {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, record: &Record) -> bool {
        self.mark() == record.mark() && self.conversation().0 == record.parent
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        let (kind, text) = match self {
            Self::Message(message) if message.state() == RunState::Running => return None,
            Self::Message(message) => (HitKind::Message, message.text().to_owned()),
            Self::Run(run) => (HitKind::Run, text_of_run(&run)),
        };
        Some(Searchable { kind, title: String::new(), text })
    }

    fn writing(body: &Value) -> Option<Writing> {
        (body["type"] == "message" && body["role"] == "user").then_some(Writing { fields: &["text"], marked: "text" })
    }

    fn is_newer(body: &Value) -> bool {
        body["type"].as_str().is_some_and(|name| !["run", "message"].contains(&name))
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

impl Entry {
    pub fn id(&self) -> &RunId {
        match self {
            Self::Run(run) => &run.id,
            Self::Message(message) => message.id(),
        }
    }

    /// Entries of the same millisecond are in the order of their ids, so an answer must be later than its question.
    pub fn mark(&self) -> Mark {
        let at = match self {
            Self::Run(run) => run.started_at,
            Self::Message(message) => message.at(),
        };
        Mark { at, id: self.id().0.clone() }
    }

    pub fn conversation(&self) -> &ConversationId {
        match self {
            Self::Run(run) => &run.conversation,
            Self::Message(message) => message.conversation(),
        }
    }

    pub fn state(&self) -> RunState {
        match self {
            Self::Run(run) => run.state,
            Self::Message(message) => message.state(),
        }
    }

    /// The captures that it was asked with or cites.
    pub(crate) fn captures(&self) -> Vec<CaptureId> {
        let Self::Message(message) = self else { return Vec::new() };
        let cited = message.answer().into_iter().flat_map(|answer| &answer.citations).map(|citation| &citation.capture);
        message.context().iter().map(|capture| &capture.id).chain(cited).cloned().collect()
    }

    fn sources(&self) -> &Sources {
        match self {
            Self::Run(run) => &run.sources,
            Self::Message(message) => message.sources(),
        }
    }
}

impl Rules for Capture {
    const PARTS: &[Part] = &[];

    fn is_valid(&self, record: &Record) -> bool {
        self.summary.id.0 == record.id
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Capture, self.summary.title, &self.text))
    }

    fn writing(_: &Value) -> Option<Writing> {
        None
    }
}

impl<S: Store> Library<S> {
    /// The latest entries before a mark, oldest first, and a cursor if there are earlier ones.
    pub async fn entries(
        &self,
        conversation: &ConversationId,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<(Vec<Entry>, Option<Mark>), StoreError> {
        let parent = Some(conversation.0.as_str());
        let mut records = self.store.page(Entry::KIND, parent, before, limit.saturating_add(1)).await?;
        let has_earlier = records.len() > limit;
        records.truncate(limit);
        let earlier = records.last().filter(|_| has_earlier).map(Record::mark);
        Ok((records.iter().rev().filter_map(Record::read).collect(), earlier))
    }

    pub async fn entry(&self, id: &RunId) -> Result<Option<Entry>, StoreError> {
        self.read(&id.0).await
    }

    /// Saves the run, and makes its conversation if there is none. Does nothing if either was deleted.
    pub async fn save_run(&self, run: &RunView, now: Millis) -> Result<(), StoreError> {
        self.save_entry(Entry::Run(run.clone()), now).await
    }

    /// As [`Self::save_run`].
    pub async fn save_message(&self, message: &Message, now: Millis) -> Result<(), StoreError> {
        self.save_entry(Entry::Message(message.clone()), now).await
    }

    pub async fn capture(&self, id: &CaptureId) -> Result<Option<Capture>, StoreError> {
        self.read(&id.0).await
    }

    /// Does nothing if the conversation or the capture was deleted.
    pub async fn save_capture(&self, conversation: &ConversationId, capture: &Capture) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let (id, parent) = (capture.summary.id.0.as_str(), conversation.0.as_str());
        let [owner, held] = self.held([parent, id]).await?;
        match &owner {
            Some(owner) if owner.is_newer() => return Err(StoreError::Newer),
            Some(owner) if !owner.is_live() => return Ok(()),
            _ => {}
        }
        let envelope = Envelope { id, parent, at: capture.summary.at, sources: capture.sources.clone() };
        let is_searchable = owner.is_none_or(|owner| owner.parent != TEMPORARY);
        self.write_with(Vec::from_iter(self.revise(held, envelope, capture)?), is_searchable).await
    }

    /// A conversation's live entries and captures.
    pub(crate) async fn contents(&self, conversation: &str) -> Result<Vec<Record>, StoreError> {
        let mut records = self.store.list(Entry::KIND, conversation).await?;
        records.extend(self.store.list(Capture::KIND, conversation).await?);
        records.retain(Record::is_live);
        Ok(records)
    }

    /// The labels of the titles that an entry's mentions quote, as those conversations have them now.
    async fn quoted_sources(&self, entry: &Entry) -> Result<Sources, StoreError> {
        let mut sources = Sources::default();
        let Entry::Message(Message::Question(question)) = entry else { return Ok(sources) };
        for mention in &question.mentions {
            if mention.kind == MentionKind::Conversation
                && let [Some(mentioned)] = self.held([mention.id.as_str()]).await?
            {
                sources.absorb(&mentioned.sources);
            }
        }
        Ok(sources)
    }

    async fn save_entry(&self, entry: Entry, now: Millis) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let (mark, parent) = (entry.mark(), entry.conversation().0.as_str());
        let [owner, held] = self.held([parent, mark.id.as_str()]).await?;
        if [&owner, &held].into_iter().flatten().any(Record::is_newer) {
            return Err(StoreError::Newer);
        }
        if !owner.iter().chain(&held).all(Record::is_live) {
            return Ok(());
        }

        let mut conversation: Conversation = owner.as_ref().and_then(Record::read).unwrap_or_default();
        match &entry {
            // A task may later have a password masked, which must then leave the title too.
            Entry::Run(run) if !conversation.is_named => {
                let earlier = self.store.page(Entry::KIND, Some(parent), Some(&mark), 1).await?;
                conversation.title = if earlier.is_empty() { title_of(&run.task) } else { conversation.title };
            }
            Entry::Message(Message::Question(question)) if owner.is_none() => {
                conversation.title = title_of(&question.text);
            }
            _ => {}
        }
        if let (Entry::Message(new), Some(Entry::Message(old))) =
            (&entry, held.as_ref().and_then(Record::read::<Entry>))
            && new.text() != old.text()
        {
            conversation.forget(&mark);
        }
        let latest = self.store.page(Entry::KIND, Some(parent), None, 1).await?;
        if latest.iter().all(|latest| latest.id == mark.id || latest.mark() < mark) {
            conversation.last_state = entry.state();
        }

        let (workspace, sources) = match &owner {
            Some(owner) => (owner.parent.clone(), owner.sources.clone()),
            None => (Domain::Assistant.general().0, Sources::default()),
        };
        let owner = self.revise(owner, Envelope { id: parent, parent: &workspace, at: now, sources }, &conversation)?;
        // A quoted title stays here when its own conversation is deleted or renamed elsewhere, so its labels must too.
        let mut sources = self.quoted_sources(&entry).await?;
        sources.absorb(entry.sources());
        if let (Entry::Message(Message::Question(question)), Some(held)) = (&entry, &held)
            && !question.mentions.is_empty()
        {
            sources.absorb(&held.sources);
        }
        let envelope = Envelope { id: &mark.id, parent, at: mark.at, sources };
        let record = self.revise(held, envelope, &entry)?;
        self.write_with(owner.into_iter().chain(record).collect(), workspace != TEMPORARY).await
    }
}
