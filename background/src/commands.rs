//! Carries out the panels' commands.

use crate::parts;
use crate::store::library;
use crate::worker::{Worker, awake};
use agent::view::{DEFAULT_BUDGET, Goal, Ranking};
use library::StoreError;
use protocol::{Command, ErrorCode, Event, LibraryCommand, LibraryEvent, RunErrorKind, TabId, WindowId};
use serde_json::Value;
use std::rc::Rc;

/// Why a command was not carried out.
#[derive(Debug, Clone)]
pub struct CommandError {
    pub kind: ErrorCode,
    pub detail: String,
}

impl CommandError {
    pub fn new(kind: ErrorCode, detail: impl AsRef<str>) -> Self {
        Self { kind, detail: protocol::clip(detail.as_ref(), 300) }
    }

    pub fn event(self) -> Event {
        Event::Refused { kind: self.kind, detail: self.detail }
    }
}

impl std::fmt::Display for CommandError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", <&str>::from(self.kind), self.detail)
    }
}

impl From<ErrorCode> for CommandError {
    fn from(kind: ErrorCode) -> Self {
        Self::new(kind, "")
    }
}

impl From<StoreError> for CommandError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Newer => ErrorCode::NewerRecord.into(),
            error => Self::new(ErrorCode::Storage, error.to_string()),
        }
    }
}

impl From<library::Error> for CommandError {
    fn from(error: library::Error) -> Self {
        match error {
            library::Error::Store(error) => error.into(),
            library::Error::Refused(kind, detail) => Self::new(kind, detail),
        }
    }
}

impl From<chrome::Error> for CommandError {
    fn from(error: chrome::Error) -> Self {
        Self::new(ErrorCode::Storage, error.0)
    }
}

/// The user's text without the blanks around it, unless it is empty or has more than `limit` characters.
pub fn checked(text: &str, limit: usize, too_long: ErrorCode) -> Result<&str, CommandError> {
    Ok(assistant::question::typed(text, limit, too_long)?)
}

impl Worker {
    pub async fn handle_command(self: &Rc<Self>, panel: u32, message: Value) {
        let result = match serde_json::from_value(message) {
            Ok(command) => {
                // A slow command skips the turnstile, and so may overtake the hello that came before it.
                if let Command::Hello { window } = command {
                    self.panels.greet(panel, window);
                }
                let _turn = if is_slow(&command) { None } else { Some(self.command_lock.lock().await) };
                self.carry_out(panel, command).await
            }
            Err(error) => Err(CommandError::new(ErrorCode::BadCommand, error.to_string())),
        };
        if let Some(event) = result.unwrap_or_else(|refused| Some(refused.event())) {
            self.panels.post(panel, &event);
        }
    }

    async fn carry_out(self: &Rc<Self>, panel: u32, command: Command) -> Result<Option<Event>, CommandError> {
        let window =
            || self.panels.window_of(panel).ok_or_else(|| CommandError::new(ErrorCode::BadCommand, "say hello first"));
        match command {
            Command::Hello { window } => self.welcome(panel, window).await?,
            Command::Start(task) => {
                let window = window()?;
                let selection =
                    self.panels.change(window, |state| state.selection.take()).filter(|_| task.with_selection);
                self.start_run(window, task, selection).await?;
            }
            Command::Stop { run } if self.workflows.card(&run).is_some() => self.stop_workflow(&run).await?,
            Command::Stop { run } if self.stop_batch(&run).await? => {}
            Command::Stop { run } => match self.chats.get(&run) {
                Some(job) => self.stop_chat(&job).await,
                None => self.steer(&run, agent::Run::stop)?,
            },
            Command::Pause { run } => self.steer(&run, |run| run.interrupt(RunErrorKind::UserPaused))?,
            Command::Resume { run } => {
                self.resume(&run, window()?).await?;
                self.follow_step(window()?, &run).await?;
            }
            Command::Reply { run, request, reply } => self.reply(&run, request, reply).await?,
            Command::Draft { text, is_asking } => {
                let draft = protocol::clip(&text, 2 * protocol::MAX_QUESTION_CHARS);
                self.panels.change(window()?, |state| (state.draft, state.is_asking) = (draft, is_asking));
            }
            Command::Open { conversation, entry } => self.show(window()?, conversation, entry.as_ref()).await?,
            Command::New { place } => self.begin_anew(window()?, place).await?,
            Command::ShowEarlier { before } => return self.earlier(window()?, &before).await.map(Some),
            Command::ListConversations => {
                return Ok(Some(Event::Conversations { list: library().await?.conversations().await? }));
            }
            Command::DeleteConversation { conversation } => self.delete_conversation(&conversation).await?,
            Command::DeleteEntry { entry } => {
                let conversation = self.panels.state(window()?).and_then(|state| state.conversation);
                self.delete_entries(&conversation.ok_or(ErrorCode::NotFound)?, vec![entry]).await?;
            }
            Command::ShowLedger { run } => {
                return Ok(Some(Event::Ledger { entries: self.ledger_of(&run).await?, run }));
            }
            Command::Ask(question) => self.ask(window()?, question).await?,
            Command::Retry { answer, choice } => {
                self.retry(window()?, &answer, choice).await?;
                self.follow_step(window()?, &answer).await?;
            }
            Command::Edit { question, text } => self.edit(window()?, &question, &text).await?,
            Command::Seat { answer, seat, order } => {
                self.order_seat(window()?, &answer, seat, order).await?;
                self.follow_step(window()?, &answer).await?;
            }
            Command::Remember { answer, accept } => self.remember(&answer, accept).await?,
            Command::Attach { source, show } => self.attach(window()?, source, show, false).await?,
            Command::Detach { capture } => self.detach(window()?, &capture).await?,
            Command::ShowCapture { capture, page } => self.show_capture(window()?, &capture, page, None).await?,
            Command::Recapture { capture } => self.recapture(window()?, &capture).await?,
            Command::Reveal { answer, version, number } => {
                self.reveal_citation(window()?, &answer, version, number).await?
            }
            Command::Library(command) => awake(parts::library().await(self, panel, command)).await?,
            Command::Sites(command) => {
                return Ok(parts::sites().await(self, window()?, command).await?.map(Event::Sites));
            }
            Command::Routines(command) => {
                return Ok(parts::routines().await(self, window()?, command).await?.map(Event::Routines));
            }
            Command::Workflows(command) => {
                return Ok(parts::workflows().await(self, window()?, command).await?.map(Event::Workflows));
            }
            Command::Scripts(command) => {
                return Ok(parts::scripts().await(self, window()?, command).await?.map(Event::Scripts));
            }
            Command::Server(command) => self.notify_sync(crate::server::SyncEvent::Command(command)),
            Command::ChangeSettings { fields } => self.change_preferences(self.preferences.change(fields)).await?,
            Command::AddSiteRule { site, rule } => {
                self.change_preferences(self.preferences.add_site_rule(&site, rule)).await?
            }
            Command::AddSecret(secret) => self.change_preferences(self.preferences.add_secret(secret)).await?,
            Command::DeleteSecret { name, site } => {
                self.change_preferences(self.preferences.replace_secret(&name, &site, None)).await?
            }
            Command::Host(command) => self.handle_host_command(panel, command),
            Command::RefreshStatus => {
                self.handle_host_command(panel, protocol::HostCommand::Refresh);
                self.probe().await
            }
            Command::DownloadNano => awake(self.client.download()).await,
            Command::FindLocal => {
                let given = &self.preferences.settings().local_endpoint;
                let http = chrome::LocalFetch::default();
                let found = hybrid_client::engines::local::discover(&http, &chrome::BrowserClock, given);
                self.client.offer_local(futures::join!(found, self.client.probe()).0);
            }
            Command::Look { tab, goal, budget } => return self.look(tab, &goal, budget).await.map(Some),
        }
        Ok(None)
    }

