//! Starting, restoring, resuming and deleting runs.

use super::{ActiveRun, RunContext, Trigger, saving};
use crate::commands::{CommandError, checked};
use crate::store::library;
use crate::worker::Worker;
use agent::{Run, Start};
use chrome::tabs;
use protocol::{
    Allowance, Approval, ConversationId, ErrorCode, Labelled, Need, NewTask, RunErrorKind, RunId, RunState, RunView,
    TabId, UserReply, WindowId,
};
use protocol::{MAX_FILE_BYTES, MAX_FILES, MAX_TASK_CHARS};
use std::rc::Rc;

impl Worker {
    /// Takes up the runs of the worker before. After a restart they wait for the user, who may no longer want them.
    pub async fn restore_runs(self: &Rc<Self>) {
        let live = saving::live().await.unwrap_or_else(|error| {
            chrome::warn(&error.to_string());
            Vec::new()
        });
        self.driver.recover().await;
        for (mut run, surroundings) in live {
            let is_restarted = surroundings.epoch != self.runs.epoch;
            if is_restarted {
                run.interrupt(RunErrorKind::Restarted);
            }
            let slot = ActiveRun::new(run, RunContext { epoch: self.runs.epoch.clone(), ..surroundings });
            self.runs.slots.borrow_mut().push(Rc::clone(&slot));
            // A driven run ends on being restored, which has yet to be saved.
            if is_restarted || slot.state() == RunState::Running || slot.state().is_over() {
                self.launch(&slot);
            }
        }
        self.tidy().await;
    }

    /// The conversation of a scheduled run that waits for the user and is shown nowhere, unless `shown` is at work.
    pub fn scheduled_in_need(&self, shown: Option<&ConversationId>) -> Option<ConversationId> {
        let is_busy = |id: &ConversationId| {
            self.runs.of_conversation(id).is_some() || self.chats.is_answering(id) || self.has_working_batch(id)
        };
        let scheduled = self.runs.all().into_iter().filter(|slot| matches!(slot.occasion(), Trigger::Scheduled(_)));
        let mut waiting =
            scheduled.filter(|slot| slot.state() == RunState::Waiting).map(|slot| slot.view().conversation);
        waiting.find(|id| self.panels.windows_showing(id).is_empty()).filter(|_| !shown.is_some_and(is_busy))
    }

    /// An unfinished conversation that no window shows, as after a restart or when its window was closed.
    pub async fn orphaned_conversation(&self) -> Option<ConversationId> {
        let tabs = tabs::all().await.unwrap_or_default();
        let is_open = |window: &WindowId| tabs.iter().any(|tab| tab.window_id == *window);
        let views = self.runs.all().into_iter().map(|slot| slot.view());
        let orphans = views.filter(|run| !self.panels.windows_showing(&run.conversation).iter().any(is_open));
        match orphans.max_by_key(|run| run.started_at) {
            Some(run) => Some(run.conversation),
            None => {
                let (chat, batches) = futures::join!(self.orphaned_chat(), self.batch_conversations());
                let mut unfinished = chat.into_iter().chain(batches);
                unfinished.find(|id| !self.panels.windows_showing(id).iter().any(is_open))
            }
        }
    }

    /// The conversation's latest run as it was last saved, which a kill may have kept from reaching the library.
    pub async fn latest_view(&self, id: &ConversationId) -> Option<RunView> {
        match self.runs.of_conversation(id) {
            Some(slot) => {
                // Whoever is shown this view must be told of the next, even if that has been published before.
                slot.published.take();
                Some(slot.view())
            }
            None => Some(saving::latest(id).await.ok()??.0.view().clone()),
        }
    }

    /// The run whose card waits for the user in this window.
    pub fn waiting_run(&self, window: WindowId) -> Option<RunView> {
        let slot = self.runs.of_conversation(&self.panels.state(window)?.conversation?)?;
        (slot.state() == RunState::Waiting).then(|| slot.view())
    }

