//! Commands from a panel and events from the worker, over the port named [`PANEL_PORT`].

use crate::{ConversationId, FailureKind, LedgerEntry, Millis, Rule, RunId, RunView, Secret, Status, TabId, WindowId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{IntoStaticStr, VariantArray};

pub const PANEL_PORT: &str = "shannon-panel";
/// A longer task would crowd the page out of a small model's window.
pub const MAX_TASK_CHARS: usize = 2_000;
pub const MAX_FILES: usize = 5;
pub const MAX_FILE_BYTES: usize = 10 * 1024 * 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// A panel's first message. The worker answers with the status and the window's conversation.
    Hello {
        window: WindowId,
    },
    Start(NewTask),
    Stop {
        run: RunId,
    },
    Pause {
        run: RunId,
    },
    Resume {
        run: RunId,
    },
    Reply {
        run: RunId,
        request: u32,
        reply: UserReply,
    },
    /// The composer's text, kept for the `run-agent` shortcut.
    Draft {
        text: String,
    },
    /// Shows a conversation in this window, or an empty one.
    Open {
        conversation: Option<ConversationId>,
    },
    ListConversations,
    DeleteConversation {
        conversation: ConversationId,
    },
    ShowLedger {
        run: RunId,
    },
    /// Asks for a tab's page view, as the navigator would get it.
    Look {
        tab: TabId,
        #[serde(default)]
        goal: String,
        #[serde(default)]
        budget: Option<u32>,
    },
    /// Sets these fields of the settings and leaves the others.
    ChangeSettings {
        fields: Map<String, Value>,
    },
    AddSiteRule {
        site: String,
        rule: Rule,
    },
    AddSecret(Secret),
    DeleteSecret {
        name: String,
        site: String,
    },
    RefreshStatus,
    DownloadNano,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NewTask {
    pub task: String,
    /// Where to start. Without one, the run starts in a new tab.
    #[serde(default)]
    pub tab: Option<TabId>,
    #[serde(default)]
    pub files: Vec<Attachment>,
    /// Whether the selection of the last [`Event::Compose`] goes along.
    #[serde(default, rename = "withSelection")]
    pub with_selection: bool,
}

/// A file that the user attached, for the `upload` action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub name: String,
    pub mime_type: String,
    /// Bare base64.
    pub data: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UserReply {
    AllowOnce,
    AllowAlways,
    Deny,
    Text(String),
    /// The user has done their part, or confirms that an uncertain action happened.
    Done,
    /// An uncertain action did not happen.
    NotDone,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Status(Status),
    /// The whole of what this window shows.
    Conversation {
        id: Option<ConversationId>,
        runs: Vec<RunView>,
    },
    Run(Box<RunView>),
    /// The answer so far. It replaces the one before, so a change of provider needs no special case.
    PartialAnswer {
        run: RunId,
        text: String,
    },
    /// A call is waiting to be tried again.
    Retrying {
        run: RunId,
        at: Millis,
        because: FailureKind,
    },
    Conversations {
        list: Vec<ConversationSummary>,
    },
    Ledger {
        run: RunId,
        entries: Vec<LedgerEntry>,
    },
    View {
        text: String,
    },
    /// Puts text into the composer.
    Draft {
        text: String,
    },
    /// Brings the composer into view, with the page's selected text if there is any.
    Compose {
        selection: Option<String>,
    },
    Refused {
        kind: Refusal,
        #[serde(default)]
        detail: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConversationSummary {
    pub id: ConversationId,
    pub title: String,
    pub updated_at: Millis,
    pub state: crate::RunState,
}

/// Why a command was not carried out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    BadCommand,
    EmptyTask,
    TaskTooLong,
    FilesTooLarge,
    Busy,
    NoTab,
    NoSuchRun,
    BadSite,
    BadSecret,
    Storage,
    NewerRecord,
}
