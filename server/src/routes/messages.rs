//! A conversation's entries as messages, and adding or deleting one with no model call.

use super::conversations::existing;
use super::{Done, timestamp, word};
use crate::extract::{Json, Path};
use crate::page_context::PageContext;
use crate::state::{UserLibrary, now, random_id};
use crate::{App, Error, Result, User};
use axum::extract::State;
use library::{Entry, StoreError};
use protocol::bridge::Role;
use protocol::{AssistantMessage, Capture, ConversationId, Message, Millis, RunId, RunState, UserMessage};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const MAX_CONTENT_CHARS: usize = 1_000_000;
/// A run is two messages: its task, under its own id, and its answer, with this after the id.
const ANSWER_SUFFIX: &str = ":answer";

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(add)).routes(routes!(remove))
}

#[derive(Serialize, ToSchema)]
pub(super) struct MessageReply {
    message_id: String,
    /// `user` or `assistant`.
    #[schema(value_type = String)]
    role: Role,
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_context: Option<PageContext>,
    created_at: String,
    /// `done`, `running`, `waiting`, `paused`, `failed` or `cancelled`.
    state: String,
}

#[derive(Deserialize, ToSchema)]
struct NewMessage {
    /// `user` or `assistant`.
    #[schema(value_type = String, example = "user")]
    role: Role,
    content: String,
    page_context: Option<PageContext>,
}

impl MessageReply {
    fn new(message_id: String, role: Role, content: String, at: Millis, state: RunState) -> Self {
        Self { message_id, role, content, page_context: None, created_at: timestamp(at), state: word(state) }
    }

    fn of(message: Message, captures: &[Capture]) -> Self {
        let (id, text) = (message.id().0.clone(), message.text().to_owned());
        let plain = Self::new(id, message.role(), text, message.at(), message.state());
        Self { page_context: PageContext::of(captures), ..plain }
    }
}

/// Adds a message with no model call.
#[utoipa::path(post, path = "/ext/chat/{id}/message", params(("id" = String, Path)), request_body = NewMessage,
    responses((status = 200, description = "The message, which is on disk", body = MessageReply)))]
async fn add(
    State(app): State<App>,
    user: User,
    Path(conversation): Path<ConversationId>,
    Json(new): Json<NewMessage>,
) -> Result<Json<MessageReply>> {
    existing(&user, &conversation).await?;
    if new.content.trim().is_empty() || new.content.chars().nth(MAX_CONTENT_CHARS).is_some() {
        return Err(Error::bad_request(format!("Give the message 1 to {MAX_CONTENT_CHARS} characters of content.")));
    }
    let at = user.library.next_entry_time(&conversation, now()).await?;
    let captures = new.page_context.unwrap_or_default().into_captures(at)?;
    let id = RunId(random_id());
    let message = UserMessage { id, conversation, at, text: new.content, ..UserMessage::default() };
    let message = save_with_context(&user.library, message, new.role, &captures, at).await?;
    // The library takes no message into a conversation that was deleted meanwhile.
    existing(&user, message.conversation()).await?;
    app.chats.library_changed(user.id);
    Ok(Json(MessageReply::of(message, &captures)))
}

/// Deletes a message. A run's task and answer go together.
#[utoipa::path(delete, path = "/ext/chat/{id}/messages/{message_id}",
    params(("id" = String, Path), ("message_id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(
    State(app): State<App>,
    user: User,
    Path((conversation, id)): Path<(ConversationId, String)>,
) -> Result<Json<Done>> {
    existing(&user, &conversation).await?;
    let id = RunId(id.strip_suffix(ANSWER_SUFFIX).unwrap_or(&id).to_owned());
    if user.library.entry(&id).await?.is_none_or(|entry| *entry.conversation() != conversation) {
        return Err(Error::not_found("message"));
    }
    user.library.delete_entries(&conversation, &[id], now()).await?;
    app.chats.library_changed(user.id);
    Ok(Done::json())
}

/// Keeps the captures, and then the message with their labels, as a question or an answer.
pub async fn save_with_context(
    library: &UserLibrary,
    mut message: UserMessage,
    role: Role,
    captures: &[Capture],
    now: Millis,
) -> Result<Message, StoreError> {
    for capture in captures {
        library.save_capture(&message.conversation, capture).await?;
        message.sources.absorb(&capture.sources);
        message.context.push(capture.summary.clone());
    }
    let message = match (role, message) {
        (Role::User, question) => Message::Question(question),
        (Role::Assistant, UserMessage { id, conversation, at, text, sources, context, .. }) => {
            AssistantMessage { id, conversation, at, text, sources, context, ..AssistantMessage::default() }.into()
        }
    };
    library.save_message(&message, now).await.map(|()| message)
}

pub(super) async fn messages_of(user: &User, conversation: &ConversationId) -> Result<Vec<MessageReply>> {
    let (entries, _) = user.library.entries(conversation, None, usize::MAX).await?;
    let mut messages = Vec::new();
    for entry in entries {
        match entry {
            Entry::Message(message) => {
                let mut captures = Vec::new();
                for summary in message.context() {
                    let capture = user.library.capture(&summary.id).await?;
                    captures.extend(capture);
                }
                messages.push(MessageReply::of(message, &captures));
            }
            Entry::Run(run) => {
                let answer = format!("{}{ANSWER_SUFFIX}", run.id);
                messages.push(MessageReply::new(run.id.0, Role::User, run.task, run.started_at, RunState::Done));
                messages.push(MessageReply::new(answer, Role::Assistant, run.answer, run.started_at, run.state));
            }
        }
    }
    Ok(messages)
}
