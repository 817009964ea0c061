//! The context menu's entries. `worker.js` has opened the panel already.

use crate::platform::App;
use crate::tasks::log;
use chrome::{i18n, menus};
use protocol::CommandError;
use protocol::{Event, Question, Source, TabId, WindowId};
use std::rc::Rc;

/// Each but the last is the name of a built-in prompt.
const ENTRIES: [&str; 4] = ["summarize", "explain", "translate", "add"];

pub async fn install() {
    let entries = ENTRIES.map(|id| (id, i18n::message(&format!("menu_{id}"), &[])));
    log(menus::replace(&entries).await);
}

pub async fn clicked(app: &Rc<App>, entry: &str, tab: TabId, window: WindowId, has_selection: bool) {
    let _lock = app.command_lock.lock().await;
    let source = if has_selection { Source::Selection { tab } } else { Source::Tab { tab } };
    let chosen = async {
        app.attach(window, source, false, false).await?;
        app.clients.send_window(window, &Event::Asking);
        let text = match entry {
            "add" => return Ok(()),
            "translate" => format!("/translate {}", i18n::language_name()),
            prompt => format!("/{prompt}"),
        };
        app.ask(window, Question { text, ..Question::default() }).await
    };
    chosen.await.unwrap_or_else(|error: CommandError| app.clients.send_window(window, &error.event()));
}
