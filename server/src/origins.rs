//! CORS. A request from a foreign origin is refused outright, so that it has no effect either.
//!
//! Other origins are never allowed credentials: they use a bearer token, and cookies are for the web app alone.

use crate::{App, Error};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::time::Duration;
use tower_http::cors::{AllowOrigin, CorsLayer};
use url::Url;

/// The manifest's `key` fixes it.
const EXTENSION_ORIGIN: &str = "chrome-extension://nmockfdmcnaccibkgacechcpplflmpgc";

pub async fn admit(State(app): State<App>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if headers.get(header::ORIGIN).is_some_and(|origin| !is_admitted(&app, origin, headers.get(header::HOST))) {
        let message = "This server does not admit that origin. Its operator can add it with --allow-origin.";
        return Error::new(StatusCode::FORBIDDEN, message).into_response();
    }
    next.run(request).await
}

/// It allows any origin, so it goes behind [`admit`].
pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
        .expose_headers([header::RETRY_AFTER])
        .max_age(Duration::from_secs(7_200))
}

/// An origin as a browser would send it.
pub fn parse(typed: &str) -> Result<String, String> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.path(), "" | "/") && url.query().is_none());
    let origin = url.and_then(|url| {
        let (host, port) = (url.host_str()?, url.port().map(|port| format!(":{port}")).unwrap_or_default());
        (!host.contains('*')).then(|| format!("{}://{host}{port}", url.scheme()))
    });
    origin.ok_or_else(|| "give one origin with no path, such as https://notes.example.com".to_owned())
}

fn is_admitted(app: &App, origin: &HeaderValue, host: Option<&HeaderValue>) -> bool {
    let Ok(origin) = origin.to_str() else { return false };
    is_own(app, origin, host)
        || origin == EXTENSION_ORIGIN
        || app.options.origins.iter().any(|allowed| allowed == origin)
}

pub fn is_own(app: &App, origin: &str, host: Option<&HeaderValue>) -> bool {
    let is_scheme_allowed = !app.options.behind_proxy || origin.starts_with("https://");
    is_scheme_allowed && host.and_then(|host| host.to_str().ok()).is_some_and(|host| names(origin, host))
}

/// Some proxies spell out the default port, which an origin never does.
fn names(origin: &str, host: &str) -> bool {
    let (named, default_port) = match origin.split_once("://") {
        Some(("https", named)) => (named, ":443"),
        Some(("http", named)) => (named, ":80"),
        _ => return false,
    };
    host.strip_suffix(default_port).unwrap_or(host) == named
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_host_may_spell_out_only_its_schemes_default_port() {
        let hosts = ["notes.test", "notes.test:443", "notes.test:80", "notes.test:8443"];
        assert_eq!(hosts.map(|host| names("https://notes.test", host)), [true, true, false, false]);
        assert_eq!(hosts.map(|host| names("http://notes.test", host)), [true, false, true, false]);
        assert_eq!(hosts.map(|host| names("https://notes.test:8443", host)), [false, false, false, true]);
    }
}
