//! Turns what is in the composer into commands for the worker.

use super::{context, files, picker};
use crate::choices::Choices;
use crate::intent::Intent;
use crate::routines::{self, RoutinesState, Section, Startable};
use crate::shell::{Screen, Shell};
use crate::state::State;
use crate::store::Store;
use crate::views::settings;
use crate::words::{t, word};
use chrome::tabs;
use leptos::prelude::*;
use protocol::{
    Choice, Command, ErrorCode, Mention, Need, NewTask, Question, RunId, RunState, SavedPrompt, ScriptCommand, Source,
    UserReply,
};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

/// What decides the meaning of the composer's text.
#[derive(Clone, Copy)]
pub struct Submitter {
    pub shell: Shell,
    pub chat: Store<State>,
    pub routines: Store<RoutinesState>,
    pub choices: Choices,
    pub startables: Memo<Vec<Startable>>,
    pub prompts: Memo<Vec<SavedPrompt>>,
}

/// What stood around the text when it was sent.
struct ComposerState {
    with_tab: bool,
    with_selection: bool,
    /// `/do` asks for a task, whatever follows it.
    may_answer: bool,
    files: Vec<File>,
    mentions: Vec<Mention>,
    request: Option<(RunId, u32)>,
}

impl Submitter {
    pub fn submit(self) {
        let draft = self.shell.draft;
        if draft.text().trim().is_empty() {
            return draft.focus();
        }
        let intent = self.intent();
        if !(self.shell.environment.tasks || intent.is_chat()) {
            return self.shell.warn(t("error_needs_extension"), String::new());
        }
        if matches!(intent, Intent::Task(_)) && untrack(|| self.has_card()) {
            return self.shell.warn(word("refusal", ErrorCode::CardWaiting), String::new());
        }
        let along = ComposerState {
            with_tab: draft.with_tab.get_untracked(),
            with_selection: draft.selection.with_untracked(Option::is_some),
            may_answer: !draft.text().trim_start().starts_with("/do"),
            files: draft.files.get_untracked(),
            mentions: draft.mentions.get_untracked(),
            request: untrack(|| self.open_request()),
        };
        match &intent {
            Intent::Switch { asking } => {
                draft.asking.set(*asking);
                draft.set_text("");
            }
            Intent::New(rest) => {
                draft.set_text(rest);
                self.shell.begin_here(false);
            }
            Intent::Reply(_) | Intent::View(_) | Intent::Start(..) | Intent::Script(_) => draft.clear(false),
            Intent::Models(rest) | Intent::Automations(_, rest) => draft.set_text(rest),
            Intent::Task(_) => {
                settings::request_search();
                draft.clear(true);
            }
            Intent::Question(_) | Intent::PageQuestion(_) | Intent::CouncilQuestion(_) => draft.clear(true),
        }
        self.shell.notice.set(None);
        self.shell.following.set_value(true);
        match intent {
            Intent::Models(_) => self.shell.show(Screen::Models),
            Intent::Automations(section, _) => routines::show(self.routines, section),
            Intent::Script(_) => routines::show(self.routines, Section::Scripts),
            _ => self.shell.show(Screen::Conversation),
        }
        let turn = draft.turn();
        spawn_local(async move {
            let _turn = turn.await;
            if let Err(message) = self.send(intent, along).await {
                draft.put_back();
                self.shell.warn(message, String::new());
            }
            // Otherwise the shortcut would run the text that has just been sent.
            self.shell.send_draft();
        });
    }

    /// Asks with a saved prompt. If something is drafted, the command is put before it for the user to send.
    pub fn suggest(self, command: &str) {
        let drafted = self.shell.draft.text();
        self.shell.draft.asking.set(true);
        if drafted.trim().is_empty() {
            self.shell.draft.set_text(command);
            self.submit();
        } else {
            self.shell.draft.set_text(&format!("{command} {drafted}"));
            self.shell.draft.focus();
            self.shell.send_draft();
        }
    }

