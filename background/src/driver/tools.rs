//! The functions that a page offers, reached through `public/site-tools.js`.
//!
//! That script runs in the page's own world, where the page can replace all that it uses. So whatever comes back is
//! checked and bounded here. Site rules are the caller's to apply.

use super::watch::Watch;
use super::{Driver, DriverError};
use agent::page::Page;
use protocol::host::{CallError, ErrorKind, SiteTool};
use protocol::{TabId, clip};
use serde_json::{Value, json};

const LIST_MS: u32 = 3_000;
const CALL_MS: u32 = 30_000;
const MAX_RESULT_BYTES: usize = 8 * 1024 * 1024;
/// For the few characters that the script puts around a result.
const WRAPPING_BYTES: usize = 16;
const MAX_ERROR_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub enum ToolError {
    Missing,
    /// What the function threw, which is the page's text.
    Threw(String),
    TooLarge,
    /// The document went away, or a dialog opened, after the call was made.
    Left,
    Silent,
}

impl ToolError {
    pub fn error(&self) -> CallError {
        let (kind, message) = match self {
            Self::Missing => (ErrorKind::NotFound, "The page offers no function of that name. List its tools."),
            Self::Threw(thrown) => return CallError::new(ErrorKind::Failed, format!("The function threw: {thrown}")),
            Self::TooLarge => (ErrorKind::TooLarge, "The function ran, but its result is over 8 MiB. Ask for less."),
            Self::Left => (
                ErrorKind::Failed,
                "The page was left or opened a dialog before the function answered. Check whether it took effect.",
            ),
            Self::Silent => {
                (ErrorKind::Timeout, "The function did not answer in 30 seconds. Check whether it took effect.")
            }
        };
        CallError::new(kind, message)
    }
}

impl Driver {
    /// What the tab's top `document` offers now, or `None` if it does not answer.
    pub async fn tools(&self, tab: TabId, document: &str) -> Option<Vec<SiteTool>> {
        self.watch(tab).list_tools(document).await
    }

    /// Calls a function once and awaits its result. `args` is JSON: a list is spread over a `vuserMcp` function, and
    /// anything else but `null` is its one argument. A WebMCP tool gets the object, or the first item of the list.
    pub async fn call_tool(&self, tab: TabId, document: &str, name: &str, args: &str) -> Result<Value, ToolError> {
        let (watch, call) = (self.watch(tab), json!({"name": name, "args": args}));
        let text = match watch.guard(CALL_MS, chrome::scripts::run_site_tools_script(tab, document, &call)).await {
            Ok(Ok(text)) => text,
            Err(DriverError::Silent) => return Err(ToolError::Silent),
            Ok(Err(_)) | Err(_) => return Err(ToolError::Left),
        };
        if text.len() > MAX_RESULT_BYTES + WRAPPING_BYTES {
            return Err(ToolError::TooLarge);
        }
        let mut answer: Value = serde_json::from_str(&text)
            .map_err(|_| ToolError::Threw("its result is nested too deeply, or is not JSON".into()))?;
        match (answer.get_mut("result").map(Value::take), answer["thrown"].as_str()) {
            (Some(result), _) => Ok(result),
            (None, Some(thrown)) => Err(ToolError::Threw(clip(thrown, MAX_ERROR_CHARS))),
            (None, None) if answer["missing"] == true => Err(ToolError::Missing),
            (None, None) => Ok(Value::Null),
        }
    }
}

impl Watch {
    /// The tools for a [`Page`]. A document that had none is not asked again, so most looks cost nothing more.
    pub async fn offered_tools(&self, document: &str) -> Vec<SiteTool> {
        if self.state().without_tools.as_deref() == Some(document) {
            return Vec::new();
        }
        self.list_tools(document).await.unwrap_or_default()
    }

    async fn list_tools(&self, document: &str) -> Option<Vec<SiteTool>> {
        let listed =
            self.guard(LIST_MS, chrome::scripts::run_site_tools_script(self.tab, document, &Value::Null)).await;
        if listed == Err(DriverError::Dialog) {
            return None;
        }
        let tools = listed.ok().map(|text| Page::read_tools(&text.unwrap_or_default()));
        let has_none = tools.as_ref().is_none_or(Vec::is_empty);
        self.update(|state| state.without_tools = has_none.then(|| document.to_owned()));
        tools
    }
}
