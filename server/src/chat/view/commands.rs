//! Carries out the web app's commands.

use super::{View, bad_command};
use crate::chat::job::Job;
use crate::chat::session::{SHARED_SETTINGS, UserSession};
use crate::chat::{files, workflows};
use crate::limits::{Caller, Group};
use crate::state::{now, random_id};
use assistant::Turn;
use assistant::context::{check_capacity, page_of};
use assistant::question::{MAX_MENTIONS, runnable, typed};
use assistant::workflow::{Flow, checked};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use library::Error;
use protocol::{
    Attachment, CaptureId, CaptureSummary, Command, ConversationId, ErrorCode, Event, Labelled, LibraryCommand,
    LibraryEvent, MAX_QUESTION_CHARS, Message, Method, Question, Routine, RunId, SiteCommand, Source, Values, Workflow,
    WorkflowCommand, WorkflowEvent, clip,
};
use serde_json::{Map, Value};
use std::rc::Rc;

impl View {
    pub(super) async fn obey(&self, session: &Rc<UserSession>, command: Command) -> Result<(), Error> {
        if matches!(
            command,
            Command::Ask(_)
                | Command::Retry { .. }
                | Command::Edit { .. }
                | Command::Seat { .. }
                | Command::Workflows(WorkflowCommand::Run { .. } | WorkflowCommand::Resume { .. })
        ) {
            let counted = session.app.limits.count(Caller::User(session.user), Group::of("/ext/chat/"), now());
            counted.map_err(|error| bad_command(&error.message))?;
        }
        match command {
            Command::Hello { .. } => {
                let is_saved = session.app.database.preferences(session.user).await?.auto_save;
                self.window.borrow_mut().place.temporary = !is_saved;
                self.welcome(session).await?;
            }
            Command::Open { conversation, entry } => self.open(session, conversation, entry.as_ref()).await?,
            Command::New { place } => {
                self.window.borrow_mut().place = place;
                self.open(session, None, None).await?;
            }
            Command::ShowEarlier { before } => self.show_earlier(session, &before).await?,
            Command::ListConversations => {
                self.send(&Event::Conversations { list: session.library.conversations().await? })
            }
            Command::Ask(question) => self.ask(session, question).await?,
            Command::Stop { run } => session.job_with(&run).ok_or(ErrorCode::NoSuchRun)?.stop().await,
            Command::Retry { answer, choice } => session.retry(&answer, choice).await?,
            Command::Edit { question, text } => session.edit(&question, &text).await?,
            Command::Seat { answer, seat, order } => session.order_seat(&answer, seat, order).await?,
            Command::Remember { answer, accept } => session.remember(&answer, accept).await?,
            Command::DeleteEntry { entry } => {
                let conversation = self.conversation().ok_or(ErrorCode::NotFound)?;
                if let Some(job) = session.job_with(&entry) {
                    job.stop().await;
                }
                session.library.delete_entries(&conversation, &[entry], now()).await?;
                session.changed();
            }
            Command::DeleteConversation { conversation } => {
                session.stop_in(&conversation).await;
                session.library.delete_conversation(&conversation).await?;
                session.changed();
            }
            Command::Attach { source: Source::File(file), show } => self.attach(session, file, show).await?,
            Command::Detach { capture } => {
                self.window.borrow_mut().context.retain(|held| held.summary.id != capture);
                self.tell_context();
            }
            Command::ShowCapture { capture, page } => self.show_capture(session, &capture, page, None).await?,
            Command::Reveal { answer, version, number } => {
                let answer = session.message(&answer).await?;
                let cited = answer.citation(version, number).ok_or(ErrorCode::NotFound)?;
                self.show_capture(session, &cited.capture, 0, Some(&cited.text)).await?;
            }
            Command::ShowLedger { run } => match session.library.ledger(&run).await? {
                // An empty ledger would say that nothing was sent.
                entries if entries.is_empty() => {
                    return Err(bad_command(
                        "The server keeps no ledger. Look in the extension that asked, if one did.",
                    ));
                }
                entries => self.send(&Event::Ledger { run, entries }),
            },
            Command::Library(command) => self.obey_library(session, command).await?,
            Command::Workflows(command) => self.obey_workflows(session, command).await?,
            Command::ChangeSettings { fields } => self.change_settings(session, fields).await?,
            Command::RefreshStatus | Command::Sites(SiteCommand::Refresh) => {
                self.window.borrow_mut().told.retain(|topic, _| !matches!(*topic, "status" | "sites"));
                self.tell_models(session).await?;
            }
            // A draft is kept for a keyboard shortcut, which the web app does not have.
            Command::Draft { .. } => {}
            Command::Start(_)
            | Command::Pause { .. }
            | Command::Resume { .. }
            | Command::Reply { .. }
            | Command::Look { .. }
            | Command::Attach { .. }
            | Command::Recapture { .. }
            | Command::AddSiteRule { .. }
            | Command::AddSecret(_)
            | Command::DeleteSecret { .. }
            | Command::Sites(_)
            | Command::Routines(_)
            | Command::Scripts(_)
            | Command::Host(_)
            | Command::Server(_)
            | Command::FindLocal
            | Command::DownloadNano => return Err(needs_browser()),
        }
        Ok(())
    }

