//! One process on a [`Machine`], with a scripted model.

use crate::machine::Machine;
use assistant::Models;
use futures::executor::LocalSpawner;
use futures::future::LocalBoxFuture;
use futures::task::LocalSpawnExt;
use hybrid_client::{Abilities, Answer, Call, InvokeError, Progress, Route};
use library::{Library, StoreError};
use protocol::{
    Attachment, CommandError, FileError, FileText, Labelled, Method, Millis, ModelErrorKind, Provider, Purpose,
    RouteError, Settings, Sources,
};
use serde_json::{Value, json};
use shannon_app::{Browser, FileContent, Notice, Platform};
use std::rc::Rc;
use std::sync::Arc;

pub struct Process {
    pub machine: Machine,
    pub library: Arc<Library<Machine>>,
    pub spawner: LocalSpawner,
    pub has_browser: bool,
}

impl Platform for Process {
    type Store = Machine;
    type Models = Machine;

    async fn library(&self) -> Result<Arc<Library<Machine>>, StoreError> {
        Ok(Arc::clone(&self.library))
    }

    fn models(&self) -> &Machine {
        &self.machine
    }

    fn browser(&self) -> Option<&dyn Browser> {
        self.has_browser.then_some(&self.machine)
    }

    fn settings(&self) -> Rc<Settings> {
        let fields = json!({"approvals": "never", "maxSteps": 100, "councilMembers": ["gemini-a", "gemini-b"]});
        Rc::new(Settings::read(&fields).0)
    }

    async fn reload_settings(&self) -> Result<(), CommandError> {
        Ok(())
    }

    fn now(&self) -> Millis {
        let mut state = self.machine.state();
        state.now += 1;
        state.now
    }

    fn random_id(&self) -> String {
        let mut state = self.machine.state();
        state.ids += 1;
        format!("{:08x}", state.ids)
    }

    /// Only the briefest waits ever end.
    async fn sleep(&self, ms: u32) {
        if ms > 1_000 {
            std::future::pending().await
        }
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        // A task that is dropped with its process may still try to start another.
        let _ = self.spawner.spawn_local(work);
    }

    async fn read_file(&self, _: &Attachment, bytes: &[u8]) -> Result<FileContent, FileError> {
        let text = self.decode_text(bytes).await.ok_or(FileError::UnknownKind)?;
        Ok(FileContent::Text(FileText { method: Method::TextFile, text, unread_pages: Vec::new() }))
    }

    async fn decode_text(&self, bytes: &[u8]) -> Option<String> {
        String::from_utf8(bytes.to_vec()).ok()
    }

    fn message(&self, key: &str, _: &[&str]) -> String {
        key.to_owned()
    }

    fn notify(&self, _: Notice) {}

    fn warn(&self, message: &str) {
        assert!(self.machine.state().is_full, "{message}");
    }
}

impl Models for Machine {
    async fn invoke(&self, call: &Call, progress: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        let draft = call.cloud_draft.as_ref().or(call.drafts.first()).unwrap();
        let prompt = &draft.messages.last().unwrap().value.text;
        let question = prompt.lines().last().unwrap_or_default().trim_start_matches("Question: ");
        self.effect(async { self.state().asked.extend((call.purpose == Purpose::Chat).then(|| question.to_owned())) })
            .await;
        progress(Progress::Attempt(Provider::Cloud));
        let hangs_on = self.state().hangs_on;
        let fails_on = self.state().fails_on;
        if hangs_on.is_some_and(|text| prompt.contains(text)) {
            progress(Progress::Chunk("Well"));
            std::future::pending::<()>().await;
        }
        if fails_on.is_some_and(|text| prompt.contains(text)) {
            return Err(InvokeError::Failed(vec![RouteError {
                provider: Provider::Cloud,
                failure: ModelErrorKind::Server.into(),
            }]));
        }
        let text = match call.purpose {
            Purpose::Plan => json!({"plan": ["Do it"], "done": false, "answer": ""}).to_string(),
            Purpose::Confirm => json!({"plan": [], "done": true, "answer": "Sent."}).to_string(),
            Purpose::Navigate => json!({"why": "It is next.", "actions": [next_action(prompt)]}).to_string(),
            Purpose::Review => "RANKING: A".to_owned(),
            Purpose::Verdict => "The verdict.".to_owned(),
            Purpose::Chat if prompt.contains("The gate opens at nine.") => "At nine.".to_owned(),
            Purpose::Chat => format!("On {question}"),
            _ => "A title".to_owned(),
        };
        let (content, usage) = (Labelled::new(text, call.sources()), Default::default());
        Ok(Answer { content, provider: Provider::Cloud, usage, ms: 1, model_version: None, draft: None, moved: None })
    }

    fn abilities(&self, _: &Sources) -> Abilities {
        Abilities { cloud: true, ..Abilities::default() }
    }

    async fn providers(&self, _: &Route, _: &Sources) -> Vec<Provider> {
        vec![Provider::Cloud]
    }
}

/// For a task `Send A B …`. It goes by the page alone, so a restored run gets the same reply.
fn next_action(prompt: &str) -> Value {
    let names = prompt.lines().find_map(|line| line.strip_prefix("Task: Send ")).unwrap();
    let last = prompt.lines().rev().find_map(|line| line.split_once("Last sent: ")).map(|(_, name)| name.trim());
    let sent = names.split(' ').position(|name| Some(name) == last).map_or(0, |at| at + 1);
    let control = |name: &str| prompt.lines().rfind(|line| line.contains('[') && line.contains(name)).expect(prompt);
    let reference = |name: &str| control(name).split(['[', ']']).nth(1).unwrap().parse::<u32>().unwrap();
    match names.split(' ').nth(sent) {
        None => json!({"do": "done", "answer": "Sent.", "success": true}),
        Some(name) if control("\"Name\"").contains(&format!("value=\"{name}\"")) => {
            json!({"do": "click", "ref": reference("\"Go\"")})
        }
        Some(name) => json!({"do": "type", "ref": reference("\"Name\""), "text": name}),
    }
}
