//! Serves the web app from the binary. `build.rs` embeds the files that `cargo xtask build` writes to `target/web/`.
//!
//! A file `NAME.gz` beside `NAME` is sent in its place to a browser that takes gzip.

use crate::App;
use axum::Router;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

struct File {
    path: &'static str,
    /// The ETag.
    tag: &'static str,
    bytes: &'static [u8],
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/web_files.rs"));

static NOT_BUILT: File = File {
    path: "/index.html",
    tag: "\"not-built\"",
    bytes: b"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Shannon</title>\n\
        <h1>Shannon's server is running</h1>\n\
        <p>It was built without the web app. Run <code>cargo xtask build</code>, then start it again.</p>\n\
        <p>Sync and the API work as they are: see <a href=\"/openapi.json\">/openapi.json</a>.</p>\n</html>\n",
};

/// As strict as the extension's, so an answer can load nothing from elsewhere.
const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data:; \
    object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn routes() -> Router<App> {
    let index = find(NOT_BUILT.path).unwrap_or(&NOT_BUILT);
    let named = FILES.iter().filter(|file| !file.path.ends_with(".gz")).map(|file| (file.path, file));
    named.chain([("/", index)]).fold(Router::new(), |router, (path, file): (&str, &'static File)| {
        router.route(path, get(move |request: HeaderMap| std::future::ready(respond(file, &request))))
    })
}

fn find(path: &str) -> Option<&'static File> {
    FILES.iter().find(|file| file.path == path)
}

fn respond(file: &'static File, request: &HeaderMap) -> Response {
    let names = |name: header::HeaderName, word: &str| {
        request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
    };
    let packed = find(&format!("{}.gz", file.path)).filter(|_| names(header::ACCEPT_ENCODING, "gzip"));
    let sent = packed.unwrap_or(file);
    let headers = [
        (header::CONTENT_TYPE, media_type(file.path)),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        // The names stay the same from one release to the next, so a browser has to ask each time.
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, sent.tag),
        (header::VARY, "accept-encoding"),
    ];
    if names(header::IF_NONE_MATCH, sent.tag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    let mut response = (headers, sent.bytes).into_response();
    if packed.is_some() {
        response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    response
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "woff2" => "font/woff2",
        _ => "application/octet-stream",
    }
}
