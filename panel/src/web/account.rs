//! Signing in and out. The session is in cookies that no script can read. Each error is the message to show.

use crate::words::{t, tf};
use gloo_net::http::Request;
use serde_json::{Value, json};

const SESSION: &str = "/session";
const CSRF_HEADER: &str = "x-csrf-token";
const UNAUTHORIZED: u16 = 401;

/// The email of whoever is signed in.
pub async fn current() -> Result<Option<String>, String> {
    session("email").await
}

/// Gives the email as the server writes it.
pub async fn sign_in(email: &str, password: &str, remember: bool) -> Result<String, String> {
    let body = json!({"email": email, "password": password, "remember": remember}).to_string();
    let request = Request::post("/login").header("content-type", "application/json").body(body);
    accepted(send(request.ok()).await?)?;
    current().await?.ok_or_else(|| t("web_error_no_cookie"))
}

pub async fn sign_out() -> Result<(), String> {
    let Some(token) = session("csrf_token").await? else { return Ok(()) };
    accepted(send(Request::post("/logout").header(CSRF_HEADER, &token).build().ok()).await?).map(drop)
}

/// A field of the session, if there is one.
async fn session(field: &str) -> Result<Option<String>, String> {
    match send(Request::get(SESSION).build().ok()).await? {
        (UNAUTHORIZED, _) => Ok(None),
        reply => Ok(Some(accepted(reply)?[field].as_str().ok_or_else(|| t("web_error_unread"))?.to_owned())),
    }
}

/// The status and the body, which is null if it is not JSON.
async fn send(request: Option<Request>) -> Result<(u16, Value), String> {
    let unreachable = || t("web_error_unreachable");
    let response = request.ok_or_else(unreachable)?.send().await.map_err(|_| unreachable())?;
    let text = response.text().await.map_err(|_| unreachable())?;
    Ok((response.status(), serde_json::from_str(&text).unwrap_or_default()))
}

/// The server's errors say what to do. Those of a proxy in front of it have only a status.
fn accepted((status, body): (u16, Value)) -> Result<Value, String> {
    if (200..300).contains(&status) {
        return Ok(body);
    }
    Err(body["error"].as_str().map_or_else(|| tf("web_error_status", &[&status.to_string()]), str::to_owned))
}
