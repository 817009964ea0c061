//! Keeps a view in step with the library, the settings and the relay.

use super::View;
use crate::chat::relay::NANO;
use crate::chat::session::UserSession;
use library::{ENTRY_PAGE, Entry, Error};
use protocol::relay::Offer;
use protocol::{
    ConversationId, ConversationInfo, ErrorCode, Event, LibraryEvent, Mark, Message, RunId, RunState, RunView,
    SiteEvent, SiteStatus, WorkflowEvent,
};
use serde::Serialize;
use serde_json::json;

impl View {
    /// Sends all that a new panel needs, whatever was sent before.
    pub(super) async fn welcome(&self, session: &UserSession) -> Result<(), Error> {
        self.window.borrow_mut().told.clear();
        self.tell_models(session).await?;
        self.tell_context();
        self.open(session, self.conversation(), None).await?;
        self.tell_overview(session).await
    }

    pub(super) async fn refresh(&self, session: &UserSession) -> Result<(), Error> {
        self.tell_settings(session).await?;
        self.tell_overview(session).await?;
        self.refresh_entries(session).await?;
        self.tell_info(session).await?;
        self.send(&Event::Library(LibraryEvent::Changed));
        Ok(())
    }

    /// Makes `conversation` the window's, and sends its latest entries, as far back as `entry`.
    pub(super) async fn open(
        &self,
        session: &UserSession,
        conversation: Option<ConversationId>,
        entry: Option<&RunId>,
    ) -> Result<(), Error> {
        let (mut entries, mut earlier) = (Vec::new(), None);
        if let Some(id) = &conversation {
            if session.library.conversation(id).await?.is_none() {
                self.show(None, Vec::new(), None);
                self.tell_info(session).await?;
                return Err(ErrorCode::NotFound.into());
            }
            (entries, earlier) = session.library.entries_back_to(id, entry).await?;
            entries = with_live(session, id, entries);
        }
        self.show(conversation, entries, earlier);
        self.tell_info(session).await
    }

    pub(super) async fn show_earlier(&self, session: &UserSession, before: &Mark) -> Result<(), Error> {
        let conversation = self.conversation().ok_or(ErrorCode::NotFound)?;
        let (entries, earlier) = session.library.entries(&conversation, Some(before), ENTRY_PAGE).await?;
        let (runs, messages) = self.take_in(entries.into_iter().map(at_rest).collect());
        let mut window = self.window.borrow_mut();
        window.earlier = window.earlier.take().min(earlier.clone());
        self.send(&Event::Earlier { conversation, runs, messages, earlier });
        Ok(())
    }

    pub(super) async fn tell_models(&self, session: &UserSession) -> Result<(), Error> {
        let site = |Offer { id, name, host, state }| SiteStatus {
            id: id.trim_start_matches("browser:").to_owned(),
            name,
            host,
            state,
            ..SiteStatus::default()
        };
        let list = session.models.relay.models().into_iter().filter(|offer| offer.id != NANO).map(site).collect();
        self.tell("status", Event::Status(session.models.status()));
        self.tell("sites", Event::Sites(SiteEvent::Sites { list }));
        self.tell_settings(session).await
    }

    pub(super) async fn tell_overview(&self, session: &UserSession) -> Result<(), Error> {
        let mut overview = session.library.overview().await?;
        overview.prompts.retain(|prompt| !prompt.built_in || session.app.options.allows_built_in(&prompt.name));
        self.tell("shelves", Event::Library(LibraryEvent::Overview(overview)));
        self.tell(
            "workflows",
            Event::Workflows(WorkflowEvent::Workflows { list: session.library.automations().await? }),
        );
        Ok(())
    }

    pub(super) async fn tell_info(&self, session: &UserSession) -> Result<(), Error> {
        let held = match self.conversation() {
            Some(id) => session.library.info(&id).await?,
            None => None,
        };
        let place = self.window.borrow().place.clone();
        let info = match held {
            Some(info) => info,
            None => ConversationInfo { place: session.library.settle(&place).await?, ..ConversationInfo::default() },
        };
        self.tell("info", Event::Info(info));
        Ok(())
    }

