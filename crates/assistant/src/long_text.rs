//! Requests about the whole of a text, read part by part when it does not fit one prompt.

use crate::prompt::{CITE, fenced};
use crate::prompt_context::PromptContext;
use crate::source_texts::SourceTexts;
use crate::turn::AnswerError;
use crate::{AnswerObserver, Assistant, Models, TokenBudget};
use hybrid_client::{Call, Draft, Route};
use library::Store;
use protocol::bridge::Turn;
use protocol::{Coverage, Labelled, ModelErrorKind, Purpose, Reading, Stage};
use text::tokens;

const NOTES: &str = include_str!("instructions/notes.txt");
const NOTES_ADVICE: &str = "These notes cover every part of the text, in order. Answer from all of them.";
/// One part's notes are cut to this share of a part, so that merging notes always makes them fewer.
const NOTES_PER_PART: usize = 5;
/// A reply that gives the text back is as long as the part, and has to fit the model's output.
const MAX_REWRITTEN_TOKENS: usize = 3_000;

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    /// Gives the passages that the answer may cite.
    pub(crate) async fn answer_from_whole(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
        route: &Route,
        budget: TokenBudget,
    ) -> Result<Vec<usize>, AnswerError> {
        let budget = self
            .turn
            .borrow()
            .notes_budget
            .filter(|held| budget == TokenBudget::DEVICE && *held == TokenBudget::DEVICE_SMALL)
            .unwrap_or(budget);
        let reader = |budget| Reader { assistant: self, context, material, route, budget };
        match reader(budget).read().await {
            // The window of a model on the device may be smaller than usual.
            Err(AnswerError::Models(routes))
                if budget == TokenBudget::DEVICE
                    && routes.iter().any(|route| {
                        matches!(route.failure.kind, ModelErrorKind::TooLarge | ModelErrorKind::LocalWindow)
                    }) =>
            {
                reader(TokenBudget::DEVICE_SMALL).read().await
            }
            result => result,
        }
    }
}

struct Reader<'a, S, M, A> {
    assistant: &'a Assistant<'a, S, M, A>,
    context: &'a PromptContext,
    material: &'a SourceTexts<'a>,
    route: &'a Route,
    budget: TokenBudget,
}

impl<S: Store, M: Models, A: AnswerObserver> Reader<'_, S, M, A> {
    async fn read(&self) -> Result<Vec<usize>, AnswerError> {
        {
            let mut turn = self.assistant.turn.borrow_mut();
            if turn.notes_budget.replace(self.budget) != Some(self.budget) {
                turn.notes.clear();
            }
        }
        if self.context.request.reading == Reading::EachPart {
            return self.rewrite().await.map(|()| Vec::new());
        }
        let all: Vec<_> = self.material.own().collect();
        // On Nano this leaves a margin, since a call that does not fit would move to the cloud.
        let spare = self.context.spare(if self.budget == TokenBudget::DEVICE {
            TokenBudget::DEVICE_SELECTIVE
        } else {
            self.budget
        });
        let (data, advice) = match self.material.parts(spare).len() {
            1 => (self.material.cited(&all), CITE.to_owned()),
            _ => (self.notes(spare).await?, format!("{NOTES_ADVICE} {CITE}")),
        };
        let draft = self.context.draft(self.budget, &self.assistant.observer.nonce(), &data, &advice);
        self.assistant
            .call_streamed(&self.assistant.call(self.context, self.route, "answer", Purpose::Chat, draft), "")
            .await?;
        Ok(all)
    }

    /// Notes on every part, merged until they fit `spare` tokens.
    async fn notes(&self, spare: usize) -> Result<String, AnswerError> {
        let parts = self.material.parts(self.budget.part);
        self.assistant.change(|answer| answer.coverage = Some(Coverage::Parts { total: parts.len() as u32 }));
        let mut texts: Vec<_> = parts.into_iter().map(|part| self.material.cited(&part.collect::<Vec<_>>())).collect();
        let mut done = 0;
        loop {
            let total = done + texts.len();
            let mut notes = Vec::new();
            for text in &texts {
                notes.push(self.step(done, total, text, "").await?);
                done += 1;
            }
            let joined = notes.join("\n");
            if notes.len() == 1 || tokens::estimate(&joined) <= spare {
                return Ok(joined);
            }
            texts = notes.chunks(NOTES_PER_PART).map(|notes| notes.join("\n")).collect();
        }
    }

    async fn rewrite(&self) -> Result<(), AnswerError> {
        let parts = self.material.parts((self.budget.part / 2).min(MAX_REWRITTEN_TOKENS));
        let total = parts.len();
        let mut written = String::new();
        for (at, part) in parts.into_iter().enumerate() {
            written += &self.step(at, total, &self.material.plain(part), &written).await?;
            written += "\n\n";
        }
        self.assistant.change(|answer| {
            answer.text = written.trim_end().to_owned();
            answer.coverage = (total > 1).then_some(Coverage::Parts { total: total as u32 });
        });
        Ok(())
    }

    /// What the call numbered `at` gives. If an earlier worker made it, it is not made again.
    async fn step(&self, at: usize, total: usize, text: &str, written: &str) -> Result<String, AnswerError> {
        let assistant = self.assistant;
        if let Some(known) = assistant.turn.borrow().notes.get(at) {
            return Ok(known.clone());
        }
        assistant.report(Stage::Reading, at, total).await;
        let (data, request) = (fenced(&assistant.observer.nonce(), text), &self.context.request);
        let call = |ending: String| {
            let messages = vec![Labelled::new(Turn::user(format!("{data}{ending}")), self.context.sources.clone())];
            assistant.call(
                self.context,
                self.route,
                &format!("part-{at}"),
                Purpose::Part,
                Draft { messages, schema: None },
            )
        };
        let result = if request.reading == Reading::EachPart {
            let ending =
                format!("This is part {} of {total}. Reply with the result alone.\nQuestion: {}", at + 1, request.text);
            assistant.call_streamed(&call(ending), written).await?.content.value.trim().to_owned()
        } else {
            let call = call(format!("The request: {}\nYour notes:", tokens::clip(&request.text, 200)));
            let notes = assistant.call_silently(&Call { system: Some(NOTES.to_owned()), ..call }).await?.content.value;
            tokens::clip(notes.trim(), self.budget.part / NOTES_PER_PART)
        };
        assistant.turn.borrow_mut().notes.push(result.clone());
        Ok(result)
    }
}
