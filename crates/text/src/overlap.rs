//! Joins the readings of screenshots that overlap. When in doubt it repeats text rather than lose it.

use crate::words;
use std::collections::{BTreeMap, BTreeSet};

/// Two screens are lined up where this many words in a row occur once in each.
const ANCHOR_WORDS: usize = 3;
const MAX_SEAMS_TRIED: usize = 8;
/// The most words that a seam may drop as misread or half cut.
const MAX_STRAY_WORDS: usize = 60;
/// A shorter line must repeat exactly to count as a toolbar's.
const MIN_MISREAD_LINE_CHARS: usize = 12;

/// One text from screens in order from the top. A toolbar above or below each of them is kept once.
pub fn merge_overlapping(screens: &[String]) -> String {
    let mut merged = String::new();
    let mut before = "";
    for screen in screens.iter().map(|screen| screen.trim()).filter(|screen| screen.contains(char::is_alphanumeric)) {
        let fresh = without_header(before, screen);
        merged.truncate(without_footer(&merged, fresh).len());
        let start = merged.floor_char_boundary(merged.len().saturating_sub(before.len()));
        match seam(&split(&merged[start..]), &split(fresh)) {
            Some((end, resume)) => {
                merged.truncate(start + end);
                merged += &fresh[resume..];
            }
            None => append(&mut merged, fresh),
        }
        before = screen;
    }
    merged
}

/// `screen` without the first lines that `before` starts with too.
fn without_header<'a>(before: &str, screen: &'a str) -> &'a str {
    let mut rest = screen;
    for line in before.lines().filter(|line| !line.trim().is_empty()) {
        let (first, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if !is_same_line(line, first) {
            break;
        }
        rest = after.trim_start();
    }
    rest
}

/// `merged` without the last lines that `screen` ends with too.
fn without_footer<'a>(merged: &'a str, screen: &str) -> &'a str {
    let mut rest = merged;
    for line in screen.lines().rev().filter(|line| !line.trim().is_empty()) {
        let (above, last) = rest.rsplit_once('\n').unwrap_or(("", rest));
        if !is_same_line(line, last) {
            break;
        }
        rest = above.trim_end();
    }
    rest
}

/// Allows one misread letter. Lines that differ in a number are different rows.
fn is_same_line(a: &str, b: &str) -> bool {
    let letters = |line: &str| -> Vec<char> { words::fold(line).chars().filter(|c| c.is_alphanumeric()).collect() };
    let (a, b) = (letters(a), letters(b));
    let mut differences = a.iter().zip(&b).filter(|(a, b)| a != b);
    let is_slip = |(x, y): (&char, &char)| a.len() >= MIN_MISREAD_LINE_CHARS && !(x.is_numeric() && y.is_numeric());
    a.len() == b.len() && differences.next().is_none_or(is_slip) && differences.next().is_none()
}

/// For screens that share too little to be lined up, which may still be one short line.
fn append(merged: &mut String, fresh: &str) {
    let (first, after) = fresh.split_once('\n').unwrap_or((fresh, ""));
    let fresh = if merged.lines().next_back() == Some(first) { after.trim_start() } else { fresh };
    if !merged.is_empty() && !fresh.is_empty() {
        *merged += "\n\n";
    }
    *merged += fresh;
}

/// A text's folded words, and the byte at which each starts.
#[derive(Default)]
struct Split {
    words: Vec<String>,
    starts: Vec<usize>,
}

/// In a script without spaces, each character is a word.
fn split(text: &str) -> Split {
    let (mut split, mut open) = (Split::default(), None);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let is_break = !c.is_alphanumeric() || words::is_unspaced(c);
        if let Some((start, _)) = open.take_if(|(_, is_single): &mut (usize, bool)| is_break || *is_single) {
            split.words.push(words::fold(&text[start..at]));
            split.starts.push(start);
        }
        if c.is_alphanumeric() {
            open.get_or_insert((at, words::is_unspaced(c)));
        }
    }
    split
}

/// The byte at which to leave `upper`, and the one at which `lower` takes over.
fn seam(upper: &Split, lower: &Split) -> Option<(usize, usize)> {
    let (above, below) = (&upper.words[..], &lower.words[..]);
    let (pairs_above, pairs_below) = (pairs(above), pairs(below));
    shared_runs(above, below).into_iter().take(MAX_SEAMS_TRIED).find_map(|(length, i, j)| {
        // What the seam drops from either screen should be in the other.
        let (tail, head) = (&above[i + length..], &below[..j]);
        let stray = strays(tail, &pairs_below) + strays(head, &pairs_above);
        let agreed = length + tail.len() + head.len() - stray;
        (stray <= MAX_STRAY_WORDS && stray <= agreed).then(|| (upper.starts[i], lower.starts[j]))
    })
}

