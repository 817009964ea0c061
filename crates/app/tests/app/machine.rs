//! All that outlives a process: its storage, the browser's one page, and what the models have been asked.

use library::{Change, Kind, MemoryStore, Record, Store, StoreError, Write};
use protocol::{Mark, Millis};
use serde_json::Value;
use shannon_app::{StateChange, StateStore};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone, Default)]
pub struct Machine {
    records: Arc<MemoryStore>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub now: Millis,
    pub ids: u32,
    pub stored: BTreeMap<String, String>,
    /// The key and the bytes of each write to `stored`.
    pub written: Vec<(String, usize)>,
    pub is_full: bool,
    pub session: BTreeMap<String, Value>,

    /// The text in the page's field, and the texts that its button has sent.
    pub field: String,
    pub sent: Vec<String>,
    /// Those of the inputs that reached the page.
    pub stamps: Vec<String>,
    pub notifications: Vec<String>,

    /// The last line of each question that a model was asked.
    pub asked: Vec<String>,
    /// A call whose prompt has this text says a word and then hangs, or fails.
    pub hangs_on: Option<&'static str>,
    pub fails_on: Option<&'static str>,

    pub effects: usize,
    /// The process dies once it has had this many effects, before it hears of the last.
    pub dies_at: Option<usize>,
}

impl Machine {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn is_dead(&self) -> bool {
        let state = self.state();
        state.dies_at.is_some_and(|limit| state.effects >= limit)
    }

    /// Something that the world would notice. Other tasks run before it is acknowledged.
    pub async fn effect<T>(&self, work: impl Future<Output = T>) -> T {
        self.hang_if_dead().await;
        let result = work.await;
        self.state().effects += 1;
        yield_now().await;
        self.hang_if_dead().await;
        result
    }

    async fn hang_if_dead(&self) {
        if self.is_dead() {
            std::future::pending().await
        }
    }

    fn check_room(&self) -> Result<(), StoreError> {
        if self.state().is_full { Err(StoreError::Full) } else { Ok(()) }
    }
}

async fn yield_now() {
    let mut has_yielded = false;
    std::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { ().into() } else { std::task::Poll::Pending }
    })
    .await
}

#[async_trait::async_trait(?Send)]
impl StateStore for Machine {
    async fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        Ok(self.state().stored.get(key).cloned())
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>, StoreError> {
        Ok(self.state().stored.clone().into_iter().filter(|(key, _)| key.starts_with(prefix)).collect())
    }

    async fn change(&self, changes: &[StateChange]) -> Result<(), StoreError> {
        let apply = async {
            self.check_room()?;
            let mut state = self.state();
            for change in changes {
                match change {
                    StateChange::Set(key, value) => {
                        state.written.push((key.clone(), value.len()));
                        state.stored.insert(key.clone(), value.clone());
                    }
                    StateChange::Remove(key) => drop(state.stored.remove(key)),
                    StateChange::RemoveAll(prefix) => state.stored.retain(|key, _| !key.starts_with(prefix)),
                }
            }
            Ok(())
        };
        self.effect(apply).await
    }
}

impl Store for Machine {
    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        self.check_room()?;
        self.effect(self.records.put(writes)).await
    }

    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        self.records.get(ids).await
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        self.records.list(kind, parent).await
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        self.records.page(kind, parent, before, limit).await
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        self.records.scan(after, limit).await
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        self.records.postings(word, from, limit).await
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        self.records.words(prefix, limit).await
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        self.records.changes(after, limit).await
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        self.records.latest_clock().await
    }
}
