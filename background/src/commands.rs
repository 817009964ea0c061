//! Carries out the panels' commands.

use crate::store::library;
use crate::worker::{Worker, awake};
use agent::view::{DEFAULT_BUDGET, Goal, Ranking};
use library::StoreError;
use protocol::{Command, ConversationId, Event, Refusal, TabId, TroubleKind, WindowId};
use serde_json::Value;
use std::rc::Rc;

/// A longer draft is not kept, as it could not be run.
const MAX_DRAFT_CHARS: usize = 4 * protocol::MAX_TASK_CHARS;

/// Why a command was not carried out.
#[derive(Debug)]
pub struct Refused {
    kind: Refusal,
    detail: String,
}

impl Refused {
    pub fn new(kind: Refusal, detail: impl AsRef<str>) -> Self {
        Self { kind, detail: protocol::clip(detail.as_ref(), 200) }
    }

    pub fn event(self) -> Event {
        Event::Refused { kind: self.kind, detail: self.detail }
    }
}

impl From<Refusal> for Refused {
    fn from(kind: Refusal) -> Self {
        Self::new(kind, "")
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Newer => Refusal::NewerRecord.into(),
            error => Self::new(Refusal::Storage, error.to_string()),
        }
    }
}

impl From<chrome::Error> for Refused {
    fn from(error: chrome::Error) -> Self {
        Self::new(Refusal::Storage, error.0)
    }
}

impl Worker {
    pub async fn obey(self: &Rc<Self>, panel: u32, message: Value) {
        let result = match serde_json::from_value(message) {
            // These take long and change nothing, so they hold no other command up.
            Ok(Command::RefreshStatus) => return self.probe().await,
            Ok(Command::DownloadNano) => return awake(self.client.download()).await,
            Ok(Command::Look { tab, goal, budget }) => self.look(tab, &goal, budget).await.map(Some),
            Ok(command) => {
                let _turn = self.turnstile.lock().await;
                self.carry_out(panel, command).await
            }
            Err(error) => Err(Refused::new(Refusal::BadCommand, error.to_string())),
        };
        if let Some(event) = result.unwrap_or_else(|refused| Some(refused.event())) {
            self.panels.post(panel, &event);
        }
    }

    async fn carry_out(self: &Rc<Self>, panel: u32, command: Command) -> Result<Option<Event>, Refused> {
        let window =
            || self.panels.window_of(panel).ok_or_else(|| Refused::new(Refusal::BadCommand, "say hello first"));
        match command {
            Command::Hello { window } => self.welcome(panel, window).await?,
            Command::Start(task) => {
                let window = window()?;
                let selection =
                    self.panels.change(window, |state| state.selection.take()).filter(|_| task.with_selection);
                self.start_run(window, task, selection).await?;
            }
            Command::Stop { run } => self.steer(&run, agent::Run::stop)?,
            Command::Pause { run } => self.steer(&run, |run| run.interrupt(TroubleKind::UserPaused))?,
            Command::Resume { run } => self.resume(&run, window()?).await?,
            Command::Reply { run, request, reply } => self.reply(&run, request, reply).await?,
            Command::Draft { text } => {
                self.panels.change(window()?, |state| state.draft = protocol::clip(&text, MAX_DRAFT_CHARS))
            }
            Command::Open { conversation } => self.show(window()?, conversation).await?,
            Command::ListConversations => {
                return Ok(Some(Event::Conversations { list: library().await?.conversations().await? }));
            }
            Command::DeleteConversation { conversation } => {
                self.delete_conversation(&conversation).await?;
                for window in self.panels.windows_showing(&conversation) {
                    self.show(window, None).await?;
                }
                self.panels.tell_all(&Event::Conversations { list: library().await?.conversations().await? });
            }
            Command::ShowLedger { run } => {
                return Ok(Some(Event::Ledger { entries: library().await?.ledger(&run).await?, run }));
            }
            Command::ChangeSettings { fields } => self.change_preferences(self.preferences.change(fields)).await?,
            Command::AddSiteRule { site, rule } => {
                self.change_preferences(self.preferences.add_site_rule(&site, rule)).await?
            }
            Command::AddSecret(secret) => self.change_preferences(self.preferences.add_secret(secret)).await?,
            Command::DeleteSecret { name, site } => {
                self.change_preferences(self.preferences.replace_secret(&name, &site, None)).await?
            }
            Command::RefreshStatus | Command::DownloadNano | Command::Look { .. } => unreachable!("obey takes these"),
        }
        Ok(None)
    }

    /// The change holds from the very next command, without waiting for Chrome to announce it.
    pub async fn change_preferences(&self, change: impl Future<Output = Result<(), Refused>>) -> Result<(), Refused> {
        change.await?;
        self.reload_preferences().await;
        Ok(())
    }

    async fn welcome(self: &Rc<Self>, panel: u32, window: WindowId) -> Result<(), Refused> {
        self.panels.greet(panel, window);
        self.spawn(async move |worker| {
            // The first status waits for Chrome's answer, so that the set-up card does not flash at someone with Nano.
            worker.client.probe().await;
            worker.panels.post(panel, &Event::Status(worker.client.status()));
            worker.probe().await;
        });
        let state = self.panels.state(window);
        let conversation = match &state {
            Some(state) => state.conversation.clone(),
            None => self.orphaned_conversation().await,
        };
        let state = state.unwrap_or_default();
        if !state.draft.is_empty() {
            self.panels.post(panel, &Event::Draft { text: state.draft });
        }
        if let Some(selection) = state.selection {
            self.panels.post(panel, &Event::Compose { selection: Some(selection.value) });
        }
        self.show(window, conversation).await
    }

    /// Makes `conversation` the window's, and sends the whole of it.
    pub async fn show(self: &Rc<Self>, window: WindowId, conversation: Option<ConversationId>) -> Result<(), Refused> {
        self.panels.change(window, |state| state.conversation.clone_from(&conversation));
        let mut runs = Vec::new();
        if let Some(id) = &conversation {
            runs = library().await?.runs(id).await?;
            // Only the latest run can be unfinished. Any other that looks so was cut off before it began.
            runs.iter_mut()
                .filter(|run| !run.state.is_over())
                .for_each(|run| run.state = protocol::RunState::Cancelled);
            if let Some(live) = self.latest_view(id).await {
                runs.retain(|run| run.id != live.id);
                runs.push(live);
            }
        }
        self.panels.tell_window(window, &Event::Conversation { id: conversation, runs });
        self.call_attention();
        Ok(())
    }

    async fn look(&self, tab: TabId, goal: &str, budget: Option<u32>) -> Result<Event, Refused> {
        let page = self.driver.look(tab).await.map_err(|_| Refusal::NoTab)?;
        let ranking =
            Ranking::new(&page, &Goal { task: &protocol::clip(goal, protocol::MAX_TASK_CHARS), ..Goal::default() });
        let budget = budget.map_or(DEFAULT_BUDGET, |budget| budget as usize);
        Ok(Event::View { text: ranking.view(budget, &mut agent::Refs::default()).text })
    }
}
