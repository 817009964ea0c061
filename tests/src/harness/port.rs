//! Speaking to the worker over a port of the test's own, for what the panel does not show.

use super::Harness;
use crate::{eventually, must};
use protocol::{PANEL_PORT, RunView};
use serde_json::{Value, json};
use std::collections::BTreeMap;

impl Harness {
    /// Sends a command, and gives the first event of the type `answer` with the milliseconds that it took as `ms`.
    #[track_caller]
    pub fn command(&self, command: Value, answer: Option<&str>) -> Value {
        let script = format!(
            "new Promise((resolve, reject) => {{
                const port = chrome.runtime.connect({{name: '{PANEL_PORT}'}});
                const [wanted, start] = [{}, performance.now()];
                const answer = wanted ?? 'accepted';
                port.onDisconnect.addListener(() => reject(new Error('the worker hung up')));
                port.onMessage.addListener(event => {{
                    if (event.type === answer) resolve({{...event, ms: performance.now() - start}});
                    else if (event.type === 'refused') reject(new Error(JSON.stringify(event)));
                    else return;
                    port.disconnect();
                }});
                port.postMessage({{...{command}, commandId: 1}});
            }})",
            json!(answer)
        );
        must(self.panel.session.eval(&script))
    }

    /// The page last visited, as the navigator would see it with this goal and this many tokens.
    #[track_caller]
    pub fn view(&self, goal: &str, budget: u32) -> String {
        let look = json!({"type": "look", "tab": self.tab_id(), "goal": goal, "budget": budget});
        must(serde_json::from_value(self.command(look, Some("view"))["text"].take()))
    }

    /// Changes settings as the panel does, so that they hold from the panel's next command on.
    #[track_caller]
    pub fn change_settings(&self, fields: Value) {
        self.command(json!({"type": "change_settings", "fields": fields}), None);
    }

    /// Makes the worker probe Nano again, after its availability was changed.
    #[track_caller]
    pub fn refresh_status(&self) {
        self.command(json!({"type": "refresh_status"}), None);
    }

    /// Everything in one of the extension's IndexedDB stores, `records` or `state`.
    #[track_caller]
    pub fn stored(&self, store: &str) -> Vec<Value> {
        must(serde_json::from_value(self.in_extension(&format!(
            "new Promise(resolve => indexedDB.open('shannon').onsuccess = opened => {{
                const all = opened.target.result.transaction('{store}').objectStore('{store}').getAll();
                all.onsuccess = () => resolve(all.result);
            }})"
        ))))
    }

    /// The working state by its keys, with each job's patches applied.
    #[track_caller]
    pub fn working_state(&self) -> BTreeMap<String, Value> {
        let script = "new Promise(resolve => indexedDB.open('shannon').onsuccess = opened => {
            const store = opened.target.result.transaction('state').objectStore('state');
            const [keys, texts] = [store.getAllKeys(), store.getAll()];
            texts.onsuccess = () => resolve(Object.fromEntries(keys.result.map((key, at) => [key, texts.result[at]])));
        })";
        let texts: BTreeMap<String, String> = must(serde_json::from_value(self.in_extension(script)));
        let patched = |(key, text): (&String, &String)| {
            let mut value = serde_json::from_str(text).unwrap_or_else(|_| json!(text));
            for (_, patch) in texts.iter().filter(|(other, _)| other.starts_with(&format!("patch:{key}\n"))) {
                must(json_patch::patch(&mut value, &must(serde_json::from_str::<json_patch::Patch>(patch))));
            }
            (key.clone(), value)
        };
        texts.iter().filter(|(key, _)| !key.starts_with("patch:")).map(patched).collect()
    }

    /// The run that the panel shows last, as the library has it once it has stopped working.
    #[track_caller]
    pub fn last_run(&self) -> RunView {
        let (state, mut last) = (must(self.panel.state()), None);
        eventually("the run to be saved", || {
            let entries = self.stored("records").into_iter().filter(|record| record["kind"] == "entry");
            let runs = entries.filter_map(|mut record| serde_json::from_value::<RunView>(record["body"].take()).ok());
            last = runs.max_by_key(|run| run.started_at).filter(|run| run.state == state);
            last.is_some()
        });
        last.expect("it was waited for")
    }

    #[track_caller]
    pub fn new_conversation(&self) {
        must(self.panel.press("new"));
        must(self.panel.session.wait_for("!document.querySelector('article.run')"));
    }
}
