//! The one dispatcher of the clients' commands.

use crate::{App, ClientId, Platform, Result};
use protocol::{
    Command, CommandError, CommandId, ErrorCode, Event, LibraryCommand, LibraryEvent, MAX_QUESTION_CHARS,
    RoutineCommand, RunErrorKind, WindowId,
};
use std::rc::Rc;

/// The user's text without the blanks around it, unless it is empty or has more than `limit` characters.
pub fn checked(text: &str, limit: usize, too_long: ErrorCode) -> Result<&str> {
    Ok(assistant::question::typed(text, limit, too_long)?)
}

impl<P: Platform> App<P> {
    /// Gives the event that answers the command, if any. `to_platform` gets the commands that are about the
    /// platform's own settings and services, and also each hello, ahead of the application.
    pub async fn handle_command(
        self: &Rc<Self>,
        client: ClientId,
        command: Command,
        to_platform: impl AsyncFnOnce(Command) -> Result<Option<Event>>,
    ) -> Result<Option<Event>> {
        // Set before the lock is taken, because a slow command may overtake the hello that came before it.
        if let Command::Hello { window } = command {
            self.clients.set_window(client, window);
        }
        let _lock = if is_slow(&command) { None } else { Some(self.command_lock.lock().await) };
        let window = || self.window_of(client);
        match command {
            Command::Hello { .. } => {
                to_platform(command).await?;
                self.welcome(client, window()?).await?;
            }
            Command::Draft { text, is_asking } => {
                let draft = protocol::clip(&text, 2 * MAX_QUESTION_CHARS);
                if !draft.is_empty() && !is_asking {
                    // The agent's code loads while the user types.
                    self.spawn(async |_| {
                        P::run_handlers().await;
                    });
                }
                self.clients.change(window()?, |state| (state.draft, state.is_asking) = (draft, is_asking));
            }
            Command::Open { conversation, entry } => self.open(window()?, conversation, entry.as_ref()).await?,
            Command::New { place } => {
                self.clients.change(window()?, |state| state.place = place);
                self.show(window()?, None, None).await?;
            }
            Command::ShowEarlier { before } => return self.earlier(window()?, &before).await.map(Some),
            Command::ShowLedger { run } => {
                return Ok(Some(Event::Ledger { entries: self.ledger_of(&run).await?, run }));
            }
            Command::DeleteConversation { conversation } => self.delete_conversation(&conversation).await?,
            Command::DeleteEntry { entry } => {
                let conversation = self.clients.conversation_in(window()?).ok_or(ErrorCode::NotFound)?;
                self.delete_entries(&conversation, vec![entry]).await?;
            }

            Command::Start(task) => self.handle_request(window()?, task, None).await?,
            Command::Stop { run } => self.stop(&run).await?,
            Command::Pause { run } => self.steer(&run, |run| run.interrupt(RunErrorKind::UserPaused))?,
            Command::Resume { run } => self.with_later_steps(window()?, &run, self.resume_run(&run, window()?)).await?,
            Command::Reply { run, request, reply } => self.reply_to_run(&run, request, reply).await?,

            Command::Ask(question) => self.ask(window()?, question).await?,
            Command::Retry { answer, choice } => {
                self.with_later_steps(window()?, &answer, self.retry(window()?, &answer, choice)).await?
            }
            Command::Edit { question, text } => self.edit(window()?, &question, &text).await?,
            Command::Seat { answer, seat, order } => {
                self.with_later_steps(window()?, &answer, self.handle_seat_command(window()?, &answer, seat, order))
                    .await?
            }
            Command::Remember { answer, accept } => self.remember(&answer, accept).await?,

            Command::Attach { source, show } => self.attach(window()?, source, show, false).await?,
            Command::Detach { capture } => self.detach(window()?, &capture).await?,
            Command::ShowCapture { capture, page } => self.show_capture(window()?, &capture, page, None).await?,
            Command::Recapture { capture } => self.recapture(window()?, &capture).await?,
            Command::Reveal { answer, version, number } => {
                self.reveal_citation(window()?, &answer, version, number).await?
            }

            Command::Library(command) => return self.awake(P::library_handler().await(self, client, command)).await,
            Command::Workflows(command) => {
                return (P::automation_handlers().await.workflows)(self, window()?, command).await;
            }
            Command::Routines(RoutineCommand::Record { .. } | RoutineCommand::StopRecording { .. })
            | Command::Look { .. }
            | Command::ChangeSettings { .. }
            | Command::AddSiteRule { .. }
            | Command::AddSecret(_)
            | Command::DeleteSecret { .. }
            | Command::Sites(_)
            | Command::Scripts(_)
            | Command::Host(_)
            | Command::Server(_)
            | Command::RefreshStatus
            | Command::DownloadNano
            | Command::FindLocal => return to_platform(command).await,
            Command::Routines(command) => {
                return (P::automation_handlers().await.routines)(self, window()?, command).await;
            }
        }
        Ok(None)
    }

    pub fn window_of(&self, client: ClientId) -> Result<WindowId> {
        self.clients.window_of(client).ok_or_else(|| CommandError::new(ErrorCode::BadCommand, "Say hello first."))
    }

    /// Sends the outcome of a command to the client that gave it.
    pub fn reply(&self, client: ClientId, command_id: Option<CommandId>, outcome: Result<Option<Event>>) {
        let events = match outcome {
            Ok(event) => [event, command_id.map(|command_id| Event::Accepted { command_id })],
            Err(CommandError { kind, detail }) => [Some(Event::Refused { kind, detail, command_id }), None],
        };
        events.iter().flatten().for_each(|event| self.clients.send(client, event));
    }

    /// Sends all that a new client needs.
    async fn welcome(self: &Rc<Self>, client: ClientId, window: WindowId) -> Result<()> {
        let send = |event| self.clients.send(client, &event);
        let state = self.clients.state(window);
        let conversation = match &state {
            Some(state) => self.unseen_scheduled_run(state.conversation.as_ref()).or(state.conversation.clone()),
            None => self.orphaned_conversation().await,
        };
        let state = state.unwrap_or_default();
        let has_draft = !state.draft.is_empty();
        if has_draft {
            send(Event::Draft { text: state.draft });
        }
        if let Some(selection) = state.selection {
            send(Event::Compose { selection: Some(selection.value) });
        }
        if !state.context.is_empty() || (state.is_asking && has_draft) {
            send(Event::Asking);
        }
        send(Event::Context { captures: state.context });
        self.show(window, conversation, None).await?;
        send(Event::Library(LibraryEvent::Overview(self.library().await?.overview().await?)));
        self.announce_workflows().await;
        self.announce_routines().await;
        send(self.watch_list());
        self.routine_draft().await.into_iter().for_each(|draft| send(Event::Routines(draft)));
        Ok(())
    }
}

/// These take long, so they hold no other command up. Those that change something take the lock for that part.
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
