//! What the panel knows of the library, and what its screen shows, folded from the worker's events.
//!
//! The screen keeps nothing in signals of its own, so a half-written form or an undo outlasts it.

use crate::dom;
use crate::shell::Screen;
use crate::state::State;
use crate::store::Store;
use crate::words::t;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use protocol::{
    Agent, Command, ConversationInfo, ConversationSummary, Domain, Hit, LibraryCommand, LibraryEvent, LibraryOverview,
    Mark, Memory, Mention, SavedPrompt, Settings, Workspace, WorkspaceId,
};
use std::cell::RefCell;
use std::ops::Deref;
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};

pub const FIRST_FIELD: &str = ".editor :is(input, textarea)";
const UNDO_BUTTON: &str = "[data-do=undo]";
const CHOSEN_ROW: &str = "[role=treeitem][aria-selected=true]";
/// A download reads its blob some time after the click, longer when Chrome asks where to save it.
const BLOB_LIFETIME: Duration = Duration::from_secs(600);

/// The library's state, with the few outside fields that its rows show.
#[derive(Clone, Copy)]
pub struct Library {
    store: Store<LibraryState>,
    /// The open conversation's place, title and pinned memories.
    pub info: Memo<ConversationInfo>,
    pub default_prompt: Memo<String>,
}

impl Library {
    pub fn new(chat: Store<State>, settings: Store<Settings>) -> Self {
        let default_prompt = settings.select(|settings| settings.default_prompt.clone());
        Self { store: Store::new(chat.shell), info: chat.select(|chat| chat.info.clone()), default_prompt }
    }

    pub fn agents(self) -> Memo<Vec<Agent>> {
        self.select(|state| state.overview.agents.clone())
    }

    pub fn prompts(self) -> Memo<Vec<SavedPrompt>> {
        self.select(|state| state.overview.prompts.clone())
    }
}

impl Deref for Library {
    type Target = Store<LibraryState>;

    fn deref(&self) -> &Self::Target {
        &self.store
    }
}

#[derive(Debug, Default)]
pub struct LibraryState {
    pub overview: LibraryOverview,
    /// The letters after an `@`, and what they could mean.
    pub suggestions: (String, Vec<Mention>),
    pub section: Section,
    pub query: String,
    pub hits: Paged<Hit>,
    /// The workspace whose conversations are listed.
    pub chosen: WorkspaceId,
    /// The tree's row that the keys act on.
    pub cursor: WorkspaceId,
    pub conversations: Paged<ConversationSummary>,
    pub memory_query: String,
    /// The listed memories and their total. `None` until the worker has answered.
    pub memories: Option<(Vec<Memory>, u32)>,
    /// The id of a workspace to choose, or of a memory to edit, as soon as the worker has sent it.
    pub awaited: Option<String>,
    pub form: Option<Form>,
    pub menu: Option<Menu>,
    /// The id of the row that asks whether it is to be deleted.
    pub confirming: Option<String>,
    pub dragged: Option<String>,
    /// A selector for the control that opened the form, menu or question, which gets the focus back.
    pub opener: String,
    /// The newest first.
    pub deletions: Vec<Deletion>,
    pub transfer: Transfer,
    /// Numbers deletions and imports, so that a late timer or file read can tell if it is stale.
    pub serial: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Chats,
    Memories,
    Prompts,
    Transfer,
}

/// Anything that has a row and a form.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Workspace(Workspace),
    Conversation(ConversationSummary),
    Memory(Memory),
    Prompt(SavedPrompt),
    Agent(Agent),
}

/// An item being edited. Each has at most a name, a text and one choice.
#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    /// As it was when the form opened. Its id is empty if it is new.
    pub item: Item,
    pub name: String,
    pub text: String,
    pub pick: String,
    /// The command that the worker has yet to answer.
    pub sent: Option<LibraryCommand>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Menu {
    /// The id of its item.
    pub id: String,
    /// Whether it lists the places to move to.
    pub is_moving: bool,
    /// In pixels from the top of the panel.
    pub top: i32,
}

/// A workspace that was asked to be deleted.
#[derive(Debug, Clone, PartialEq)]
pub struct Deletion {
    pub id: WorkspaceId,
    pub name: String,
    pub serial: u32,
}

