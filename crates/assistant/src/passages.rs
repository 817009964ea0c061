//! Cutting a text into passages: stretches short enough to cite, that end where a reader would pause.

use text::{Query, tokens};

/// A passage grows until it is this long, in bytes, and ends at the next line's end.
const TARGET_PASSAGE_BYTES: usize = 350;
const MOST: usize = 900;

/// Stretches of `text`, in order. Only blanks are left out.
pub fn split(text: &str) -> Vec<&str> {
    let mut passages = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (passage, after) = rest.split_at(end_of_passage(rest));
        passages.push(passage.trim_end());
        // The first line's indentation matters in code, so only blank lines are skipped.
        let blanks = &after[..after.len() - after.trim_start().len()];
        let skipped = if blanks == after { after.len() } else { blanks.rfind('\n').map_or(0, |at| at + 1) };
        rest = if blanks.len() - skipped > TARGET_PASSAGE_BYTES / 2 { after.trim_start() } else { &after[skipped..] };
    }
    passages
}

fn end_of_passage(text: &str) -> usize {
    let window = &text[..text.floor_char_boundary(MOST)];
    let least = window.floor_char_boundary(TARGET_PASSAGE_BYTES);
    let tail = &window[least..];
    if let Some(at) = tail.find('\n') {
        return least + at;
    }
    if window.len() == text.len() {
        return text.len();
    }
    let after_last = |marks: &[&str]| marks.iter().filter_map(|mark| Some(tail.rfind(mark)? + mark.len())).max();
    let pause = after_last(&[". ", "? ", "! ", "。", "？", "！"]).or_else(|| after_last(&[" ", "、", "，"]));
    pause.map_or(window.len(), |at| least + at)
}

/// `text` within `budget` tokens, and whether anything was cut. It keeps the start, the end, and what is most relevant
/// to `about`. No model is asked, so condensing costs no time and sends nothing anywhere.
pub fn condense(text: &str, about: &str, mut budget: usize) -> (String, bool) {
    if tokens::estimate(text) <= budget {
        return (text.to_owned(), false);
    }
    let passages = split(text);
    let mut query = Query::default();
    query.add(about, 1.0);
    let mut scores = query.scores(passages.iter().map(|passage| [(*passage, 1.0)]));
    scores.last_mut().into_iter().for_each(|score| *score += 50.0);
    scores.first_mut().into_iter().for_each(|score| *score += 100.0);
    let mut kept = best_first(&scores);
    kept.retain(|at| budget.checked_sub(tokens::estimate(passages[*at]) + 3).inspect(|left| budget = *left).is_some());
    kept.sort_unstable();
    let kept: Vec<_> = kept.into_iter().map(|at| passages[at]).collect();
    (if kept.is_empty() { tokens::clip(text, budget) } else { kept.join("\n…\n") }, true)
}

/// The indices of `scores` from the highest down, and in their own order where they are equal.
pub fn best_first(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(5), ..Config::default() })]

        #[test]
        fn passages_are_short_and_hold_every_character(
            pieces in prop::collection::vec("[a-z]{1,400}| {1,1200}|\n{1,3}|\\. |[東京。é]{1,400}", 0..30),
        ) {
            let text = pieces.concat();
            let passages = split(&text);
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(solid(&passages.concat()), solid(&text));
            prop_assert!(passages.iter().all(|passage| (1..=MOST).contains(&passage.len())));
        }
    }

    #[test]
    fn condensing_keeps_the_start_the_end_and_what_was_asked_about() {
        let filler = format!("{}\n", "Some words of no interest. ".repeat(15)).repeat(20);
        let (kept, is_condensed) = condense(&format!("First.\n{filler}Otters swim.\n{filler}Last."), "otters", 400);
        assert!(is_condensed && tokens::estimate(&kept) <= 400);
        assert!(kept.starts_with("First.") && kept.contains("Otters swim.") && kept.ends_with("Last."), "{kept}");
    }
}