    pub(super) fn tell_context(&self) {
        let captures = self.window.borrow().context.iter().map(|capture| capture.summary.clone()).collect();
        self.send(&Event::Context { captures });
    }

    pub(super) async fn tell_settings(&self, session: &UserSession) -> Result<(), Error> {
        let settings = session.settings().await?;
        self.tell("settings", json!({"type": "settings", "settings": settings}));
        Ok(())
    }

    /// Sends a message, unless it is the last that was sent on its topic.
    fn tell(&self, topic: &'static str, message: impl Serialize) {
        let message = json!(message);
        if self.window.borrow_mut().told.insert(topic, message.clone()).as_ref() != Some(&message) {
            self.outbox.send(&message);
        }
    }

    fn show(&self, id: Option<ConversationId>, entries: Vec<Entry>, earlier: Option<Mark>) {
        {
            let mut window = self.window.borrow_mut();
            (window.conversation, window.earlier) = (id.clone(), earlier.clone());
            window.shown.clear();
            window.told.remove("info");
        }
        let (runs, messages) = self.take_in(entries);
        self.send(&Event::Conversation { id, runs, messages, earlier });
    }

    /// Notes the entries as shown, and parts them by kind.
    fn take_in(&self, entries: Vec<Entry>) -> (Vec<RunView>, Vec<Message>) {
        let (mut runs, mut messages) = (Vec::new(), Vec::new());
        for entry in entries {
            self.window.borrow_mut().shown.insert(entry.id().clone(), entry.clone());
            match entry {
                Entry::Run(run) => runs.push(run),
                Entry::Message(message) => messages.push(message),
            }
        }
        (runs, messages)
    }

    async fn refresh_entries(&self, session: &UserSession) -> Result<(), Error> {
        let Some(id) = self.conversation() else { return Ok(()) };
        if session.library.conversation(&id).await?.is_none() {
            self.show(None, Vec::new(), None);
            return Ok(());
        }
        // A job that ends during the reading may leave it with an old record, and says so once more.
        let (start, before) = (self.window.borrow().earlier.clone(), session.changes.subscribe());
        let (mut entries, mut earlier) = session.library.entries(&id, None, ENTRY_PAGE).await?;
        while earlier.is_some() && earlier > start {
            let (more, mark) = session.library.entries(&id, earlier.as_ref(), ENTRY_PAGE).await?;
            (entries, earlier) = (more.into_iter().chain(entries).collect(), mark);
        }
        if before.has_changed().unwrap_or(false) {
            return Ok(());
        }
        entries.retain(|entry| Some(entry.mark()) >= start);
        let entries = with_live(session, &id, entries);
        let is_gone = |shown: &RunId, _: &mut Entry| entries.iter().all(|entry| entry.id() != shown);
        let gone: Vec<_> = self.window.borrow_mut().shown.extract_if(.., is_gone).map(|(id, _)| id).collect();
        if !gone.is_empty() {
            self.send(&Event::Removed { entries: gone });
        }
        entries.into_iter().for_each(|entry| self.show_entry(entry));
        Ok(())
    }
}

/// What is under way here is ahead of its record, or has none yet.
fn with_live(session: &UserSession, id: &ConversationId, stored: Vec<Entry>) -> Vec<Entry> {
    let live = session.job_in(id).map(|job| job.messages()).unwrap_or_default();
    let stored = stored.into_iter().filter(|entry| live.iter().all(|message| message.id != *entry.id()));
    let mut entries: Vec<_> = stored.map(at_rest).collect();
    entries.extend(live.into_iter().map(Entry::Message));
    entries.sort_by_key(Entry::mark);
    entries
}

/// What an extension has synced while it worked cannot be followed or stopped from here.
fn at_rest(entry: Entry) -> Entry {
    match entry {
        Entry::Run(run) if !run.state.is_over() => {
            Entry::Run(RunView { state: RunState::Paused, request: None, ..run })
        }
        Entry::Message(message) if message.state == RunState::Running => {
            Entry::Message(Message { state: RunState::Paused, progress: None, ..message })
        }
        entry => entry,
    }
}
