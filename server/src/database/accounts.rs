//! Users, their sessions and settings, and the signing key.

use super::{Database, UserId, signed};
use crate::preferences::Preferences;
use library::StoreError;
use protocol::Millis;
use ring::rand::{SecureRandom, SystemRandom};
use rusqlite::TransactionBehavior;
use serde_json::json;

type Result<T> = std::result::Result<T, StoreError>;
type Row = (i64, String, String, String);

pub struct Account {
    pub id: UserId,
    pub email: String,
    pub name: String,
    pub password_hash: String,
}

pub struct SignedIn {
    pub user: UserId,
    pub email: String,
    pub name: String,
    /// The highest clock of the user's records, which another process may have raised.
    pub clock: u64,
}

impl Database {
    /// Made on first use.
    pub async fn signing_key(&self) -> Result<Vec<u8>> {
        let mut fresh = vec![0_u8; 32];
        SystemRandom::new().fill(&mut fresh).expect("the system has a source of randomness");
        self.writer.execute("INSERT OR IGNORE INTO secrets (name, value) VALUES ('signing key', ?)", [fresh]).await?;
        let select = "SELECT value FROM secrets WHERE name = 'signing key'";
        self.writer.run(move |connection| connection.query_one(select, (), |row| row.get(0))).await
    }

    /// `false` if the address has an account already.
    pub async fn add_account(&self, email: &str, name: &str, password_hash: &str) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO users (email, name, password_hash) VALUES (?, ?, ?)";
        self.writer.execute(sql, [normal(email), name.to_owned(), password_hash.to_owned()]).await
    }

    pub async fn account(&self, email: &str) -> Result<Option<Account>> {
        let sql = "SELECT id, email, name, password_hash FROM users WHERE email = ?";
        Ok(self.readers.one(sql, [normal(email)]).await?.map(account))
    }

    /// By address.
    pub async fn accounts(&self) -> Result<Vec<Account>> {
        let sql = "SELECT id, email, name, password_hash FROM users ORDER BY email";
        Ok(self.readers.all(sql, ()).await?.into_iter().map(account).collect())
    }

    /// Also ends all of the user's sessions.
    pub async fn change_password(&self, user: UserId, password_hash: &str) -> Result<()> {
        let password_hash = password_hash.to_owned();
        let change = move |connection: &mut rusqlite::Connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute("UPDATE users SET password_hash = ? WHERE id = ?", (password_hash, user.0))?;
            transaction.execute("DELETE FROM sessions WHERE user = ?", [user.0])?;
            transaction.commit()
        };
        self.writer.run(change).await
    }

    pub async fn change_name(&self, user: UserId, name: &str) -> Result<()> {
        self.writer.execute("UPDATE users SET name = ? WHERE id = ?", (name.to_owned(), user.0)).await.map(drop)
    }

    /// With all that the user has.
    pub async fn remove_account(&self, user: UserId) -> Result<()> {
        self.writer.execute("DELETE FROM users WHERE id = ?", [user.0]).await.map(drop)
    }

    /// `false` if the password has been changed, or the account removed, since `account` was read.
    pub async fn begin_session(&self, id: &str, account: &Account, ends_at: Millis) -> Result<bool> {
        let sql =
            "INSERT INTO sessions (id, user, ends_at) SELECT ?, id, ? FROM users WHERE id = ? AND password_hash = ?";
        self.writer.execute(sql, (id.to_owned(), signed(ends_at), account.id.0, account.password_hash.clone())).await
    }

    pub async fn signed_in(&self, session: &str, now: Millis) -> Result<Option<SignedIn>> {
        let sql = "SELECT users.id, email, name, clock FROM sessions JOIN users ON users.id = sessions.user \
            WHERE sessions.id = ? AND ends_at > ?";
        let row: Option<(i64, String, String, i64)> = self.readers.one(sql, (session.to_owned(), signed(now))).await?;
        Ok(row.map(|(id, email, name, clock)| SignedIn { user: UserId(id), email, name, clock: clock as u64 }))
    }

    pub async fn end_session(&self, session: &str) -> Result<()> {
        self.writer.execute("DELETE FROM sessions WHERE id = ?", [session.to_owned()]).await.map(drop)
    }

    pub async fn forget_ended_sessions(&self, now: Millis) -> Result<()> {
        self.writer.execute("DELETE FROM sessions WHERE ends_at <= ?", [signed(now)]).await.map(drop)
    }

    /// See `protocol::SyncProgress::epoch`.
    pub async fn epoch(&self, user: UserId) -> Result<String> {
        let row: Option<(String,)> = self.readers.one("SELECT epoch FROM users WHERE id = ?", [user.0]).await?;
        row.map(|(epoch,)| epoch).ok_or_else(|| StoreError::Failed("the account has been removed".to_owned()))
    }

    pub async fn preferences(&self, user: UserId) -> Result<Preferences> {
        Ok(self.saved_preferences(user).await?.unwrap_or_default())
    }

    /// `None` until the user has saved some.
    pub async fn saved_preferences(&self, user: UserId) -> Result<Option<Preferences>> {
        let sql = "SELECT preferences FROM users WHERE id = ? AND preferences IS NOT NULL";
        let row: Option<(String,)> = self.readers.one(sql, [user.0]).await?;
        row.map(|(json,)| serde_json::from_str(&json))
            .transpose()
            .map_err(|error| StoreError::Failed(error.to_string()))
    }

    pub async fn save_preferences(&self, user: UserId, preferences: &Preferences) -> Result<()> {
        let json = json!(preferences).to_string();
        self.writer.execute("UPDATE users SET preferences = ? WHERE id = ?", (json, user.0)).await.map(drop)
    }
}

fn normal(email: &str) -> String {
    email.trim().to_lowercase()
}

fn account((id, email, name, password_hash): Row) -> Account {
    Account { id: UserId(id), email, name, password_hash }
}
