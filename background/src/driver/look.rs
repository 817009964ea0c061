//! Reading a tab: its page, the target of an action, and the user's selection.

use super::script::SCRIPT;
use super::watch::Watch;
use super::{Driver, DriverError};
use agent::Depth;
use agent::page::{Description, FrameSnapshot, Page, PageTable, Snapshot, Spot};
use chrome::frames::{self, Frame};
use chrome::tabs;
use futures::FutureExt;
use futures::future::{OptionFuture, join_all};
use privacy::SiteRules;
use protocol::{ActionError, ActionErrorKind, Labelled, Settings, Sources, TabId};
use serde_json::{Value, json};
use std::rc::Rc;

const MAX_FRAMES: usize = 60;
const FRAME_MS: u32 = 3_000;
const PING_MS: u32 = 1_500;
const BUSY_MS: u32 = 8_000;
/// A page that keeps replacing itself is taken as unreadable after this many tries.
const ATTEMPTS: usize = 8;
const MAX_SELECTION_CHARS: usize = 4_000;

impl Driver {
    pub async fn look(&self, tab: TabId) -> Result<Page, DriverError> {
        self.look_at_depth(tab, Depth::Whole).await
    }

    pub async fn look_at_depth(&self, tab: TabId, depth: Depth) -> Result<Page, DriverError> {
        let (mut page, watch) = (self.read_page(tab, depth).await?, self.watch(tab));
        let request = json!({"op": "tables", "limit": PageTable::ROW_LIMIT});
        // The top document's tables come first. A frame that does not answer has none.
        for (document, frame) in page.documents.iter().enumerate().filter(|_| depth == Depth::WithTables) {
            let tables: Vec<PageTable> = watch.ask(&frame.id, request.clone()).await.unwrap_or_default();
            page.tables.extend(tables.into_iter().map(|table| PageTable { document, ..table }));
        }
        Ok(page)
    }

    async fn read_page(&self, tab: TabId, depth: Depth) -> Result<Page, DriverError> {
        let watch = self.watch(tab);
        let mut result = Err(DriverError::Gone);
        for attempt in 0..ATTEMPTS {
            result = watch.read(depth).await;
            // A page that stops responding while it is read gets one more try, which begins by unblocking it.
            if !matches!((&result, attempt), (Err(DriverError::Gone), _) | (Err(DriverError::Silent), 0)) {
                break;
            }
        }
        if let Ok(Some(page)) = result {
            return Ok(page);
        }
        let tab = tabs::get(tab).await.map_err(|_| DriverError::Closed)?;
        let page = Page::unreadable(if tab.url.is_empty() { &tab.pending_url } else { &tab.url }, &tab.title);
        match result {
            Err(DriverError::Gone) if tab.status == "unloaded" && !tab.discarded => Err(DriverError::Crashed),
            Err(DriverError::Dialog) => Ok(Page { dialog: watch.state().dialog.clone(), ..page }),
            Err(halt @ (DriverError::Silent | DriverError::Closed | DriverError::Crashed)) => Err(halt),
            _ => Ok(page),
        }
    }

    /// The tab's web page with its address but none of its content. `None` unless it is clearly idle.
    pub async fn unread_page(&self, tab: TabId) -> Option<Page> {
        let top = frames::all(tab).await.ok()?.into_iter().find(|frame| frame.frame_id == 0)?;
        let watch = self.watch(tab);
        let is_at_rest = watch.state().dialog.is_none() && watch.state().navigating.is_empty() && !top.error_occurred;
        privacy::origin_of(&top.url).filter(|_| is_at_rest)?;
        Page::assemble(vec![frame_snapshot(&top, Snapshot::default())])
    }

    pub async fn inspect(&self, tab: TabId, spot: Option<&Spot>, enter: bool) -> Result<Description, DriverError> {
        let is_blind = self.watch(tab).is_blind().await?;
        Ok(Description { is_blind, ..self.describe(tab, spot, enter).await? })
    }

