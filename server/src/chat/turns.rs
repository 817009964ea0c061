//! A chat turn over HTTP. Both routes call [`begin`], and differ only in how they frame its progress.

use super::frames::{INTERRUPTED, frames};
use super::progress::{Follower, Progress};
use super::session::UserSession;
use super::{errors, in_session};
use crate::extract::{Json, Path};
use crate::page_context::{PageContext, image_of};
use crate::state::{now, random_id};
use crate::{App, Error, Result, User};
use app::Platform;
use assistant::context::PAGE_CHARS;
use axum::body::Body;
use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use hybrid_client::Route;
use protocol::{Capture, CaptureId, CaptureSummary, Choice, ConversationId, MAX_IMAGES, MAX_NAME_CHARS};
use protocol::{ErrorCode, Method, RunId, RunState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::convert::Infallible;
use std::rc::Rc;
use tokio::sync::watch;
use utoipa::ToSchema;

/// Keeps a proxy such as nginx from holding a stream back.
const UNBUFFERED: (&str, &str) = ("x-accel-buffering", "no");
/// A prompt takes [`PAGE_CHARS`] of one source, its passages' numbers included. This leaves room for those.
const PART_CHARS: usize = PAGE_CHARS * 3 / 4;

#[derive(Deserialize, ToSchema)]
pub struct ChatRequest {
    /// A leading `/name` stands for the saved prompt of that name.
    message: String,
    page_context: Option<PageContext>,
    /// At most five data URLs.
    images: Option<Vec<String>>,
    /// An id from `/ext/models`. Without one, `default_model` decides.
    model: Option<String>,
    /// An agent's id or name. It brings its own model.
    agent: Option<String>,
    stream: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
pub struct SendMessageRequest {
    #[serde(rename = "messageText")]
    message_text: String,
    page_context: Option<PageContext>,
    /// At most five data URLs.
    images: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub struct ChatReply {
    /// The answer, in Markdown.
    response: String,
    message_id: String,
    user_message_id: String,
    conversation_id: String,
    /// `cloud`, `nano` or `tab`.
    provider: Option<String>,
    /// The passages that the answer cites as `[1]`: `{number, capture, title, text}`.
    citations: Vec<Value>,
}

/// Asks a question, and saves it with its answer.
#[utoipa::path(
    post,
    path = "/ext/chat/{id}",
    params(("id" = String, Path, description = "The conversation")),
    request_body = ChatRequest,
    responses(
        (status = 200, description = "The answer, or with `stream` its events", content(
            (ChatReply = "application/json"),
            (String = "text/event-stream")
        )),
        (status = 409, description = "The model is not set up, or the conversation is busy", body = crate::ErrorBody),
        (status = 422, description = "The model or the workflow cannot take this", body = crate::ErrorBody),
        (status = 424, description = "The model failed", body = crate::ErrorBody)
    )
)]
pub async fn chat(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(request): Json<ChatRequest>,
) -> Result<Response> {
    let (is_streamed, conversation) = (request.stream == Some(true), ConversationId(id.clone()));
    let (question, mut progress) =
        in_session(app, user, move |session| begin(session, conversation, request, false)).await?;
    if is_streamed {
        return Ok(events(frames(progress).map(|frame| frame.as_event())));
    }
    let outcome = progress
        .wait_for(|progress| progress.outcome.is_some())
        .await
        .ok()
        .and_then(|progress| progress.outcome.clone());
    let answer = *outcome.ok_or_else(|| Error::internal(INTERRUPTED))?;
    if answer.state != RunState::Done {
        return Err(errors::unanswered(&answer));
    }
    let reply = ChatReply {
        response: answer.text,
        message_id: answer.id.0,
        user_message_id: question.0,
        conversation_id: id,
        provider: answer.provider.map(|provider| <&str>::from(provider).to_owned()),
        citations: answer.citations.iter().map(|citation| json!(citation)).collect(),
    };
    Ok(Json(reply).into_response())
}

/// Asks a question of the default model, and streams the answer as JSON lines.
#[utoipa::path(
    post,
    path = "/send_message/{id}",
    params(("id" = String, Path, description = "The conversation")),
    request_body = SendMessageRequest,
    responses(
        (status = 200, description = "Lines of `{text, status, message_ids, conversation_id}`",
            body = String, content_type = "application/x-ndjson"),
        (status = 409, description = "The model is not set up, or the conversation is busy", body = crate::ErrorBody),
        (status = 422, description = "The workflow cannot run here", body = crate::ErrorBody)
    )
)]
pub async fn send_message(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(request): Json<SendMessageRequest>,
) -> Result<Response> {
    let SendMessageRequest { message_text: message, page_context, images } = request;
    let request = ChatRequest { message, page_context, images, model: None, agent: None, stream: None };
    let (conversation, own) = (ConversationId(id.clone()), ConversationId(id));
    let (question, mut progress) = in_session(app, user, move |session| begin(session, own, request, true)).await?;
    // Every line has both ids, so the first waits until they are on disk. The model is at work meanwhile.
    let lines = async move {
        let begun = progress.wait_for(|progress| progress.outcome.is_some() || !progress.text.is_empty()).await;
        let is_unsaved =
            |outcome: &protocol::AssistantMessage| matches!(outcome.refusal, Some((ErrorCode::Storage, _)));
        let question =
            begun.is_ok_and(|progress| !progress.outcome.as_deref().is_some_and(is_unsaved)).then_some(question);
        frames(progress).map(move |frame| format!("{}\n", frame.as_line(&conversation, question.as_ref())))
    };
    let lines = futures::stream::once(lines).flatten().map(Ok::<_, Infallible>);
    Ok(([("content-type", "application/x-ndjson"), UNBUFFERED], Body::from_stream(lines)).into_response())
}

