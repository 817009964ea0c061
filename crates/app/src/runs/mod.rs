//! Runs as jobs: a task, a routine's replay or an outside program's work in a tab.
//!
//! A conversation has one saved run, its latest, which is kept after its end for a follow-up or a second try. A batch
//! has one too, under its own id, which no other run can displace.

mod control;
pub mod driven;
mod effects;
mod files;
mod model_calls;
mod start;

pub use start::Launch;

use crate::jobs::{Job, Registry, Saved, Status};
use crate::{App, Platform, Result};
use agent::{RUN_VERSION, RestoreError, Run};
use library::{Entry, StoreError};
use protocol::{ConversationId, Need, RunErrorKind, RunId, RunState, RunView, TabId, WindowId};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Serialize, Deserialize)]
pub struct RunJob {
    run: RefCell<Run>,
    #[serde(rename = "surroundings")]
    context: RefCell<RunContext>,
    /// Whether a notification is up. `None` when an earlier process may have put one up.
    #[serde(skip)]
    pub(crate) is_notified: Cell<Option<bool>>,
    /// Whether its card was last published as there, which a batch's row seldom is.
    #[serde(skip)]
    is_shown: Cell<bool>,
    /// A driven run's card as it was last published. A program may look many times a second and change nothing.
    #[serde(skip)]
    published: RefCell<Option<RunView>>,
    /// `Some` for a moment after its progress was published, with whether there has been more since.
    #[serde(skip)]
    recent_progress: Cell<Option<bool>>,
    /// How often it has been saved before an action, which makes a delayed save needless.
    #[serde(skip)]
    saves: Cell<u32>,
    /// The id and the text of the last PDF that its tab showed.
    #[serde(skip)]
    pdf: RefCell<(String, String)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct RunContext {
    window: WindowId,
    epoch: String,
    language: Option<String>,
    /// The user cancelled Chrome's debugging bar and chose to go on.
    without_debugger: bool,
    /// What is to be watched for once the run is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    then_watch: Option<String>,
    #[serde(rename = "occasion")]
    trigger: Trigger,
}

/// Why a run was started, where that changes how it is kept and how it ends.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    #[default]
    Asked,
    /// The tab was opened for it.
    Scheduled(TabId),
    /// A row of this batch. It is no entry of its conversation, and has a card only while it waits for the user.
    Row(RunId),
    /// The outside program of this name asked for it, which its card says.
    Called(String),
}

/// Whether the run cannot tell if its last action happened.
pub fn is_uncertain(run: &RunView) -> bool {
    run.request.as_ref().is_some_and(|request| matches!(request.need, Need::Uncertain { .. }))
}

/// Where the files of the conversation's latest task are kept.
fn files_key(conversation: &ConversationId) -> String {
    format!("files:{conversation}")
}

impl RunJob {
    fn new(run: Run, context: RunContext) -> Self {
        Self {
            is_shown: Cell::new(run.view().state == RunState::Waiting),
            run: RefCell::new(run),
            context: RefCell::new(context),
            is_notified: Cell::new(None),
            published: RefCell::default(),
            recent_progress: Cell::new(None),
            saves: Cell::new(0),
            pdf: RefCell::default(),
        }
    }

    pub fn view(&self) -> RunView {
        self.run.borrow().view().clone()
    }

    pub fn window(&self) -> WindowId {
        self.context.borrow().window
    }

    pub fn state(&self) -> RunState {
        self.run.borrow().view().state
    }

    pub fn tab(&self) -> Option<TabId> {
        self.run.borrow().tab()
    }

    pub fn is_driven(&self) -> bool {
        self.run.borrow().is_driven()
    }

    pub(crate) fn trigger(&self) -> Trigger {
        self.context.borrow().trigger.clone()
    }

    pub(crate) fn has_card(&self) -> bool {
        self.batch().is_none() || (self.state() == RunState::Waiting && !self.is_uncertain_row())
    }

    pub(crate) fn holds_request(&self, id: &str) -> bool {
        self.run.borrow().holds(id)
    }

