//! Carries one answer through the assistant's pipeline, showing and saving it on the way.

use super::{TurnJob, UnreadPage};
use crate::attachments::is_page_at;
use crate::jobs::Job;
use crate::{App, CaptureRequest, Platform, Result};
use assistant::question::UnsavedQuestion;
use assistant::{AnswerObserver, Assistant, Models};
use futures::channel::{mpsc, oneshot};
use futures::future::select;
use protocol::{
    AnswerProgress, Capture, CaptureId, ConversationId, ErrorCode, Event, Millis, ModelErrorKind, RunId, RunState,
    Source, Sources, Stage, TabId,
};
use std::pin::pin;
use std::rc::Rc;

/// Where jobs are not saved, a question is written to disk while the model thinks. Waiting this long first lets a
/// burst of other questions reach the model too, ahead of any write.
const RECORD_DELAY_MS: u32 = 150;

struct Observer<'a, P> {
    app: &'a App<P>,
    job: &'a TurnJob,
}

impl<P: Platform> AnswerObserver for Observer<'_, P> {
    fn nonce(&self) -> String {
        self.app.nonce()
    }

    fn stream(&self, text: &str) {
        let event = Event::PartialAnswer { run: self.job.id(), text: text.to_owned() };
        self.app.clients.send_watchers(&self.job.conversation(), &event);
    }

    fn retrying(&self, at: Millis, because: ModelErrorKind) {
        self.app.clients.send_watchers(&self.job.conversation(), &Event::Retrying { run: self.job.id(), at, because });
    }

    fn scrub(&self, text: &mut String) {
        self.app.scrubber().text(text);
    }

    async fn changed(&self) {
        let (app, job, answer) = (self.app, self.job, self.job.answer());
        // A council's filled seats are in its answer, so its record can stand in for a saved job.
        let needs_record = !app.store.is_durable() && answer.council.is_some() && job.is_recorded.get();
        app.publish(answer);
        app.log(if needs_record { app.record_turn(job).await } else { app.store.save(job).await.map_err(Into::into) });
    }
}

impl<P: Platform> App<P> {
    /// Starts or restarts a turn. Where jobs are saved, it is saved before anyone sees it.
    pub(super) async fn start_turn(self: &Rc<Self>, job: &Rc<TurnJob>) -> Result<()> {
        job.context.borrow_mut().epoch.clone_from(&self.epoch);
        job.turn.borrow_mut().restart();
        job.is_busy.set(true);
        self.jobs.insert(job);
        let question = job.turn.borrow().unsaved.as_ref().map(|unsaved| unsaved.question.clone());
        let is_durable = self.store.is_durable();
        if is_durable {
            self.save_question(job).await.inspect_err(|_| self.jobs.remove(&**job))?;
        }
        question.into_iter().for_each(|question| self.publish(question));
        if is_durable && let Err(error) = self.record_turn(job).await {
            self.end_turn(job, RunState::Failed).await;
            self.jobs.remove(&**job);
            return Err(error);
        }
        self.publish(job.answer());
        self.launch_turn(job);
        Ok(())
    }

    pub(super) fn launch_turn(self: &Rc<Self>, job: &Rc<TurnJob>) {
        self.launch(job, async |app, job| {
            app.awake(async { P::answer_handler().await(app, job).await }).await;
            app.jobs.remove(&**job);
        });
    }

    pub(crate) async fn write_answer(self: &Rc<Self>, job: &Rc<TurnJob>) {
        let (sender, seat_changes) = mpsc::unbounded();
        job.seat_changes.replace(Some(sender));
        let prepared = async {
            let models = self.platform.models();
            let (library, read, (), ()) =
                futures::join!(self.library(), self.read_context(job), models.probe(), self.release_unused());
            read?;
            let is_replaced = Box::pin(self.hand_to_workflow(job)).await?;
            Result::<_>::Ok(Some(library?).filter(|_| !is_replaced))
        };
        let library = match prepared.await {
            Ok(Some(library)) => library,
            Ok(None) => return,
            Err(error) => {
                job.turn.borrow_mut().answer.refusal = Some((error.kind, error.detail));
                return self.end_turn(job, RunState::Failed).await;
            }
        };
        let (observer, settings) = (&Observer { app: self, job }, &self.platform.settings());
        let assistant =
            Assistant { library: &library, models: self.platform.models(), observer, settings, turn: &job.turn };
        let (answering, answered) = oneshot::channel::<()>();
        let answer = async {
            assistant.answer(seat_changes).await;
            drop(answering);
        };
        futures::join!(answer, self.record_soon(job, answered));
        self.end_turn(job, RunState::Done).await;
        if job.state() != RunState::Done {
            return;
        }
        self.log(self.store.forget_answered_site_requests(&job.id()).await);
        let spent = job.answer().spent;
        if let Some(tldr) = assistant.write_tldr().await {
            job.turn.borrow_mut().answer.tldr = Some(tldr);
            self.publish(job.answer());
        }
        assistant.write_title().await;
        if job.answer().spent != spent {
            self.log(self.record_turn(job).await);
            self.publish(job.answer());
            self.announce_library_change().await;
        }
    }

