//! A library that a test edits and syncs.

use futures::executor::block_on;
use protocol::{
    ConversationId, Labelled, LibraryEvent, Message, Millis, Place, RunId, Sources, SyncPage, SyncProgress, SyncPush,
    SyncPushed, UNDO_MS, UserMessage, Workspace, WorkspaceId,
};
use serde_json::{Value, json};
use shannon_library::{Entry, Error, Hub, Library, MemoryStore, Offer, Record, Store, StoreError, keeps_nothing};
use std::cell::{Cell, RefCell};

pub const NOW: Millis = 1_767_225_600_000;
pub const GENERAL: &str = "general-assistant";
pub const PASSWORD: &str = "hunter2";
pub const PIN: &str = "4a7";
pub const BANK: &str = "https://bank.test";

pub struct Replica {
    pub library: Library<MemoryStore>,
    pub progress: RefCell<SyncProgress>,
    /// A site rule keeps the bank on the device.
    pub keeps_bank: Cell<bool>,
    /// As a server: its name, and all that it was ever sent.
    epoch: String,
    pub received: RefCell<Vec<Value>>,
}

impl Hub for Replica {
    type Error = StoreError;

    async fn push(&self, push: SyncPush) -> Result<SyncPushed, StoreError> {
        self.received.borrow_mut().extend(push.records.iter().cloned());
        let refused = self.library.merge(push.records, NOW).await?.refused;
        Ok(SyncPushed { epoch: self.epoch.clone(), receipt: String::new(), refused })
    }

    async fn pull(&self, after: u64, _: &str) -> Result<SyncPage, StoreError> {
        let Offer { records, cursor, more, .. } = self.library.offer(after, &keeps_nothing).await?;
        Ok(SyncPage { epoch: self.epoch.clone(), receipt: String::new(), records, cursor, more })
    }

    fn secret_finder(&self) -> impl Fn(&str) -> bool + Sync {
        |text: &str| text.contains(PASSWORD) || text.contains(PIN)
    }
}

impl Replica {
    pub fn new(name: &str) -> Self {
        Self {
            library: block_on(Library::open(MemoryStore::default(), name.to_owned())).unwrap(),
            progress: RefCell::default(),
            keeps_bank: Cell::new(true),
            epoch: name.to_owned(),
            received: RefCell::default(),
        }
    }

    /// Gives whether there is more to do.
    pub fn step(&self, server: &Replica) -> bool {
        let keeps_bank = self.keeps_bank.get();
        let is_kept = move |origin: &str| keeps_bank && origin == BANK;
        let mut progress = self.progress.borrow_mut();
        let step = block_on(self.library.sync_step(server, &mut progress, &is_kept, NOW)).unwrap();
        assert_eq!(step.merged.refused, []);
        step.more
    }

    pub fn sync(&self, server: &Replica) {
        assert!((0..100).any(|_| !self.step(server)), "sync does not come to rest");
    }

    /// Gives a command in its wire form. A record that it makes gets the id `new_id`.
    pub fn try_to(&self, new_id: &str, command: Value) -> Result<Vec<LibraryEvent>, Error> {
        let (command, mut events) = (serde_json::from_value(command).unwrap(), Vec::new());
        block_on(self.library.handle_command(command, NOW, new_id, &mut |event: LibraryEvent| events.push(event)))?;
        Ok(events)
    }

    pub fn handle_command(&self, command: Value) -> Vec<LibraryEvent> {
        self.try_to("new", command).unwrap()
    }

    /// Makes a workspace, or moves it.
    pub fn put_workspace(&self, id: &str, parent: Option<&str>) -> Result<Vec<LibraryEvent>, Error> {
        let held = if id == GENERAL || self.record(id).is_some() { id } else { "" };
        self.try_to(id, json!({"op": "save_workspace", "workspace": {"id": held, "name": id, "parent": parent}}))
    }

    /// As the panel shows it.
    pub fn workspace(&self, id: &str) -> Option<Workspace> {
        block_on(self.library.overview()).unwrap().workspaces.into_iter().find(|it| it.id.0 == id)
    }