    /// The batch that the run is a row of.
    fn batch(&self) -> Option<RunId> {
        match self.trigger() {
            Trigger::Row(batch) => Some(batch),
            _ => None,
        }
    }

    /// A batch marks such a row as uncertain and goes on, rather than wait for the user.
    fn is_uncertain_row(&self) -> bool {
        self.batch().is_some() && is_uncertain(self.run.borrow().view())
    }

    /// Whether the run has the tab to itself. A paused run has handed its tab back to the user.
    fn holds_tab(&self, tab: TabId) -> bool {
        self.tab() == Some(tab) && matches!(self.state(), RunState::Running | RunState::Waiting)
    }

    pub(crate) fn conversation(&self) -> ConversationId {
        self.run.borrow().view().conversation.clone()
    }
}

impl Saved for RunJob {
    const PREFIXES: &[&str] = &["live:", "ended:"];
    const VERSION: (&str, u32) = ("/run/version", RUN_VERSION);

    fn key(&self) -> String {
        self.batch().map_or_else(|| self.conversation().0, |batch| batch.0)
    }

    fn status(&self) -> Option<Status> {
        Some(if self.state().is_over() { Status::Halted } else { Status::Active })
    }

    /// A damaged one does not stand in the way of the conversation's next run.
    fn read(mut saved: Value) -> Result<Option<Self>, StoreError> {
        let mut take = |field| saved.get_mut(field).map(Value::take).unwrap_or_default();
        match Run::restore(take("run")) {
            Ok(run) => Ok(serde_json::from_value(take("surroundings")).ok().map(|context| Self::new(run, context))),
            Err(RestoreError::Damaged(_)) => Ok(None),
            Err(RestoreError::Newer) => Err(StoreError::Newer),
        }
    }
}

impl Job for RunJob {
    fn id(&self) -> RunId {
        self.run.borrow().view().id.clone()
    }

    fn shown_in(&self) -> Option<ConversationId> {
        Some(self.conversation())
    }

    fn entries(&self) -> Vec<Entry> {
        Vec::from_iter(self.has_card().then(|| Entry::Run(self.view())))
    }

    fn is_busy(&self, _: &Registry) -> bool {
        self.state() == RunState::Running
    }

    async fn restore<P: Platform>(app: &Rc<App<P>>) -> Result<()> {
        let mut jobs = Vec::new();
        for saved in app.store.list_json(Self::PREFIXES, &[Status::Active], "").await? {
            jobs.extend((P::run_handlers().await.read)(saved).ok().flatten());
        }
        jobs.sort_by_key(|job| job.run.borrow().view().started_at);
        for job in jobs.into_iter().map(Rc::new) {
            let is_restarted = std::mem::replace(&mut job.context.borrow_mut().epoch, app.epoch.clone()) != app.epoch;
            if is_restarted {
                job.run.borrow_mut().interrupt(RunErrorKind::Restarted);
            }
            app.jobs.insert(&job);
            // A driven run ends on being restored, which has yet to be saved.
            if is_restarted || job.state() == RunState::Running || job.state().is_over() {
                app.launch_run(&job);
            }
        }
        Ok(())
    }

    async fn halt<P: Platform>(app: &Rc<App<P>>, id: &RunId, state: RunState) -> Result<bool> {
        let halt =
            |run: &mut Run| if state == RunState::Paused { run.interrupt(RunErrorKind::Restarted) } else { run.stop() };
        Ok(app.steer(id, halt).is_ok())
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, conversations: &[ConversationId]) -> Result<()> {
        for conversation in conversations {
            let latest = app.latest_run(conversation).await.map(|run| run.id.0).unwrap_or_default();
            if app.is_deleted(&[&conversation.0, &latest]).await? {
                app.forget_run(conversation).await?;
            }
        }
        Ok(())
    }
}

impl<P: Platform> App<P> {
    /// Those that are not over, or whose end is yet to be saved.
    pub fn runs(&self) -> Vec<Rc<RunJob>> {
        self.jobs.of_kind()
    }

    pub fn run(&self, id: &RunId) -> Option<Rc<RunJob>> {
        self.jobs.get(id)
    }

