//! The one SQLite file in the data folder. Several processes may have it open, so the commands work while serving.

mod accounts;
mod readers;
mod receipts;
mod store;
mod writer;

pub use accounts::{Account, SignedIn};
pub use store::Sqlite;

use anyhow::{Context, bail};
use library::StoreError;
use readers::Readers;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqlStr, SqlitePool};
use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use writer::Writer;

pub const FILE_NAME: &str = "shannon.db";
/// In order. One that has been released is never edited.
const MIGRATIONS: [(&str, &str); 2] = [
    ("accounts and records", include_str!("../../migrations/0001_accounts_and_records.sql")),
    ("sync receipts", include_str!("../../migrations/0002_sync_receipts.sql")),
];
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const SQLITE_CORRUPT: &str = "11";
const SQLITE_FULL: &str = "13";
const SQLITE_NOTADB: &str = "26";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UserId(pub i64);

#[derive(Clone)]
pub struct Database {
    readers: Readers,
    /// One connection, so that writers queue here and do not poll SQLite's lock.
    writing: SqlitePool,
    writer: Writer,
}

impl Database {
    /// Makes the folder and the file if they are missing, for their owner alone.
    pub async fn open(folder: &Path) -> anyhow::Result<Self> {
        let path = folder.join(FILE_NAME);
        let advice = || format!("cannot open {}. Choose a folder that you can write to with --data", path.display());
        make_private_folder(folder).with_context(advice)?;
        if let Err(error) = make_private_file(&path)
            && error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(error).with_context(advice);
        }
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .journal_mode(SqliteJournalMode::Wal)
            // A commit is on the disk before it is acknowledged.
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "FAST")
            .busy_timeout(BUSY_TIMEOUT)
            .disable_statement_logging();
        let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false);
        let writing = pool.connect_with(options).await.map_err(|error| match is_damage(&error) {
            true => anyhow::Error::new(error).context(format!("{} is damaged. Restore a backup", path.display())),
            false => anyhow::Error::new(error).context(advice()),
        })?;
        migrator().run(&writing).await.with_context(|| {
            format!("cannot bring {} up to date. If a newer shannon-server wrote it, use that one", path.display())
        })?;
        let readers = Readers::start(&path, BUSY_TIMEOUT).with_context(advice)?;
        Ok(Self { readers, writer: Writer::start(writing.clone()), writing })
    }

    /// As [`Self::open`], for a command that would make no sense on a new database.
    pub async fn open_existing(folder: &Path) -> anyhow::Result<Self> {
        if !folder.join(FILE_NAME).exists() {
            bail!("{} has no {FILE_NAME}. Name the server's folder with --data, or add a user first", folder.display());
        }
        Self::open(folder).await
    }

    pub fn store(&self, user: UserId) -> Sqlite {
        Sqlite { database: self.clone(), user }
    }

    /// Writes a copy of one moment. `target` appears only once it is whole.
    pub async fn back_up(&self, target: &Path) -> anyhow::Result<()> {
        if target.exists() {
            bail!("{} exists already. Name a new file", target.display());
        }
        let mut partial = target.as_os_str().to_owned();
        partial.push(format!(".{}.partial", std::process::id()));
        let partial = std::path::absolute(PathBuf::from(partial))?;
        let advice = || format!("cannot write {}. Name a file in a folder that you can write to", target.display());
        make_private_file(&partial).with_context(advice)?;
        if let Err(error) = self.copy_into(&partial).await {
            let _ = fs::remove_file(&partial);
            return Err(error).with_context(advice);
        }
        fs::rename(&partial, target).with_context(advice)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writing.close().await;
    }

    async fn copy_into(&self, path: &Path) -> anyhow::Result<()> {
        let name = path.to_str().context("its path is not UTF-8")?;
        sqlx::query("VACUUM INTO ?").bind(name).execute(&self.writing).await?;
        // If the copy is ever restored, devices must not trust cursors from the history that it lacks.
        let mut copy = SqliteConnectOptions::new().filename(path).disable_statement_logging().connect().await?;
        sqlx::query("UPDATE users SET epoch = lower(hex(randomblob(16)))").execute(&mut copy).await?;
        // Nor may it let in a token that was revoked since.
        sqlx::query("DELETE FROM sessions").execute(&mut copy).await?;
        copy.close().await?;
        Ok(File::options().write(true).open(path)?.sync_all()?)
    }
}

/// Built by hand, because sqlx's macro would compile SQLite a second time.
fn migrator() -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, sql))| {
        Migration::new(version, name.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    Migrator::with_migrations(migrations.collect())
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// SQLite gives its journal files the mode of this one.
fn make_private_file(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map(drop)
}

fn failed(error: sqlx::Error) -> StoreError {
    match error.as_database_error().and_then(|error| error.code()) {
        Some(code) if code == SQLITE_FULL => StoreError::Full,
        _ => StoreError::Failed(error.to_string()),
    }
}

fn is_damage(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
}

fn stopping() -> StoreError {
    StoreError::Failed("the server is stopping".to_owned())
}

/// SQLite's integers are signed. Only a limit that means "all" is ever larger.
fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
