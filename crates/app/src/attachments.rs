//! What is attached to a window's next question, and showing captures to the user.
//!
//! A window's state lists the summaries. Each capture's content waits in the store until a question takes it.

use crate::{App, CaptureRequest, Platform, Result};
use assistant::context::{check_capacity, page_of};
use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use hybrid_client::Route;
use library::Entry;
use protocol::{
    Capture, CaptureId, CaptureSummary, Choice, CommandError, ConversationId, ErrorCode, Event, Labelled, Method,
    RunId, Source, Sources, TabId, WindowId,
};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

const KEY_PREFIX: &str = "capture:";
/// How far back an earlier capture of the same page is looked for.
const RECENT_ENTRIES: usize = 40;

type Outcome = Shared<LocalBoxFuture<'static, Result<Rc<Capture>>>>;

/// The captures that this process has begun, until a question takes them or the user removes them.
#[derive(Default)]
pub struct Pending(RefCell<BTreeMap<CaptureId, (Outcome, AbortHandle)>>);

fn key(id: &CaptureId) -> String {
    format!("{KEY_PREFIX}{id}")
}

/// Whether `summary` is of the whole page at `url`.
pub fn is_page_at(summary: &CaptureSummary, url: &str) -> bool {
    let is_whole = matches!(summary.method, Method::Article | Method::WholeText | Method::Vision | Method::Pdf);
    is_whole && !summary.url.is_empty() && summary.url == url
}

/// The labels that summaries carry on their own, before their captures are saved.
pub fn labels_of(context: &[CaptureSummary]) -> Sources {
    let mut sources = Sources::default();
    for summary in context {
        // The shortcut's selection has no address, and is named after its origin.
        let is_named = summary.method == Method::Selection && summary.url.is_empty();
        let address = if is_named { &summary.title } else { &summary.url };
        privacy::origin_of(address).into_iter().for_each(|origin| sources.add(origin));
    }
    sources
}

impl<P: Platform> App<P> {
    /// Begins a capture. It goes on in the background, since reading a canvas takes a while.
    pub async fn attach(self: &Rc<Self>, window: WindowId, source: Source, show: bool, refresh: bool) -> Result<()> {
        let summary = self.pending_summary(&source).await?;
        let state = self.clients.state(window).unwrap_or_default();
        let is_same_page =
            |held: &&CaptureSummary| summary.method == Method::WholeText && is_page_at(held, &summary.url);
        let replaced = state.context.iter().find(is_same_page).cloned();
        match &replaced {
            Some(held) if !refresh && (held.pending.is_some() || !show) => return Ok(()),
            Some(held) if !refresh => return self.show_capture(window, &held.id, 0, None).await,
            Some(_) => {}
            None => check_capacity(&state.context, &summary)?,
        }
        let earlier = match (&replaced, &source) {
            (Some(held), _) => self.find_capture(&held.id).await?,
            (None, Source::Tab { tab }) => self.earlier_capture(state.conversation.as_ref(), *tab).await?,
            (None, _) => None,
        };
        let id = summary.id.clone();
        self.change_context(window, |context| context.push(summary));
        let (app, own_id) = (Rc::clone(self), id.clone());
        let (work, handle) = abortable(async move { app.read_source(window, own_id, source, earlier, refresh).await });
        let outcome = work.map(|made| made.unwrap_or(Err(ErrorCode::NotFound.into()))).boxed_local().shared();
        self.attachments.0.borrow_mut().insert(id.clone(), (outcome.clone(), handle));
        self.spawn(async move |app| {
            let made = app.awake(outcome).await.map(drop);
            // Otherwise the user has removed it, or a question has taken it and reports for it.
            if app.clients.state(window).is_some_and(|state| state.context.iter().any(|held| held.id == id)) {
                if let Some(dropped) = if made.is_ok() { replaced.map(|held| held.id) } else { Some(id.clone()) } {
                    app.log(app.detach(window, &dropped).await);
                }
                let shown = if show && made.is_ok() { app.show_capture(window, &id, 0, None).await } else { made };
                shown.unwrap_or_else(|error| app.clients.send_window(window, &error.event()));
            }
        });
        Ok(())
    }

    async fn pending_summary(&self, source: &Source) -> Result<CaptureSummary> {
        let (method, title, url, tab) = match source {
            Source::File(file) => {
                let method = if file.mime_type.starts_with("image/") { Method::Image } else { Method::TextFile };
                (method, file.name.clone(), String::new(), None)
            }
            Source::Tab { tab } | Source::Selection { tab } | Source::Screenshot { tab } => {
                let open = self.browser()?.tab(*tab).await.ok_or(ErrorCode::NoTab)?;
                let method = match source {
                    Source::Selection { .. } => Method::Selection,
                    Source::Screenshot { .. } => Method::Screenshot,
                    _ => Method::WholeText,
                };
                (method, open.title, open.url, Some(*tab))
            }
        };
        let (id, scrubber) = (CaptureId(self.platform.random_id()), self.scrubber());
        let mut summary = CaptureSummary { id, method, title, url, tab, pending: Some(0), ..Default::default() };
        scrubber.text(&mut summary.title);
        scrubber.address(&mut summary.url);
        Ok(summary)
    }

