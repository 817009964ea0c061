//! Which conversation a window shows, and keeping its panels in step with the library.

use crate::commands::CommandError;
use crate::store::{library, store_error};
use crate::worker::{Worker, awake, log};
use base64::Engine;
use library::Import;
use library::{Entry, Record, Store};
use protocol::{
    ConversationId, ConversationInfo, ErrorCode, Event, LedgerEntry, LibraryCommand, LibraryEvent, Mark, Message,
    Millis, Place, RunId, RunState, RunView, UNDO_MS, WindowId,
};
use std::rc::Rc;

impl Worker {
    /// Makes `conversation` the window's, and sends its latest entries, as far back as `entry`.
    pub async fn show(
        self: &Rc<Self>,
        window: WindowId,
        conversation: Option<ConversationId>,
        entry: Option<&RunId>,
    ) -> Result<(), CommandError> {
        let left = self.panels.change(window, |state| std::mem::replace(&mut state.conversation, conversation.clone()));
        let (mut runs, mut messages, mut earlier) = (Vec::new(), Vec::new(), None);
        if let Some(id) = &conversation {
            let (entries, mark) = library().await?.entries_back_to(id, entry).await?;
            ((runs, messages), earlier) = (self.as_shown(id, entries).await, mark);
        }
        self.panels.tell_window(window, &Event::Conversation { id: conversation.clone(), runs, messages, earlier });
        self.tell_info(window).await?;
        self.update_notifications();
        if left.is_some() && left != conversation {
            self.spawn(async |worker| worker.sweep().await);
        }
        Ok(())
    }

    pub async fn begin_anew(self: &Rc<Self>, window: WindowId, place: Place) -> Result<(), CommandError> {
        self.panels.change(window, |state| state.place = place);
        self.show(window, None, None).await
    }

    pub async fn earlier(&self, window: WindowId, before: &Mark) -> Result<Event, CommandError> {
        let conversation = self.panels.state(window).and_then(|state| state.conversation).ok_or(ErrorCode::NotFound)?;
        let (entries, earlier) = library().await?.entries(&conversation, Some(before), library::ENTRY_PAGE).await?;
        let (runs, messages) = self.as_shown(&conversation, entries).await;
        Ok(Event::Earlier { conversation, runs, messages, earlier })
    }

