//! Short ways to make entries and give commands.

use crate::disk::Disk;
use futures::executor::block_on;
use protocol::{
    AssistantMessage, Capture, CaptureId, CaptureSummary, ConversationId, ConversationSummary, Domain, ErrorCode, Hit,
    LedgerEntry, LibraryCommand, LibraryEvent, LibraryOverview, Message, Millis, Place, Purpose, RunId, RunState,
    RunView, Sources, UserMessage, Workspace, WorkspaceId,
};
use serde_json::{Value, json};
use shannon_library::{Entry, Error, Library};

pub const NOW: Millis = 1_767_225_600_000;

/// A library as a view uses it.
pub struct User<'a> {
    pub disk: &'a Disk,
    pub library: Library<&'a Disk>,
    pub now: Millis,
}

impl<'a> User<'a> {
    pub fn of(disk: &'a Disk) -> Self {
        Self { disk, library: disk.open("laptop"), now: NOW }
    }

    /// Gives a command in its wire form. A record that it makes gets the id `new_id`.
    pub fn try_to(&self, new_id: &str, command: Value) -> Result<Vec<LibraryEvent>, Error> {
        let command: LibraryCommand = serde_json::from_value(command).unwrap();
        let mut events = Vec::new();
        block_on(
            self.library.handle_command(command, self.now, new_id, &mut |event: LibraryEvent| events.push(event)),
        )?;
        Ok(events)
    }

    #[track_caller]
    pub fn make(&self, new_id: &str, command: Value) -> Vec<LibraryEvent> {
        self.try_to(new_id, command).unwrap()
    }

    #[track_caller]
    pub fn handle_command(&self, command: Value) -> Vec<LibraryEvent> {
        self.make("new", command)
    }

    /// The reply in its wire form.
    #[track_caller]
    pub fn ask(&self, command: Value) -> Value {
        json!(self.handle_command(command)[0])
    }

    /// Why a command was refused. It must have changed nothing.
    #[track_caller]
    pub fn refusal(&self, command: Value) -> ErrorCode {
        let before = self.disk.everything();
        let outcome = self.try_to("new", command);
        assert_eq!(self.disk.everything(), before);
        let Err(Error::Refused(kind, _)) = outcome else { panic!("not refused: {outcome:?}") };
        kind
    }

    pub fn overview(&self) -> LibraryOverview {
        block_on(self.library.overview()).unwrap()
    }

    #[track_caller]
    pub fn workspace(&self, id: &str) -> Workspace {
        self.overview().workspaces.into_iter().find(|workspace| workspace.id.0 == id).expect("the workspace is shown")
    }

    /// Makes a workspace that is named after its id.
    #[track_caller]
    pub fn add_workspace(&self, id: &str, parent: Option<&str>) {
        self.make(id, json!({"op": "save_workspace", "workspace": {"name": id, "parent": parent}}));
    }

    /// Makes a conversation with one question, whose id is the conversation's with a `?`.
    pub fn chat(&self, id: &str, place: &Place, text: &str) {
        block_on(self.library.begin(&conversation(id), text, place, self.now)).unwrap();
        self.say(&question(id, &format!("{id}?"), self.now, text));
    }

    pub fn say(&self, message: &(impl Clone + Into<Message>)) {
        block_on(self.library.save_message(&message.clone().into(), self.now)).unwrap();
    }

    pub fn keep(&self, parent: &str, capture: &Capture) {
        block_on(self.library.save_capture(&conversation(parent), capture)).unwrap();
    }

    pub fn sweep(&self, keep: &[ConversationId]) -> Vec<String> {
        let mut gone: Vec<_> =
            block_on(self.library.sweep(self.now, keep)).unwrap().into_iter().map(|id| id.0).collect();
        gone.sort();
        gone
    }

    /// The ids on every page of a list.
    pub fn browse(&self, workspace: Option<&str>) -> Vec<String> {
        let list = self.every_page(json!({"op": "browse", "workspace": workspace}), "list");
        list.iter().map(|summary| summary["id"].as_str().unwrap().to_owned()).collect()
    }

    /// The hits on every page of a search.
    pub fn hits(&self, query: &str) -> Vec<Hit> {
        serde_json::from_value(Value::Array(self.every_page(json!({"op": "search", "query": query}), "hits"))).unwrap()
    }

