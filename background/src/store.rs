//! The library, on IndexedDB.

use chrome::database;
use chrome::storage::Area;
use library::{Kind, Library, Record, Store, StoreError};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::rc::Rc;

const DEVICE_KEY: &str = "deviceId";

thread_local! {
    static LIBRARY: OnceCell<Rc<Library<Indexed>>> = const { OnceCell::new() };
}

pub struct Indexed;

/// The library, opened on first use. A failure to open it is met again by the next caller, who may have more luck.
pub async fn library() -> Result<Rc<Library<Indexed>>, StoreError> {
    if let Some(library) = LIBRARY.with(|library| library.get().cloned()) {
        return Ok(library);
    }
    let device = device_id().await.map_err(|error| StoreError::Failed(error.0))?;
    let opened = Rc::new(Library::open(Indexed, device).await?);
    Ok(LIBRARY.with(|library| Rc::clone(library.get_or_init(|| opened))))
}

async fn device_id() -> chrome::Result<String> {
    if let Value::String(id) = Area::Local.get(DEVICE_KEY).await? {
        return Ok(id);
    }
    let id = chrome::random_id();
    Area::Local.set(DEVICE_KEY, json!(id)).await?;
    Ok(id)
}

pub fn store_error(error: database::Error) -> StoreError {
    match error {
        database::Error::Full => StoreError::Full,
        database::Error::Failed(cause) => StoreError::Failed(cause),
    }
}

/// Runs `work` in a task of its own. Its handles are not `Send`, which `Store` asks of a future when this crate is
/// checked for a native target.
fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T, database::Error>> + 'static,
) -> impl Future<Output = Result<T, StoreError>> + Send {
    let (sender, receiver) = futures::channel::oneshot::channel();
    wasm_bindgen_futures::spawn_local(async move { drop(sender.send(work.await)) });
    async { receiver.await.expect("the task always sends").map_err(store_error) }
}

impl Store for Indexed {
    async fn get(&self, id: &str) -> Result<Option<Record>, StoreError> {
        let id = id.to_owned();
        // Only a later release writes a record whose envelope does not read.
        serde_json::from_value(detached(async move { database::record(&id).await }).await?)
            .map_err(|_| StoreError::Newer)
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        let parent = parent.to_owned();
        let found = detached(async move { database::records_of(kind, &parent).await }).await?;
        let mut records: Vec<_> =
            found.as_array().into_iter().flatten().filter_map(|record| Record::deserialize(record).ok()).collect();
        records.sort_by_key(|record| record.at);
        Ok(records)
    }

    async fn put(&self, records: Vec<Record>) -> Result<(), StoreError> {
        let records: Vec<_> = records.iter().map(|record| json!(record)).collect();
        detached(async move { database::put_records(&records).await }).await
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        detached(database::highest_clock()).await
    }
}
