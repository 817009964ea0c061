//! Runs that a routine, a batch or a workflow starts, and waiting for them.

use super::{ActiveRun, RunContext, saving};
use crate::commands::CommandError;
use crate::store::library;
use crate::worker::Worker;
use agent::{Replay, Run, Start};
use library::Entry;
use protocol::{ConversationId, ErrorCode, Labelled, Need, RunId, RunState, RunView, TabId, WindowId};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

pub struct Launch {
    pub id: RunId,
    pub conversation: ConversationId,
    pub window: WindowId,
    pub task: String,
    pub tab: Option<TabId>,
    pub replay: Option<Replay>,
    /// Data from earlier steps. It is fenced, and never part of the task.
    pub given: Option<Labelled>,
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
pub fn is_in_doubt(run: &RunView) -> bool {
    run.request.as_ref().is_some_and(|request| matches!(request.need, Need::Uncertain { .. }))
}

impl ActiveRun {
    pub fn has_card(&self) -> bool {
        self.batch().is_none() || (self.state() == RunState::Waiting && !self.is_doubted_row())
    }

    /// A batch marks such a row as uncertain and goes on, rather than wait for the user.
    fn is_doubted_row(&self) -> bool {
        self.batch().is_some() && is_in_doubt(self.run.borrow().view())
    }
}

impl Worker {
    /// Does nothing if that run exists, so a caller that was cut off can simply call again.
    pub async fn start_in(self: &Rc<Self>, launch: Launch) -> Result<(), CommandError> {
        if self.find_run(&launch.id).await?.is_some() {
            return Ok(());
        }
        self.start_on(Trigger::Asked, launch).await
    }

    pub async fn start_on(self: &Rc<Self>, occasion: Trigger, launch: Launch) -> Result<(), CommandError> {
        let Launch { id, conversation, window, task, tab, mut replay, given } = launch;
        if let Some(Replay { routine, .. }) = &mut replay {
            routine.approved = crate::routines::approvals::of_saved(&routine.id).await?;
        }
        match self.runs.of_conversation(&conversation) {
            Some(slot) if slot.state() == RunState::Paused => drop(self.retire(&slot).await?),
            Some(slot) if !slot.state().is_over() => return Err(ErrorCode::StillAnswering.into()),
            _ => {}
        }
        self.dismiss_driven(tab);
        if tab.is_some_and(|tab| self.runs.is_held(tab)) {
            return Err(ErrorCode::Busy.into());
        }
        let library = library().await?;
        let (mut memories, mut language) = (Vec::new(), None);
        if replay.is_none() {
            let (all, record) = futures::try_join!(library.memories(), library.conversation(&conversation))?;
            memories = assistant::memory::recall(&all, &record.unwrap_or_default().pinned, &task);
            (language, _) = futures::join!(chrome::i18n::detect_language(&task), self.client.probe());
        }
        // The entry before a row is its batch, which is too large to read for each.
        let is_row = matches!(occasion, Trigger::Row(_));
        let now = if is_row { chrome::now() } else { self.next_entry_time(&conversation).await? };
        let start = Start { id, conversation, now, task, tab, selection: given, memories, replay, ..Start::default() };
        let epoch = self.runs.epoch.clone();
        let mut run = Run::new(start, None);
        if let Trigger::Called(caller) = &occasion {
            run.name_driver(caller);
        }
        let slot = ActiveRun::new(run, RunContext { window, epoch, language, occasion, ..Default::default() });
        if !is_row {
            library.save_run(&slot.view(), chrome::now()).await?;
        }
        saving::save(&slot).await?;
        slot.notified.set(Some(false));
        self.runs.slots.borrow_mut().push(Rc::clone(&slot));
        self.launch(&slot);
        Ok(())
    }

    /// Resolves when the run is over or paused. Waiting does not keep the worker awake.
    pub async fn until_rested(self: &Rc<Self>, id: &RunId) -> Result<RunView, CommandError> {
        match self.rested(id).await {
            Some(view) => Ok(view),
            None => Ok(self.find_run(id).await?.ok_or(ErrorCode::NoSuchRun)?),
        }
    }

    /// [`Self::until_rested`] for a run that this worker holds. A batch's row also rests when it is in doubt.
    pub async fn rested(&self, id: &RunId) -> Option<RunView> {
        let slot = self.runs.get(id)?;
        loop {
            let rested = self.runs.rested.notified();
            // One that is over is let go of only once it has been saved.
            if slot.state() == RunState::Paused || self.runs.get(id).is_none() || slot.is_doubted_row() {
                return Some(slot.view());
            }
            rested.await;
        }
    }

    /// The run as it stands, unless it was never started or was cut off before it was saved.
    pub async fn find_run(&self, id: &RunId) -> Result<Option<RunView>, CommandError> {
        if let Some(slot) = self.runs.get(id) {
            return Ok(Some(slot.view()));
        }
        let Some(Entry::Run(entered)) = library().await?.entry(id).await? else { return Ok(None) };
        let saved = saving::latest(&entered.conversation).await?.map(|(run, _)| run.view().clone());
        Ok(saved.filter(|saved| saved.id == *id).or_else(|| Some(entered).filter(|run| run.state.is_over())))
    }

    /// Stops a run, if this worker holds it, and waits until that is saved.
    pub async fn retire_run(self: &Rc<Self>, id: &RunId) -> Result<(), CommandError> {
        match self.runs.get(id) {
            Some(slot) => self.retire(&slot).await.map(drop),
            None => Ok(()),
        }
    }

    /// Takes the offer to keep a run's repairs off its card.
    pub async fn clear_repairs(&self, mut view: RunView) -> Result<(), CommandError> {
        let slot = match self.runs.get(&view.id) {
            Some(slot) => Some(slot),
            None => {
                let saved = saving::latest(&view.conversation).await?.filter(|(run, _)| run.view().id == view.id);
                saved.map(|(run, surroundings)| ActiveRun::new(run, surroundings))
            }
        };
        if let Some(slot) = slot {
            slot.run.borrow_mut().take_repairs();
            saving::save(&slot).await?;
            view = slot.view();
        }
        view.replay.iter_mut().for_each(|replay| replay.repairs.clear());
        library().await?.save_run(&view, chrome::now()).await?;
        self.panels.tell_watchers(&view.conversation.clone(), &protocol::Event::Run(Box::new(view)));
        Ok(())
    }
}
