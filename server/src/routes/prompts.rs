//! Saved prompts and agents. They are written in the extension or the web app.

use crate::extract::{Json, Path};
use crate::{App, Error, Result, User};
use axum::extract::State;
use protocol::{Agent, SavedPrompt};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_prompts)).routes(routes!(read_prompt)).routes(routes!(list_agents))
}

#[derive(Serialize, ToSchema)]
struct PromptList {
    prompts: Vec<PromptReply>,
}

#[derive(Serialize, ToSchema)]
struct PromptReply {
    name: String,
    content: String,
    built_in: bool,
}

#[derive(Serialize, ToSchema)]
struct AgentList {
    agents: Vec<AgentReply>,
}

#[derive(Serialize, ToSchema)]
struct AgentReply {
    id: String,
    name: String,
    system_prompt: String,
    model: String,
    workflow_id: Option<String>,
}

/// Lists the user's prompts, and the built-in ones that the operator allows.
#[utoipa::path(get, path = "/ext/prompts", responses((status = 200, description = "By name", body = PromptList)))]
async fn list_prompts(State(app): State<App>, user: User) -> Result<Json<PromptList>> {
    Ok(Json(PromptList { prompts: prompts(&app, &user).await? }))
}

/// Gives one prompt.
#[utoipa::path(get, path = "/ext/prompts/{name}", params(("name" = String, Path, example = "summarize")),
    responses((status = 200, description = "The prompt", body = PromptReply)))]
async fn read_prompt(State(app): State<App>, user: User, Path(name): Path<String>) -> Result<Json<PromptReply>> {
    let all = prompts(&app, &user).await?;
    all.into_iter().find(|prompt| prompt.name == name).map(Json).ok_or_else(|| Error::not_found("prompt"))
}

/// Lists the user's agents.
#[utoipa::path(get, path = "/ext/agents", responses((status = 200, description = "By name", body = AgentList)))]
async fn list_agents(user: User) -> Result<Json<AgentList>> {
    let all = user.library.overview().await?.agents;
    let reply = |Agent { id, name, prompt, model, workflow }| AgentReply {
        id,
        name,
        system_prompt: prompt,
        model: model.to_string(),
        workflow_id: workflow,
    };
    Ok(Json(AgentList { agents: all.into_iter().map(reply).collect() }))
}

async fn prompts(app: &App, user: &User) -> Result<Vec<PromptReply>> {
    let mut all = user.library.overview().await?.prompts;
    all.retain(|prompt| !prompt.built_in || app.options.allows_built_in(&prompt.name));
    let reply = |SavedPrompt { name, text, built_in, .. }| PromptReply { name, content: text, built_in };
    Ok(all.into_iter().map(reply).collect())
}
