//! Scheduled routines. The timetable in IndexedDB says when each is due, and one alarm wakes the worker for the
//! earliest. A time that has passed is made up once, however many went by.

use crate::commands::CommandError;
use crate::runs::{Launch, Trigger};
use crate::store::{library, store_error};
use crate::worker::{Worker, log};
use agent::Replay;
use chrome::storage::Area;
use chrome::{action, alarms, database, i18n, tabs};
use protocol::{ConversationId, Millis, Place, Routine, RunErrorKind, RunId, RunState, RunView, Schedule, TabId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::rc::Rc;

const TIMETABLE_KEY: &str = "timetable";
const ALARM: &str = "schedule";
/// How soon a run that could not be started is tried again, as when Chrome has no window open.
const RETRY_MINUTES: u32 = 5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct ScheduledRun {
    schedule: Schedule,
    due: Millis,
}

type Timetable = BTreeMap<String, ScheduledRun>;

impl Worker {
    /// Starts what is due. It runs at every start of the worker, so it reads no more than it must.
    pub async fn keep_appointments(self: &Rc<Self>) -> Result<(), CommandError> {
        let _turn = self.routines.timetable.lock().await;
        let mut timetable = read().await?;
        if timetable.is_empty() {
            return Ok(());
        }
        let now = chrome::now();
        let due: Vec<_> = timetable.clone().into_iter().filter(|(_, appointment)| appointment.due <= now).collect();
        for (id, appointment) in &due {
            let routine = library().await?.automation::<Routine>(id).await?;
            match routine.filter(|routine| routine.enabled && routine.schedule.is_some()) {
                Some(routine) => match self.start_scheduled(routine, appointment.due).await {
                    Ok(()) => drop(timetable.insert(id.clone(), next(appointment.schedule))),
                    Err(refused) => chrome::warn(&refused.to_string()),
                },
                None => drop(timetable.remove(id)),
            }
        }
        if !due.is_empty() {
            write(&timetable).await?;
            // In a task of its own, because it takes the timetable's turn too.
            self.spawn(async |worker| worker.announce_routines().await);
        }
        set_alarm(&timetable, now).await
    }

    /// Brings the timetable in step with the routines, and gives when each is next due.
    pub(super) async fn update_timetable(
        &self,
        routines: &[Routine],
    ) -> Result<BTreeMap<String, Millis>, CommandError> {
        let _turn = self.routines.timetable.lock().await;
        let old = read().await?;
        let appoint = |routine: &Routine| {
            let fresh = next(routine.schedule.filter(|_| routine.enabled)?);
            // A kept time is later than a fresh one only if the clock has been set back.
            let kept = old.get(&routine.id).filter(|kept| kept.schedule == fresh.schedule && kept.due <= fresh.due);
            Some((routine.id.clone(), kept.copied().unwrap_or(fresh)))
        };
        let timetable: Timetable = routines.iter().filter_map(appoint).collect();
        if timetable != old {
            write(&timetable).await?;
            set_alarm(&timetable, 0).await?;
        }
        Ok(timetable.into_iter().map(|(id, appointment)| (id, appointment.due)).collect())
    }

    /// The ids come from the due time, so a worker that was killed half way does not start it a second time.
    async fn start_scheduled(self: &Rc<Self>, routine: Routine, due: Millis) -> Result<(), CommandError> {
        let (library, id) = (library().await?, RunId(format!("{}-run-{due}", routine.id)));
        if self.find_run(&id).await?.is_some() {
            return Ok(());
        }
        for slot in self.runs.all().iter().filter(|slot| matches!(slot.occasion(), Trigger::Scheduled(_))) {
            let earlier = slot.view();
            match earlier.state {
                _ if earlier.replay.as_ref().is_none_or(|replay| replay.routine != routine.id) => {}
                RunState::Running | RunState::Waiting => return Ok(()),
                _ => self.retire_run(&earlier.id).await?,
            }
        }
        let tab = tabs::create("about:blank", None, false).await?;
        let launch = Launch {
            id,
            conversation: ConversationId(format!("{}-at-{due}", routine.id)),
            window: tab.window_id,
            task: routine.name.clone(),
            tab: Some(tab.id),
            replay: Some(Replay { routine, ..Replay::default() }),
            given: None,
        };
        let started = async {
            self.driver.await_blank(tab.id).await;
            library.begin(&launch.conversation, &launch.task, &Place::default(), chrome::now()).await?;
            self.start_on(Trigger::Scheduled(tab.id), launch).await
        };
        if let Err(refused) = started.await {
            log(tabs::close(tab.id).await);
            return Err(refused);
        }
        self.announce_library_change().await;
        Ok(())
    }

    /// Tells of a scheduled run's result, and closes the tabs that were opened for it unless the user is looking.
    pub async fn wind_up_scheduled(&self, run: &RunView, tab: TabId) {
        let (Some(replay), RunState::Done | RunState::Failed) = (&run.replay, run.state) else { return };
        let open = tabs::all().await.unwrap_or_default();
        if run.state == RunState::Done || !keeps_failed_tab(&replay.routine, tab, &open).await {
            for own in open.iter().filter(|open| !open.active && (open.id == tab || open.opener_tab_id == Some(tab))) {
                log(tabs::close(own.id).await);
            }
        }
        let result = match run.error.as_ref().map(|error| error.kind) {
            _ if run.state == RunState::Done => "notify_routine_done",
            Some(RunErrorKind::Rejected) => "notify_routine_rejected",
            Some(RunErrorKind::Uncertain) => "notify_routine_uncertain",
            _ => "notify_routine_failed",
        };
        let id = crate::notifications::result_id(&run.conversation);
        log(action::inform(&id, &replay.name, &i18n::message(result, &[])).await);
        self.announce_library_change().await;
    }
}

/// One tab of a routine's failures stays open to be looked at. More would pile up overnight.
async fn keeps_failed_tab(routine: &str, tab: TabId, open: &[tabs::Tab]) -> bool {
    let key = format!("failed-tab:{routine}");
    let kept = Area::Session.get(&key).await.unwrap_or_default();
    let is_first = open.iter().all(|open| kept != open.id.0);
    if is_first {
        log(Area::Session.set(&key, json!(tab)).await);
    }
    is_first
}

fn next(schedule: Schedule) -> ScheduledRun {
    ScheduledRun { schedule, due: schedule.next_after(chrome::now(), chrome::utc_offset) }
}

async fn read() -> Result<Timetable, CommandError> {
    let text = database::state(TIMETABLE_KEY).await.map_err(store_error)?;
    Ok(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
}

async fn write(timetable: &Timetable) -> Result<(), CommandError> {
    let text = json!(timetable).to_string();
    Ok(database::change_state(&[(TIMETABLE_KEY, Some(text.as_str()))]).await.map_err(store_error)?)
}

/// What was due by `tried` has been tried, and waits for a retry. Chrome rings at once for any other past time.
async fn set_alarm(timetable: &Timetable, tried: Millis) -> Result<(), CommandError> {
    let at = |due| if due > tried { due } else { tried + Millis::from(RETRY_MINUTES) * 60_000 };
    match timetable.values().map(|appointment| at(appointment.due)).min() {
        Some(when) => alarms::set(ALARM, when, RETRY_MINUTES).await?,
        None => alarms::clear(ALARM).await?,
    }
    Ok(())
}
