//! A run as the panel shows it and the library keeps it. It holds facts; the wording is the panel's.

use crate::{ConversationId, Millis, Provider, RouteError, RunId, Sources, Usage};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RunView {
    pub id: RunId,
    pub conversation: ConversationId,
    pub started_at: Millis,
    pub task: String,
    /// Text that was selected on the page and went along as context.
    pub selection: Option<String>,
    /// The names of the files and documents that came with the task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    pub state: RunState,
    pub activity: Option<Activity>,
    pub plan: Vec<String>,
    /// The index of the plan item being worked on.
    pub plan_position: usize,
    /// The indexes of the plan items in which the user denied a step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied_items: Vec<usize>,
    pub steps: Vec<Step>,
    /// Markdown.
    pub answer: String,
    pub table: Option<Table>,
    /// What the run is waiting for the user to do.
    pub request: Option<UserRequest>,
    /// Why the run is paused or failed.
    #[serde(rename = "trouble")]
    pub error: Option<RunError>,
    /// Whether input was sent as DOM events, which some pages ignore.
    pub untrusted_input: bool,
    pub spent: Vec<Spent>,
    /// The memories that went into its prompts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memories: Vec<crate::Recalled>,
    /// The steps as a routine would repeat them, and the address where they began.
    pub trace: Vec<crate::RoutineStep>,
    pub start: String,
    pub replay: Option<crate::ReplayView>,
    /// What the outside program behind the run calls itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
    /// Set where the entry is a watch or a schedule, which has no steps of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<Box<WatchView>>,
    /// The labels of everything above but the task.
    pub sources: Sources,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WatchView {
    pub site: String,
    /// `None` for a watch, which checks its page until something has happened.
    pub schedule: Option<crate::Schedule>,
    pub next: Millis,
    /// Why the last check came to nothing, or "".
    pub problem: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunState {
    #[default]
    Running,
    Waiting,
    Paused,
    Done,
    Failed,
    Cancelled,
}

impl RunState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Activity {
    Looking,
    Planning,
    Deciding,
    Acting,
    Reading,
    Confirming,
    /// A driven run is between two requests.
    Listening,
}

/// An action in the words a person needs: what was done, to what, with which value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ActionSummary {
    pub verb: Verb,
    #[serde(default)]
    pub target: String,
    #[serde(default)]
    pub value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Type,
    TypeAndSubmit,
    /// Changes a part of a field's text.
    Edit,
    /// Types a kept text. The value is its name.
    Paste,
    Select,
    Press,
    Drag,
    /// The value is the pixels to the right and down, as in `120, -40`.
    DragBy,
    Slide,
    Scroll,
    Find,
    Read,
    /// Keeps a text under the name that is its value.
    Keep,
    /// Works something out from the table.
    Query,
    Upload,
    AcceptDialog,
    DismissDialog,
    Go,
    OpenTab,
    SwitchTab,
    CloseTab,
    Back,
    Reload,
    Search,
    Wait,
    Note,
    Screenshot,
    /// Calls a function that the page offers. The target is its name, and the value its arguments.
    Tool,
    Ask,
    Done,
}

impl Verb {
    /// Whether its sentence names the target, and the value.
    pub fn names(self) -> (bool, bool) {
        use Verb::*;
        match self {
            Type | TypeAndSubmit | Select | Press | Drag | Scroll | Upload | AcceptDialog | Tool => (true, true),
            Edit | Paste | Slide | Ask => (true, true),
            Click | DoubleClick | RightClick | DragBy | Hover | DismissDialog => (true, false),
            Go | OpenTab | SwitchTab | CloseTab => (true, false),
            Find | Read | Search | Wait | Note | Keep | Query => (false, true),
            Back | Reload | Screenshot | Done => (false, false),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    #[serde(rename = "deed")]
    pub summary: ActionSummary,
    /// `None` when no model chose it, as in a replay.
    pub provider: Option<Provider>,
    /// The model's reason.
    #[serde(default)]
    pub why: String,
    /// Why the action did not happen.
    #[serde(default)]
    #[serde(rename = "snag")]
    pub error: Option<ActionError>,
    /// The name of a file that the action downloaded.
    #[serde(default)]
    pub download: Option<String>,
}

/// Why one action failed. The run goes on, and the model is told.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionError {
    pub kind: ActionErrorKind,
    #[serde(default)]
    pub detail: String,
}

impl ActionError {
    pub fn new(kind: ActionErrorKind, detail: impl AsRef<str>) -> Self {
        Self { kind, detail: crate::clip(detail.as_ref(), 300) }
    }
}

impl ActionErrorKind {
    pub fn is_denial(self) -> bool {
        matches!(self, Self::Denied | Self::Unsent)
    }
}

impl From<ActionErrorKind> for ActionError {
    fn from(kind: ActionErrorKind) -> Self {
        Self::new(kind, "")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionErrorKind {
    Stale,
    Hidden,
    Disabled,
    Covered,
    Moving,
    NotEditable,
    NoOption,
    /// The action names a ref, tab, file or key that was not on offer.
    NotOffered,
    ForbiddenAddress,
    BlockedSite,
    WrongSiteForSecret,
    /// The secret is for this site, but the page is not encrypted.
    UnencryptedForSecret,
    /// The text names a secret that does not exist.
    UnknownSecret,
    /// A private value from the task was to go somewhere other than a field of its kind.
    WrongFieldForValue,
    Denied,
    /// The action was done and its request was refused, so the page may show what the site never got.
    Unsent,
    /// The planner looked at the page and did not agree that the task is done.
    Unconfirmed,
    Unresponsive,
    /// The text is not of the kind that the field takes, or the field made something else of it. Nothing was sent.
    BadValue,
    /// The site refused what the action sent, or did not answer.
    Rejected,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// A sentence for each way in which it is incomplete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(columns: Vec<String>, rows: Vec<Vec<String>>) -> Self {
        Self { columns, rows, notes: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UserRequest {
    /// Quoted in the reply, so that a late click cannot approve a later request.
    pub id: u32,
    #[serde(flatten)]
    pub need: Need,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "need", rename_all = "snake_case")]
pub enum Need {
    Approval(Approval),
    Answer {
        question: String,
    },
    /// A CAPTCHA or a second factor, which are the user's to do.
    Handover {
        captcha: bool,
    },
    /// The worker stopped in mid-action, and the page does not show whether the action happened.
    Uncertain {
        #[serde(rename = "deed")]
        summary: ActionSummary,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    #[serde(rename = "deed")]
    pub summary: ActionSummary,
    pub site: String,
    pub risk: Risk,
    /// The names and values of the fields that would be sent.
    pub values: Vec<(String, String)>,
    #[serde(default)]
    pub details: Box<ApprovalDetails>,
}

/// What a card says of the thing that an action would change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ApprovalDetails {
    pub timing: Timing,
    /// The text of the row or dialog around the control.
    pub item: String,
    /// The heading above the control.
    pub heading: String,
    pub page_title: String,
    /// The lines near the control that hold an amount of money.
    pub amounts: Vec<String>,
    /// The name and the earlier text of each field in `values` whose text was replaced.
    pub replaced: Vec<(String, String)>,
    /// The filled fields that `values` has no room for.
    pub omitted: u32,
    /// The method, address and fields of each request that is being held.
    pub requests: Vec<String>,
    /// An earlier card for this action showed something else.
    pub has_changed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    /// The action has not been done.
    #[default]
    Before,
    /// The action has not been done, and whatever it sends could not be held.
    Blind,
    /// The action has been done, and its request is being held.
    Held,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    /// The settings ask before every action.
    EveryAction,
    SiteRule,
    Pay,
    Send,
    Publish,
    Delete,
    Grant,
    Upload,
    Credentials,
    /// Any other write to a site. Runs stored by the first release have the other two names.
    #[serde(alias = "unknown_post", alias = "script_link")]
    Save,
    /// A function that the page offers, which could do anything.
    Tool,
    PrivateAddress,
    /// What was read on one site could reach another.
    OtherSite,
    /// A password, card number or code would be typed where it may not belong.
    PrivateValue,
    /// A memory would be entered, and the task did not ask for it.
    Memory,
    /// The page of a local file would leave the device.
    LocalFile,
}

impl Risk {
    /// The kinds of write to a site.
    pub const WRITES: [Self; 8] =
        [Self::Save, Self::Send, Self::Publish, Self::Delete, Self::Pay, Self::Grant, Self::Upload, Self::Credentials];

    pub fn is_write(self) -> bool {
        Self::WRITES.contains(&self)
    }

    /// Whether a card offers to allow this kind on its site from now on.
    pub fn can_be_allowed_always(self) -> bool {
        self.is_write() || matches!(self, Self::EveryAction | Self::Tool | Self::PrivateAddress | Self::OtherSite)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunError {
    pub kind: RunErrorKind,
    #[serde(default)]
    pub detail: String,
    /// Why each route to a model failed.
    #[serde(default)]
    pub routes: Vec<RouteError>,
}

impl RunError {
    pub fn new(kind: RunErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), routes: Vec::new() }
    }
}

impl From<RunErrorKind> for RunError {
    fn from(kind: RunErrorKind) -> Self {
        Self::new(kind, "")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunErrorKind {
    NoModel,
    StepLimit,
    FailureLimit,
    Stuck,
    Unconfirmed,
    /// The model itself said that it could not do the task.
    GaveUp,
    UserPaused,
    DebuggerCancelled,
    /// The same while a request was held, which Chrome then sent.
    RequestReleased,
    TabClosed,
    TabCrashed,
    Unresponsive,
    /// The browser or the extension was restarted.
    Restarted,
    StorageFull,
    /// A routine's step no longer fits the page, and no model repaired it.
    Misfit,
    /// The user denied a step, so the task is not done.
    Denied,
    /// A routine's value cannot be entered.
    BadValue,
    /// The site refused what a step sent.
    Rejected,
    /// The site failed or did not answer after a step sent something, which may have taken effect.
    Uncertain,
    /// An address that the task goes to could not be loaded.
    Unreachable,
}

/// A run's calls to one provider.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub provider: Provider,
    pub calls: u32,
    pub usage: Usage,
    pub ms: u32,
}

impl Spent {
    /// Counts one call.
    pub fn add(all: &mut Vec<Self>, provider: Provider, usage: Usage, ms: u32) {
        match all.iter_mut().find(|spent| spent.provider == provider) {
            Some(spent) => {
                spent.calls += 1;
                spent.usage += usage;
                spent.ms = spent.ms.saturating_add(ms);
            }
            None => all.push(Self { provider, calls: 1, usage, ms }),
        }
    }
}
