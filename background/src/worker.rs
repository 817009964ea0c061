//! The worker's parts, its start-up, and where each browser event goes.

use crate::bridge::Bridge;
use crate::chat::{Chats, Drafts};
use crate::driver::{Driver, Paused};
use crate::ledger::StoredLedger;
use crate::panels::Panels;
use crate::preferences::Preferences;
use crate::routines::Routines;
use crate::runs::Runs;
use crate::server::{self, SyncEvent};
use crate::sites::Sites;
use crate::workflows::Workflows;
use chrome::storage::Area;
use chrome::worker::Event;
use chrome::{BrowserClock, LocalFetch, PromptApi};
use hybrid_client::HybridAIClient;
use hybrid_client::engines::{CloudEngine, Engine, LocalEngine, NanoEngine, TabEngine};
use protocol::{Availability, PANEL_PORT, RunErrorKind};
use std::rc::Rc;
use tokio::sync::Mutex;
use wasm_bindgen_futures::spawn_local;

pub struct Worker {
    pub preferences: Rc<Preferences>,
    pub panels: Rc<Panels>,
    pub bridge: Bridge,
    pub client: HybridAIClient<StoredLedger, BrowserClock>,
    pub driver: Driver,
    pub runs: Runs,
    pub chats: Chats,
    pub drafts: Drafts,
    pub routines: Routines,
    pub workflows: Workflows,
    pub scripts: crate::scripts::Scripts,
    pub host: crate::host::Host,
    pub sites: Rc<Sites>,
    /// Held while a command is carried out, so that commands take effect in the order they were sent.
    pub command_lock: Mutex<()>,
}

impl Worker {
    pub async fn start() -> Rc<Self> {
        // First, because a content script can read `storage.local`, and so the key, until it is closed.
        log(Area::Local.close_to_content_scripts().await);
        let (preferences, panels, runs) = futures::join!(Preferences::load(), Panels::load(), Runs::new());
        let (preferences, panels) = (Rc::new(preferences), Rc::new(panels));
        let bridge = Bridge::new(Rc::clone(&panels), Rc::clone(&preferences));
        let observer = Rc::clone(&panels);
        let on_status = move |status: &protocol::Status| {
            observer.tell_all(&protocol::Event::Status(status.clone()));
            server::tell(SyncEvent::ModelsChanged);
        };
        let validator: hybrid_client::Validator = |schema, value| Box::pin(crate::parts::validate(schema, value));
        let sites = Rc::new(Sites::new(Rc::clone(&preferences), Rc::clone(&panels), runs.epoch.clone()));
        let engines: Vec<Box<dyn Engine>> = vec![
            Box::new(NanoEngine::new(PromptApi, BrowserClock)),
            Box::new(LocalEngine::new(LocalFetch::default(), BrowserClock)),
            Box::new(CloudEngine { cloud: bridge.clone(), clock: BrowserClock }),
            Box::new(TabEngine(sites.clone())),
        ];
        let client = HybridAIClient::new(engines, StoredLedger::default(), BrowserClock, validator, on_status);
        client.configure(preferences.settings());
        let worker = Rc::new(Self {
            preferences,
            panels,
            bridge,
            client,
            driver: Driver::default(),
            runs,
            chats: Chats::default(),
            drafts: Drafts::default(),
            routines: Routines::default(),
            workflows: Workflows::default(),
            scripts: Default::default(),
            host: Default::default(),
            sites,
            command_lock: Mutex::new(()),
        });
        futures::join!(worker.restore_chats(), worker.restore_context());
        log(futures::join!(worker.restore_batches(), worker.restore_recording()).0);
        worker.restore_runs().await;
        worker.continue_batches();
        worker.spawn(async |worker| log(worker.keep_appointments().await));
        worker.restore_workflows().await;
        worker.spawn(async |worker| worker.sweep().await);
        worker.spawn(async |_| log(crate::ledger::prune(false).await));
        worker.spawn(async |worker| log(worker.mask_stored_values().await));
        worker.notify_sync(SyncEvent::Wake);
        worker.spawn(async |worker| worker.follow_grants().await);
        // An update drops the page scripts, and while Chrome's switch was off they could not be changed.
        worker.spawn(async |worker| log(worker.register_page_scripts().await));
        spawn_local(async {
            log(chrome::action::open_panel_on_click().await);
            // An idle panel lets the worker sleep, and connects again when it sees this change.
            log(Area::Session.set("wake", chrome::random_id().into()).await);
        });
        worker
    }