    pub async fn start_run(
        self: &Rc<Self>,
        window: WindowId,
        new: NewTask,
        selection: Option<Labelled>,
    ) -> Result<(), CommandError> {
        let NewTask { task, tab, files, .. } = new;
        let task = checked(&task, MAX_TASK_CHARS, ErrorCode::TaskTooLong)?;
        // Chrome may not yet have announced a change that was written straight to storage.
        self.reload_preferences().await;
        if files.len() > MAX_FILES || files.iter().any(|file| file.data.len() > MAX_FILE_BYTES.div_ceil(3) * 4) {
            return Err(ErrorCode::FilesTooLarge.into());
        }
        let mut conversation = self.panels.state(window).and_then(|state| state.conversation);
        if conversation.as_ref().is_some_and(|id| self.chats.is_answering(id)) {
            return Err(ErrorCode::StillAnswering.into());
        }
        if self.waiting_run(window).is_some() {
            return Err(ErrorCode::CardWaiting.into());
        }
        if tab.is_some_and(|tab| self.is_reserved(tab)) {
            return Err(ErrorCode::Busy.into());
        }
        self.dismiss_driven(tab);
        // A task for another tab runs beside the batch or the task under way, in a conversation of its own.
        conversation = conversation.filter(|id| !self.has_working_batch(id));
        let mut unfinished = conversation.as_ref().and_then(|id| self.runs.of_conversation(id));
        if unfinished.take_if(|slot| slot.state() == RunState::Running).is_some() {
            conversation = None;
        }
        // A workflow that is between its steps has neither a run nor an answer under way.
        if unfinished.is_none() && conversation.as_ref().is_some_and(|id| self.workflows.conversations().contains(id)) {
            return Err(ErrorCode::StillAnswering.into());
        }
        let holder = tab.and_then(|tab| self.runs.holder(tab));
        if holder.is_some_and(|holder| !unfinished.as_ref().is_some_and(|slot| Rc::ptr_eq(slot, &holder))) {
            return Err(ErrorCode::Busy.into());
        }
        let previous = match (&unfinished, &conversation) {
            (Some(slot), _) => Some(self.retire(slot).await?),
            (None, Some(id)) => saving::latest(id).await?.map(|(run, _)| run),
            (None, None) => None,
        };
        let held = conversation;
        let conversation = self.conversation_for(window, held.clone(), task).await?;
        let is_new = held.as_ref() != Some(&conversation);
        let library = library().await?;
        let (chat_history, memories, record) = futures::try_join!(
            assistant::chat_history(&library, &conversation),
            library.memories(),
            library.conversation(&conversation)
        )?;
        let start = Start {
            id: RunId(chrome::random_id()),
            conversation: conversation.clone(),
            now: self.next_entry_time(&conversation).await?,
            task: task.to_owned(),
            tab,
            selection,
            files: files.iter().map(|file| file.name.clone()).collect(),
            memories: assistant::memory::recall(&memories, &record.unwrap_or_default().pinned, task),
            chat: chat_history.chat,
            recap: chat_history.recap,
            replay: None,
        };
        let run = Run::new(start, previous.as_ref().filter(|_| !is_new));
        let (language, _) = futures::join!(chrome::i18n::detect_language(&run.view().task), self.client.probe());
        let slot =
            ActiveRun::new(run, RunContext { window, epoch: self.runs.epoch.clone(), language, ..Default::default() });
        // The library goes first, because it refuses a conversation that a newer version has written to.
        library.save_run(&slot.view(), chrome::now()).await?;
        // Saved before anyone can see it, so that a card never shows a run that the next worker would not find.
        futures::try_join!(saving::keep_files(&conversation, &files), saving::save(&slot))?;
        slot.notified.set(Some(false));
        self.runs.slots.borrow_mut().push(Rc::clone(&slot));
        self.panels.change(window, |state| {
            state.draft.clear();
            state.conversation = Some(conversation.clone());
        });
        if is_new {
            self.panels.tell_window(
                window,
                &protocol::Event::Conversation {
                    id: Some(conversation),
                    runs: vec![slot.view()],
                    messages: Vec::new(),
                    earlier: None,
                },
            );
        }
        self.launch(&slot);
        self.tell_info(window).await
    }

    /// Stops a run and has it entered in the library before anything else is done to its conversation.
    pub(super) async fn retire(self: &Rc<Self>, slot: &Rc<ActiveRun>) -> Result<Run, CommandError> {
        slot.task.take().inspect(futures::future::AbortHandle::abort);
        slot.run.borrow_mut().stop();
        self.publish(slot);
        self.rest(slot).await;
        Ok(slot.run.borrow().clone())
    }

