//! A store that outlives the library that opened it, can fill up, and counts what is read.

use crate::support::{run, sent};
use futures::executor::block_on;
use protocol::Mark;
use shannon_library::{Change, Kind, Library, MemoryStore, Record, Store, StoreError, Write};
use std::future::poll_fn;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

pub struct Disk {
    records: MemoryStore,
    /// The writes that succeed before the disk is full.
    pub writes_left: AtomicUsize,
    pub rows_read: AtomicUsize,
}

impl Store for &Disk {
    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        self.count(self.records.get(ids).await).await
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        self.count(self.records.list(kind, parent).await).await
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        self.count(self.records.page(kind, parent, before, limit).await).await
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        self.count(self.records.scan(after, limit).await).await
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        self.count(self.records.postings(word, from, limit).await).await
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        self.count(self.records.words(prefix, limit).await).await
    }

    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        if self.writes_left.load(Ordering::Relaxed) == 0 {
            return Err(StoreError::Full);
        }
        self.writes_left.fetch_sub(1, Ordering::Relaxed);
        self.records.put(writes).await
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        self.count(self.records.changes(after, limit).await).await
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        self.records.latest_clock().await
    }
}

impl Disk {
    pub fn empty() -> Self {
        Self {
            records: MemoryStore::default(),
            writes_left: AtomicUsize::new(usize::MAX),
            rows_read: AtomicUsize::new(0),
        }
    }

    /// Conversation `c` with run `r`, which has ledger entry `l`.
    pub fn with_one_of_each() -> Self {
        let disk = Self::empty();
        let library = disk.open("laptop");
        block_on(library.save_run(&run("c", "r", 10), 10)).unwrap();
        block_on(library.save_ledger_entry("l", &sent("r", 11))).unwrap();
        disk
    }

    pub fn open(&self, device: &str) -> Library<&Disk> {
        block_on(Library::open(self, device.to_owned())).unwrap()
    }

    pub fn record(&self, id: &str) -> Record {
        block_on(self.records.get(&[id])).unwrap().remove(0).expect("the record exists")
    }

    pub fn each(&self) -> [Record; 3] {
        ["c", "r", "l"].map(|id| self.record(id))
    }

    /// Changes a record as another release would.
    pub fn edit(&self, id: &str, change: impl FnOnce(&mut Record)) {
        let mut record = self.record(id);
        change(&mut record);
        self.plant(vec![record]);
    }

    /// Writes records with no words, as a release without search did.
    pub fn plant(&self, records: Vec<Record>) {
        let writes = records.into_iter().map(|record| Write { record, words: Vec::new() });
        block_on(self.records.put(writes.collect())).unwrap();
    }

    pub fn everything(&self) -> Vec<Record> {
        block_on(self.records.scan("", usize::MAX)).unwrap()
    }

    pub fn live_ids(&self) -> Vec<String> {
        self.everything().into_iter().filter(Record::is_live).map(|record| record.id).collect()
    }

    pub fn indexed_words(&self) -> Vec<String> {
        block_on(self.records.words("", usize::MAX)).unwrap()
    }

    /// Counts what was read, and lets other calls go first as a real database does.
    async fn count<T>(&self, rows: Result<Vec<T>, StoreError>) -> Result<Vec<T>, StoreError> {
        self.rows_read.fetch_add(rows.as_ref().map_or(0, Vec::len), Ordering::Relaxed);
        let mut has_waited = false;
        poll_fn(|context| {
            if std::mem::replace(&mut has_waited, true) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        rows
    }
}
