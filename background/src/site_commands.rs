//! The user's commands for chat sites: turning them on, repairing their adapters, and manual mode.

use crate::platform::App;
use crate::sites::Sites;
use crate::sites::link::Link;
use crate::tasks::{awake, log};
use app::Platform;
use app::site_requests::ChatSiteRequest;
use chrome::{i18n, tabs};
use hybrid_client::{Call, Draft, InvokeError, Route};
use protocol::CommandError;
use protocol::bridge::Turn;
use protocol::{
    Adapter, ErrorCode, Labelled, MAX_ADAPTERS, PagePart, Purpose, SiteCommand, SiteEvent, TabId, WindowId,
};
use serde_json::{Map, Value, json};
use std::rc::Rc;

const TEST_PROMPT: &str = "This is a test of a browser extension. Reply with one short sentence.";
const POINTING_MS: u32 = 300_000;
/// The older selectors stay behind the new ones, up to this many in all.
const MAX_SELECTORS: usize = 12;

pub struct SiteCommands<'a> {
    app: &'a Rc<App>,
    sites: &'a Sites,
}

impl<'a> SiteCommands<'a> {
    pub fn new(app: &'a Rc<App>) -> Self {
        Self { app, sites: &app.platform.browser.sites }
    }

    pub async fn handle(self, window: WindowId, command: SiteCommand) -> Result<Option<SiteEvent>, CommandError> {
        match command {
            SiteCommand::Refresh => self.sites.check().await,
            SiteCommand::Enable { site, on } => {
                self.known_adapter(&site)?;
                self.change_sites(|enabled, _| {
                    enabled.retain(|held| *held != site);
                    enabled.extend(on.then_some(site));
                })
                .await?;
            }
            SiteCommand::Open { site } => drop(self.focus_site_tab(&self.known_adapter(&site)?, window).await?),
            SiteCommand::Test { site } => return Ok(Some(self.test_site(site).await)),
            SiteCommand::Save { json } => return self.save_adapters(&json).await,
            SiteCommand::Import { file } => {
                let json = chrome::offscreen::text(&file.data).await;
                let json = json.map_err(|_| CommandError::new(ErrorCode::BadAdapter, "it is not a text file"))?;
                return self.save_adapters(&json).await;
            }
            SiteCommand::Reset { site } => {
                let is_shipped = Adapter::shipped().iter().any(|adapter| adapter.id == site);
                self.change_sites(|enabled, own| {
                    own.retain(|adapter| adapter.id != site);
                    enabled.retain(|held| is_shipped || *held != site);
                })
                .await?;
            }
            SiteCommand::Point { site, part } => return awake(self.point(site, part, window)).await.map(Some),
            SiteCommand::ShowPrompt { site_request } => {
                let text =
                    self.app.store.find::<ChatSiteRequest>(&site_request).await?.ok_or(ErrorCode::NotFound)?.prompt;
                return Ok(Some(SiteEvent::Prompt { site_request, text }));
            }
            SiteCommand::Paste { site_request, text } => {
                self.app.paste_site_answer(window, &site_request, &text).await?
            }
        }
        Ok(None)
    }

    fn known_adapter(&self, site: &str) -> Result<Adapter, CommandError> {
        self.app
            .platform
            .preferences
            .settings()
            .adapter(site)
            .ok_or_else(|| CommandError::new(ErrorCode::NotFound, site))
    }

    /// `change` gets the ids of the sites that are on, and the user's own adapters.
    async fn change_sites(&self, change: impl FnOnce(&mut Vec<String>, &mut Vec<Adapter>)) -> Result<(), CommandError> {
        let _lock = self.app.command_lock.lock().await;
        let settings = self.app.platform.preferences.settings();
        let (mut enabled, mut own) = (settings.chat_sites.clone(), settings.adapters.clone());
        change(&mut enabled, &mut own);
        if own.len() > MAX_ADAPTERS {
            return Err(CommandError::new(ErrorCode::BadAdapter, format!("there is room for {MAX_ADAPTERS} adapters")));
        }
        let fields = Map::from_iter([("chatSites".to_owned(), json!(enabled)), ("adapters".to_owned(), json!(own))]);
        self.app.platform.preferences.change(fields).await?;
        self.app.platform.reload_settings().await?;
        self.sites.register_scripts().await;
        self.sites.announce();
        self.app.spawn(async |app| app.platform.browser.sites.check().await);
        Ok(())
    }