    pub fn intent(self) -> Intent {
        let (text, asking) = (self.shell.draft.text(), self.shell.draft.asking.get_untracked());
        let is_awaited = untrack(|| self.open_request()).is_some();
        let commands: Vec<String> =
            self.startables.get_untracked().into_iter().map(|startable| startable.command).collect();
        match Intent::of(&text, asking, is_awaited, &self.prompts.read_untracked(), &commands) {
            // Where there are no page scripts, "write me a script" is a question like any other.
            Intent::Script(request) if !self.shell.environment.tasks && request == text.trim() => {
                Intent::Question(request)
            }
            intent => intent,
        }
    }

    pub fn has_card(self) -> bool {
        self.shell.environment.tasks
            && self.chat.read().last_run().is_some_and(|run| run.request.is_some() && run.state == RunState::Waiting)
    }

    /// The run that is waiting for a typed answer, and the id of its request.
    pub fn open_request(self) -> Option<(RunId, u32)> {
        let state = self.chat.read();
        let run = state.last_run().filter(|run| self.shell.environment.tasks && run.state == RunState::Waiting)?;
        let request = run.request.as_ref().filter(|request| matches!(request.need, Need::Answer { .. }))?;
        Some((run.id.clone(), request.id))
    }

    async fn send(self, intent: Intent, along: ComposerState) -> Result<(), String> {
        let active = tabs::active(Some(self.shell.window)).await;
        let is_council = matches!(intent, Intent::CouncilQuestion(_));
        let needs_page = is_council || matches!(intent, Intent::PageQuestion(_));
        let command = match intent {
            Intent::Switch { .. } | Intent::New(_) | Intent::Models(_) | Intent::Automations(..) => return Ok(()),
            Intent::Start(command, line) => {
                return routines::start_typed(self.routines, self.startables.get_untracked(), &command, &line);
            }
            Intent::Script(request) => {
                Command::Scripts(ScriptCommand::Generate { request, tab: active.map(|tab| tab.id) })
            }
            Intent::View(goal) => {
                Command::Look { tab: active.ok_or_else(|| word("refusal", ErrorCode::NoTab))?.id, goal, budget: None }
            }
            Intent::Reply(text) => {
                let (run, request) = along.request.ok_or_else(|| word("refusal", ErrorCode::NoSuchRun))?;
                Command::Reply { run, request, reply: UserReply::Text(text) }
            }
            Intent::Task(task) => {
                let (tab, files) =
                    (active.filter(|_| along.with_tab).map(|tab| tab.id), files::read(&along.files).await?);
                Command::Start(NewTask {
                    task,
                    tab,
                    files,
                    with_selection: along.with_selection,
                    may_answer: along.may_answer,
                })
            }
            Intent::Question(text) | Intent::PageQuestion(text) | Intent::CouncilQuestion(text) => {
                for file in files::read(&along.files).await? {
                    self.shell.send(Command::Attach { source: Source::File(file), show: false });
                }
                self.shell.draft.files_attached();
                let tab = active.filter(|tab| needs_page || (along.with_tab && context::is_readable(tab)));
                let choice = Some(if is_council { Choice::Council } else { picker::chosen_model(self.choices) });
                Command::Ask(Question {
                    text,
                    tab: tab.map(|tab| tab.id),
                    choice,
                    mentions: along.mentions,
                    with_selection: along.with_selection,
                })
            }
        };
        self.shell.send(command);
        Ok(())
    }
}

/// Runs a question as a task, in the active tab.
pub fn run_as_task(shell: Shell, task: String) {
    settings::request_search();
    shell.notice.set(None);
    shell.following.set_value(true);
    spawn_local(async move {
        let tab = tabs::active(Some(shell.window)).await.map(|tab| tab.id);
        shell.send(Command::Start(NewTask { task, tab, ..NewTask::default() }));
    });
    shell.draft.focus();
}
