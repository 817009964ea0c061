//! Page scripts. The server keeps and checks them, and never runs one. `enabled` is its own switch: each device has
//! another.

use super::{Done, Paging, word};
use crate::chat::syntax_error;
use crate::extract::{Json, Path, Query};
use crate::state::{now, random_id};
use crate::{App, Error, Result, User};
use assistant::script::{applies, tidy};
use axum::extract::State;
use protocol::{MAX_SCRIPT_CHARS, PageScript, RunAt, ScriptType, SyntaxError};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list, create))
        .routes(routes!(read, update, remove))
        .routes(routes!(for_url))
        .routes(routes!(toggle))
        .routes(routes!(validate))
}

#[derive(Serialize, ToSchema)]
struct ScriptList {
    scripts: Vec<ScriptReply>,
    total: usize,
}

#[derive(Serialize, ToSchema)]
pub struct ScriptReply {
    id: String,
    name: String,
    description: String,
    enabled: bool,
    script_type: String,
    run_at: String,
    matches: Vec<String>,
    excludes: Vec<String>,
    code: String,
    /// A model wrote it. It cannot be switched on before it has been saved with a PUT.
    needs_review: bool,
}

/// What is left out stays as it is. A new script needs a name and code, or code with a `.user.js` header.
#[derive(Deserialize, ToSchema)]
struct ScriptChange {
    name: Option<String>,
    description: Option<String>,
    enabled: Option<bool>,
    /// `on_load` or `on_demand`.
    #[schema(value_type = Option<String>)]
    script_type: Option<ScriptType>,
    /// `document_start`, `document_end` or `document_idle`.
    #[schema(value_type = Option<String>)]
    run_at: Option<RunAt>,
    /// Match patterns, globs or bare sites.
    #[serde(alias = "match_patterns")]
    matches: Option<Vec<String>>,
    excludes: Option<Vec<String>>,
    code: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    #[param(value_type = Option<bool>)]
    enabled_only: Option<Flag>,
    /// `on_load` or `on_demand`.
    #[param(value_type = Option<String>)]
    script_type: Option<ScriptType>,
}

/// A boolean in a query, as HTTP libraries write one.
#[derive(Deserialize, PartialEq)]
enum Flag {
    #[serde(rename = "true", alias = "True", alias = "1")]
    Yes,
    #[serde(rename = "false", alias = "False", alias = "0")]
    No,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    url: String,
}

#[derive(Deserialize, ToSchema)]
struct ScriptSwitch {
    /// If it is left out, the switch is turned over.
    enabled: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct ScriptCode {
    code: String,
}

#[derive(Serialize, ToSchema)]
struct Validation {
    valid: bool,
    error: Option<String>,
    /// Both count from 1, and are 0 when they are not known.
    line: u32,
    column: u32,
}

impl From<PageScript> for ScriptReply {
    fn from(script: PageScript) -> Self {
        Self {
            id: script.id,
            name: script.name,
            description: script.description,
            enabled: script.enabled,
            script_type: word(script.script_type),
            run_at: word(script.run_at),
            matches: script.matches,
            excludes: script.excludes,
            code: script.code,
            needs_review: script.needs_review,
        }
    }
}

impl ScriptChange {
    /// Saving is also how the user agrees to a script that a model wrote.
    fn applied_to(self, held: PageScript) -> PageScript {
        PageScript {
            name: self.name.unwrap_or(held.name),
            description: self.description.unwrap_or(held.description),
            enabled: self.enabled.unwrap_or(held.enabled),
            script_type: self.script_type.unwrap_or(held.script_type),
            run_at: self.run_at.unwrap_or(held.run_at),
            matches: self.matches.unwrap_or(held.matches),
            excludes: self.excludes.unwrap_or(held.excludes),
            code: self.code.unwrap_or(held.code),
            needs_review: false,
            ..held
        }
    }
}

/// Lists the scripts by name.
#[utoipa::path(get, path = "/ext/scripts", params(Filter, Paging),
    responses((status = 200, description = "A page", body = ScriptList)))]
async fn list(user: User, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Result<Json<ScriptList>> {
    let mut all = user.library.automations::<PageScript>().await?;
    all.retain(|script| script.enabled || filter.enabled_only != Some(Flag::Yes));
    all.retain(|script| filter.script_type.is_none_or(|wanted| wanted == script.script_type));
    Ok(Json(ScriptList { total: all.len(), scripts: paging.of(all) }))
}

/// Makes a script. Unless the body says otherwise, it is on if it has `matches`.
#[utoipa::path(post, path = "/ext/scripts", request_body = ScriptChange,
    responses((status = 200, description = "The new script", body = ScriptReply)))]