    pub fn handle(self: &Rc<Self>, event: Event) {
        match event {
            Event::Connected { id, port } if port.is_from_extension() && port.name() == PANEL_PORT => {
                self.panels.connect(id, port)
            }
            Event::Connected { port, .. } => port.disconnect(),
            Event::Message { id, message } if self.panels.is_connected(id) => {
                if !self.bridge.receive(id, &message) {
                    self.spawn(async move |worker| worker.handle_command(id, message).await);
                }
            }
            Event::Message { .. } => {}
            Event::Started => self.spawn(async |worker| {
                worker.notify_sync(SyncEvent::Wake);
                log(worker.keep_appointments().await);
            }),
            Event::RecorderEvent(news) => self.handle_recorder_event(news),
            Event::Disconnected { id } => {
                self.panels.disconnect(id);
                self.bridge.abandon(id);
                self.update_notifications();
            }
            Event::Shortcut { name, tab, window } => {
                self.spawn(async move |worker| worker.shortcut(&name, tab, window).await)
            }
            Event::Omnibox { text } => self.spawn(async move |worker| worker.omnibox(text).await),
            Event::NotificationClicked { id } => self.spawn(async move |worker| worker.answer_notification(&id).await),
            Event::MenuClicked { entry, tab, window, selected } => {
                self.spawn(async move |worker| worker.menu_clicked(&entry, tab, window, selected).await)
            }
            Event::ChatTab => self.spawn(async |worker| worker.chat_tab_loaded().await),
            Event::Installed => self.spawn(async |worker| {
                // An update drops the registered scripts.
                futures::join!(crate::menu::install(), worker.sites.register_scripts());
            }),
            Event::PanelClosed => self.update_notifications(),
            Event::StorageChanged => self.spawn(async |worker| {
                worker.reload_preferences().await;
                worker.notify_sync(SyncEvent::Wake);
                worker.follow_grants().await;
                worker.sites.register_scripts().await;
            }),
            Event::TabOpened { tab, opener, url } => self.driver.tab_opened(tab, opener, url),
            Event::TabClosed { tab } => {
                self.lose_tab(tab);
                self.driver.tab_closed(tab);
            }
            Event::Navigation { tab, frame, stage, url } => self.driver.navigated(tab, frame, stage, url),
            Event::Debugger { tab, session, method, params } => match method.as_str() {
                "Fetch.requestPaused" if self.driver.is_held(&params) => {}
                "Fetch.requestPaused" => self.rule_on_request(Paused::new(tab, session, &params), &params),
                "Inspector.targetCrashed" if session.is_none() => self.interrupt_tab(tab, RunErrorKind::TabCrashed),
                _ => self.driver.debugger_event(tab, session, &method, params),
            },
            Event::SocketOpened { tab, frame } => {
                self.spawn(async move |worker| worker.driver.socket_opened(tab, frame).await)
            }
            Event::DebuggerDetached { tab, reason } => {
                self.driver.detached(tab);
                if reason == "canceled_by_user" {
                    self.interrupt_tab(tab, RunErrorKind::DebuggerCancelled);
                }
            }
        }
    }

    pub fn spawn(self: &Rc<Self>, work: impl AsyncFnOnce(&Rc<Self>) + 'static) {
        let worker = Rc::clone(self);
        spawn_local(async move { work(&worker).await });
    }

    pub async fn reload_preferences(&self) {
        self.preferences.reload().await;
        if self.client.configure(self.preferences.settings()) {
            self.client.probe().await;
        }
        log(self.follow_site_rules().await);
    }

    /// Asks the engines about their models, and follows a download of Nano that is already under way.
    pub async fn probe(&self) {
        if self.client.probe().await == Availability::Downloading {
            awake(self.client.download()).await;
        }
    }
}

/// Keeps the worker alive during `work`. Chrome does not count a pending fetch or model call as activity.
pub async fn awake<T>(work: impl Future<Output = T>) -> T {
    let heartbeat = async {
        loop {
            chrome::sleep(20_000).await;
            chrome::runtime::stay_awake().await;
        }
    };
    futures::future::select(std::pin::pin!(work), std::pin::pin!(heartbeat)).await.factor_first().0
}

/// For a call whose failure the user can do nothing about.
pub fn log<T>(result: Result<T, impl std::fmt::Display>) {
    if let Err(error) = result {
        chrome::warn(&error.to_string());
    }
}
