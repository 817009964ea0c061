//! The loop that starts each row of a batch, and notes how it went.

use super::BatchJob;
use crate::routines::apply_repairs;
use crate::runs::is_uncertain;
use crate::{App, Launch, Platform, Result, Trigger};
use agent::Replay;
use protocol::{
    ActionErrorKind, CommandError, ErrorCode, Event, Routine, RoutineEvent, RowState, RunErrorKind, RunState, RunView,
    TabId, Values, Verb,
};
use std::rc::Rc;

/// This many failures in a row point to the page or the routine rather than to the rows, as when a session has expired.
const MAX_FAILURES: u32 = 3;
const MAX_DETAIL_CHARS: usize = 300;

impl<P: Platform> App<P> {
    /// Its rows keep the process awake while they work.
    pub(super) fn launch_batch(self: &Rc<Self>, job: &Rc<BatchJob>) {
        self.jobs.insert(job);
        self.launch(job, async |app, job| {
            loop {
                let worked = (P::automation_handlers().await.rows)(app, job).await;
                // No Resume can come between the decision to stop and the stop.
                let _lock = app.command_lock.lock().await;
                if let Err(error) = worked {
                    job.pause(Some(error));
                }
                if job.state() != RunState::Running {
                    return app.end_batch(job).await;
                }
            }
        });
    }

    /// Releases a batch whose rows have stopped.
    async fn end_batch(&self, job: &BatchJob) {
        let (recorded, conversation) = (self.record_batch(job).await, job.conversation());
        self.jobs.remove(job);
        self.publish(job.card());
        self.release_unused().await;
        if let Err(error) = recorded {
            self.clients.send_watchers(&conversation, &error.event());
        }
        if job.state() != RunState::Cancelled && !self.clients.is_watched(&conversation) {
            let protocol::Batch { name, rows, .. } = job.batch.borrow().clone();
            let done = rows.iter().filter(|row| row.state == RowState::Done).count().to_string();
            let key = if job.state() == RunState::Paused { "notify_batch_paused" } else { "notify_batch_ended" };
            let text = self.platform.message(key, &[&done, &rows.len().to_string()]);
            self.notify_of_result(&conversation, &name, &text).await;
        }
    }

    /// Returns once the batch is no longer running and has no row under way.
    pub(crate) async fn run_rows(self: &Rc<Self>, job: &BatchJob) -> Result<()> {
        while let Some(index) = job.position() {
            let id = job.run_id();
            if job.state() == RunState::Cancelled {
                self.end_run(&id).await;
            }
            if self.run(&id).is_some() {
                job.batch.borrow_mut().rows[index].state = RowState::Running;
                self.publish_row(job, index);
            }
            let run = match self.until_held_run_halts(&id).await {
                Some(run) => Some(run),
                None => self.saved_view(&job.id.0).await?.filter(|run| run.id == id),
            };
            match run {
                Some(run) => self.record_row_outcome(job, index, &run).await?,
                None if job.state() == RunState::Running => self.start_row(job, index).await?,
                None => return Ok(()),
            }
        }
        job.refusal.take();
        job.head.borrow_mut().state = RunState::Done;
        Ok(())
    }

