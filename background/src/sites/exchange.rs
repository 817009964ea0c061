//! Drives one chat-site request from its current stage to its answer.

use super::Sites;
use super::link::{Link, LinkError};
use crate::tasks::log;
use app::JobStore;
use app::site_requests::{ChatSiteRequest, Stage};
use chrome::tabs::{self, Tab};
use hybrid_client::chat_page::Facts;
use library::StoreError;
use protocol::{Adapter, Millis, ModelError, ModelErrorKind, TabId};
use serde_json::{Value, json};
use std::rc::Rc;
use tokio::sync::OwnedMutexGuard;

/// How long a page may take to load and show its composer, or an earlier prompt.
const LOAD_MS: u32 = 20_000;
const WATCH_MS: u32 = 300;
const LOAD_POLL_MS: u32 = 50;
/// A browser that is quitting closes its tabs first. The worker has gone too by then, and so records no failure.
const REOPEN_MS: u32 = 1_500;
/// A send that surely did not happen is tried this often.
const MAX_SENDS: u32 = 3;
/// Redirects and reloads that one request tolerates.
const MAX_LOST_DOCUMENTS: u32 = 12;

/// A request under way. Dropped before its end, it stops the site's answer and forgets the prompt.
struct ActiveRequest {
    adapter: Adapter,
    request: ChatSiteRequest,
    store: Rc<JobStore>,
    epoch: String,
    deadline: Millis,
    /// A closed tab is opened again once. If the user closes it twice, they mean it.
    was_reopened: bool,
    /// `None` once the request has ended.
    turn: Option<OwnedMutexGuard<()>>,
}

enum ChatSiteError {
    /// The document is gone. The request's stage says how to go on.
    Lost,
    Failed(ModelError),
}

impl From<LinkError> for ChatSiteError {
    fn from(cause: LinkError) -> Self {
        match cause {
            LinkError::Gone => Self::Lost,
            LinkError::Refused(kind, detail) => Self::Failed(match kind.as_str() {
                "draft" => ModelErrorKind::SiteDraft.into(),
                "too_long" => {
                    ModelError::new(ModelErrorKind::SiteError, format!("it takes at most {detail} characters"))
                }
                "already_sent" | "unknown_key" => ModelErrorKind::SiteUnsure.into(),
                _ => {
                    ModelError::new(ModelErrorKind::SiteChanged, format!("{} {detail}", kind.replace('_', " ")).trim())
                }
            }),
        }
    }
}

impl From<StoreError> for ChatSiteError {
    fn from(error: StoreError) -> Self {
        Self::Failed(unrecorded(error))
    }
}

impl From<ModelErrorKind> for ChatSiteError {
    fn from(kind: ModelErrorKind) -> Self {
        Self::Failed(kind.into())
    }
}

fn unrecorded(error: StoreError) -> ModelError {
    ModelError::new(ModelErrorKind::LedgerFull, error.to_string())
}

impl Sites {
    pub async fn exchange(
        &self,
        site: &str,
        key: &str,
        prompt: Option<String>,
        progress: &dyn Fn(&str),
    ) -> Result<String, ModelError> {
        let request = match prompt {
            Some(prompt) => {
                ChatSiteRequest { key: key.to_owned(), site: site.to_owned(), prompt, ..ChatSiteRequest::default() }
            }
            None => {
                self.store.find::<ChatSiteRequest>(key).await.map_err(unrecorded)?.ok_or(ModelErrorKind::SiteUnsure)?
            }
        };
        match (&request.stage, &request.failure) {
            (Stage::Answered(text), _) => return Ok(text.clone()),
            (_, Some(failure)) => return Err(failure.clone()),
            _ => self.store.save(&request).await.map_err(unrecorded)?,
        }
        self.register_scripts().await;
        let turn = Some(self.queue(site).lock_owned().await);
        let deadline = chrome::now() + Millis::from(self.preferences.settings().chat_timeout_seconds) * 1_000;
        let (adapter, epoch) = (self.adapter(site)?, self.epoch.clone());
        let mut active = ActiveRequest {
            adapter,
            request,
            store: Rc::clone(&self.store),
            epoch,
            deadline,
            was_reopened: false,
            turn,
        };
        self.announce();
        let result = active.run(progress).await;
        let result = active.end(result).await;
        self.note(site, result.as_ref().err());
        result
    }
}

impl ActiveRequest {
    async fn run(&mut self, progress: &dyn Fn(&str)) -> Result<String, ModelError> {
        let mut is_first = true;
        for _ in 0..MAX_LOST_DOCUMENTS {
            match self.attempt(std::mem::take(&mut is_first), progress).await {
                Ok(answer) => return Ok(answer),
                Err(ChatSiteError::Failed(failure)) => return Err(failure),
                Err(ChatSiteError::Lost) if chrome::now() > self.deadline => {
                    return Err(ModelErrorKind::SiteTimeout.into());
                }
                Err(ChatSiteError::Lost) => {}
            }
        }
        Err(ModelError::new(ModelErrorKind::SiteError, "its page keeps reloading"))
    }

