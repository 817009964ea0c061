//! The extension's account on a `shannon-server`, and how its sync stands.

use crate::{Credential, Millis};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

/// The [`Account`], in `storage.local`.
pub const ACCOUNT_KEY: &str = "serverAccount";
/// The [`ServerStatus`], in `storage.session`.
pub const SERVER_STATUS_KEY: &str = "serverStatus";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Such as `https://shannon.example.com`. The token goes there and nowhere else.
    pub origin: String,
    pub email: String,
    /// Empty once the server has refused it.
    pub token: Credential,
    /// Whether the server may ask this browser's chat sites and Nano.
    #[serde(default)]
    pub relay: bool,
}

impl Account {
    pub fn read(stored: &Value) -> Option<Self> {
        Self::deserialize(stored).ok()
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        self.origin.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_expired(&self) -> bool {
        self.token.0.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum ServerCommand {
    /// `address` is as the user typed it.
    SignIn {
        address: String,
        email: String,
        password: Credential,
    },
    SignOut,
    SyncNow,
    AllowRelay {
        on: bool,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ServerStatus {
    pub state: SyncState,
    /// When a sync last ran to its end.
    pub synced_at: Option<Millis>,
    /// What last went wrong, with the server's or the browser's own words.
    pub fault: Option<(ServerError, String)>,
    /// The names of the models that the server has been offered.
    pub offered: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SyncState {
    #[default]
    SignedOut,
    SigningIn,
    Expired,
    /// The mode keeps everything on the device.
    Paused,
    Syncing,
    Synced,
    /// The last sync failed, and another will be tried.
    Behind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ServerError {
    BadAddress,
    /// Plain HTTP to another machine.
    Unencrypted,
    Unreachable,
    /// What answered is not a Shannon server.
    Foreign,
    /// The password or the token was refused.
    Denied,
    /// Any other error of the server's.
    Refused,
    Storage,
    /// The user is signed out here, but the server could not be told.
    NotRevoked,
    /// A record cannot be synced. The rest have been.
    LeftOut,
}