#[derive(Debug, Default, PartialEq)]
pub enum Transfer {
    #[default]
    Idle,
    Exporting,
    /// With the file's name.
    Exported(String),
    /// With the import's serial number.
    Importing(u32),
    /// How many records were added, updated and unchanged.
    Imported([u32; 3]),
}

/// A list that comes in pages. When it is asked for again it keeps its rows until as many new ones have come, so that
/// a change does not throw the user back to the first page.
#[derive(Debug)]
pub struct Paged<T> {
    /// `None` until the worker has answered.
    pub rows: Option<Vec<T>>,
    /// Where the list goes on.
    pub more: Option<Mark>,
    gathered: Vec<T>,
    goal: usize,
}

/// What an event asks of the panel.
#[derive(Debug, PartialEq)]
enum Reaction {
    Ask(LibraryCommand),
    Focus(&'static str),
    /// A prompt's old and new name.
    Renamed(String, String),
}

pub fn receive(library: Library, event: LibraryEvent) {
    match &event {
        LibraryEvent::NextPart => return crate::views::library::send_next_part(library),
        LibraryEvent::Overview(overview) => crate::views::library::restore_undos(library, overview),
        _ => {}
    }
    if let LibraryEvent::FilePart { name, mime_type, text, first, last } = &event
        && download(name, mime_type, text, *first, *last).is_err()
    {
        return library.shell.warn(t("library_error_download"), String::new());
    }
    let is_shown = library.shell.environment.sidebar || library.shell.screen.get_untracked() == Screen::History;
    for cue in library.try_update(|state| state.apply(event)).unwrap_or_default() {
        match cue {
            Reaction::Ask(command) if is_shown => library.shell.send(Command::Library(command)),
            Reaction::Focus(selector) if is_shown => dom::focus_soon(selector),
            Reaction::Renamed(old, new) if library.default_prompt.get_untracked() == old => {
                library.shell.change_setting("defaultPrompt", new.into());
            }
            _ => {}
        }
    }
}

/// Each part becomes a blob at once, which keeps a large file out of the panel's own memory.
fn download(name: &str, mime_type: &str, text: &str, is_first: bool, is_last: bool) -> Result<(), JsValue> {
    thread_local! {
        static PARTS: RefCell<Option<Array>> = const { RefCell::new(None) };
    }
    // Without its earlier parts, one of which failed, a file would be saved damaged.
    let parts = if is_first { Array::new() } else { PARTS.take().ok_or(JsValue::UNDEFINED)? };
    let bytes = Array::of1(&JsValue::from(Uint8Array::from(text.as_bytes())));
    parts.push(&JsValue::from(Blob::new_with_u8_array_sequence(&bytes)?));
    if !is_last {
        PARTS.set(Some(parts));
        return Ok(());
    }
    let options = BlobPropertyBag::new();
    options.set_type(mime_type);
    let url = Url::create_object_url_with_blob(&Blob::new_with_blob_sequence_and_options(&parts, &options)?)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    let release = move || {
        let _ = Url::revoke_object_url(&url);
    };
    set_timeout(release, BLOB_LIFETIME);
    Ok(())
}

impl LibraryState {
    /// Starts the screen afresh, on the chats of a workspace.
    pub fn open(&mut self, workspace: WorkspaceId) {
        self.section = Section::Chats;
        self.query.clear();
        self.memory_query.clear();
        (self.memories, self.awaited, self.menu, self.confirming) = (None, None, None, None);
        if !matches!(self.transfer, Transfer::Importing(_)) {
            self.transfer = Transfer::Idle;
        }
        let is_gone = !self.overview.workspaces.is_empty() && self.workspace(&workspace.0).is_none();
        self.conversations = Paged::default();
        self.choose(if is_gone { Domain::Assistant.general() } else { workspace });
    }

    pub fn choose(&mut self, workspace: WorkspaceId) {
        if self.chosen != workspace {
            self.conversations = Paged::default();
        }
        self.cursor = workspace.clone();
        self.chosen = workspace;
    }

    /// The hits of the last query stay until the new ones come, so that typing does not flicker.
    pub fn search(&mut self, query: String) {
        let rows = self.hits.rows.take().filter(|_| self.is_searching());
        self.hits = Paged { rows, ..Paged::default() };
        self.query = query;
    }

    pub fn is_searching(&self) -> bool {
        !self.query.trim().is_empty()
    }

