//! The small calls around an answer: the running summary, the title and the TL;DR. If one fails, the answer is kept.

use crate::history::EarlierMessage;
use crate::prompt::fenced;
use crate::prompt_context::PromptContext;
use crate::{AnswerObserver, Assistant, Models, TokenBudget, citations, passages};
use hybrid_client::{Call, Draft, Route};
use library::{Recap, Store};
use protocol::bridge::Turn;
use protocol::{AssistantMessage, Labelled, Provider, Purpose, Sources, clip};
use text::tokens;

const TITLE: &str = include_str!("instructions/title.txt");
const DIGEST: &str = include_str!("instructions/digest.txt");
const RECAP: &str = include_str!("instructions/recap.txt");
/// A longer answer gets a TL;DR.
const LONG_ANSWER_CHARS: usize = 1_500;
const TITLE_CHARS: usize = 60;
const DIGEST_CHARS: usize = 400;
const RECAP_TOKENS: usize = 300;
/// What one call reads. It fits the smallest window.
const INPUT_TOKENS: usize = 2_400;
const RECAP_LINE_TOKENS: usize = 400;

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    /// Names the conversation if nobody has. Gives whether it did.
    pub async fn write_title(&self) -> Option<()> {
        let answer = self.turn.borrow().answer.clone();
        self.library.conversation(&answer.conversation).await.ok()?.filter(|held| !held.is_named)?;
        let question = tokens::clip(&self.scrubbed(self.question().await.ok()?.text), 200);
        let said = tokens::clip(&self.scrubbed(citations::stripped(&answer)), 200);
        let data = format!("User: {question}\nShannon: {said}");
        let reply = self.chore(route_of(&answer), Purpose::Title, TITLE, &data, &answer.sources).await?;
        let line = reply.lines().next()?.replace("**", "");
        let line = line.trim_start_matches("Title:");
        let title = clip(line.trim_matches(|c: char| c.is_whitespace() || "#*\"“”'`.".contains(c)), TITLE_CHARS);
        let title = Some(title).filter(|title| !title.is_empty())?;
        self.library.name(&answer.conversation, Labelled::new(title, answer.sources)).await.ok()
    }

    /// A TL;DR, if the answer is long.
    pub async fn write_tldr(&self) -> Option<String> {
        let answer = self.turn.borrow().answer.clone();
        answer.text.chars().nth(LONG_ANSWER_CHARS)?;
        let question = self.question().await.ok()?.text;
        let (text, _) = passages::condense(&self.scrubbed(citations::stripped(&answer)), &question, INPUT_TOKENS);
        let reply = self.chore(route_of(&answer), Purpose::Digest, DIGEST, &text, &answer.sources).await?;
        Some(clip(reply.trim_start_matches("TL;DR:").trim(), DIGEST_CHARS))
    }

    /// Brings the summary up to the first message that a prompt in `budget` quotes.
    pub(crate) async fn update_recap(&self, context: &mut PromptContext, budget: TokenBudget) {
        let quoted =
            context.history(if budget == TokenBudget::DEVICE { TokenBudget::DEVICE_SELECTIVE } else { budget }).len();
        let through = context.recap.as_ref().map(|recap| &recap.through);
        let covered = context.said.partition_point(|said| Some(&said.mark) <= through);
        if covered + quoted >= context.said.len() {
            return;
        }
        // It also covers half of the quoted messages, so that only every few questions wait for it. A run's task and
        // answer share a mark, and are never separated.
        let last = &context.said[context.said.len() - quoted / 2 - 1].mark;
        let mut backlog = &context.said[covered..context.said.partition_point(|said| said.mark <= *last)];
        let conversation = self.turn.borrow().answer.conversation.clone();
        while !backlog.is_empty() {
            let (batch, rest) = backlog.split_at(batch_length(backlog));
            let lines: Vec<_> = batch.iter().map(|said| said.line(RECAP_LINE_TOKENS)).collect();
            let so_far = context.recap.as_ref().map_or("(none)", |recap| &recap.text);
            let data = format!("Summary so far: {so_far}\nFurther messages:\n{}", lines.join("\n"));
            let Some(text) = self.chore(context.route.clone(), Purpose::Recap, RECAP, &data, &context.sources).await
            else {
                return;
            };
            let recap = Recap { text: tokens::clip(&text, RECAP_TOKENS), through: batch[batch.len() - 1].mark.clone() };
            // If it cannot be saved, it still serves this answer, and the next one makes it again.
            let _ = self.library.set_recap(&conversation, Labelled::new(recap.clone(), context.sources.clone())).await;
            (context.recap, backlog) = (Some(recap), rest);
        }
    }

    async fn chore(
        &self,
        route: Route,
        purpose: Purpose,
        system: &str,
        data: &str,
        sources: &Sources,
    ) -> Option<String> {
        let (id, provider, language) = {
            let turn = self.turn.borrow();
            (turn.answer.id.clone(), turn.answer.provider, turn.language.clone())
        };
        // These calls go to the cloud only if the answer did or may, and never use a chat tab.
        let route = match provider {
            _ if matches!(route, Route::Tab(_)) => Route::Device,
            Some(provider) if provider.is_on_device() => Route::Only(provider),
            Some(Provider::Tab) => Route::Device,
            _ => route,
        };
        self.models.providers(&route, sources).await.first()?;
        let messages = vec![Labelled::new(Turn::user(fenced(&self.observer.nonce(), data)), sources.clone())];
        let call = Call {
            run: Some(id),
            system: Some(system.to_owned()),
            language,
            is_quiet: true,
            route,
            ..Call::new(purpose, Draft { messages, schema: None })
        };
        let reply = self.models.invoke(&call, &|_| {}).await.ok()?;
        self.count(&reply);
        Some(reply.content.value.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

fn route_of(answer: &AssistantMessage) -> Route {
    Route::of(&answer.choice).0
}

fn batch_length(backlog: &[EarlierMessage]) -> usize {
    let mut taken = 0;
    let fitting = backlog.iter().take_while(|said| {
        taken += tokens::estimate(&said.line(RECAP_LINE_TOKENS));
        taken <= INPUT_TOKENS - RECAP_TOKENS
    });
    fitting.count().max(1)
}