    /// The change holds from the very next command, without waiting for Chrome to announce it.
    pub async fn change_preferences(
        &self,
        change: impl Future<Output = Result<(), CommandError>>,
    ) -> Result<(), CommandError> {
        change.await?;
        self.reload_preferences().await;
        Ok(())
    }

    async fn welcome(self: &Rc<Self>, panel: u32, window: WindowId) -> Result<(), CommandError> {
        self.notify_sync(crate::server::SyncEvent::Wake);
        self.handle_host_command(panel, protocol::HostCommand::Refresh);
        self.spawn(async move |worker| {
            // The first status waits for Chrome's answer, so that the set-up card does not flash at someone with Nano.
            worker.client.probe().await;
            worker.panels.post(panel, &Event::Status(worker.client.status()));
            worker.sites.announce();
            futures::join!(worker.probe(), worker.sites.check());
        });
        let state = self.panels.state(window);
        let conversation = match &state {
            Some(state) => self.scheduled_in_need(state.conversation.as_ref()).or(state.conversation.clone()),
            None => self.orphaned_conversation().await,
        };
        let state = state.unwrap_or_default();
        let has_draft = !state.draft.is_empty();
        if has_draft {
            self.panels.post(panel, &Event::Draft { text: state.draft });
        }
        if let Some(selection) = state.selection {
            self.panels.post(panel, &Event::Compose { selection: Some(selection.value) });
        }
        if !state.context.is_empty() || (state.is_asking && has_draft) {
            self.panels.post(panel, &Event::Asking);
        }
        self.panels.post(panel, &Event::Context { captures: state.context });
        self.show(window, conversation, None).await?;
        self.spawn(async |worker| worker.announce_scripts().await);
        self.panels.post(panel, &Event::Library(LibraryEvent::Overview(library().await?.overview().await?)));
        self.announce_workflows().await;
        self.announce_routines().await;
        if let Some(draft) = crate::routines::recording::kept_draft().await {
            self.panels.post(panel, &Event::Routines(draft));
        }
        Ok(())
    }

    async fn look(&self, tab: TabId, goal: &str, budget: Option<u32>) -> Result<Event, CommandError> {
        let page = self.driver.look(tab).await.map_err(|_| ErrorCode::NoTab)?;
        let ranking =
            Ranking::new(&page, &Goal { task: &protocol::clip(goal, protocol::MAX_TASK_CHARS), ..Goal::default() });
        let budget = budget.map_or(DEFAULT_BUDGET, |budget| budget as usize);
        Ok(Event::View { text: ranking.view(budget, &mut agent::Refs::default()).text })
    }
}

/// These take long, so they hold no other command up. Those that change something take their turn for that part.
fn is_slow(command: &Command) -> bool {
    use Command::*;
    matches!(
        command,
        RefreshStatus
            | DownloadNano
            | FindLocal
            | Look { .. }
            | Reveal { .. }
            | Sites(_)
            | Scripts(_)
            | Library(LibraryCommand::Export)
    )
}
