//! Starting and stopping runs from the keyboard and the address bar. `worker.js` has opened the panel already.

use crate::panels::WindowState;
use crate::worker::{Worker, log};
use chrome::{action, i18n, tabs};
use protocol::{Event, Labelled, NewTask, TabId, WindowId};
use std::rc::Rc;

impl Worker {
    pub async fn shortcut(self: &Rc<Self>, name: &str, tab: Option<TabId>, window: Option<WindowId>) {
        let routine = name.strip_prefix("routine-").and_then(|number| number.parse::<u8>().ok());
        match name {
            "stop-agent" => {
                self.stop_all();
                for job in self.chats.all() {
                    self.stop_chat(&job).await;
                }
                self.stop_workflows().await;
            }
            _ if name == "run-agent" || routine.is_some() => {
                let active = tabs::active(window).await;
                let Some(window) = window.or(active.as_ref().map(|tab| tab.window_id)) else { return };
                let tab = tab.filter(|tab| tab.0 >= 0).or(active.map(|tab| tab.id));
                let Some(number) = routine else { return self.run_agent(window, tab).await };
                let _turn = self.command_lock.lock().await;
                if let Err(refused) = self.routine_shortcut(number, window, tab).await {
                    // The panel may not be open yet to hear of it.
                    self.panels.tell_window(window, &refused.event());
                    if !self.panels.is_open_in(window) {
                        let [title, text] = ["app_name", "notify_shortcut"].map(|key| i18n::message(key, &[]));
                        log(action::inform(name, &title, &text).await);
                    }
                }
            }
            _ => window
                .into_iter()
                .for_each(|window| self.panels.tell_window(window, &Event::Compose { selection: None })),
        }
    }

    pub async fn omnibox(self: &Rc<Self>, task: String) {
        if let Some(tab) = tabs::active(None).await {
            let _turn = self.command_lock.lock().await;
            self.start_unattended(tab.window_id, NewTask { task, tab: Some(tab.id), ..NewTask::default() }, None).await;
        }
    }

    /// Runs the draft, else the pinned task, else shows the composer. The selection is context and never the task.
    async fn run_agent(self: &Rc<Self>, window: WindowId, tab: Option<TabId>) {
        let mut selection = match tab {
            Some(tab) => self.driver.selection(tab, &self.preferences.settings()).await,
            None => None,
        };
        if let Some(selection) = &mut selection {
            self.capture_scrubber().text(&mut selection.value);
        }
        let _turn = self.command_lock.lock().await;
        let WindowState { draft, is_asking, .. } = self.panels.state(window).unwrap_or_default();
        // A reply or a question is no task, and the panel knows how to send those.
        if !draft.trim().is_empty() && (is_asking || draft.starts_with('/') || self.waiting_run(window).is_some()) {
            let is_open = self.panels.is_open_in(window);
            return self
                .panels
                .tell_window(window, &if is_open { Event::Submit } else { Event::Compose { selection: None } });
        }
        let task =
            [draft, self.preferences.settings().pinned_task.clone()].into_iter().find(|task| !task.trim().is_empty());
        let Some(task) = task else {
            self.panels.change(window, |state| state.selection.clone_from(&selection));
            return self
                .panels
                .tell_window(window, &Event::Compose { selection: selection.map(|selection| selection.value) });
        };
        if self.start_unattended(window, NewTask { task, tab, ..NewTask::default() }, selection).await {
            self.panels.tell_window(window, &Event::Draft { text: String::new() });
        }
    }

    /// A task that is refused becomes the draft, as the panel may not be open yet to hear of it.
    async fn start_unattended(self: &Rc<Self>, window: WindowId, task: NewTask, selection: Option<Labelled>) -> bool {
        let text = task.task.clone();
        let Err(refused) = self.start_run(window, task, selection).await else { return true };
        self.panels.change(window, |state| state.draft.clone_from(&text));
        self.panels.tell_window(window, &Event::Draft { text });
        self.panels.tell_window(window, &refused.event());
        false
    }
}
