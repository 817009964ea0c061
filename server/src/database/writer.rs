//! Writes records. The changes that wait at one moment share a transaction, and so share one wait for the disk.

use super::{UserId, failed, signed, stopping};
use library::{StoreError, Write};
use serde_json::json;
use sqlx::SqlitePool;
use tokio::sync::{mpsc, oneshot};

const MAX_TOGETHER: usize = 256;
/// The schema's triggers keep the words and the user's clock in step.
const PUT: &str = "INSERT OR REPLACE INTO records (user, id, kind, parent, at, clock, is_live, words, json) \
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";

#[derive(Clone)]
pub(super) struct Writer(mpsc::UnboundedSender<Job>);

struct Job {
    user: UserId,
    writes: Vec<Write>,
    done: oneshot::Sender<Result<(), StoreError>>,
}

impl Writer {
    pub fn start(pool: SqlitePool) -> Self {
        let (sender, queue) = mpsc::unbounded_channel();
        tokio::spawn(work(pool, queue));
        Self(sender)
    }

    /// Resolves once the writes are on the disk.
    pub async fn put(&self, user: UserId, writes: Vec<Write>) -> Result<(), StoreError> {
        let (done, outcome) = oneshot::channel();
        self.0.send(Job { user, writes, done }).map_err(|_| stopping())?;
        outcome.await.map_err(|_| stopping())?
    }
}

async fn work(pool: SqlitePool, mut queue: mpsc::UnboundedReceiver<Job>) {
    let mut jobs = Vec::new();
    while queue.recv_many(&mut jobs, MAX_TOGETHER).await > 0 {
        let together = commit(&pool, &jobs).await.map_err(failed);
        // One change that fails must not take the others with it.
        let must_part = together.is_err() && jobs.len() > 1;
        for job in std::mem::take(&mut jobs) {
            let outcome = match must_part {
                true => commit(&pool, std::slice::from_ref(&job)).await.map_err(failed),
                false => together.clone(),
            };
            let _ = job.done.send(outcome);
        }
    }
}

async fn commit(pool: &SqlitePool, jobs: &[Job]) -> sqlx::Result<()> {
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    for job in jobs {
        for Write { record, words } in &job.writes {
            let (words, json) = (json!(words).to_string(), serde_json::to_string(record).expect("it is plain JSON"));
            let query = sqlx::query(PUT)
                .bind(job.user.0)
                .bind(record.id.as_str())
                .bind(record.kind.as_str())
                .bind(record.parent.as_str())
                .bind(signed(record.at))
                .bind(signed(record.clock))
                .bind(record.is_live())
                .bind(words)
                .bind(json);
            query.execute(&mut *transaction).await?;
        }
    }
    transaction.commit().await
}
