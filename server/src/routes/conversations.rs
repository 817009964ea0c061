//! Conversations: listing, searching, making, reading, renaming, saving and deleting them.

use super::messages::{MessageReply, messages_of};
use super::workspaces::{extension_workspace, workspace};
use super::{Done, Paging, change, run_command, timestamp, word};
use crate::extract::{Json, Path, Query};
use crate::state::{now, random_id};
use crate::{App, Error, Result, User};
use axum::extract::State;
use library::{Body, Conversation, Store};
use protocol::{ConversationId, ConversationInfo, Domain, LibraryCommand, LibraryEvent, Mark, Place, WorkspaceId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const DEFAULT_TITLE: &str = "New conversation";

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list, create))
        .routes(routes!(read, update, remove))
        .routes(routes!(save))
        .routes(routes!(search))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// `assistant` (the default), `search` or `finchat`.
    #[param(value_type = Option<String>)]
    domain: Option<Domain>,
    /// Only those that lie directly in this workspace.
    workspace_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ConversationList {
    conversations: Vec<ConversationMetadata>,
    total: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ConversationMetadata {
    conversation_id: String,
    title: String,
    domain: String,
    /// For a temporary conversation, where saving would put it.
    workspace_id: String,
    is_temporary: bool,
    updated_at: String,
}

#[derive(Serialize, ToSchema)]
struct ConversationReply {
    messages: Vec<MessageReply>,
    metadata: ConversationMetadata,
}

#[derive(Deserialize, ToSchema)]
struct NewConversation {
    title: Option<String>,
    /// `assistant` (the default), `search` or `finchat`. A workspace's own domain comes first.
    #[schema(value_type = Option<String>)]
    domain: Option<Domain>,
    workspace_id: Option<String>,
    /// If it is left out, the setting `auto_save` decides.
    is_temporary: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct ConversationChange {
    title: Option<String>,
    workspace_id: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    query: String,
    /// The `more` of the page before.
    before: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SearchReply {
    hits: Vec<SearchHit>,
    more: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SearchHit {
    kind: String,
    id: String,
    conversation_id: Option<String>,
    title: String,
    snippet: String,
}

/// Lists the kept conversations of a domain, the most recently changed first.
#[utoipa::path(get, path = "/ext/conversations", params(Filter, Paging),
    responses((status = 200, description = "A page", body = ConversationList)))]
async fn list(
    user: User,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<ConversationList>> {
    let (domain, parents): (Domain, Vec<String>) = match filter.workspace_id {
        Some(id) => (workspace(&user, &id).await?.domain, vec![id]),
        None => {
            let (domain, all) = (filter.domain.unwrap_or_default(), user.library.overview().await?.workspaces);
            (domain, all.into_iter().filter(|it| it.domain == domain).map(|it| it.id.0).collect())
        }
    };
    let store = user.library.store();
    let (records, total) = store.page_among(Conversation::KIND, &parents, paging.offset(), paging.limit()).await?;
    let conversations = records.into_iter().filter_map(|record| {
        Some(ConversationMetadata {
            title: record.read::<Conversation>()?.title,
            conversation_id: record.id,
            domain: word(domain),
            workspace_id: record.parent,
            is_temporary: false,
            updated_at: timestamp(record.at),
        })
    });
    Ok(Json(ConversationList { conversations: conversations.collect(), total }))
}

/// Makes a conversation. With no workspace it goes to "Browser Extension", or to "General" if it is temporary.
#[utoipa::path(post, path = "/ext/conversations", request_body = NewConversation,
    responses((status = 200, description = "The new conversation", body = ConversationMetadata)))]
async fn create(
    State(app): State<App>,
    user: User,
    Json(new): Json<NewConversation>,
) -> Result<Json<ConversationMetadata>> {
    let temporary = match new.is_temporary {
        Some(is_temporary) => is_temporary,
        None => !app.database.preferences(user.id).await?.auto_save,
    };
    let domain = new.domain.unwrap_or_default();
    let home = match new.workspace_id {
        Some(id) => workspace(&user, &id).await?.id,
        None if temporary => domain.general(),
        None => extension_workspace(&user.library, domain).await?,
    };
    let (id, title) = (ConversationId(random_id()), new.title.filter(|title| !title.trim().is_empty()));
    let place = Place { workspace: home, temporary };
    user.library.begin(&id, title.as_deref().unwrap_or(DEFAULT_TITLE), &place, now()).await?;
    // A title that the caller chose is not for a model to replace.
    if let Some(title) = title {
        user.library.name(&id, protocol::Labelled::own(title)).await?;
    }
    // The library begins every conversation in Search as a temporary one.
    if !temporary && existing(&user, &id).await?.place.temporary {
        move_to(&app, &user, &id, place.workspace).await?;
    }
    app.chats.library_changed(user.id);
    metadata(&user, &id).await.map(Json)
}

/// Gives a conversation with all of its messages, oldest first.
#[utoipa::path(get, path = "/ext/conversations/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "The conversation", body = ConversationReply)))]
async fn read(user: User, Path(id): Path<ConversationId>) -> Result<Json<ConversationReply>> {
    let metadata = metadata(&user, &id).await?;
    Ok(Json(ConversationReply { messages: messages_of(&user, &id).await?, metadata }))
}

/// Renames or moves a conversation.
#[utoipa::path(put, path = "/ext/conversations/{id}", params(("id" = String, Path)), request_body = ConversationChange,
    responses((status = 200, description = "The conversation as it is now", body = ConversationMetadata)))]