/// Runs of words that both have, longest first: the length and the start in each.
fn shared_runs(above: &[String], below: &[String]) -> Vec<(usize, usize, usize)> {
    let (anchors_above, anchors_below) = (anchors(above), anchors(below));
    let (mut runs, mut covered) = (Vec::new(), 0);
    for (j, anchor) in below.windows(ANCHOR_WORDS).enumerate() {
        let Some(&Some(i)) = anchors_above.get(anchor).filter(|_| j >= covered && anchors_below[anchor].is_some())
        else {
            continue;
        };
        let back = above[..i].iter().rev().zip(below[..j].iter().rev()).take_while(|(a, b)| a == b).count();
        let on = above[i..].iter().zip(&below[j..]).take_while(|(a, b)| a == b).count();
        // Rows of one pattern agree from one number to the next, and are different rows all the same.
        let are_numbers = |a: Option<&String>, b: Option<&String>| {
            [a, b].iter().all(|word| word.is_some_and(|word| word.chars().all(char::is_numeric)))
        };
        let is_pattern = are_numbers(above[..i - back].last(), below[..j - back].last())
            && are_numbers(above.get(i + on), below.get(j + on));
        if !is_pattern {
            runs.push((back + on, i - back, j - back));
        }
        covered = j + on;
    }
    runs.sort_unstable_by_key(|(length, ..)| std::cmp::Reverse(*length));
    runs
}

/// Where each run of [`ANCHOR_WORDS`] starts, or `None` for one that repeats.
fn anchors(words: &[String]) -> BTreeMap<&[String], Option<usize>> {
    let mut anchors = BTreeMap::new();
    for (at, anchor) in words.windows(ANCHOR_WORDS).enumerate() {
        anchors.entry(anchor).and_modify(|place| *place = None).or_insert(Some(at));
    }
    anchors
}

fn pairs(words: &[String]) -> BTreeSet<&[String]> {
    words.windows(2).collect()
}

/// How many of `words` the other screen has beside neither of their neighbours.
fn strays(words: &[String], other: &BTreeSet<&[String]>) -> usize {
    let starts_pair = |at: usize| words.get(at..at + 2).is_some_and(|pair| other.contains(pair));
    (0..words.len()).filter(|&at| !starts_pair(at) && !at.checked_sub(1).is_some_and(starts_pair)).count()
}

#[cfg(test)]
mod tests {
    use super::merge_overlapping;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn merge(screens: &[&str]) -> String {
        merge_overlapping(&screens.iter().map(|screen| (*screen).to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn half_cut_lines_misreadings_and_toolbars_are_kept_once() {
        let upper = "File Edit View Insert\nThe boat left at dawn.\nIt rounded the cape by noon, under full sail.\n\
            Rain came in from the west.\nTbe crcw\nAll changes saved";
        let lower = "File Edit View lnsert\nunder fu11 sail.\nRain came in from the west.\n\
            The crew took in the jib.\nAll changes saved";
        let whole = "File Edit View Insert\nThe boat left at dawn.\nIt rounded the cape by noon, under full sail.\n\
            Rain came in from the west.\nThe crew took in the jib.\nAll changes saved";
        assert_eq!(merge(&[upper, "-", lower, lower]), whole);
    }

    #[test]
    fn lines_may_be_wrapped_anew_and_have_no_spaces() {
        assert_eq!(
            merge(&["one two three\nfour five six", "three four\nfive six seven"]),
            "one two three four\nfive six seven"
        );
        assert_eq!(merge(&["今天天气很好，我们去公园", "我们去公园散步。"]), "今天天气很好，我们去公园散步。");
        assert_eq!(merge(&["Apples\nPears", "Pears\nPlums"]), "Apples\nPears\n\nPlums");
        assert_eq!(merge(&[]), "");
    }

    #[test]
    fn a_phrase_in_common_is_no_overlap() {
        let upper = "Cats sleep all day. On the other hand they hunt at night, mostly alone.";
        let lower = "Dogs like to walk in company. On the other hand some bark.";
        assert_eq!(merge(&[upper, lower]), format!("{upper}\n\n{lower}"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), ..Config::default() })]

        #[test]
        fn rows_that_differ_only_in_a_number_come_out_once_each(
            rows in 1..150usize,
            height in 8..30usize,
            shared in 0..7usize,
        ) {
            let rows: Vec<_> = (0..rows).map(|row| format!("Row {row} of the ledger was paid in full")).collect();
            let tops = (0..rows.len()).step_by(height - shared);
            let screen = |top: usize| format!("Home Share\n{}", rows[top..rows.len().min(top + height)].join("\n"));
            let merged = merge_overlapping(&tops.map(screen).collect::<Vec<_>>());
            let lines: Vec<_> = merged.lines().filter(|line| !line.is_empty()).skip(1).collect();
            prop_assert_eq!(lines, rows.iter().map(String::as_str).collect::<Vec<_>>());
        }

        #[test]
        fn a_misread_word_on_each_screen_neither_loses_nor_repeats_any(
            words in prop::collection::vec("[a-z]{4,9}", 400),
            slips in prop::collection::vec(0..100usize, 5),
        ) {
            let screens = slips.iter().enumerate().map(|(screen, slip)| {
                let mut seen = words[screen * 75..][..100].to_vec();
                seen[*slip].push('1');
                seen.chunks(7 + screen).map(|line| line.join(" ")).collect::<Vec<_>>().join("\n")
            });
            let merged = merge_overlapping(&screens.collect::<Vec<_>>()).replace('1', "");
            prop_assert_eq!(merged.split_whitespace().collect::<Vec<_>>().join(" "), words.join(" "));
        }

        #[test]
        fn any_text_is_merged_into_no_more_than_it_was(screens in prop::collection::vec("[abé語1 \n.]{0,60}", 0..6)) {
            prop_assert!(merge_overlapping(&screens).len() <= screens.join("\n\n").len());
        }
    }
}
