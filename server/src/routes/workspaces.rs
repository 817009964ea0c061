//! The workspace trees.

use super::conversations::{ConversationMetadata, existing, metadata, move_to};
use super::{Done, change, colors, run_command, saved_id, word};
use crate::extract::{Json, Path};
use crate::state::UserLibrary;
use crate::{App, Error, Result, User};
use axum::extract::State;
use protocol::{ConversationId, Domain, LibraryCommand, Workspace, WorkspaceId};
use serde::{Deserialize, Deserializer, Serialize};
use tokio::sync::Mutex;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const EXTENSION_WORKSPACE: &str = "Browser Extension";

/// Two first conversations at once must not each make the workspace.
static CREATION_LOCK: Mutex<()> = Mutex::const_new(());

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list, create))
        .routes(routes!(update, remove))
        .routes(routes!(path_to))
        .routes(routes!(move_conversation))
}

#[derive(Serialize, ToSchema)]
struct WorkspaceReply {
    workspace_id: String,
    workspace_name: String,
    workspace_color: String,
    domain: String,
    expanded: bool,
    parent_workspace_id: Option<String>,
}

/// What is left out stays as it is. A new workspace needs a name.
#[derive(Deserialize, ToSchema)]
struct WorkspaceChange {
    workspace_name: Option<String>,
    /// `purple`, `blue`, `teal`, `green`, `yellow`, `orange`, `red` or `gray`. A Bootstrap name such as `primary`,
    /// `#rrggbb` or `#rgb` becomes the nearest of those.
    workspace_color: Option<String>,
    /// Moves it to the top of another domain.
    #[schema(value_type = Option<String>)]
    domain: Option<Domain>,
    expanded: Option<bool>,
    /// `null` moves it to the top. A workspace takes the domain of its parent.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    parent_workspace_id: Option<Option<WorkspaceId>>,
}

#[derive(Deserialize, ToSchema)]
struct Destination {
    workspace_id: String,
}

impl From<Workspace> for WorkspaceReply {
    fn from(workspace: Workspace) -> Self {
        Self {
            workspace_id: workspace.id.0,
            workspace_name: workspace.name,
            workspace_color: word(workspace.color),
            domain: word(workspace.domain),
            expanded: workspace.expanded,
            parent_workspace_id: workspace.parent.map(|parent| parent.0),
        }
    }
}

/// Lists a domain's workspaces: General first, then by name.
#[utoipa::path(get, path = "/ext/workspaces/{domain}", params(("domain" = String, Path, example = "assistant")),
    responses((status = 200, description = "The workspaces", body = Vec<WorkspaceReply>)))]
async fn list(user: User, Path(domain): Path<Domain>) -> Result<Json<Vec<WorkspaceReply>>> {
    let all = user.library.overview().await?.workspaces;
    Ok(Json(all.into_iter().filter(|it| it.domain == domain).map(WorkspaceReply::from).collect()))
}

/// Makes a workspace.
#[utoipa::path(post, path = "/ext/workspaces/{domain}", params(("domain" = String, Path, example = "assistant")),
    request_body = WorkspaceChange,
    responses((status = 200, description = "The new workspace", body = WorkspaceReply)))]
async fn create(
    State(app): State<App>,
    user: User,
    Path(domain): Path<Domain>,
    Json(wanted): Json<WorkspaceChange>,
) -> Result<Json<WorkspaceReply>> {
    save(&app, &user, Workspace { domain, expanded: true, ..Workspace::default() }, wanted).await
}

/// Renames, colours, moves, expands or collapses a workspace.
#[utoipa::path(put, path = "/ext/workspaces/{domain}/{workspace_id}",
    params(("domain" = String, Path, example = "assistant"), ("workspace_id" = String, Path)),
    request_body = WorkspaceChange,
    responses((status = 200, description = "The workspace as it is now", body = WorkspaceReply)))]
async fn update(
    State(app): State<App>,
    user: User,
    Path((domain, id)): Path<(Domain, String)>,
    Json(wanted): Json<WorkspaceChange>,
) -> Result<Json<WorkspaceReply>> {
    let held = workspace_in(&user, domain, &id).await?;
    save(&app, &user, held, wanted).await
}

