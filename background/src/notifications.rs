//! A badge and a notification for each run that needs the user while no panel shows it.

use crate::worker::{Worker, log};
use chrome::{action, i18n};
use protocol::{ConversationId, Need, RunErrorKind, RunId, RunState, RunView};
use std::rc::Rc;

const RESULT: &str = "result:";

impl Worker {
    pub fn update_notifications(self: &Rc<Self>) {
        self.spawn(async |worker| {
            let mut waiting = 0;
            for slot in worker.runs.all() {
                let run = slot.view();
                let message =
                    notification_text(&run).filter(|_| slot.has_card() && !worker.panels.is_watched(&run.conversation));
                waiting += usize::from(message.is_some());
                if slot.notified.replace(Some(message.is_some())) == Some(message.is_some()) {
                    continue;
                }
                let id = run.id.0.clone();
                log(match message {
                    Some(message) => action::notify(&id, &i18n::message("notify_title", &[]), &message).await,
                    None => action::clear_notification(&id).await,
                });
            }
            log(action::set_badge(&if waiting == 0 { String::new() } else { waiting.to_string() }).await);
        });
    }

    /// `worker.js` has opened the panel of the window in front, as the run's own window may be gone.
    pub async fn answer_notification(self: &Rc<Self>, id: &str) {
        log(action::clear_notification(id).await);
        let conversation = match id.strip_prefix(RESULT) {
            Some(conversation) => Some(ConversationId(conversation.to_owned())),
            None => self.runs.get(&RunId(id.to_owned())).map(|slot| slot.view().conversation),
        };
        let (Some(conversation), Some(tab)) = (conversation, chrome::tabs::active(None).await) else { return };
        log(chrome::tabs::focus_window(tab.window_id).await);
        let _turn = self.command_lock.lock().await;
        if let Err(refused) = self.show(tab.window_id, Some(conversation), None).await {
            self.panels.tell_window(tab.window_id, &refused.event());
        }
    }
}

/// The id of a notification of a result, a click on which shows this conversation.
pub fn result_id(conversation: &ConversationId) -> String {
    format!("{RESULT}{conversation}")
}

/// No page or model text goes into it, because a notification shows on the lock screen and looks like Chrome's.
fn notification_text(run: &RunView) -> Option<String> {
    let is_own_pause = run.error.as_ref().is_some_and(|error| error.kind == RunErrorKind::UserPaused);
    Some(match run.request.as_ref().map(|request| &request.need) {
        Some(Need::Approval(approval)) => i18n::message("notify_approval", &[&approval.site]),
        Some(Need::Answer { .. }) => i18n::message("notify_answer", &[]),
        Some(Need::Handover { .. }) => i18n::message("notify_handover", &[]),
        Some(Need::Uncertain { .. }) => i18n::message("notify_uncertain", &[]),
        None if run.state == RunState::Paused && !is_own_pause => i18n::message("notify_paused", &[]),
        None => return None,
    })
}
