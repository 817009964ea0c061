//! The user's settings on the server.

use crate::extract::Json;
use crate::preferences::Preferences;
use crate::{App, Result, User};
use axum::extract::State;
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

/// Two changes at once must not lose each other's keys.
static SETTINGS_LOCK: Mutex<()> = Mutex::const_new(());

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(read, update))
}

/// Gives `default_model`, `default_prompt`, `history_length`, `auto_save` and any further keys.
#[utoipa::path(get, path = "/ext/settings", responses((status = 200, description = "The settings", body = Value)))]
async fn read(State(app): State<App>, user: User) -> Result<Json<Preferences>> {
    Ok(Json(app.database.preferences(user.id).await?))
}

/// Changes the keys that the body has. `null` removes a key, or gives it its default.
#[utoipa::path(put, path = "/ext/settings", request_body = Value,
    responses((status = 200, description = "The settings as they are now", body = Value)))]
async fn update(
    State(app): State<App>,
    user: User,
    Json(changes): Json<Map<String, Value>>,
) -> Result<Json<Preferences>> {
    let _turn = SETTINGS_LOCK.lock().await;
    let changed = app.database.preferences(user.id).await?.changed(changes)?;
    app.database.save_preferences(user.id, &changed).await?;
    app.chats.library_changed(user.id);
    Ok(Json(changed))
}