    pub fn run_of(&self, conversation: &ConversationId) -> Option<Rc<RunJob>> {
        self.runs().into_iter().rfind(|job| job.conversation() == *conversation)
    }

    /// The run that has the tab to itself.
    pub fn run_in(&self, tab: TabId) -> Option<Rc<RunJob>> {
        self.runs().into_iter().find(|job| job.holds_tab(tab))
    }

    /// Whether the card of a run waits for the user in this window.
    pub fn is_run_waiting_in(&self, window: WindowId) -> bool {
        let run = self.clients.conversation_in(window).and_then(|id| self.run_of(&id));
        run.is_some_and(|job| job.state() == RunState::Waiting)
    }

    /// The run as it stands, unless it was never started or was cut off before it was saved.
    pub async fn find_run(&self, id: &RunId) -> Result<Option<RunView>> {
        if let Some(job) = self.run(id) {
            return Ok(Some(job.view()));
        }
        let Some(Entry::Run(recorded)) = self.library().await?.entry(id).await? else { return Ok(None) };
        let saved = self.saved_run(&recorded.conversation).await?.map(|job| job.view());
        Ok(saved.filter(|saved| saved.id == *id).or_else(|| Some(recorded).filter(|run| run.state.is_over())))
    }

    /// The conversation's latest run as it was last saved, which a kill may have kept from reaching the library.
    pub(crate) async fn latest_run(&self, id: &ConversationId) -> Option<RunView> {
        match self.run_of(id) {
            Some(job) => {
                // Whoever is shown this view must be told of the next, even if that has been published before.
                job.published.take();
                Some(job.view())
            }
            None => self.saved_view(&id.0).await.ok()?,
        }
    }

    /// The latest run of a conversation or row of a batch. Only its view is read, so that a row that cannot be restored
    /// is known to have begun, and showing a conversation loads none of the agent's code.
    pub(crate) async fn saved_view(&self, key: &str) -> Result<Option<RunView>, StoreError> {
        let Some(saved) = self.store.find_json(RunJob::PREFIXES, key).await? else { return Ok(None) };
        RunView::deserialize(&saved["run"]["view"]).map(Some).map_err(|_| StoreError::Newer)
    }

    /// The conversation of a scheduled run that waits for the user and is shown nowhere, unless `shown` has a job.
    pub(crate) fn unseen_scheduled_run(&self, shown: Option<&ConversationId>) -> Option<ConversationId> {
        let is_in_use = |id: &ConversationId| self.run_of(id).is_some() || self.ensure_idle(id).is_err();
        let mut waiting = self.runs();
        waiting.retain(|job| matches!(job.trigger(), Trigger::Scheduled(_)) && job.state() == RunState::Waiting);
        let unseen =
            waiting.iter().map(|job| job.conversation()).find(|id| self.clients.windows_showing(id).is_empty());
        unseen.filter(|_| !shown.is_some_and(is_in_use))
    }

    pub(crate) async fn forget_ended_run(self: &Rc<Self>, id: &ConversationId) -> Result<()> {
        match self.latest_run(id).await {
            Some(latest) if latest.state.is_over() => self.forget_run(id).await,
            _ => Ok(()),
        }
    }

    /// Stops the conversation's run, and removes what is saved of it outside the library.
    async fn forget_run(self: &Rc<Self>, id: &ConversationId) -> Result<()> {
        if let Some(job) = self.run_of(id) {
            self.end_run(&job.id()).await;
        }
        self.store.forget::<RunJob>(&id.0).await?;
        Ok(self.store.set_value::<()>(&files_key(id), None).await?)
    }

    async fn saved_run(&self, conversation: &ConversationId) -> Result<Option<RunJob>, StoreError> {
        let Some(saved) = self.store.find_json(RunJob::PREFIXES, &conversation.0).await? else { return Ok(None) };
        (P::run_handlers().await.read)(saved)
    }

    fn is_tab_held_by_other(&self, tab: TabId, job: &Rc<RunJob>) -> bool {
        self.runs().iter().any(|other| !Rc::ptr_eq(other, job) && other.holds_tab(tab))
    }
}
