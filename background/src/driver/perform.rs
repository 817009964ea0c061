//! Performs one operation and reports what came of it.

use super::input::Press;
use super::settle::Settled;
use super::tools::ToolError;
use super::watch::{Link, TabChanges, Watch};
use super::{Driver, DriverError, failed};
use agent::{Chord, Operation, Order, Report};
use chrome::{debugger, tabs};
use futures::future::select;
use protocol::{ActionError, ActionErrorKind, Attachment, BrowserTab, TabId, WindowId};
use serde_json::{Value, json};
use std::pin::pin;
use std::rc::Rc;

const NAVIGATION_START_MS: u32 = 3_000;
const FIRST_PAGE_MS: u32 = 10_000;
const CLOSE_MS: u32 = 4_000;
const SHIELD_MS: u32 = 1_000;
const WAIT_MS: u32 = 2_000;
const WAIT_FOR_TEXT_MS: u64 = 12_000;

impl Driver {
    pub async fn perform(&self, order: &Order, file: Option<&Attachment>) -> Result<Report, DriverError> {
        let watch = self.watch(order.tab);
        // The policy let it through because its requests would be held, so it must be judged anew.
        if order.counts_on_holding && !watch.is_attached() {
            return Err(ActionError::from(ActionErrorKind::Stale).into());
        }
        watch.update(|state| {
            (state.changes, state.input_at) = (TabChanges::default(), chrome::now());
            if order.operation.reaches_page() {
                (state.has_loaded, state.has_changed_address) = (false, false);
            }
        });
        let mut report = Report::default();
        let (settled, in_front) = futures::join!(self.operate(&watch, order, file, &mut report), tabs::in_front());
        report.inert = !settled?.changed;
        Ok(self.conclude(&watch, &in_front, report).await)
    }

    /// Waits for any tab that has opened, and records it in `report`. `in_front` has each window's tab from before.
    pub(super) async fn conclude(&self, watch: &Watch, in_front: &[BrowserTab], mut report: Report) -> Report {
        let opened = watch.state().changes.opened;
        if let Some(opened) = opened {
            // Chrome brings a new tab to the front, which must not take the user away from their own.
            let window = tabs::get(watch.tab).await.ok().map(|tab| tab.window_id);
            let users = in_front.iter().find(|tab| Some(tab.window_id) == window);
            if let Some(users) = users.filter(|tab| tab.id != watch.tab && tab.id != opened) {
                let _ = tabs::activate(users.id).await;
            }
            if let Some(new) = self.known(opened) {
                let has_page = new.wait(FIRST_PAGE_MS, |state| {
                    !state.first_address.as_ref().is_some_and(|url| url.starts_with("http"))
                });
                let needs_none = watch.until(|state| {
                    state.changes.diverted.is_some() || state.changes.download.is_some() || state.is_holding
                });
                select(pin!(has_page), pin!(needs_none)).await;
            }
        }
        // A dialog or a held request ends the wait early, so a lack of changes then proves nothing.
        let is_cut_short = watch.state().is_holding || watch.state().dialog.is_some();
        let mut responses = watch.state().responses();
        responses.retain(|response| response.status.is_some() || !is_cut_short);
        let changes = watch.update(|state| {
            let mut changes = std::mem::take(&mut state.changes);
            // A held request is waited for once it is sent.
            state.changes.requests.extend(changes.requests.extract_if(.., |_| state.is_holding));
            changes
        });
        // A tab that was opened only for a download closes by itself.
        report.opened = opened.filter(|tab| self.knows(*tab) && changes.download.is_none());
        if let Some(blank) = report.opened.take_if(|_| changes.diverted.is_some()) {
            let _ = tabs::close(blank).await;
        }
        let may_write_later = watch.is_attached() && self.timers_left(watch.tab) > 0;
        Report {
            // What a form's POST gave cannot be fetched again.
            download_url: changes
                .download_url
                .filter(|url| changes.writes.is_empty() || !changes.has_moved || !url.starts_with("http"))
                .map(Into::into),
            download: changes.download,
            wants_file: changes.chooser.is_some(),
            diverted: changes.diverted,
            untrusted: changes.is_untrusted,
            may_write_later,
            has_written: changes.has_written,
            rejection: agent::rejection::of_responses(&responses),
            ..report
        }
    }