async fn update(
    State(app): State<App>,
    user: User,
    Path(id): Path<ConversationId>,
    Json(wanted): Json<ConversationChange>,
) -> Result<Json<ConversationMetadata>> {
    existing(&user, &id).await?;
    apply(&app, &user, &id, wanted).await.map(Json)
}

/// Keeps a temporary conversation, in its own workspace unless another is named.
#[utoipa::path(post, path = "/ext/conversations/{id}/save", params(("id" = String, Path)),
    request_body = ConversationChange,
    responses((status = 200, description = "The conversation as it is now", body = ConversationMetadata)))]
async fn save(
    State(app): State<App>,
    user: User,
    Path(id): Path<ConversationId>,
    Json(wanted): Json<ConversationChange>,
) -> Result<Json<ConversationMetadata>> {
    let place = existing(&user, &id).await?.place;
    let workspace_id = wanted.workspace_id.or(place.temporary.then_some(place.workspace.0));
    apply(&app, &user, &id, ConversationChange { title: wanted.title, workspace_id }).await.map(Json)
}

/// Deletes a conversation with all that it holds.
#[utoipa::path(delete, path = "/ext/conversations/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(State(app): State<App>, user: User, Path(id): Path<ConversationId>) -> Result<Json<Done>> {
    existing(&user, &id).await?;
    user.library.delete_conversation(&id).await?;
    app.chats.library_changed(user.id);
    Ok(Done::json())
}

/// Finds the records that have every word of a query, newest first, 30 to a page.
#[utoipa::path(get, path = "/ext/search", params(Search),
    responses((status = 200, description = "A page of hits", body = SearchReply)))]
async fn search(user: User, Query(search): Query<Search>) -> Result<Json<SearchReply>> {
    let bad_mark = || Error::bad_request("`before` does not read. Give the `more` of the page before.");
    let before = search.before.map(|text| mark_of(&text).ok_or_else(bad_mark)).transpose()?;
    let reply = run_command(&user.library, LibraryCommand::Search { query: search.query, before }).await?.pop();
    let Some(LibraryEvent::Found { hits, more, .. }) = reply else { unreachable!("a search has this one reply") };
    let hits = hits.into_iter().map(|hit| SearchHit {
        kind: word(hit.kind),
        id: hit.id,
        conversation_id: hit.conversation.map(|id| id.0),
        title: hit.title,
        snippet: hit.snippet.concat(),
    });
    Ok(Json(SearchReply { hits: hits.collect(), more: more.map(|mark| format!("{}.{}", mark.at, mark.id)) }))
}

pub(super) async fn existing(user: &User, id: &ConversationId) -> Result<ConversationInfo> {
    user.library.info(id).await?.ok_or_else(|| Error::not_found("conversation"))
}

pub(super) async fn metadata(user: &User, id: &ConversationId) -> Result<ConversationMetadata> {
    let ConversationInfo { title, place, .. } = existing(user, id).await?;
    let record = user.library.store().get(&[id.0.as_str()]).await?.pop().flatten();
    let domain = workspace(user, &place.workspace.0).await?.domain;
    Ok(ConversationMetadata {
        conversation_id: id.0.clone(),
        title,
        domain: word(domain),
        workspace_id: place.workspace.0,
        is_temporary: place.temporary,
        updated_at: timestamp(record.map_or(0, |record| record.at)),
    })
}

pub(super) async fn move_to(app: &App, user: &User, id: &ConversationId, workspace: WorkspaceId) -> Result<()> {
    change(app, user, LibraryCommand::MoveConversation { conversation: id.clone(), workspace }).await.map(drop)
}

async fn apply(
    app: &App,
    user: &User,
    id: &ConversationId,
    wanted: ConversationChange,
) -> Result<ConversationMetadata> {
    // Looked up first, so that a request that is refused changes nothing.
    let home = match wanted.workspace_id {
        Some(home) => Some(workspace(user, &home).await?.id),
        None => None,
    };
    if let Some(title) = wanted.title {
        change(app, user, LibraryCommand::RenameConversation { conversation: id.clone(), title }).await?;
    }
    if let Some(home) = home {
        move_to(app, user, id, home).await?;
    }
    metadata(user, id).await
}

fn mark_of(text: &str) -> Option<Mark> {
    let (at, id) = text.split_once('.')?;
    Some(Mark { at: at.parse().ok()?, id: id.to_owned() })
}
