//! An answer's progress as a stream that only ever adds text, and that stream's two framings.
//!
//! A model may start over, and a stream cannot take text back. So a stream goes on only while the answer still begins
//! with all that was sent. If the final answer does not, the stream ends with an error that holds the right text.

use super::errors;
use super::progress::Progress;
use futures::Stream;
use protocol::{AssistantMessage, ConversationId, RunId, RunState};
use serde_json::{Value, json};
use tokio::sync::watch;

const REWRITTEN: &str = "The model started over, so the text sent so far is not its answer. Replace it with the one in \
    \"answer\", which is saved in the conversation.";
pub const INTERRUPTED: &str = "The answer was cut off by a fault in the server. Ask again.";

#[derive(Debug, PartialEq)]
pub struct Frame {
    pub answer: RunId,
    pub part: Part,
}

#[derive(Debug, PartialEq)]
pub enum Part {
    Chunk(String),
    Done,
    /// `answer` is the whole text, if there is one.
    Error {
        error: String,
        answer: Option<String>,
    },
}

/// Chunks, then one `Done` or `Error`.
pub fn frames(progress: watch::Receiver<Progress>) -> impl Stream<Item = Frame> + Send {
    futures::stream::unfold(Some((progress, Appender::default())), |state| async move {
        let (mut progress, mut appender) = state?;
        let frame = loop {
            let frame = appender.next(&progress.borrow_and_update());
            if let Some(frame) = frame {
                break frame;
            }
            if progress.changed().await.is_err() {
                let part = Part::Error { error: INTERRUPTED.to_owned(), answer: None };
                break Frame { answer: progress.borrow().answer.clone(), part };
            }
        };
        let goes_on = matches!(frame.part, Part::Chunk(_));
        Some((frame, goes_on.then_some((progress, appender))))
    })
}

#[derive(Default)]
struct Appender {
    sent: String,
}

impl Appender {
    fn next(&mut self, progress: &Progress) -> Option<Frame> {
        let part = match progress.outcome.as_deref() {
            // The final text is trimmed, so blanks at the end wait for what follows them.
            None => self.chunk(progress.text.trim())?,
            Some(answer) => self.ending(answer),
        };
        Some(Frame { answer: progress.answer.clone(), part })
    }

    fn ending(&mut self, answer: &AssistantMessage) -> Part {
        if answer.state != RunState::Done {
            return Part::Error { error: errors::unanswered(answer).message, answer: None };
        }
        if answer.text == self.sent {
            return Part::Done;
        }
        let rewritten = || Part::Error { error: REWRITTEN.to_owned(), answer: Some(answer.text.clone()) };
        self.chunk(&answer.text).unwrap_or_else(rewritten)
    }

    fn chunk(&mut self, text: &str) -> Option<Part> {
        let added = text.strip_prefix(&self.sent).filter(|added| !added.is_empty())?;
        self.sent += added;
        Some(Part::Chunk(added.to_owned()))
    }
}

impl Frame {
    pub fn as_event(&self) -> Value {
        match &self.part {
            Part::Chunk(chunk) => json!({"chunk": chunk}),
            Part::Done => json!({"done": true, "message_id": self.answer}),
            Part::Error { error, answer: None } => json!({"error": error}),
            Part::Error { error, answer } => json!({"error": error, "answer": answer, "message_id": self.answer}),
        }
    }

    pub fn as_line(&self, conversation: &ConversationId, question: Option<&RunId>) -> Value {
        let ids = json!({"user_message_id": question, "response_message_id": self.answer});
        let mut line = json!({"text": "", "status": "done", "message_ids": ids, "conversation_id": conversation});
        match &self.part {
            Part::Chunk(chunk) => (line["text"], line["status"]) = (json!(chunk), json!("answering")),
            Part::Done => {}
            Part::Error { error, answer } => {
                (line["status"], line["error"], line["answer"]) = (json!("error"), json!(error), json!(answer));
            }
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(texts: &[&str], last: &str) -> Vec<Part> {
        let mut appender = Appender::default();
        let so_far = |text: &&str| Progress { text: (*text).to_owned(), ..Progress::default() };
        let mut frames: Vec<_> = texts.iter().filter_map(|text| appender.next(&so_far(text))).collect();
        let outcome = Some(Box::new(AssistantMessage { text: last.to_owned(), ..AssistantMessage::default() }));
        let end = Progress { outcome, ..Progress::default() };
        while frames.last().is_none_or(|frame| matches!(frame.part, Part::Chunk(_))) {
            frames.extend(appender.next(&end));
        }
        frames.into_iter().map(|frame| frame.part).collect()
    }

    #[test]
    fn a_second_attempt_that_agrees_is_not_sent_twice() {
        let parts = check(&["\nOne ", "", "On", "One two\n"], "One two three");
        let chunk = |text: &str| Part::Chunk(text.to_owned());
        assert_eq!(parts, [chunk("One"), chunk(" two"), chunk(" three"), Part::Done]);
    }

    #[test]
    fn a_second_attempt_that_differs_ends_with_the_right_text() {
        let error = Part::Error { error: REWRITTEN.to_owned(), answer: Some("No, never".to_owned()) };
        assert_eq!(check(&["Yes", "", "No, n"], "No, never"), [Part::Chunk("Yes".to_owned()), error]);
    }
}