    /// What is under way is ahead of its record. Anything else that looks unfinished was cut off before it began.
    async fn as_shown(&self, id: &ConversationId, entries: Vec<Entry>) -> (Vec<RunView>, Vec<Message>) {
        let has_runs = entries.iter().any(|entry| matches!(entry, Entry::Run(_)));
        let live = if has_runs { self.latest_view(id).await } else { None };
        let (mut runs, mut messages) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry {
                Entry::Run(run) => runs.push(match live.as_ref().filter(|live| live.id == run.id) {
                    Some(live) => live.clone(),
                    None if run.state.is_over() => run,
                    None => RunView { state: RunState::Cancelled, ..run },
                }),
                Entry::Message(card) if self.workflows.card(&card.id).is_some() => {
                    messages.extend(self.workflows.card(&card.id));
                }
                Entry::Message(message) => messages.push(match self.chats.get(&message.id) {
                    Some(job) => job.answer(),
                    None if message.state == RunState::Running => Message { state: RunState::Paused, ..message },
                    None => message,
                }),
            }
        }
        self.show_batches(&mut runs, &mut messages);
        (runs, messages)
    }

    /// `held` if it still exists, or else a new conversation in the window's place.
    pub async fn conversation_for(
        &self,
        window: WindowId,
        held: Option<ConversationId>,
        opening: &str,
    ) -> Result<ConversationId, CommandError> {
        let library = library().await?;
        if let Some(id) = held {
            if library.conversation(&id).await?.is_some() {
                return Ok(id);
            }
            if library.store().get(&[&id.0]).await?.iter().flatten().any(Record::is_newer) {
                return Err(ErrorCode::NewerRecord.into());
            }
        }
        let id = ConversationId(chrome::random_id());
        let place = self.panels.state(window).unwrap_or_default().place;
        library.begin(&id, opening, &place, chrome::now()).await?;
        Ok(id)
    }

    /// Now, unless the clock has been set back since the conversation's last entry.
    pub async fn next_entry_time(&self, id: &ConversationId) -> Result<Millis, CommandError> {
        Ok(library().await?.next_entry_time(id, chrome::now()).await?)
    }

    pub async fn tell_info(&self, window: WindowId) -> Result<(), CommandError> {
        let (library, state) = (library().await?, self.panels.state(window).unwrap_or_default());
        let info = match &state.conversation {
            Some(id) => library.info(id).await?,
            None => None,
        };
        let info = match info {
            Some(info) => info,
            None => ConversationInfo { place: library.settle(&state.place).await?, ..ConversationInfo::default() },
        };
        self.panels.tell_window(window, &Event::Info(info));
        Ok(())
    }

    /// All that left the device for an entry, the reading of its question's screenshots included.
    pub async fn ledger_of(&self, id: &RunId) -> Result<Vec<LedgerEntry>, CommandError> {
        let (library, mut entries) = (library().await?, Vec::new());
        if let Some(question) = self.message(id).await.ok().and_then(|answer| answer.question) {
            for summary in self.message(&question).await.map(|question| question.context).unwrap_or_default() {
                entries.extend(library.ledger(&RunId(summary.id.0)).await?);
            }
        }
        entries.extend(library.ledger(id).await?);
        Ok(entries)
    }

    pub async fn handle_library_command(
        self: &Rc<Self>,
        panel: u32,
        command: LibraryCommand,
    ) -> Result<(), CommandError> {
        let library = library().await?;
        let is_deletion = matches!(command, LibraryCommand::DeleteWorkspace { .. });
        let (sender, events) = std::sync::mpsc::channel();
        let work = async {
            match command {
                LibraryCommand::ImportPart { data, first, last } => {
                    let reply = self.import_part(panel, &data, first, last).await?;
                    if reply != LibraryEvent::NextPart {
                        library.mask_private_values().await?;
                        self.announce_workflows().await;
                        self.announce_routines().await;
                        self.announce_scripts().await;
                        let news = [LibraryEvent::Overview(library.overview().await?), LibraryEvent::Changed];
                        news.into_iter().for_each(|event| drop(sender.send(event)));
                    }
                    drop(sender.send(reply));
                    Ok(())
                }
                command => library
                    .handle_command(command, chrome::now(), &chrome::random_id(), &mut |event| drop(sender.send(event)))
                    .await
                    .map_err(CommandError::from),
            }
        };
        // An export's pieces go out as they are made, so that they are never all held at once.
        let mut has_changed = false;
        let mut work = std::pin::pin!(work);
        let result = std::future::poll_fn(|context| {
            let poll = work.as_mut().poll(context);
            for event in events.try_iter() {
                let is_news = matches!(event, LibraryEvent::Overview(_) | LibraryEvent::Changed);
                has_changed |= is_news;
                if is_news {
                    self.panels.tell_all(&Event::Library(event));
                } else {
                    self.panels.post(panel, &Event::Library(event));
                }
            }
            poll
        });
        result.await?;
        if has_changed {
            self.tell_infos().await;
        }
        if is_deletion {
            for window in self.panels.windows() {
                let shown = self.panels.state(window).and_then(|state| state.conversation);
                if let Some(id) = shown
                    && library.info(&id).await?.is_none()
                {
                    self.show(window, None, None).await?;
                }
            }
            self.spawn(async |worker| {
                crate::worker::awake(chrome::sleep(UNDO_MS as u32 + 1_000)).await;
                worker.sweep().await;
            });
        }
        Ok(())
    }

    async fn import_part(&self, panel: u32, data: &str, first: bool, last: bool) -> Result<LibraryEvent, CommandError> {
        let held = self.panels.imports.borrow_mut().remove(&panel);
        let broken = |cause| CommandError::new(ErrorCode::BadImport, cause);
        let mut import =
            if first { Import::default() } else { held.ok_or_else(|| broken("the file's start did not arrive"))? };
        let mut bytes =
            base64::engine::general_purpose::STANDARD.decode(data).map_err(|_| broken("a piece is not base64"))?;
        // A file of one piece may have been saved again in another encoding.
        if last && import.is_at_start() && str::from_utf8(&bytes).is_err() {
            bytes = chrome::offscreen::text(data).await.map_or(bytes, String::into_bytes);
        }
        let reply = library().await?.import_part(&mut import, &bytes, last, chrome::now()).await?;
        if reply == LibraryEvent::NextPart {
            self.panels.imports.borrow_mut().insert(panel, import);
        }
        Ok(reply)
    }

    pub async fn announce_library_change(&self) {
        self.panels.tell_all(&Event::Library(LibraryEvent::Changed));
        self.tell_infos().await;
    }

    async fn tell_infos(&self) {
        for window in self.panels.windows() {
            log(self.tell_info(window).await);
        }
    }

    pub async fn delete_conversation(self: &Rc<Self>, id: &ConversationId) -> Result<(), CommandError> {
        self.forget_runs(id).await?;
        library().await?.delete_conversation(id).await?;
        self.clean_up_deleted(std::slice::from_ref(id)).await
    }

    /// Deletes the temporary conversations that have been left, and the workspaces that can no longer be restored.
    pub async fn sweep(self: &Rc<Self>) {
        let _turn = self.command_lock.lock().await;
        let swept = async {
            let open = chrome::tabs::all().await?;
            let windows =
                self.panels.windows().into_iter().filter(|window| open.iter().any(|tab| tab.window_id == *window));
            let mut keep: Vec<_> = windows.filter_map(|window| self.panels.state(window)?.conversation).collect();
            keep.extend(self.runs.all().iter().map(|slot| slot.view().conversation));
            keep.extend(self.chats.all().iter().map(|job| job.answer().conversation));
            keep.extend(self.workflows.conversations());
            keep.extend(self.orphaned_chat().await);
            keep.extend(self.batch_conversations().await);
            let gone = library().await?.sweep(chrome::now(), &keep).await?;
            for id in &gone {
                self.forget_runs(id).await?;
            }
            if gone.is_empty() { Ok(()) } else { self.clean_up_deleted(&gone).await }
        };
        log(swept.await);
    }

    /// Masks, once, the private values that the first release stored.
    pub async fn mask_stored_values(self: &Rc<Self>) -> Result<(), CommandError> {
        const KEY: &str = "private-values-masked";
        if chrome::database::state(KEY).await.map_err(store_error)?.is_some() {
            return Ok(());
        }
        self.mask_paused_batches().await?;
        if awake(library().await?.mask_private_values()).await? {
            let _turn = self.command_lock.lock().await;
            for window in self.panels.windows().into_iter().filter(|window| self.panels.is_open_in(*window)) {
                self.show(window, self.panels.state(window).and_then(|state| state.conversation), None).await?;
            }
        }
        Ok(chrome::database::change_state(&[(KEY, Some(""))]).await.map_err(store_error)?)
    }

    /// Lets go of what belonged to conversations that the library has deleted.
    pub async fn clean_up_deleted(self: &Rc<Self>, gone: &[ConversationId]) -> Result<(), CommandError> {
        self.drop_deleted_chats().await?;
        self.sites.sweep().await?;
        for window in gone.iter().flat_map(|id| self.panels.windows_showing(id)) {
            self.panels.change(window, |state| state.conversation = None);
            let blank = Event::Conversation { id: None, runs: Vec::new(), messages: Vec::new(), earlier: None };
            self.panels.tell_window(window, &blank);
        }
        self.announce_library_change().await;
        self.tidy().await;
        Ok(())
    }
}
