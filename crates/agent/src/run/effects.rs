//! The effects that a run requests, and the outcomes that it gets back.

use super::Operation;
use crate::Scrubber;
use crate::page::{Description, Dialog, Page, Spot, TabInfo};
use crate::rejection::Rejection;
use protocol::{
    ActionError, Image, Labelled, Provider, Purpose, RouteError, RunErrorKind, Secret, Settings, Sources, TabId, Usage,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use text::dates::Date;

/// What a run may consult. It is given afresh each time, so that a change of settings applies at once.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub secrets: &'a [Secret],
    pub has_cloud: bool,
    pub takes_images: bool,
    /// A call for a plan would go to a small model first.
    pub plans_on_device: bool,
    pub today: Date,
    /// A random value for the delimiters around this call's untrusted text.
    pub nonce: &'a str,
}

#[derive(Debug, Clone)]
pub enum Effect {
    Look {
        tab: Option<TabId>,
    },
    Think(Box<ModelRequest>),
    /// Describes `spot`, or whatever has the focus.
    Inspect {
        tab: TabId,
        spot: Option<Spot>,
        enter: bool,
    },
    /// Opens a blank tab.
    NewTab {
        beside: Option<TabId>,
    },
    Perform(Box<Order>),
    /// Sends or refuses requests that are being held, and waits for the page to react.
    Release {
        tab: TabId,
        requests: Vec<String>,
        send: bool,
    },
    /// Waits until the timers that the last input set have had time to fire, or a request is held.
    AwaitTimers {
        tab: TabId,
    },
    /// Asks whether the input with this stamp reached its document, or the navigation with this stamp was begun.
    Recall {
        tab: TabId,
        stamp: String,
        document: String,
    },
}

#[derive(Debug, Clone)]
pub struct Order {
    pub tab: TabId,
    pub operation: Operation,
    /// The document that is acted in, or "" on a page that cannot be read.
    pub document: String,
    /// Stored in that document just before an input, or with the tab just before a navigation or a tool's call, for
    /// [`Effect::Recall`].
    pub stamp: String,
    /// The text holds a secret. It must be handed to the document itself, because key presses follow the focus.
    pub is_confined: bool,
    /// The text with its formatting, for a rich editor.
    pub html: Option<String>,
    /// It was allowed because the debugger would hold any write that it causes.
    pub counts_on_holding: bool,
    /// The message of the dialog that was judged, with placeholders for its secrets.
    pub(super) question: String,
    pub(super) scrubber: Scrubber,
}

impl Order {
    /// Whether accepting `open` is what the policy judged. The user may have answered that dialog, and another may
    /// have opened since.
    pub fn may_accept(&self, open: &Dialog) -> bool {
        let mut message = open.message.clone();
        self.scrubber.text(&mut message);
        open.kind == "alert" || message == self.question
    }
}

#[derive(Debug, Clone)]
pub enum Outcome {
    Seen {
        page: Box<Page>,
        tabs: Vec<TabInfo>,
    },
    Answered(Reply),
    Unanswered(Vec<RouteError>),
    Inspected(Result<Box<Description>, ActionError>),
    TabOpened(TabId),
    Performed(Result<Report, ActionError>),
    /// `None` if the page had aborted a request.
    Released(Option<Report>),
    TimersAwaited,
    Recalled(Delivery),
    /// The run cannot go on without the user.
    Interrupted(RunErrorKind),
}

/// A model call.
#[derive(Debug, Clone)]
pub struct ModelRequest {
    pub purpose: Purpose,
    pub system: std::borrow::Cow<'static, str>,
    /// The drafts are [small-model prompts](crate::small_model::prompt), which have instructions of their own.
    pub is_small: bool,
    /// For a model on the device, at falling sizes.
    pub drafts: Vec<Prompt>,
    pub cloud_draft: Option<Prompt>,
    pub image: Option<Image>,
    pub sources: Sources,
    pub escalate: bool,
    /// A reply on the device that goes past this is cut off.
    pub reply_tokens: u32,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    pub text: String,
    pub schema: Value,
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub json: String,
    pub provider: Provider,
    /// Whether it answers [`ModelRequest::cloud_draft`].
    pub to_cloud_draft: bool,
    pub usage: Usage,
    pub ms: u32,
}

/// The result of an operation, beyond what the next observation will show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The page did not react, leaving aside whatever changes all the time.
    pub inert: bool,
    /// A tab or pop-up that the action opened.
    pub opened: Option<TabId>,
    pub download: Option<String>,
    /// Where the download came from, if it can be fetched again. It may hold the whole file.
    #[serde(skip)]
    pub download_url: Option<Box<str>>,
    /// The page opened a file chooser, which was not shown.
    pub wants_file: bool,
    /// What the field held afterwards, if not the text that was typed.
    pub read_back: Option<String>,
    /// Where the tab was about to go when [`Run::admits`](super::Run::admits) stopped it.
    pub diverted: Option<String>,
    pub untrusted: bool,
    /// The page set a timer in reply to a recent input.
    pub may_write_later: bool,
    /// The page sent a write, and the verdict on the responses.
    pub has_written: bool,
    pub rejection: Option<Rejection>,
    #[serde(skip)]
    pub image: Option<Box<Labelled<Image>>>,
    /// A tool's result, a kept passage, or the count of an edit.
    #[serde(skip)]
    pub returned: Option<Box<Value>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Sent,
    NotSent,
    /// The document is gone, and its receipt with it.
    Replaced(Arrival),
    Unknown,
}

/// How a tab came to its present page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrival {
    /// By a link, a form or a script's navigation, as after an input.
    Followed,
    /// By a reload, the history or the address bar.
    Otherwise,
    /// Unknown without the debugger.
    Untold,
}

/// How much a look has to find out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only what the markup declares: no listeners and no tools.
    Markup,
    Whole,
    WithTables,
}
