//! A badge and a notification for each run that needs the user while no panel shows it.

use crate::{App, Platform, Result, RunJob};
use protocol::{ConversationId, Need, RunErrorKind, RunId, RunState, RunView, WindowId};
use std::rc::Rc;

const RESULT_PREFIX: &str = "result:";

impl<P: Platform> App<P> {
    pub fn update_notifications(self: &Rc<Self>) {
        self.spawn(async |app| {
            let Some(browser) = app.platform.browser() else { return };
            let mut waiting = 0;
            for job in app.runs() {
                let run = job.view();
                let is_unseen = job.has_card() && !app.clients.is_watched(&run.conversation);
                let text = app.notification_text(&run).filter(|_| is_unseen);
                waiting += usize::from(text.is_some());
                if job.is_notified.replace(Some(text.is_some())) == Some(text.is_some()) {
                    continue;
                }
                let title = app.platform.message("notify_title", &[]);
                match text {
                    Some(text) => browser.show_notification(&run.id.0, &title, &text, true).await,
                    None => browser.clear_notification(&run.id.0).await,
                }
            }
            browser.set_badge(waiting).await;
        });
    }

    /// Shows the conversation of the notification with this id, if it has one.
    pub async fn open_notification(self: &Rc<Self>, id: &str, window: WindowId) -> Result<()> {
        let conversation = match id.strip_prefix(RESULT_PREFIX) {
            Some(conversation) => Some(ConversationId(conversation.to_owned())),
            None => self.jobs.get::<RunJob>(&RunId(id.to_owned())).map(|job| job.view().conversation),
        };
        let _lock = self.command_lock.lock().await;
        if conversation.is_some() { self.show(window, conversation, None).await } else { Ok(()) }
    }

    /// A click on it shows the conversation.
    pub(crate) async fn notify_of_result(&self, conversation: &ConversationId, title: &str, text: &str) {
        if let Some(browser) = self.platform.browser() {
            browser.show_notification(&format!("{RESULT_PREFIX}{conversation}"), title, text, false).await;
        }
    }

    /// No page or model text goes into it, because a notification shows on the lock screen and looks like Chrome's.
    fn notification_text(&self, run: &RunView) -> Option<String> {
        let is_own_pause = run.error.as_ref().is_some_and(|error| error.kind == RunErrorKind::UserPaused);
        let key = match run.request.as_ref().map(|request| &request.need) {
            Some(Need::Approval(approval)) => return Some(self.platform.message("notify_approval", &[&approval.site])),
            Some(Need::Answer { .. }) => "notify_answer",
            Some(Need::Handover { .. }) => "notify_handover",
            Some(Need::Uncertain { .. }) => "notify_uncertain",
            None if run.state == RunState::Paused && !is_own_pause => "notify_paused",
            None => return None,
        };
        Some(self.platform.message(key, &[]))
    }
}
