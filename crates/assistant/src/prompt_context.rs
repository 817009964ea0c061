//! Gathers from the library all that an answer may draw on.

use crate::history::{self, BACKLOG, EarlierMessage};
use crate::request::Request;
use crate::{AnswerObserver, Assistant, Models, TokenBudget, memory, prompt};
use hybrid_client::Route;
use library::{Entry, Recap, Store, StoreError};
use protocol::{
    Capture, CaptureId, CaptureSummary, Choice, ConversationId, Image, MAX_CAPTURES, MAX_IMAGES, Mark, MentionKind,
    Message, Omission, Recalled, Sources, UserMessage,
};
use text::tokens;

/// How many pages of earlier questions stay in context. The active tab is attached by default, so they accumulate.
const MAX_EARLIER_PAGES: usize = 6;
const MAX_MENTIONED_CONVERSATIONS: usize = 3;
const MENTIONED_ENTRIES: usize = 8;
/// Shared between the conversations that one question mentions.
const MENTIONED_TOKENS: usize = 900;

pub struct PromptContext {
    pub system: String,
    pub request: Request,
    pub route: Route,
    pub cloud_model: Option<String>,
    pub agent: Option<String>,
    /// Oldest first, and more than a prompt will quote.
    pub said: Vec<EarlierMessage>,
    pub history_length: usize,
    pub recap: Option<Recap>,
    pub memories: Vec<Recalled>,
    pub suggestion: Option<String>,
    /// A summary of each conversation that the question mentions.
    pub mentioned: Vec<String>,
    pub own: Vec<Capture>,
    pub earlier: Vec<Capture>,
    pub images: Vec<Image>,
    pub omissions: Vec<Omission>,
    /// The labels of all of the above.
    pub sources: Sources,
}

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    pub(crate) async fn context(&self, question: &UserMessage, choice: &Choice) -> Result<PromptContext, StoreError> {
        let (library, id) = (self.library, &question.conversation);
        // A workflow's step is given what it names, and nothing else of the conversation.
        let is_step = crate::workflow::card_of(&question.id).is_some();
        let history_length = if is_step { 0 } else { self.settings.history_length as usize };
        let before = Mark { at: question.at, id: question.id.0.clone() };
        let reach = if history_length == 0 { 0 } else { history_length + BACKLOG };
        let (overview, all_memories, conversation, (entries, _)) = futures::try_join!(
            library.overview(),
            library.memories(),
            library.conversation(id),
            library.entries(id, Some(&before), reach)
        )?;
        let conversation = conversation.unwrap_or_default();
        let left_before = left_out_before(&entries);
        let said = self.said(entries);

        let mut request = Request::new(&question.text, &overview.prompts);
        self.observer.scrub(&mut request.text);
        let choice = choice.clone();
        let agent = overview.agents.iter().find(|agent| choice == Choice::Agent(agent.id.clone()));
        let standing = overview.prompts.iter().find(|prompt| prompt.name == self.settings.default_prompt);
        let standing = standing.filter(|_| !request.is_command).map(|prompt| &prompt.text);
        let (route, cloud_model) = Route::of(&agent.map_or(choice, |agent| agent.model.clone()));

        let mentioned = |kind| question.mentions.iter().filter(move |mention| mention.kind == kind);
        let mut wanted = conversation.pinned;
        wanted.extend(mentioned(MentionKind::Memory).map(|mention| mention.id.clone()));

        let recap = conversation.recap.filter(|recap| history_length > 0 && recap.through < before);
        let recap = recap.map(|Recap { text, through }| Recap { text: self.scrubbed(text), through });
        let mut sources = if recap.is_some() { conversation.sources } else { Sources::default() };
        said.iter().for_each(|said| sources.absorb(&said.sources));
        let others: Vec<_> = mentioned(MentionKind::Conversation).take(MAX_MENTIONED_CONVERSATIONS).collect();
        let mut gists = Vec::new();
        for other in &others {
            let budget = MENTIONED_TOKENS / others.len();
            gists.extend(self.gist(&ConversationId(other.id.clone()), budget, &mut sources).await?);
        }

        let own = self.captures(question.context.iter()).await?;
        let (reached, left) = split_earlier_context(&said, &question.context);
        let earlier = self.captures(reached.iter().copied()).await?;
        let is_sent = |id: &CaptureId| own.iter().chain(&earlier).any(|capture| capture.summary.id == *id);
        let mut omissions: Vec<_> = own.iter().chain(&earlier).flat_map(|capture| gaps_in(&capture.summary)).collect();
        let left = left.into_iter().map(|it| Omission::Whole { title: it.title.clone(), capture: it.id.clone() });
        for omission in left.chain(left_before) {
            if !omissions.contains(&omission)
                && matches!(&omission, Omission::Whole { capture, .. } if !is_sent(capture))
            {
                omissions.push(omission);
            }
        }
        own.iter().chain(&earlier).for_each(|capture| sources.absorb(&capture.sources));
        // The server's API takes a screenshot on top of the limit, and none of a question's own is dropped.
        let most_images = own.iter().filter(|capture| capture.image.is_some()).count().max(MAX_IMAGES);
        let images = own.iter().chain(&earlier).filter_map(|capture| capture.image.clone()).take(most_images).collect();
        let mut memories = memory::recall(&all_memories, &wanted, &question.text);
        memories.iter_mut().for_each(|memory| self.observer.scrub(&mut memory.statement));
        Ok(PromptContext {
            system: self.scrubbed(prompt::system(agent.map(|agent| &agent.prompt).or(standing))),
            memories,
            suggestion: memory::suggest(&question.text, &all_memories),
            agent: agent.map(|agent| agent.name.clone()),
            mentioned: gists,
            request,
            route,
            cloud_model,
            said,
            history_length,
            recap,
            own,
            earlier,
            images,
            omissions,
            sources,
        })
    }

    /// A text is scrubbed before it is cut to size, since half a secret is no longer recognized.
    pub(crate) fn scrubbed(&self, mut text: String) -> String {
        self.observer.scrub(&mut text);
        text
    }

    fn said(&self, entries: Vec<Entry>) -> Vec<EarlierMessage> {
        let mut all = EarlierMessage::all(entries);
        all.iter_mut().for_each(|said| self.observer.scrub(&mut said.text));
        all
    }

    /// A capture may be older than a secret that it shows.
    async fn captures(&self, wanted: impl Iterator<Item = &CaptureSummary>) -> Result<Vec<Capture>, StoreError> {
        let found = futures::future::try_join_all(wanted.map(|summary| self.capture(&summary.id))).await?;
        let mut captures: Vec<Capture> = found.into_iter().flatten().collect();
        for Capture { summary, text, .. } in &mut captures {
            [text, &mut summary.title, &mut summary.url].into_iter().for_each(|text| self.observer.scrub(text));
        }
        Ok(captures)
    }

    async fn gist(
        &self,
        id: &ConversationId,
        budget: usize,
        sources: &mut Sources,
    ) -> Result<Option<String>, StoreError> {
        let Some(conversation) = self.library.conversation(id).await? else { return Ok(None) };
        sources.absorb(&conversation.sources);
        let title = self.scrubbed(conversation.title);
        let mut lines = vec![format!("The user mentions another conversation, \"{title}\":")];
        lines.extend(conversation.recap.map(|recap| tokens::clip(&self.scrubbed(recap.text), budget / 3)));
        let said = self.said(self.library.entries(id, None, MENTIONED_ENTRIES).await?.0);
        for said in history::window(&said, MENTIONED_ENTRIES, budget * 2 / 3) {
            sources.absorb(&said.sources);
            lines.push(said.line(budget));
        }
        Ok(Some(lines.join("\n")))
    }
}

