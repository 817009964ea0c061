//! The web app's two cookies. Scripts cannot read them, and other sites cannot have them sent.

use super::tokens::Carrier;
use axum::http::{HeaderMap, HeaderName, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};

pub(super) const SESSION: &str = "shannon_session";
pub(super) const REMEMBER: &str = "shannon_remember";

pub(super) fn read(headers: &HeaderMap, name: &str) -> Option<String> {
    // Cookies are shared by all ports of a host, and another program's need not be ASCII.
    let lines = headers.get_all(header::COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

/// Sets a cookie, or removes it if there is no token.
pub(super) fn write(name: &str, token: Option<String>, is_secure: bool) -> (HeaderName, String) {
    let age = match token {
        None => Some(Duration::ZERO),
        Some(_) => (name == REMEMBER).then(|| Duration::milliseconds(Carrier::Remember.life() as i64)),
    };
    let cookie = Cookie::build((name, token.unwrap_or_default())).path("/").http_only(true).secure(is_secure);
    let mut cookie = cookie.same_site(SameSite::Strict).build();
    cookie.set_max_age(age);
    (header::SET_COOKIE, cookie.to_string())
}
