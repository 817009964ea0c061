//! Brings panels, runs, alarms and registered scripts in step with what a sync has merged.

use crate::commands::CommandError;
use crate::store::library;
use crate::worker::Worker;
use library::{Body, Merged, Store};
use protocol::{ConversationId, Event, LibraryEvent, PageScript, Routine, Workflow};
use std::rc::Rc;

impl Worker {
    pub(super) async fn show_arrivals(self: &Rc<Self>, merged: Merged) -> Result<(), CommandError> {
        if merged.kinds.contains(PageScript::KIND) {
            self.announce_scripts().await;
        }
        if merged.kinds.contains(Routine::KIND) {
            self.announce_routines().await;
        }
        if merged.kinds.contains(Workflow::KIND) {
            self.announce_workflows().await;
        }
        let _turn = self.command_lock.lock().await;
        let library = library().await?;
        self.panels.tell_all(&Event::Library(LibraryEvent::Overview(library.overview().await?)));

        let ids: Vec<&str> = merged.conversations.iter().map(|id| id.0.as_str()).collect();
        let mut gone = Vec::new();
        for record in library.store().get(&ids).await?.into_iter().flatten() {
            let (is_live, id) = (record.is_live(), ConversationId(record.id));
            if !is_live {
                self.forget_runs(&id).await?;
                gone.push(id);
                continue;
            }
            // An ended run hands what it learned to the next, which must not happen once it is deleted.
            if let Some(latest) = self.latest_view(&id).await.filter(|latest| latest.state.is_over())
                && library.store().get(&[&latest.id.0]).await?.iter().flatten().any(|entry| !entry.is_live())
            {
                self.drop_runs(&id, &[latest.id]).await?;
            }
            for window in self.panels.windows_showing(&id) {
                self.show(window, Some(id.clone()), None).await?;
            }
        }
        self.clean_up_deleted(&gone).await
    }
}
