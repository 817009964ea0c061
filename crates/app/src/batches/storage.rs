//! Where a batch is saved. Its message may hold thousands of rows, so it goes into the library only when the batch
//! starts or stops. Meanwhile each finished row is a small entry of its own.

use super::{BatchJob, BatchState};
use crate::jobs::{Saved, Status, removal};
use crate::{App, Platform, Result, RunJob, StateChange};
use library::{Entry, StoreError};
use protocol::{BatchRow, Message, RunId};
use serde_json::json;
use std::rc::Rc;

fn rows_prefix(id: &RunId) -> String {
    format!("batch-row:{id}:")
}

fn private_key(id: &RunId) -> String {
    format!("batch-values:{id}")
}

impl<P: Platform> App<P> {
    /// The working state is never exported or synced, as the message is.
    pub(super) async fn save_private_values(&self, job: &BatchJob) -> Result<()> {
        Ok(self.store.set_value(&private_key(&job.id), Some(&job.private).filter(|values| !values.is_empty())).await?)
    }

    /// Saves a working batch, and in the same transaction the row with this index.
    pub(super) async fn save_batch(&self, job: &BatchJob, index: Option<usize>) -> Result<()> {
        let row = index.map(|index| {
            let row = json!((index, &job.batch.borrow().rows[index]));
            StateChange::Set(format!("{}{index}", rows_prefix(&job.id)), row.to_string())
        });
        let head = job.head.borrow().clone();
        Ok(self.store.save_with(&head, Vec::from_iter(row)).await?)
    }

    /// Saves a batch that has stopped working.
    pub(super) async fn record_batch(&self, job: &BatchJob) -> Result<()> {
        self.save_message(job.card()).await?;
        if job.state().is_over() {
            return self.forget_batch(&job.id).await;
        }
        let head = BatchState { is_halted: true, ..job.head.borrow().clone() };
        Ok(self.store.save_with(&head, vec![StateChange::RemoveAll(rows_prefix(&job.id))]).await?)
    }

    /// One transaction, since a kill must leave neither a batch without its finished rows nor its private values.
    pub(super) async fn forget_batch(&self, id: &RunId) -> Result<()> {
        let mut changes = vec![StateChange::RemoveAll(rows_prefix(id)), StateChange::Remove(private_key(id))];
        changes.extend(removal(RunJob::PREFIXES, &id.0));
        Ok(self.store.forget_with::<BatchState>(&id.0, changes).await?)
    }

    pub(super) async fn find_batch(&self, id: &RunId) -> Result<Option<Rc<BatchJob>>> {
        match self.store.find(&id.0).await? {
            Some(head) => self.load_batch(head).await,
            None => Ok(None),
        }
    }

    /// Loading a paused batch of the first release masks its private values.
    pub(crate) async fn mask_paused_batches(&self) -> Result<()> {
        for head in self.store.list(&[Status::Halted], "").await? {
            self.load_batch(head).await?;
        }
        Ok(())
    }

    /// `None` if its message has been deleted.
    pub(super) async fn load_batch(&self, head: BatchState) -> Result<Option<Rc<BatchJob>>> {
        let Some(Entry::Message(Message::Batch(mut message))) = self.library().await?.entry(&head.id).await? else {
            return self.forget_batch(&head.id).await.map(|()| None);
        };
        let mut batch = std::mem::take(&mut message.batch);
        for (_, text) in self.store.entries(&rows_prefix(&head.id)).await? {
            // Skipping a row that cannot be read would run it again.
            let (index, row): (usize, BatchRow) = serde_json::from_str(&text).map_err(|_| StoreError::Newer)?;
            *batch.rows.get_mut(index).ok_or(StoreError::Newer)? = row;
        }
        let private = self.store.text(&private_key(&head.id)).await?.map(|text| serde_json::from_str(&text));
        let private: Vec<_> = private.transpose().map_err(|_| StoreError::Newer)?.unwrap_or_default();
        let known = private.len();
        let job = BatchJob::new(head, message, batch, private);
        // The first release kept them in the message.
        if job.private.len() > known {
            self.save_private_values(&job).await?;
            self.save_message(job.card()).await?;
        }
        Ok(Some(job))
    }
}
