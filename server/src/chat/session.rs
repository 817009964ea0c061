//! One user's application, with the server as its [`Platform`]. It lasts as long as they have a request, a job or a socket.

use super::models::ModelRouter;
use super::readers;
use crate::database::Sqlite;
use crate::state::{UserLibrary, now, random_id};
use crate::{App, User, UserId};
use app::{Browser, ClientId, Clients, FileContent, JobStore, Notice, Platform};
use futures::future::LocalBoxFuture;
use library::StoreError;
use protocol::{Attachment, CommandError, ErrorCode, FileError, Image, Millis, Mode, Settings};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tokio::sync::watch;

/// Each of the extension's settings that counts here, and its key in `/ext/settings`.
pub const SHARED_SETTINGS: [(&str, &str); 5] = [
    ("chatModel", "default_model"),
    ("defaultPrompt", "default_prompt"),
    ("historyLength", "history_length"),
    ("councilMembers", "council_members"),
    ("councilChair", "council_chair"),
];

static MESSAGES: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../public/_locales/en/messages.json")).expect("the messages are JSON")
});

thread_local! {
    static SESSIONS: RefCell<HashMap<UserId, Weak<UserSession>>> = RefCell::default();
}

pub type UserSession = app::App<UserPlatform>;

pub struct UserPlatform {
    pub server: App,
    pub user: UserId,
    pub library: Arc<UserLibrary>,
    pub models: ModelRouter,
    /// Told after each change to the library or the settings.
    pub changes: watch::Sender<()>,
    settings: RefCell<Rc<Settings>>,
    last_client: Cell<ClientId>,
}

pub fn find(user: UserId) -> Option<Rc<UserSession>> {
    SESSIONS.with_borrow(|sessions| sessions.get(&user)?.upgrade())
}

/// Those of this thread.
pub fn all() -> Vec<Rc<UserSession>> {
    SESSIONS.with_borrow(|sessions| sessions.values().filter_map(Weak::upgrade).collect())
}

pub fn find_or_open(server: App, user: &User) -> Rc<UserSession> {
    find(user.id).unwrap_or_else(|| {
        let platform = UserPlatform {
            models: ModelRouter::new(server.chats.upstream.clone()),
            server,
            user: user.id,
            library: Arc::clone(&user.library),
            changes: watch::Sender::new(()),
            settings: RefCell::default(),
            last_client: Cell::new(0),
        };
        let (clients, store) = (Rc::new(Clients::new(Value::Null, drop)), Rc::new(JobStore::new(None)));
        let session = UserSession::new(platform, clients, store, Rc::default(), String::new());
        SESSIONS.with_borrow_mut(|sessions| sessions.insert(user.id, Rc::downgrade(&session)));
        session
    })
}

impl UserPlatform {
    pub fn new_client(&self) -> ClientId {
        self.last_client.update(|last| last.wrapping_add(1));
        self.last_client.get()
    }

    /// Refuses a `/` command that names a built-in prompt which the operator does not offer.
    pub async fn check_prompt(&self, text: &str) -> Result<(), CommandError> {
        let name = text.trim().strip_prefix('/').and_then(|rest| rest.split_whitespace().next()).map(str::to_lowercase);
        let Some(name) = name.filter(|name| !self.server.options.allows_built_in(name)) else { return Ok(()) };
        if self.library.overview().await?.prompts.iter().any(|prompt| prompt.built_in && prompt.name == name) {
            let detail = format!("This server does not offer /{name}. Ask in your own words.");
            return Err(CommandError::new(ErrorCode::BadCommand, detail));
        }
        Ok(())
    }
}

impl Platform for UserPlatform {
    type Store = Sqlite;
    type Models = ModelRouter;

    async fn library(&self) -> Result<Arc<UserLibrary>, StoreError> {
        Ok(Arc::clone(&self.library))
    }

    fn models(&self) -> &ModelRouter {
        &self.models
    }

    fn browser(&self) -> Option<&dyn Browser> {
        None
    }

    /// In the extension's form. They hold no key.
    fn settings(&self) -> Rc<Settings> {
        Rc::clone(&self.settings.borrow())
    }

    async fn reload_settings(&self) -> Result<(), CommandError> {
        let stored = json!(self.server.database.preferences(self.user).await?);
        let sites = self.models.relay.models();
        let sites: Vec<_> = sites.iter().filter_map(|offer| offer.id.strip_prefix("browser:")).collect();
        let model = &self.models.upstream.settings().model;
        let mut fields = json!({"mode": Mode::PreferInCloud, "model": model, "chatSites": sites});
        for (field, key) in SHARED_SETTINGS {
            fields[field] = stored[key].clone();
        }
        self.settings.replace(Rc::new(Settings::read(&fields).0));
        Ok(())
    }

    fn now(&self) -> Millis {
        now()
    }

    fn random_id(&self) -> String {
        random_id()
    }

    async fn sleep(&self, ms: u32) {
        tokio::time::sleep(Duration::from_millis(ms.into())).await;
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        tokio::task::spawn_local(work);
    }

    async fn read_file(&self, file: &Attachment, bytes: &[u8]) -> Result<FileContent, FileError> {
        match assistant::context::image_type(bytes) {
            Some(mime_type) => {
                Ok(FileContent::Image(Image { mime_type: mime_type.to_owned(), data: file.data.clone() }))
            }
            None => readers::file_text(bytes).await.map(FileContent::Text),
        }
    }

    async fn decode_text(&self, bytes: &[u8]) -> Option<String> {
        reader::decode(bytes).ok()
    }

    fn message(&self, key: &str, substitutions: &[&str]) -> String {
        let message = MESSAGES[key]["message"].as_str().unwrap_or(key).to_owned();
        substitutions.iter().zip(1..).fold(message, |message, (text, at)| message.replace(&format!("${at}"), text))
    }

    fn notify(&self, _: Notice) {
        self.changes.send_replace(());
    }

    fn warn(&self, message: &str) {
        tracing::error!("{message}");
    }
}
