//! The library as its views see it: workspaces, memories, saved prompts and agents, and how to change them.

use crate::{ConversationId, ConversationSummary, Mention, Millis, RunId, WorkspaceId};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub const DEFAULT_PROMPT: &str = "default";
pub const MAX_NAME_CHARS: usize = 100;
pub const MAX_MEMORY_CHARS: usize = 500;
pub const MAX_PROMPT_CHARS: usize = 4_000;
/// How long a deleted workspace can be brought back.
pub const UNDO_MS: Millis = 60_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum LibraryCommand {
    /// Lists a workspace's conversations, or those of all workspaces, the most recently changed first.
    Browse {
        #[serde(default)]
        workspace: Option<WorkspaceId>,
        #[serde(default)]
        before: Option<Mark>,
    },
    Search {
        query: String,
        #[serde(default)]
        before: Option<Mark>,
    },
    /// Creates a workspace if the id is empty. Otherwise renames, colours, moves, expands or collapses it.
    SaveWorkspace {
        workspace: Workspace,
    },
    /// Deletes a workspace with all that it holds. It can be restored for [`UNDO_MS`].
    DeleteWorkspace {
        id: WorkspaceId,
    },
    RestoreWorkspace {
        id: WorkspaceId,
    },
    RenameConversation {
        conversation: ConversationId,
        title: String,
    },
    /// Moving a temporary conversation is how it is saved.
    MoveConversation {
        conversation: ConversationId,
        workspace: WorkspaceId,
    },
    /// Lists the memories that match, or all of them.
    ListMemories {
        #[serde(default)]
        query: String,
    },
    /// An empty id makes a new one, here and for a prompt and an agent.
    SaveMemory {
        memory: Memory,
    },
    DeleteMemory {
        id: String,
    },
    Pin {
        conversation: ConversationId,
        memory: String,
        pinned: bool,
    },
    SavePrompt {
        prompt: SavedPrompt,
    },
    DeletePrompt {
        id: String,
    },
    SaveAgent {
        agent: Agent,
    },
    DeleteAgent {
        id: String,
    },
    /// Lists what `@` and these letters could mean.
    Suggest {
        query: String,
    },
    /// Answered by a [`LibraryEvent::FilePart`] for each piece of the file.
    Export,
    ExportConversation {
        conversation: ConversationId,
    },
    /// A piece of a file, as base64. The file is sent twice, to be checked and then written, and `first` marks the start
    /// of the first time. Each piece but the very last is answered with `NextPart`.
    ImportPart {
        data: String,
        first: bool,
        last: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum LibraryEvent {
    /// Sent to a new panel, and to all after each change.
    #[serde(rename = "shelves")]
    Overview(LibraryOverview),
    /// `before` is the command's, and `more` is where the list goes on.
    Listing {
        workspace: Option<WorkspaceId>,
        before: Option<Mark>,
        list: Vec<ConversationSummary>,
        more: Option<Mark>,
    },
    Found {
        query: String,
        before: Option<Mark>,
        hits: Vec<Hit>,
        more: Option<Mark>,
    },
    Memories {
        query: String,
        list: Vec<Memory>,
        total: u32,
    },
    Suggestions {
        query: String,
        list: Vec<Mention>,
    },
    /// A command made or changed this record.
    Saved {
        id: String,
        /// The command named no record, so this is the only way for its sender to tell the answer from an earlier one.
        #[serde(default)]
        added: bool,
    },
    /// Conversations or memories have changed, so a list that is shown should be asked for again.
    Changed,
    FilePart {
        name: String,
        mime_type: String,
        text: String,
        first: bool,
        last: bool,
    },
    /// Asks for the next piece of the file that is being imported. After its last piece, that is its first again.
    NextPart,
    Imported {
        added: u32,
        updated: u32,
        unchanged: u32,
    },
}

/// A record's place in a list that runs from the newest to the oldest.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mark {
    pub at: Millis,
    pub id: String,
}

/// The parts of the library that are small enough to be shown whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LibraryOverview {
    /// Each domain's General first, then by name.
    pub workspaces: Vec<Workspace>,
    /// The built-in ones too, by name.
    pub prompts: Vec<SavedPrompt>,
    pub agents: Vec<Agent>,
    /// The workspaces that were deleted here and are not purged yet: each one's id, name and time of deletion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deleted: Vec<(WorkspaceId, String, Millis)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Domain {
    #[default]
    Assistant,
    Search,
    /// Shown as Finance.
    Finchat,
}

impl Domain {
    /// The workspace that every domain has. Its id is the same on every device, and it cannot be moved or deleted.
    pub fn general(self) -> WorkspaceId {
        WorkspaceId(format!("general-{}", <&str>::from(self)))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub domain: Domain,
    pub parent: Option<WorkspaceId>,
    pub name: String,
    pub color: Color,
    pub expanded: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Color {
    #[default]
    Purple,
    Blue,
    Teal,
    Green,
    Yellow,
    Orange,
    Red,
    Gray,
}

/// Where a conversation is kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub workspace: WorkspaceId,
    /// A temporary conversation is in no list, search or export, and is deleted once it is left. `workspace` is
    /// then where saving would put it.
    pub temporary: bool,
}

impl Default for Place {
    fn default() -> Self {
        Self { workspace: Domain::Assistant.general(), temporary: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ConversationInfo {
    /// `None` until the first entry.
    pub id: Option<ConversationId>,
    pub title: String,
    pub place: Place,
    pub pinned: Vec<crate::Recalled>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Memory {
    pub id: String,
    pub statement: String,
    pub claim_type: ClaimType,
    /// An archived memory is kept, and never recalled by itself.
    pub archived: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ClaimType {
    #[default]
    Fact,
    Preference,
    Decision,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SavedPrompt {
    pub id: String,
    /// What follows the `/`: lower-case letters, digits, `-` and `_`.
    pub name: String,
    pub text: String,
    pub reading: Reading,
    pub built_in: bool,
}

/// How a prompt reads a text that is too long for one call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reading {
    /// The passages that match best.
    #[default]
    Passages,
    /// Notes on every part, then one answer from the notes.
    Whole,
    /// An answer for each part, one after the other, as for a translation.
    EachPart,
}

/// A named prompt and model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub prompt: String,
    /// A [`Choice`](crate::Choice) in its text form, other than an agent.
    pub model: crate::Choice,
    /// The id of a workflow that answers in the prompt's stead.
    pub workflow: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub kind: HitKind,
    /// The record's own id.
    pub id: String,
    /// The conversation that it is or belongs to, and the entry to scroll to.
    pub conversation: Option<ConversationId>,
    pub entry: Option<RunId>,
    pub title: String,
    /// The text around the first match. Every second stretch, from the second on, is a matched word.
    pub snippet: Vec<String>,
    pub at: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HitKind {
    Conversation,
    Message,
    Run,
    Capture,
    Memory,
    Prompt,
    Agent,
    Workspace,
    Routine,
    Workflow,
    Script,
}