pub fn events(values: impl Stream<Item = Value> + Send + 'static) -> Response {
    let events = values.map(|value| Ok::<_, Infallible>(Event::default().data(value.to_string())));
    ([UNBUFFERED], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

/// Gives the question's id and the answer's progress. After an error, nothing has been saved.
async fn begin(
    session: Rc<UserSession>,
    id: ConversationId,
    request: ChatRequest,
    needs_record: bool,
) -> Result<(RunId, watch::Receiver<Progress>)> {
    let platform = &session.platform;
    let (conversation, reloaded) = futures::join!(platform.library.conversation(&id), platform.reload_settings());
    conversation?.ok_or_else(|| Error::not_found("conversation"))?;
    reloaded?;
    let captures = captures_of(request.page_context, &request.images.unwrap_or_default())?;
    let wanted = match request.agent.filter(|agent| !agent.is_empty()) {
        Some(agent) => Choice::Agent(agent),
        None => choice_of(request.model.as_deref(), platform.settings().chat_model.clone())?,
    };
    let (choice, model) = match wanted {
        Choice::Agent(name) => {
            let mut agents = platform.library.overview().await?.agents.into_iter();
            let agent = agents.find(|agent| agent.id == name || agent.name.to_lowercase() == name.to_lowercase());
            let agent = agent.ok_or_else(|| Error::not_found("agent"))?;
            (Choice::Agent(agent.id), agent.model)
        }
        choice => (choice.clone(), choice),
    };
    platform.check_prompt(&request.message).await?;
    // A council's members and a workflow's steps each have a model of their own.
    let check = |answer: &protocol::AssistantMessage, is_workflow: bool| match is_workflow || answer.council.is_some() {
        true => Ok(()),
        false => platform.models.check(&Route::of(&model).0).map(drop).map_err(|route| errors::failed(&route.failure)),
    };
    let follower = Follower::new(&session, &id);
    let (question, answer) = session.ask_in(&id, &request.message, captures, choice, check).await?;
    Ok((question, follower.follow(answer, needs_record)))
}

pub fn choice_of(model: Option<&str>, default: Choice) -> Result<Choice> {
    match model.filter(|model| !model.trim().is_empty()) {
        None => Ok(default),
        Some(model) if model.chars().nth(MAX_NAME_CHARS).is_none() => Ok(Choice::parse(model)),
        _ => Err(Error::bad_request("The model's name is too long. Choose one from /ext/models.")),
    }
}

fn captures_of(page: Option<PageContext>, images: &[String]) -> Result<Vec<Capture>> {
    let mut captures = page.map(|page| page.into_captures(now())).transpose()?.unwrap_or_default();
    if images.len() > MAX_IMAGES {
        return Err(Error::bad_request(format!("Send at most {MAX_IMAGES} images, besides a page's screenshot.")));
    }
    captures = captures.into_iter().flat_map(in_parts).collect();
    for (at, url) in images.iter().enumerate() {
        let (id, title) = (CaptureId(random_id()), format!("Image {}", at + 1));
        let summary = CaptureSummary { id, method: Method::Image, title, at: now(), ..CaptureSummary::default() };
        captures.push(Capture { summary, image: Some(image_of(url)?), ..Capture::default() });
    }
    Ok(captures)
}

/// The text of several tabs comes as one, and is allowed more room than a prompt gives one source.
fn in_parts(capture: Capture) -> Vec<Capture> {
    if capture.summary.chars as usize <= PAGE_CHARS + crate::page_context::CUT_MARKER.len() {
        return vec![capture];
    }
    let (mut parts, mut rest) = (Vec::new(), capture.text.as_str());
    while !rest.is_empty() {
        let (text, after) = match rest.char_indices().nth(PART_CHARS) {
            Some((end, _)) => rest.split_at(rest[..end].rfind('\n').filter(|at| *at > end / 2).unwrap_or(end)),
            None => (rest, ""),
        };
        let (chars, cut) = (text.chars().count() as u32, capture.summary.cut && after.is_empty());
        let summary = CaptureSummary { id: CaptureId(random_id()), chars, cut, ..capture.summary.clone() };
        parts.push(Capture { summary, text: text.to_owned(), image: None, sources: capture.sources.clone() });
        rest = after.trim_start_matches('\n');
    }
    parts
}