    async fn operate(
        &self,
        watch: &Rc<Watch>,
        order: &Order,
        file: Option<&Attachment>,
        report: &mut Report,
    ) -> Result<Settled, DriverError> {
        let Order { tab, operation, document, stamp, is_confined, html, .. } = order;
        let done = Ok(Settled::CHANGED);
        let settle = || watch.react(document, async { Ok(()) });
        match operation {
            Operation::Click(spot) => watch.click(spot, Some(stamp)).await,
            Operation::DoubleClick(spot) => watch.press_pointer(spot, Press::DoubleClick, Some(stamp)).await,
            Operation::RightClick(spot) => watch.press_pointer(spot, Press::RightClick, Some(stamp)).await,
            Operation::Hover(spot) => watch.hover(spot).await,
            Operation::Slide { spot, value } => watch.slide(spot, *value, stamp).await,
            Operation::DragBy { spot, by } => watch.drag_by(spot, *by, stamp).await,
            Operation::Edit { spot, find, place, text } => {
                watch.ask_about(&spot.at, "focus", json!({})).await?;
                let edit = json!({"find": find, "place": place, "text": text, "html": html, "stamp": stamp});
                report.returned = Some(Box::new(watch.ask_about(&spot.at, "edit", edit).await?));
                settle().await
            }
            Operation::Keep { from, to, .. } => {
                let request = json!({"op": "passage", "from": from, "to": to, "limit": agent::MAX_KEPT_CHARS});
                report.returned = Some(Box::new(watch.ask(document, request).await?));
                Ok(Settled::default())
            }
            Operation::Reload => navigate_with_receipt(watch, stamp, tabs::reload(*tab)).await,
            Operation::Type { spot, text, submit } => {
                let has_frames = watch.state().has_frames;
                let shield = async |on: bool| {
                    if has_frames {
                        let _ = watch
                            .guard(SHIELD_MS, chrome::frames::broadcast(*tab, &json!({"op": "shield", "on": on})))
                            .await;
                    }
                };
                shield(true).await;
                let held = match html {
                    Some(html) => watch.fill_formatted(&spot.at, text, html).await,
                    None => watch.fill(&spot.at, text, *is_confined).await,
                };
                shield(false).await;
                report.read_back = match held {
                    Err(DriverError::Dialog) => return done,
                    held => held?,
                };
                match (submit, &report.read_back) {
                    (_, Some(held)) if !is_confined && text::notation::is_altered(text, held) => Err(ActionError::new(
                        ActionErrorKind::BadValue,
                        format!("The field turned “{text}” into “{held}”."),
                    )
                    .into()),
                    (true, Some(held)) if held.is_empty() => {
                        Err(ActionError::new(ActionErrorKind::Failed, "the field did not take the text").into())
                    }
                    (true, _) => watch.press(document, &Chord::parse("Enter").expect("it is a named key"), stamp).await,
                    (false, _) => settle().await,
                }
            }
            Operation::Select { spot, option } => watch.choose(spot, option, stamp).await,
            Operation::Press(chord) => {
                // Prompts and routines say Control on every system.
                let chord = if chrome::runtime::is_mac().await { chord.on_mac() } else { chord.clone() };
                watch.press(document, &chord, stamp).await
            }
            Operation::Drag { spot, to } => watch.drag(spot, to, stamp).await,
            Operation::Scroll { spot, direction } => {
                let node = spot.as_ref().map(|spot| spot.at.node);
                let scrolled: Value =
                    watch.ask(document, json!({"op": "scroll", "node": node, "direction": direction})).await?;
                let settled = settle().await?;
                Ok(Settled { changed: settled.changed || scrolled["moved"] == true, ..settled })
            }
            Operation::Upload { spot, .. } => {
                let file = file.ok_or_else(|| ActionError::new(ActionErrorKind::NotOffered, "that file"))?;
                watch.upload(spot, file, stamp).await
            }
            Operation::Dialog { accept, text } => {
                if *accept && watch.state().dialog.as_ref().is_some_and(|open| !order.may_accept(open)) {
                    return Err(ActionError::from(ActionErrorKind::Stale).into());
                }
                let mut answer = json!({"accept": accept});
                text.iter().for_each(|text| answer["promptText"] = json!(text));
                // Forgotten first, because the page may open the next one before this call returns.
                watch.set_dialog(Value::Null);
                debugger::send(*tab, "Page.handleJavaScriptDialog", answer).await.map_err(failed)?;
                let frames = chrome::frames::all(*tab).await.unwrap_or_default();
                let top = frames.iter().find(|frame| frame.frame_id == 0).map_or("", |top| &top.document_id);
                watch.react(top, async { Ok(()) }).await.and(done)
            }
            Operation::Go { url } => {
                // Chrome's own pages refuse the debugger, without which a redirect could not be stopped.
                if document.is_empty() && watch.state().link == Link::CommandError {
                    navigate(watch, tabs::navigate(*tab, "about:blank")).await?;
                    watch.attach().await;
                    watch.update(|state| state.changes = TabChanges::default());
                }
                navigate_with_receipt(watch, stamp, tabs::navigate(*tab, url)).await
            }
            Operation::Search { query } => navigate_with_receipt(watch, stamp, search(*tab, query)).await,
            Operation::Back => navigate_with_receipt(watch, stamp, go_back(watch)).await,
            Operation::Switch(other) => {
                tabs::get(*other).await.map_err(failed)?;
                // The user's view follows the run only if they are watching it.
                if tabs::get(*tab).await.is_ok_and(|tab| tab.active) {
                    tabs::activate(*other).await.map_err(failed)?;
                }
                done
            }
            Operation::Close(other) => match self.watch(*other).guard(CLOSE_MS, tabs::close(*other)).await {
                Ok(closed) => closed.map_err(failed).and(done),
                Err(DriverError::Closed) => done,
                Err(_) => Err(ActionError::new(ActionErrorKind::Failed, "the page asks before it closes").into()),
            },
            Operation::Wait { text } => self.wait_for(watch, document, text).await,
            Operation::Tool { name, args } => {
                watch.note_departure(stamp).await.map_err(failed)?;
                match self.call_tool(*tab, document, name, args).await {
                    Ok(returned) => report.returned = Some(Box::new(returned)),
                    // The next look shows where it led.
                    Err(ToolError::Left) => {}
                    Err(failure) => {
                        return Err(ActionError::new(ActionErrorKind::Failed, failure.error().message).into());
                    }
                }
                settle().await.and(done)
            }
            Operation::Screenshot { marks, conceal } => {
                report.image = Some(Box::new(watch.screenshot(marks, conceal).await?));
                done
            }
        }
    }

