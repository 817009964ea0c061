//! A page's tools for an outside program. A call that the policy would ask about goes through a driven run.

use super::HostService;
use crate::driver::tools::ToolError;
use agent::{Action, Request, Scrubber};
use app::driven::{action_error, blocked, busy, no_tab};
use privacy::{Site, SiteRules};
use protocol::host::{CallError, ErrorKind, SiteTool};
use protocol::{Labelled, Risk, RunView, Sources, TabId};
use serde_json::Value;

/// A tab's top document, on a site that is not blocked.
struct ToolPage {
    document: String,
    sources: Sources,
    must_ask: bool,
}

impl HostService {
    /// The tools that the tab's page offers now. A page that takes no script has none.
    pub(super) async fn tools_in(&self, tab: TabId) -> Result<Labelled<Vec<SiteTool>>, CallError> {
        let Some(ToolPage { document, sources, .. }) = self.tool_page(tab).await? else {
            return Ok(Labelled::default());
        };
        let mut tools = self.app.platform.browser.driver.tools(tab, &document).await.ok_or_else(|| {
            CallError::new(ErrorKind::Timeout, "The page did not answer. Check that no dialog is open in it.")
        })?;
        Scrubber::new(&self.app.platform.preferences.secrets()).tools(&mut tools);
        Ok(Labelled::new(tools, sources))
    }

    /// Calls one, with no run and beside any other calls. If it needs approval it goes through a driven run
    /// instead, and `on_wait` is called with the approval request.
    ///
    /// The inner error may quote the page, so it has labels as the result has. The outer one holds nothing of a page.
    pub(super) async fn call_site_tool(
        &self,
        tab: TabId,
        caller: &str,
        name: &str,
        args: Value,
        on_wait: &dyn Fn(&RunView),
    ) -> Result<Labelled<Result<Value, CallError>>, CallError> {
        let missing = || ToolError::Missing.error();
        let ToolPage { document, sources, must_ask } = self.tool_page(tab).await?.ok_or_else(missing)?;
        if self.app.run_in(tab).is_some_and(|job| !job.is_driven()) {
            return Err(busy());
        }
        if must_ask {
            if !self.tools_in(tab).await?.value.iter().any(|tool| tool.name == name) {
                return Err(missing());
            }
            let action = Action::Tool { name: name.to_owned(), args: Some(args) };
            let request = Request::Act { action, look: false };
            return Ok(self.app.drive(tab, caller, request, on_wait).await?.map(|served| {
                match action_error(&served) {
                    Some(error) => Err(error),
                    None => served.returned.ok_or_else(|| ToolError::Left.error()),
                }
            }));
        }
        let called = self.app.platform.browser.driver.call_tool(tab, &document, name, &args.to_string()).await;
        let mut result = called.map_err(|failure| failure.error());
        let scrubber = Scrubber::new(&self.app.platform.preferences.secrets());
        match &mut result {
            Ok(returned) => scrubber.json(returned),
            Err(error) => scrubber.text(&mut error.message),
        }
        Ok(Labelled::new(result, sources))
    }

    async fn tool_page(&self, tab: TabId) -> Result<Option<ToolPage>, CallError> {
        // A tab that a program has just opened has no tools until its scripts have run.
        self.app.platform.browser.driver.await_blank(tab).await;
        let (found, frames) = futures::join!(chrome::tabs::get(tab), chrome::frames::all(tab));
        found.map_err(|_| no_tab(tab))?;
        let top = frames.unwrap_or_default().into_iter().find(|frame| frame.frame_id == 0 && !frame.error_occurred);
        let Some(top) = top else { return Ok(None) };
        let settings = self.app.platform.preferences.settings();
        let rules = SiteRules::new(&settings.site_rules);
        if rules.blocks(&top.url) {
            return Err(blocked());
        }
        let site = Site::of_address(&top.url).map(|site| site.to_string()).unwrap_or_default();
        let must_ask = agent::asks_about(Risk::Tool, &site, &settings);
        let sources = privacy::origin_of(&top.url).map(Sources::of);
        Ok(sources.map(|sources| ToolPage { document: top.document_id, sources, must_ask }))
    }
}
