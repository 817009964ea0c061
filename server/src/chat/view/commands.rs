//! Carries out the web app's commands.

use super::{View, bad_command};
use crate::chat::desk::{Desk, SHARED_SETTINGS};
use crate::chat::job::Job;
use crate::chat::{files, workflows};
use crate::limits::{Caller, Group};
use crate::state::{now, random_id};
use assistant::Turn;
use assistant::asking::{MAX_MENTIONS, runnable, typed};
use assistant::context::{has_room, page_of};
use assistant::workflow::{Flow, checked};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use library::Error;
use protocol::{
    Attachment, CaptureId, CaptureSummary, Command, ConversationId, Event, Labelled, LibraryCommand, LibraryEvent,
    MAX_QUESTION_CHARS, Message, Method, Question, Refusal, Routine, RunId, SiteCommand, Source, Values, Workflow,
    WorkflowCommand, WorkflowEvent, clip,
};
use serde_json::{Map, Value};
use std::rc::Rc;

impl View {
    pub(super) async fn obey(&self, desk: &Rc<Desk>, command: Command) -> Result<(), Error> {
        if matches!(
            command,
            Command::Ask(_)
                | Command::Retry { .. }
                | Command::Edit { .. }
                | Command::Seat { .. }
                | Command::Workflows(WorkflowCommand::Run { .. } | WorkflowCommand::Resume { .. })
        ) {
            let counted = desk.app.limits.count(Caller::User(desk.user), Group::of("/ext/chat/"), now());
            counted.map_err(|error| bad_command(&error.message))?;
        }
        match command {
            Command::Hello { .. } => {
                let is_saved = desk.app.database.preferences(desk.user).await?.auto_save;
                self.window.borrow_mut().place.temporary = !is_saved;
                self.welcome(desk).await?;
            }
            Command::Open { conversation, entry } => self.open(desk, conversation, entry.as_ref()).await?,
            Command::New { place } => {
                self.window.borrow_mut().place = place;
                self.open(desk, None, None).await?;
            }
            Command::ShowEarlier { before } => self.show_earlier(desk, &before).await?,
            Command::ListConversations => {
                self.send(&Event::Conversations { list: desk.library.conversations().await? })
            }
            Command::Ask(question) => self.ask(desk, question).await?,
            Command::Stop { run } => desk.job_with(&run).ok_or(Refusal::NoSuchRun)?.stop().await,
            Command::Retry { answer, choice } => desk.retry(&answer, choice).await?,
            Command::Edit { question, text } => desk.edit(&question, &text).await?,
            Command::Seat { answer, seat, order } => desk.order_seat(&answer, seat, order).await?,
            Command::Remember { answer, accept } => desk.remember(&answer, accept).await?,
            Command::DeleteEntry { entry } => {
                let conversation = self.conversation().ok_or(Refusal::NotFound)?;
                if let Some(job) = desk.job_with(&entry) {
                    job.stop().await;
                }
                desk.library.delete_entries(&conversation, &[entry], now()).await?;
                desk.changed();
            }
            Command::DeleteConversation { conversation } => {
                desk.stop_in(&conversation).await;
                desk.library.delete_conversation(&conversation).await?;
                desk.changed();
            }
            Command::Attach { source: Source::File(file), show } => self.attach(desk, file, show).await?,
            Command::Detach { capture } => {
                self.window.borrow_mut().context.retain(|held| held.summary.id != capture);
                self.tell_context();
            }
            Command::ShowCapture { capture, page } => self.show_capture(desk, &capture, page, None).await?,
            Command::Reveal { answer, version, number } => {
                let answer = desk.message(&answer).await?;
                let cited = answer.citation(version, number).ok_or(Refusal::NotFound)?;
                self.show_capture(desk, &cited.capture, 0, Some(&cited.text)).await?;
            }
            Command::ShowLedger { run } => match desk.library.ledger(&run).await? {
                // An empty ledger would say that nothing was sent.
                entries if entries.is_empty() => {
                    return Err(bad_command(
                        "The server keeps no ledger. Look in the extension that asked, if one did.",
                    ));
                }
                entries => self.send(&Event::Ledger { run, entries }),
            },
            Command::Library(command) => self.obey_library(desk, command).await?,
            Command::Workflows(command) => self.obey_workflows(desk, command).await?,
            Command::ChangeSettings { fields } => self.change_settings(desk, fields).await?,
            Command::RefreshStatus | Command::Sites(SiteCommand::Refresh) => {
                self.window.borrow_mut().told.retain(|topic, _| !matches!(*topic, "status" | "sites"));
                self.tell_models(desk).await?;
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

    async fn ask(&self, desk: &Rc<Desk>, question: Question) -> Result<(), Error> {
        let Question { text, choice, mut mentions, .. } = question;
        let text = typed(&text, MAX_QUESTION_CHARS, Refusal::QuestionTooLong)?;
        mentions.truncate(MAX_MENTIONS);
        let settings = desk.settings().await?;
        let choice = choice.unwrap_or_else(|| settings.chat_model.clone());
        let (conversation, is_new) = self.conversation_or_new(desk).await?;
        let captures = self.window.borrow().context.clone();
        let mut asked = desk.question(&conversation, text, captures).await?;
        asked.question.mentions = mentions;
        let job = desk.job_for(settings, asked, choice).await?;
        if is_new {
            self.begin(desk, &conversation, text).await?;
        }
        self.launch(desk, job).await
    }

    /// The window's conversation if it still exists, or else an id for a new one.
    async fn conversation_or_new(&self, desk: &Desk) -> Result<(ConversationId, bool), Error> {
        if let Some(id) = self.conversation()
            && desk.library.conversation(&id).await?.is_some()
        {
            return Ok((id, false));
        }
        Ok((ConversationId(random_id()), true))
    }

    /// Makes a conversation in the window's place, and makes it the window's.
    async fn begin(&self, desk: &Desk, id: &ConversationId, title: &str) -> Result<(), Error> {
        let place = self.window.borrow().place.clone();
        desk.library.begin(id, title, &place, now()).await?;
        let mut window = self.window.borrow_mut();
        (window.conversation, window.earlier) = (Some(id.clone()), None);
        window.shown.clear();
        Ok(())
    }

    /// Launches a job that has taken the window's context.
    async fn launch(&self, desk: &Rc<Desk>, job: Job) -> Result<(), Error> {
        desk.launch(job)?;
        self.window.borrow_mut().context.clear();
        self.tell_context();
        self.tell_info(desk).await
    }

    async fn attach(&self, desk: &Desk, file: Attachment, show: bool) -> Result<(), Error> {
        let id = CaptureId(random_id());
        let held: Vec<_> = self.window.borrow().context.iter().map(|capture| capture.summary.clone()).collect();
        let title = clip(&file.name, files::MAX_TITLE_CHARS);
        let pill =
            CaptureSummary { id: id.clone(), method: Method::TextFile, title, pending: Some(0), ..Default::default() };
        has_room(&held, &pill)?;
        self.send(&Event::Context { captures: held.iter().cloned().chain([pill]).collect() });
        // A slow PDF must not hold up a stop, which closes this socket anyway.
        let Some(read) = desk.app.chats.closing.run_until_cancelled(files::read(id.clone(), file)).await else {
            return Ok(());
        };
        // A file's kind is only known once it is read.
        let attached = read.and_then(|capture| {
            has_room(&held, &capture.summary)?;
            self.window.borrow_mut().context.push(capture);
            Ok(())
        });
        self.tell_context();
        attached?;
        if show { self.show_capture(desk, &id, 0, None).await } else { Ok(()) }
    }

    async fn show_capture(&self, desk: &Desk, id: &CaptureId, page: u32, passage: Option<&str>) -> Result<(), Error> {
        let attached = self.window.borrow().context.iter().find(|capture| capture.summary.id == *id).cloned();
        let capture = match attached {
            Some(capture) => capture,
            None => desk.library.capture(id).await?.ok_or(Refusal::NotFound)?,
        };
        self.send(&Event::Capture(Box::new(page_of(capture, page, passage))));
        Ok(())
    }

    async fn obey_library(&self, desk: &Desk, command: LibraryCommand) -> Result<(), Error> {
        let (mut has_changed, mut last) = (false, None);
        if let LibraryCommand::ImportPart { data, first, last: is_last } = &command {
            last = Some(self.import_part(desk, data, *first, *is_last).await?);
            has_changed = last != Some(LibraryEvent::NextPart);
        } else {
            let outbox = self.outbox.clone();
            let mut emit = |event: LibraryEvent| match event {
                LibraryEvent::Shelves(_) | LibraryEvent::Changed => has_changed = true,
                LibraryEvent::Saved { .. } => last = Some(event),
                event => outbox.send(&Event::Library(event)),
            };
            desk.library.obey(command, now(), &random_id(), &mut emit).await?;
        }
        if has_changed {
            desk.changed();
            // A view is told of a record only once it has the shelves that hold it.
            self.tell_shelves(desk).await?;
        }
        last.into_iter().for_each(|event| self.send(&Event::Library(event)));
        Ok(())
    }

    async fn import_part(&self, desk: &Desk, data: &str, first: bool, last: bool) -> Result<LibraryEvent, Error> {
        let held = self.window.borrow_mut().import.take();
        let broken = |cause: &str| Error::Refused(Refusal::BadImport, cause.to_owned());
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
        let reply = desk.library.import_part(&mut import, &bytes, last, now()).await?;
        self.window.borrow_mut().import = Some(import).filter(|_| reply == LibraryEvent::NextPart);
        Ok(reply)
    }

    async fn obey_workflows(&self, desk: &Rc<Desk>, command: WorkflowCommand) -> Result<(), Error> {
        let (library, mut saved) = (&desk.library, None);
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
                let held: Workflow = library.automation(&id).await?.ok_or(Refusal::NotFound)?;
                library.save_automation(&Workflow { enabled, ..held }, false, now()).await?;
            }
            WorkflowCommand::Delete { id } => library.delete_automation::<Workflow>(&id).await?,
            WorkflowCommand::Run { id, values, .. } => return self.run_workflow(desk, &id, &values).await,
            WorkflowCommand::Resume { card, .. } => return desk.resume(&card).await,
        }
        desk.changed();
        self.tell_shelves(desk).await?;
        saved.into_iter().for_each(|id| self.send(&Event::Workflows(WorkflowEvent::Saved { id })));
        Ok(())
    }

    /// What is attached stands for `{page}`.
    async fn run_workflow(&self, desk: &Rc<Desk>, id: &str, values: &Values) -> Result<(), Error> {
        let workflow = runnable(&desk.library, id).await?;
        let (name, captures) = (workflow.name.clone(), self.window.borrow().context.clone());
        let (conversation, is_new) = self.conversation_or_new(desk).await?;
        desk.make_way(&conversation)?;
        let card = Message {
            id: RunId(random_id()),
            at: desk.library.next_moment(&conversation, now()).await?,
            conversation: conversation.clone(),
            context: captures.iter().map(|capture| capture.summary.clone()).collect(),
            ..Message::default()
        };
        let flow = Flow::new(card, workflow, values).map_err(workflows::bad)?;
        workflows::check(&flow)?;
        if is_new {
            self.begin(desk, &conversation, &name).await?;
            // Otherwise a model would name it after the last step.
            desk.library.name(&conversation, Labelled::own(name)).await?;
        }
        for capture in &captures {
            desk.library.save_capture(&conversation, capture).await?;
        }
        let job = Job::new(desk.settings().await?, Turn::default(), Some(flow));
        self.launch(desk, job).await
    }

    async fn change_settings(&self, desk: &Desk, fields: Map<String, Value>) -> Result<(), Error> {
        let mut changes = Map::new();
        for (field, value) in fields {
            let (_, key) =
                SHARED_SETTINGS.into_iter().find(|(shared, _)| *shared == field).ok_or_else(needs_browser)?;
            changes.insert(key.to_owned(), value);
        }
        let changed = desk.app.database.preferences(desk.user).await?.changed(changes);
        desk.app.database.save_preferences(desk.user, &changed.map_err(|error| bad_command(&error.message))?).await?;
        desk.changed();
        self.tell_settings(desk).await
    }
}

fn needs_browser() -> Error {
    bad_command("That needs your browser, so the web app cannot do it. Use the Shannon extension.")
}
