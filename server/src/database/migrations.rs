//! Brings the schema up to date. SQLite's `user_version` counts the migrations that have been applied.

use anyhow::ensure;
use rusqlite::{Connection, TransactionBehavior};

/// In order. One that has been released is never edited.
const MIGRATIONS: [&str; 2] = [
    include_str!("../../migrations/0001_accounts_and_records.sql"),
    include_str!("../../migrations/0002_sync_receipts.sql"),
];

pub(super) fn apply(connection: &mut Connection) -> anyhow::Result<()> {
    // Another process may be opening the same file.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let applied = applied(&transaction)?;
    ensure!(applied as usize <= MIGRATIONS.len(), "it has migration {applied}, which this program does not know");
    for (number, sql) in (1..).zip(MIGRATIONS).skip(applied as usize) {
        transaction.execute_batch(sql)?;
        transaction.pragma_update(None, "user_version", number)?;
    }
    Ok(transaction.commit()?)
}

/// The first release listed its migrations in a table.
fn applied(connection: &Connection) -> rusqlite::Result<u32> {
    let counted: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if counted > 0 || !connection.table_exists(None, "_sqlx_migrations")? {
        return Ok(counted);
    }
    connection.query_one("SELECT count(*) FROM _sqlx_migrations", (), |row| row.get(0))
}
