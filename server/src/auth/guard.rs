//! The one place that decides who is asking, and whether they have asked too often.

use super::tokens::Carrier;
use super::{User, cookies};
use crate::limits::{Caller, Group};
use crate::state::now;
use crate::{App, Error, Result};
use axum::extract::{ConnectInfo, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

const PUBLIC: [&str; 4] = ["/ext/auth/login", "/login", "/ext/health", "/openapi.json"];
/// A WebSocket cannot send a header, so this one route takes its bearer token from the query.
const RELAY: &str = "/v1/ws";
const CSRF_HEADER: &str = "x-csrf-token";

/// Where a request came from.
#[derive(Clone, Copy)]
pub(super) struct Address(pub IpAddr);

pub fn is_public(route: &str) -> bool {
    PUBLIC.contains(&route)
}

pub async fn guard(State(app): State<App>, route: MatchedPath, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let (route, address) = (route.as_str(), address_of(&app, &parts));
    let user = if is_public(route) { Ok(None) } else { identify(&app, route, &parts).await.map(Some) };
    let caller = match &user {
        Ok(Some(user)) => Caller::User(user.id),
        _ => Caller::Address(address),
    };
    app.limits.count(caller, Group::of(route), now())?;
    if let Some(user) = user? {
        parts.extensions.insert(user);
    }
    parts.extensions.insert(Address(address));
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// The bearer token, else the session cookie, else the remember-me cookie. A bad bearer token is final.
async fn identify(app: &App, route: &str, parts: &Parts) -> Result<User> {
    if let Some(token) = bearer_token(route, parts) {
        return user_of(app, &token, Carrier::Bearer).await?.ok_or_else(Error::signed_out);
    }
    for (name, carrier) in [(cookies::SESSION, Carrier::Session), (cookies::REMEMBER, Carrier::Remember)] {
        let Some(token) = cookies::read(&parts.headers, name) else { continue };
        let Some(user) = user_of(app, &token, carrier).await? else { continue };
        let proof = parts.headers.get(CSRF_HEADER).and_then(|proof| proof.to_str().ok()).unwrap_or_default();
        if parts.method.is_safe() || app.key.is_csrf_token(&user.session, proof) {
            return Ok(user);
        }
        let message = "A change made with a cookie needs the X-CSRF-Token header. GET /session gives its value.";
        return Err(Error::new(StatusCode::FORBIDDEN, message));
    }
    Err(Error::signed_out())
}

/// The `Authorization` that takes the cookies' place. `Basic` is meant for a proxy in front.
pub fn authorization(headers: &HeaderMap) -> Option<&HeaderValue> {
    let is_basic = |value: &[u8]| value.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"basic "));
    headers.get(header::AUTHORIZATION).filter(|value| !is_basic(value.as_bytes()))
}

/// Any other kind of [`authorization`] gives an empty token, which is a bad one.
fn bearer_token(route: &str, parts: &Parts) -> Option<String> {
    if let Some(value) = authorization(&parts.headers) {
        let credentials = value.to_str().ok().and_then(|value| value.split_once(' '));
        let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        return Some(bearer.map_or("", |(_, token)| token.trim()).to_owned());
    }
    (route == RELAY).then(|| {
        let mut pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        pairs.find(|(name, _)| name == "token").map(|(_, token)| token.into_owned()).unwrap_or_default()
    })
}

async fn user_of(app: &App, token: &str, carrier: Carrier) -> Result<Option<User>> {
    let Some(session) = app.key.session_of(token, carrier, now()) else { return Ok(None) };
    let Some(found) = app.database.signed_in(&session, now()).await? else { return Ok(None) };
    let library = app.library(found.user).await?;
    library.witness(found.clock);
    Ok(Some(User { id: found.user, email: found.email, name: found.name, session, library }))
}

/// Only the last forwarded address comes from the proxy itself. The client may have written any before it.
fn address_of(app: &App, parts: &Parts) -> IpAddr {
    let header = parts.headers.get_all("x-forwarded-for").into_iter().next_back().filter(|_| app.options.behind_proxy);
    let last = header.and_then(|value| value.to_str().ok()?.rsplit(',').next()).unwrap_or_default().trim();
    // Some proxies add the port.
    let forwarded = last.parse::<IpAddr>().or_else(|_| last.parse::<SocketAddr>().map(|socket| socket.ip())).ok();
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip());
    forwarded.or(peer).unwrap_or(IpAddr::V4(Ipv4Addr::UNSPECIFIED))
}
