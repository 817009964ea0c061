//! The order in which each reviewer sees the answers, its ranking, and the sum of the rankings.

use protocol::{Council, SeatState, Standing};

/// The answers but the reviewer's own. One shuffle is rotated to begin after each reviewer, so every answer comes first
/// for exactly one of them, and a bias towards the first place cancels out.
pub fn order(answered: &[usize], reviewer: usize, seed: u32) -> Vec<usize> {
    let mut circle = answered.to_vec();
    circle.sort_by_key(|member| {
        let mixed = (seed ^ (*member as u32 + 1).wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
        (mixed ^ (mixed >> 15)).wrapping_mul(0xc2b2_ae35)
    });
    let own = circle.iter().position(|member| *member == reviewer).unwrap_or(0);
    circle.rotate_left(own);
    circle.retain(|member| *member != reviewer);
    circle
}

/// The members that the review's last ranking names, each once. An unknown letter counts for nothing.
pub fn read(review: &str, shown: &[usize]) -> Vec<usize> {
    let lower = review.to_ascii_lowercase();
    let named = |at: usize| {
        let mut ballot = Vec::new();
        let mut lines = review[at..].lines().filter(|line| !line.trim().is_empty());
        let first = lines.next().into_iter().flat_map(letters).collect::<Vec<_>>();
        // Some models answer with a numbered list, and explain each place.
        let is_item = |line: &&str| line.trim_start().starts_with(|c: char| c.is_ascii_digit() || "-*".contains(c));
        let places = if first.is_empty() {
            lines.take_while(is_item).filter_map(|line| letters(line).next()).collect()
        } else {
            first
        };
        for member in places.into_iter().filter_map(|place| shown.get(place)) {
            if !ballot.contains(member) {
                ballot.push(*member);
            }
        }
        ballot
    };
    lower.rmatch_indices("ranking").map(|(at, _)| named(at)).find(|ballot| !ballot.is_empty()).unwrap_or_default()
}

/// The place that each capital letter standing alone names.
fn letters(line: &str) -> impl Iterator<Item = usize> {
    line.split(|c: char| !c.is_alphanumeric()).filter_map(|word| match word.as_bytes() {
        [letter @ b'A'..=b'F'] => Some(usize::from(letter - b'A')),
        _ => None,
    })
}

/// Reads every finished review and sets the combined ranking. Places are scaled to the ballot's length, since a
/// member who joined late was not shown to all.
pub fn tally(council: &mut Council) {
    let mut points = vec![(0, 0); council.members.len()];
    for member in &mut council.members {
        let is_done = member.review.state == SeatState::Done;
        member.ballot = if is_done { read(&member.review.text, &member.shown) } else { Vec::new() };
        let last = member.shown.len().saturating_sub(1) as u32;
        let unnamed = member.shown.iter().filter(|other| !member.ballot.is_empty() && !member.ballot.contains(other));
        let places = member.ballot.iter().zip(0..).chain(unnamed.map(|other| (other, last)));
        for (other, place) in places {
            let (sum, votes) = &mut points[*other];
            // Being the only answer shown says nothing either way.
            *sum += (100 * (last - place)).checked_div(last).unwrap_or(50);
            *votes += 1;
        }
    }
    let standing =
        |(member, (sum, votes)): (usize, (u32, u32))| Some(Standing { member, score: sum.checked_div(votes)?, votes });
    council.ranking = points.into_iter().enumerate().filter_map(standing).collect();
    council.ranking.sort_by_key(|standing| std::cmp::Reverse(standing.score));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_sees_their_own_answer_and_each_answer_is_first_once() {
        let answered = [0, 2, 3, 5];
        let mut first_orders = Vec::new();
        for seed in 0..20 {
            let orders = answered.map(|reviewer| order(&answered, reviewer, seed));
            assert!(orders.iter().zip(answered).all(|(order, own)| order.len() == 3 && !order.contains(&own)));
            let mut firsts = orders.each_ref().map(|order| order[0]);
            firsts.sort_unstable();
            assert_eq!(firsts, answered);
            first_orders.push(orders[0].clone());
        }
        first_orders.sort();
        first_orders.dedup();
        assert!(first_orders.len() > 3, "{first_orders:?}");
    }

    #[test]
    fn a_ranking_is_read_as_models_write_it() {
        let check = |review| read(review, &[7, 8, 9]);
        assert_eq!(check("Answer A is weak.\n\n**RANKING:** C > A > B"), [9, 7, 8]);
        assert_eq!(check("Final ranking:\n\n1. Answer B (better than A)\n2. Answer A\nA last word on C."), [8, 7]);
        assert_eq!(check("RANKING: B, B, F, B, A\nI hope this ranking helps."), [8, 7]);
        assert_eq!(check("A is best."), [0; 0]);
    }
}