    async fn attempt(&mut self, is_first: bool, progress: &dyn Fn(&str)) -> Result<String, ChatSiteError> {
        let mut link = match self.request.stage {
            Stage::Unsent => self.send(is_first).await?,
            _ => match self.find_again(is_first).await? {
                Some(link) => link,
                None => {
                    self.request.stage = Stage::Unsent;
                    self.send(true).await?
                }
            },
        };
        let mut since = None;
        loop {
            let mut watch = self.request("watch", WATCH_MS);
            since.inspect(|since| watch["since"] = json!(since));
            let facts = link.ask(watch).await?;
            self.note_address(&facts).await?;
            if since.replace(facts.revision) != Some(facts.revision) {
                progress(&facts.answer);
            }
            match facts.ending() {
                Some(Ok(())) => return Ok(facts.answer),
                Some(Err(failure)) => {
                    // The site rejected the prompt, so a retry has no chat to return to.
                    if facts.answer.is_empty() && failure.kind != ModelErrorKind::SiteChanged {
                        self.request.stage = Stage::Unsent;
                    }
                    return Err(ChatSiteError::Failed(failure));
                }
                None if chrome::now() > self.deadline => return Err(ModelErrorKind::SiteTimeout.into()),
                None => {}
            }
        }
    }

    async fn send(&mut self, is_fresh: bool) -> Result<Link, ChatSiteError> {
        self.request.url.clear();
        let mut link = self.reach(self.adapter.new_chat.clone(), is_fresh).await?;
        let page = link.ask(self.request("probe", LOAD_MS)).await?;
        if let Some(obstacle) = page.obstacle() {
            return Err(ChatSiteError::Failed(obstacle));
        }
        for _ in 0..MAX_SENDS {
            link.ask(self.request("fill", 0)).await?;
            self.advance(Stage::Sending).await?;
            let sent = link.ask(self.request("send", 10_000)).await?;
            match (sent.outcome.as_str(), sent.obstacle()) {
                ("sent", _) => {
                    self.advance(Stage::Sent).await?;
                    return Ok(link);
                }
                ("not_sent", None) => self.advance(Stage::Unsent).await?,
                (_, Some(obstacle)) => {
                    self.request.stage = Stage::Unsent;
                    return Err(ChatSiteError::Failed(obstacle));
                }
                (_, None) => return Err(ModelErrorKind::SiteUnsure.into()),
            }
        }
        Err(ChatSiteError::Failed(ModelError::new(ModelErrorKind::SiteChanged, "Send could not be pressed")))
    }

    /// The chat that the prompt went to. `None` if it surely was not sent, or the user wants it sent again.
    async fn find_again(&mut self, is_first: bool) -> Result<Option<Link>, ChatSiteError> {
        let is_wanted = self.request.stage == Stage::Wanted;
        let lost = if is_wanted { Ok(None) } else { Err(ModelErrorKind::SiteUnsure.into()) };
        if self.request.url.is_empty() && self.tab().await.is_none() {
            return lost;
        }
        let needs_reload = is_wanted && is_first && !self.request.url.is_empty();
        let mut link = self.reach(self.request.url.clone(), needs_reload).await?;
        // A document that knows the key answers at once. A chat that has just been opened needs time to show.
        let mut page = link.ask(self.request("recall", 0)).await?;
        let is_unknown = page.echo == "none" && ["none", "unsure"].contains(&page.record.as_str());
        if is_unknown && is_wanted && self.request.url.is_empty() {
            // The site never gave the prompt a chat, and the old tab may still show what blocked it.
            return lost;
        }
        if is_unknown && page.obstacle().is_none() {
            // A page that turns out to need the user will never show the chat.
            let is_barred = link.ask(self.request("probe", LOAD_MS)).await?.obstacle().is_some();
            page = link.ask(self.request("recall", if is_barred { 0 } else { LOAD_MS })).await?;
        }
        match (page.record.as_str(), page.obstacle()) {
            (record, _) if record == "sent" || page.echo != "none" => Ok(Some(link)),
            (_, Some(obstacle)) => Err(ChatSiteError::Failed(obstacle)),
            ("filled", None) => Ok(None),
            (_, None) => lost,
        }
    }