    /// The command that lists what is shown, from a `Mark` on.
    pub fn request(&self, before: Option<Mark>) -> Option<LibraryCommand> {
        match self.section {
            _ if self.is_searching() => Some(LibraryCommand::Search { query: self.query.clone(), before }),
            Section::Chats => Some(LibraryCommand::Browse { workspace: Some(self.chosen.clone()), before }),
            Section::Memories => Some(LibraryCommand::ListMemories { query: self.memory_query.clone() }),
            Section::Prompts | Section::Transfer => None,
        }
    }

    pub fn workspace(&self, id: &str) -> Option<&Workspace> {
        self.overview.workspaces.iter().find(|workspace| workspace.id.0 == id)
    }

    pub fn domain(&self) -> Domain {
        self.workspace(&self.chosen.0).map(|workspace| workspace.domain).unwrap_or_default()
    }

    pub fn item(&self, id: &str) -> Option<Item> {
        let conversation = self.conversations.shown().iter().find(|summary| summary.id.0 == id);
        let memory = self.memories.as_ref().and_then(|(list, _)| list.iter().find(|memory| memory.id == id));
        (self.workspace(id).cloned().map(Item::Workspace))
            .or_else(|| conversation.cloned().map(Item::Conversation))
            .or_else(|| memory.cloned().map(Item::Memory))
            .or_else(|| self.overview.prompts.iter().find(|prompt| prompt.id == id).cloned().map(Item::Prompt))
            .or_else(|| self.overview.agents.iter().find(|agent| agent.id == id).cloned().map(Item::Agent))
    }

    /// The deletions that the worker has carried out. One that it refused offers no undo.
    pub fn undoable(&self) -> impl Iterator<Item = &Deletion> {
        self.deletions.iter().filter(|deletion| self.workspace(&deletion.id.0).is_none())
    }

    /// The worker has refused something, so no answer is to be waited for.
    pub fn refused(&mut self) {
        if let Some(form) = &mut self.form {
            form.sent = None;
        }
        self.transfer = Transfer::Idle;
    }

    fn apply(&mut self, event: LibraryEvent) -> Vec<Reaction> {
        let mut cues = Vec::new();
        let is_stale =
            matches!(event, LibraryEvent::Overview(_) | LibraryEvent::Changed | LibraryEvent::Imported { .. });
        let mut next_page = None;
        match event {
            LibraryEvent::Overview(overview) => {
                let (domain, undoable) = (self.domain(), self.undoable().count());
                self.overview = overview;
                if self.workspace(&self.chosen.0).is_none() {
                    self.choose(domain.general());
                }
                if self.undoable().count() > undoable {
                    cues.push(Reaction::Focus(UNDO_BUTTON));
                }
            }
            LibraryEvent::Listing { workspace, before, list, more } if workspace.as_ref() == Some(&self.chosen) => {
                next_page = self.conversations.add(before, list, more);
            }
            LibraryEvent::Found { query, before, hits, more } if query == self.query => {
                next_page = self.hits.add(before, hits, more);
            }
            LibraryEvent::Memories { query, list, total } if query == self.memory_query => {
                self.memories = Some((list, total));
            }
            LibraryEvent::Suggestions { query, list } => self.suggestions = (query, list),
            LibraryEvent::Saved { id, added } => cues.extend(self.close_form(id, added)),
            LibraryEvent::FilePart { name, last: true, .. } if self.transfer == Transfer::Exporting => {
                self.transfer = Transfer::Exported(name);
            }
            LibraryEvent::Imported { added, updated, unchanged } => {
                self.transfer = Transfer::Imported([added, updated, unchanged]);
            }
            _ => {}
        }
        let has_arrived = self.take_awaited(&mut cues);
        if is_stale || has_arrived || next_page.is_some() {
            cues.extend(self.request(next_page).map(Reaction::Ask));
        }
        cues
    }

    fn close_form(&mut self, id: String, added: bool) -> Option<Reaction> {
        let is_answered = |form: &mut Form| form.sent.is_some() && form.item.id() == if added { "" } else { &id };
        let form = self.form.take_if(is_answered)?;
        match (form.item, form.sent?) {
            (Item::Workspace(workspace), _) if workspace.id.0.is_empty() => {
                self.awaited = Some(id);
                None
            }
            (Item::Prompt(old), LibraryCommand::SavePrompt { prompt }) if old.id == id && old.name != prompt.name => {
                Some(Reaction::Renamed(old.name, prompt.name))
            }
            _ => None,
        }
    }

