//! The exit gate's ledger, kept in the library, and the counts that the caps are checked against.

pub mod programs;

use crate::store::{library, store_error};
use crate::tasks::log;
use chrome::database;
use privacy::{Calls, Ledger};
use protocol::{LedgerEntry, Purpose, RunId, Usage};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

/// The day's count is kept apart from the entries, so that deleting a conversation does not lift the cap.
const DAILY_CALLS_KEY: &str = "cloud-calls";
const PRUNED_KEY: &str = "ledger-pruned";
const PRUNE_AFTER_BYTES: usize = 10 * 1024 * 1024;
/// A step's token count is saved this much later, so that the write does not hold up the step's action.
const USAGE_DELAY_MS: u32 = 600;

/// The models, behind the exit gate that writes this ledger.
pub type Models = hybrid_client::HybridAIClient<StoredLedger, chrome::BrowserClock>;

#[derive(Default)]
pub struct StoredLedger {
    by_run: RefCell<BTreeMap<RunId, u32>>,
    /// A day, and the calls made on it.
    tally: RefCell<Option<(String, u32)>>,
    /// The bytes that this worker has written since it last pruned.
    unpruned: Cell<usize>,
    /// The entries whose token counts are yet to be saved.
    answered: Rc<RefCell<Vec<(String, LedgerEntry)>>>,
}

impl StoredLedger {
    fn today(&self) -> u32 {
        self.tally.borrow().as_ref().filter(|(day, _)| *day == chrome::today()).map_or(0, |(_, count)| *count)
    }
}

/// Prunes the ledger, unless that was done today and it is not `is_due` anyway.
pub async fn prune(is_due: bool) -> Result<(), library::StoreError> {
    let today = chrome::today();
    if is_due || database::state(PRUNED_KEY).await.map_err(store_error)?.as_ref() != Some(&today) {
        library().await?.prune_ledger(chrome::now()).await?;
        database::change_state(&[(PRUNED_KEY, Some(&today))]).await.map_err(store_error)?;
    }
    Ok(())
}

async fn save(id: &str, entry: LedgerEntry) -> Result<(), library::StoreError> {
    match programs::is_for(&entry) {
        true => programs::save(id, entry).await,
        false => library().await?.save_ledger_entry(id, &entry).await,
    }
}

impl Ledger for StoredLedger {
    type Receipt = (String, LedgerEntry);

    async fn write(&self, entry: LedgerEntry) -> Result<Self::Receipt, String> {
        // Counted before the first await, so that two runs cannot both take the last call.
        let tally = (chrome::today(), self.today() + 1);
        self.tally.replace(Some(tally.clone()));
        let bytes = entry.text.len() + entry.images.iter().map(String::len).sum::<usize>();
        if self.unpruned.replace(self.unpruned.get() + bytes) > PRUNE_AFTER_BYTES {
            self.unpruned.set(0);
            spawn_local(async { log(prune(true).await) });
        }
        if let Some(run) = &entry.run {
            *self.by_run.borrow_mut().entry(run.clone()).or_default() += 1;
        }
        let id = chrome::random_id();
        let saved = save(&id, entry.clone());
        let tally = json!(tally).to_string();
        let change = [(DAILY_CALLS_KEY, Some(tally.as_str()))];
        let (saved, counted) = futures::join!(saved, database::change_state(&change));
        log(counted);
        saved.map_err(|error| error.to_string())?;
        Ok((id, entry))
    }

    async fn complete(&self, (id, entry): Self::Receipt, usage: Usage) {
        let entry = LedgerEntry { usage: Some(usage), ..entry };
        if programs::is_for(&entry) {
            return spawn_local(async move { log(programs::save(&id, entry).await) });
        }
        let (answered, is_step) = (Rc::clone(&self.answered), entry.purpose == Purpose::Navigate);
        answered.borrow_mut().push((id, entry));
        spawn_local(async move {
            if is_step {
                chrome::sleep(USAGE_DELAY_MS).await;
            }
            let answered = answered.take();
            let entries: Vec<_> = answered.iter().map(|(id, entry)| (id.as_str(), entry)).collect();
            if !entries.is_empty() {
                log(async { library().await?.save_ledger_entries(&entries).await }.await);
            }
        });
    }

    async fn calls(&self, run: Option<&RunId>) -> Calls {
        if self.tally.borrow().is_none() {
            let stored =
                database::state(DAILY_CALLS_KEY).await.ok().flatten().and_then(|text| serde_json::from_str(&text).ok());
            self.tally.borrow_mut().get_or_insert(stored.unwrap_or_default());
        }
        if let Some(run) = run.filter(|run| !self.by_run.borrow().contains_key(run)) {
            let entries = async { library().await?.ledger(run).await }.await.map_or(0, |entries| entries.len());
            self.by_run.borrow_mut().entry(run.clone()).or_insert(entries as u32);
        }
        Calls { in_run: run.and_then(|run| self.by_run.borrow().get(run).copied()).unwrap_or(0), today: self.today() }
    }
}
