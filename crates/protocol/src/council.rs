//! A council's state. It is both what the panel shows and all that is needed to go on after a restart.

use crate::{Provider, RouteError};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use strum::{IntoStaticStr, VariantArray};

pub const COUNCIL_SIZE: RangeInclusive<usize> = 2..=6;
pub const MAX_PASTED_CHARS: usize = 200_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Council {
    pub members: Vec<Member>,
    /// The index of the member who writes the final answer. `None` leaves it to the ranking.
    pub chair: Option<usize>,
    pub verdict: Seat,
    /// The members who have failed as the chair.
    pub former_chairs: Vec<usize>,
    /// The best first. A member whom nobody ranked is not in it.
    pub ranking: Vec<Standing>,
    /// Decides each reviewer's order.
    pub seed: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Member {
    /// A [`Choice`](crate::Choice) in its text form.
    pub model: crate::Choice,
    pub name: String,
    pub answer: Seat,
    pub review: Seat,
    /// The members whose answers this one was shown, as A, B and so on.
    pub shown: Vec<usize>,
    /// Those members as it ranked them, the best first. Empty if its review held no ranking.
    pub ballot: Vec<usize>,
}

/// One member's work in one stage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Seat {
    pub state: SeatState,
    pub text: String,
    pub provider: Option<Provider>,
    pub failures: Vec<RouteError>,
    /// What it was given had to be shortened.
    pub condensed: bool,
    pub pasted: bool,
    /// Counts the times that the user has had it done anew.
    pub round: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SeatState {
    #[default]
    Waiting,
    Working,
    Done,
    Failed,
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "stage", content = "member", rename_all = "snake_case")]
pub enum SeatId {
    Answer(usize),
    Review(usize),
    Verdict,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeatOrder {
    Retry,
    Skip,
    Paste(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub member: usize,
    /// The mean of its places, from 100 for always first to 0 for always last.
    pub score: u32,
    pub votes: u32,
}

impl Council {
    pub fn seat(&self, id: SeatId) -> Option<&Seat> {
        match id {
            SeatId::Answer(member) => Some(&self.members.get(member)?.answer),
            SeatId::Review(member) => Some(&self.members.get(member)?.review),
            SeatId::Verdict => Some(&self.verdict),
        }
    }

    pub fn seat_mut(&mut self, id: SeatId) -> Option<&mut Seat> {
        match id {
            SeatId::Answer(member) => Some(&mut self.members.get_mut(member)?.answer),
            SeatId::Review(member) => Some(&mut self.members.get_mut(member)?.review),
            SeatId::Verdict => Some(&mut self.verdict),
        }
    }

    /// Every seat, stage by stage.
    pub fn seats(&self) -> impl Iterator<Item = SeatId> + use<> {
        let members = 0..self.members.len();
        members.clone().map(SeatId::Answer).chain(members.map(SeatId::Review)).chain([SeatId::Verdict])
    }
}

/// The letter under which a reviewer is shown the answer at this place of its order.
pub fn answer_label(place: usize) -> char {
    char::from(b'A' + (place % 26) as u8)
}