    async fn read_source(
        &self,
        window: WindowId,
        id: CaptureId,
        source: Source,
        earlier: Option<Capture>,
        refresh: bool,
    ) -> Result<Rc<Capture>> {
        let update = |change: &dyn Fn(&mut CaptureSummary)| {
            self.change_context(window, |context| context.iter_mut().filter(|held| held.id == id).for_each(change));
        };
        let request = CaptureRequest {
            id: id.clone(),
            // Its ledger is shown with that of the answer that uses it.
            run: Some(RunId(id.0.clone())),
            route: self.route_for_pictures(&self.platform.settings().chat_model).await,
            earlier: earlier.as_ref(),
            refresh,
            progress: &|done| update(&|held| held.pending = Some(done)),
        };
        let mut capture = self.capture(source, &request).await?;
        capture.summary.id = id.clone();
        // A file's kind is only known now.
        let mut others = self.clients.state(window).unwrap_or_default().context;
        others.retain(|held| held.id != id && held.pending.is_none());
        check_capacity(&others, &capture.summary)?;
        self.store.set_value(&key(&id), Some(&capture)).await?;
        update(&|held| *held = capture.summary.clone());
        Ok(Rc::new(capture))
    }

    /// What the user has attached may leave the device even if it is a local file's page.
    pub(crate) async fn capture(&self, source: Source, request: &CaptureRequest<'_>) -> Result<Capture> {
        let capture = match source {
            Source::File(file) => self.capture_file(&file, request.id.clone()).await?,
            source => self.browser()?.capture(source, request).await?,
        };
        Ok(Capture { sources: privacy::with_files_shared(&capture.sources), ..capture })
    }

    pub(crate) async fn detach(&self, window: WindowId, id: &CaptureId) -> Result<()> {
        self.change_context(window, |context| context.retain(|held| held.id != *id));
        self.discard_attachment(id).await
    }

    /// Forgets a capture that no question will take, and the screenshots that were sent to read it.
    pub(crate) async fn discard_attachment(&self, id: &CaptureId) -> Result<()> {
        self.release_attachment(id).await?;
        Ok(self.library().await?.discard_draft(id).await?)
    }

    /// Removes the waiting copy of a capture.
    pub(crate) async fn release_attachment(&self, id: &CaptureId) -> Result<()> {
        self.attachments.0.borrow_mut().remove(id).inspect(|(_, handle)| handle.abort());
        Ok(self.store.set_value::<Capture>(&key(id), None).await?)
    }

    /// Empties the window's context into a question. Each summary stays pending until the question has saved it.
    pub(crate) async fn take_context(&self, window: WindowId, with_selection: bool) -> Result<Vec<CaptureSummary>> {
        let selection = self.clients.change(window, |state| state.selection.take());
        if let Some(Labelled { value, sources }) = selection.filter(|_| with_selection) {
            let summary = CaptureSummary {
                id: CaptureId(self.platform.random_id()),
                method: Method::Selection,
                title: sources.iter().next().unwrap_or_default().to_owned(),
                at: self.now(),
                chars: value.chars().count() as u32,
                ..CaptureSummary::default()
            };
            let capture = Capture { summary: summary.clone(), text: value, image: None, sources };
            self.store.set_value(&key(&summary.id), Some(&capture)).await?;
            self.clients.change(window, |state| state.context.push(summary));
        }
        let mut taken = Vec::new();
        self.change_context(window, |context| taken = std::mem::take(context));
        taken.iter_mut().for_each(|summary| summary.pending = summary.pending.or(Some(0)));
        Ok(taken)
    }

    /// The capture, once it has been made.
    pub(crate) async fn await_attachment(&self, summary: &CaptureSummary) -> Result<Capture> {
        match self.outcome_of(&summary.id) {
            Some(outcome) => Ok(Capture::clone(&*outcome.await?)),
            None => self
                .find_capture(&summary.id)
                .await?
                .ok_or_else(|| CommandError::new(ErrorCode::NotFound, &summary.title)),
        }
    }

