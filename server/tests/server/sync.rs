//! Sync over HTTP, with libraries in memory as the devices. The library's own tests cover the rules.

use crate::support::{ADA, Client, Data, NO_LIMITS, column};
use futures::executor::block_on;
use library::{Hub, Library, MemoryStore, Store, StoreError, keeps_nothing};
use protocol::{
    ConversationId, RunId, SYNC_PULL_PATH, SYNC_PUSH_PATH, SyncPage, SyncProgress, SyncPush, SyncPushed, UserMessage,
};
use serde_json::json;
use shannon_server::state::now;

pub struct Device {
    library: Library<MemoryStore>,
    progress: SyncProgress,
}

impl Hub for Client {
    type Error = StoreError;

    async fn push(&self, push: SyncPush) -> Result<SyncPushed, StoreError> {
        Ok(serde_json::from_value(self.post(SYNC_PUSH_PATH, json!(push)).ok()).unwrap())
    }

    async fn pull(&self, after: u64, receipt: &str) -> Result<SyncPage, StoreError> {
        Ok(serde_json::from_value(self.get(&format!("{SYNC_PULL_PATH}?after={after}&receipt={receipt}")).ok()).unwrap())
    }
}

impl Device {
    pub fn new(name: &str) -> Self {
        let library = block_on(Library::open(MemoryStore::default(), name.to_owned())).unwrap();
        Self { library, progress: SyncProgress::default() }
    }

    pub fn sync(&mut self, server: &Client) {
        let has_ended = (0..50).any(|_| {
            let step = block_on(self.library.sync_step(server, &mut self.progress, &keeps_nothing, now())).unwrap();
            assert_eq!(step.merged.refused, []);
            !step.more
        });
        assert!(has_ended);
    }

    /// The message's text is its id.
    pub fn say(&self, conversation: &str, text: &str) {
        let conversation = ConversationId(conversation.to_owned());
        let at = block_on(self.library.next_entry_time(&conversation, now())).unwrap();
        let message =
            UserMessage { id: RunId(text.into()), conversation, at, text: text.into(), ..UserMessage::default() };
        block_on(self.library.save_message(&message.into(), at)).unwrap();
    }

    pub fn has(&self, id: &str) -> bool {
        block_on(self.library.entry(&RunId(id.to_owned()))).unwrap().is_some()
    }
}

#[test]
fn two_devices_and_the_api_converge_after_offline_edits() {
    let data = Data::with(&[ADA]);
    let server = data.serve(NO_LIMITS);
    let (ada, mut laptop, mut desktop) = (server.user(ADA), Device::new("laptop"), Device::new("desktop"));
    let (shared, doomed) = (ada.begin("Shared"), ada.begin("Doomed"));
    let old = ada.say(&doomed, "old");
    let temporary = ada.post("/ext/conversations", json!({"is_temporary": true})).text("conversation_id");
    let fleeting = ada.say(&temporary, "fleeting");
    laptop.sync(&ada);
    desktop.sync(&ada);

    for number in 0..450 {
        laptop.say(&shared, &format!("laptop{number}"));
    }
    desktop.say(&shared, "desktop");
    desktop.say(&doomed, "unseen");
    let from_api = ada.say(&shared, "api");
    ada.delete(&format!("/ext/conversations/{doomed}")).ok();
    laptop.sync(&ada);
    desktop.sync(&ada);
    laptop.sync(&ada);

    assert_eq!(ada.contents(&shared).len(), 452);
    assert_eq!(ada.contents(&format!("{doomed}+")), ["unseen"]);
    assert_eq!(column(&ada.get("/ext/search?query=laptop449").ok()["hits"], "id"), ["laptop449"]);
    let records = [&laptop, &desktop].map(|device| block_on(device.library.store().scan("", usize::MAX)).unwrap());
    assert!(records[0] == records[1]);
    assert!(laptop.has("desktop") && laptop.has(&from_api) && !laptop.has(&old) && !laptop.has(&fleeting));

    ada.post(SYNC_PUSH_PATH, json!({"records": vec![json!({}); 601]})).assert_refused(400, "at most 600");
    let reply = ada.post(SYNC_PUSH_PATH, json!({"records": [{"id": "odd"}]})).ok();
    assert_eq!(reply["refused"], json!([{"id": "odd", "reason": "This is not a record: missing field `kind`."}]));
}
