//! Prepares an answer: which model is asked, which answer it replaces, and whether a workflow answers instead.

use crate::workflow::{Flow, card_of, checked};
use crate::{AnswerObserver, Assistant, Models, Turn, council};
use library::{Entry, Error, Library, Store, StoreError};
use protocol::{
    AssistantMessage, Capture, CaptureId, Choice, Council, ErrorCode, INPUT_VARIABLE, Message, Routine, RunId,
    Settings, UserMessage, Values, Workflow,
};

pub const MAX_MENTIONS: usize = 20;

/// The user's text without the blanks around it, unless it is empty or has more than `limit` characters.
pub fn typed(text: &str, limit: usize, too_long: ErrorCode) -> Result<&str, ErrorCode> {
    match text.trim() {
        "" => Err(ErrorCode::EmptyTask),
        text if text.chars().nth(limit).is_some() => Err(too_long),
        text => Ok(text),
    }
}

/// What `choice` stands for, which for an agent is its model.
pub async fn model_of<S: Store>(library: &Library<S>, choice: &Choice) -> Result<Choice, StoreError> {
    let Choice::Agent(id) = choice else { return Ok(choice.clone()) };
    let agents = library.overview().await?.agents;
    Ok(agents.iter().find(|agent| agent.id == *id).map_or(Choice::Auto, |agent| agent.model.clone()))
}

/// The council of the settings, if `choice` asks for one, or is an agent that does.
pub async fn council_for<S: Store>(
    library: &Library<S>,
    settings: &Settings,
    choice: &Choice,
    seed: u32,
) -> Result<Option<Box<Council>>, Error> {
    if model_of(library, choice).await? != Choice::Council {
        return Ok(None);
    }
    let name = |choice: &Choice| match choice {
        Choice::Tab(site) => settings.adapter(site).map_or_else(|| site.clone(), |adapter| adapter.name),
        Choice::Cloud(model) => model.clone().unwrap_or_else(|| settings.model.clone()),
        Choice::Local => "Local model".to_owned(),
        _ => "Gemini Nano".to_owned(),
    };
    let council = council::form(&settings.council_members, &settings.council_chair, seed, name);
    Ok(Some(Box::new(council.ok_or(ErrorCode::BadCouncil)?)))
}

/// An answer to `question` that is yet to be written. It takes the place of `old`, or else gets `new_id`.
pub fn blank_answer(
    question: &UserMessage,
    old: Option<&AssistantMessage>,
    new_id: RunId,
    choice: Choice,
) -> AssistantMessage {
    AssistantMessage {
        id: old.map_or(new_id, |old| old.id.clone()),
        at: old.map_or(question.at + 1, |old| old.at),
        conversation: question.conversation.clone(),
        question: Some(question.id.clone()),
        // The ledger keeps what the old answer sent, so its count stays too.
        spent: old.map(|old| old.spent.clone()).unwrap_or_default(),
        // Its earlier answers are kept, and so are their labels.
        sources: old.map(|old| old.sources.clone()).unwrap_or_default(),
        earlier: old.map(AssistantMessage::versions).unwrap_or_default(),
        choice,
        ..AssistantMessage::default()
    }
}

/// Who answers an edited question. `/council` chooses for one question only, so the picker does not show it.
pub fn choice_after_edit(old: Option<&AssistantMessage>, settings: &Settings) -> Choice {
    match old.is_some_and(|old| old.council.is_some()) {
        true => Choice::Council,
        false => settings.chat_model.clone(),
    }
}

/// The answer to `question` among the entries after it, of which it is nearly always the first.
pub async fn answer_to<S: Store>(
    library: &Library<S>,
    question: &RunId,
    later: &[RunId],
) -> Result<Option<AssistantMessage>, StoreError> {
    for id in later {
        if let Some(Entry::Message(Message::Answer(answer) | Message::Workflow(answer, _))) = library.entry(id).await?
            && answer.question.as_ref() == Some(question)
        {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

/// A workflow that is on. It is checked again, because it may have come from a file, and a routine may have changed.
pub async fn runnable<S: Store>(library: &Library<S>, id: &str) -> Result<Workflow, Error> {
    let gone = || bad_workflow("The workflow has been deleted. Choose another.".to_owned());
    let workflow: Workflow = library.automation(id).await?.ok_or_else(gone)?;
    if !workflow.enabled {
        return Err(Error::Refused(ErrorCode::SwitchedOff, workflow.name));
    }
    checked(workflow, &library.automations::<Routine>().await?).map_err(bad_workflow)
}

/// The flow that takes the place of `answer`, if its agent has a workflow.
pub async fn flow_for<S: Store>(
    library: &Library<S>,
    question: &UserMessage,
    answer: &AssistantMessage,
) -> Result<Option<Flow>, Error> {
    // A step that is tried again with such an agent chosen would otherwise start a workflow within its own.
    let (Choice::Agent(id), None) = (answer.choice.clone(), card_of(&answer.id)) else { return Ok(None) };
    let agent = library.overview().await?.agents.into_iter().find(|agent| agent.id == id);
    let Some(id) = agent.and_then(|agent| agent.workflow).filter(|id| !id.is_empty()) else { return Ok(None) };
    let (context, sources) = (question.context.clone(), question.sources.clone());
    let card = AssistantMessage { context, sources, progress: None, council: None, ..answer.clone() };
    let values = Values::from([(INPUT_VARIABLE.to_owned(), question.text.clone())]);
    Flow::new(card, runnable(library, &id).await?, &values).map(Some).map_err(bad_workflow)
}

fn bad_workflow(cause: String) -> Error {
    Error::Refused(ErrorCode::BadWorkflow, cause)
}

/// A question with its captures, while they are being saved to the library. With it in [`Turn::unsaved`], a model can
/// be called before anything has been written to disk.
#[derive(Debug, Clone, PartialEq)]
pub struct UnsavedQuestion {
    pub question: UserMessage,
    pub captures: Vec<Capture>,
}

impl Turn {
    pub(crate) fn unsaved_question(&self) -> Option<UserMessage> {
        Some(self.unsaved.as_ref()?.question.clone())
    }

    fn unsaved_capture(&self, id: &CaptureId) -> Option<Capture> {
        self.unsaved.as_ref()?.captures.iter().find(|capture| capture.summary.id == *id).cloned()
    }
}

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    pub(crate) async fn capture(&self, id: &CaptureId) -> Result<Option<Capture>, StoreError> {
        let unsaved = self.turn.borrow().unsaved_capture(id);
        match unsaved {
            Some(capture) => Ok(Some(capture)),
            None => self.library.capture(id).await,
        }
    }
}
