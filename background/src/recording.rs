//! Recording by hand: puts the recorder into each document of the recorded tab, and of the tabs that it opens.
//!
//! The recording is kept in `storage.session`. A step or a navigation wakes a sleeping worker, which finds it there.

use crate::platform::App;
use crate::tasks::log;
use agent::Scrubber;
use agent::routine;
use app::Platform;
use chrome::frames::{self, Frame};
use chrome::storage::Area;
use chrome::tabs;
use chrome::worker::{RecorderEvent, watch_recording};
use futures::future::join_all;
use privacy::SiteRules;
use protocol::CommandError;
use protocol::{ErrorCode, Event, RoutineCommand, RoutineEvent, TabId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::cell::RefCell;
use std::rc::Rc;

const RECORDING_KEY: &str = "recording";
const MAX_HISTORY: usize = 50;
/// Chrome's transition types for a navigation that the user began outside the page.
const BROWSER_UI_TRANSITIONS: [&str; 5] = ["from_address_bar", "typed", "auto_bookmark", "generated", "keyword"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Recording {
    recorder: routine::Recorder,
    tabs: Vec<TabId>,
    /// The addresses passed through, by which Back is told from Forward.
    history: Vec<String>,
    /// The address of the last top document that the recorder was put into.
    page: String,
}

pub struct Recorder {
    app: Rc<App>,
    recording: RefCell<Option<Recording>>,
}

impl Recorder {
    pub async fn restore(app: &Rc<App>) -> Rc<Self> {
        let stored = Area::Session.get(RECORDING_KEY).await.unwrap_or_default();
        let recording: Option<Recording> = serde_json::from_value(stored).unwrap_or_default();
        watch_recording(recording.is_some());
        let recorder = Rc::new(Self { app: Rc::clone(app), recording: RefCell::new(recording) });
        recorder.reserve_tabs();
        for tab in recorder.recorded_tabs() {
            recorder.spawn(async move |recorder| log(recorder.listen_in(tab, None).await));
        }
        recorder
    }

    pub async fn handle_command(&self, command: RoutineCommand) -> Result<Option<RoutineEvent>, CommandError> {
        match command {
            RoutineCommand::Record { tab } => self.start_recording(tab).await.map(|()| None),
            RoutineCommand::StopRecording { keep } => self.stop_recording(keep).await,
            _ => unreachable!("the application handles the rest"),
        }
    }

    fn records(&self, tab: TabId) -> bool {
        self.recorded_tabs().contains(&tab)
    }

    fn recorded_tabs(&self) -> Vec<TabId> {
        self.recording.borrow().as_ref().map(|recording| recording.tabs.clone()).unwrap_or_default()
    }

    fn reserve_tabs(&self) {
        self.app.recorded_tabs.replace(self.recorded_tabs());
    }

    fn spawn(self: &Rc<Self>, work: impl AsyncFnOnce(&Self) + 'static) {
        let recorder = Rc::clone(self);
        wasm_bindgen_futures::spawn_local(async move { work(&recorder).await });
    }

    /// It may begin on one of Chrome's own pages. The first address that the user goes to is then the start.
    async fn start_recording(&self, tab: TabId) -> Result<(), CommandError> {
        log(self.app.platform.reload_settings().await);
        let address = tabs::get(tab).await.map_err(|_| ErrorCode::NoTab)?.url;
        if self.is_blocked(&address) {
            return Err(ErrorCode::BlockedPage.into());
        }
        if self.recording.borrow().is_some() {
            return Err(ErrorCode::Busy.into());
        }
        self.app.ensure_tab_free(Some(tab))?;
        let (recorder, history) =
            (routine::Recorder::new(&address, &self.app.platform.preferences.secrets()), vec![self.scrubbed(&address)]);
        self.recording.replace(Some(Recording { recorder, tabs: vec![tab], history, page: String::new() }));
        self.reserve_tabs();
        watch_recording(true);
        if let Err(refused) = self.listen_in(tab, None).await {
            self.stop_recording(false).await?;
            return Err(refused);
        }
        self.change_recording(|_| true);
        Ok(())
    }

    /// Gives the draft, if it is to be kept.
    async fn stop_recording(&self, keep: bool) -> Result<Option<RoutineEvent>, CommandError> {
        watch_recording(false);
        // A document first hands over what is being typed, so the recording has to outlast this.
        for tab in self.recorded_tabs() {
            let frames = frames::all(tab).await.unwrap_or_default();
            join_all(
                frames.iter().map(|frame| self.app.platform.browser.driver.stop_recorder(tab, &frame.document_id)),
            )
            .await;
        }
        let recording = self.recording.take();
        self.reserve_tabs();
        self.announce();
        log(Area::Session.remove(RECORDING_KEY).await);
        let Some(Recording { recorder, .. }) = recording.filter(|_| keep) else { return Ok(None) };
        let routine = recorder.finish().map_err(|cause| CommandError::new(ErrorCode::BadRoutine, cause))?;
        let draft = RoutineEvent::Draft { routine, unrecorded: recorder.unrecorded().to_vec(), is_recording: true };
        self.app.set_routine_draft(Some(&draft)).await?;
        Ok(Some(draft))
    }

    /// Takes an event for the recording. A page's message can add a step or a gap to it, and can do nothing else.
    pub fn handle(self: &Rc<Self>, event: RecorderEvent) {
        let secrets = self.app.platform.preferences.secrets();
        match event {
            RecorderEvent::Step { tab, document, top, url, origin, message } => {
                // A frame with no address of its own has the origin of the document that created it.
                let address = if privacy::origin_of(&url).is_some() { url } else { origin };
                if !self.records(tab) || self.is_blocked(&address) || self.is_blocked(&top) {
                    // It was in the back-forward cache when its recording ended, or its site has been blocked since.
                    self.spawn(async move |recorder| {
                        recorder.app.platform.browser.driver.stop_recorder(tab, &document).await
                    });
                } else if self.app.run_in(tab).is_none() {
                    self.change_recording(|recording| recording.recorder.take(&message, &address, &secrets));
                }
            }
            RecorderEvent::Opened { tab, opener } if self.records(opener) => {
                self.change_recording(|recording| {
                    recording.tabs.push(tab);
                    false
                });
                self.reserve_tabs();
                // Its first page may be there already.
                self.spawn(async move |recorder| drop(recorder.listen_in(tab, None).await));
            }
            RecorderEvent::Arrived { tab, frame, document, url, is_new, transition } if self.records(tab) => {
                if frame == 0 && !self.is_blocked(&url) && self.app.run_in(tab).is_none() {
                    let address = self.scrubbed(&url);
                    self.change_recording(|recording| recording.arrive(address, is_new, &transition));
                }
                if is_new {
                    // A document that is gone again needs no recorder.
                    self.spawn(async move |recorder| drop(recorder.listen_in(tab, Some(&document)).await));
                }
            }
            RecorderEvent::Opened { .. } | RecorderEvent::Arrived { .. } => {}
        }
    }

    pub fn announce(&self) {
        let steps = self.recording.borrow().as_ref().map(|recording| recording.recorder.steps());
        self.app.clients.send_all(&Event::Routines(RoutineEvent::Recording { steps }));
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
        let started = join_all(
            meant.iter().map(|frame| self.app.platform.browser.driver.start_recorder(tab, &frame.document_id)),
        )
        .await;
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
        let changed = self.recording.borrow_mut().as_mut().map(|held| (change(held), json!(held)));
        let Some((is_visible, stored)) = changed else { return };
        wasm_bindgen_futures::spawn_local(async { log(Area::Session.set(RECORDING_KEY, stored).await) });
        if is_visible {
            self.announce();
        }
    }

    fn is_blocked(&self, address: &str) -> bool {
        SiteRules::new(&self.app.platform.preferences.settings().site_rules).blocks(address)
    }

    fn scrubbed(&self, address: &str) -> String {
        let mut address = address.to_owned();
        Scrubber::new(&self.app.platform.preferences.secrets()).address(&mut address);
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
        let is_typed = is_new && !is("client_redirect") && BROWSER_UI_TRANSITIONS.into_iter().any(is);
        let is_step = (is_typed || is("forward_back")) && self.recorder.went_to(&address, &[]);
        self.history.push(address);
        self.history.drain(..self.history.len().saturating_sub(MAX_HISTORY));
        is_step
    }
}