    async fn describe(&self, tab: TabId, spot: Option<&Spot>, enter: bool) -> Result<Description, DriverError> {
        let watch = self.watch(tab);
        if let Some(Spot { at, .. }) = spot {
            return watch.ask(&at.document, json!({"op": "describe", "node": at.node, "enter": enter})).await;
        }
        let frames = frames::all(tab).await.map_err(|_| DriverError::Closed)?;
        let mut document =
            frames.iter().find(|frame| frame.frame_id == 0).ok_or(DriverError::Gone)?.document_id.clone();
        loop {
            let target: Description = watch.ask(&document, json!({"op": "describe", "enter": enter})).await?;
            let Some(index) = target.focused_frame else { return Ok(Description { document, ..target }) };
            let children: Vec<_> =
                frames.iter().filter(|frame| frame.parent_document_id.as_ref() == Some(&document)).collect();
            let pings = children
                .iter()
                .map(|child| watch.ask_within::<Value>(FRAME_MS, &child.document_id, json!({"op": "ping"})));
            let mut found = children
                .iter()
                .zip(join_all(pings).await)
                .filter(|(_, ping)| ping.as_ref().is_ok_and(|ping| ping["index"] == index));
            let (Some((child, _)), None) = (found.next(), found.next()) else {
                return Err(ActionError::new(
                    ActionErrorKind::Failed,
                    "the focus is in a frame that cannot be read; click a control first",
                )
                .into());
            };
            document.clone_from(&child.document_id);
        }
    }

    pub async fn selection(&self, tab: TabId, settings: &Settings) -> Option<Labelled> {
        let (watch, rules) = (self.watch(tab), SiteRules::new(&settings.site_rules));
        let frames = frames::all(tab).await.ok()?;
        let top = frames.iter().find(|frame| frame.frame_id == 0).filter(|top| !rules.blocks(&top.url))?;
        let read = async |frame: &Frame| {
            let selected: Value =
                watch.ask_within(PING_MS, &frame.document_id, json!({"op": "selection"})).await.ok()?;
            let text = selected["text"].as_str().filter(|text| !text.trim().is_empty() && !rules.blocks(&frame.url))?;
            let mut sources = Sources::default();
            [&top.url, &frame.url]
                .into_iter()
                .filter_map(|url| privacy::origin_of(url))
                .for_each(|origin| sources.add(origin));
            Some(Labelled::new(protocol::clip(text, MAX_SELECTION_CHARS), sources))
        };
        join_all(frames.iter().take(MAX_FRAMES).map(read)).await.into_iter().flatten().next()
    }
}

impl Watch {
    /// `None` for a page that takes no script. [`DriverError::Gone`] means that the page changed under the reading.
    async fn read(self: &Rc<Self>, depth: Depth) -> Result<Option<Page>, DriverError> {
        self.await_navigation().await?;
        // Most reads are of the same page as the last, with the same listeners, so all three are asked for at once.
        let settled = self.state().settled_document.clone().filter(|_| !self.state().has_just_arrived);
        let searched = settled.as_deref().filter(|_| depth != Depth::Markup && self.is_attached());
        let knows_listeners = || searched.is_none() || self.state().listeners.is_steady;
        let read_early = settled.as_deref().filter(|_| knows_listeners());
        // Navigations are not reported between runs. A page that was left would not answer, so it is not waited for.
        let listed = frames::all(self.tab).map(|frames| match &frames {
            Ok(shown) if shown.iter().any(|frame| Some(&frame.document_id) == settled.as_ref()) => Ok(frames),
            _ => Err(frames),
        });
        // The page is worth reading even without its listeners.
        let (frames, _, early) = futures::try_join!(
            listed,
            OptionFuture::from(searched.map(|document| self.signal_listeners(document))).map(Ok),
            OptionFuture::from(read_early.map(|document| self.snapshot(document))).map(Ok),
        )
        .unwrap_or_else(|frames| (frames, None, None));
        let frames = frames.map_err(|_| DriverError::Closed)?;
        self.update(|state| state.has_frames = frames.len() > 1);
        let top = frames.iter().find(|frame| frame.frame_id == 0);
        let is_new = top.is_none_or(|top| self.state().settled_document.as_ref() != Some(&top.document_id));
        if is_new && !self.state().has_just_arrived && self.await_first_page(top.is_none()).await? {
            return Err(DriverError::Gone);
        }
        let Some(top) = top.filter(|top| privacy::origin_of(&top.url).is_some() || top.url == "about:blank") else {
            return Ok(None);
        };
        if top.error_occurred && is_new {
            return Ok(Some(Page { failed: true, ..Page::unreadable(&top.url, "") }));
        }
        if is_new {
            match self.greet(&top.document_id).await {
                Err(DriverError::Silent) => self.unblock(&top.document_id).await?,
                Err(DriverError::Gone) if top.url == "about:blank" => return Ok(None),
                result => result?,
            }
            self.settle_new(&top.document_id, depth).await?;
            self.update(|state| state.settled_document = Some(top.document_id.clone()));
            // Frames may have come since they were listed, so the reading starts over.
            return Err(DriverError::Gone);
        }
        // It is back from the back-forward cache, or its load was reported late, so its listeners were skipped.
        if self.update(|state| std::mem::take(&mut state.has_just_arrived)) {
            return Err(DriverError::Gone);
        }
        let snapshot = async {
            match early.filter(|_| knows_listeners()) {
                Some(snapshot) => snapshot,
                None => self.snapshot(&top.document_id).await,
            }
        };
        let tools = OptionFuture::from((depth != Depth::Markup).then(|| self.offered_tools(&top.document_id)));
        let (snapshot, tools) = futures::join!(snapshot, tools);
        let mut read = vec![frame_snapshot(top, snapshot?)];
        let mut level = 0..1;
        while !level.is_empty() {
            let parents: Vec<_> = read[level]
                .iter()
                .filter(|frame| frame.snapshot.items.iter().any(|item| item.frame.is_some()))
                .collect();
            let is_child = |frame: &&Frame| {
                parents.iter().any(|parent| frame.parent_document_id.as_ref() == Some(&parent.document))
            };
            let children =
                frames.iter().filter(is_child).filter(|frame| !frame.error_occurred).take(MAX_FRAMES - read.len());
            let children = join_all(children.map(async |frame| {
                let snapshot = self.ask_within(FRAME_MS, &frame.document_id, json!({"op": "snapshot"})).await.ok()?;
                Some(frame_snapshot(frame, snapshot))
            }));
            let (start, children) = (read.len(), children.await);
            read.extend(children.into_iter().flatten());
            level = start..read.len();
        }
        Ok(Page::assemble(read).map(|page| Page { tools: tools.unwrap_or_default(), ..page }))
    }

