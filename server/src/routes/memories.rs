//! Memories.

use super::conversations::existing;
use super::{Done, MAX_LIMIT, Paging, change, word};
use crate::extract::{Json, Path, Query};
use crate::{App, Error, Result, User};
use axum::extract::State;
use protocol::{ClaimType, ConversationId, LibraryCommand, Memory};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const DEFAULT_HITS: u32 = 10;
const MAX_QUERY_CHARS: usize = 2_000;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list, create))
        .routes(routes!(read, update, remove))
        .routes(routes!(search))
        .routes(routes!(pinned))
        .routes(routes!(pin))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum MemoryStatus {
    Active,
    Archived,
}

#[derive(Serialize, ToSchema)]
struct MemoryReply {
    id: String,
    statement: String,
    claim_type: String,
    status: MemoryStatus,
}

#[derive(Serialize, ToSchema)]
struct MemoryList {
    memories: Vec<MemoryReply>,
    total: usize,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// `active` or `archived`.
    #[param(value_type = Option<String>)]
    status: Option<MemoryStatus>,
    /// `fact`, `preference` or `decision`.
    #[param(value_type = Option<String>)]
    claim_type: Option<ClaimType>,
}

/// What is left out stays as it is. A new memory needs a statement.
#[derive(Deserialize, ToSchema)]
struct MemoryChange {
    statement: Option<String>,
    /// `fact`, `preference` or `decision`.
    #[schema(value_type = Option<String>)]
    claim_type: Option<ClaimType>,
    status: Option<MemoryStatus>,
}

#[derive(Deserialize, ToSchema)]
struct MemorySearch {
    query: String,
    /// How many to give at most. 10 if it is left out.
    k: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PinnedTo {
    conversation_id: String,
}

#[derive(Deserialize, ToSchema)]
struct Pinning {
    conversation_id: String,
    pinned: bool,
}

impl From<Memory> for MemoryReply {
    fn from(memory: Memory) -> Self {
        let status = status_of(&memory);
        Self { id: memory.id, statement: memory.statement, claim_type: word(memory.claim_type), status }
    }
}

impl From<Vec<Memory>> for MemoryList {
    fn from(memories: Vec<Memory>) -> Self {
        Self { total: memories.len(), memories: memories.into_iter().map(MemoryReply::from).collect() }
    }
}

/// Lists memories, the most recently changed first.
#[utoipa::path(get, path = "/ext/memories", params(Filter, Paging),
    responses((status = 200, description = "A page", body = MemoryList)))]
async fn list(user: User, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Result<Json<MemoryList>> {
    let mut memories = user.library.memories().await?;
    memories.retain(|memory| filter.status.is_none_or(|status| status == status_of(memory)));
    memories.retain(|memory| filter.claim_type.is_none_or(|claim_type| claim_type == memory.claim_type));
    Ok(Json(MemoryList { total: memories.len(), memories: paging.of(memories) }))
}

/// Keeps a statement. If an equal one is kept already, that one is given.
#[utoipa::path(post, path = "/ext/memories", request_body = MemoryChange,
    responses((status = 200, description = "The memory", body = MemoryReply)))]
async fn create(State(app): State<App>, user: User, Json(wanted): Json<MemoryChange>) -> Result<Json<MemoryReply>> {
    save(&app, &user, Memory::default(), wanted).await
}

/// Gives one memory.
#[utoipa::path(get, path = "/ext/memories/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "The memory", body = MemoryReply)))]
async fn read(user: User, Path(id): Path<String>) -> Result<Json<MemoryReply>> {
    Ok(Json(memory(&user, &id).await?.into()))
}

/// Changes or archives a memory.
#[utoipa::path(put, path = "/ext/memories/{id}", params(("id" = String, Path)), request_body = MemoryChange,
    responses((status = 200, description = "The memory as it is now", body = MemoryReply)))]
async fn update(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(wanted): Json<MemoryChange>,
) -> Result<Json<MemoryReply>> {
    let held = memory(&user, &id).await?;
    save(&app, &user, held, wanted).await
}

/// Deletes a memory.
#[utoipa::path(delete, path = "/ext/memories/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(State(app): State<App>, user: User, Path(id): Path<String>) -> Result<Json<Done>> {
    change(&app, &user, LibraryCommand::DeleteMemory { id }).await?;
    Ok(Done::json())
}

/// Gives the active memories that bear on a text, the best first.
#[utoipa::path(post, path = "/ext/memories/search", request_body = MemorySearch,
    responses((status = 200, description = "The memories", body = MemoryList)))]
async fn search(user: User, Json(search): Json<MemorySearch>) -> Result<Json<MemoryList>> {
    if search.query.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(Error::bad_request(format!("Shorten the query to {MAX_QUERY_CHARS} characters.")));
    }
    let mut memories = user.library.memories().await?;
    memories.retain(|memory| !memory.archived);
    let mut query = text::Query::default();
    query.add(&search.query, 1.0);
    let scores = query.scores(memories.iter().map(|memory| [(memory.statement.as_str(), 1.0)]));
    let mut ranked: Vec<(f32, Memory)> = scores.into_iter().zip(memories).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(search.k.unwrap_or(DEFAULT_HITS).min(MAX_LIMIT) as usize);
    let best: Vec<Memory> = ranked.into_iter().map(|(_, memory)| memory).collect();
    Ok(Json(best.into()))
}

/// Lists the memories that go into every prompt of a conversation.
#[utoipa::path(get, path = "/ext/memories/pinned", params(PinnedTo),
    responses((status = 200, description = "The memories", body = MemoryList)))]
async fn pinned(user: User, Query(to): Query<PinnedTo>) -> Result<Json<MemoryList>> {
    let wanted = existing(&user, &ConversationId(to.conversation_id)).await?.pinned;
    let mut memories = user.library.memories().await?;
    memories.retain(|memory| wanted.iter().any(|other| other.id == memory.id));
    Ok(Json(memories.into()))
}

/// Pins a memory to a conversation, or unpins it.
#[utoipa::path(put, path = "/ext/memories/{id}/pin", params(("id" = String, Path)), request_body = Pinning,
    responses((status = 200, description = "Done", body = Done)))]
async fn pin(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(pinning): Json<Pinning>,
) -> Result<Json<Done>> {
    let conversation = ConversationId(pinning.conversation_id);
    memory(&user, &id).await?;
    existing(&user, &conversation).await?;
    change(&app, &user, LibraryCommand::Pin { conversation, memory: id, pinned: pinning.pinned }).await?;
    Ok(Done::json())
}

async fn memory(user: &User, id: &str) -> Result<Memory> {
    user.library.memories().await?.into_iter().find(|memory| memory.id == id).ok_or_else(|| Error::not_found("memory"))
}

async fn save(app: &App, user: &User, held: Memory, wanted: MemoryChange) -> Result<Json<MemoryReply>> {
    let changed = Memory {
        id: held.id,
        statement: wanted.statement.unwrap_or(held.statement),
        claim_type: wanted.claim_type.unwrap_or(held.claim_type),
        archived: wanted.status.map_or(held.archived, |status| status == MemoryStatus::Archived),
    };
    let id = change(app, user, LibraryCommand::SaveMemory { memory: changed }).await?;
    Ok(Json(memory(user, &id).await?.into()))
}

fn status_of(memory: &Memory) -> MemoryStatus {
    if memory.archived { MemoryStatus::Archived } else { MemoryStatus::Active }
}
