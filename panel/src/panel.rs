//! All of the panel's state, and the worker's events on their way into it.
//!
//! Only the layouts in `views` take the whole. They hand each component the fields that it shows.

use crate::choices::Choices;
use crate::dom;
use crate::environment::Environment;
use crate::host::HostState;
use crate::library::{self, Library};
use crate::replies::Waiter;
use crate::routines::{self, RoutinesState, Startable};
use crate::scripts::{self, ScriptsState};
use crate::shell::{Screen, Shell};
use crate::sites::{self, Sites};
use crate::state::{Reaction, State};
use crate::store::Store;
use crate::transport::Transport;
use crate::views::{DrawEntry, Submitter};
use crate::words::word;
use crate::workflows::{self, WorkflowsState};
use leptos::prelude::*;
use protocol::{
    CapturePage, CommandError, CommandId, ErrorCode, Event, RunId, ScriptEvent, Settings, Status, WindowId,
};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Panel {
    pub shell: Shell,
    pub chat: Store<State>,
    pub settings: Store<Settings>,
    pub library: Library,
    pub routines: Store<RoutinesState>,
    pub workflows: Store<WorkflowsState>,
    pub scripts: Store<ScriptsState>,
    pub sites: Store<Sites>,
    pub host: Store<HostState>,
    /// The name and site of each secret. Values never reach a view.
    pub secrets: RwSignal<Vec<(String, String)>>,
    pub status: Memo<Option<Status>>,
    pub choices: Choices,
    pub startables: Memo<Vec<Startable>>,
    pub submitter: Submitter,
    /// Loaded before the first entry is shown.
    pub draw_entry: StoredValue<Option<DrawEntry>>,
    /// The newest partial answer, held until the next frame.
    held: StoredValue<Option<(RunId, String)>>,
}

impl Panel {
    pub fn new(window: WindowId, environment: Environment) -> Self {
        let chat = RwSignal::default();
        let shell = Shell::new(window, environment, chat);
        let (chat, settings) = (Store::of(shell, chat), Store::new(shell));
        let (routines, workflows, sites) = (Store::new(shell), Store::new(shell), Store::new(shell));
        let library = Library::new(chat, settings);
        let choices = Choices::new(settings, sites, library.agents());
        let startables = Memo::new(move |_| routines::startables(routines, workflows));
        Self {
            shell,
            chat,
            settings,
            library,
            routines,
            workflows,
            scripts: Store::new(shell),
            sites,
            host: Store::new(shell),
            secrets: RwSignal::default(),
            status: chat.select(|chat| chat.status.clone()),
            choices,
            startables,
            submitter: Submitter { shell, chat, routines, choices, startables, prompts: library.prompts() },
            draw_entry: StoredValue::new(None),
            held: StoredValue::new(None),
        }
    }

    pub fn attach(self, transport: Rc<dyn Transport>) {
        self.shell.attach(transport, Box::new(move |waiter| self.answer(waiter, false)));
    }

    /// Gives the function that takes the worker's events. They keep their order while the code to draw one loads.
    pub fn inbox(self) -> impl Fn(Event) {
        let (sender, mut events) = futures::channel::mpsc::unbounded();
        wasm_bindgen_futures::spawn_local(async move {
            while let Some(event) = futures::StreamExt::next(&mut events).await {
                let has_entries =
                    matches!(event, Event::Conversation { id: Some(_), .. } | Event::Run(_) | Event::Message(_));
                if has_entries && self.draw_entry.get_value().is_none() {
                    self.draw_entry.set_value(Some(crate::views::load_entries().await));
                }
                self.receive(event);
            }
        });
        move |event| drop(sender.unbounded_send(event))
    }

    fn receive(self, event: Event) {
        let partial = match event {
            Event::PartialAnswer { run, text } => (run, text),
            other => {
                self.release();
                return self.apply(other);
            }
        };
        if self.held.with_value(Option::is_none) {
            request_animation_frame(move || self.release());
        }
        self.held.set_value(Some(partial));
    }

