//! The application: commands, conversations, attachments and the jobs that they start.
//!
//! It knows no browser API and no HTTP server. The worker and the server each give it a [`Platform`], and pass it their
//! clients' commands. Everything runs on one thread.

#![expect(async_fn_in_trait, reason = "no future here has to be Send")]

mod attachments;
mod batches;
mod browser;
mod chat;
mod clients;
mod commands;
mod conversations;
mod deletion;
mod files;
mod jobs;
mod library_commands;
mod notifications;
mod platform;
mod requests;
mod routines;
mod runs;
pub mod site_requests;
mod watches;
mod workflows;

pub use browser::{Activity, Alarm, Browser, CaptureRequest, TabError, TabUse};
pub use clients::{ClientId, Clients, WindowState};
pub use commands::checked;
pub use files::{FileContent, file_error, finish_capture};
pub use jobs::{JobStore, Registry, StateChange, StateStore};
pub use library_commands::PROGRAM_LEDGER_PREFIX;
pub use platform::{AnswerHandler, AutomationHandlers, Handlers, LibraryHandler, Notice, Platform, RunHandlers};
pub use runs::{Launch, RunJob, Trigger, driven};

use agent::Scrubber;
use futures::future::select;
use library::{Library, StoreError};
use protocol::{CommandError, ErrorCode, Millis, RunId, TabId};
use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::{Mutex, Notify};

type Result<T, E = CommandError> = std::result::Result<T, E>;

pub struct App<P> {
    pub platform: P,
    pub clients: Rc<Clients>,
    pub store: Rc<JobStore>,
    /// Changes when the browser or the extension restarts, and with it the meaning of tab and window ids.
    pub epoch: String,
    /// Held while a command is carried out, so that commands take effect in the order they were sent.
    pub command_lock: Mutex<()>,
    /// Notified whenever a run's card changes.
    pub run_changed: Notify,
    /// The tabs in which the user is recording a routine.
    pub recorded_tabs: RefCell<Vec<TabId>>,
    jobs: Rc<Registry>,
    attachments: attachments::Pending,
    /// Held while a driven run is started, so that two requests for a tab do not start two.
    driven_lock: Mutex<()>,
    /// Held while the stored timetable is read and changed.
    timetable_lock: Mutex<()>,
}

impl<P: Platform> App<P> {
    pub fn new(platform: P, clients: Rc<Clients>, store: Rc<JobStore>, jobs: Rc<Registry>, epoch: String) -> Rc<Self> {
        Rc::new(Self {
            platform,
            clients,
            store,
            epoch,
            command_lock: Mutex::default(),
            run_changed: Notify::new(),
            recorded_tabs: RefCell::default(),
            jobs,
            attachments: attachments::Pending::default(),
            driven_lock: Mutex::default(),
            timetable_lock: Mutex::default(),
        })
    }

    /// Restores what the previous process left. `is_first` says that there was none in this epoch.
    pub async fn restore(self: &Rc<Self>, is_first: bool) {
        futures::join!(self.restore_attachments(is_first), self.restore_jobs());
        self.spawn(async |app| app.start_due().await);
        self.spawn(async |app| app.sweep().await);
        self.spawn(async |app| app.log(app.mask_stored_values().await));
    }

    /// Starts the scheduled routines, watches and scheduled tasks whose time has come.
    pub async fn start_due(self: &Rc<Self>) {
        self.log(self.start_due_routines().await);
        self.log(self.start_due_watches().await);
    }

    pub fn spawn(self: &Rc<Self>, work: impl AsyncFnOnce(&Rc<Self>) + 'static) {
        let app = Rc::clone(self);
        self.platform.spawn(Box::pin(async move { work(&app).await }));
    }

    /// Replaces the stored secrets in a text or an address by their names.
    pub fn scrubber(&self) -> Scrubber {
        Scrubber::new(&self.platform.secrets())
    }

    async fn library(&self) -> Result<Arc<Library<P::Store>>, StoreError> {
        self.platform.library().await
    }

    fn browser(&self) -> Result<&dyn Browser> {
        self.platform.browser().ok_or_else(needs_browser)
    }

    fn now(&self) -> Millis {
        self.platform.now()
    }

    fn new_id(&self) -> RunId {
        RunId(self.platform.random_id())
    }

    /// A few characters that no page can guess.
    fn nonce(&self) -> String {
        self.platform.random_id()[..8].to_owned()
    }

    /// Keeps the process from being put to sleep during `work`.
    async fn awake<T>(&self, work: impl Future<Output = T>) -> T {
        let heartbeat = async {
            self.platform.stay_awake().await;
            std::future::pending().await
        };
        select(pin!(work), pin!(heartbeat)).await.factor_first().0
    }

    /// For a call whose failure the user can do nothing about.
    fn log<T>(&self, result: Result<T, impl std::fmt::Display>) {
        if let Err(error) = result {
            self.platform.warn(&error.to_string());
        }
    }
}

pub fn needs_browser() -> CommandError {
    let detail = "That needs your browser, so the web app cannot do it. Use the Shannon extension.";
    CommandError::new(ErrorCode::BadCommand, detail)
}
