//! The loop that starts each row of a batch, and notes how it went.

use super::{Job, saving};
use crate::commands::CommandError;
use crate::routines::repair;
use crate::runs::{Launch, Trigger, is_in_doubt, saved_row};
use crate::store::library;
use crate::worker::{Worker, log};
use agent::Replay;
use chrome::{frames, i18n, tabs};
use futures::future::{AbortHandle, Abortable};
use protocol::{
    ActionErrorKind, ErrorCode, Event, Routine, RoutineEvent, RowState, RunErrorKind, RunState, RunView, TabId, Values,
    Verb,
};
use std::rc::Rc;

/// So many in a row point to the page or the routine rather than to the rows, as when a session has expired.
const MAX_FAILURES: u32 = 3;
const MAX_DETAIL_CHARS: usize = 300;

impl Worker {
    pub(super) fn launch_batch(self: &Rc<Self>, job: &Rc<Job>) {
        if self.routines.batch(&job.id).is_none() {
            self.routines.batches.borrow_mut().push(Rc::clone(job));
        }
        let (handle, registration) = AbortHandle::new_pair();
        job.task.replace(Some(handle));
        let job = Rc::clone(job);
        // Its rows keep the worker awake while they work.
        self.spawn(async move |worker| Abortable::new(worker.carry_batch(&job), registration).await.unwrap_or(()));
    }

    async fn carry_batch(self: &Rc<Self>, job: &Rc<Job>) {
        loop {
            let worked = self.work_through(job).await;
            // No Resume can come between the decision to stop and the stop.
            let _turn = self.command_lock.lock().await;
            if let Err(refused) = worked {
                job.pause(Some(refused));
            }
            if job.state() != RunState::Running {
                return self.park(job).await;
            }
        }
    }

    /// Returns once the batch is no longer running and has no row under way.
    async fn work_through(self: &Rc<Self>, job: &Job) -> Result<(), CommandError> {
        while let Some(index) = job.position() {
            let id = job.run_id();
            if job.state() == RunState::Cancelled {
                self.retire_run(&id).await?;
            }
            if self.runs.get(&id).is_some() {
                job.batch.borrow_mut().rows[index].state = RowState::Running;
                self.publish_row(job, index);
            }
            let run = match self.rested(&id).await {
                Some(run) => Some(run),
                None => saved_row(&job.id).await?.filter(|run| run.id == id),
            };
            match run {
                Some(run) => self.settle_row(job, index, &run).await?,
                None if job.state() == RunState::Running => self.start_row(job, index).await?,
                None => return Ok(()),
            }
        }
        job.refusal.take();
        job.head.borrow_mut().state = RunState::Done;
        Ok(())
    }

    async fn start_row(self: &Rc<Self>, job: &Job, index: usize) -> Result<(), CommandError> {
        let tab = Some(self.batch_tab(job).await?);
        let values: Values = {
            let batch = job.batch.borrow();
            let mut values = batch.rows[index].values.clone();
            for (_, column, value) in job.private.iter().filter(|(row, ..)| *row == index) {
                values[*column].clone_from(value);
            }
            batch.columns.iter().cloned().zip(values).collect()
        };
        let head = job.head.borrow().clone();
        let launch = Launch {
            id: job.run_id(),
            conversation: head.conversation,
            window: head.window,
            task: head.routine.name.clone(),
            tab,
            replay: Some(Replay { routine: head.routine, values, is_unattended_row: true }),
            given: None,
        };
        self.start_on(Trigger::Row(job.id.clone()), launch).await
    }

    /// A new one if it has none, if its own was closed, or if a restart has given the id to another.
    async fn batch_tab(&self, job: &Job) -> Result<TabId, CommandError> {
        let held = job.head.borrow().tab.filter(|_| job.head.borrow().epoch == self.runs.epoch);
        if let Some(tab) = held
            && tabs::get(tab).await.is_ok()
        {
            return Ok(tab);
        }
        let window = job.head.borrow().window;
        let tab = tabs::create("about:blank", Some(window), true).await.map_err(|_| ErrorCode::NoTab)?.id;
        self.driver.await_blank(tab).await;
        job.head.borrow_mut().tab = Some(tab);
        job.head.borrow_mut().epoch.clone_from(&self.runs.epoch);
        saving::save(job, None).await?;
        Ok(tab)
    }

