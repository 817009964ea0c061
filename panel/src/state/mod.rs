//! What the panel shows, folded from the worker's events. It knows nothing of the DOM.

#[cfg(test)]
mod tests;

use crate::entry::{Content, Entry};
use leptos::prelude::Update;
use protocol::{
    BatchCard, CapturePage, CaptureSummary, CommandError, CommandId, ConversationId, ConversationInfo, Event,
    HostEvent, LibraryEvent, Mark, Message, RoutineEvent, RunId, RunView, ScriptEvent, SiteEvent, Status,
    WorkflowEvent,
};
use std::sync::Arc;

#[derive(Default)]
pub struct State {
    /// `None` until the worker has answered.
    pub status: Option<Status>,
    pub conversation: Option<ConversationId>,
    pub info: ConversationInfo,
    /// The runs and messages that have been loaded, from the oldest to the newest.
    pub entries: Vec<Entry>,
    /// Where to ask for more, if there are earlier entries.
    pub earlier: Option<Mark>,
    /// What is attached to the next question.
    pub captures: Vec<CaptureSummary>,
    pub page_view: Option<String>,
    /// The entry that last ran. After a retry, it need not be the newest.
    worked: Option<RunId>,
    entries_made: u32,
}

/// What an event asks of the panel beyond its state.
#[derive(Debug, PartialEq)]
pub enum Reaction {
    Accepted(CommandId),
    Refused(CommandError, Option<CommandId>),
    Fill(String),
    Compose(Option<String>),
    Asking,
    Submit,
    /// Entries were put in above those shown.
    Prepended,
    Capture(Box<CapturePage>),
    Library(Box<LibraryEvent>),
    Host(HostEvent),
    Sites(SiteEvent),
    Routines(Box<RoutineEvent>),
    Workflows(WorkflowEvent),
    Scripts(ScriptEvent),
}

impl State {
    pub fn apply(&mut self, event: Event) -> Option<Reaction> {
        match event {
            Event::Sites(event) => return Some(Reaction::Sites(event)),
            Event::Routines(RoutineEvent::Row { batch, index, row }) => {
                let mut card = BatchCard::clone(self.entry(&batch)?.content.batch()?);
                *card.batch.rows.get_mut(index)? = row;
                self.put(Content::Batch(card.into()));
            }
            Event::Routines(event) => return Some(Reaction::Routines(Box::new(event))),
            Event::Workflows(event) => return Some(Reaction::Workflows(event)),
            Event::Scripts(event) => return Some(Reaction::Scripts(event)),
            Event::Host(event) => return Some(Reaction::Host(event)),
            Event::Status(status) => self.status = Some(status),
            Event::Conversation { id, runs, messages, earlier } => {
                self.show(id, contents(runs, messages), earlier);
            }
            Event::Earlier { conversation, runs, messages, earlier } => {
                return self.prepend(&conversation, contents(runs, messages), earlier);
            }
            Event::Info(info) => self.info = info,
            Event::Run(view) => self.put(Content::Run(view.into())),
            Event::Message(message) => self.put(Content::from(*message)),
            Event::Removed { entries } => self.entries.retain(|entry| !entries.contains(entry.content.id())),
            Event::PartialAnswer { run, text } => self.stream(&run, text),
            Event::Retrying { run, at, because } => {
                let entry = self.entry(&run).filter(|entry| entry.content.is_running())?;
                entry.extra.update(|extra| extra.retry = Some((at, because)));
            }
            Event::Ledger { run, entries } => {
                self.entry(&run)?.extra.update(|extra| extra.ledger = Some(Arc::new(entries)));
            }
            Event::Context { captures } => self.captures = captures,
            Event::View { text } => self.page_view = Some(text),
            Event::Library(event) => return Some(Reaction::Library(Box::new(event))),
            Event::Capture(page) => return Some(Reaction::Capture(page)),
            Event::Asking => return Some(Reaction::Asking),
            Event::Submit => return Some(Reaction::Submit),
            Event::Draft { text } => return Some(Reaction::Fill(text)),
            Event::Compose { selection } => return Some(Reaction::Compose(selection)),
            Event::Accepted { command_id } => return Some(Reaction::Accepted(command_id)),
            Event::Refused { kind, detail, command_id } => {
                return Some(Reaction::Refused(CommandError { kind, detail }, command_id));
            }
        }
        None
    }

