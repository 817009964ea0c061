//! Signing in and out: with a bearer token for the extension and other programs, with cookies for the web app.

use super::guard::Address;
use super::tokens::Carrier;
use super::{User, cookies};
use crate::database::Account;
use crate::extract::{Json, MAX_PUBLIC_BODY_BYTES};
use crate::routes::Done;
use crate::state::{now, random_id};
use crate::{App, Error, Result};
use axum::Extension;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(log_in))
        .routes(routes!(verify))
        .routes(routes!(log_out))
        .routes(routes!(log_in_on_web))
        .routes(routes!(web_session))
        .routes(routes!(log_out_on_web))
        .layer(DefaultBodyLimit::max(MAX_PUBLIC_BODY_BYTES))
}

#[derive(Deserialize, ToSchema)]
struct Credentials {
    email: String,
    password: String,
    /// For the web app: stay signed in for 30 days.
    remember: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    /// A JWT that lasts 7 days.
    token: String,
    email: String,
    name: String,
}

#[derive(Serialize, ToSchema)]
struct Verified {
    valid: bool,
    email: String,
}

#[derive(Serialize, ToSchema)]
struct WebSession {
    email: String,
    name: String,
    /// Goes in the `X-CSRF-Token` header of every POST, PUT and DELETE.
    csrf_token: String,
}

/// Gives a bearer token.
#[utoipa::path(post, path = "/ext/auth/login", request_body = Credentials,
    responses((status = 200, description = "Signed in", body = Token)))]
async fn log_in(
    State(app): State<App>,
    Extension(address): Extension<Address>,
    Json(credentials): Json<Credentials>,
) -> Result<Json<Token>> {
    let (Account { email, name, .. }, session) = begin(&app, address, credentials, Carrier::Bearer).await?;
    Ok(Json(Token { token: app.key.issue(&email, &session, Carrier::Bearer, now()), email, name }))
}

/// Says whose token this is. One that does not count gets a 401.
#[utoipa::path(post, path = "/ext/auth/verify", responses((status = 200, description = "It counts", body = Verified)))]
async fn verify(user: User) -> Json<Verified> {
    Json(Verified { valid: true, email: user.email })
}

/// Revokes the token.
#[utoipa::path(post, path = "/ext/auth/logout", responses((status = 200, description = "Signed out", body = Done)))]
async fn log_out(State(app): State<App>, user: User) -> Result<Json<Done>> {
    app.database.end_session(&user.session).await?;
    Ok(Done::json())
}

/// Sets the web app's cookies.
#[utoipa::path(post, path = "/login", request_body = Credentials,
    responses((status = 200, description = "Signed in", body = WebSession)))]
async fn log_in_on_web(
    State(app): State<App>,
    Extension(address): Extension<Address>,
    Json(credentials): Json<Credentials>,
) -> Result<Response> {
    let remember = credentials.remember == Some(true);
    let longest = if remember { Carrier::Remember } else { Carrier::Session };
    let (Account { email, name, .. }, session) = begin(&app, address, credentials, longest).await?;
    let issue = |carrier: Carrier| app.key.issue(&email, &session, carrier, now());
    let cookies = AppendHeaders([
        cookies::write(cookies::SESSION, Some(issue(Carrier::Session)), app.options.behind_proxy),
        cookies::write(cookies::REMEMBER, remember.then(|| issue(Carrier::Remember)), app.options.behind_proxy),
    ]);
    Ok((cookies, Json(WebSession { email, name, csrf_token: app.key.csrf_token(&session) })).into_response())
}

/// Tells a page that has just loaded who is signed in.
#[utoipa::path(get, path = "/session", responses((status = 200, description = "The session", body = WebSession)))]
async fn web_session(State(app): State<App>, user: User) -> Json<WebSession> {
    Json(WebSession { csrf_token: app.key.csrf_token(&user.session), email: user.email, name: user.name })
}

/// Revokes both cookies, and removes them.
#[utoipa::path(post, path = "/logout", responses((status = 200, description = "Signed out", body = Done)))]
async fn log_out_on_web(State(app): State<App>, user: User) -> Result<Response> {
    app.database.end_session(&user.session).await?;
    let remove = |name: &str| cookies::write(name, None, app.options.behind_proxy);
    Ok((AppendHeaders([remove(cookies::SESSION), remove(cookies::REMEMBER)]), Done::json()).into_response())
}

/// Checks the password, and gives the id of a new session that lasts as long as `carrier` does.
async fn begin(app: &App, address: Address, credentials: Credentials, carrier: Carrier) -> Result<(Account, String)> {
    let wrong =
        || Error::new(StatusCode::UNAUTHORIZED, "The email or the password is wrong. Check both and try again.");
    let Credentials { email, password, .. } = credentials;
    // Guesses are counted while the hasher's permit is held, so sending many at once gains nothing.
    let turn = app.hasher.turn().await;
    app.limits.may_guess(address.0, &email, now())?;
    let account = app.database.account(&email).await?;
    let hash = account.as_ref().map(|account| account.password_hash.clone());
    let (is_right, turn) = turn.verify(password, hash).await?;
    app.limits.note_guess(address.0, &email, is_right, now());
    drop(turn);

    let (account, session) = (account.filter(|_| is_right).ok_or_else(wrong)?, random_id());
    match app.database.begin_session(&session, &account, now() + carrier.life()).await? {
        true => Ok((account, session)),
        false => Err(wrong()),
    }
}
