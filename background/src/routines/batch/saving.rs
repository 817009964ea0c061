//! Where a batch is saved. Its message may hold thousands of rows, so it goes into the library only when the batch
//! starts or stops. Meanwhile each finished row is a small entry of its own.

use super::{BATCH_VERSION, Head, Job};
use crate::store::{library, store_error};
use chrome::database;
use library::{Entry, StoreError};
use protocol::{BatchRow, RunId};
use std::rc::Rc;

/// A working batch is apart from a paused one, so that start-up reads only the first kind.
pub const WORKING: &str = "batch:";
pub const PARKED: &str = "parked-batch:";

fn keys(id: &RunId) -> [String; 2] {
    [WORKING, PARKED].map(|shelf| format!("{shelf}{id}"))
}

fn rows_prefix(id: &RunId) -> String {
    format!("batch-row:{id}:")
}

fn private_key(id: &RunId) -> String {
    format!("batch-values:{id}")
}

/// The working state is never exported or synced, as the message is.
pub async fn save_private(job: &Job) -> Result<(), StoreError> {
    let text = (!job.private.is_empty()).then(|| serde_json::to_string(&job.private).expect("values are plain data"));
    database::change_state(&[(&private_key(&job.id), text.as_deref())]).await.map_err(store_error)
}

fn head_text(job: &Job) -> String {
    serde_json::to_string(&job.head).expect("a batch is plain data")
}

/// Saves a working batch, and in the same transaction the row with this index.
pub async fn save(job: &Job, index: Option<usize>) -> Result<(), StoreError> {
    let (head, [working, parked]) = (head_text(job), keys(&job.id));
    let row = index.map(|index| {
        let text = serde_json::to_string(&(index, &job.batch.borrow().rows[index])).expect("a row is plain data");
        (format!("{}{index}", rows_prefix(&job.id)), text)
    });
    let mut changes = vec![(working.as_str(), Some(head.as_str())), (parked.as_str(), None)];
    changes.extend(row.iter().map(|(key, text)| (key.as_str(), Some(text.as_str()))));
    database::change_state(&changes).await.map_err(store_error)
}

/// Saves a batch that has stopped working.
pub async fn park(job: &Job) -> Result<(), StoreError> {
    library().await?.save_message(&job.card(), chrome::now()).await?;
    if job.state().is_over() {
        return forget(&job.id).await;
    }
    let (head, [working, parked]) = (head_text(job), keys(&job.id));
    let changes = [(working.as_str(), None), (parked.as_str(), Some(head.as_str()))];
    database::change_state(&changes).await.map_err(store_error)?;
    database::clear_states(&rows_prefix(&job.id)).await.map_err(store_error)
}

/// The head goes first, since without the rest it would do rows again.
pub async fn forget(id: &RunId) -> Result<(), StoreError> {
    database::change_state(&keys(id).each_ref().map(|key| (key.as_str(), None))).await.map_err(store_error)?;
    database::clear_states(&rows_prefix(id)).await.map_err(store_error)?;
    database::change_state(&[(&private_key(id), None)]).await.map_err(store_error)?;
    crate::runs::forget_row(id).await
}

/// The heads whose keys start with one of `prefixes`. One from a newer version is left where it is.
pub async fn heads(prefixes: &[&str]) -> Result<Vec<Head>, StoreError> {
    let mut heads = Vec::new();
    for prefix in prefixes {
        let texts = database::states(prefix).await.map_err(store_error)?;
        heads.extend(texts.iter().filter_map(|text| serde_json::from_str::<Head>(text).ok()));
    }
    heads.retain(|head| head.version <= BATCH_VERSION);
    Ok(heads)
}

pub async fn find(id: &RunId) -> Result<Option<Rc<Job>>, StoreError> {
    match heads(&[WORKING, PARKED]).await?.into_iter().find(|head| head.id == *id) {
        Some(head) => load(head).await,
        None => Ok(None),
    }
}

/// `None` if its message has been deleted.
pub async fn load(head: Head) -> Result<Option<Rc<Job>>, StoreError> {
    let Some(Entry::Message(mut message)) = library().await?.entry(&head.id).await? else {
        return forget(&head.id).await.map(|()| None);
    };
    let mut batch = *message.batch.take().unwrap_or_default();
    for text in database::states(&rows_prefix(&head.id)).await.map_err(store_error)? {
        // To pass over a row that cannot be read would be to do it again.
        let (index, row): (usize, BatchRow) = serde_json::from_str(&text).map_err(|_| StoreError::Newer)?;
        *batch.rows.get_mut(index).ok_or(StoreError::Newer)? = row;
    }
    let text = database::state(&private_key(&head.id)).await.map_err(store_error)?;
    let private: Vec<_> =
        text.map_or(Ok(Vec::new()), |text| serde_json::from_str(&text)).map_err(|_| StoreError::Newer)?;
    let known = private.len();
    let job = Job::new(head, message, batch, private);
    // The first release kept them in the message.
    if job.private.len() > known {
        save_private(&job).await?;
        library().await?.save_message(&job.card(), chrome::now()).await?;
    }
    Ok(Some(job))
}
