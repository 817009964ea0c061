//! Reads a page for a model that is to write a script, and keeps the result for the user to review.

use super::{Scripts, named_or_active_tab, syntax_error};
use crate::driver::page_reader::{OpenPage, OpenPageError};
use crate::platform::App;
use crate::tasks::awake;
use agent::view::{Goal, Ranking};
use agent::{Refs, Scrubber};
use app::checked;
use assistant::script::{ScriptRequest, VIEW_TOKENS, Writer};
use futures::future::abortable;
use hybrid_client::InvokeError;
use privacy::SiteRules;
use protocol::CommandError;
use protocol::{ErrorCode, Event, MAX_TASK_CHARS, ScriptEvent, Sources, SyntaxError, TabId, WindowId};

struct GenerationObserver<'a> {
    app: &'a App,
    window: WindowId,
    request: &'a str,
}

impl GenerationObserver<'_> {
    fn tell(&self, event: ScriptEvent) {
        self.app.clients.send_window(self.window, &Event::Scripts(event));
    }

    fn send_generation_progress(&self, is_repairing: bool) {
        self.tell(ScriptEvent::Writing { request: self.request.to_owned(), is_repairing });
    }
}

impl Writer for GenerationObserver<'_> {
    fn nonce(&self) -> String {
        chrome::random_id()[..8].to_owned()
    }

    /// If the parser itself fails, the user is told on saving.
    async fn syntax_error(&self, code: &str) -> Option<SyntaxError> {
        syntax_error(code).await.ok().flatten()
    }

    fn repairing(&self) {
        self.send_generation_progress(true);
    }
}

impl Scripts {
    pub(super) async fn generate_script(
        &self,
        window: WindowId,
        request: &str,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let observer = GenerationObserver {
            app: &self.app,
            window,
            request: checked(request, MAX_TASK_CHARS, ErrorCode::TaskTooLong)?,
        };
        if self.is_writing_script(window) {
            return Err(super::bad(chrome::i18n::message("scripts_still_writing", &[])));
        }
        let (work, task) = abortable(Box::pin(self.write_script(&observer, tab)));
        self.writing.borrow_mut().push((window, task));
        observer.send_generation_progress(false);
        let unwritten = || ScriptEvent::Unwritten { failures: Vec::new() };
        let outcome = awake(work).await.unwrap_or_else(|_| Ok(unwritten()));
        self.writing.borrow_mut().retain(|(other, _)| *other != window);
        // To the window, because the panel that asked may have been closed and opened again.
        observer.tell(outcome.clone().unwrap_or_else(|_| unwritten()));
        outcome.map(drop)
    }

    pub(super) fn is_writing_script(&self, window: WindowId) -> bool {
        self.writing.borrow().iter().any(|(other, _)| *other == window)
    }

    async fn write_script(
        &self,
        observer: &GenerationObserver<'_>,
        tab: Option<TabId>,
    ) -> Result<ScriptEvent, CommandError> {
        let tab = named_or_active_tab(observer.window, tab).await.ok_or(ErrorCode::NoTab)?;
        let script_request = self.script_request(observer.request, tab).await?;
        match script_request.write(&*self.app.platform.models, observer).await {
            Ok((mut script, fault)) => {
                script.id = chrome::random_id();
                self.keep_script(&script).await?;
                Ok(ScriptEvent::Written { script: Box::new(script), fault })
            }
            Err(InvokeError::Failed(failures)) => Ok(ScriptEvent::Unwritten { failures }),
            Err(InvokeError::Cancelled) => Ok(ScriptEvent::Unwritten { failures: Vec::new() }),
        }
    }

    async fn script_request(&self, request: &str, tab: TabId) -> Result<ScriptRequest, CommandError> {
        let rules = SiteRules::new(&self.app.platform.preferences.settings().site_rules);
        let open = OpenPage::open(tab, &rules).await.map_err(|unopened| match unopened {
            OpenPageError::NoTab | OpenPageError::Unreadable => ErrorCode::NoTab,
            OpenPageError::Blocked => ErrorCode::BlockedPage,
        })?;
        let top = &open.frames[0];
        if self.blocked_sites().covers(&top.url) {
            return Err(ErrorCode::BlockedPage.into());
        }
        let origin = privacy::origin_of(&top.url).ok_or(ErrorCode::NoTab)?;
        let mut selectors = open.selectors().await.map_err(|_| ErrorCode::NoTab)?;
        let page =
            self.app.platform.browser.driver.look(tab).await.ok().filter(|page| page.document() == top.document_id);
        let mut page = page.ok_or(ErrorCode::NoTab)?;
        // A script runs in the top document alone, so no frame's text is needed.
        page.items.retain(|item| item.document == 0);

        let (scrubber, mut request) = (Scrubber::new(&self.app.platform.preferences.secrets()), request.to_owned());
        scrubber.page(&mut page);
        scrubber.text(&mut request);
        for one in &mut selectors {
            scrubber.text(&mut one.selector);
            scrubber.text(&mut one.text);
        }
        let language = chrome::i18n::detect_language(&request).await;
        let ranking = Ranking::new(&page, &Goal { task: &request, ..Goal::default() });
        let views = VIEW_TOKENS.map(|budget| ranking.view(budget, &mut Refs::default()).text);
        Ok(ScriptRequest { request, language, sources: Sources::of(origin.clone()), origin, views, selectors })
    }
}