impl PromptContext {
    pub fn history(&self, budget: TokenBudget) -> Vec<EarlierMessage> {
        history::window(&self.said, self.history_length, budget.history)
    }
}

/// Earlier context, the latest first and with one capture of each page, split into included and left out.
fn split_earlier_context<'a>(
    said: &'a [EarlierMessage],
    own: &[CaptureSummary],
) -> (Vec<&'a CaptureSummary>, Vec<&'a CaptureSummary>) {
    let is_page =
        |it: &CaptureSummary| !it.url.is_empty() && !it.method.is_picture() && it.method != protocol::Method::Selection;
    let is_same = |a: &CaptureSummary, b: &CaptureSummary| a.id == b.id || (is_page(a) && is_page(b) && a.url == b.url);
    let (mut reached, mut left): (Vec<&CaptureSummary>, Vec<&CaptureSummary>) = Default::default();
    for (age, summary) in
        said.iter().rev().enumerate().flat_map(|(age, said)| said.context.iter().map(move |it| (age, it)))
    {
        if own.iter().chain(reached.iter().chain(&left).copied()).any(|held| is_same(held, summary)) {
            continue;
        }
        let pictures = own.iter().chain(reached.iter().copied()).filter(|it| it.method.is_picture()).count();
        let check_capacity = match summary {
            _ if age >= BACKLOG || reached.len() >= MAX_CAPTURES => false,
            _ if is_page(summary) => reached.iter().filter(|it| is_page(it)).count() < MAX_EARLIER_PAGES,
            _ => !summary.method.is_picture() || pictures < MAX_IMAGES,
        };
        if check_capacity { &mut reached } else { &mut left }.push(summary);
    }
    (reached, left)
}

/// The context that was left out of the last answer. It may be older than the entries that are read.
fn left_out_before(entries: &[Entry]) -> Vec<Omission> {
    let omissions = |entry: &Entry| match entry {
        Entry::Message(Message::Answer(answer) | Message::Workflow(answer, _)) if answer.question.is_some() => {
            Some(answer.standing().omissions.clone())
        }
        _ => None,
    };
    entries.iter().rev().find_map(omissions).unwrap_or_default()
}

fn gaps_in(CaptureSummary { title, chars, cut, unread_pages, .. }: &CaptureSummary) -> Vec<Omission> {
    let rest = cut.then(|| Omission::Rest { title: title.clone(), chars: *chars });
    let pages =
        (!unread_pages.is_empty()).then(|| Omission::Pages { title: title.clone(), pages: unread_pages.clone() });
    rest.into_iter().chain(pages).collect()
}
