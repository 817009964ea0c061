//! The back end of the chat site replicas. `tests/pages/chat/README.md` lists its routes.

use super::Hit;
use super::chat_turn::{End, LiveTurn, Turn};
use crate::chat_sites::{ChatSite, ChatSites, DRAFT, EARLIER_ANSWER, EARLIER_PROMPT, Variant};
use crate::paths;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use devtools::lock;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";
const REFUSALS: [(Variant, StatusCode); 3] = [
    (Variant::SignedOut, StatusCode::UNAUTHORIZED),
    (Variant::Captcha, StatusCode::FORBIDDEN),
    (Variant::UsageLimit, StatusCode::TOO_MANY_REQUESTS),
];

#[derive(Default)]
pub(super) struct Chats {
    pub sites: ChatSites,
    /// Each chat's turns, by its site and id.
    saved: Mutex<HashMap<(&'static str, String), Vec<LiveTurn>>>,
}

#[derive(Deserialize)]
struct Sent {
    chat: Option<String>,
    prompt: String,
}

impl Chats {
    /// `None` when the host is no chat site.
    pub fn respond(&self, hit: &Hit) -> Option<Response> {
        let site = self.sites.at_host(&hit.host)?;
        Some(self.route(site, hit).unwrap_or_else(|| StatusCode::NOT_FOUND.into_response()))
    }

    fn route(&self, site: &Arc<ChatSite>, hit: &Hit) -> Option<Response> {
        let turn_off = |variant| {
            site.turn_off(variant);
            json_response(json!({}))
        };
        Some(match (hit.method.as_str(), hit.path()) {
            ("GET", "/api/session") => {
                let variants = lock(&site.variants).clone();
                let draft = if site.has(Variant::Draft) { DRAFT } else { "" };
                json_response(json!({"variants": variants, "draft": draft, "turns": first_turns(site)}))
            }
            ("POST", "/api/prompt") => self.receive(site, &hit.body),
            ("GET", "/api/chat") => {
                let turns: Vec<Turn> = self.turns(site, hit)?.iter().map(LiveTurn::snapshot).collect();
                json_response(json!(turns))
            }
            ("GET", "/api/answer") => {
                let lines = self.turns(site, hit)?.last()?.stream(site);
                ([(CONTENT_TYPE, "application/x-ndjson")], lines).into_response()
            }
            ("POST", "/api/stop") => {
                self.turns(site, hit)?.last()?.end(End::Stopped);
                site.stops.fetch_add(1, Ordering::SeqCst);
                json_response(json!({}))
            }
            ("POST", "/api/sign-in") => turn_off(Variant::SignedOut),
            ("POST", "/api/verify") => turn_off(Variant::Captcha),
            ("POST", "/api/ignored") => turn_off(Variant::IgnoresFirstSend),
            ("GET", "/assets/chat.css") => bundled(site, "chat.css", "text/css"),
            ("GET", path) if path == format!("/assets/{}.js", site.name) => {
                bundled(site, &format!("{}.js", site.name), "text/javascript")
            }
            ("GET", _) => bundled(site, &format!("{}.html", site.name), "text/html"),
            _ => return None,
        })
    }

    fn receive(&self, site: &Arc<ChatSite>, body: &str) -> Response {
        let Ok(Sent { chat, prompt }) = serde_json::from_str::<Sent>(body) else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        lock(&site.prompts).push(prompt.clone());
        site.sign_out_on(Variant::SignsOutOnSend);
        if let Some((_, status)) = REFUSALS.into_iter().find(|(variant, _)| site.has(*variant)) {
            return status.into_response();
        }
        let chat = chat.unwrap_or_else(|| format!("{:016x}", fastrand::u64(..)));
        lock(&self.saved)
            .entry((site.name, chat.clone()))
            .or_insert_with(|| first_turns(site).into_iter().map(LiveTurn::new).collect())
            .push(LiveTurn::begin(site, prompt));
        json_response(json!({"chat": chat}))
    }

    /// The turns of the chat that the query names. A signed-out visitor has no chats.
    fn turns(&self, site: &ChatSite, hit: &Hit) -> Option<Vec<LiveTurn>> {
        let chat = hit.query("chat").filter(|_| !site.has(Variant::SignedOut))?;
        lock(&self.saved).get(&(site.name, chat)).cloned()
    }
}

fn first_turns(site: &ChatSite) -> Vec<Turn> {
    if !site.has(Variant::EarlierAnswer) {
        return Vec::new();
    }
    vec![Turn { prompt: EARLIER_PROMPT.to_owned(), text: EARLIER_ANSWER.to_owned(), end: Some(End::Done) }]
}

fn bundled(site: &ChatSite, file: &str, kind: &'static str) -> Response {
    let path = paths::fixtures().join("chat").join(file);
    match std::fs::read(&path) {
        Ok(bytes) => ([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, POLICY)], bytes).into_response(),
        Err(error) => {
            site.script.violation(format!("cannot read {}, which `cargo xtask test` builds: {error}", path.display()));
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

fn json_response(value: Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
