//! Where jobs are saved, with the other working state that is never exported or synced.
//!
//! An active job is saved as JSON once, and after that as JSON patches. It is written whole again when the patches
//! have outgrown it, so a save costs at most twice what changed, on average, and a load twice the job's size.

use library::StoreError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::sync::Mutex;

type Result<T> = std::result::Result<T, StoreError>;

/// Text by key.
#[async_trait::async_trait(?Send)]
pub trait StateStore {
    async fn get(&self, key: &str) -> Result<Option<String>>;
    /// The keys that start with `prefix`, in order, with their values.
    async fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>>;
    /// Makes all of the changes or none. Calls take effect in their order, also if their futures are dropped.
    async fn change(&self, changes: &[StateChange]) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq)]
pub enum StateChange {
    Set(String, String),
    Remove(String),
    /// Removes all keys that start so, ahead of the other changes.
    RemoveAll(String),
}

/// The two are stored apart, so that start-up reads only the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Active,
    /// It waits for the user to go on with it, or is kept for a follow-up.
    Halted,
}

impl Status {
    pub const ALL: [Self; 2] = [Self::Active, Self::Halted];
}

/// The stored form of a kind of job.
pub trait Saved: Serialize + DeserializeOwned {
    /// How the keys begin, for each [`Status`] that it can have.
    const PREFIXES: &[&str];
    /// A JSON pointer to its format's version, and the highest that this release reads.
    const VERSION: (&str, u32);

    fn key(&self) -> String;
    /// `None` once nothing of it need be kept.
    fn status(&self) -> Option<Status>;

    /// One that a newer version wrote is an error, and is left where it is.
    fn read(saved: Value) -> Result<Option<Self>> {
        let (pointer, highest) = Self::VERSION;
        if saved.pointer(pointer).and_then(Value::as_u64).is_some_and(|version| version > highest.into()) {
            return Err(StoreError::Newer);
        }
        serde_json::from_value(saved).map(Some).map_err(|_| StoreError::Newer)
    }
}

pub struct JobStore {
    state: Option<Rc<dyn StateStore>>,
    /// What the store is known to hold of each active job. A save that fails or is dropped leaves nothing here.
    written: Mutex<BTreeMap<String, Written>>,
}

struct Written {
    json: Value,
    patches: u32,
    /// How many more bytes its patches may take.
    room: usize,
}

/// The changes that remove a job of either status.
pub(crate) fn removal(prefixes: &[&str], key: &str) -> Vec<StateChange> {
    let patches = StateChange::RemoveAll(patch_prefix(&format!("{}{key}", prefixes[0])));
    prefixes.iter().map(|prefix| StateChange::Remove(format!("{prefix}{key}"))).chain([patches]).collect()
}

/// No id holds a line break, so no other key's patches begin so.
fn patch_prefix(key: &str) -> String {
    format!("patch:{key}\n")
}

impl JobStore {
    /// Without `state`, nothing is saved and nothing is found.
    pub fn new(state: Option<Rc<dyn StateStore>>) -> Self {
        Self { state, written: Mutex::default() }
    }

    /// Whether jobs outlive the process.
    pub fn is_durable(&self) -> bool {
        self.state.is_some()
    }

    pub async fn save<J: Saved>(&self, job: &J) -> Result<()> {
        self.save_with(job, Vec::new()).await
    }

    /// Saves the job and makes other changes, all or none.
    pub async fn save_with<J: Saved>(&self, job: &J, changes: Vec<StateChange>) -> Result<()> {
        self.write(J::PREFIXES, &job.key(), &|| job.status().map(|status| (status, json!(job))), changes).await
    }

    pub async fn forget<J: Saved>(&self, key: &str) -> Result<()> {
        self.forget_with::<J>(key, Vec::new()).await
    }

    /// Forgets the job and makes other changes, all or none.
    pub async fn forget_with<J: Saved>(&self, key: &str, changes: Vec<StateChange>) -> Result<()> {
        self.write(J::PREFIXES, key, &|| None, changes).await
    }

    /// With either status.
    pub async fn find<J: Saved>(&self, key: &str) -> Result<Option<J>> {
        Ok(self.find_json(J::PREFIXES, key).await?.map(J::read).transpose()?.flatten())
    }

