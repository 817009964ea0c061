//! The library and the working state, on IndexedDB.

use crate::events::{self, WorkerEvent};
use app::{StateChange, StateStore};
use chrome::database;
use chrome::storage::Area;
use library::{Change, Kind, Library, Record, Store, StoreError, Write};
use protocol::Mark;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::sync::Arc;
use tokio::sync::Mutex;

const DEVICE_KEY: &str = "deviceId";
/// A tombstone's `at` is stored under this name. That keeps it out of the indexes by time, so that no list slows down
/// with all that was ever deleted.
const TOMBSTONE_AT: &str = "wasAt";

/// Two libraries on one store would not wait for each other's changes.
static OPENING: Mutex<()> = Mutex::const_new(());

thread_local! {
    static LIBRARY: OnceCell<Arc<Library<Indexed>>> = const { OnceCell::new() };
}

pub struct Indexed;

/// The library, opened on first use. If opening fails, the next caller tries again.
pub async fn library() -> Result<Arc<Library<Indexed>>, StoreError> {
    let _turn = OPENING.lock().await;
    if let Some(library) = LIBRARY.with(|library| library.get().cloned()) {
        return Ok(library);
    }
    let device = device_id().await.map_err(|error| StoreError::Failed(error.0))?;
    let opened = Arc::new(Library::open(Indexed, device).await?);
    Ok(LIBRARY.with(|library| Arc::clone(library.get_or_init(|| opened))))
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
        database::Error::Newer => StoreError::Newer,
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
    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<String> = ids.iter().copied().map(str::to_owned).collect();
        let found = detached(async move { database::records(&Vec::from_iter(ids.iter().map(String::as_str))).await });
        Ok(found.await?.into_iter().map(|stored| (!stored.is_null()).then(|| decode(stored))).collect())
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        let parent = parent.to_owned();
        let found = detached(async move { database::records_of(kind, &parent).await }).await?;
        let mut records: Vec<_> = found.into_iter().map(decode).collect();
        records.sort_by_key(|record| record.at);
        Ok(records)
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        let (parent, before) = (parent.map(str::to_owned), before.cloned());
        let found = detached(async move { database::newest(kind, parent.as_deref(), before.as_ref(), limit).await });
        Ok(found.await?.into_iter().map(decode).collect())
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        let after = after.to_owned();
        let found = detached(async move { database::records_after(&after, limit).await });
        Ok(found.await?.into_iter().map(decode).collect())
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        let (word, from) = (word.to_owned(), from.cloned());
        detached(async move { database::postings(&word, from.as_ref(), limit).await }).await
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        let prefix = prefix.to_owned();
        detached(async move { database::words_starting(&prefix, limit).await }).await
    }

    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let writes: Vec<_> = writes.into_iter().map(encode).collect();
        detached(async move { database::put_records(&writes).await }).await?;
        events::send(WorkerEvent::RecordsChanged);
        Ok(())
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        let found = detached(database::changes_after(after, limit)).await?;
        Ok(found.into_iter().map(|(number, id)| Change { number, id }).collect())
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        detached(database::highest_clock()).await
    }
}

pub struct IndexedState;

#[async_trait::async_trait(?Send)]
impl StateStore for IndexedState {
    async fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        database::state(key).await.map_err(store_error)
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>, StoreError> {
        database::states(prefix).await.map_err(store_error)
    }

    async fn change(&self, changes: &[StateChange]) -> Result<(), StoreError> {
        let (mut prefixes, mut values) = (Vec::new(), Vec::new());
        for change in changes {
            match change {
                StateChange::Set(key, value) => values.push((key.as_str(), Some(value.as_str()))),
                StateChange::Remove(key) => values.push((key.as_str(), None)),
                StateChange::RemoveAll(prefix) => prefixes.push(prefix.as_str()),
            }
        }
        database::clear_and_change_state(&prefixes, &values).await.map_err(store_error)
    }
}

fn encode(Write { record, words }: Write) -> database::Write {
    let mut stored = json!(record);
    if !record.is_live() {
        rename(&mut stored, "at", TOMBSTONE_AT);
    }
    database::Write { mark: record.mark(), json: stored.to_string(), words: words.join(" ") }
}

fn decode(mut stored: Value) -> Record {
    rename(&mut stored, TOMBSTONE_AT, "at");
    let (id, at) = (stored["id"].as_str().unwrap_or_default().to_owned(), stored["at"].as_u64().unwrap_or_default());
    serde_json::from_value(stored).unwrap_or_else(|_| Record::opaque(id, at))
}

fn rename(stored: &mut Value, old: &str, new: &str) {
    if let Some(value) = stored.as_object_mut().and_then(|fields| fields.remove(old)) {
        stored[new] = value;
    }
}
