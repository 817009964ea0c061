//! The web app's socket, which stands for one window and speaks the panel's own commands and events.

use super::relay::NANO;
use super::session::{SHARED_SETTINGS, UserSession};
use super::socket::{self, Ending, Inbox, Limits, Outbox, TOO_MANY, Upgrade};
use crate::limits::{Caller, Group};
use crate::state::now;
use crate::{App, Error, Result, User, auth, origins};
use app::{ClientId, Platform, needs_browser};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use protocol::relay::Offer;
use protocol::{
    Command, CommandError, CommandMessage, ErrorCode, Event, LibraryEvent, SiteCommand, SiteEvent, SiteStatus,
    WindowId, WorkflowCommand,
};
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::rc::Rc;

const MAX_SOCKETS: usize = 20;
/// A file of 10 MB as base64, and a draft at every key press.
const LIMITS: Limits = Limits { message_bytes: 16 * 1024 * 1024, messages_a_minute: 3_000 };

struct WebApp {
    session: Rc<UserSession>,
    client: ClientId,
    outbox: Outbox,
    /// The status, the chat sites and the settings, as they were last sent.
    sent: RefCell<[Value; 3]>,
}

/// The web app's WebSocket. It needs a bearer token, or the session cookie and the server's own `Origin`.
#[utoipa::path(
    get,
    path = "/app/ws",
    responses(
        (status = 101, description = "The socket is open"),
        (status = 400, description = "The request is not for a WebSocket", body = crate::ErrorBody),
        (status = 403, description = "The request has a cookie, and not the server's own `Origin`", body = crate::ErrorBody)
    )
)]
pub async fn app_socket(State(app): State<App>, user: User, headers: HeaderMap, upgrade: Upgrade) -> Result<Response> {
    // CORS does not cover a socket, so a browser would send the cookie from an allowed origin too.
    let origin = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    let is_own = origin.is_some_and(|origin| origins::is_own(&app, origin, headers.get(header::HOST)));
    if !is_own && auth::authorization(&headers).is_none() {
        let message = "A cookie counts only from this server's own Origin. Open the web app at /, or send a token.";
        return Err(Error::new(StatusCode::FORBIDDEN, message));
    }
    socket::accept(app, user, upgrade, LIMITS, serve)
}

async fn serve(session: Rc<UserSession>, mut inbox: Inbox, outbox: Outbox) -> Ending {
    if session.clients.windows().len() >= MAX_SOCKETS {
        return TOO_MANY;
    }
    let (mut changes, mut relay_changes) =
        (session.platform.changes.subscribe(), session.platform.models.relay.news.subscribe());
    let web_app = WebApp::connect(session, outbox);
    let (session, client) = (&web_app.session, web_app.client);
    let ending = loop {
        let is_greeted = session.window_of(client).is_ok();
        let text = tokio::select! {
            _ = changes.changed(), if is_greeted => None,
            _ = relay_changes.changed(), if is_greeted => None,
            text = inbox.next() => match text {
                Ok(text) => Some(text),
                Err(ending) => break ending,
            },
        };
        if let Err(ending) = inbox.check_session().await {
            break ending;
        }
        let (id, outcome) = match text.map(|text| crate::extract::decode(text.as_bytes()).map(CommandMessage::read)) {
            None => (None, web_app.send_models().await.map(|()| None)),
            Some(Err(cause)) => (None, Err(bad_command(&cause))),
            Some(Ok((id, Err(error)))) => (id, Err(error)),
            Some(Ok((id, Ok(command)))) => (id, Box::pin(web_app.handle(command)).await),
        };
        session.reply(client, id, outcome);
    };
    session.clients.disconnect(client);
    session.close_window(web_app.window()).await;
    ending
}