    async fn ask(&self, session: &Rc<UserSession>, question: Question) -> Result<(), Error> {
        let Question { text, choice, mut mentions, .. } = question;
        let text = typed(&text, MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)?;
        mentions.truncate(MAX_MENTIONS);
        let settings = session.settings().await?;
        let choice = choice.unwrap_or_else(|| settings.chat_model.clone());
        let (conversation, is_new) = self.conversation_or_new(session).await?;
        let captures = self.window.borrow().context.clone();
        let mut asked = session.question(&conversation, text, captures).await?;
        asked.question.mentions = mentions;
        let job = session.job_for(settings, asked, choice).await?;
        if is_new {
            self.begin(session, &conversation, text).await?;
        }
        self.launch(session, job).await
    }

    /// The window's conversation if it still exists, or else an id for a new one.
    async fn conversation_or_new(&self, session: &UserSession) -> Result<(ConversationId, bool), Error> {
        if let Some(id) = self.conversation()
            && session.library.conversation(&id).await?.is_some()
        {
            return Ok((id, false));
        }
        Ok((ConversationId(random_id()), true))
    }

    /// Makes a conversation in the window's place, and makes it the window's.
    async fn begin(&self, session: &UserSession, id: &ConversationId, title: &str) -> Result<(), Error> {
        let place = self.window.borrow().place.clone();
        session.library.begin(id, title, &place, now()).await?;
        let mut window = self.window.borrow_mut();
        (window.conversation, window.earlier) = (Some(id.clone()), None);
        window.shown.clear();
        Ok(())
    }

    /// Launches a job that has taken the window's context.
    async fn launch(&self, session: &Rc<UserSession>, job: Job) -> Result<(), Error> {
        session.launch(job)?;
        self.window.borrow_mut().context.clear();
        self.tell_context();
        self.tell_info(session).await
    }

    async fn attach(&self, session: &UserSession, file: Attachment, show: bool) -> Result<(), Error> {
        let id = CaptureId(random_id());
        let held: Vec<_> = self.window.borrow().context.iter().map(|capture| capture.summary.clone()).collect();
        let title = clip(&file.name, files::MAX_TITLE_CHARS);
        let pill =
            CaptureSummary { id: id.clone(), method: Method::TextFile, title, pending: Some(0), ..Default::default() };
        check_capacity(&held, &pill)?;
        self.send(&Event::Context { captures: held.iter().cloned().chain([pill]).collect() });
        // A slow PDF must not hold up a stop, which closes this socket anyway.
        let Some(read) = session.app.chats.closing.run_until_cancelled(files::read(id.clone(), file)).await else {
            return Ok(());
        };
        // A file's kind is only known once it is read.
        let attached = read.and_then(|capture| {
            check_capacity(&held, &capture.summary)?;
            self.window.borrow_mut().context.push(capture);
            Ok(())
        });
        self.tell_context();
        attached?;
        if show { self.show_capture(session, &id, 0, None).await } else { Ok(()) }
    }

    async fn show_capture(
        &self,
        session: &UserSession,
        id: &CaptureId,
        page: u32,
        passage: Option<&str>,
    ) -> Result<(), Error> {
        let attached = self.window.borrow().context.iter().find(|capture| capture.summary.id == *id).cloned();
        let capture = match attached {
            Some(capture) => capture,
            None => session.library.capture(id).await?.ok_or(ErrorCode::NotFound)?,
        };
        self.send(&Event::Capture(Box::new(page_of(capture, page, passage))));
        Ok(())
    }

    async fn obey_library(&self, session: &UserSession, command: LibraryCommand) -> Result<(), Error> {
        let (mut has_changed, mut last) = (false, None);
        if let LibraryCommand::ImportPart { data, first, last: is_last } = &command {
            last = Some(self.import_part(session, data, *first, *is_last).await?);
            has_changed = last != Some(LibraryEvent::NextPart);
        } else {
            let outbox = self.outbox.clone();
            let mut emit = |event: LibraryEvent| match event {
                LibraryEvent::Overview(_) | LibraryEvent::Changed => has_changed = true,
                LibraryEvent::Saved { .. } => last = Some(event),
                event => outbox.send(&Event::Library(event)),
            };
            session.library.handle_command(command, now(), &random_id(), &mut emit).await?;
        }
        if has_changed {
            session.changed();
            // A view is told of a record only once it has the shelves that hold it.
            self.tell_overview(session).await?;
        }
        last.into_iter().for_each(|event| self.send(&Event::Library(event)));
        Ok(())
    }

