//! Which conversation a window shows, and keeping its clients in step with the library.

use crate::jobs::Job;
use crate::{App, Notice, Platform, Result};
use library::{ENTRY_PAGE, Entry, Record, Store};
use protocol::{
    AssistantMessage, CommandError, ConversationId, ConversationInfo, ErrorCode, Event, LedgerEntry, LibraryEvent,
    Mark, Message, Millis, RunId, RunState, RunView, UserMessage, WindowId,
};
use std::rc::Rc;

impl<P: Platform> App<P> {
    /// [`Self::show`], unless the conversation has been deleted.
    pub(crate) async fn open(
        self: &Rc<Self>,
        window: WindowId,
        conversation: Option<ConversationId>,
        entry: Option<&RunId>,
    ) -> Result<()> {
        if let Some(id) = &conversation
            && !self.library().await?.store().get(&[&id.0]).await?.iter().flatten().any(Record::is_live)
        {
            self.show(window, None, None).await?;
            return Err(ErrorCode::NotFound.into());
        }
        self.show(window, conversation, entry).await
    }

    /// Makes `conversation` the window's, and sends its latest entries, as far back as `entry`.
    pub async fn show(
        self: &Rc<Self>,
        window: WindowId,
        conversation: Option<ConversationId>,
        entry: Option<&RunId>,
    ) -> Result<()> {
        let left =
            self.clients.change(window, |state| std::mem::replace(&mut state.conversation, conversation.clone()));
        let (mut runs, mut messages, mut earlier) = (Vec::new(), Vec::new(), None);
        if let Some(id) = &conversation {
            let jobs = self.jobs.in_conversation(id);
            let (entries, mark) = self.library().await?.entries_back_to(id, entry).await?;
            self.note_oldest(window, &entries, left != conversation || entry.is_some());
            let is_on_page = |entry: &Entry| Some(entry.mark()) >= mark;
            ((runs, messages), earlier) = (self.as_shown(id, entries, jobs, is_on_page).await, mark);
        }
        self.clients.send_window(window, &Event::Conversation { id: conversation.clone(), runs, messages, earlier });
        self.send_info(window).await?;
        self.update_notifications();
        if left.is_some() && left != conversation {
            self.spawn(async |app| app.sweep().await);
        }
        Ok(())
    }

    /// A client keeps its earlier pages when it is sent the latest again, and then `replaces` is false.
    fn note_oldest(&self, window: WindowId, sent: &[Entry], replaces: bool) {
        self.clients.change(window, |state| {
            if replaces || state.oldest.is_none() {
                state.oldest = sent.first().map(|entry| entry.id().clone());
            }
        });
    }

    pub(crate) async fn earlier(&self, window: WindowId, before: &Mark) -> Result<Event> {
        let conversation = self.clients.conversation_in(window).ok_or(ErrorCode::NotFound)?;
        let jobs = self.jobs.in_conversation(&conversation);
        let (entries, earlier) = self.library().await?.entries(&conversation, Some(before), ENTRY_PAGE).await?;
        self.note_oldest(window, &entries, !entries.is_empty());
        let (runs, messages) = self.as_shown(&conversation, entries, jobs, |_| false).await;
        Ok(Event::Earlier { conversation, runs, messages, earlier })
    }