    pub async fn resume(self: &Rc<Self>, id: &RunId, window: WindowId) -> Result<(), CommandError> {
        let slot = match self.runs.get(id) {
            Some(slot) => slot,
            None => {
                let conversation =
                    self.panels.state(window).and_then(|state| state.conversation).ok_or(ErrorCode::NoSuchRun)?;
                let (run, surroundings) = saving::latest(&conversation)
                    .await?
                    .filter(|(run, _)| run.view().id == *id)
                    .ok_or(ErrorCode::NoSuchRun)?;
                ActiveRun::new(run, surroundings)
            }
        };
        if !slot.run.borrow().can_resume() {
            return Ok(());
        }
        if let Some(replay) = slot.view().replay.filter(|_| slot.state() == RunState::Failed) {
            self.refresh_replay(&replay.routine, |routine| slot.run.borrow_mut().adopt(routine)).await?;
        }
        self.sites.allow_retry(id).await?;
        let is_lost = match slot.tab() {
            Some(tab) => slot.surroundings.borrow().epoch != self.runs.epoch || tabs::get(tab).await.is_err(),
            None => true,
        };
        let why = slot.view().error.map(|error| error.kind);
        let tab = if is_lost { self.find_tab_again(&slot, window).await } else { slot.tab() };
        if tab.is_some_and(|tab| self.runs.is_held_by_another(tab, &slot)) {
            return Err(ErrorCode::Busy.into());
        }
        if let (Some(tab), Some(RunErrorKind::TabCrashed)) = (tab, why) {
            crate::worker::log(tabs::reload(tab).await);
        }
        let mut old = slot.surroundings.take();
        // The user has taken it over, so its tab is theirs.
        if matches!(old.occasion, Trigger::Scheduled(_)) {
            old.occasion = Trigger::Asked;
        }
        let without_debugger = old.without_debugger
            || matches!(why, Some(RunErrorKind::DebuggerCancelled | RunErrorKind::RequestReleased));
        slot.surroundings.replace(RunContext { window, epoch: self.runs.epoch.clone(), without_debugger, ..old });
        if self.runs.get(id).is_none() {
            self.runs.slots.borrow_mut().push(Rc::clone(&slot));
        }
        self.steer_slot(&slot, |run| run.resume(tab));
        Ok(())
    }

    /// A free tab at the address that the run last saw, opened anew if need be.
    async fn find_tab_again(&self, slot: &ActiveRun, window: WindowId) -> Option<TabId> {
        let address = slot.run.borrow().last_address().to_owned();
        privacy::Site::of_address(&address)
            .filter(|_| !privacy::SiteRules::new(&self.preferences.settings().site_rules).blocks(&address))?;
        let open =
            tabs::all().await.ok()?.into_iter().find(|tab| tab.url == address && self.runs.holder(tab.id).is_none());
        match open {
            Some(tab) => Some(tab.id),
            None => Some(tabs::create(&address, Some(window), true).await.ok()?.id),
        }
    }

    pub async fn reply(self: &Rc<Self>, id: &RunId, request: u32, reply: UserReply) -> Result<(), CommandError> {
        let slot = self.runs.get(id).ok_or(ErrorCode::NoSuchRun)?;
        let asked = slot.view().request.filter(|asked| asked.id == request).map(|asked| asked.need);
        match (&reply, asked) {
            (UserReply::Text(text), _) => drop(checked(text, MAX_TASK_CHARS, ErrorCode::TaskTooLong)?),
            (UserReply::AllowAlways, Some(Need::Approval(Approval { site, risk, .. })))
                if risk.can_be_allowed_always() =>
            {
                self.change_preferences(self.preferences.allow_always(Allowance { site, risk })).await?;
            }
            (UserReply::AllowForTask, Some(Need::Approval(approval))) if let Some(replay) = slot.view().replay => {
                crate::routines::approvals::add(&replay.routine, approval.risk).await?;
                self.announce_routines().await;
            }
            _ => {}
        }
        self.with_context(|context| self.steer_slot(&slot, |run| run.reply(request, &reply, &context)));
        Ok(())
    }

    /// Stops the conversation's run, and removes what is saved of it outside the library.
    pub async fn forget_runs(self: &Rc<Self>, id: &ConversationId) -> Result<(), CommandError> {
        self.forget_batches(id, None).await?;
        self.forget_latest(id).await
    }

    async fn forget_latest(self: &Rc<Self>, id: &ConversationId) -> Result<(), CommandError> {
        if let Some(slot) = self.runs.of_conversation(id) {
            self.retire(&slot).await?;
        }
        Ok(saving::forget(id).await?)
    }

    /// [`Self::forget_runs`], if the conversation's saved run is one of `doomed`. An ended one goes in any case, as
    /// it would pass what it remembers of them on to the next.
    pub async fn drop_runs(self: &Rc<Self>, id: &ConversationId, doomed: &[RunId]) -> Result<(), CommandError> {
        self.forget_batches(id, Some(doomed)).await?;
        match self.latest_view(id).await {
            Some(latest) if doomed.contains(&latest.id) || latest.state.is_over() => self.forget_latest(id).await,
            _ => Ok(()),
        }
    }
}