    async fn start_row(self: &Rc<Self>, job: &BatchJob, index: usize) -> Result<()> {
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
            private: Vec::new(),
        };
        self.start_run(Trigger::Row(job.id.clone()), launch).await
    }

    /// A new one if it has none, if its own was closed, or if a restart has given the id to another.
    async fn batch_tab(&self, job: &BatchJob) -> Result<TabId> {
        let held = job.head.borrow().tab.filter(|_| job.head.borrow().epoch == self.epoch);
        if let Some(tab) = held
            && self.browser()?.tab(tab).await.is_some()
        {
            return Ok(tab);
        }
        let window = job.head.borrow().window;
        let tab = self.browser()?.open_tab("about:blank", Some(window), true).await.map_err(|_| ErrorCode::NoTab)?.id;
        job.head.borrow_mut().tab = Some(tab);
        job.head.borrow_mut().epoch.clone_from(&self.epoch);
        self.save_batch(job, None).await?;
        Ok(tab)
    }

    /// A row that was paused is not resumed, because its page may have lost the fields that were filled in.
    async fn record_row_outcome(self: &Rc<Self>, job: &BatchJob, index: usize, run: &RunView) -> Result<()> {
        let is_unavailable = run.state == RunState::Failed && self.is_batch_page_unavailable(job).await;
        self.end_run(&run.id).await;
        let (state, detail) = outcome(&self.platform, run, &job.head.borrow().routine, is_unavailable);
        {
            let row = &mut job.batch.borrow_mut().rows[index];
            (row.state, row.detail) = (state, protocol::clip(&detail, MAX_DETAIL_CHARS));
        }
        let (failures, is_repaired) = job.count(run, state);
        let has_ended = matches!(run.state, RunState::Done | RunState::Failed) || state == RowState::Failed;
        if !has_ended && !is_uncertain(run) {
            job.pause(None);
        } else if failures >= MAX_FAILURES {
            job.pause(Some(ErrorCode::RowsFailing.into()));
        }
        self.save_batch(job, Some(index)).await?;
        self.publish_row(job, index);
        if is_repaired {
            // Its card offers to keep the repair.
            self.log(self.library().await?.save_run(run, self.now()).await);
            self.clients.send_watchers(&run.conversation, &Event::Run(Box::new(run.clone())));
        }
        Ok(())
    }

    async fn is_batch_page_unavailable(&self, job: &BatchJob) -> bool {
        let (Some(tab), Some(browser)) = (job.head.borrow().tab, self.platform.browser()) else { return false };
        browser.is_page_unavailable(tab).await
    }

    fn publish_row(&self, job: &BatchJob, index: usize) {
        let row = RoutineEvent::Row { batch: job.id.clone(), index, row: job.batch.borrow().rows[index].clone() };
        self.clients.send_watchers(&job.message.conversation, &Event::Routines(row));
    }
}

impl BatchJob {
    fn pause(&self, why: Option<CommandError>) {
        if self.state() == RunState::Running {
            self.head.borrow_mut().state = RunState::Paused;
            self.refusal.replace(why);
        }
    }

    /// Counts a finished run. Gives the failures in a row, and whether it is the first to have repaired a step.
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
            apply_repairs(&mut head.routine, run);
            for (step, _) in run.replay.iter().flat_map(|replay| &replay.repairs) {
                is_repaired |= head.repaired.insert(*step);
            }
        }
        (head.failures, is_repaired)
    }
}

/// The outcome of a row's run. One that was cut off before it could have sent anything is run again.
///
/// `is_unavailable` says that the page it ended on tells nothing, because it did not load or a dialog blocks it.
fn outcome(platform: &impl Platform, run: &RunView, routine: &Routine, is_unavailable: bool) -> (RowState, String) {
    let position = run.replay.as_ref().map_or(0, |replay| replay.position);
    let say = |key: &str| platform.message(key, &[&(position + 1).min(routine.steps.len()).to_string()]);
    let may_have_sent = |steps: usize| routine.steps.iter().take(steps).any(|step| may_send(step.verb));
    let is_unanswered = matches!(last_error(run), Some(ActionErrorKind::Unresponsive | ActionErrorKind::Failed));
    match run.state {
        RunState::Done => (RowState::Done, run.answer.clone()),
        RunState::Cancelled if last_error(run).is_some_and(ActionErrorKind::is_denial) => {
            (RowState::Failed, say("row_detail_denied"))
        }
        RunState::Failed => {
            let why = run.error.as_ref().map_or("", |error| &error.detail);
            let may_have_saved = match run.error.as_ref().map(|error| error.kind) {
                Some(RunErrorKind::Uncertain) => true,
                Some(RunErrorKind::Rejected | RunErrorKind::BadValue) => false,
                _ => (is_unavailable && may_have_sent(position)) || (is_unanswered && may_have_sent(position + 1)),
            };
            let state = if may_have_saved { RowState::Uncertain } else { RowState::Failed };
            (state, format!("{} {why}", say("row_detail_failed")).trim_end().to_owned())
        }
        _ if is_uncertain(run) || may_have_sent(position + 1) => (RowState::Uncertain, say("row_detail_cut_off")),
        _ => (RowState::Waiting, String::new()),
    }
}

fn last_error(run: &RunView) -> Option<ActionErrorKind> {
    Some(run.steps.last()?.error.as_ref()?.kind)
}

fn may_send(verb: Verb) -> bool {
    !matches!(verb, Verb::Type | Verb::Hover | Verb::Scroll | Verb::Wait)
}