    /// It does not say whether the text came: this page is not yet cleared of secrets and blocked frames.
    async fn wait_for(&self, watch: &Watch, document: &str, text: &str) -> Result<Settled, DriverError> {
        let deadline = chrome::now() + WAIT_FOR_TEXT_MS;
        let wanted = text.trim();
        let mut document = document.to_owned();
        loop {
            if !wanted.is_empty() {
                let page = self.look(watch.tab).await?;
                if page.dialog.is_some() || page.says(text) || chrome::now() > deadline || watch.state().is_holding {
                    return Ok(Settled::CHANGED);
                }

                page.document().clone_into(&mut document);
            }
            // A change in another frame wakes no watcher, so the page is read again every so often.
            let patience = if wanted.is_empty() { WAIT_MS } else { WAIT_MS / 4 };
            let changed = match document.as_str() {
                "" => watch.wait(patience, |state| !state.navigating.is_empty()).await,
                document => watch.settle(document, patience).await.map(|settled| settled.changed),
            };
            match changed {
                Err(halt @ (DriverError::Closed | DriverError::Crashed)) => return Err(halt),
                changed if wanted.is_empty() => {
                    return Ok(Settled { changed: changed.unwrap_or(true), ..Settled::default() });
                }
                _ => {}
            }
        }
    }

    /// Opens a blank tab, in front only if the user is looking at the tab that it follows from.
    pub async fn new_tab(&self, beside: Option<TabId>, window: WindowId) -> Result<TabId, DriverError> {
        let is_watched = match beside {
            Some(tab) => tabs::get(tab).await.is_ok_and(|tab| tab.active),
            None => true,
        };
        let tab = match tabs::create("about:blank", Some(window), is_watched).await {
            Ok(tab) => tab,
            Err(_) => tabs::create("about:blank", None, false).await.map_err(|_| DriverError::Silent)?,
        };
        self.watch(tab.id).await_first_page(false).await?;
        Ok(tab.id)
    }

    /// Waits for a tab that was just opened on `about:blank`. Nothing listens to browsing yet, so the tab is asked.
    pub async fn await_blank(&self, tab: TabId) {
        let deadline = chrome::now() + protocol::Millis::from(NAVIGATION_START_MS);
        while chrome::now() < deadline && tabs::get(tab).await.is_ok_and(|tab| tab.status == "loading") {
            chrome::sleep(20).await;
        }
    }
}

/// A navigation that the next worker can find out about.
async fn navigate_with_receipt(
    watch: &Watch,
    stamp: &str,
    start: impl Future<Output = chrome::Result<()>>,
) -> Result<Settled, DriverError> {
    watch.note_departure(stamp).await.map_err(failed)?;
    navigate(watch, start).await
}

async fn navigate(watch: &Watch, start: impl Future<Output = chrome::Result<()>>) -> Result<Settled, DriverError> {
    start.await.map_err(failed)?;
    let arrived = async {
        watch.wait(NAVIGATION_START_MS, |state| state.changes.has_moved || state.is_holding).await?;
        watch.await_navigation().await
    };
    match arrived.await {
        Ok(()) | Err(DriverError::Dialog) => Ok(Settled::CHANGED),
        Err(halt) => Err(halt),
    }
}

/// `chrome.search` is missing until the user has granted its permission.
async fn search(tab: TabId, query: &str) -> chrome::Result<()> {
    tabs::search(tab, query).await.map_err(|error| match error.0.contains("is not available") {
        true => chrome::Error("web search is turned off in Settings; go to an address instead".into()),
        false => error,
    })
}

/// `tabs.goBack` skips pages that the user never touched, which are the very ones that a run has passed through.
async fn go_back(watch: &Watch) -> chrome::Result<()> {
    if !watch.is_attached() {
        return tabs::go_back(watch.tab).await;
    }
    let history = debugger::send(watch.tab, "Page.getNavigationHistory", json!({})).await?;
    let earlier =
        history["currentIndex"].as_u64().and_then(|index| history["entries"].get(index.checked_sub(1)? as usize));
    let earlier = earlier.filter(|entry| entry["url"].as_str().and_then(privacy::Site::of_address).is_some());
    let entry = earlier.ok_or_else(|| chrome::Error("there is no earlier page in this tab".into()))?;
    debugger::send(watch.tab, "Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await.map(drop)
}