    /// A row that was paused is not resumed, because its page may have lost the fields that were filled in.
    async fn settle_row(self: &Rc<Self>, job: &Job, index: usize, run: &RunView) -> Result<(), CommandError> {
        let is_mute = run.state == RunState::Failed && self.is_tab_mute(job).await;
        self.retire_run(&run.id).await?;
        let (state, detail) = outcome(run, &job.head.borrow().routine, is_mute);
        {
            let row = &mut job.batch.borrow_mut().rows[index];
            (row.state, row.detail) = (state, protocol::clip(&detail, MAX_DETAIL_CHARS));
        }
        let (failures, is_repaired) = job.count(run, state);
        let has_ended = matches!(run.state, RunState::Done | RunState::Failed) || state == RowState::Failed;
        if !has_ended && !is_in_doubt(run) {
            job.pause(None);
        } else if failures >= MAX_FAILURES {
            job.pause(Some(ErrorCode::RowsFailing.into()));
        }
        saving::save(job, Some(index)).await?;
        self.publish_row(job, index);
        if is_repaired {
            // Its card offers to keep the repair.
            log(library().await?.save_run(run, chrome::now()).await);
            self.panels.tell_watchers(&run.conversation, &Event::Run(Box::new(run.clone())));
        }
        Ok(())
    }

    async fn is_tab_mute(&self, job: &Job) -> bool {
        let Some(tab) = job.head.borrow().tab else { return false };
        let frames = frames::all(tab).await.unwrap_or_default();
        self.driver.has_dialog(tab) || frames.iter().any(|frame| frame.frame_id == 0 && frame.error_occurred)
    }

    fn publish_row(&self, job: &Job, index: usize) {
        let row = RoutineEvent::Row { batch: job.id.clone(), index, row: job.batch.borrow().rows[index].clone() };
        self.panels.tell_watchers(&job.message.conversation, &Event::Routines(row));
    }
}

impl Job {
    fn pause(&self, why: Option<CommandError>) {
        if self.state() == RunState::Running {
            self.head.borrow_mut().state = RunState::Paused;
            self.refusal.replace(why);
        }
    }

    /// Counts a run as settled. Gives the failures in a row, and whether it is the first to have mended a step.
    fn count(&self, run: &RunView, state: RowState) -> (u32, bool) {
        let mut head = self.head.borrow_mut();
        head.serial += 1;
        head.sources.absorb(&run.sources);
        match state {
            RowState::Done => head.failures = 0,
            RowState::Failed | RowState::Uncertain => head.failures += 1,
            RowState::Waiting | RowState::Running => {}
        }
        let mut is_repaired = false;
        if state == RowState::Done {
            repair(&mut head.routine, run);
            for (step, _) in run.replay.iter().flat_map(|replay| &replay.repairs) {
                is_repaired |= head.repaired.insert(*step);
            }
        }
        (head.failures, is_repaired)
    }
}

/// What a row's run comes to. One that was cut off before it could have sent anything waits for another turn.
///
/// `is_mute` says that the page it ended on tells nothing, because it did not load or a dialog blocks it.
fn outcome(run: &RunView, routine: &Routine, is_mute: bool) -> (RowState, String) {
    let position = run.replay.as_ref().map_or(0, |replay| replay.position);
    let say = |key: &str| i18n::message(key, &[&(position + 1).min(routine.steps.len()).to_string()]);
    let may_have_sent = |steps: usize| routine.steps.iter().take(steps).any(|step| may_send(step.verb));
    let is_unanswered = matches!(last_error(run), Some(ActionErrorKind::Unresponsive | ActionErrorKind::Failed));
    match run.state {
        RunState::Done => (RowState::Done, run.answer.clone()),
        RunState::Cancelled if last_error(run).is_some_and(ActionErrorKind::is_denial) => {
            (RowState::Failed, say("row_detail_denied"))
        }
        RunState::Failed => {
            let why = run.error.as_ref().map_or("", |error| &error.detail);
            let is_uncertain = match run.error.as_ref().map(|error| error.kind) {
                Some(RunErrorKind::Uncertain) => true,
                Some(RunErrorKind::Rejected | RunErrorKind::BadValue) => false,
                _ => (is_mute && may_have_sent(position)) || (is_unanswered && may_have_sent(position + 1)),
            };
            let state = if is_uncertain { RowState::Uncertain } else { RowState::Failed };
            (state, format!("{} {why}", say("row_detail_failed")).trim_end().to_owned())
        }
        _ if is_in_doubt(run) || may_have_sent(position + 1) => (RowState::Uncertain, say("row_detail_cut_off")),
        _ => (RowState::Waiting, String::new()),
    }
}

fn last_error(run: &RunView) -> Option<ActionErrorKind> {
    Some(run.steps.last()?.error.as_ref()?.kind)
}

fn may_send(verb: Verb) -> bool {
    !matches!(verb, Verb::Type | Verb::Hover | Verb::Scroll | Verb::Wait)
}