    async fn snapshot(&self, document: &str) -> Result<Snapshot, DriverError> {
        self.ask(document, json!({"op": "snapshot"})).await
    }

    /// Finds out whether a document answers. One that was seen to arrive has no script yet, so it is not asked first.
    async fn greet(&self, document: &str) -> Result<(), DriverError> {
        if self.update(|state| std::mem::take(&mut state.has_just_arrived)) {
            return self
                .guard(PING_MS, frames::inject(self.tab, document, SCRIPT))
                .await?
                .map_err(|_| DriverError::Gone);
        }
        self.ask_within::<Value>(PING_MS, document, json!({"op": "ping"})).await.map(drop)
    }

    /// A page that does not answer is busy, or is blocked by a dialog that opened before the debugger was there.
    /// Such a dialog can be neither read nor answered, but any navigation dismisses it.
    async fn unblock(self: &Rc<Self>, document: &str) -> Result<(), DriverError> {
        let ping = async |ms| self.ask_within::<Value>(ms, document, json!({"op": "ping"})).await.map(drop);
        if self.state().wants_debugger {
            self.attach().await;
        }
        if self.is_attached() && ping(PING_MS).await == Err(DriverError::Silent) {
            let tab = tabs::get(self.tab).await.map_err(|_| DriverError::Closed)?;
            if tab.status == "loading" {
                // Nothing can have been entered yet, and this time the debugger will see the dialog open.
                self.update(|state| state.changes.has_moved = false);
                tabs::reload(self.tab).await.map_err(|_| DriverError::Closed)?;
                self.wait(PING_MS, |state| state.changes.has_moved).await?;
                return Err(DriverError::Gone);
            }
            // Going to a fragment keeps the document and all that the user has entered.
            let fragment = if tab.url.contains('#') { tab.url } else { format!("{}#", tab.url) };
            self.command("Page.navigate", json!({"url": fragment})).await?;
        }
        ping(BUSY_MS).await
    }
}

fn frame_snapshot(frame: &Frame, snapshot: Snapshot) -> FrameSnapshot {
    // `pushState` changes the address, but never its origin.
    let url =
        if privacy::origin_of(&snapshot.url) == privacy::origin_of(&frame.url) { &snapshot.url } else { &frame.url };
    FrameSnapshot {
        document: frame.document_id.clone(),
        parent: frame.parent_document_id.clone(),
        url: url.clone(),
        snapshot,
    }
}