    /// Connects to the request's tab, which is opened at `url` if it is not there, and sent there if `is_fresh`.
    async fn reach(&mut self, url: String, is_fresh: bool) -> Result<Link, ChatSiteError> {
        let was_open = self.request.tab.as_ref().is_some_and(|(_, epoch)| *epoch == self.epoch);
        let tab = match self.tab().await {
            Some(tab) if !is_fresh => {
                if tab.status == "unloaded" {
                    log(tabs::reload(tab.id).await);
                }
                tab.id
            }
            None if was_open && !is_fresh && std::mem::replace(&mut self.was_reopened, true) => {
                return Err(ModelErrorKind::SiteClosed.into());
            }
            old => {
                // The old tab may hold something that the user has typed since, so it is left rather than reused.
                match old {
                    Some(old) => leave(old.id, &self.adapter).await,
                    None if was_open && !is_fresh => chrome::sleep(REOPEN_MS).await,
                    None => {}
                }
                let tab = tabs::create(&url, None, false)
                    .await
                    .map_err(|error| ChatSiteError::Failed(ModelError::new(ModelErrorKind::SiteError, error.0)))?
                    .id;
                self.request.tab = Some((tab, self.epoch.clone()));
                self.store.save(&self.request).await?;
                log(tabs::set_discardable(tab, false).await);
                tab
            }
        };
        let patience = chrome::now() + Millis::from(LOAD_MS);
        let mut settled_looks = 0;
        while chrome::now() < patience {
            let open = tabs::get(tab).await.map_err(|_| ChatSiteError::Lost)?;
            let is_settled = open.status == "complete" && open.pending_url.is_empty();
            settled_looks = if is_settled { settled_looks + 1 } else { 0 };
            match Link::open(tab, &self.adapter).await {
                Ok(link) => return Ok(link),
                // The tab may have closed or begun to reload since it was looked at, so one failure proves nothing.
                Err(_) if settled_looks < 2 => chrome::sleep(LOAD_POLL_MS).await,
                Err(_) if self.adapter.serves(&open.url) => {
                    return Err(ChatSiteError::Failed(ModelError::new(
                        ModelErrorKind::SiteError,
                        "its page did not load",
                    )));
                }
                // Sites send those who are signed out to another host.
                Err(_) => return Err(ModelErrorKind::SiteSignedOut.into()),
            }
        }
        Err(ModelErrorKind::SiteTimeout.into())
    }

    async fn tab(&self) -> Option<Tab> {
        let (tab, _) = self.request.tab.as_ref().filter(|(_, epoch)| *epoch == self.epoch)?;
        tabs::get(*tab).await.ok()
    }

    fn request(&self, op: &str, wait: u32) -> Value {
        let key = format!("{}#{}", self.request.key, self.request.retries);
        let mut request = json!({"op": op, "adapter": self.adapter, "key": key, "wait": wait});
        if ["fill", "recall"].contains(&op) {
            request["prompt"] = json!(self.request.prompt);
        }
        request
    }

    async fn advance(&mut self, stage: Stage) -> Result<(), StoreError> {
        self.request.stage = stage;
        self.store.save(&self.request).await
    }

    async fn note_address(&mut self, facts: &Facts) -> Result<(), StoreError> {
        let is_own =
            self.adapter.serves(&facts.url) && facts.url != self.adapter.new_chat && facts.obstacle().is_none();
        if !is_own || facts.url == self.request.url {
            return Ok(());
        }
        self.request.url.clone_from(&facts.url);
        self.store.save(&self.request).await
    }

    /// A failed request's tab stays open, so that the user can fix the problem.
    async fn end(mut self, result: Result<String, ModelError>) -> Result<String, ModelError> {
        let request = Some(Box::new(protocol::ChatSiteRequestRef {
            site: self.request.site.clone(),
            key: self.request.key.clone(),
        }));
        let result = result.map_err(|failure| ModelError { site_request: request, ..failure });
        match &result {
            Ok(answer) => (self.request.stage, self.request.prompt) = (Stage::Answered(answer.clone()), String::new()),
            Err(failure) => self.request.failure = Some(failure.clone()),
        }
        let _turn = self.turn.take();
        log(self.store.save(&self.request).await);
        if let Some(tab) = self.tab().await.filter(|_| result.is_ok()) {
            let adapter = self.adapter.clone();
            wasm_bindgen_futures::spawn_local(async move { leave(tab.id, &adapter).await });
        }
        result
    }
}

impl Drop for ActiveRequest {
    fn drop(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        let (stop, request, adapter) = (self.request("stop", 0), self.request.clone(), self.adapter.clone());
        let store = Rc::clone(&self.store);
        let tab = request.tab.clone().filter(|(_, epoch)| *epoch == self.epoch);
        wasm_bindgen_futures::spawn_local(async move {
            log(store.forget::<ChatSiteRequest>(&request.key).await);
            if let Some((tab, _)) = tab {
                if let Ok(mut link) = Link::open(tab, &adapter).await {
                    let _ = link.ask(stop).await;
                    // The site needs a moment to tell its server, before its tab goes.
                    chrome::sleep(1_000).await;
                }
                leave(tab, &adapter).await;
            }
            drop(turn);
        });
    }
}

/// Closes one of Shannon's own tabs, unless the user is looking at it, has written in it or has taken it elsewhere.
async fn leave(tab: TabId, adapter: &Adapter) {
    let Ok(open) = tabs::get(tab).await else { return };
    let is_users = match Link::open(tab, adapter).await {
        Ok(mut link) => link.ask(json!({"op": "probe", "adapter": adapter})).await.is_ok_and(|page| page.draft),
        Err(_) => open.status == "complete" && !adapter.serves(&open.url),
    };
    if !open.active && !is_users {
        log(tabs::close(tab).await);
    }
}
