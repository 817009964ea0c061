//! Workflows. `enabled` is the server's own switch: each device has another.

use super::Done;
use crate::extract::{Json, Path};
use crate::state::{now, random_id};
use crate::{App, Error, Result, User};
use axum::extract::State;
use protocol::{Parameter, Routine, StepKind, Workflow, WorkflowStep};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list, create)).routes(routes!(read, update, remove))
}

#[derive(Serialize, ToSchema)]
struct WorkflowList {
    workflows: Vec<WorkflowReply>,
}

#[derive(Serialize, ToSchema)]
struct WorkflowReply {
    id: String,
    name: String,
    command: String,
    enabled: bool,
    parameters: Vec<ParameterFields>,
    steps: Vec<StepFields>,
}

/// What is left out stays as it is. A new workflow needs a name and steps.
#[derive(Deserialize, ToSchema)]
struct WorkflowChange {
    name: Option<String>,
    /// What follows the `/`. It is made from the name if it is empty.
    command: Option<String>,
    enabled: Option<bool>,
    parameters: Option<Vec<ParameterFields>>,
    steps: Option<Vec<StepFields>>,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct ParameterFields {
    name: String,
    default: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct StepFields {
    /// What later steps call its result, as `{name}`.
    name: Option<String>,
    /// `prompt` (the default), `task`, `routine` or `council`.
    #[schema(value_type = Option<String>)]
    kind: Option<StepKind>,
    /// The question or the task.
    #[serde(alias = "prompt")]
    text: Option<String>,
    model: Option<String>,
    routine: Option<String>,
    values: Option<BTreeMap<String, String>>,
}

impl From<Workflow> for WorkflowReply {
    fn from(Workflow { id, name, command, enabled, parameters, steps }: Workflow) -> Self {
        let parameter = |Parameter { name, default }| ParameterFields { name, default: Some(default) };
        let step = |step: WorkflowStep| StepFields {
            name: Some(step.name),
            kind: Some(step.kind),
            text: Some(step.text),
            model: Some(if step.kind == StepKind::Prompt { step.model.to_string() } else { String::new() }),
            routine: Some(step.routine),
            values: Some(step.values),
        };
        let parameters = parameters.into_iter().map(parameter).collect();
        Self { id, name, command, enabled, parameters, steps: steps.into_iter().map(step).collect() }
    }
}

impl WorkflowChange {
    fn applied_to(self, held: Workflow) -> Workflow {
        let parameter = |ParameterFields { name, default }| Parameter { name, default: default.unwrap_or_default() };
        let step = |step: StepFields| WorkflowStep {
            name: step.name.unwrap_or_default(),
            kind: step.kind.unwrap_or_default(),
            text: step.text.unwrap_or_default(),
            model: step.model.unwrap_or_default().into(),
            routine: step.routine.unwrap_or_default(),
            values: step.values.unwrap_or_default(),
        };
        Workflow {
            id: held.id,
            name: self.name.unwrap_or(held.name),
            command: self.command.unwrap_or(held.command),
            enabled: self.enabled.unwrap_or(held.enabled),
            parameters: self.parameters.map_or(held.parameters, |all| all.into_iter().map(parameter).collect()),
            steps: self.steps.map_or(held.steps, |all| all.into_iter().map(step).collect()),
        }
    }
}

/// Lists the workflows.
#[utoipa::path(get, path = "/ext/workflows", responses((status = 200, description = "By name", body = WorkflowList)))]
async fn list(user: User) -> Result<Json<WorkflowList>> {
    let all = user.library.automations::<Workflow>().await?;
    Ok(Json(WorkflowList { workflows: all.into_iter().map(WorkflowReply::from).collect() }))
}

/// Makes a workflow, which is on unless the body says otherwise.
#[utoipa::path(post, path = "/ext/workflows", request_body = WorkflowChange,
    responses((status = 200, description = "The new workflow", body = WorkflowReply)))]
async fn create(State(app): State<App>, user: User, Json(wanted): Json<WorkflowChange>) -> Result<Json<WorkflowReply>> {
    let blank = Workflow { id: random_id(), enabled: true, ..Workflow::default() };
    save(&app, &user, wanted.applied_to(blank), true).await
}

/// Gives one workflow.
#[utoipa::path(get, path = "/ext/workflows/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "The workflow", body = WorkflowReply)))]
async fn read(user: User, Path(id): Path<String>) -> Result<Json<WorkflowReply>> {
    Ok(Json(workflow(&user, &id).await?.into()))
}

/// Changes a workflow, or switches it on or off.
#[utoipa::path(put, path = "/ext/workflows/{id}", params(("id" = String, Path)), request_body = WorkflowChange,
    responses((status = 200, description = "The workflow as it is now", body = WorkflowReply)))]
async fn update(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(wanted): Json<WorkflowChange>,
) -> Result<Json<WorkflowReply>> {
    let held = workflow(&user, &id).await?;
    save(&app, &user, wanted.applied_to(held), false).await
}

/// Deletes a workflow.
#[utoipa::path(delete, path = "/ext/workflows/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(State(app): State<App>, user: User, Path(id): Path<String>) -> Result<Json<Done>> {
    user.library.delete_automation::<Workflow>(&id).await?;
    app.chats.library_changed(user.id);
    Ok(Done::json())
}

async fn workflow(user: &User, id: &str) -> Result<Workflow> {
    user.library.automation::<Workflow>(id).await?.ok_or_else(|| Error::not_found("workflow"))
}

async fn save(app: &App, user: &User, typed: Workflow, is_new: bool) -> Result<Json<WorkflowReply>> {
    let routines = user.library.automations::<Routine>().await?;
    let checked = assistant::workflow::checked(typed, &routines).map_err(Error::bad_request)?;
    user.library.save_automation(&checked, is_new, now()).await?;
    app.chats.library_changed(user.id);
    Ok(Json(checked.into()))
}