    /// Records a turn that began without a record, unless it is answered first. A failure shows again at its end.
    async fn record_soon(&self, job: &TurnJob, answered: oneshot::Receiver<()>) {
        if !job.is_recorded.get() {
            select(pin!(self.platform.sleep(RECORD_DELAY_MS)), answered).await;
            if job.state() == RunState::Running && self.record_turn(job).await.is_ok() {
                self.announce_library_change().await;
            }
        }
    }

    /// Ends the turn, unless it has ended. Clients are told last, so that what they show as ended is saved.
    pub(super) async fn end_turn(&self, job: &TurnJob, state: RunState) {
        job.turn.borrow_mut().end(state);
        let recorded = self.record_turn(job).await;
        job.is_busy.set(false);
        if let Err(error) = recorded {
            self.clients.send_watchers(&job.conversation(), &error.event());
        }
        // A full store does not hide the answer.
        self.publish(job.answer());
        self.jobs.changed.notify_waiters();
        self.announce_library_change().await;
        self.release_unused().await;
    }

    pub(super) async fn record_turn(&self, job: &TurnJob) -> Result<()> {
        self.save_question(job).await?;
        self.save_message(job.answer()).await?;
        job.is_recorded.set(true);
        self.jobs.changed.notify_waiters();
        Ok(self.store.save(job).await?)
    }

    /// Saves the conversation's answers that have no record yet, so that they can be changed like any other.
    pub(crate) async fn record_unsaved(&self, conversation: &ConversationId) -> Result<()> {
        for job in self.jobs.of_kind::<TurnJob>() {
            if job.conversation() == *conversation && !job.is_recorded.get() {
                self.record_turn(&job).await?;
            }
        }
        Ok(())
    }

    /// Resolves once the answer and its question are in the library, or the answer has ended.
    pub async fn until_recorded(&self, answer: &RunId) {
        let is_pending = |job: Rc<TurnJob>| job.is_busy.get() && !job.is_recorded.get();
        self.jobs.until(|| !self.jobs.get(answer).is_some_and(is_pending)).await;
    }

    /// Who is writing the answer, which may have changed since it was last published.
    pub fn provider_of(&self, answer: &RunId) -> Option<protocol::Provider> {
        self.jobs.get::<TurnJob>(answer)?.turn.borrow().answer.provider
    }

    /// Puts the job's question and its captures into the library, unless they are there.
    async fn save_question(&self, job: &TurnJob) -> Result<()> {
        let unsaved = job.turn.borrow().unsaved.clone();
        let Some(UnsavedQuestion { question, captures }) = unsaved else { return Ok(()) };
        for capture in &captures {
            self.library().await?.save_capture(&question.conversation, capture).await?;
        }
        self.save_message(question).await?;
        job.turn.borrow_mut().unsaved = None;
        Ok(())
    }

    async fn question_of(&self, job: &TurnJob) -> Result<protocol::UserMessage> {
        let (unsaved, id) = (job.turn.borrow().unsaved.clone(), job.answer().question.unwrap_or_default());
        match unsaved {
            Some(unsaved) => Ok(unsaved.question),
            None => self.question(&id).await,
        }
    }

