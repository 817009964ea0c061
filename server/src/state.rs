//! What all requests share.

use crate::auth::{Hasher, SigningKey, User};
use crate::chat::Chats;
use crate::database::{Database, Sqlite, UserId};
use crate::limits::Limits;
use crate::{Error, Result};
use library::{Library, StoreError};
use protocol::Millis;
use ring::rand::{SecureRandom, SystemRandom};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};
use tokio::sync::Mutex;

/// The device id in the records that the server writes.
pub const DEVICE: &str = "server";
/// Nobody tells the server that a temporary conversation was left, so it goes this long after its last message.
const TEMPORARY_LIFE_MS: Millis = 24 * 60 * 60 * 1000;

/// The router's state.
pub type App = Arc<Server>;
pub type UserLibrary = Library<Sqlite>;

pub struct Server {
    pub database: Database,
    pub options: Options,
    pub chats: Chats,
    pub key: SigningKey,
    pub hasher: Hasher,
    pub limits: Limits,
    /// One for each user, because two libraries on one store would not wait for each other's changes.
    libraries: Mutex<HashMap<UserId, Arc<UserLibrary>>>,
}

/// The operator's choices.
#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// Also admit requests from this origin, such as https://notes.example.com. May be repeated
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = crate::origins::parse)]
    pub origins: Vec<String>,
    /// Offer only these built-in prompts, such as default,summarize [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub built_in_prompts: Option<Vec<String>>,
    /// Multiply every rate limit by this number
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub rate_limit_scale: u32,
    /// All requests come through an HTTPS proxy: mark cookies Secure, and trust the last X-Forwarded-For address
    #[arg(long)]
    pub behind_proxy: bool,
}

impl Options {
    pub fn allows_built_in(&self, prompt: &str) -> bool {
        self.built_in_prompts.as_ref().is_none_or(|names| names.iter().any(|name| name == prompt))
    }
}

impl Server {
    pub async fn open(database: Database, options: Options) -> Result<App, StoreError> {
        let key = SigningKey::new(&database.signing_key().await?);
        let limits = Limits::new(options.rate_limit_scale);
        let (chats, hasher, libraries) = (Chats::from_env(), Hasher::default(), Mutex::default());
        Ok(Arc::new(Self { database, options, chats, key, hasher, limits, libraries }))
    }

    pub async fn library(&self, user: UserId) -> Result<Arc<UserLibrary>, StoreError> {
        let mut libraries = self.libraries.lock().await;
        if let Some(library) = libraries.get(&user) {
            return Ok(Arc::clone(library));
        }
        let library = Arc::new(Library::open(self.database.store(user), DEVICE.to_owned()).await?);
        libraries.insert(user, Arc::clone(&library));
        Ok(library)
    }

    /// For a connection that outlasts its request: fails once the user has signed out or the session has run out.
    pub async fn check_session(&self, user: &User) -> Result<()> {
        self.database.signed_in(&user.session, now()).await?.map(drop).ok_or_else(Error::signed_out)
    }

    /// Deletes old temporary conversations, workspaces that can no longer be restored, and ended sessions.
    pub async fn sweep(&self) -> Result<(), StoreError> {
        let now = now();
        self.database.forget_ended_sessions(now).await?;
        self.limits.forget_idle(now);
        for account in self.database.accounts().await? {
            let library = self.library(account.id).await?;
            if !library.sweep_idle(now, TEMPORARY_LIFE_MS).await?.is_empty() {
                self.chats.library_changed(account.id);
            }
        }
        Ok(())
    }
}

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

/// 128 random bits in hex, for a record or a session.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    SystemRandom::new().fill(&mut bytes).expect("the system has a source of randomness");
    format!("{:032x}", u128::from_be_bytes(bytes))
}
