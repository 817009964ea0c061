//! What the library needs from a database.

use crate::{Kind, Record};
use protocol::Mark;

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

/// A record to write, and the words that it is to be found by from then on.
#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    pub record: Record,
    /// Distinct, sorted, and free of white space.
    pub words: Vec<String>,
}

/// The latest write of a record. A store numbers its writes from 1, in the order in which they take effect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub number: u64,
    pub id: String,
}

/// "Newest first" is the falling order of [`Mark`]s. A call with a `limit` gives fewer only when there are no more,
/// and its cost follows the limit and not the size of the store.
pub trait Store {
    /// The record of each id, in the order of the ids.
    fn get(&self, ids: &[&str]) -> impl Future<Output = Result<Vec<Option<Record>>, StoreError>> + MaybeSend;
    /// The records of one kind and parent, tombstones too, in the order of `at`.
    fn list(&self, kind: Kind, parent: &str) -> impl Future<Output = Result<Vec<Record>, StoreError>> + MaybeSend;
    /// The live records of a kind, of one parent or of all, that are older than `before`, newest first.
    fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Record>, StoreError>> + MaybeSend;
    /// The records of every kind, tombstones too, whose ids come after `after`, in the order of their ids.
    fn scan(&self, after: &str, limit: usize) -> impl Future<Output = Result<Vec<Record>, StoreError>> + MaybeSend;
    /// The records that have a word, newest first. `from` itself is among them if it has the word.
    fn postings(
        &self,
        word: &str,
        from: Option<&Mark>,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Mark>, StoreError>> + MaybeSend;
    /// The distinct words that start with `prefix`, in order.
    fn words(&self, prefix: &str, limit: usize) -> impl Future<Output = Result<Vec<String>, StoreError>> + MaybeSend;
    /// Writes all of the records with their words, or nothing. No id comes twice.
    fn put(&self, writes: Vec<Write>) -> impl Future<Output = Result<(), StoreError>> + MaybeSend;
    /// The changes whose numbers are above `after`, in order. The writes of one `put` are numbered in their order.
    fn changes(&self, after: u64, limit: usize) -> impl Future<Output = Result<Vec<Change>, StoreError>> + MaybeSend;
    /// The highest clock of any record.
    fn latest_clock(&self) -> impl Future<Output = Result<u64, StoreError>> + MaybeSend;
}