    /// Tells whether another workspace was chosen.
    fn take_awaited(&mut self, cues: &mut Vec<Reaction>) -> bool {
        let Some(item) = self.awaited.as_ref().and_then(|id| self.item(id)) else { return false };
        self.awaited = None;
        if let Item::Workspace(workspace) = item {
            self.choose(workspace.id);
            cues.push(Reaction::Focus(CHOSEN_ROW));
            return true;
        }
        self.form.get_or_insert_with(|| Form::new(item));
        cues.push(Reaction::Focus(FIRST_FIELD));
        false
    }
}

impl Item {
    pub fn id(&self) -> &str {
        match self {
            Self::Workspace(workspace) => &workspace.id.0,
            Self::Conversation(summary) => &summary.id.0,
            Self::Memory(memory) => &memory.id,
            Self::Prompt(prompt) => &prompt.id,
            Self::Agent(agent) => &agent.id,
        }
    }
}

impl Form {
    /// A built-in prompt cannot be changed, so its form makes a copy. Under the same name, that takes its place.
    pub fn new(mut item: Item) -> Self {
        if let Item::Prompt(prompt) = &mut item
            && prompt.built_in
        {
            (prompt.id, prompt.built_in) = (String::new(), false);
        }
        let (name, text, pick): (&str, &str, &str) = match &item {
            Item::Workspace(workspace) => (&workspace.name, "", <&'static str>::from(workspace.color)),
            Item::Conversation(summary) => (&summary.title, "", ""),
            Item::Memory(memory) => ("", &memory.statement, <&'static str>::from(memory.claim_type)),
            Item::Prompt(prompt) => (&prompt.name, &prompt.text, <&'static str>::from(prompt.reading)),
            Item::Agent(agent) => (&agent.name, &agent.prompt, &agent.model.to_string()),
        };
        let (name, text, pick) = (name.to_owned(), text.to_owned(), pick.to_owned());
        Self { item, name, text, pick, sent: None }
    }
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { rows: None, more: None, gathered: Vec::new(), goal: 1 }
    }
}

impl<T: Clone> Paged<T> {
    pub fn shown(&self) -> &[T] {
        self.rows.as_deref().unwrap_or_default()
    }

    /// Takes a page, unless it is out of order. Gives the `Mark` of another, if one is needed before the list is shown.
    fn add(&mut self, before: Option<Mark>, page: Vec<T>, more: Option<Mark>) -> Option<Mark> {
        if before.is_none() {
            self.gathered.clear();
        } else if before != self.more {
            return None;
        }
        self.gathered.extend(page);
        self.more = more;
        if self.more.is_some() && self.gathered.len() < self.goal {
            return self.more.clone();
        }
        self.goal = self.gathered.len().max(1);
        self.rows = Some(self.gathered.clone());
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::{ConversationId, HitKind, RunState};

    fn id(name: &str) -> WorkspaceId {
        WorkspaceId(name.into())
    }

    fn overview(ids: &[&str]) -> LibraryEvent {
        let workspace = |name: &&str| Workspace { id: id(name), domain: Domain::Search, ..Workspace::default() };
        LibraryEvent::Overview(LibraryOverview {
            workspaces: ids.iter().map(workspace).collect(),
            ..LibraryOverview::default()
        })
    }

    fn mark(id: &str) -> Option<Mark> {
        (!id.is_empty()).then(|| Mark { at: 0, id: id.into() })
    }

    /// A page with one conversation for each letter.
    fn page(workspace: &str, before: &str, letters: &str, more: &str) -> LibraryEvent {
        let summary = |letter: char| ConversationSummary {
            id: ConversationId(letter.into()),
            title: letter.into(),
            updated_at: 0,
            state: RunState::Done,
            workspace: id(workspace),
        };
        let list = letters.chars().map(summary).collect();
        LibraryEvent::Listing { workspace: Some(id(workspace)), before: mark(before), list, more: mark(more) }
    }

    fn browse(workspace: &str, before: &str) -> Reaction {
        Reaction::Ask(LibraryCommand::Browse { workspace: Some(id(workspace)), before: mark(before) })
    }

    fn on(workspace: &str) -> LibraryState {
        let mut state = LibraryState::default();
        state.apply(overview(&["general-search", workspace]));
        state.open(id(workspace));
        state
    }

    fn listed(state: &LibraryState) -> String {
        state.conversations.shown().iter().map(|summary| summary.title.as_str()).collect()
    }

    fn saved(id: &str) -> LibraryEvent {
        LibraryEvent::Saved { id: id.into(), added: false }
    }

    fn added(id: &str) -> LibraryEvent {
        LibraryEvent::Saved { id: id.into(), added: true }
    }

    #[test]
    fn pages_join_in_turn_and_stray_ones_are_dropped() {
        let mut state = on("w");
        for event in
            [page("w", "", "ab", "b"), page("x", "", "z", ""), page("w", "b", "c", ""), page("w", "b", "c", "")]
        {
            assert_eq!(state.apply(event), []);
        }
        assert_eq!(listed(&state), "abc");
    }

    #[test]
    fn a_change_lists_again_as_far_as_the_user_had_read() {
        let mut state = on("w");
        state.apply(page("w", "", "ab", "b"));
        state.apply(page("w", "b", "cd", "d"));
        assert_eq!(state.apply(LibraryEvent::Changed), [browse("w", "")]);
        assert_eq!(state.apply(page("w", "", "na", "a")), [browse("w", "a")]);
        assert_eq!(listed(&state), "abcd");
        assert_eq!(state.apply(page("w", "a", "bc", "c")), []);
        assert_eq!(listed(&state), "nabc");
    }

    #[test]
    fn a_reply_to_an_earlier_query_is_dropped() {
        let found = |query: &str| {
            let hit = Hit {
                kind: HitKind::Memory,
                id: query.into(),
                conversation: None,
                entry: None,
                title: String::new(),
                snippet: Vec::new(),
                at: 0,
            };
            LibraryEvent::Found { query: query.into(), before: None, hits: vec![hit], more: None }
        };
        let mut state = on("w");
        state.search("ti".into());
        state.apply(found("ti"));
        state.search("tide".into());
        state.apply(found("tid"));
        assert_eq!(state.hits.shown()[0].id, "ti");
        state.apply(found("tide"));
        assert_eq!(state.hits.shown()[0].id, "tide");
        state.search(String::new());
        state.search("x".into());
        assert_eq!(state.hits.rows, None);
    }

    #[test]
    fn a_form_closes_only_on_the_answer_to_its_own_command() {
        let prompt = |name: &str| SavedPrompt { id: "p".into(), name: name.into(), ..SavedPrompt::default() };
        let sent = Some(LibraryCommand::SavePrompt { prompt: prompt("new") });
        let form = Form { sent, ..Form::new(Item::Prompt(prompt("old"))) };
        let mut state = LibraryState { form: Some(form.clone()), ..on("w") };
        state.apply(saved("other"));
        state.refused();
        state.apply(saved("p"));
        assert_eq!(state.form.as_ref().map(|form| form.name.as_str()), Some("old"));
        state.form = Some(form);
        assert_eq!(state.apply(saved("p")), [Reaction::Renamed("old".into(), "new".into())]);
        assert_eq!(state.form, None);
    }

    #[test]
    fn a_new_workspace_is_chosen_whichever_event_comes_first() {
        let made = || overview(&["general-search", "w", "new"]);
        for [first, second] in [[added("new"), made()], [made(), added("new")]] {
            let sent = Some(LibraryCommand::SaveWorkspace { workspace: Workspace::default() });
            let form = Form { sent, ..Form::new(Item::Workspace(Workspace::default())) };
            let mut state = LibraryState { form: Some(form), ..on("w") };
            // The answer to expanding its parent can come after the form was sent.
            state.apply(saved("w"));
            state.apply(first);
            assert_eq!(state.apply(second), [Reaction::Focus(CHOSEN_ROW), browse("new", "")]);
        }
    }

    #[test]
    fn undo_is_offered_once_the_workspace_has_gone_and_its_domain_stays() {
        let deletions = vec![Deletion { id: id("w"), name: "Trips".into(), serial: 1 }];
        let mut state = LibraryState { deletions, ..on("w") };
        assert_eq!(state.undoable().count(), 0);
        assert_eq!(
            state.apply(overview(&["general-search"])),
            [Reaction::Focus(UNDO_BUTTON), browse("general-search", "")]
        );
        assert_eq!(state.undoable().count(), 1);
    }
}
