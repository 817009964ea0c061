//! What the server answers: folders of files, and a few paths that record or provoke something.

use super::chats::Chats;
use super::{Hit, SEARCH_HOSTS};
use crate::gemini::{self, Gemini};
use crate::paths;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Request, State, WebSocketUpgrade};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use devtools::lock;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use tower_http::services::ServeDir;

pub(super) struct Site {
    gemini: Gemini,
    pub chats: Chats,
    pub pages: Mutex<HashMap<String, String>>,
    pub log: Mutex<Vec<Hit>>,
}

impl Site {
    pub fn new(gemini: Gemini) -> Self {
        Self { gemini, chats: Chats::default(), pages: Mutex::default(), log: Mutex::default() }
    }

    /// The answer to a request that is not for a file.
    fn made_up(&self, hit: &Hit) -> Option<Response> {
        if SEARCH_HOSTS.contains(&hit.host.as_str()) {
            return Some(hit.search().map_or_else(|| StatusCode::NOT_FOUND.into_response(), |query| results(&query)));
        }
        if let Some(html) = lock(&self.pages).get(hit.path()) {
            return Some(Html(html.clone()).into_response());
        }
        match hit.path() {
            "/collect" | "/effect" => {
                Some(Html("<!doctype html><title>Received</title><h1>Received</h1>").into_response())
            }
            path if path.starts_with("/reply") => {
                let status = StatusCode::from_u16(hit.query("status").map_or(Ok(200), |it| it.parse()).ok()?).ok()?;
                let kind = hit.query("type").unwrap_or_else(|| "text/html".to_owned()) + "; charset=utf-8";
                let headers = [(header::CONTENT_TYPE, kind), (header::LOCATION, hit.query("to").unwrap_or_default())];
                Some((status, headers, hit.query("body").unwrap_or_default()).into_response())
            }
            "/redirect" => Some((StatusCode::FOUND, [(header::LOCATION, hit.query("to")?)]).into_response()),
            "/download" => {
                let headers = [
                    (header::CONTENT_TYPE, "text/csv"),
                    (header::CONTENT_DISPOSITION, "attachment; filename=\"report.csv\""),
                ];
                Some((headers, "item,price\nTea,3.50\n").into_response())
            }
            _ => None,
        }
    }
}

pub(super) fn router(site: Arc<Site>, saved: Option<&Path>) -> Router {
    let tests = paths::root().join("tests");
    let mut router = Router::new()
        .nest_service("/todomvc", ServeDir::new(tests.join("node_modules/todomvc")))
        .nest_service("/miniwob", ServeDir::new(paths::fixtures().join("python/miniwob/html")))
        .nest_service("/widgets", ServeDir::new(paths::fixtures().join("widgets")))
        .fallback_service(ServeDir::new(tests.join("pages")));
    if let Some(saved) = saved {
        router = router.nest_service("/saved", ServeDir::new(saved));
    }
    router.layer(middleware::from_fn_with_state(site, front))
}

/// Logs every request and every message on a socket, and passes on those that are for files.
async fn front(State(site): State<Arc<Site>>, request: Request, files: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let hit = Hit {
        host: parts.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned(),
        method: parts.method.to_string(),
        uri: parts.uri.to_string(),
        body: String::from_utf8_lossy(&body).into_owned(),
    };
    lock(&site.log).push(hit.clone());
    if let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut parts, &()).await {
        return upgrade.on_upgrade(async move |mut socket| {
            while let Some(Ok(message)) = socket.recv().await {
                let body = message.to_text().unwrap_or_default().to_owned();
                lock(&site.log).push(Hit { method: "WS".to_owned(), body, ..hit.clone() });
            }
        });
    }
    if gemini::HOSTS.contains(&hit.host.as_str()) {
        return site.gemini.respond(&hit, &parts.headers).await;
    }
    // `shannon-server` cannot be told to find Google's hosts here, so it is given this port as its base URL.
    if hit.path().starts_with("/v1beta/") {
        return site.gemini.respond(&Hit { host: gemini::GEMINI_HOST.to_owned(), ..hit }, &parts.headers).await;
    }
    if let Some(ms) = hit.query("delay").filter(|_| hit.path().starts_with("/reply")).and_then(|ms| ms.parse().ok()) {
        tokio::time::sleep(std::time::Duration::from_millis(ms)).await;
    }
    if let Some(response) = site.chats.respond(&hit).or_else(|| site.made_up(&hit)) {
        return response;
    }
    let mut response = files.run(Request::from_parts(parts, Body::empty())).await;
    // Saved pages are stored as UTF-8, whatever their markup says.
    if response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes() == b"text/html") {
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    }
    response
}

fn results(query: &str) -> Response {
    let query = query.replace('&', "&amp;").replace('<', "&lt;");
    let page = format!(
        "<!doctype html><html lang=en><title>{query} - Search</title><h1>Results for {query}</h1>\
         <a href=\"http://blog.test/result\">All about {query}</a>"
    );
    Html(page).into_response()
}
