//! Carries one answer through the assistant's pipeline, showing and saving it on the way.

use super::{Job, saving};
use crate::capture::Order;
use crate::commands::CommandError;
use crate::store::library;
use crate::worker::{Worker, awake, log};
use assistant::{AnswerObserver, Assistant};
use chrome::storage::Area;
use futures::channel::mpsc;
use futures::future::{AbortHandle, Abortable};
use library::{Entry, StoreError};
use protocol::{
    AnswerProgress, CaptureId, ConversationId, ErrorCode, Event, Millis, ModelErrorKind, RunId, RunState, Source, Stage,
};
use std::rc::Rc;

/// Names the conversation whose answer a restart cut off, for the first panel to open.
const INTERRUPTED_KEY: &str = "interrupted";

struct Watchers<'a> {
    worker: &'a Worker,
    job: &'a Job,
}

impl Watchers<'_> {
    fn tell(&self, event: impl FnOnce(RunId) -> Event) {
        let answer = &self.job.turn.borrow().answer;
        self.worker.panels.tell_watchers(&answer.conversation, &event(answer.id.clone()));
    }
}

impl AnswerObserver for Watchers<'_> {
    fn nonce(&self) -> String {
        chrome::random_id()[..8].to_owned()
    }

    fn stream(&self, text: &str) {
        self.tell(|run| Event::PartialAnswer { run, text: text.to_owned() });
    }

    fn retrying(&self, at: Millis, because: ModelErrorKind) {
        self.tell(|run| Event::Retrying { run, at, because });
    }

    fn scrub(&self, text: &mut String) {
        self.worker.capture_scrubber().text(text);
    }

    async fn changed(&self) {
        self.worker.publish_message(self.job.answer());
        log(saving::save(self.job).await);
    }
}

impl Worker {
    /// Takes up the answers of the worker before. After a restart they wait for the user, who may no longer want them.
    pub async fn restore_chats(self: &Rc<Self>) {
        for (turn, setting) in saving::running().await.unwrap_or_default() {
            // A kill can come between saving the ended answer and forgetting its turn. A retry is saved as running.
            let entry = async { library().await?.entry(&turn.answer.id).await }.await.ok().flatten();
            if entry.is_some_and(|entry| matches!(entry.state(), RunState::Done | RunState::Cancelled)) {
                log(saving::forget(&turn.answer.id).await);
                continue;
            }
            let is_restarted = setting.epoch != self.runs.epoch;
            let job = Job::new(turn, setting);
            if is_restarted {
                job.turn.borrow_mut().end(RunState::Paused);
                log(self.keep(&job).await);
                log(Area::Session.set(INTERRUPTED_KEY, job.answer().conversation.0.into()).await);
            } else {
                self.launch_chat(&job);
            }
        }
    }

    /// A conversation whose answer is under way, or was when the browser quit.
    pub async fn orphaned_chat(&self) -> Option<ConversationId> {
        if let Some(job) = self.chats.all().iter().find(|job| job.is_running()) {
            return Some(job.answer().conversation);
        }
        let id = ConversationId(Area::Session.get(INTERRUPTED_KEY).await.ok()?.as_str()?.to_owned());
        let (last, _) = library().await.ok()?.entries(&id, None, 1).await.ok()?;
        matches!(last.first(), Some(Entry::Message(answer)) if answer.state == RunState::Paused).then_some(id)
    }

    pub(super) fn launch_chat(self: &Rc<Self>, job: &Rc<Job>) {
        self.chats.remove(job);
        self.chats.0.borrow_mut().push(Rc::clone(job));
        let (handle, registration) = AbortHandle::new_pair();
        job.task.replace(Some(handle));
        let job = Rc::clone(job);
        self.spawn(async move |worker| {
            if Abortable::new(awake(async { crate::parts::answer().await(worker, &job).await }), registration)
                .await
                .is_ok()
            {
                worker.chats.remove(&job);
            }
        });
    }

    pub async fn exchange(self: &Rc<Self>, job: &Rc<Job>) {
        let (sender, nudges) = mpsc::unbounded();
        job.nudge.replace(Some(sender));
        let (library, read, _, ()) =
            futures::join!(library(), self.read_context(job), self.client.probe(), self.tidy());
        let read = match read {
            Ok(()) => Box::pin(self.pass_to_workflow(job)).await,
            Err(refused) => Err(refused),
        };
        if matches!(read, Ok(true)) {
            return;
        }
        let library = match read.and(library.map_err(CommandError::from)) {
            Ok(library) => library,
            Err(refused) => {
                job.turn.borrow_mut().answer.refusal = Some((refused.kind, refused.detail));
                return self.end_chat(job, RunState::Failed).await;
            }
        };
        let (observer, settings) = (Watchers { worker: self, job }, self.preferences.settings());
        let assistant = Assistant {
            library: &library,
            models: &self.client,
            observer: &observer,
            settings: &settings,
            turn: &job.turn,
        };
        assistant.answer(nudges).await;
        self.end_chat(job, RunState::Done).await;
        if job.answer().state != RunState::Done {
            return;
        }
        log(self.sites.settle(&job.answer().id).await);
        let spent = job.answer().spent;
        let tldr = assistant.digest().await;
        job.turn.borrow_mut().answer.tldr = tldr;
        self.publish_message(job.answer());
        if assistant.write_title().await.is_some() {
            self.announce_library_change().await;
        }
        if job.answer().spent != spent {
            log(self.keep(job).await);
        }
    }