    pub fn has_work(self) -> bool {
        self.chat.with_untracked(State::has_work)
            || self.host.with_untracked(|host| host.status.link == protocol::HostLink::Connected)
            || self.routines.with_untracked(|state| state.recording.is_some())
    }

    fn release(self) {
        if let Some((id, text)) = self.held.try_update_value(Option::take).flatten() {
            self.chat.with_untracked(|state| state.stream(&id, text));
        }
    }

    fn take_reply(self, id: CommandId, is_accepted: bool) {
        if let Some(waiter) = self.shell.take_waiter(id) {
            self.answer(waiter, is_accepted);
        }
    }

    fn answer(self, waiter: Waiter, is_accepted: bool) {
        match (waiter, is_accepted) {
            (Waiter::Composer, true) => {
                self.shell.draft.accepted();
                self.routines.update(|state| state.sent_form = None);
            }
            (Waiter::Composer, false) => {
                routines::reopen_form(self.routines);
                if self.shell.draft.put_back() {
                    self.shell.send_draft();
                }
            }
            (Waiter::RoutineEditor, false) => routines::save_refused(self.routines),
            (Waiter::SitePicker, false) => self.sites.update(Sites::refused),
            (Waiter::RoutineEditor | Waiter::SitePicker, true) => {}
        }
    }

    fn apply(self, event: Event) {
        let Some(cue) = self.chat.try_update(|state| state.apply(event)).flatten() else { return };
        let shell = self.shell;
        match cue {
            Reaction::Accepted(id) => self.take_reply(id, true),
            Reaction::Refused(CommandError { kind, detail }, id) => {
                let message = word("refusal", kind);
                // Each of several files is refused by itself.
                let earlier = shell
                    .notice
                    .get_untracked()
                    .filter(|it| kind == ErrorCode::UnreadableFile && it.message == message);
                shell.warn(message, earlier.map_or(detail.clone(), |earlier| format!("{}\n{detail}", earlier.detail)));
                id.inspect(|id| self.take_reply(*id, false));
            }
            Reaction::Fill(text) => shell.draft.fill(&text),
            Reaction::Compose(selection) => {
                shell.draft.selection.set(selection.filter(|text| !text.trim().is_empty()));
                shell.show(Screen::Conversation);
            }
            Reaction::Asking => {
                shell.draft.asking.set(true);
                shell.show(Screen::Conversation);
            }
            Reaction::Submit => self.submitter.submit(),
            Reaction::Prepended => dom::keep_scroll_anchor(".conversation", ".entries > article"),
            Reaction::Capture(page) if page.page == CapturePage::ALL => shell.copy(page.text),
            Reaction::Capture(page) => {
                // The viewer repeats any notice, and an old one would seem to be about this capture.
                shell.notice.set(None);
                shell.viewed.set(Some(page.into()));
            }
            Reaction::Host(event) => self.host.update(|host| host.apply(event)),
            Reaction::Library(event) => library::receive(self.library, *event),
            Reaction::Sites(event) => sites::receive(self.sites, event),
            Reaction::Routines(event) => routines::receive(self.routines, *event),
            Reaction::Workflows(event) => workflows::receive(self.workflows, event),
            Reaction::Scripts(event) => {
                if matches!(event, ScriptEvent::Writing { .. }) {
                    shell.draft.accepted();
                }
                let is_allowed = matches!(&event, ScriptEvent::Survey(survey) if survey.is_allowed);
                let refusal = word("refusal", ErrorCode::ScriptsNotAllowed);
                if is_allowed && shell.notice.with_untracked(|it| it.as_ref().is_some_and(|it| it.message == refusal)) {
                    shell.notice.set(None);
                }
                scripts::receive(self.scripts, event);
            }
        }
    }
}
