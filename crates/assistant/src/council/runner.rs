//! Runs a council's seats, all that are due at once, until none is.

use super::{SeatChanges, rankings, review_inputs, seats};
use crate::prompt::fenced;
use crate::prompt_context::PromptContext;
use crate::source_texts::SourceTexts;
use crate::turn::AnswerError;
use crate::{AnswerObserver, Assistant, Models, TokenBudget, citations};
use futures::future::{AbortHandle, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use hybrid_client::{Answer, Call, Draft, InvokeError, Route};
use library::Store;
use protocol::bridge::Turn;
use protocol::{Council, ErrorCode, Labelled, Purpose, SeatId, SeatState};
use std::collections::BTreeMap;
use std::pin::pin;
use text::tokens;

const QUESTION_TOKENS: usize = 600;
/// The tokens for the instructions and the delimiters.
const FRAME_TOKENS: usize = 250;

impl<S: Store, M: Models, A: AnswerObserver> Assistant<'_, S, M, A> {
    /// Gives the passages that the final answer may cite.
    pub(crate) async fn run_council(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
        mut seat_changes: SeatChanges,
    ) -> Result<Vec<usize>, AnswerError> {
        let mut working = FuturesUnordered::new();
        let mut handles: BTreeMap<(SeatId, u32), AbortHandle> = BTreeMap::new();
        let council = loop {
            let (open, council) = self.council(|council| (seats::open_seats(council), council.clone()))?;
            // The chair can be replaced within a round.
            let turn_of = |id: SeatId| {
                let round = council.seat(id).map_or(0, |seat| seat.round);
                (id, if id == SeatId::Verdict { round * 8 + council.chair.unwrap_or(0) as u32 } else { round })
            };
            let open: Vec<_> = open.into_iter().map(turn_of).collect();
            handles.extract_if(.., |seat, _| !open.contains(seat)).for_each(|(_, handle)| handle.abort());
            // Saved before anything is sent. The seats are polled meanwhile, since one may hold the store's lock.
            let (mut saved, mut has_ended) = (pin!(self.observer.changed().fuse()), false);
            loop {
                futures::select_biased! {
                    () = saved => break,
                    ended = working.select_next_some() => {
                        has_ended |= Result::is_ok_and(ended, |seat| handles.remove(&seat).is_some());
                    }
                }
            }
            if has_ended {
                continue;
            }
            for seat in open.iter().copied() {
                handles.entry(seat).or_insert_with(|| {
                    let (work, handle) = abortable(self.fill(context, material, seat));
                    working.push(work);
                    handle
                });
            }
            if open.is_empty() && self.council(|now| *now == council)? {
                break council;
            }
            futures::select! {
                ended = working.select_next_some() => drop(ended.map(|seat| handles.remove(&seat))),
                () = seat_changes.select_next_some() => {}
                complete => {}
            }
        };
        if council.verdict.state != SeatState::Done {
            self.change(|answer| answer.text.clear());
            return Err(AnswerError::Models(Vec::new()));
        }
        self.change(|answer| answer.text = council.verdict.text);
        // The chair sees no passage, so it can only pass on what the members cited.
        let cited = council.members.iter().flat_map(|member| citations::numbers(&member.answer.text));
        Ok(cited.filter_map(|number| (number as usize).checked_sub(1)).collect())
    }

    fn council<T>(&self, change: impl FnOnce(&mut Council) -> T) -> Result<T, AnswerError> {
        self.change(|answer| answer.council.as_deref_mut().map(change))
            .ok_or(AnswerError::Refused(ErrorCode::BadCouncil, String::new()))
    }

    async fn fill(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
        (id, round): (SeatId, u32),
    ) -> (SeatId, u32) {
        let Ok(council) = self.council(|council| council.clone()) else { return (id, round) };
        let (result, is_condensed) = self.ask_member(context, material, &council, id, round).await;
        let _ = self.council(|now| {
            let is_unchanged = now.chair == council.chair || id != SeatId::Verdict;
            let seat = now.seat_mut(id).filter(|seat| is_unchanged && Some(&**seat) == council.seat(id))?;
            seat.condensed = is_condensed;
            match result {
                Ok(reply) => {
                    (seat.state, seat.text) = (SeatState::Done, reply.content.value.trim().to_owned());
                    seat.provider = Some(reply.provider);
                }
                Err(InvokeError::Failed(routes)) => (seat.state, seat.failures) = (SeatState::Failed, routes),
                Err(InvokeError::Cancelled) => seat.state = SeatState::Skipped,
            }
            if id == SeatId::Verdict && seat.state == SeatState::Failed {
                seats::replace_chair(now);
            }
            rankings::tally(now);
            Some(())
        });
        (id, round)
    }

    /// The member's reply, and whether what it was given had been condensed.
    async fn ask_member(
        &self,
        context: &PromptContext,
        material: &SourceTexts<'_>,
        council: &Council,
        id: SeatId,
        round: u32,
    ) -> (Result<Answer, InvokeError>, bool) {
        let (stage, at) = match id {
            SeatId::Answer(at) => ("answer", at),
            SeatId::Review(at) => ("review", at),
            SeatId::Verdict => ("verdict", council.chair.unwrap_or(0)),
        };
        let (route, model) = Route::of(&council.members[at].model);
        let step = format!("{stage}-{at}-{round}");
        if matches!(id, SeatId::Answer(_)) {
            let (call, chosen) = self.call_with_passages(context, material, &route, &step);
            let result = self.call_silently(&Call { model, ..call }).await;
            let draft = result.as_ref().ok().and_then(|reply| reply.draft).unwrap_or(chosen.len() - 1);
            return (result, chosen[draft].len() < material.len());
        }
        let budgets: &[TokenBudget] = match route {
            _ if route == Route::Device || route.provider().is_some_and(|provider| provider.is_on_device()) => {
                &[TokenBudget::DEVICE, TokenBudget::DEVICE_SELECTIVE, TokenBudget::DEVICE_SMALL]
            }
            Route::Tab(_) => &[TokenBudget::TAB],
            _ => &[TokenBudget::CLOUD],
        };
        let (question, nonce) = (tokens::clip(&context.request.text, QUESTION_TOKENS), self.observer.nonce());
        let draft = |budget: &TokenBudget| {
            let budget = budget.tokens.saturating_sub(tokens::estimate(&question) + FRAME_TOKENS);
            let papers = match id {
                SeatId::Verdict => review_inputs::for_chair(council, &question, budget),
                _ => review_inputs::for_reviewer(council, at, &question, budget),
            };
            let turn = Turn::user(format!("{}Question: {question}", fenced(&nonce, &papers.text)));
            (Draft { messages: vec![Labelled::new(turn, context.sources.clone())], schema: None }, papers.is_condensed)
        };
        let (drafts, condensed): (Vec<_>, Vec<_>) = budgets.iter().map(draft).unzip();
        let (purpose, system) = if id == SeatId::Verdict {
            (Purpose::Verdict, review_inputs::CHAIR)
        } else {
            (Purpose::Review, review_inputs::REVIEW)
        };
        let call = self.call(context, &route, &step, purpose, drafts[0].clone());
        let call = Call { drafts, model, system: Some(system.to_owned()), ..call };
        let result =
            if id == SeatId::Verdict { self.call_streamed(&call, "").await } else { self.call_silently(&call).await };
        let draft = result.as_ref().ok().and_then(|reply| reply.draft).unwrap_or(0);
        (result, condensed[draft])
    }
}
