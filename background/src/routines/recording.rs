//! Recording by hand: puts the recorder into each document of the recorded tab, and of the tabs that it opens.
//!
//! The recording is kept in `storage.session`. A step or a navigation wakes a sleeping worker, which finds it there.

use super::{Routines, bad_routine};
use crate::commands::CommandError;
use crate::store::store_error;
use crate::worker::{Worker, log};
use agent::Scrubber;
use agent::routine::Recorder;
use chrome::frames::{self, Frame};
use chrome::storage::Area;
use chrome::worker::{RecorderEvent, watch_recording};
use chrome::{database, tabs};
use futures::future::join_all;
use privacy::SiteRules;
use protocol::{ErrorCode, Event, RoutineEvent, TabId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::rc::Rc;

const RECORDING_KEY: &str = "recording";
const DRAFT_KEY: &str = "routine-draft";
const MAX_HISTORY: usize = 50;
/// Chrome's words for a navigation that the user began outside the page.
const FROM_THE_BROWSER: [&str; 5] = ["from_address_bar", "typed", "auto_bookmark", "generated", "keyword"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    recorder: Recorder,
    tabs: Vec<TabId>,
    /// The addresses passed through, by which Back is told from Forward.
    history: Vec<String>,
    /// The address of the last top document that the recorder was put into.
    page: String,
}

/// Keeps a recording's draft until the user has saved it or thrown it away.
pub(super) async fn keep_draft(draft: Option<&RoutineEvent>) -> Result<(), CommandError> {
    let text = draft.map(|draft| json!(draft).to_string());
    Ok(database::change_state(&[(DRAFT_KEY, text.as_deref())]).await.map_err(store_error)?)
}

pub async fn kept_draft() -> Option<RoutineEvent> {
    serde_json::from_str(&database::state(DRAFT_KEY).await.ok()??).ok()
}

impl Routines {
    pub(super) fn records(&self, tab: TabId) -> bool {
        self.recording.borrow().as_ref().is_some_and(|recording| recording.tabs.contains(&tab))
    }

    fn recorded_tabs(&self) -> Vec<TabId> {
        self.recording.borrow().as_ref().map(|recording| recording.tabs.clone()).unwrap_or_default()
    }
}

impl Worker {
    pub async fn restore_recording(self: &Rc<Self>) {
        let stored = Area::Session.get(RECORDING_KEY).await.unwrap_or_default();
        let recording: Option<Recording> = serde_json::from_value(stored).unwrap_or_default();
        watch_recording(recording.is_some());
        self.routines.recording.replace(recording);
        for tab in self.routines.recorded_tabs() {
            self.spawn(async move |worker| log(worker.listen_in(tab, None).await));
        }
    }

    /// It may begin on one of Chrome's own pages. The first address that the user goes to is then the start.
    pub(super) async fn start_recording(&self, tab: TabId) -> Result<(), CommandError> {
        self.reload_preferences().await;
        let address = tabs::get(tab).await.map_err(|_| ErrorCode::NoTab)?.url;
        if self.is_blocked(&address) {
            return Err(ErrorCode::BlockedPage.into());
        }
        if self.routines.recording.borrow().is_some() {
            return Err(ErrorCode::Busy.into());
        }
        self.check_free(Some(tab))?;
        let (recorder, history) = (Recorder::new(&address, &self.preferences.secrets()), vec![self.scrubbed(&address)]);
        self.routines.recording.replace(Some(Recording { recorder, tabs: vec![tab], history, page: String::new() }));
        watch_recording(true);
        if let Err(refused) = self.listen_in(tab, None).await {
            self.stop_recording(false).await?;
            return Err(refused);
        }
        self.change_recording(|_| true);
        Ok(())
    }

    /// Gives the draft, if it is to be kept.
    pub(super) async fn stop_recording(&self, keep: bool) -> Result<Option<RoutineEvent>, CommandError> {
        watch_recording(false);
        // A document first hands over what is being typed, so the recording has to outlast this.
        for tab in self.routines.recorded_tabs() {
            let frames = frames::all(tab).await.unwrap_or_default();
            join_all(frames.iter().map(|frame| self.driver.stop_recorder(tab, &frame.document_id))).await;
        }
        let recording = self.routines.recording.take();
        self.announce_recording();
        log(Area::Session.remove(RECORDING_KEY).await);
        let Some(Recording { recorder, .. }) = recording.filter(|_| keep) else { return Ok(None) };
        let routine = recorder.finish().map_err(bad_routine)?;
        let draft = RoutineEvent::Draft { routine, unrecorded: recorder.unrecorded().to_vec(), is_recording: true };
        keep_draft(Some(&draft)).await?;
        Ok(Some(draft))
    }

    /// Takes news for the recording. A page's message can add a step or a gap to it, and can do nothing else.
    pub fn handle_recorder_event(self: &Rc<Self>, news: RecorderEvent) {
        let secrets = self.preferences.secrets();
        match news {
            RecorderEvent::Step { tab, document, top, url, origin, message } => {
                // A frame with no address of its own has the origin of its maker.
                let address = if privacy::origin_of(&url).is_some() { url } else { origin };
                if !self.routines.records(tab) || self.is_blocked(&address) || self.is_blocked(&top) {
                    // It was kept for going back when its recording ended, or its site has been blocked since.
                    self.spawn(async move |worker| worker.driver.stop_recorder(tab, &document).await);
                } else if !self.runs.is_held(tab) {
                    self.change_recording(|recording| recording.recorder.take(&message, &address, &secrets));
                }
            }
            RecorderEvent::Opened { tab, opener } if self.routines.records(opener) => {
                self.change_recording(|recording| {
                    recording.tabs.push(tab);
                    false
                });
                // Its first page may be there already.
                self.spawn(async move |worker| drop(worker.listen_in(tab, None).await));
            }
            RecorderEvent::Arrived { tab, frame, document, url, is_new, transition } if self.routines.records(tab) => {
                if frame == 0 && !self.is_blocked(&url) && !self.runs.is_held(tab) {
                    let address = self.scrubbed(&url);
                    self.change_recording(|recording| recording.arrive(address, is_new, &transition));
                }
                if is_new {
                    // A document that is gone again needs no recorder.
                    self.spawn(async move |worker| drop(worker.listen_in(tab, Some(&document)).await));
                }
            }
            RecorderEvent::Opened { .. } | RecorderEvent::Arrived { .. } => {}
        }
    }

    pub(super) fn announce_recording(&self) {
        let steps = self.routines.recording.borrow().as_ref().map(|recording| recording.recorder.steps());
        self.panels.tell_all(&Event::Routines(RoutineEvent::Recording { steps }));
    }

    /// Puts the recorder into one document of the tab, or into all. Fails if a web page in the top frame takes none.
    async fn listen_in(&self, tab: TabId, only: Option<&str>) -> Result<(), CommandError> {
        let frames = frames::all(tab).await.unwrap_or_default();
        let parent = |id: &Option<String>| frames.iter().find(|other| id.as_ref() == Some(&other.document_id));
        let is_meant = |frame: &&Frame| {
            only.is_none_or(|only| only == frame.document_id)
                && !std::iter::successors(Some(*frame), |frame| parent(&frame.parent_document_id))
                    .any(|frame| self.is_blocked(&frame.url))
        };
        let meant: Vec<&Frame> = frames.iter().filter(is_meant).collect();
        let started = join_all(meant.iter().map(|frame| self.driver.start_recorder(tab, &frame.document_id))).await;
        match meant.iter().zip(started).find(|(frame, _)| frame.frame_id == 0) {
            Some((top, true)) => {
                let page = self.scrubbed(&top.url);
                self.change_recording(|recording| {
                    recording.page = page;
                    false
                });
                Ok(())
            }
            Some((top, false)) if privacy::origin_of(&top.url).is_some() => Err(ErrorCode::UnreadablePage.into()),
            _ => Ok(()),
        }
    }

    /// Saves the change, and tells the panels if `change` says that it concerns them.
    fn change_recording(&self, change: impl FnOnce(&mut Recording) -> bool) {
        let changed = self.routines.recording.borrow_mut().as_mut().map(|held| (change(held), json!(held)));
        let Some((is_news, stored)) = changed else { return };
        wasm_bindgen_futures::spawn_local(async { log(Area::Session.set(RECORDING_KEY, stored).await) });
        if is_news {
            self.announce_recording();
        }
    }

    fn is_blocked(&self, address: &str) -> bool {
        SiteRules::new(&self.preferences.settings().site_rules).blocks(address)
    }

    fn scrubbed(&self, address: &str) -> String {
        let mut address = address.to_owned();
        Scrubber::new(&self.preferences.secrets()).address(&mut address);
        address
    }
}

impl Recording {
    /// Takes a top frame's new address, already scrubbed, and gives whether that made a step. What a page caused
    /// is no step, since a replay causes it again.
    fn arrive(&mut self, address: String, is_new: bool, transition: &[String]) -> bool {
        let is = |word: &str| transition.iter().any(|held| held == word);
        if is("forward_back") && self.history.iter().rev().nth(1) == Some(&address) {
            self.history.pop();
            return self.recorder.went_back();
        }
        if self.history.last() == Some(&address) {
            return false;
        }
        let is_typed = is_new && !is("client_redirect") && FROM_THE_BROWSER.into_iter().any(is);
        let is_step = (is_typed || is("forward_back")) && self.recorder.went_to(&address, &[]);
        self.history.push(address);
        self.history.drain(..self.history.len().saturating_sub(MAX_HISTORY));
        is_step
    }
}
