//! Runs a council's seats, all that are due at once, until none is.

use super::{Nudges, agenda, ballots, papers};
use crate::brief::Brief;
use crate::material::Material;
use crate::prompt::fenced;
use crate::turn::Fault;
use crate::{Assistant, Audience, Models, Room, citations};
use futures::StreamExt;
use futures::future::{AbortHandle, abortable};
use futures::stream::FuturesUnordered;
use hybrid_client::{Answer, Call, Draft, NoAnswer, Route};
use library::Store;
use protocol::bridge::Turn;
use protocol::{Choice, Council, Labelled, Purpose, Refusal, SeatId, SeatState};
use std::collections::BTreeMap;
use text::tokens;

const QUESTION_TOKENS: usize = 600;
/// The instructions and the marks.
const FRAME_TOKENS: usize = 250;

impl<S: Store, M: Models, A: Audience> Assistant<'_, S, M, A> {
    /// Gives the passages that the final answer may cite.
    pub(crate) async fn convene(
        &self,
        brief: &Brief,
        material: &Material<'_>,
        mut nudges: Nudges,
    ) -> Result<Vec<usize>, Fault> {
        let mut working = FuturesUnordered::new();
        let mut handles: BTreeMap<(SeatId, u32), AbortHandle> = BTreeMap::new();
        let council = loop {
            let (open, council) = self.council(|council| (agenda::open_seats(council), council.clone()))?;
            // The chair can change hands within a round.
            let turn_of = |id: SeatId| {
                let round = council.seat(id).map_or(0, |seat| seat.round);
                (id, if id == SeatId::Verdict { round * 8 + council.chair.unwrap_or(0) as u32 } else { round })
            };
            let open: Vec<_> = open.into_iter().map(turn_of).collect();
            handles.extract_if(.., |seat, _| !open.contains(seat)).for_each(|(_, handle)| handle.abort());
            // On record before anything is sent.
            self.audience.changed().await;
            for seat in open.iter().copied() {
                handles.entry(seat).or_insert_with(|| {
                    let (work, handle) = abortable(self.fill(brief, material, seat));
                    working.push(work);
                    handle
                });
            }
            if open.is_empty() && self.council(|now| *now == council)? {
                break council;
            }
            futures::select! {
                ended = working.select_next_some() => drop(ended.map(|seat| handles.remove(&seat))),
                () = nudges.select_next_some() => {}
                complete => {}
            }
        };
        if council.verdict.state != SeatState::Done {
            self.change(|answer| answer.text.clear());
            return Err(Fault::Models(Vec::new()));
        }
        self.change(|answer| answer.text = council.verdict.text);
        // The chair sees no passage, so it can only pass on what the members cited.
        let cited = council.members.iter().flat_map(|member| citations::numbers(&member.answer.text));
        Ok(cited.filter_map(|number| (number as usize).checked_sub(1)).collect())
    }

    fn council<T>(&self, change: impl FnOnce(&mut Council) -> T) -> Result<T, Fault> {
        self.change(|answer| answer.council.as_deref_mut().map(change))
            .ok_or(Fault::Refused(Refusal::BadCouncil, String::new()))
    }

    async fn fill(&self, brief: &Brief, material: &Material<'_>, (id, round): (SeatId, u32)) -> (SeatId, u32) {
        let Ok(council) = self.council(|council| council.clone()) else { return (id, round) };
        let (result, is_condensed) = self.hear(brief, material, &council, id, round).await;
        let _ = self.council(|now| {
            let is_unchanged = now.chair == council.chair || id != SeatId::Verdict;
            let seat = now.seat_mut(id).filter(|seat| is_unchanged && Some(&**seat) == council.seat(id))?;
            seat.condensed = is_condensed;
            match result {
                Ok(reply) => {
                    (seat.state, seat.text) = (SeatState::Done, reply.content.value.trim().to_owned());
                    seat.provider = Some(reply.provider);
                }
                Err(NoAnswer::Failed(routes)) => (seat.state, seat.failures) = (SeatState::Failed, routes),
                Err(NoAnswer::Cancelled) => seat.state = SeatState::Skipped,
            }
            if id == SeatId::Verdict && seat.state == SeatState::Failed {
                agenda::depose(now);
            }
            ballots::tally(now);
            Some(())
        });
        (id, round)
    }

    /// The member's reply, and whether what it was given had been condensed.
    async fn hear(
        &self,
        brief: &Brief,
        material: &Material<'_>,
        council: &Council,
        id: SeatId,
        round: u32,
    ) -> (Result<Answer, NoAnswer>, bool) {
        let (stage, at) = match id {
            SeatId::Answer(at) => ("answer", at),
            SeatId::Review(at) => ("review", at),
            SeatId::Verdict => ("verdict", council.chair.unwrap_or(0)),
        };
        let (route, model) = Route::of(&Choice::parse(&council.members[at].model));
        let step = format!("{stage}-{at}-{round}");
        if matches!(id, SeatId::Answer(_)) {
            let (call, chosen) = self.call_with_passages(brief, material, &route, &step);
            let result = self.consult(&Call { model, ..call }).await;
            let draft = result.as_ref().ok().and_then(|reply| reply.draft).unwrap_or(chosen.len() - 1);
            return (result, chosen[draft].len() < material.len());
        }
        let rooms: &[Room] = match route {
            Route::Device | Route::Nano | Route::Local => &[Room::DEVICE, Room::DEVICE_SELECTIVE, Room::DEVICE_SMALL],
            Route::Tab(_) => &[Room::TAB],
            Route::Auto | Route::Cloud => &[Room::CLOUD],
        };
        let (question, nonce) = (tokens::clip(&brief.request.text, QUESTION_TOKENS), self.audience.nonce());
        let draft = |room: &Room| {
            let budget = room.tokens.saturating_sub(tokens::estimate(&question) + FRAME_TOKENS);
            let papers = match id {
                SeatId::Verdict => papers::for_chair(council, &question, budget),
                _ => papers::for_reviewer(council, at, &question, budget),
            };
            let turn = Turn::user(format!("{}Question: {question}", fenced(&nonce, &papers.text)));
            (Draft { messages: vec![Labelled::new(turn, brief.sources.clone())], schema: None }, papers.is_condensed)
        };
        let (drafts, condensed): (Vec<_>, Vec<_>) = rooms.iter().map(draft).unzip();
        let (purpose, system) =
            if id == SeatId::Verdict { (Purpose::Verdict, papers::CHAIR) } else { (Purpose::Review, papers::REVIEW) };
        let call = self.call(brief, &route, &step, purpose, drafts[0].clone());
        let call = Call { drafts, model, system: Some(system.to_owned()), ..call };
        let result = if id == SeatId::Verdict { self.speak(&call, "").await } else { self.consult(&call).await };
        let draft = result.as_ref().ok().and_then(|reply| reply.draft).unwrap_or(0);
        (result, condensed[draft])
    }
}
