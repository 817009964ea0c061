//! What is attached to a window's next question, and showing captures to the user.
//!
//! A window's state lists the summaries. Each capture's content waits in the database until a question takes it.

use crate::capture::Order;
use crate::commands::CommandError;
use crate::store::{library, store_error};
use crate::worker::{Worker, awake, log};
use assistant::context::{check_capacity, page_of};
use chrome::database;
use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use hybrid_client::Route;
use library::Entry;
use protocol::{
    Capture, CaptureId, CaptureSummary, Choice, ConversationId, ErrorCode, Event, Labelled, Method, RunId, Source,
    TabId, WindowId,
};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How far back an earlier capture of the same page is looked for.
const RECENT_ENTRIES: usize = 40;

type Outcome = Shared<LocalBoxFuture<'static, Result<(), CommandError>>>;

/// The captures that this worker has begun, until a question takes them or the user removes them.
#[derive(Default)]
pub struct Drafts(RefCell<BTreeMap<CaptureId, (Outcome, AbortHandle)>>);

fn key(id: &CaptureId) -> String {
    format!("capture:{id}")
}

impl Drafts {
    async fn keep(id: &CaptureId, capture: Option<&Capture>) -> Result<(), CommandError> {
        let text = capture.map(|capture| serde_json::to_string(capture).expect("a capture is plain data"));
        Ok(database::change_state(&[(&key(id), text.as_deref())]).await.map_err(store_error)?)
    }

