//! Chrome as the application's [`Platform`].

use crate::bridge::Bridge;
use crate::browser::ChromeBrowser;
use crate::capture::Capturer;
use crate::events::{self, WorkerEvent};
use crate::ledger::{Models, StoredLedger};
use crate::preferences::Preferences;
use crate::sites::Sites;
use crate::store::{self, Indexed, IndexedState};
use crate::tasks::{heartbeat, log};
use app::{
    AnswerHandler, AutomationHandlers, Browser, Clients, FileContent, Handlers, JobStore, LibraryHandler, Notice,
    Platform, RunHandlers,
};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chrome::storage::Area;
use chrome::{BrowserClock, LocalFetch, PromptApi, offscreen};
use futures::future::LocalBoxFuture;
use hybrid_client::engines::{CloudEngine, Engine, LocalEngine, NanoEngine, TabEngine};
use library::{Library, StoreError};
use protocol::{
    Attachment, CommandError, Event, FileError, MAX_CAPTURE_CHARS, Millis, ModelError, Provider, Secret, Settings,
};
use serde_json::Value;
use std::rc::Rc;
use std::sync::Arc;
use strum::VariantArray;
use wasm_bindgen_futures::spawn_local;
use wasm_split_helpers::wasm_split;

const WINDOWS_KEY: &str = "windows";
const EPOCH_KEY: &str = "epoch";

pub type App = app::App<Chrome>;

pub struct Chrome {
    pub preferences: Rc<Preferences>,
    pub bridge: Bridge,
    pub models: Rc<Models>,
    pub browser: ChromeBrowser,
}

/// Also gives whether this is the first worker of its epoch.
pub async fn open_app() -> (Rc<App>, bool) {
    let (preferences, windows, stored_epoch) =
        futures::join!(Preferences::load(), Area::Session.get(WINDOWS_KEY), Area::Session.get(EPOCH_KEY));
    let stored_epoch = stored_epoch.unwrap_or_default();
    let epoch = stored_epoch.as_str().map_or_else(chrome::random_id, str::to_owned);
    if stored_epoch.is_null() {
        log(Area::Session.set(EPOCH_KEY, epoch.as_str().into()).await);
    }
    let save_windows = |windows| spawn_local(async { log(Area::Session.set(WINDOWS_KEY, windows).await) });
    let clients = Rc::new(Clients::new(windows.unwrap_or_default(), save_windows));
    let (preferences, store) = (Rc::new(preferences), Rc::new(JobStore::new(Some(Rc::new(IndexedState)))));
    let bridge = Bridge::new(Rc::clone(&clients), Rc::clone(&preferences));
    let jobs = Rc::default();
    let sites = Rc::new(Sites::new(
        Rc::clone(&preferences),
        Rc::clone(&clients),
        Rc::clone(&store),
        Rc::clone(&jobs),
        epoch.clone(),
    ));
    let engine = |provider: &Provider| -> Box<dyn Engine> {
        match provider {
            Provider::Nano => Box::new(NanoEngine::new(PromptApi, BrowserClock)),
            Provider::Local => Box::new(LocalEngine::new(LocalFetch::default(), BrowserClock)),
            Provider::Cloud => Box::new(CloudEngine { cloud: bridge.clone(), clock: BrowserClock }),
            Provider::Tab => Box::new(TabEngine(sites.clone())),
        }
    };
    let engines = Provider::VARIANTS.iter().map(engine).collect();
    let watchers = Rc::clone(&clients);
    let on_status = move |status: &protocol::Status| {
        watchers.send_all(&Event::Status(status.clone()));
        events::send(WorkerEvent::ModelsChanged);
    };
    let validator: hybrid_client::Validator = |schema, value| Box::pin(validate(schema, value));
    let models = Rc::new(Models::new(engines, StoredLedger::default(), BrowserClock, validator, on_status));
    models.configure(preferences.settings());
    let capturer = Capturer { preferences: Rc::clone(&preferences), models: Rc::clone(&models) };
    let browser = ChromeBrowser::new(capturer, sites);
    (App::new(Chrome { preferences, bridge, models, browser }, clients, store, jobs, epoch), stored_epoch.is_null())
}

impl Platform for Chrome {
    type Store = Indexed;
    type Models = Models;

    async fn library(&self) -> Result<Arc<Library<Indexed>>, StoreError> {
        store::library().await
    }

    fn models(&self) -> &Models {
        &self.models
    }

    fn browser(&self) -> Option<&dyn Browser> {
        Some(&self.browser)
    }

    fn settings(&self) -> Rc<Settings> {
        self.preferences.settings()
    }

    async fn reload_settings(&self) -> Result<(), CommandError> {
        self.preferences.reload().await;
        if self.models.configure(self.preferences.settings()) {
            self.models.probe().await;
        }
        Ok(())
    }

    fn secrets(&self) -> Rc<[Secret]> {
        self.preferences.secrets()
    }

    fn now(&self) -> Millis {
        chrome::now()
    }

    fn random_id(&self) -> String {
        chrome::random_id()
    }

    async fn sleep(&self, ms: u32) {
        chrome::sleep(ms).await;
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        spawn_local(work);
    }

    async fn stay_awake(&self) {
        heartbeat().await
    }

    async fn read_file(&self, file: &Attachment, bytes: &[u8]) -> Result<FileContent, FileError> {
        match assistant::context::image_type(bytes) {
            Some(mime_type) => offscreen::image(&file.data, mime_type).await.map(FileContent::Image),
            None => offscreen::file(&file.data, MAX_CAPTURE_CHARS).await.map(FileContent::Text),
        }
    }

    async fn decode_text(&self, bytes: &[u8]) -> Option<String> {
        offscreen::text(&BASE64_STANDARD.encode(bytes)).await.ok()
    }

    fn message(&self, key: &str, substitutions: &[&str]) -> String {
        chrome::i18n::message(key, substitutions)
    }

    fn notify(&self, notice: Notice) {
        match notice {
            // The store reports each write itself.
            Notice::LibraryChanged => {}
            Notice::ScriptsChanged => events::send(WorkerEvent::ScriptsChanged),
        }
    }

    fn warn(&self, message: &str) {
        chrome::warn(message);
    }

    async fn answer_handler() -> AnswerHandler<Self> {
        load_chat().await
    }

    async fn run_handlers() -> RunHandlers<Self> {
        load_runs().await
    }

    async fn library_handler() -> LibraryHandler<Self> {
        load_library().await
    }

    async fn automation_handlers() -> AutomationHandlers<Self> {
        load_automations().await
    }
}

#[wasm_split(validator)]
pub fn validate(schema: &Value, value: &Value) -> Result<(), ModelError> {
    hybrid_client::validate(schema, value)
}

#[wasm_split(chat)]
fn load_chat() -> AnswerHandler<Chrome> {
    Handlers::answer()
}

#[wasm_split(runs)]
fn load_runs() -> RunHandlers<Chrome> {
    Handlers::runs()
}

#[wasm_split(library)]
fn load_library() -> LibraryHandler<Chrome> {
    Handlers::library()
}

#[wasm_split(automations)]
fn load_automations() -> AutomationHandlers<Chrome> {
    Handlers::automations()
}