    /// Ends the turn, unless it has ended, and puts its answer in the library.
    pub(super) async fn end_chat(&self, job: &Job, state: RunState) {
        job.turn.borrow_mut().end(state);
        if let Err(error) = self.keep(job).await {
            self.panels.tell_watchers(&job.answer().conversation, &CommandError::from(error).event());
        }
        job.waiters.borrow_mut().clear();
        self.tidy().await;
    }

    /// The panel hears last, so that what it shows as ended is on record. A full store does not hide the answer.
    pub(super) async fn keep(&self, job: &Job) -> Result<(), StoreError> {
        let kept = async {
            library().await?.save_message(&job.answer(), chrome::now()).await?;
            saving::save(job).await
        };
        let kept = kept.await;
        self.publish_message(job.answer());
        kept
    }

    /// Waits for what is still being attached, reads the page, and files it all with the question.
    async fn read_context(self: &Rc<Self>, job: &Job) -> Result<(), CommandError> {
        let (library, answer) = (library().await?, job.answer());
        let Some(Entry::Message(mut question)) = library.entry(&answer.question.clone().unwrap_or_default()).await?
        else {
            return Err(ErrorCode::NotFound.into());
        };
        let unread = job.setting.borrow().unread.clone();
        if unread.is_none() && question.context.iter().all(|summary| summary.pending.is_none()) {
            return Ok(());
        }
        let report = |stage, done| {
            job.turn.borrow_mut().answer.progress = Some(AnswerProgress { stage, done, total: 0 });
            self.publish_message(job.answer());
        };
        report(Stage::Capturing, 0);
        let mut captures = Vec::new();
        let mut failure = None;
        // The captures bring their own labels, and one that fails leaves nothing in the question to label.
        if question.context.iter().all(|summary| summary.pending.is_some()) {
            question.sources = protocol::Sources::default();
        }
        for summary in question.context.extract_if(.., |summary| summary.pending.is_some()).collect::<Vec<_>>() {
            match self.drafts.take(&summary).await {
                Ok(capture) => captures.push(capture),
                Err(refused) => {
                    log(super::Drafts::discard(&summary.id).await);
                    failure = Some(refused);
                }
            }
        }
        let mut still_unread = None;
        if let Some(page) = unread {
            let tab = page.tab;
            let earlier = self.earlier_capture(Some(&answer.conversation), tab).await?;
            let order = Order {
                id: CaptureId(chrome::random_id()),
                run: Some(answer.id.clone()),
                route: self.route_for_pictures(&answer.choice).await,
                earlier: earlier.as_ref(),
                refresh: false,
                progress: &|done| report(Stage::Transcribing, done),
            };
            let captured = match self.page_in(tab).await {
                Some(shown) if shown == page => self.capture_attached(Source::Tab { tab }, &order).await,
                _ => Err(ErrorCode::NoTab.into()),
            };
            match captured {
                Ok(capture) => captures.insert(0, capture),
                // The page goes along by default, so one with nothing to read must not stand in a question's way.
                Err(refused)
                    if matches!(refused.kind, ErrorCode::UnreadablePage | ErrorCode::NoTab | ErrorCode::NoVision) =>
                {
                    job.turn.borrow_mut().answer.unread = Some(refused.kind);
                }
                Err(refused) => (failure, still_unread) = (Some(refused), Some(page)),
            }
        }
        let ids: Vec<_> = captures.iter().map(|capture| capture.summary.id.clone()).collect();
        for capture in captures {
            if question.context.iter().all(|held| held.id != capture.summary.id) {
                library.save_capture(&answer.conversation, &capture).await?;
                question.sources.absorb(&capture.sources);
                question.context.push(capture.summary);
            }
        }
        library.save_message(&question, chrome::now()).await?;
        self.publish_message(question);
        job.setting.borrow_mut().unread = still_unread;
        for id in &ids {
            self.release_draft(id).await?;
        }
        failure.map_or(Ok(()), Err)
    }
}
