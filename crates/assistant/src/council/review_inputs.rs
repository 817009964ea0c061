//! What a reviewer and the chair are given to read, condensed to what their model can take.

use super::seats::answered;
use crate::passages::condense;
use protocol::{Council, SeatState, answer_label};
use text::tokens;

pub const REVIEW: &str = include_str!("../instructions/review.txt");
pub const CHAIR: &str = include_str!("../instructions/chair.txt");
/// The chair needs the answers more than it needs what was said of them.
const REVIEW_WEIGHT: usize = 1;
const ANSWER_WEIGHT: usize = 2;

pub struct ReviewInputs {
    pub text: String,
    pub is_condensed: bool,
}

struct ReviewInput {
    heading: String,
    text: String,
    weight: usize,
}

pub fn for_reviewer(council: &Council, reviewer: usize, question: &str, budget: usize) -> ReviewInputs {
    let paper = |(place, member): (usize, &usize)| ReviewInput {
        heading: format!("Answer {}", answer_label(place)),
        text: council.members[*member].answer.text.clone(),
        weight: ANSWER_WEIGHT,
    };
    fit(council.members[reviewer].shown.iter().enumerate().map(paper).collect(), question, budget)
}

pub fn for_chair(council: &Council, question: &str, budget: usize) -> ReviewInputs {
    let members = &council.members;
    let answers = answered(council).map(|at| ReviewInput {
        heading: format!("Answer by {}", members[at].name),
        text: members[at].answer.text.clone(),
        weight: ANSWER_WEIGHT,
    });
    let reviews = members.iter().filter(|member| member.review.state == SeatState::Done).map(|member| {
        let key = member
            .shown
            .iter()
            .enumerate()
            .map(|(place, at)| format!("{} is {}", answer_label(place), members[*at].name));
        let heading = format!("Review by {}, in which {}", member.name, key.collect::<Vec<_>>().join(", "));
        ReviewInput { heading, text: member.review.text.clone(), weight: REVIEW_WEIGHT }
    });
    let ranking: Vec<_> = council
        .ranking
        .iter()
        .map(|standing| format!("{} ({} of 100)", members[standing.member].name, standing.score))
        .collect();
    let ranking =
        format!("\n\nCombined ranking: {}", if ranking.is_empty() { "none".to_owned() } else { ranking.join(", ") });
    let papers = fit(answers.chain(reviews).collect(), question, budget.saturating_sub(tokens::estimate(&ranking)));
    ReviewInputs { text: papers.text + &ranking, ..papers }
}

/// Short texts stay whole, and the long ones share the remaining budget.
fn fit(papers: Vec<ReviewInput>, question: &str, budget: usize) -> ReviewInputs {
    let headings: usize = papers.iter().map(|paper| tokens::estimate(&paper.heading) + 8).sum();
    let mut budget = budget.saturating_sub(headings);
    let mut weights: usize = papers.iter().map(|paper| paper.weight).sum();
    let mut by_length: Vec<_> = papers.iter().enumerate().collect();
    by_length.sort_by_cached_key(|(_, paper)| tokens::estimate(&paper.text) / paper.weight);
    let mut fitted = vec![String::new(); papers.len()];
    let mut is_condensed = false;
    for (at, paper) in by_length {
        let (text, was_cut) = condense(&paper.text, question, budget * paper.weight / weights);
        (budget, weights) = (budget.saturating_sub(tokens::estimate(&text)), weights - paper.weight);
        fitted[at] = format!("{}{}:\n{text}", paper.heading, if was_cut { " (condensed)" } else { "" });
        is_condensed |= was_cut;
    }
    ReviewInputs { text: fitted.join("\n\n"), is_condensed }
}