    async fn import_part(
        &self,
        session: &UserSession,
        data: &str,
        first: bool,
        last: bool,
    ) -> Result<LibraryEvent, Error> {
        let held = self.window.borrow_mut().import.take();
        let broken = |cause: &str| Error::Refused(ErrorCode::BadImport, cause.to_owned());
        let mut import = if first {
            library::Import::default()
        } else {
            held.ok_or_else(|| broken("The file's start did not arrive."))?
        };
        let mut bytes = BASE64_STANDARD.decode(data).map_err(|_| broken("A piece is not base64."))?;
        // A file of one piece may have been saved again in another encoding.
        if last && import.is_at_start() {
            bytes = reader::decode(&bytes).map_or(bytes, String::into_bytes);
        }
        let reply = session.library.import_part(&mut import, &bytes, last, now()).await?;
        self.window.borrow_mut().import = Some(import).filter(|_| reply == LibraryEvent::NextPart);
        Ok(reply)
    }

    async fn obey_workflows(&self, session: &Rc<UserSession>, command: WorkflowCommand) -> Result<(), Error> {
        let (library, mut saved) = (&session.library, None);
        match command {
            WorkflowCommand::Save { workflow } => {
                let mut workflow =
                    checked(workflow, &library.automations::<Routine>().await?).map_err(workflows::bad)?;
                let is_new = workflow.id.is_empty();
                if is_new {
                    workflow.id = random_id();
                }
                library.save_automation(&workflow, is_new, now()).await?;
                saved = Some(workflow.id);
            }
            WorkflowCommand::Switch { id, enabled } => {
                let held: Workflow = library.automation(&id).await?.ok_or(ErrorCode::NotFound)?;
                library.save_automation(&Workflow { enabled, ..held }, false, now()).await?;
            }
            WorkflowCommand::Delete { id } => library.delete_automation::<Workflow>(&id).await?,
            WorkflowCommand::Run { id, values, .. } => return self.run_workflow(session, &id, &values).await,
            WorkflowCommand::Resume { card, .. } => return session.resume(&card).await,
        }
        session.changed();
        self.tell_overview(session).await?;
        saved.into_iter().for_each(|id| self.send(&Event::Workflows(WorkflowEvent::Saved { id })));
        Ok(())
    }

    /// What is attached stands for `{page}`.
    async fn run_workflow(&self, session: &Rc<UserSession>, id: &str, values: &Values) -> Result<(), Error> {
        let workflow = runnable(&session.library, id).await?;
        let (name, captures) = (workflow.name.clone(), self.window.borrow().context.clone());
        let (conversation, is_new) = self.conversation_or_new(session).await?;
        session.make_way(&conversation)?;
        let card = Message {
            id: RunId(random_id()),
            at: session.library.next_entry_time(&conversation, now()).await?,
            conversation: conversation.clone(),
            context: captures.iter().map(|capture| capture.summary.clone()).collect(),
            ..Message::default()
        };
        let flow = Flow::new(card, workflow, values).map_err(workflows::bad)?;
        workflows::check(&flow)?;
        if is_new {
            self.begin(session, &conversation, &name).await?;
            // Otherwise a model would name it after the last step.
            session.library.name(&conversation, Labelled::own(name)).await?;
        }
        for capture in &captures {
            session.library.save_capture(&conversation, capture).await?;
        }
        let job = Job::new(session.settings().await?, Turn::default(), Some(flow));
        self.launch(session, job).await
    }

    async fn change_settings(&self, session: &UserSession, fields: Map<String, Value>) -> Result<(), Error> {
        let mut changes = Map::new();
        for (field, value) in fields {
            let (_, key) =
                SHARED_SETTINGS.into_iter().find(|(shared, _)| *shared == field).ok_or_else(needs_browser)?;
            changes.insert(key.to_owned(), value);
        }
        let changed = session.app.database.preferences(session.user).await?.changed(changes);
        session
            .app
            .database
            .save_preferences(session.user, &changed.map_err(|error| bad_command(&error.message))?)
            .await?;
        session.changed();
        self.tell_settings(session).await
    }
}

fn needs_browser() -> Error {
    bad_command("That needs your browser, so the web app cannot do it. Use the Shannon extension.")
}
