//! Routines: keeping them, recording them, and starting them from a command, a shortcut, a schedule or a file.

pub mod approvals;
mod batch;
pub mod recording;
mod schedule;

use crate::commands::CommandError;
use crate::runs::Launch;
use crate::store::library;
use crate::worker::{Worker, log};
use agent::Replay;
use protocol::{
    ConversationId, ErrorCode, Event, Routine, RoutineCommand, RoutineEvent, RunId, TabId, Values, WindowId, Workflow,
};
use std::cell::RefCell;
use std::rc::Rc;
use tokio::sync::Mutex;

#[derive(Default)]
pub struct Routines {
    /// The batches that are working, or finishing a row.
    batches: RefCell<Vec<Rc<batch::Job>>>,
    recording: RefCell<Option<recording::Recording>>,
    /// Held while the stored timetable is read and changed.
    timetable: Mutex<()>,
}

impl Worker {
    pub async fn handle_routine_command(
        self: &Rc<Self>,
        window: WindowId,
        command: RoutineCommand,
    ) -> Result<Option<RoutineEvent>, CommandError> {
        match command {
            RoutineCommand::FromRun { run } => {
                let run = self.find_run(&run).await?.ok_or(ErrorCode::NoSuchRun)?;
                let routine = agent::routine::from_run(&run).map_err(bad_routine)?;
                return Ok(Some(RoutineEvent::Draft { routine, unrecorded: Vec::new(), is_recording: false }));
            }
            RoutineCommand::Record { tab } => self.start_recording(tab).await?,
            RoutineCommand::StopRecording { keep } => return self.stop_recording(keep).await,
            RoutineCommand::DiscardDraft => recording::keep_draft(None).await?,
            RoutineCommand::Save { routine } => {
                return Ok(Some(RoutineEvent::Saved { id: self.save_routine(routine).await? }));
            }
            RoutineCommand::Delete { id } => {
                library().await?.delete_automation::<Routine>(&id).await?;
                approvals::set(&Routine { id, ..Routine::default() }, Vec::new()).await?;
                self.announce_change().await;
            }
            RoutineCommand::Run { id, values, tab } => self.run_routine(window, &id, values, tab).await?,
            RoutineCommand::PreviewBatch { id, file, mappings } => {
                return Ok(Some(RoutineEvent::Preview(batch::plan(&runnable(&id).await?, &file, &mappings).await?.0)));
            }
            RoutineCommand::RunBatch { id, file, mappings, tab } => {
                self.reload_preferences().await;
                self.start_batch(window, runnable(&id).await?, &file, &mappings, tab).await?;
            }
            RoutineCommand::PauseBatch { batch } => self.pause_batch(&batch).await?,
            RoutineCommand::ResumeBatch { batch } => self.resume_batch(&batch, window).await?,
            RoutineCommand::KeepRepairs { run, keep } => self.settle_repairs(&run, keep).await?,
        }
        Ok(None)
    }

    /// Sends the list to all panels, and brings the alarm in step with it.
    pub async fn announce_routines(&self) {
        let announced = async {
            let mut list = library().await?.automations::<Routine>().await?;
            for routine in &mut list {
                routine.approved = approvals::of(routine).await?;
            }
            let due = self.update_timetable(&list).await?;
            self.panels.tell_all(&Event::Routines(RoutineEvent::Routines { list, due }));
            Ok::<(), CommandError>(())
        };
        log(announced.await);
        self.announce_recording();
    }

    /// Gives a stopped replay its routine as it is now. One that has been deleted goes on as it was.
    pub async fn refresh_replay(&self, id: &str, adopt: impl FnOnce(Routine) -> bool) -> Result<(), CommandError> {
        let Some(mut routine) = library().await?.automation::<Routine>(id).await? else { return Ok(()) };
        agent::routine::check(&routine).map_err(bad_routine)?;
        routine.approved = approvals::of(&routine).await?;
        let lost = "Its steps have changed too much to tell where this run stands. Run it anew.";
        if adopt(routine) { Ok(()) } else { Err(bad_routine(lost.to_owned())) }
    }

    /// Runs the routine that has this shortcut, with its defaults.
    pub async fn routine_shortcut(
        self: &Rc<Self>,
        number: u8,
        window: WindowId,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let mut routines = library().await?.automations::<Routine>().await?;
        routines.retain(|routine| routine.shortcut == Some(number));
        let routine = routines.iter().max_by_key(|routine| routine.enabled).ok_or(ErrorCode::NoShortcut)?;
        self.run_routine(window, &routine.id, Values::new(), tab).await
    }

