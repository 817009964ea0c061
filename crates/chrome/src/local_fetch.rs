//! HTTP to a model server on this machine.

use crate::fetch::{Fetch, FetchBody};
use crate::js;
use hybrid_client::gemini::{Http, HttpRequest};
use serde_json::json;
use std::cell::Cell;

const RULE_ID: u32 = 1;
const OLLAMA_ROUTES: &str = r"^https?://(localhost|127\.0\.0\.1)(:\d+)?/api/(tags|show|ps|chat)$";

/// Ollama refuses an extension's `Origin`, so a rule takes that header off.
#[derive(Debug, Default)]
pub struct LocalFetch {
    has_rule: Cell<bool>,
}

impl Http for LocalFetch {
    type Body = FetchBody;

    async fn send(&self, request: HttpRequest) -> Result<(u16, FetchBody), String> {
        if !self.has_rule.get() {
            drop_origin().await.map_err(|error| error.to_string())?;
            self.has_rule.set(true);
        }
        Fetch.send(request).await
    }
}

/// The rule matches this extension's own requests only. Otherwise any website could use the server too.
async fn drop_origin() -> js::Result<()> {
    let rule = json!({
        "id": RULE_ID,
        "action": {"type": "modifyHeaders", "requestHeaders": [{"header": "origin", "operation": "remove"}]},
        "condition": {
            "regexFilter": OLLAMA_ROUTES,
            "initiatorDomains": [js::global("chrome.runtime.id").as_string()],
            "resourceTypes": ["xmlhttprequest"],
        },
    });
    let change = json!({"removeRuleIds": [RULE_ID], "addRules": [rule]});
    js::run("declarativeNetRequest.updateSessionRules", &[change]).await
}