    /// A job is newer than its records, or has none yet. Anything else that looks unfinished was cut off, or belongs to
    /// another device. `jobs` are those from before the records were read, since one may have ended meanwhile.
    async fn as_shown(
        &self,
        id: &ConversationId,
        mut entries: Vec<Entry>,
        jobs: Vec<Rc<dyn Job>>,
        is_on_page: impl Fn(&Entry) -> bool,
    ) -> (Vec<RunView>, Vec<Message>) {
        let has_runs = entries.iter().any(|entry| matches!(entry, Entry::Run(_)));
        let saved = if has_runs { self.latest_run(id).await } else { None };
        for entry in &mut entries {
            match entry {
                Entry::Run(run) if let Some(saved) = saved.as_ref().filter(|saved| saved.id == run.id) => {
                    run.clone_from(saved)
                }
                Entry::Run(run) if run.state.is_over() => {}
                Entry::Run(run) if self.platform.browser().is_some() => run.state = RunState::Cancelled,
                Entry::Run(run) => (run.state, run.request) = (RunState::Paused, None),
                Entry::Message(message) => message.pause(),
            }
        }
        for live in jobs.iter().chain(&self.jobs.in_conversation(id)).flat_map(|job| job.entries()) {
            match entries.iter_mut().find(|entry| entry.id() == live.id()) {
                Some(entry) => *entry = live,
                None if is_on_page(&live) => entries.push(live),
                None => {}
            }
        }
        entries.sort_by_key(Entry::mark);
        let (mut runs, mut messages) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry {
                Entry::Run(run) => runs.push(run),
                Entry::Message(message) => messages.push(message),
            }
        }
        (runs, messages)
    }

    /// The message as it stands now.
    pub async fn message(&self, id: &RunId) -> Result<Message> {
        let stored = self.library().await?.entry(id).await?;
        match self.jobs.entry(id).or(stored) {
            Some(Entry::Message(message)) => Ok(message),
            _ => Err(ErrorCode::NotFound.into()),
        }
    }

    pub async fn question(&self, id: &RunId) -> Result<UserMessage> {
        match self.message(id).await? {
            Message::Question(question) => Ok(question),
            _ => Err(ErrorCode::NotFound.into()),
        }
    }

    pub async fn answer(&self, id: &RunId) -> Result<AssistantMessage> {
        self.message(id).await?.answer().cloned().ok_or(ErrorCode::NotFound.into())
    }

    pub(crate) fn publish(&self, message: impl Into<Message>) {
        let message = message.into();
        self.clients.send_watchers(&message.conversation().clone(), &Event::Message(Box::new(message)));
    }

    /// Where a job cannot outlive the process, what is running is recorded as paused, which it is after a crash.
    pub(crate) async fn save_message(&self, message: impl Into<Message>) -> Result<()> {
        let mut message = message.into();
        if !self.store.is_durable() {
            message.pause();
        }
        Ok(self.library().await?.save_message(&message, self.now()).await?)
    }

    /// `shown` if it still exists, or else a new conversation in the window's place.
    pub(crate) async fn conversation_for(
        &self,
        window: WindowId,
        shown: Option<ConversationId>,
        opening: &str,
    ) -> Result<ConversationId> {
        let library = self.library().await?;
        if let Some(id) = shown {
            if library.conversation(&id).await?.is_some() {
                return Ok(id);
            }
            if library.store().get(&[&id.0]).await?.iter().flatten().any(Record::is_newer) {
                return Err(ErrorCode::NewerRecord.into());
            }
        }
        let id = ConversationId(self.platform.random_id());
        let place = self.clients.state(window).unwrap_or_default().place;
        library.begin(&id, opening, &place, self.now()).await?;
        Ok(id)
    }

    /// Now, unless the clock has been set back since the conversation's last entry.
    pub(crate) async fn next_entry_time(&self, id: &ConversationId) -> Result<Millis> {
        Ok(self.library().await?.next_entry_time(id, self.now()).await?)
    }

    pub(crate) async fn send_info(&self, window: WindowId) -> Result<()> {
        let (library, state) = (self.library().await?, self.clients.state(window).unwrap_or_default());
        let info = match &state.conversation {
            Some(id) => library.info(id).await?,
            None => None,
        };
        let info = match info {
            Some(info) => info,
            None => ConversationInfo { place: library.settle(&state.place).await?, ..ConversationInfo::default() },
        };
        self.clients.send_window(window, &Event::Info(info));
        Ok(())
    }

    pub(crate) async fn announce_library_change(&self) {
        self.platform.notify(Notice::LibraryChanged);
        self.clients.send_all(&Event::Library(LibraryEvent::Changed));
        self.send_infos().await;
    }

    pub(crate) async fn send_infos(&self) {
        for (_, window) in self.clients.open() {
            self.log(self.send_info(window).await);
        }
    }

    /// All that left the device for an entry, the reading of its question's screenshots included.
    pub(crate) async fn ledger_of(&self, id: &RunId) -> Result<Vec<LedgerEntry>> {
        let (library, mut entries) = (self.library().await?, Vec::new());
        if let Some(question) = self.answer(id).await.ok().and_then(|answer| answer.question) {
            for summary in self.question(&question).await.map(|question| question.context).unwrap_or_default() {
                entries.extend(library.ledger(&RunId(summary.id.0)).await?);
            }
        }
        entries.extend(library.ledger(id).await?);
        // An empty ledger would say that nothing was sent.
        if entries.is_empty() && self.platform.browser().is_none() {
            let detail = "The server keeps no ledger. Look in the extension that asked, if one did.";
            return Err(CommandError::new(ErrorCode::BadCommand, detail));
        }
        Ok(entries)
    }

    /// An unfinished conversation that no window shows, as after a restart or when its window was closed.
    pub(crate) async fn orphaned_conversation(&self) -> Option<ConversationId> {
        let tabs = self.platform.browser()?.tabs().await.unwrap_or_default();
        let is_open = |window: &WindowId| tabs.iter().any(|tab| tab.window_id == *window);
        let mut unfinished = self.unfinished_conversations().await.into_iter();
        unfinished.find(|id| !self.clients.windows_showing(id).iter().any(is_open))
    }
}