    /// Takes the text so far. It changes the entry's own signal and no more, so nothing else is notified of a chunk.
    pub fn stream(&self, id: &RunId, text: String) {
        if let Some(entry) = self.entry(id).filter(|entry| entry.content.is_running()) {
            entry.extra.update(|extra| {
                extra.partial_answer = text;
                extra.retry = None;
            });
        }
    }

    pub fn entry(&self, id: &RunId) -> Option<&Entry> {
        self.entries.get(self.position(id)?)
    }

    pub fn last_run(&self) -> Option<&RunView> {
        self.entries.iter().rev().find_map(|entry| entry.content.run()).map(Arc::as_ref)
    }

    /// The run or answer that last worked, or else the newest entry.
    pub fn latest(&self) -> Option<&Content> {
        self.worked.as_ref().and_then(|id| self.entry(id)).or(self.entries.last()).map(|entry| &entry.content)
    }

    pub fn running(&self) -> Option<&RunId> {
        self.entries.iter().rfind(|entry| entry.content.is_running()).map(|entry| entry.content.id())
    }

    pub fn has_work(&self) -> bool {
        self.running().is_some()
    }

    pub fn has_content(&self) -> bool {
        !self.entries.is_empty() || self.page_view.is_some()
    }

    /// Searches from the end, where nearly every change is.
    fn position(&self, id: &RunId) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.content.id() == id)
    }

    /// The same conversation comes again after each reconnection, which must not close what the user has opened
    /// or drop the earlier entries that they have scrolled to.
    fn show(&mut self, id: Option<ConversationId>, contents: Vec<Content>, earlier: Option<Mark>) {
        if self.conversation != id {
            self.conversation = id;
            self.page_view = None;
            self.worked = None;
            self.entries.clear();
        }
        let oldest = contents.iter().min_by_key(|content| content.order());
        let kept = oldest.filter(|_| earlier.is_some()).and_then(|content| self.position(content.id())).unwrap_or(0);
        if kept == 0 {
            self.earlier = earlier;
        }
        let mut known = self.entries.split_off(kept);
        for content in contents {
            match known.iter().position(|entry| entry.content.id() == content.id()) {
                Some(index) => {
                    let mut entry = known.swap_remove(index);
                    entry.replace(content);
                    self.insert(entry);
                }
                None => self.add(content),
            }
        }
    }

    fn prepend(&mut self, id: &ConversationId, mut contents: Vec<Content>, earlier: Option<Mark>) -> Option<Reaction> {
        let count = contents.len();
        contents.retain(|content| self.position(content.id()).is_none());
        let is_repeat = contents.is_empty() && count > 0;
        if self.conversation.as_ref() != Some(id) || is_repeat {
            return None;
        }
        self.earlier = earlier;
        contents.into_iter().for_each(|content| self.add(content));
        Some(Reaction::Prepended)
    }

    fn put(&mut self, content: Content) {
        if content.is_running() {
            self.worked = Some(content.id().clone());
        }
        if let Some(index) = self.position(content.id()) {
            return self.entries[index].replace(content);
        }
        // A change to an entry that has not been loaded would otherwise show it with a gap below.
        if self.earlier.is_some() && self.entries.first().is_some_and(|first| content.order() < first.content.order()) {
            return;
        }
        self.conversation = Some(content.conversation().clone());
        self.page_view = None;
        self.add(content);
    }

    fn add(&mut self, content: Content) {
        self.entries_made += 1;
        self.insert(Entry::new(self.entries_made, content));
    }

    fn insert(&mut self, entry: Entry) {
        let index = self.entries.partition_point(|other| other.content.order() <= entry.content.order());
        self.entries.insert(index, entry);
    }
}

fn contents(runs: Vec<RunView>, messages: Vec<Message>) -> Vec<Content> {
    let runs = runs.into_iter().map(Arc::new).map(Content::Run);
    runs.chain(messages.into_iter().map(Content::from)).collect()
}