    async fn save_adapters(&self, json: &str) -> Result<Option<SiteEvent>, CommandError> {
        self.put_adapters(Adapter::read(json).map_err(|cause| CommandError::new(ErrorCode::BadAdapter, cause))?)
            .await?;
        Ok(Some(SiteEvent::Saved))
    }

    async fn put_adapters(&self, adapters: Vec<Adapter>) -> Result<(), CommandError> {
        self.change_sites(|enabled, own| {
            for adapter in adapters {
                // The user agreed to prompts going to those hosts, and to no other.
                let is_agreed =
                    Adapter::all(own).iter().any(|held| held.id == adapter.id && held.hosts == adapter.hosts);
                enabled.retain(|id| is_agreed || *id != adapter.id);
                own.retain(|held| held.id != adapter.id);
                own.push(adapter);
            }
        })
        .await
    }

    /// The tab of a failed request comes first, since it shows what went wrong.
    async fn focus_site_tab(&self, adapter: &Adapter, window: WindowId) -> Result<TabId, CommandError> {
        let (site_requests, open) = (self.app.store.site_requests(None).await?, tabs::all().await?);
        let failed = site_requests
            .into_iter()
            .filter(|site_request| site_request.site == adapter.id && site_request.failure.is_some());
        let failed: Vec<_> =
            failed.filter_map(|site_request| site_request.tab.filter(|(_, epoch)| *epoch == self.app.epoch)).collect();
        let has_failed = |tab: &tabs::Tab| failed.iter().any(|(id, _)| *id == tab.id);
        let own = open.into_iter().filter(|tab| adapter.serves(&tab.url) || has_failed(tab));
        let tab = match own.max_by_key(|tab| (tab.active, has_failed(tab), tab.id)) {
            Some(tab) => tab,
            None => tabs::create(&adapter.new_chat, Some(window), true).await?,
        };
        log(tabs::activate(tab.id).await);
        log(tabs::focus_window(tab.window_id).await);
        Ok(tab.id)
    }

    async fn test_site(&self, site: String) -> SiteEvent {
        let draft = Draft { messages: vec![Labelled::own(Turn::user(TEST_PROMPT))], schema: None };
        let call = Call { route: Route::Tab(site.clone()), ..Call::new(Purpose::Chat, draft) };
        let result = match awake(self.app.platform.models.invoke(&call, &|_| {}, None)).await {
            Ok(answer) => Ok(protocol::clip(&answer.content.value, 300)),
            Err(InvokeError::Failed(mut routes)) => {
                // Nothing waits for a test's answer, so manual mode has no use.
                routes.iter_mut().for_each(|route| route.failure.site_request = None);
                Err(routes)
            }
            Err(InvokeError::Cancelled) => Err(Vec::new()),
        };
        log(self.app.sweep_site_requests().await);
        SiteEvent::Tested { site, result }
    }

    async fn point(&self, site: String, part: PagePart, window: WindowId) -> Result<SiteEvent, CommandError> {
        let adapter = self.known_adapter(&site)?;
        let tab = self.focus_site_tab(&adapter, window).await?;
        while tabs::get(tab).await.is_ok_and(|tab| tab.status == "loading" && !adapter.serves(&tab.url)) {
            chrome::sleep(100).await;
        }
        let field: &str = part.into();
        let instruction = i18n::message(&format!("point_at_{field}"), &[]);
        let request = json!({"op": "point", "part": field, "instruction": instruction, "wait": POINTING_MS});
        let mut link = Link::open(tab, &adapter).await.map_err(|_| ErrorCode::UnreadablePage)?;
        let picked = link.ask(request).await;
        if picked.is_err() {
            let _ = link.ask(json!({"op": "cancel_point"})).await;
        }
        let picked = picked.unwrap_or_default().selectors;
        if !picked.is_empty() {
            let mut adapter = self.known_adapter(&site)?;
            let older = adapter.signals.get(field).and_then(Value::as_array).cloned().unwrap_or_default();
            let older = older.into_iter().filter(|selector| picked.iter().all(|new| selector != new));
            let selectors = picked.iter().map(|selector| json!(selector)).chain(older).take(MAX_SELECTORS).collect();
            adapter.signals.insert(field.to_owned(), Value::Array(selectors));
            self.put_adapters(vec![adapter]).await?;
        }
        Ok(SiteEvent::Pointed { site, part, selector: picked.into_iter().next() })
    }
}
