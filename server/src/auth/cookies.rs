//! The web app's two cookies. Scripts cannot read them, and other sites cannot have them sent.

use super::tokens::Carrier;
use axum::http::{HeaderMap, HeaderName, header};

pub(super) const SESSION: &str = "shannon_session";
pub(super) const REMEMBER: &str = "shannon_remember";

pub(super) fn read<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Cookies are shared by all ports of a host, and another program's need not be ASCII.
    let pairs =
        headers.get_all(header::COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs.find(|(other, _)| *other == name).map(|(_, value)| value)
}

/// Sets a cookie, or removes it if there is no token.
pub(super) fn write(name: &str, token: Option<String>, is_secure: bool) -> (HeaderName, String) {
    let age = match token {
        None => "; Max-Age=0".to_owned(),
        Some(_) if name == REMEMBER => format!("; Max-Age={}", Carrier::Remember.life() / 1000),
        Some(_) => String::new(),
    };
    let (token, secure) = (token.unwrap_or_default(), if is_secure { "; Secure" } else { "" });
    (header::SET_COOKIE, format!("{name}={token}; Path=/; HttpOnly; SameSite=Strict{secure}{age}"))
}
