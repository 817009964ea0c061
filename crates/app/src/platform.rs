//! What the worker or the server gives the application.

use crate::batches::BatchJob;
use crate::chat::TurnJob;
use crate::jobs::Saved;
use crate::watches::WatchJob;
use crate::{App, Browser, ClientId, FileContent, Result, RunJob};
use agent::{Context, Run};
use assistant::Models;
use futures::future::LocalBoxFuture;
use library::{Library, Store, StoreError};
use protocol::{
    Attachment, Event, FileError, LibraryCommand, Millis, RoutineCommand, Secret, Settings, UserReply, WindowId,
    WorkflowCommand,
};
use serde_json::Value;
use std::rc::Rc;
use std::sync::Arc;

pub trait Platform: Sized + 'static {
    type Store: Store;
    type Models: Models;

    async fn library(&self) -> Result<Arc<Library<Self::Store>>, StoreError>;
    fn models(&self) -> &Self::Models;
    /// Without one, all that needs a tab is refused.
    fn browser(&self) -> Option<&dyn Browser>;

    /// As they were last loaded.
    fn settings(&self) -> Rc<Settings>;
    async fn reload_settings(&self) -> Result<()>;
    fn secrets(&self) -> Rc<[Secret]> {
        Rc::default()
    }

    fn now(&self) -> Millis;
    /// At least eight hexadecimal digits.
    fn random_id(&self) -> String;
    async fn sleep(&self, ms: u32);
    fn spawn(&self, work: LocalBoxFuture<'static, ()>);
    /// The process is not put to sleep until this future is dropped.
    async fn stay_awake(&self) {}

    /// `bytes` are those of `file`. Parsers can hang or panic, so they run apart from the application.
    async fn read_file(&self, file: &Attachment, bytes: &[u8]) -> Result<FileContent, FileError>;
    /// The text of a file in any encoding.
    async fn decode_text(&self, bytes: &[u8]) -> Option<String>;

    /// A message of `public/_locales`.
    fn message(&self, key: &str, substitutions: &[&str]) -> String;
    fn notify(&self, notice: Notice);
    fn warn(&self, message: &str);

    /// Each of these four leads to code that the worker loads only on first use.
    async fn answer_handler() -> AnswerHandler<Self> {
        Handlers::answer()
    }
    async fn run_handlers() -> RunHandlers<Self> {
        Handlers::runs()
    }
    async fn library_handler() -> LibraryHandler<Self> {
        Handlers::library()
    }
    async fn automation_handlers() -> AutomationHandlers<Self> {
        Handlers::automations()
    }
}

/// A change that the platform may have to follow up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    LibraryChanged,
    /// An import or a sync has brought page scripts.
    ScriptsChanged,
}

type Reply<'a> = LocalBoxFuture<'a, Result<Option<Event>>>;
type RowLoop<P> = for<'a> fn(&'a Rc<App<P>>, &'a BatchJob) -> LocalBoxFuture<'a, Result<()>>;
type RunLoop<P> = for<'a> fn(&'a Rc<App<P>>, &'a Rc<RunJob>, &'a dyn Browser) -> LocalBoxFuture<'a, ()>;
pub type AnswerHandler<P> = for<'a> fn(&'a Rc<App<P>>, &'a Rc<TurnJob>) -> LocalBoxFuture<'a, ()>;
pub struct RunHandlers<P> {
    pub(crate) read: fn(Value) -> Result<Option<RunJob>, StoreError>,
    pub(crate) work: RunLoop<P>,
    pub(crate) reply: fn(&mut Run, u32, &UserReply, &Context<'_>),
    pub(crate) watch: for<'a> fn(&'a Rc<App<P>>, &'a Rc<WatchJob>) -> LocalBoxFuture<'a, ()>,
}
pub type LibraryHandler<P> = for<'a> fn(&'a Rc<App<P>>, ClientId, LibraryCommand) -> Reply<'a>;
pub struct AutomationHandlers<P> {
    pub(crate) routines: for<'a> fn(&'a Rc<App<P>>, WindowId, RoutineCommand) -> Reply<'a>,
    pub(crate) workflows: for<'a> fn(&'a Rc<App<P>>, WindowId, WorkflowCommand) -> Reply<'a>,
    pub(crate) rows: RowLoop<P>,
}

/// The only entry points of the code that is loaded on first use.
pub struct Handlers;

impl Handlers {
    pub fn answer<P: Platform>() -> AnswerHandler<P> {
        |app, job| Box::pin(app.write_answer(job))
    }

    pub fn runs<P: Platform>() -> RunHandlers<P> {
        RunHandlers {
            read: RunJob::read,
            work: |app, job, browser| Box::pin(app.work_on_run(job, browser)),
            reply: Run::reply,
            watch: |app, job| Box::pin(app.carry_out_watch(job)),
        }
    }

    pub fn library<P: Platform>() -> LibraryHandler<P> {
        |app, client, command| Box::pin(app.handle_library_command(client, command))
    }

    pub fn automations<P: Platform>() -> AutomationHandlers<P> {
        AutomationHandlers {
            routines: |app, window, command| Box::pin(app.handle_routine_command(window, command)),
            workflows: |app, window, command| Box::pin(app.handle_workflow_command(window, command)),
            rows: |app, job| Box::pin(app.run_rows(job)),
        }
    }
}
