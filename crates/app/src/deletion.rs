//! Deleting entries and conversations, and following the changes that others made to the library.

use crate::{App, Platform, Result};
use library::Store;
use protocol::{ConversationId, Event, LibraryEvent, RunId, WindowId};
use std::rc::Rc;
use std::slice;

/// Names the conversation in which something is being deleted, until its jobs have gone too.
const DELETING_KEY: &str = "deleting";

impl<P: Platform> App<P> {
    pub(crate) async fn delete_entries(self: &Rc<Self>, conversation: &ConversationId, ids: Vec<RunId>) -> Result<()> {
        self.record_unsaved(conversation).await?;
        self.note_deletion(conversation).await;
        self.library().await?.delete_entries(conversation, &ids, self.now()).await?;
        self.discard_after_deletion(conversation).await?;
        self.clients.send_watchers(conversation, &Event::Removed { entries: ids });
        self.announce_library_change().await;
        Ok(())
    }

    pub(crate) async fn delete_conversation(self: &Rc<Self>, id: &ConversationId) -> Result<()> {
        self.note_deletion(id).await;
        self.library().await?.delete_conversation(id).await?;
        self.clean_up_deleted(slice::from_ref(id)).await?;
        Ok(self.store.set_value::<()>(DELETING_KEY, None).await?)
    }

    /// A failure is only logged, since deleting is how the user frees storage that is full.
    async fn note_deletion(&self, id: &ConversationId) {
        self.log(self.store.set_value(DELETING_KEY, Some(id)).await);
    }

    /// Discards the jobs that a kill has left behind their deleted records.
    pub(crate) async fn finish_deletion(self: &Rc<Self>) -> Result<()> {
        match self.store.value(DELETING_KEY).await? {
            Some(conversation) => self.discard_after_deletion(&conversation).await,
            None => Ok(()),
        }
    }

    async fn discard_after_deletion(self: &Rc<Self>, conversation: &ConversationId) -> Result<()> {
        self.discard_deleted_jobs(slice::from_ref(conversation)).await?;
        // It would pass what it remembers of the deleted entries on to the next run.
        self.forget_ended_run(conversation).await?;
        Ok(self.store.set_value::<()>(DELETING_KEY, None).await?)
    }

    /// Deletes the temporary conversations that have been left, and the workspaces that can no longer be restored.
    /// Only a browser knows which windows are still open.
    pub(crate) async fn sweep(self: &Rc<Self>) {
        let Some(browser) = self.platform.browser() else { return };
        let _lock = self.command_lock.lock().await;
        let swept = async {
            let (open, mut windows) = (browser.tabs().await?, self.clients.windows());
            windows.retain(|window| open.iter().any(|tab| tab.window_id == *window));
            let mut keep = self.unfinished_conversations().await;
            keep.extend(windows.into_iter().filter_map(|window| self.clients.conversation_in(window)));
            let deleted = self.library().await?.sweep(self.now(), &keep).await?;
            if deleted.is_empty() { Ok(()) } else { self.clean_up_deleted(&deleted).await }
        };
        self.log(swept.await);
    }

    /// Brings clients and jobs in step after a sync or a request has changed these conversations, or any if `None`.
    pub async fn follow_library(self: &Rc<Self>, changed: Option<Vec<ConversationId>>) -> Result<()> {
        let _lock = self.command_lock.lock().await;
        let changed = changed.unwrap_or_else(|| {
            let shown = self.clients.windows().into_iter().filter_map(|window| self.clients.conversation_in(window));
            let in_use = shown.chain(self.jobs.all().into_iter().filter_map(|job| job.shown_in()));
            Vec::from_iter(std::collections::BTreeSet::from_iter(in_use))
        });
        self.discard_deleted_jobs(&changed).await?;
        if self.clients.windows().is_empty() {
            return Ok(());
        }
        self.clients.send_all(&Event::Library(LibraryEvent::Overview(self.library().await?.overview().await?)));
        self.announce_workflows().await;
        for id in changed {
            for window in self.clients.windows_showing(&id) {
                let shown = if self.is_deleted(&[&id.0]).await? { None } else { Some(id.clone()) };
                let oldest = self.clients.state(window).and_then(|state| state.oldest);
                self.show(window, shown, oldest.as_ref()).await?;
            }
        }
        self.clients.send_all(&Event::Library(LibraryEvent::Changed));
        self.send_infos().await;
        Ok(())
    }

    /// Forgets a window that will not come back, with what was attached in it.
    pub async fn close_window(&self, window: WindowId) {
        for summary in self.clients.remove_window(window).unwrap_or_default().context {
            self.log(self.discard_attachment(&summary.id).await);
        }
    }

    /// Whether any of these records is a tombstone. One that is merely missing may be yet to be saved.
    pub(crate) async fn is_deleted(&self, ids: &[&str]) -> Result<bool> {
        Ok(self.library().await?.store().get(ids).await?.iter().flatten().any(|record| !record.is_live()))
    }

    async fn clean_up_deleted(self: &Rc<Self>, deleted: &[ConversationId]) -> Result<()> {
        self.discard_deleted_jobs(deleted).await?;
        for window in deleted.iter().flat_map(|id| self.clients.windows_showing(id)) {
            self.clients.change(window, |state| state.conversation = None);
            let blank = Event::Conversation { id: None, runs: Vec::new(), messages: Vec::new(), earlier: None };
            self.clients.send_window(window, &blank);
        }
        self.announce_library_change().await;
        Ok(())
    }
}