/// Deletes a workspace with all that it holds.
#[utoipa::path(delete, path = "/ext/workspaces/{domain}/{workspace_id}",
    params(("domain" = String, Path, example = "assistant"), ("workspace_id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(State(app): State<App>, user: User, Path((domain, id)): Path<(Domain, String)>) -> Result<Json<Done>> {
    let id = workspace_in(&user, domain, &id).await?.id;
    change(&app, &user, LibraryCommand::DeleteWorkspace { id }).await?;
    Ok(Done::json())
}

/// Lists the workspaces from the top down to this one.
#[utoipa::path(get, path = "/ext/workspace_path/{workspace_id}", params(("workspace_id" = String, Path)),
    responses((status = 200, description = "The path", body = Vec<WorkspaceReply>)))]
async fn path_to(user: User, Path(id): Path<WorkspaceId>) -> Result<Json<Vec<WorkspaceReply>>> {
    let all = user.library.overview().await?.workspaces;
    let find = |id: &WorkspaceId| all.iter().find(|workspace| workspace.id == *id);
    let last = find(&id).ok_or_else(|| Error::not_found("workspace"))?;
    let path: Vec<&Workspace> = std::iter::successors(Some(last), |below| find(below.parent.as_ref()?)).collect();
    Ok(Json(path.into_iter().rev().cloned().map(WorkspaceReply::from).collect()))
}

/// Moves a conversation. That keeps a temporary one.
#[utoipa::path(put, path = "/ext/move_conversation_to_workspace/{conversation_id}",
    params(("conversation_id" = String, Path)), request_body = Destination,
    responses((status = 200, description = "The conversation as it is now", body = ConversationMetadata)))]
async fn move_conversation(
    State(app): State<App>,
    user: User,
    Path(id): Path<ConversationId>,
    Json(destination): Json<Destination>,
) -> Result<Json<ConversationMetadata>> {
    existing(&user, &id).await?;
    let home = workspace(&user, &destination.workspace_id).await?.id;
    move_to(&app, &user, &id, home).await?;
    metadata(&user, &id).await.map(Json)
}

pub(super) async fn workspace(user: &User, id: &str) -> Result<Workspace> {
    let all = user.library.overview().await?.workspaces;
    all.into_iter().find(|workspace| workspace.id.0 == id).ok_or_else(|| Error::not_found("workspace"))
}

/// The domain's "Browser Extension", which is made on first use.
pub async fn extension_workspace(library: &UserLibrary, domain: Domain) -> Result<WorkspaceId> {
    if let Some(id) = find_extension_workspace(library, domain).await? {
        return Ok(id);
    }
    let _turn = CREATION_LOCK.lock().await;
    if let Some(id) = find_extension_workspace(library, domain).await? {
        return Ok(id);
    }
    let workspace = Workspace { domain, name: EXTENSION_WORKSPACE.to_owned(), expanded: true, ..Workspace::default() };
    Ok(WorkspaceId(saved_id(run_command(library, LibraryCommand::SaveWorkspace { workspace }).await?)))
}

async fn find_extension_workspace(library: &UserLibrary, domain: Domain) -> Result<Option<WorkspaceId>> {
    let all = library.overview().await?.workspaces;
    Ok(all.into_iter().find(|it| it.domain == domain && it.name == EXTENSION_WORKSPACE).map(|it| it.id))
}

async fn workspace_in(user: &User, domain: Domain, id: &str) -> Result<Workspace> {
    let found = workspace(user, id).await?;
    if found.domain == domain { Ok(found) } else { Err(Error::not_found("workspace in that domain")) }
}

async fn save(app: &App, user: &User, held: Workspace, wanted: WorkspaceChange) -> Result<Json<WorkspaceReply>> {
    let changed = Workspace {
        id: held.id,
        domain: wanted.domain.unwrap_or(held.domain),
        parent: wanted.parent_workspace_id.unwrap_or(held.parent),
        name: wanted.workspace_name.unwrap_or(held.name),
        color: wanted.workspace_color.as_deref().map_or(Ok(held.color), colors::parse)?,
        expanded: wanted.expanded.unwrap_or(held.expanded),
    };
    let id = change(app, user, LibraryCommand::SaveWorkspace { workspace: changed }).await?;
    Ok(Json(workspace(user, &id).await?.into()))
}

/// Tells a `null` from a field that is left out.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<WorkspaceId>>, D::Error> {
    Option::<WorkspaceId>::deserialize(deserializer).map(Some)
}
