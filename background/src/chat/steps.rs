//! Where chat meets workflows: a step is asked as any question is, and an agent may answer by a workflow.

use super::{Job, saving};
use crate::commands::CommandError;
use crate::store::library;
use crate::worker::Worker;
use futures::channel::oneshot;
use protocol::{Capture, Event, Message, RunId, WindowId};
use std::rc::Rc;

impl Worker {
    /// Asks `question`, whose answer gets the id `answer`.
    pub async fn ask_step(
        self: &Rc<Self>,
        window: WindowId,
        answer: &RunId,
        question: Message,
        captures: &[Capture],
        choice: String,
    ) -> Result<(), CommandError> {
        let (council, library) = (self.council_for(&choice).await?, library().await?);
        for capture in captures {
            library.save_capture(&question.conversation, capture).await?;
        }
        library.save_message(&question, chrome::now()).await?;
        let place = Message { id: answer.clone(), at: question.at + 1, ..Message::default() };
        let job = self.new_job(window, &question, Some(&place), choice, council).await;
        self.publish_message(question);
        self.begin_chat(&job).await
    }

    /// Resolves once nothing works on this answer.
    pub async fn until_answered(&self, id: &RunId) {
        loop {
            let (waiter, ended) = oneshot::channel();
            // The job is not held meanwhile, so that dropping it ends the wait too.
            match self.chats.get(id) {
                Some(job) if job.is_running() => job.waiters.borrow_mut().push(waiter),
                _ => return,
            }
            let _ = ended.await;
        }
    }

    /// Gives whether a workflow's card has taken the answer's place.
    pub(super) async fn pass_to_workflow(self: &Rc<Self>, job: &Job) -> Result<bool, CommandError> {
        let Some(flow) = self.flow_for(job.answer()).await? else { return Ok(false) };
        // A capture may be older than the browser's last start, and its tab's id some other tab's by now.
        let open = chrome::tabs::all().await?;
        let tab = flow.card.context.iter().find_map(|summary| {
            open.iter().find(|tab| Some(tab.id) == summary.tab && tab.url == summary.url).map(|tab| tab.id)
        });
        let _turn = self.command_lock.lock().await;
        // The turn goes first, or the next worker might take up both.
        saving::forget(&flow.card.id).await?;
        self.panels.tell_watchers(&flow.card.conversation, &Event::Removed { entries: vec![flow.card.id.clone()] });
        let window = job.setting.borrow().window;
        self.begin_workflow(flow, window, tab).await?;
        Ok(true)
    }
}