async fn create(State(app): State<App>, user: User, Json(wanted): Json<ScriptChange>) -> Result<Json<ScriptReply>> {
    let enabled = wanted.matches.as_ref().is_some_and(|matches| !matches.is_empty());
    let blank = PageScript { id: random_id(), enabled, ..PageScript::default() };
    let new = checked(wanted.applied_to(blank)).await?;
    save(&app, &user, new, true).await
}

/// Gives one script.
#[utoipa::path(get, path = "/ext/scripts/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "The script", body = ScriptReply)))]
async fn read(user: User, Path(id): Path<String>) -> Result<Json<ScriptReply>> {
    Ok(Json(script(&user, &id).await?.into()))
}

/// Changes a script.
#[utoipa::path(put, path = "/ext/scripts/{id}", params(("id" = String, Path)), request_body = ScriptChange,
    responses((status = 200, description = "The script as it is now", body = ScriptReply)))]
async fn update(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(wanted): Json<ScriptChange>,
) -> Result<Json<ScriptReply>> {
    let held = script(&user, &id).await?;
    let changed = checked(wanted.applied_to(held)).await?;
    save(&app, &user, changed, false).await
}

/// Deletes a script.
#[utoipa::path(delete, path = "/ext/scripts/{id}", params(("id" = String, Path)),
    responses((status = 200, description = "Deleted", body = Done)))]
async fn remove(State(app): State<App>, user: User, Path(id): Path<String>) -> Result<Json<Done>> {
    user.library.delete_automation::<PageScript>(&id).await?;
    app.chats.library_changed(user.id);
    Ok(Done::json())
}

/// Lists the scripts that are on and whose patterns fit an address.
#[utoipa::path(get, path = "/ext/scripts/for-url", params(Page),
    responses((status = 200, description = "By name", body = ScriptList)))]
async fn for_url(user: User, Query(page): Query<Page>) -> Result<Json<ScriptList>> {
    let mut all = user.library.automations::<PageScript>().await?;
    all.retain(|script| script.enabled && applies(script, &page.url));
    Ok(Json(ScriptList { total: all.len(), scripts: all.into_iter().map(ScriptReply::from).collect() }))
}

/// Switches a script on or off.
#[utoipa::path(post, path = "/ext/scripts/{id}/toggle", params(("id" = String, Path)), request_body = ScriptSwitch,
    responses((status = 200, description = "The script as it is now", body = ScriptReply)))]
async fn toggle(
    State(app): State<App>,
    user: User,
    Path(id): Path<String>,
    Json(switch): Json<ScriptSwitch>,
) -> Result<Json<ScriptReply>> {
    let mut held = script(&user, &id).await?;
    held.enabled = switch.enabled.unwrap_or(!held.enabled);
    if held.enabled && held.needs_review {
        return Err(Error::bad_request("A model wrote this script. Read its code, then save it with a PUT."));
    }
    // One that came by sync or by an import has not been checked yet.
    let switched = if held.enabled { checked(held).await? } else { held };
    save(&app, &user, switched, false).await
}

/// Checks the syntax of a script, which is the body of an async function.
#[utoipa::path(post, path = "/ext/scripts/validate", request_body = ScriptCode,
    responses((status = 200, description = "The first error, if there is one", body = Validation)))]
async fn validate(Json(ScriptCode { code }): Json<ScriptCode>) -> Result<Json<Validation>> {
    if code.chars().nth(MAX_SCRIPT_CHARS).is_some() {
        return Err(Error::bad_request(format!("Shorten the code to {MAX_SCRIPT_CHARS} characters.")));
    }
    Ok(Json(match syntax_error(&code).await {
        Some(SyntaxError { message, line, column }) => Validation { valid: false, error: Some(message), line, column },
        None => Validation { valid: true, error: None, line: 0, column: 0 },
    }))
}

async fn script(user: &User, id: &str) -> Result<PageScript> {
    user.library.automation::<PageScript>(id).await?.ok_or_else(|| Error::not_found("script"))
}

async fn checked(typed: PageScript) -> Result<PageScript> {
    let refused = |cause: String| Error::bad_request(format!("The script was not saved. {cause}"));
    let tidied = tidy(typed.clone()).map_err(refused)?;
    // As it was sent, so that the line is the caller's.
    match syntax_error(&typed.code).await {
        Some(SyntaxError { message, line, .. }) => Err(refused(format!("Correct line {line}: {message}."))),
        None => Ok(tidied),
    }
}

async fn save(app: &App, user: &User, script: PageScript, is_new: bool) -> Result<Json<ScriptReply>> {
    user.library.save_automation(&script, is_new, now()).await?;
    app.chats.library_changed(user.id);
    Ok(Json(script.into()))
}
