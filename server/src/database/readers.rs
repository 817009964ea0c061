//! Reads, on a few threads with a connection each.

use library::StoreError;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, Params, Row};
use std::path::Path;
use std::time::Duration;
use tokio::sync::oneshot;

const THREADS: usize = 4;

#[derive(Clone)]
pub(super) struct Readers(flume::Sender<Request>);

enum Request {
    Read(Box<dyn FnOnce(&Connection) + Send>),
    /// The sender is dropped once the thread has closed its connection.
    Close(oneshot::Sender<()>),
}

impl Readers {
    pub fn start(path: &Path, busy_timeout: Duration) -> anyhow::Result<Self> {
        let (sender, queue) = flume::unbounded();
        for _ in 0..THREADS {
            let (connection, queue) = (Connection::open(path)?, queue.clone());
            connection.busy_timeout(busy_timeout)?;
            // Without this, SQLite compiles a statement anew for each set of parameters.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            connection.pragma_update(None, "query_only", true)?;
            std::thread::Builder::new().name("reader".to_owned()).spawn(move || work(connection, &queue))?;
        }
        Ok(Self(sender))
    }

    /// Each row as a tuple.
    pub async fn all<T>(&self, sql: &'static str, params: impl Params + Send + 'static) -> Result<Vec<T>, StoreError>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error> + Send + 'static,
    {
        let (done, rows) = oneshot::channel();
        let read = move |connection: &Connection| -> rusqlite::Result<Vec<T>> {
            connection.prepare_cached(sql)?.query_map(params, |row| T::try_from(row))?.collect()
        };
        let request = Request::Read(Box::new(move |connection| drop(done.send(read(connection)))));
        self.0.send(request).map_err(|_| super::stopping())?;
        rows.await.map_err(|_| super::stopping())?.map_err(|error| StoreError::Failed(error.to_string()))
    }

    /// For a query that gives one row at most.
    pub async fn one<T>(&self, sql: &'static str, params: impl Params + Send + 'static) -> Result<Option<T>, StoreError>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error> + Send + 'static,
    {
        Ok(self.all(sql, params).await?.pop())
    }

    pub async fn close(&self) {
        for _ in 0..THREADS {
            let (done, closed) = oneshot::channel();
            if self.0.send(Request::Close(done)).is_ok() {
                let _ = closed.await;
            }
        }
    }
}

fn work(connection: Connection, queue: &flume::Receiver<Request>) {
    for request in queue {
        match request {
            Request::Read(read) => read(&connection),
            Request::Close(_done) => return drop(connection),
        }
    }
}
