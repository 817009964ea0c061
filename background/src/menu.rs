//! The context menu's entries. `worker.js` has opened the panel already.

use crate::commands::CommandError;
use crate::worker::{Worker, log};
use chrome::{i18n, menus};
use protocol::{Event, Question, Source, TabId, WindowId};
use std::rc::Rc;

/// Each but the last is the name of a built-in prompt.
const ENTRIES: [&str; 4] = ["summarize", "explain", "translate", "add"];

pub async fn install() {
    let entries = ENTRIES.map(|id| (id, i18n::message(&format!("menu_{id}"), &[])));
    log(menus::replace(&entries).await);
}

impl Worker {
    pub async fn menu_clicked(self: &Rc<Self>, entry: &str, tab: TabId, window: WindowId, has_selection: bool) {
        let _turn = self.command_lock.lock().await;
        let source = if has_selection { Source::Selection { tab } } else { Source::Tab { tab } };
        let chosen = async {
            self.attach(window, source, false, false).await?;
            self.panels.tell_window(window, &Event::Asking);
            let text = match entry {
                "add" => return Ok(()),
                "translate" => format!("/translate {}", i18n::language_name()),
                prompt => format!("/{prompt}"),
            };
            self.ask(window, Question { text, ..Question::default() }).await
        };
        chosen.await.unwrap_or_else(|refused: CommandError| self.panels.tell_window(window, &refused.event()));
    }
}