    /// Waits for what is still being attached, reads the page, and saves it all with the question.
    async fn read_context(&self, job: &TurnJob) -> Result<()> {
        let (mut question, unread) = (self.question_of(job).await?, job.context.borrow().unread.clone());
        // A kill may have come after the page was saved with the question, and before the job was.
        let unread = unread.filter(|page| !question.context.iter().any(|held| is_page_at(held, &page.address)));
        if unread.is_none() && question.context.iter().all(|summary| summary.pending.is_none()) {
            job.context.borrow_mut().unread = None;
            return Ok(());
        }
        self.save_question(job).await?;
        self.report_progress(job, Stage::Capturing, 0);
        // The captures bring their own labels, and one that fails leaves nothing in the question to label.
        if question.context.iter().all(|summary| summary.pending.is_some()) {
            question.sources = Sources::default();
        }
        let (mut captures, mut failure, mut still_unread) = (Vec::new(), None, None);
        for summary in question.context.extract_if(.., |summary| summary.pending.is_some()).collect::<Vec<_>>() {
            match self.await_attachment(&summary).await {
                Ok(capture) => captures.push(capture),
                Err(error) => {
                    self.log(self.discard_attachment(&summary.id).await);
                    failure = Some(error);
                }
            }
        }
        if let Some(page) = unread {
            match self.read_page(job, &page).await {
                Ok(capture) => captures.insert(0, capture),
                // The page goes along by default, so one with nothing to read must not stand in a question's way.
                Err(error)
                    if matches!(error.kind, ErrorCode::UnreadablePage | ErrorCode::NoTab | ErrorCode::NoVision) =>
                {
                    job.turn.borrow_mut().answer.unread = Some(error.kind);
                }
                Err(error) => (failure, still_unread) = (Some(error), Some(page)),
            }
        }
        for capture in &captures {
            if question.context.iter().all(|held| held.id != capture.summary.id) {
                self.library().await?.save_capture(&question.conversation, capture).await?;
                question.sources.absorb(&capture.sources);
                question.context.push(capture.summary.clone());
            }
        }
        self.save_message(question.clone()).await?;
        self.publish(question);
        job.context.borrow_mut().unread = still_unread;
        for capture in &captures {
            self.release_attachment(&capture.summary.id).await?;
        }
        failure.map_or(Ok(()), Err)
    }

    async fn read_page(&self, job: &TurnJob, page: &UnreadPage) -> Result<Capture> {
        let earlier = self.earlier_capture(Some(&job.conversation()), page.tab).await?;
        let request = CaptureRequest {
            id: CaptureId(self.platform.random_id()),
            run: Some(job.id()),
            route: self.route_for_pictures(&job.answer().choice).await,
            earlier: earlier.as_ref(),
            refresh: false,
            progress: &|done| self.report_progress(job, Stage::Transcribing, done),
        };
        self.page_in(page.tab).await.filter(|shown| shown == page).ok_or(ErrorCode::NoTab)?;
        self.capture(Source::Tab { tab: page.tab }, &request).await
    }

    /// What `tab` shows now, with the secrets taken out of its address as they are out of a capture's.
    pub(super) async fn page_in(&self, tab: TabId) -> Option<UnreadPage> {
        let mut address = self.platform.browser()?.tab(tab).await?.url;
        self.scrubber().address(&mut address);
        Some(UnreadPage { tab, address })
    }

    fn report_progress(&self, job: &TurnJob, stage: Stage, done: u32) {
        job.turn.borrow_mut().answer.progress = Some(AnswerProgress { stage, done, total: 0 });
        self.publish(job.answer());
    }

    /// Gives whether the answer's agent has a workflow, whose card has taken the answer's place.
    async fn hand_to_workflow(self: &Rc<Self>, job: &TurnJob) -> Result<bool> {
        let answer = job.answer();
        if !matches!(answer.choice, protocol::Choice::Agent(_)) {
            return Ok(false);
        }
        let Some(flow) = self.flow_for(&self.question_of(job).await?, &answer).await? else { return Ok(false) };
        self.save_question(job).await?;
        // A capture may be older than the browser's last start, and its tab's id some other tab's by now.
        let open = match self.platform.browser() {
            Some(browser) => browser.tabs().await?,
            None => Vec::new(),
        };
        let tab = flow.card.context.iter().find_map(|summary| {
            open.iter().find(|tab| Some(tab.id) == summary.tab && tab.url == summary.url).map(|tab| tab.id)
        });
        let _lock = self.command_lock.lock().await;
        // The turn is removed first, or the next process might resume both.
        self.store.forget::<TurnJob>(&answer.id.0).await?;
        self.clients.send_watchers(&answer.conversation, &Event::Removed { entries: vec![answer.id] });
        let window = job.context.borrow().window;
        self.start_flow(flow, window, tab).await.map(|()| true)
    }
}