    async fn get(id: &CaptureId) -> Result<Option<Capture>, CommandError> {
        Ok(database::state(&key(id)).await.map_err(store_error)?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// Forgets a capture that no question will take, and the screenshots that were sent to read it.
    pub(super) async fn discard(id: &CaptureId) -> Result<(), CommandError> {
        Self::keep(id, None).await?;
        Ok(library().await?.discard_draft(id).await?)
    }

    /// The capture, once it is made.
    pub async fn take(&self, summary: &CaptureSummary) -> Result<Capture, CommandError> {
        let outcome = self.0.borrow().get(&summary.id).map(|(outcome, _)| outcome.clone());
        let made = match outcome {
            Some(outcome) => outcome.await,
            None => Ok(()),
        };
        self.0.borrow_mut().remove(&summary.id);
        made?;
        let capture = match Self::get(&summary.id).await? {
            Some(capture) => Some(capture),
            None => library().await?.capture(&summary.id).await?,
        };
        capture.ok_or_else(|| CommandError::new(ErrorCode::NotFound, &summary.title))
    }
}

/// Whether `summary` is of the whole page at `url`.
pub fn is_page_at(summary: &CaptureSummary, url: &str) -> bool {
    let is_whole = matches!(summary.method, Method::Article | Method::WholeText | Method::Vision | Method::Pdf);
    is_whole && !summary.url.is_empty() && summary.url == url
}

/// The labels that summaries bear by themselves, before their captures are filed.
pub fn labels_of(context: &[CaptureSummary]) -> protocol::Sources {
    let mut sources = protocol::Sources::default();
    for summary in context {
        // The shortcut's selection has no address, and is named after its origin.
        let is_named = summary.method == Method::Selection && summary.url.is_empty();
        let address = if is_named { &summary.title } else { &summary.url };
        privacy::origin_of(address).into_iter().for_each(|origin| sources.add(origin));
    }
    sources
}

impl Worker {
    /// Begins a capture. It goes on in the background, since reading a canvas takes a while.
    pub async fn attach(
        self: &Rc<Self>,
        window: WindowId,
        source: Source,
        show: bool,
        refresh: bool,
    ) -> Result<(), CommandError> {
        let mut summary = CaptureSummary { id: CaptureId(chrome::random_id()), pending: Some(0), ..Default::default() };
        let tab = match &source {
            Source::File(file) => {
                let is_image = file.mime_type.starts_with("image/");
                (summary.title, summary.method) =
                    (file.name.clone(), if is_image { Method::Image } else { Method::TextFile });
                None
            }
            Source::Tab { tab } => Some((*tab, Method::WholeText)),
            Source::Selection { tab } => Some((*tab, Method::Selection)),
            Source::Screenshot { tab } => Some((*tab, Method::Screenshot)),
        };
        if let Some((tab, method)) = tab {
            let open = chrome::tabs::get(tab).await.map_err(|_| ErrorCode::NoTab)?;
            summary = CaptureSummary { method, title: open.title, url: open.url, tab: Some(tab), ..summary };
        }
        let scrubber = self.capture_scrubber();
        scrubber.text(&mut summary.title);
        scrubber.address(&mut summary.url);
        let state = self.panels.state(window).unwrap_or_default();
        let is_rival = |held: &&CaptureSummary| summary.method == Method::WholeText && is_page_at(held, &summary.url);
        let rival = state.context.iter().find(is_rival).cloned();
        match &rival {
            Some(rival) if !refresh && (rival.pending.is_some() || !show) => return Ok(()),
            Some(rival) if !refresh => return self.show_capture(window, &rival.id, 0, None).await,
            Some(_) => {}
            None => check_capacity(&state.context, &summary)?,
        }
        let earlier = match (&rival, &source) {
            (Some(rival), _) => Drafts::get(&rival.id).await?,
            (None, Source::Tab { tab }) => self.earlier_capture(state.conversation.as_ref(), *tab).await?,
            (None, _) => None,
        };
        let id = summary.id.clone();
        self.change_context(window, |context| context.push(summary));
        let (worker, own_id) = (Rc::clone(self), id.clone());
        let (work, handle) =
            abortable(async move { worker.make_draft(window, own_id, source, earlier, refresh).await });
        let outcome = work.map(|made| made.unwrap_or(Err(ErrorCode::NotFound.into()))).boxed_local().shared();
        self.drafts.0.borrow_mut().insert(id.clone(), (outcome.clone(), handle));
        self.spawn(async move |worker| {
            let made = awake(outcome).await;
            // Otherwise the user has removed it, or a question has taken it and reports for it.
            if worker.panels.state(window).is_some_and(|state| state.context.iter().any(|held| held.id == id)) {
                let doomed = if made.is_ok() { rival.map(|rival| rival.id) } else { Some(id.clone()) };
                if let Some(doomed) = doomed {
                    log(worker.detach(window, &doomed).await);
                }
                let shown = if show && made.is_ok() { worker.show_capture(window, &id, 0, None).await } else { made };
                shown.unwrap_or_else(|refused| worker.panels.tell_window(window, &refused.event()));
            }
        });
        Ok(())
    }

    async fn make_draft(
        self: &Rc<Self>,
        window: WindowId,
        id: CaptureId,
        source: Source,
        earlier: Option<Capture>,
        refresh: bool,
    ) -> Result<(), CommandError> {
        let update = |change: &dyn Fn(&mut CaptureSummary)| {
            self.change_context(window, |context| context.iter_mut().filter(|held| held.id == id).for_each(change));
        };
        let order = Order {
            id: id.clone(),
            // Its ledger is shown with that of the answer that it comes to serve.
            run: Some(RunId(id.0.clone())),
            route: self.route_for_pictures(&self.preferences.settings().chat_model).await,
            earlier: earlier.as_ref(),
            refresh,
            progress: &|done| update(&|held| held.pending = Some(done)),
        };
        let mut capture = self.capture_attached(source, &order).await?;
        capture.summary.id = id.clone();
        // A file's kind is only known now.
        let mut others = self.panels.state(window).unwrap_or_default().context;
        others.retain(|held| held.id != id && held.pending.is_none());
        check_capacity(&others, &capture.summary)?;
        Drafts::keep(&id, Some(&capture)).await?;
        update(&|held| *held = capture.summary.clone());
        Ok(())
    }

    pub async fn detach(&self, window: WindowId, id: &CaptureId) -> Result<(), CommandError> {
        self.drafts.0.borrow_mut().remove(id).inspect(|(_, handle)| handle.abort());
        self.change_context(window, |context| context.retain(|held| held.id != *id));
        Drafts::discard(id).await
    }

    /// Empties the window's context into a question. Each summary stays pending until the question has filed it.
    pub(super) async fn hand_over_context(
        &self,
        window: WindowId,
        with_selection: bool,
    ) -> Result<Vec<CaptureSummary>, CommandError> {
        if let Some(Labelled { value, sources }) =
            self.panels.change(window, |state| state.selection.take()).filter(|_| with_selection)
        {
            let summary = CaptureSummary {
                id: CaptureId(chrome::random_id()),
                method: Method::Selection,
                title: sources.iter().next().unwrap_or_default().to_owned(),
                at: chrome::now(),
                chars: value.chars().count() as u32,
                ..CaptureSummary::default()
            };
            Drafts::keep(&summary.id, Some(&Capture { summary: summary.clone(), text: value, image: None, sources }))
                .await?;
            self.panels.change(window, |state| state.context.push(summary));
        }
        let mut taken = Vec::new();
        self.change_context(window, |context| taken = std::mem::take(context));
        Ok(taken
            .into_iter()
            .map(|summary| CaptureSummary { pending: summary.pending.or(Some(0)), ..summary })
            .collect())
    }

    /// Removes the waiting copy of a capture that the library now has.
    pub(super) async fn release_draft(&self, id: &CaptureId) -> Result<(), CommandError> {
        Drafts::keep(id, None).await
    }

    /// Drops the pills whose capture was cut off with the last worker, and after a restart all waiting content.
    pub async fn restore_context(&self) {
        for window in self.panels.windows() {
            let context = self.panels.state(window).unwrap_or_default().context;
            for cut_off in context.iter().filter(|held| held.pending.is_some()) {
                log(self.detach(window, &cut_off.id).await);
            }
        }
        if self.runs.is_first {
            let texts = database::states("capture:").await.unwrap_or_default();
            for capture in texts.iter().filter_map(|text| serde_json::from_str::<Capture>(text).ok()) {
                log(Drafts::discard(&capture.summary.id).await);
            }
            log(database::clear_states("capture:").await);
        }
    }

    fn change_context(&self, window: WindowId, change: impl FnOnce(&mut Vec<CaptureSummary>)) {
        let captures = self.panels.change(window, |state| {
            change(&mut state.context);
            state.context.clone()
        });
        self.panels.tell_window(window, &Event::Context { captures });
    }

    /// Chat sites take no pictures, so their user's screenshots are read as the mode says.
    pub async fn route_for_pictures(&self, choice: &str) -> Route {
        let model = async { assistant::question::model_of(&*library().await?, choice).await };
        let choice = model.await.unwrap_or_default();
        if matches!(choice, Choice::Tab(_)) { Route::Auto } else { Route::of(&choice).0 }
    }

    /// The conversation's latest capture of the page that `tab` shows.
    pub(super) async fn earlier_capture(
        &self,
        id: Option<&ConversationId>,
        tab: TabId,
    ) -> Result<Option<Capture>, CommandError> {
        let (Some(id), Ok(open)) = (id, chrome::tabs::get(tab).await) else { return Ok(None) };
        let library = library().await?;
        let (entries, _) = library.entries(id, None, RECENT_ENTRIES).await?;
        let found = entries.into_iter().rev().find_map(|entry| match entry {
            Entry::Message(message) => message.context.into_iter().find(|summary| is_page_at(summary, &open.url)),
            Entry::Run(_) => None,
        });
        match found {
            Some(summary) => Ok(library.capture(&summary.id).await?),
            None => Ok(None),
        }
    }

    async fn find_capture(&self, id: &CaptureId) -> Result<Capture, CommandError> {
        match Drafts::get(id).await? {
            Some(capture) => Ok(capture),
            None => Ok(library().await?.capture(id).await?.ok_or(ErrorCode::NotFound)?),
        }
    }

    /// Shows the given page of a capture, or the one where `passage` begins.
    pub async fn show_capture(
        &self,
        window: WindowId,
        id: &CaptureId,
        page: u32,
        passage: Option<&str>,
    ) -> Result<(), CommandError> {
        let page = page_of(self.find_capture(id).await?, page, passage);
        self.panels.tell_window(window, &Event::Capture(Box::new(page)));
        Ok(())
    }

    pub async fn recapture(self: &Rc<Self>, window: WindowId, id: &CaptureId) -> Result<(), CommandError> {
        let summary = self.find_capture(id).await?.summary;
        let mut open = chrome::tabs::all().await?;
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
    pub async fn reveal_citation(
        self: &Rc<Self>,
        window: WindowId,
        answer: &RunId,
        version: Option<usize>,
        number: u32,
    ) -> Result<(), CommandError> {
        let answer = self.message(answer).await?;
        let citation = answer.citation(version, number).ok_or(ErrorCode::NotFound)?;
        let summary = self.find_capture(&citation.capture).await?.summary;
        let is_in_page = !summary.url.is_empty()
            && matches!(summary.method, Method::Article | Method::WholeText | Method::Selection);
        if is_in_page && self.reveal(&summary, &citation.text, window).await.is_ok() {
            return Ok(());
        }
        self.show_capture(window, &citation.capture, 0, Some(&citation.text)).await?;
        if is_in_page { Err(ErrorCode::PassageGone.into()) } else { Ok(()) }
    }
}
