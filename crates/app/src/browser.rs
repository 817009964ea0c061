//! What only a browser can do. Nothing behind this trait decides what is to be done.

use crate::Result;
use agent::page::Page;
use agent::{Download, Effect, Outcome};
use protocol::{
    Allowance, Attachment, BrowserTab, Capture, CaptureId, CaptureSummary, FileError, Millis, RunId, Source, TabId,
    WindowId,
};
use serde_json::Value;

#[async_trait::async_trait(?Send)]
pub trait Browser {
    async fn tab(&self, tab: TabId) -> Option<BrowserTab>;
    async fn tabs(&self) -> Result<Vec<BrowserTab>>;
    /// A blank tab is ready to be used once this resolves.
    async fn open_tab(&self, url: &str, window: Option<WindowId>, is_active: bool) -> Result<BrowserTab>;
    async fn close_tab(&self, tab: TabId);
    async fn reload_tab(&self, tab: TabId);
    /// Gathers those of the tabs that are in `window` in a group of their own.
    async fn group_tabs(&self, _tabs: &[TabId], _window: WindowId, _title: &str) {}

    /// Attaches the debugger if it is wanted and the run acts, and detaches it if it is not wanted.
    async fn prepare_tab(&self, tab: TabId, wants_debugger: bool, is_acting: bool);
    async fn look(&self, tab: TabId, depth: agent::Depth) -> Result<Page, TabError>;
    /// The address and title alone, where that is quicker than a look.
    async fn unread_page(&self, tab: TabId) -> Option<Page>;
    /// Carries out any effect but a look or a model call. `file` is that of an upload.
    async fn perform(&self, effect: Effect, window: WindowId, file: Option<Attachment>) -> Result<Outcome, TabError>;
    /// Fetches a file as the tab would. Fails with the reason, in words for a model.
    async fn fetch_file(&self, tab: TabId, download: &Download) -> Result<Attachment, String>;
    /// Whether a run has worked in the tab, or has opened it.
    fn has_used(&self, tab: TabId) -> bool;
    /// How long the timers that the last input set may yet take.
    fn timers_left(&self, tab: TabId) -> u32;
    /// Whether its page did not load, or a dialog blocks it.
    async fn is_page_unavailable(&self, tab: TabId) -> bool;
    /// Adds to the settings' `alwaysAllowed`, with effect from now on.
    async fn allow_always(&self, allowance: Allowance) -> Result<()>;
    /// Releases the tabs and held requests that nothing needs, and keeps the watchdog alarm set while a job works.
    async fn follow_activity(&self, activity: Activity<'_>);

    /// For any source but a file.
    async fn capture(&self, source: Source, request: &CaptureRequest<'_>) -> Result<Capture>;
    /// Shows a cited passage on its page.
    async fn reveal(&self, capture: &CaptureSummary, passage: &str, window: WindowId) -> Result<()>;
    /// A spreadsheet or a text file as CSV.
    async fn read_rows(&self, file: &Attachment) -> Result<String, FileError>;
    async fn detect_language(&self, text: &str) -> Option<String>;

    /// A value that outlives the process, but not its epoch.
    async fn session_value(&self, key: &str) -> Result<Value>;
    /// `Null` removes it.
    async fn set_session_value(&self, key: &str, value: Value) -> Result<()>;
    /// Has [`App::start_due`](crate::App::start_due) called at this time, or never.
    async fn set_alarm(&self, alarm: Alarm, when: Option<Millis>, repeat_minutes: u32) -> Result<()>;
    /// How many minutes east of UTC the user is at this time.
    fn utc_offset(&self, at: Millis) -> i32;

    /// One that `needs_user` stays until it is cleared.
    async fn show_notification(&self, id: &str, title: &str, message: &str, needs_user: bool);
    async fn clear_notification(&self, id: &str);
    async fn set_badge(&self, count: usize);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alarm {
    Routines,
    Watches,
}

/// Why a run cannot go on in its tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TabError {
    Closed,
    Crashed,
    Unresponsive,
}

pub struct Activity<'a> {
    /// A run or a batch is working.
    pub is_acting: bool,
    /// Any job is working.
    pub is_working: bool,
    pub use_of: &'a dyn Fn(TabId) -> TabUse,
    /// Whether a run waits for an answer about the request with this id.
    pub is_awaited: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TabUse {
    Working,
    /// Its run waits for the user.
    Waiting,
    Free,
}

pub struct CaptureRequest<'a> {
    pub id: CaptureId,
    /// The answer under which the ledger enters vision calls.
    pub run: Option<RunId>,
    pub route: hybrid_client::Route,
    /// This conversation's earlier capture of the same address. It is returned as it is if it is still valid.
    pub earlier: Option<&'a Capture>,
    pub refresh: bool,
    /// Is told how many screenshots have been read so far.
    pub progress: &'a dyn Fn(u32),
}
