//! Puts the routes together behind the checks that all of them share.

use crate::extract::MAX_BODY_BYTES;
use crate::{App, Error, auth, chat, openapi, origins, routes, web};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, MatchedPath, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use std::time::Instant;
use utoipa_axum::router::OpenApiRouter;

/// Every route of the API needs a signed-in user and has a rate limit, unless [`auth::is_public`] names it.
pub fn router(app: &App) -> Router {
    let api: OpenApiRouter<App> = auth::routes().merge(routes::all()).merge(chat::routes());
    let (api, document) = api.split_for_parts();
    let document = Bytes::from(openapi::complete(&document).to_string());
    let describe = move || std::future::ready(([(header::CONTENT_TYPE, "application/json")], document.clone()));
    api.route("/openapi.json", get(describe))
        .route_layer(middleware::from_fn_with_state(app.clone(), auth::guard))
        .fallback(no_route)
        .merge(web::routes())
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(origins::cors())
        .layer(middleware::from_fn_with_state(app.clone(), origins::admit))
        .layer(middleware::from_fn(log))
        .with_state(app.clone())
}

async fn no_route() -> Error {
    Error::new(StatusCode::NOT_FOUND, "There is nothing at this path. /openapi.json lists the routes.")
}

async fn wrong_method() -> Error {
    Error::new(StatusCode::METHOD_NOT_ALLOWED, "This path does not take that method. /openapi.json lists the routes.")
}

/// Logs the route's pattern and not the address, whose query may hold a token or a page's URL.
async fn log(request: Request, next: Next) -> Response {
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let started = Instant::now();
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    let route = route.as_ref().map_or("-", MatchedPath::as_str);
    tracing::debug!("{method} {route} {} {} ms", response.status().as_u16(), started.elapsed().as_millis());
    response
}
