//! A council's members, which of its seats (model calls) are due, and how the user's commands change them.

use super::rankings;
use protocol::{COUNCIL_SIZE, Choice, Council, Member, Seat, SeatId, SeatOrder, SeatState};

/// `None` unless `models` names two to six different single models. `name` gives what a member is called.
pub fn form(models: &[Choice], chair: &Choice, seed: u32, name: impl Fn(&Choice) -> String) -> Option<Council> {
    let mut members: Vec<Member> = Vec::new();
    for choice in models {
        let is_single = choice.provider().is_some();
        let member = Member { model: choice.clone(), name: name(choice), ..Member::default() };
        if is_single && members.iter().all(|other| other.name != member.name) {
            members.push(member);
        }
    }
    let chair = members.iter().position(|member| member.model == *chair);
    COUNCIL_SIZE.contains(&members.len()).then(|| Council { members, chair, seed, ..Council::default() })
}

/// Applies the user's command. Whatever depended on the seat's old text is then due again.
pub fn apply_order(council: &mut Council, id: SeatId, order: SeatOrder) -> Option<()> {
    let seat = council.seat_mut(id)?;
    let had_text = seat.state == SeatState::Done;
    match order {
        SeatOrder::Retry => reopen(seat),
        SeatOrder::Skip if had_text => return Some(()),
        SeatOrder::Skip => seat.state = SeatState::Skipped,
        SeatOrder::Paste(text) => {
            *seat = Seat { state: SeatState::Done, text, pasted: true, round: seat.round, ..Seat::default() };
        }
    }
    let is_skipped = seat.state == SeatState::Skipped;
    if let SeatId::Answer(at) = id
        && had_text
    {
        void_reviews_of(council, at);
    }
    match id {
        SeatId::Verdict if is_skipped => replace_chair(council),
        SeatId::Verdict => council.former_chairs.clear(),
        _ if is_skipped => {}
        SeatId::Answer(_) | SeatId::Review(_) => {
            council.former_chairs.clear();
            if council.verdict.state != SeatState::Waiting {
                council.verdict = Seat { round: council.verdict.round + 1, ..Seat::default() };
            }
        }
    }
    rankings::tally(council);
    Some(())
}

/// Retries the failed seats of a council that ended with no verdict.
pub fn retry_failed(council: &mut Council) {
    let is_stuck = |id: &SeatId| match council.seat(*id).map(|seat| seat.state) {
        Some(SeatState::Failed) => !is_in_progress(council),
        Some(SeatState::Skipped) => *id == SeatId::Verdict,
        _ => false,
    };
    for id in council.seats().filter(is_stuck).collect::<Vec<_>>() {
        apply_order(council, id, SeatOrder::Retry);
    }
}

fn is_in_progress(council: &Council) -> bool {
    council.seats().any(|id| council.seat(id).is_some_and(|seat| seat.state == SeatState::Working))
}

/// A seat that has not finished keeps its round, so that a chat tab's answer is fetched rather than asked for again.
fn reopen(seat: &mut Seat) {
    *seat = Seat { round: seat.round + u32::from(seat.state == SeatState::Done), ..Seat::default() };
}

/// A member whose review the user has skipped stays skipped.
fn void_reviews_of(council: &mut Council, author: usize) {
    for member in council.members.iter_mut().filter(|member| member.shown.contains(&author)) {
        let state = if member.review.state == SeatState::Skipped { SeatState::Skipped } else { SeatState::Waiting };
        member.review = Seat { state, round: member.review.round + 1, ..Seat::default() };
        member.shown.clear();
    }
}

/// Makes the next member the chair, if there is one.
pub(super) fn replace_chair(council: &mut Council) {
    council.former_chairs.extend(council.chair);
    if let Some(next) = candidates(council).next() {
        (council.chair, council.verdict) = (Some(next), Seat { round: council.verdict.round, ..Seat::default() });
    }
}

/// Marks every seat that is due as working, and returns all that are working.
pub(super) fn open_seats(council: &mut Council) -> Vec<SeatId> {
    let is_open = |seat: &Seat| matches!(seat.state, SeatState::Waiting | SeatState::Working);
    let answered: Vec<_> = answered(council).collect();
    let is_answering = council.members.iter().any(|member| is_open(&member.answer));
    let seed = council.seed;
    for (at, member) in council.members.iter_mut().enumerate() {
        begin(&mut member.answer);
        if !is_answering && answered.len() > 1 && answered.contains(&at) && begin(&mut member.review) {
            // A resumed review may already have been sent, so its letters must keep their meaning.
            if member.shown.is_empty() {
                member.shown = rankings::order(&answered, at, seed);
            }
        }
    }
    let is_reviewing = council.members.iter().any(|member| member.review.state == SeatState::Working);
    if !is_answering && !is_reviewing && council.verdict.state == SeatState::Waiting {
        let first = candidates(council).next();
        if first.is_some() {
            (council.chair, council.verdict.state) = (first, SeatState::Working);
        }
    }
    council.seats().filter(|id| council.seat(*id).is_some_and(|seat| seat.state == SeatState::Working)).collect()
}

fn begin(seat: &mut Seat) -> bool {
    let is_due = seat.state == SeatState::Waiting;
    if is_due {
        seat.state = SeatState::Working;
    }
    is_due
}

pub(super) fn answered(council: &Council) -> impl Iterator<Item = usize> {
    (0..council.members.len()).filter(|at| council.members[*at].answer.state == SeatState::Done)
}

/// Candidates for chair: the one chosen, then by rank. A pasted answer does not show that a member can be reached.
fn candidates(council: &Council) -> impl Iterator<Item = usize> + use<> {
    let ranked = council.ranking.iter().map(|standing| standing.member);
    let mut all: Vec<_> = council.chair.into_iter().chain(ranked).chain(answered(council)).collect();
    all.retain(|at| answered(council).any(|other| other == *at) && !council.former_chairs.contains(at));
    all.sort_by_key(|at| {
        let member = &council.members[*at];
        member.answer.pasted || matches!(member.review.state, SeatState::Failed | SeatState::Skipped)
    });
    all.into_iter()
}