    /// Sends the whole workspace back with one field changed, as the panel does.
    pub fn edit_workspace(&self, id: &str, field: &str, value: Value) -> Result<Vec<LibraryEvent>, Error> {
        let mut workspace = json!(self.workspace(id).unwrap());
        workspace[field] = value;
        self.try_to(id, json!({"op": "save_workspace", "workspace": workspace}))
    }

    pub fn begin(&self, id: &str, workspace: &str, temporary: bool) {
        let place = Place { workspace: WorkspaceId(workspace.to_owned()), temporary };
        block_on(self.library.begin(&conversation(id), id, &place, NOW)).unwrap();
    }

    /// The message's text is its id.
    pub fn say(&self, conversation: &str, id: &str) {
        self.save(&message(conversation, id));
    }

    pub fn save(&self, message: &(impl Clone + Into<Message>)) {
        block_on(self.library.save_message(&message.clone().into(), NOW)).unwrap();
    }

    pub fn name_from_bank(&self, id: &str, title: &str) {
        block_on(self.library.name(&conversation(id), Labelled::new(title.to_owned(), Sources::of(BANK)))).unwrap();
    }

    pub fn delete(&self, id: &str) {
        block_on(self.library.delete_conversation(&conversation(id))).unwrap();
    }

    /// Once the time to undo is over.
    pub fn sweep(&self) {
        block_on(self.library.sweep(NOW + UNDO_MS, &[])).unwrap();
    }

    pub fn export(&self) -> String {
        let Some(LibraryEvent::FilePart { text, .. }) = self.handle_command(json!({"op": "export"})).pop() else {
            panic!()
        };
        text
    }

    pub fn import(&self, file: &str) {
        crate::importing::import(&self.library, file.as_bytes(), usize::MAX, NOW).unwrap();
    }

    pub fn record(&self, id: &str) -> Option<Record> {
        block_on(self.library.store().get(&[id])).unwrap().remove(0)
    }

    pub fn records(&self) -> Vec<Record> {
        block_on(self.library.store().scan("", usize::MAX)).unwrap()
    }

    /// The ids of the listed conversations, in order.
    pub fn conversations(&self) -> Vec<String> {
        let mut ids: Vec<_> = block_on(self.library.conversations()).unwrap().into_iter().map(|it| it.id.0).collect();
        ids.sort();
        ids
    }

    pub fn messages(&self, id: &str) -> Vec<String> {
        let (entries, _) = block_on(self.library.entries(&conversation(id), None, usize::MAX)).unwrap();
        assert!(entries.iter().all(|entry| entry.conversation().0 == id));
        entries.iter().map(Entry::id).map(|id| id.0.clone()).collect()
    }

    /// A line for each listed conversation: its workspace, its title and its messages.
    pub fn shown(&self) -> Vec<String> {
        let line = |id: String| {
            let info = block_on(self.library.info(&conversation(&id))).unwrap().unwrap();
            assert_eq!(self.record(&id).unwrap().parent, info.place.workspace.0, "its workspace's list lacks it");
            format!("{}/{}: {}", info.place.workspace, info.title, self.messages(&id).join(" "))
        };
        self.conversations().into_iter().map(line).collect()
    }

    /// All that would leave with the rule on the bank, by id.
    pub fn shared(&self) -> Vec<Value> {
        let (mut records, mut offer) = (Vec::new(), Offer { more: true, ..Offer::default() });
        while offer.more {
            offer = block_on(self.library.offer(offer.cursor, &|origin: &str| origin == BANK)).unwrap();
            records.append(&mut offer.records);
        }
        records.sort_by_key(|record| record["id"].to_string());
        records.dedup();
        records
    }
}

/// A server and two devices.
pub fn three() -> [Replica; 3] {
    ["server", "laptop", "desktop"].map(Replica::new)
}

/// What a device makes of another's changes has to go round once more.
pub fn settle(server: &Replica, devices: &[&Replica]) {
    for _ in 0..4 {
        for device in devices {
            device.sync(server);
        }
    }
}

pub fn conversation(id: &str) -> ConversationId {
    ConversationId(id.to_owned())
}

pub fn message(parent: &str, id: &str) -> UserMessage {
    let (conversation, text) = (conversation(parent), id.to_owned());
    UserMessage { id: RunId(id.to_owned()), conversation, at: NOW, text, ..UserMessage::default() }
}