    /// Those whose keys begin with `start`, apart from any that this release cannot read.
    pub async fn list<J: Saved>(&self, statuses: &[Status], start: &str) -> Result<Vec<J>> {
        let saved = self.list_json(J::PREFIXES, statuses, start).await?;
        Ok(saved.into_iter().filter_map(|saved| J::read(saved).ok().flatten()).collect())
    }

    pub(crate) async fn list_json(&self, prefixes: &[&str], statuses: &[Status], start: &str) -> Result<Vec<Value>> {
        let _lock = self.written.lock().await;
        let mut jobs = Vec::new();
        for prefix in statuses.iter().filter_map(|status| prefixes.get(*status as usize)) {
            for (key, text) in self.entries(&format!("{prefix}{start}")).await? {
                jobs.push(self.patched(&key, &text).await?);
            }
        }
        Ok(jobs)
    }

    pub(crate) async fn find_json(&self, prefixes: &[&str], key: &str) -> Result<Option<Value>> {
        let _lock = self.written.lock().await;
        for key in prefixes.iter().map(|prefix| format!("{prefix}{key}")) {
            if let Some(text) = self.text(&key).await? {
                return self.patched(&key, &text).await.map(Some);
            }
        }
        Ok(None)
    }

    /// A value that is no job. One that fails to parse is `None` too.
    pub async fn value<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.text(key).await?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub async fn set_value<T: Serialize>(&self, key: &str, value: Option<&T>) -> Result<()> {
        let change = match value.filter(|_| self.is_durable()) {
            Some(value) => StateChange::Set(key.to_owned(), json!(value).to_string()),
            None => StateChange::Remove(key.to_owned()),
        };
        self.change(&[change]).await
    }

    pub(crate) async fn text(&self, key: &str) -> Result<Option<String>> {
        let Some(state) = &self.state else { return Ok(None) };
        state.get(key).await
    }

    pub(crate) async fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let Some(state) = &self.state else { return Ok(Vec::new()) };
        state.entries(prefix).await
    }

    pub(crate) async fn change(&self, changes: &[StateChange]) -> Result<()> {
        let Some(state) = self.state.as_ref().filter(|_| !changes.is_empty()) else { return Ok(()) };
        state.change(changes).await
    }

    /// `snapshot` is taken once the saves before are done, so that a save never puts back an earlier state.
    async fn write(
        &self,
        prefixes: &[&str],
        key: &str,
        snapshot: &dyn Fn() -> Option<(Status, Value)>,
        mut changes: Vec<StateChange>,
    ) -> Result<()> {
        if !self.is_durable() {
            return Ok(());
        }
        let keys: Vec<_> = prefixes.iter().map(|prefix| format!("{prefix}{key}")).collect();
        let mut written = self.written.lock().await;
        let (before, snapshot) = (written.remove(&keys[0]), snapshot());
        let active = snapshot.as_ref().filter(|(status, _)| *status == Status::Active);
        let patch = before.zip(active).and_then(|(before, (_, json))| {
            let patch = super::diff::diff(before.json, json);
            let text = if patch.is_empty() { String::new() } else { json!(patch).to_string() };
            Some((before.patches, before.room.checked_sub(text.len())?, text))
        });
        let (patches, room) = match patch {
            Some((patches, room, text)) if text.is_empty() => (patches, room),
            Some((patches, room, text)) => {
                changes.push(StateChange::Set(format!("{}{patches:08}", patch_prefix(&keys[0])), text));
                (patches + 1, room)
            }
            None => {
                changes.extend(removal(prefixes, key));
                let whole = snapshot.as_ref().map(|(status, json)| (keys[*status as usize].clone(), json.to_string()));
                let room = whole.as_ref().map_or(0, |(_, text)| text.len());
                changes.extend(whole.map(|(key, text)| StateChange::Set(key, text)));
                (0, room)
            }
        };
        self.change(&changes).await?;
        if let Some((Status::Active, json)) = snapshot {
            written.insert(keys[0].clone(), Written { json, patches, room });
        }
        Ok(())
    }

    /// `Null` if it fails to parse.
    async fn patched(&self, key: &str, text: &str) -> Result<Value> {
        let mut json = serde_json::from_str(text).unwrap_or_default();
        for (_, patch) in self.entries(&patch_prefix(key)).await? {
            let patch = serde_json::from_str::<json_patch::Patch>(&patch).ok();
            if patch.and_then(|patch| json_patch::patch_unsafe(&mut json, &patch).ok()).is_none() {
                return Ok(Value::Null);
            }
        }
        Ok(json)
    }
}
