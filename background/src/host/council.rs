//! A council for a program. It runs with an empty library, so that none of the user's memories reach its prompts.

use super::models::Stream;
use super::words::call_error;
use super::words::{refusal, unanswered};
use super::{Answer, HostService};
use app::checked;
use assistant::{AnswerObserver, Assistant, Turn};
use futures::channel::mpsc;
use library::{Library, MemoryStore};
use protocol::bridge::Role;
use protocol::host::{Chat, ChatReply, ErrorKind};
use protocol::{AssistantMessage, CommandError, UserMessage};
use protocol::{
    Choice, ConversationId, ErrorCode, Labelled, MAX_QUESTION_CHARS, Millis, ModelErrorKind, RunId, RunState, Settings,
    Usage,
};
use std::cell::RefCell;

struct Listener<'a, 'b>(Option<&'a Stream<'b>>);

impl AnswerObserver for Listener<'_, '_> {
    fn nonce(&self) -> String {
        chrome::random_id()[..8].to_owned()
    }

    /// Another chair may start over.
    fn stream(&self, text: &str) {
        self.0.inspect(|stream| stream.show(text, true));
    }

    fn retrying(&self, _: Millis, _: ModelErrorKind) {}

    /// The call ends with the worker, so there is nothing to save.
    async fn changed(&self) {}
}

impl HostService {
    pub(super) async fn ask_council(
        &self,
        run: &RunId,
        chat: Chat,
        language: Option<String>,
        stream: Option<&Stream<'_>>,
    ) -> Answer<ChatReply> {
        if chat.messages.iter().any(|turn| !turn.images.is_empty()) {
            return Err(refusal(ErrorKind::BadRequest, "host_error_council_images", &[]));
        }
        let text = checked(&as_one_question(&chat), MAX_QUESTION_CHARS, ErrorCode::QuestionTooLong)
            .map_err(call_error)?
            .to_owned();
        let answer = self.run_council(run, &text, language, stream).await.map_err(call_error)?;
        if answer.state != RunState::Done {
            let members = answer.council.iter().flat_map(|council| &council.members);
            let routes: Vec<_> = members.flat_map(|member| &member.answer.failures).cloned().collect();
            return Err(unanswered(&routes));
        }
        let mut usage = Usage::default();
        answer.spent.iter().for_each(|spent| usage += spent.usage);
        let text = match chat.schema {
            Some(schema) => self.shape(run, &text, Labelled::own(answer.text), schema).await?.to_string(),
            None => answer.text,
        };
        Ok(ChatReply { text, model: Choice::Council.to_string(), usage })
    }

    async fn run_council(
        &self,
        run: &RunId,
        text: &str,
        language: Option<String>,
        stream: Option<&Stream<'_>>,
    ) -> Result<AssistantMessage, CommandError> {
        let choice = Choice::Council;
        let council = self.app.council_for(&choice).await?;
        let library = Library::open(MemoryStore::default(), String::new()).await?;
        let (id, conversation, at) = (RunId(chrome::random_id()), ConversationId(chrome::random_id()), chrome::now());
        let question = UserMessage { id, conversation, at, text: text.to_owned(), ..UserMessage::default() };
        library.save_message(&question.clone().into(), at).await?;
        let UserMessage { id, conversation, .. } = question;
        let answer = AssistantMessage {
            id: run.clone(),
            conversation,
            at: at + 1,
            question: Some(id),
            choice,
            council,
            ..AssistantMessage::default()
        };
        let turn = RefCell::new(Turn::new(answer, language));
        let settings =
            Settings { default_prompt: String::new(), ..Settings::clone(&self.app.platform.preferences.settings()) };
        let (models, observer) = (&*self.app.platform.models, Listener(stream));
        let (_user, nudges) = mpsc::unbounded();
        Assistant { library: &library, models, observer: &observer, settings: &settings, turn: &turn }
            .answer(nudges)
            .await;
        Ok(turn.into_inner().answer)
    }
}

/// Reviewers and the chair are shown the question alone, so it has to hold all that went before.
fn as_one_question(chat: &Chat) -> String {
    let mut parts: Vec<_> = chat.system.iter().cloned().collect();
    if let Some((last, earlier)) = chat.messages.split_last() {
        let speaker = |role: Role| if role == Role::User { "User" } else { "You" };
        parts.extend(earlier.iter().map(|turn| format!("Earlier, {}: {}", speaker(turn.role), turn.text)));
        parts.push(last.text.clone());
    }
    parts.join("\n\n")
}