    pub fn search(&self, query: &str) -> Vec<String> {
        self.hits(query).into_iter().map(|hit| hit.id).collect()
    }

    /// The name and the text of the file that a command gives.
    pub fn file(&self, command: Value) -> (String, String) {
        let parts = self.handle_command(command);
        let mut file = (String::new(), String::new());
        for (index, part) in parts.iter().enumerate() {
            let LibraryEvent::FilePart { name, text, first, last, .. } = part else { panic!("{part:?}") };
            assert_eq!((*first, *last), (index == 0, index + 1 == parts.len()));
            file.0.clone_from(name);
            file.1.push_str(text);
        }
        file
    }

    pub fn export(&self) -> String {
        self.file(json!({"op": "export"})).1
    }

    /// How many records were added, updated and unchanged.
    #[track_caller]
    pub fn import(&self, file: impl AsRef<[u8]>) -> [u32; 3] {
        let event = crate::importing::import(&self.library, file.as_ref(), usize::MAX, self.now).unwrap();
        let LibraryEvent::Imported { added, updated, unchanged } = event else { panic!("{event:?}") };
        [added, updated, unchanged]
    }

    fn every_page(&self, mut command: Value, field: &str) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let reply = self.ask(command.clone());
            let page = reply[field].as_array().unwrap();
            assert!(!page.is_empty() || all.is_empty(), "the page before promised more");
            all.extend_from_slice(page);
            if reply["more"].is_null() {
                return all;
            }
            command["before"] = reply["more"].clone();
        }
    }
}

pub fn conversation(id: &str) -> ConversationId {
    ConversationId(id.to_owned())
}

pub fn run_id(id: &str) -> RunId {
    RunId(id.to_owned())
}

pub fn run(parent: &str, id: &str, started_at: u64) -> RunView {
    RunView {
        id: run_id(id),
        conversation: conversation(parent),
        started_at,
        task: format!("private task {id}"),
        answer: "private answer".to_owned(),
        sources: Sources::of("https://private.example"),
        ..RunView::default()
    }
}

pub fn sent(run: &str, at: u64) -> LedgerEntry {
    LedgerEntry {
        extent: None,
        run: Some(run_id(run)),
        at,
        recipient: "cloud.example".to_owned(),
        purpose: Purpose::Plan,
        reason: None,
        sources: Sources::of("https://private.example"),
        text: "private page".to_owned(),
        images: Vec::new(),
        usage: None,
    }
}

pub fn summary(id: &str, title: &str, updated_at: u64, state: RunState) -> ConversationSummary {
    ConversationSummary { id: conversation(id), title: title.to_owned(), updated_at, state, workspace: general() }
}

pub fn general() -> WorkspaceId {
    Domain::Assistant.general()
}

pub fn kept_in(workspace: &str) -> Place {
    Place { workspace: WorkspaceId(workspace.to_owned()), temporary: false }
}

pub fn temporary() -> Place {
    Place { temporary: true, ..Place::default() }
}

pub fn question(parent: &str, id: &str, at: Millis, text: &str) -> UserMessage {
    UserMessage {
        id: run_id(id),
        conversation: conversation(parent),
        at,
        text: text.to_owned(),
        ..UserMessage::default()
    }
}

pub fn answer(parent: &str, id: &str, at: Millis, text: &str) -> AssistantMessage {
    AssistantMessage {
        id: run_id(id),
        conversation: conversation(parent),
        at,
        text: text.to_owned(),
        ..AssistantMessage::default()
    }
}

pub fn capture(id: &str, text: &str) -> Capture {
    let summary = CaptureSummary {
        id: CaptureId(id.to_owned()),
        title: "A page".to_owned(),
        url: "https://private.example/page".to_owned(),
        at: 5,
        ..CaptureSummary::default()
    };
    Capture { summary, text: text.to_owned(), image: None, sources: Sources::of("https://private.example") }
}

pub fn entries(library: &Library<&Disk>, parent: &str) -> Vec<Entry> {
    block_on(library.entries(&conversation(parent), None, usize::MAX)).unwrap().0
}

pub fn runs(library: &Library<&Disk>, parent: &str) -> Vec<RunView> {
    let run = |entry: Entry| if let Entry::Run(run) = entry { Some(run) } else { None };
    entries(library, parent).into_iter().filter_map(run).collect()
}