    /// A shortcut starts one routine, so the one that had it before loses it.
    async fn save_routine(&self, mut routine: Routine) -> Result<String, CommandError> {
        let (library, is_new) = (library().await?, routine.id.is_empty());
        if is_new {
            routine.id = chrome::random_id();
        }
        agent::routine::check(&routine).map_err(bad_routine)?;
        let approved = std::mem::take(&mut routine.approved);
        let old = library.automation::<Routine>(&routine.id).await?;
        library.save_automation(&routine, is_new, chrome::now()).await?;
        for mut workflow in library.automations::<Workflow>().await? {
            if old.as_ref().is_some_and(|old| assistant::workflow::follow_renames(&mut workflow, old, &routine)) {
                library.save_automation(&workflow, false, chrome::now()).await?;
                self.announce_workflows().await;
            }
        }
        approvals::set(&routine, approved).await?;
        for rival in library.automations::<Routine>().await? {
            if rival.id != routine.id && rival.shortcut.is_some() && rival.shortcut == routine.shortcut {
                library.save_automation(&Routine { shortcut: None, ..rival }, false, chrome::now()).await?;
            }
        }
        self.announce_change().await;
        Ok(routine.id)
    }

    async fn run_routine(
        self: &Rc<Self>,
        window: WindowId,
        id: &str,
        values: Values,
        tab: Option<TabId>,
    ) -> Result<(), CommandError> {
        let (routine, ()) = futures::join!(runnable(id), self.reload_preferences());
        let routine = routine?;
        let is_known = |name: &&String| routine.parameters.iter().any(|parameter| parameter.name == **name);
        if let Some(name) = values.keys().find(|name| !is_known(name)) {
            return Err(bad_routine(format!("It has no parameter “{name}”. Leave that value out.")));
        }
        self.check_free(tab)?;
        // It runs beside whatever is under way, in a conversation of its own.
        let shown = self.panels.state(window).and_then(|state| state.conversation);
        // A run that has ended is still held until it has been saved.
        let has_run = |id: &ConversationId| self.runs.of_conversation(id).is_some_and(|slot| !slot.state().is_over());
        let held =
            shown.clone().filter(|id| !has_run(id) && !self.has_working_batch(id) && !self.chats.is_answering(id));
        let conversation = self.conversation_for(window, held, &routine.name).await?;
        if shown.as_ref() != Some(&conversation) {
            self.show(window, Some(conversation.clone()), None).await?;
        }
        let (id, task) = (RunId(chrome::random_id()), routine.name.clone());
        let replay = Some(Replay { routine, values, is_unattended_row: false });
        self.start_in(Launch { id, conversation, window, task, tab, replay, given: None }).await
    }

    async fn settle_repairs(&self, id: &RunId, keep: bool) -> Result<(), CommandError> {
        let run = self.find_run(id).await?.ok_or(ErrorCode::NoSuchRun)?;
        if let Some(replay) = run.replay.as_ref().filter(|replay| keep && !replay.repairs.is_empty()) {
            let mut routine =
                library().await?.automation::<Routine>(&replay.routine).await?.ok_or(ErrorCode::NotFound)?;
            if routine.steps.len() != replay.total {
                return Err(bad_routine("Its steps have changed since this run. Run it again to mend it.".to_owned()));
            }
            routine.approved = approvals::of(&routine).await?;
            repair(&mut routine, &run);
            self.save_routine(routine).await?;
        }
        self.clear_repairs(run).await
    }

    /// A run would be recorded as the user's own doing, and would take a batch's page from under it.
    pub fn check_free(&self, tab: Option<TabId>) -> Result<(), CommandError> {
        let is_taken = |tab| self.runs.is_held(tab) || self.is_reserved(tab);
        if tab.is_some_and(is_taken) { Err(ErrorCode::Busy.into()) } else { Ok(()) }
    }

    /// Whether the tab is being recorded, or is that of a batch, which keeps it between its rows.
    pub fn is_reserved(&self, tab: TabId) -> bool {
        self.routines.records(tab) || self.working_batches().contains(&Some(tab))
    }

    async fn announce_change(&self) {
        futures::join!(self.announce_routines(), self.announce_library_change());
    }
}

async fn runnable(id: &str) -> Result<Routine, CommandError> {
    let routine = library().await?.automation::<Routine>(id).await?.ok_or(ErrorCode::NotFound)?;
    if !routine.enabled {
        return Err(CommandError::new(ErrorCode::SwitchedOff, &routine.name));
    }
    // An import does not check it.
    agent::routine::check(&routine).map_err(bad_routine)?;
    Ok(routine)
}

/// Puts a run's repairs into its routine. They name controls of its pages, so its labels come along.
fn repair(routine: &mut Routine, run: &protocol::RunView) {
    for (index, repaired) in run.replay.iter().flat_map(|replay| &replay.repairs) {
        if let Some(step) = routine.steps.get_mut(*index) {
            step.clone_from(repaired);
            routine.sources.absorb(&run.sources);
        }
    }
}

fn bad_routine(cause: String) -> CommandError {
    CommandError::new(ErrorCode::BadRoutine, cause)
}
