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
    /// The `receipt` of the last reply.
    receipt: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Cursor {
    /// The `cursor` of the page before.
    after: Option<u64>,
    /// The `receipt` of the last reply.
    receipt: Option<String>,
}

/// Merges a device's records into the user's library.
#[utoipa::path(post, path = "/ext/sync/push", request_body = PushRequest,
    responses((status = 200, description = "`{epoch, receipt, refused: [{id, reason}]}`", body = Value)))]
async fn push(State(app): State<App>, user: User, Json(request): Json<PushRequest>) -> Result<Json<SyncPushed>> {
    if request.records.len() > MAX_SYNC_RECORDS {
        return Err(Error::bad_request(format!("Send at most {MAX_SYNC_RECORDS} records at a time.")));
    }
    let epoch = app.database.checked_epoch(user.id, &request.receipt.unwrap_or_default()).await?;
    let merged = user.library.merge(request.records, now()).await?;
    if !merged.kinds.is_empty() {
        app.chats.library_changed(user.id);
    }
    let receipt = app.database.receipt(user.id, &epoch).await?;
    Ok(Json(SyncPushed { epoch, receipt, refused: merged.refused }))
}

/// Gives the next records that changed after a cursor.
#[utoipa::path(get, path = "/ext/sync/pull", params(Cursor),
    responses((status = 200, description = "`{epoch, receipt, records, cursor, more}`", body = Value)))]
async fn pull(State(app): State<App>, user: User, Query(from): Query<Cursor>) -> Result<Json<SyncPage>> {
    let epoch = app.database.checked_epoch(user.id, &from.receipt.unwrap_or_default()).await?;
    let Offer { records, cursor, more, refused } = user.library.offer(from.after.unwrap_or(0), &keeps_nothing).await?;
    for refusal in refused {
        tracing::warn!("the record {} of {} does not sync: {}", refusal.id, user.email, refusal.reason);
    }
    let receipt = app.database.receipt(user.id, &epoch).await?;
    Ok(Json(SyncPage { epoch, receipt, records, cursor, more }))
}
