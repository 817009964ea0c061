//! The server's side of sync. `protocol::sync` describes the calls, and the library has the rules.

use crate::extract::{Json, Query};
use crate::state::now;
use crate::{App, Error, Result, User};
use axum::extract::State;
use library::{Offer, keeps_nothing};
use protocol::{MAX_SYNC_RECORDS, SyncPage, SyncPushed};
use serde::Deserialize;
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(push)).routes(routes!(pull))
}

/// The `SyncPush` of the protocol.
#[derive(Deserialize, ToSchema)]
struct PushRequest {
    /// At most 600, in the format of an export. A `body` of `null` is a deletion.
    records: Vec<Value>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Cursor {
    /// The `cursor` of the page before.
    after: Option<u64>,
}

/// Merges a device's records into the user's library.
#[utoipa::path(post, path = "/ext/sync/push", request_body = PushRequest,
    responses((status = 200, description = "`{epoch, refused: [{id, reason}]}`", body = Value)))]
async fn push(State(app): State<App>, user: User, Json(request): Json<PushRequest>) -> Result<Json<SyncPushed>> {
    if request.records.len() > MAX_SYNC_RECORDS {
        return Err(Error::bad_request(format!("Send at most {MAX_SYNC_RECORDS} records at a time.")));
    }
    let merged = user.library.merge(request.records, now()).await?;
    if !merged.kinds.is_empty() {
        app.chats.library_changed(user.id);
    }
    Ok(Json(SyncPushed { epoch: app.database.epoch(user.id).await?, refused: merged.refused }))
}

/// Gives the next records that changed after a cursor.
#[utoipa::path(get, path = "/ext/sync/pull", params(Cursor),
    responses((status = 200, description = "`{epoch, records, cursor, more}`", body = Value)))]
async fn pull(State(app): State<App>, user: User, Query(from): Query<Cursor>) -> Result<Json<SyncPage>> {
    let Offer { records, cursor, more, refused } = user.library.offer(from.after.unwrap_or(0), &keeps_nothing).await?;
    for refusal in refused {
        tracing::warn!("the record {} of {} does not sync: {}", refusal.id, user.email, refusal.reason);
    }
    Ok(Json(SyncPage { epoch: app.database.epoch(user.id).await?, records, cursor, more }))
}