impl WebApp {
    fn connect(session: Rc<UserSession>, outbox: Outbox) -> Self {
        let (client, server, own) =
            (session.platform.new_client(), App::clone(&session.platform.server), outbox.clone());
        session.clients.connect(client, move |event| match event {
            Event::PartialAnswer { .. } => own.offer(event),
            Event::Library(LibraryEvent::Overview(overview)) => {
                let mut overview = overview.clone();
                overview.prompts.retain(|prompt| !prompt.built_in || server.options.allows_built_in(&prompt.name));
                own.send(&Event::Library(LibraryEvent::Overview(overview)));
            }
            _ => own.send(event),
        });
        let web_app = Self { session, client, outbox, sent: RefCell::default() };
        web_app.session.clients.change(web_app.window(), |_| ());
        web_app
    }

    fn window(&self) -> WindowId {
        WindowId(self.client as i32)
    }

    async fn handle(&self, mut command: Command) -> Result<Option<Event>, CommandError> {
        let platform = &self.session.platform;
        match &mut command {
            Command::Hello { window } => *window = self.window(),
            _ => drop(self.session.window_of(self.client)?),
        }
        if let Command::Ask(protocol::Question { text, .. }) | Command::Edit { text, .. } = &command {
            platform.check_prompt(text).await?;
        }
        if let Command::Retry { answer, .. } = &command
            && let Some(question) = self.session.answer(answer).await?.question
        {
            platform.check_prompt(&self.session.question(&question).await?.text).await?;
        }
        if matches!(
            command,
            Command::Ask(_)
                | Command::Retry { .. }
                | Command::Edit { .. }
                | Command::Seat { .. }
                | Command::Workflows(WorkflowCommand::Run { .. } | WorkflowCommand::Resume { .. })
        ) {
            let counted = platform.server.limits.count(Caller::User(platform.user), Group::of("/ext/chat/"), now());
            counted.map_err(|error| bad_command(&error.message))?;
            platform.reload_settings().await?;
        }
        self.session.handle_command(self.client, command, async |command| self.handle_own(command).await).await
    }

    async fn handle_own(&self, command: Command) -> Result<Option<Event>, CommandError> {
        let (database, user) = (&self.session.platform.server.database, self.session.platform.user);
        match command {
            Command::Hello { .. } => {
                let is_saved = database.preferences(user).await?.auto_save;
                self.session.clients.change(self.window(), |state| state.place.temporary = !is_saved);
                self.sent.take();
            }
            Command::RefreshStatus | Command::Sites(SiteCommand::Refresh) => drop(self.sent.take()),
            Command::ChangeSettings { fields } => {
                let mut changes = Map::new();
                for (field, value) in fields {
                    let (_, key) =
                        SHARED_SETTINGS.into_iter().find(|(shared, _)| *shared == field).ok_or_else(needs_browser)?;
                    changes.insert(key.to_owned(), value);
                }
                let changed = database.preferences(user).await?.changed(changes);
                database.save_preferences(user, &changed.map_err(|error| bad_command(&error.message))?).await?;
                self.session.platform.changes.send_replace(());
            }
            _ => return Err(needs_browser()),
        }
        self.send_models().await.map(|()| None)
    }

    /// Sends whichever of the status, the chat sites and the settings have changed.
    async fn send_models(&self) -> Result<(), CommandError> {
        let platform = &self.session.platform;
        platform.reload_settings().await?;
        let site = |Offer { id, name, host, state }| SiteStatus {
            id: id.trim_start_matches("browser:").to_owned(),
            name,
            host,
            state,
            ..SiteStatus::default()
        };
        let list = platform.models.relay.models().into_iter().filter(|offer| offer.id != NANO).map(site).collect();
        let now = [
            json!(Event::Status(platform.models.status())),
            json!(Event::Sites(SiteEvent::Sites { list })),
            json!({"type": "settings", "settings": *platform.settings()}),
        ];
        let before = self.sent.replace(now.clone());
        now.iter().zip(before).filter(|(now, before)| *now != before).for_each(|(now, _)| self.outbox.send(now));
        Ok(())
    }
}

fn bad_command(detail: &str) -> CommandError {
    CommandError::new(ErrorCode::BadCommand, detail)
}
