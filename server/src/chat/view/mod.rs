//! The web app's back end: one socket, which speaks the panel's own commands and events.
//!
//! A socket stands for one window. Whoever changes the library only says that something has changed. The view then
//! reads what it shows again and sends what differs, so a sync, a request and another socket all work alike.

mod commands;
mod showing;

use super::refusal_of;
use super::session::UserSession;
use super::socket::{self, Ending, Inbox, Limits, Outbox, TOO_MANY, Upgrade};
use crate::{App, Error, Result, User, auth, origins};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use library::Entry;
use protocol::{Capture, Command, ConversationId, ErrorCode, Event, Mark, Place, RunId};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

const MAX_VIEWS: usize = 20;
/// A file of 10 MB as base64, and a draft at every key press.
const LIMITS: Limits = Limits { message_bytes: 16 * 1024 * 1024, messages_a_minute: 3_000 };

pub struct View {
    outbox: Outbox,
    window: RefCell<Window>,
}

#[derive(Default)]
struct Window {
    conversation: Option<ConversationId>,
    /// Where the next new conversation goes.
    place: Place,
    /// The entries as they were last sent.
    shown: BTreeMap<RunId, Entry>,
    /// Where what is shown begins, if there are earlier entries.
    earlier: Option<Mark>,
    /// The last that was sent of each event that replaces the one before.
    told: BTreeMap<&'static str, Value>,
    /// What is attached to the next question.
    context: Vec<Capture>,
    /// The part of a file that has been sent for import so far.
    import: Option<library::Import>,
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
    if session.views.borrow().len() >= MAX_VIEWS {
        return TOO_MANY;
    }
    let view = Rc::new(View { outbox, window: RefCell::default() });
    session.views.borrow_mut().push(Rc::clone(&view));
    let (mut changes, mut relay_news) = (session.changes.subscribe(), session.models.relay.news.subscribe());
    let mut is_greeted = false;
    let ending = loop {
        let wake = tokio::select! {
            _ = changes.changed(), if is_greeted => Wake::Library,
            _ = relay_news.changed(), if is_greeted => Wake::Relay,
            text = inbox.next() => match text {
                Ok(text) => Wake::Command(crate::extract::decode(text.as_bytes())),
                Err(ending) => break ending,
            },
        };
        if let Err(ending) = inbox.check_session().await {
            break ending;
        }
        let result = match wake {
            Wake::Library => view.refresh(&session).await,
            Wake::Relay => view.tell_models(&session).await,
            Wake::Command(Err(error)) => Err(bad_command(&error)),
            Wake::Command(Ok(command)) => {
                is_greeted |= matches!(*command, Command::Hello { .. });
                match is_greeted {
                    true => Box::pin(view.obey(&session, *command)).await,
                    false => Err(bad_command("Say hello first.")),
                }
            }
        };
        if let Err(error) = result {
            let (kind, detail) = refusal_of(error);
            view.send(&Event::Refused { kind, detail });
        }
    };
    session.views.borrow_mut().retain(|other| !Rc::ptr_eq(other, &view));
    ending
}

enum Wake {
    Library,
    Relay,
    Command(std::result::Result<Box<Command>, String>),
}

impl View {
    pub fn conversation(&self) -> Option<ConversationId> {
        self.window.borrow().conversation.clone()
    }

    pub fn send(&self, event: &Event) {
        if matches!(event, Event::PartialAnswer { .. }) { self.outbox.offer(event) } else { self.outbox.send(event) }
    }

    /// Sends an entry, unless it is shown just so.
    pub fn show_entry(&self, entry: Entry) {
        let before = self.window.borrow_mut().shown.insert(entry.id().clone(), entry.clone());
        if before.as_ref() != Some(&entry) {
            self.send(&match entry {
                Entry::Run(run) => Event::Run(Box::new(run)),
                Entry::Message(message) => Event::Message(Box::new(message)),
            });
        }
    }
}

fn bad_command(detail: &str) -> library::Error {
    library::Error::Refused(ErrorCode::BadCommand, detail.to_owned())
}
