//! A run as the panel shows it and the library keeps it. It holds facts; the wording is the panel's.

use crate::{ConversationId, Millis, Provider, RouteFailure, RunId, Sources, Usage};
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
    pub state: RunState,
    pub activity: Option<Activity>,
    pub plan: Vec<String>,
    /// The index of the plan item being worked on.
    pub plan_position: usize,
    pub steps: Vec<Step>,
    /// Markdown.
    pub answer: String,
    pub table: Option<Table>,
    /// What the run is waiting for the user to do.
    pub request: Option<UserRequest>,
    /// Why the run is paused or failed.
    pub trouble: Option<Trouble>,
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
    /// The labels of everything above but the task.
    pub sources: Sources,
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
pub struct Deed {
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
    Hover,
    Type,
    TypeAndSubmit,
    Select,
    Press,
    Drag,
    Scroll,
    Find,
    Read,
    Upload,
    AcceptDialog,
    DismissDialog,
    Go,
    OpenTab,
    SwitchTab,
    CloseTab,
    Back,
    Search,
    Wait,
    Note,
    Screenshot,
    /// Calls a function that the page offers. The target is its name, and the value its arguments.
    Tool,
    Ask,
    Done,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub deed: Deed,
    /// `None` when no model chose it, as in a replay.
    pub provider: Option<Provider>,
    /// The model's reason.
    #[serde(default)]
    pub why: String,
    /// Why the action did not happen.
    #[serde(default)]
    pub snag: Option<Snag>,
    /// The name of a file that the action downloaded.
    #[serde(default)]
    pub download: Option<String>,
}

/// Why one action failed. The run goes on, and the model is told.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snag {
    pub kind: SnagKind,
    #[serde(default)]
    pub detail: String,
}

impl Snag {
    pub fn new(kind: SnagKind, detail: impl AsRef<str>) -> Self {
        Self { kind, detail: crate::clip(detail.as_ref(), 300) }
    }
}

impl From<SnagKind> for Snag {
    fn from(kind: SnagKind) -> Self {
        Self::new(kind, "")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SnagKind {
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
    Denied,
    /// The planner looked at the page and did not agree that the task is done.
    Unconfirmed,
    Unresponsive,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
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
        deed: Deed,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub deed: Deed,
    pub site: String,
    pub risk: Risk,
    /// The names and values of the fields that would be sent.
    pub values: Vec<(String, String)>,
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
    UnknownPost,
    /// A link whose address is a script.
    ScriptLink,
    /// A function that the page offers, which could do anything.
    Tool,
    PrivateAddress,
    /// What was read on one site could reach another.
    OtherSite,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    #[serde(default)]
    pub detail: String,
    /// Why each route to a model failed.
    #[serde(default)]
    pub routes: Vec<RouteFailure>,
}

impl Trouble {
    pub fn new(kind: TroubleKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), routes: Vec::new() }
    }
}

impl From<TroubleKind> for Trouble {
    fn from(kind: TroubleKind) -> Self {
        Self::new(kind, "")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TroubleKind {
    NoModel,
    StepLimit,
    FailureLimit,
    Stuck,
    Unconfirmed,
    /// The model itself said that it could not do the task.
    GaveUp,
    UserPaused,
    DebuggerCancelled,
    TabClosed,
    TabCrashed,
    Unresponsive,
    /// The browser or the extension was restarted.
    Restarted,
    StorageFull,
    /// A routine's step no longer fits the page, and no model mended it.
    Misfit,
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
