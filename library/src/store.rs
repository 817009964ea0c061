//! What the library needs from a database.

use crate::{Kind, Record};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("storage is full")]
    Full,
    #[error("the record was written by a newer version of Shannon")]
    Newer,
    #[error("storage failed: {0}")]
    Failed(String),
}

/// `Send` where there are threads. The browser's handles are not, and do not need to be.
#[cfg(not(target_arch = "wasm32"))]
pub trait MaybeSend: Send {}
#[cfg(not(target_arch = "wasm32"))]
impl<T: Send> MaybeSend for T {}
/// `Send` where there are threads. The browser's handles are not, and do not need to be.
#[cfg(target_arch = "wasm32")]
pub trait MaybeSend {}
#[cfg(target_arch = "wasm32")]
impl<T> MaybeSend for T {}

pub trait Store {
    fn get(&self, id: &str) -> impl Future<Output = Result<Option<Record>, StoreError>> + MaybeSend;
    /// The records of one kind and parent, tombstones too, in the order of `at`.
    fn list(&self, kind: Kind, parent: &str) -> impl Future<Output = Result<Vec<Record>, StoreError>> + MaybeSend;
    /// Writes all of the records or none.
    fn put(&self, records: Vec<Record>) -> impl Future<Output = Result<(), StoreError>> + MaybeSend;
    /// The highest clock of any record.
    fn latest_clock(&self) -> impl Future<Output = Result<u64, StoreError>> + MaybeSend;
}

/// A store that forgets everything when it is dropped.
#[derive(Default)]
pub struct MemoryStore(Mutex<BTreeMap<String, Record>>);

impl MemoryStore {
    fn records(&self) -> MutexGuard<'_, BTreeMap<String, Record>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    async fn get(&self, id: &str) -> Result<Option<Record>, StoreError> {
        Ok(self.records().get(id).cloned())
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        let mut records: Vec<_> =
            self.records().values().filter(|record| record.kind == kind && record.parent == parent).cloned().collect();
        records.sort_by_key(|record| record.at);
        Ok(records)
    }

    async fn put(&self, records: Vec<Record>) -> Result<(), StoreError> {
        self.records().extend(records.into_iter().map(|record| (record.id.clone(), record)));
        Ok(())
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        Ok(self.records().values().map(|record| record.clock).max().unwrap_or(0))
    }
}