    /// Drops the pills whose capture was cut off with the last process, and after a restart all waiting content.
    pub(crate) async fn restore_attachments(&self, is_restart: bool) {
        for window in self.clients.windows() {
            let context = self.clients.state(window).unwrap_or_default().context;
            for cut_off in context.iter().filter(|held| held.pending.is_some()) {
                self.log(self.detach(window, &cut_off.id).await);
            }
        }
        if is_restart {
            for (key, _) in self.store.entries(KEY_PREFIX).await.unwrap_or_default() {
                self.log(self.discard_attachment(&CaptureId(key[KEY_PREFIX.len()..].to_owned())).await);
            }
        }
    }

    fn outcome_of(&self, id: &CaptureId) -> Option<Outcome> {
        self.attachments.0.borrow().get(id).map(|(outcome, _)| outcome.clone())
    }

    fn change_context(&self, window: WindowId, change: impl FnOnce(&mut Vec<CaptureSummary>)) {
        let captures = self.clients.change(window, |state| {
            change(&mut state.context);
            state.context.clone()
        });
        self.clients.send_window(window, &Event::Context { captures });
    }

    /// Chat sites take no pictures, so their user's screenshots are read as the mode says.
    pub(crate) async fn route_for_pictures(&self, choice: &Choice) -> Route {
        let model = async { assistant::question::model_of(&*self.library().await?, choice).await };
        let choice = model.await.unwrap_or_default();
        if matches!(choice, Choice::Tab(_)) { Route::Auto } else { Route::of(&choice).0 }
    }

    /// The conversation's latest capture of the page that `tab` shows.
    pub(crate) async fn earlier_capture(&self, id: Option<&ConversationId>, tab: TabId) -> Result<Option<Capture>> {
        let (Some(id), Some(open)) = (id, self.browser()?.tab(tab).await) else { return Ok(None) };
        let library = self.library().await?;
        let (entries, _) = library.entries(id, None, RECENT_ENTRIES).await?;
        let found = entries.into_iter().rev().find_map(|entry| match entry {
            Entry::Message(message) => message.context().iter().find(|summary| is_page_at(summary, &open.url)).cloned(),
            Entry::Run(_) => None,
        });
        match found {
            Some(summary) => Ok(library.capture(&summary.id).await?),
            None => Ok(None),
        }
    }

    /// An attached capture that is ready, or one in the library.
    async fn find_capture(&self, id: &CaptureId) -> Result<Option<Capture>> {
        if let Some(Ok(capture)) = self.outcome_of(id).as_ref().and_then(Shared::peek) {
            return Ok(Some(Capture::clone(capture)));
        }
        match self.store.value(&key(id)).await? {
            Some(capture) => Ok(Some(capture)),
            None => Ok(self.library().await?.capture(id).await?),
        }
    }

    /// Shows the given page of a capture, or the one where `passage` begins.
    pub(crate) async fn show_capture(
        &self,
        window: WindowId,
        id: &CaptureId,
        page: u32,
        passage: Option<&str>,
    ) -> Result<()> {
        let page = page_of(self.find_capture(id).await?.ok_or(ErrorCode::NotFound)?, page, passage);
        self.clients.send_window(window, &Event::Capture(Box::new(page)));
        Ok(())
    }

    pub(crate) async fn recapture(self: &Rc<Self>, window: WindowId, id: &CaptureId) -> Result<()> {
        let mut open = self.browser()?.tabs().await?;
        let summary = self.find_capture(id).await?.ok_or(ErrorCode::NotFound)?.summary;
        open.retain(|tab| tab.url == summary.url);
        let tab = open.iter().find(|tab| Some(tab.id) == summary.tab).or(open.first()).ok_or(ErrorCode::NoTab)?.id;
        let source = match summary.method {
            Method::Selection => Source::Selection { tab },
            Method::Screenshot => Source::Screenshot { tab },
            _ => Source::Tab { tab },
        };
        if !matches!(source, Source::Tab { .. }) {
            self.detach(window, id).await?;
        }
        self.attach(window, source, true, true).await
    }

    /// Shows a cited passage on its page. Where that cannot be, the viewer shows it as it was captured.
    pub(crate) async fn reveal_citation(
        &self,
        window: WindowId,
        answer: &RunId,
        version: Option<usize>,
        number: u32,
    ) -> Result<()> {
        let answer = self.answer(answer).await?;
        let citation = answer.citation(version, number).ok_or(ErrorCode::NotFound)?;
        let summary = self.find_capture(&citation.capture).await?.ok_or(ErrorCode::NotFound)?.summary;
        let is_in_page = matches!(summary.method, Method::Article | Method::WholeText | Method::Selection);
        let browser = self.platform.browser().filter(|_| is_in_page && !summary.url.is_empty());
        if let Some(browser) = browser
            && browser.reveal(&summary, &citation.text, window).await.is_ok()
        {
            return Ok(());
        }
        self.show_capture(window, &citation.capture, 0, Some(&citation.text)).await?;
        if browser.is_some() { Err(ErrorCode::PassageGone.into()) } else { Ok(()) }
    }
}
