//! Decides whether what a watch waits for has happened on its page. A model is asked only about a state that is new.

use crate::page::{Page, digest};
use crate::view::line;
use crate::{Prompt, prompt, text_parts};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use text::{Query, notation, tokens, words};

const REMEMBERED_STATES: usize = 200;
const REMEMBERED_LINES: usize = 6_000;
const SHOWN_TOKENS: usize = 350;
/// Lines that are neither new nor about the condition are shown only to make up this many.
const MIN_LINES: usize = 12;
const MAX_QUOTED: usize = 3;
/// A page whose adverts rotate would otherwise be reported without end.
const MAX_REPORTED_CHANGES: u32 = 10;
const LINE_CHARS: usize = 200;
const BELOW: &str = "under below less lower cheaper fewer bajo debajo menos unter sous moins";
const ABOVE: &str = "over above more higher exceeds encima mas uber dessus plus";
const REACHING: &str = "reaches hits";
/// A condition with one of these compares the page with what it was, so it cannot hold at first.
const CHANGING: &str = "change changes changed new another updated replies drops rises cambia nuevo andert neue";

/// A condition with one of these may be about a clock time, unless its line has one of the next.
const TIMES: &str = "time times departure arrival eta delayed postponed rescheduled slot slots hora zeit heure";
const TICKING: &str = "updated refreshed checked now current local";
const SCALES: [(&str, f64); 2] = [("k thousand", 1e3), ("million mio", 1e6)];

type Comparison = fn(&f64, &f64) -> bool;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watcher {
    condition: String,
    /// The digests of the page's states in which it had not happened.
    states: Vec<u64>,
    /// The digests of the lines in those states.
    lines: Vec<u64>,
    reported_changes: u32,
}

/// A state of the page that a model is to judge.
pub struct Check {
    pub prompt: Prompt,
    shown: Vec<String>,
    /// Those of `shown` that no earlier state had.
    new: Vec<String>,
    /// Those of `new` that differ from every earlier line in more than their digits.
    reworded: Vec<String>,
    state: u64,
    lines: Vec<u64>,
}

impl Watcher {
    pub fn new(condition: &str) -> Self {
        Self { condition: condition.to_owned(), ..Self::default() }
    }

    /// The words of the condition itself, without any task that came before it.
    fn clause(&self) -> Vec<&str> {
        let said: Vec<_> = self.condition.split_whitespace().collect();
        let start = said.iter().position(|word| is_in("when once if whenever cuando wenn sobald quand", word));
        said[start.unwrap_or(0)..].to_vec()
    }

    fn says(&self, list: &str) -> bool {
        self.clause().iter().any(|word| is_in(list, word))
    }

    /// The test of "under 50", which code applies, and each amount that it could mean.
    fn bound(&self) -> Option<(Comparison, Vec<f64>)> {
        let said = self.clause();
        // A further condition is left to the model.
        if said
            .windows(2)
            .any(|pair| is_in("and or but y o und oder et ou", pair[0]) && !is_in("what which how tell", pair[1]))
        {
            return None;
        }
        let tests: [(&str, Comparison); 3] = [(BELOW, f64::lt), (ABOVE, f64::gt), (REACHING, f64::ge)];
        said.iter().enumerate().find_map(|(at, word)| {
            let (_, test) = tests.iter().find(|(list, _)| is_in(list, word))?;
            // "No more than" and "by over 10%" are left to the model.
            if said[..at].iter().rev().take(2).any(|before| is_in("no not by", before)) {
                return None;
            }
            let rest = said[at + 1..].join(" ");
            let numeral =
                said[at + 1..].iter().take(3).find_map(|word| notation::numerals_in(word).first().copied())?;
            Some((*test, readings(numeral, &rest)))
        })
    }

    /// `None` if the page is as it has been before. Clocks and ages do not count as a change.
    pub fn check(&mut self, page: &Page, nonce: &str) -> Option<Check> {
        let mut all = text_parts::lines(page, false);
        all.insert(0, line::text(&page.title, LINE_CHARS));
        let watches_clock = self.says(TIMES);
        let keeps_clocks = |line: &str| watches_clock && !line.split_whitespace().any(|word| is_in(TICKING, word));
        let lines: Vec<_> = all.iter().map(|line| digest(&without_times(line, keeps_clocks(line)))).collect();
        let state = digest(&lines);
        if self.states.contains(&state) {
            return None;
        }
        let is_first = self.states.is_empty();
        let is_new = |at: usize| !is_first && !self.lines.contains(&lines[at]);
        let mut query = Query::default();
        query.add(&self.condition, 1.0);
        let scores = query.scores(all.iter().map(|line| [(&**line, 1.0)]));
        // A state often stands on the line after its label.
        let worth = |at: usize| {
            let after_label = scores.get(at.wrapping_sub(1)).map_or(0.0, |score| 0.6 * score);
            let has_amount = self.bound().is_some() && all[at].contains(['$', '€', '£', '¥']);
            scores[at].max(after_label) + f32::from(u8::from(is_new(at))) + 0.5 * f32::from(u8::from(has_amount))
        };
        let mut order: Vec<_> = (0..all.len()).filter(|at| !all[*at].is_empty()).map(|at| (at, worth(at))).collect();
        order.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut spent = 0;
        let telling = order.iter().filter(|(_, worth)| *worth > 0.0).count();
        let mut chosen: Vec<_> = order
            .into_iter()
            .take(if self.bound().is_some() { usize::MAX } else { telling.max(MIN_LINES) })
            .map(|(at, _)| at)
            .take_while(|at| {
                spent += tokens::estimate(&protocol::clip(&all[*at], LINE_CHARS)) + 3;
                spent <= SHOWN_TOKENS
            })
            .collect();
        chosen.sort_unstable();
        let shown: Vec<_> = chosen.iter().map(|at| protocol::clip(&all[*at], LINE_CHARS)).collect();
        let new: Vec<_> =
            chosen.iter().zip(&shown).filter(|(at, _)| is_new(**at)).map(|(_, text)| text.clone()).collect();
        let wording = |line: &String| digest(&without_times(&line.replace(|c: char| c.is_ascii_digit(), ""), false));
        let is_reworded = |at: &&usize| is_new(**at) && !self.lines.contains(&wording(&all[**at]));
        let reworded = chosen.iter().filter(is_reworded).map(|at| protocol::clip(&all[*at], LINE_CHARS)).collect();
        let lines = lines.iter().copied().chain(all.iter().map(wording)).collect();
        let check = Check { prompt: self.prompt(&shown, &new, nonce), shown, new, reworded, state, lines };
        if is_first && self.bound().is_none() && self.says(CHANGING) {
            self.remember(check);
            return None;
        }
        Some(check)
    }

    fn prompt(&self, shown: &[String], new: &[String], nonce: &str) -> Prompt {
        let (question, properties) = if self.bound().is_some() {
            let mut values: Vec<_> =
                shown.iter().flat_map(|line| notation::numerals_in(line)).chain(["none"]).collect();
            values.sort_unstable();
            values.dedup();
            (
                "Which number on the page is the present value of what the user watches? Reply as {\"value\":\"12.50\"}.",
                json!({"value": {"type": "string", "enum": values}}),
            )
        } else {
            // A small model miscounts lines, and would rather copy the first than the one that has changed.
            let lines: BTreeSet<_> = if new.is_empty() { shown } else { new }.iter().collect();
            (
                "Copy the line that shows how it stands now. Then say \"tell\" if it has happened, or \"wait\" if not yet. \
                 Reply as {\"line\":\"…\",\"verdict\":\"…\"}.",
                json!({"line": {"type": "string", "enum": lines}, "verdict": {"type": "string", "enum": ["tell", "wait"]}}),
            )
        };
        let required: Vec<_> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
        let closing = format!("The user wants to be told {}.\n{question}", self.condition);
        Prompt {
            text: prompt::whole(&format!("<<<{nonce}\n"), &shown.join("\n"), nonce, &closing),
            schema: json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false}),
        }
    }

    /// A change to tell the user of although a small model says to wait, since those miss events in other words.
    pub fn change_to_report(&mut self, check: &Check) -> Option<String> {
        let is_focused = (1..=MAX_QUOTED).contains(&check.reworded.len());
        (is_focused && self.bound().is_none() && self.reported_changes < MAX_REPORTED_CHANGES).then(|| {
            self.reported_changes += 1;
            check.reworded.iter().map(|line| line.trim_start_matches("# ")).collect::<Vec<_>>().join(" … ")
        })
    }

    /// The line of the page that shows that it has happened, if it has.
    pub fn judge(&mut self, check: Check, reply: &Value) -> Option<String> {
        let saw = match (self.bound(), reply["value"].as_str()) {
            (Some((holds, bounds)), Some(value)) => {
                let is_met = |line: &&String| {
                    nearest(&readings(value, line), &bounds).is_some_and(|(amount, bound)| holds(&amount, &bound))
                };
                check.shown.iter().find(|line| notation::numerals_in(line).contains(&value)).filter(is_met)
            }
            _ => check.shown.iter().find(|line| reply["verdict"] == "tell" && reply["line"] == **line),
        };
        // What came with the news, such as a code or a time, is often what the user is after.
        let saw = saw.map(|line| {
            let others = check.new.iter().filter(|other| *other != line && check.new.len() <= MAX_QUOTED);
            [line].into_iter().chain(others).map(|line| line.trim_start_matches("# ")).collect::<Vec<_>>().join(" … ")
        });
        self.remember(check);
        saw
    }

    fn remember(&mut self, Check { state, mut lines, .. }: Check) {
        self.states.push(state);
        self.states.drain(..self.states.len().saturating_sub(REMEMBERED_STATES));
        lines.sort_unstable();
        lines.dedup();
        lines.retain(|line| !self.lines.contains(line));
        self.lines.extend(lines);
        self.lines.drain(..self.lines.len().saturating_sub(REMEMBERED_LINES));
    }
}

fn is_in(list: &str, word: &str) -> bool {
    words::is_in(list, &words::fold(word.trim_matches(|c: char| !c.is_alphanumeric())))
}

/// Each amount that a numeral in `text` could be, with any "k" or "million" after it.
fn readings(numeral: &str, text: &str) -> Vec<f64> {
    let after = text.split_once(numeral).and_then(|(_, rest)| rest.split_whitespace().next()).unwrap_or_default();
    let scale = SCALES.iter().find(|(names, _)| is_in(names, after)).map_or(1.0, |(_, scale)| *scale);
    let numbers = notation::NUMBERS.into_iter().filter_map(|notation| notation::number(numeral, notation));
    numbers.filter_map(|number| Some(scale * number.parse::<f64>().ok()?)).collect()
}

/// `1.299` is a price of fuel or of a laptop. A bound is set near the value, so the closest two readings are meant.
fn nearest(amounts: &[f64], bounds: &[f64]) -> Option<(f64, f64)> {
    let apart = |(amount, bound): &(f64, f64)| (amount.abs().ln() - bound.abs().ln()).abs();
    let pairs = amounts.iter().flat_map(|amount| bounds.iter().map(move |bound| (*amount, *bound)));
    pairs.min_by(|a, b| apart(a).total_cmp(&apart(b)))
}

/// The words of a line, without ages such as "3 minutes ago", or clock times.
fn without_times(line: &str, keeps_clocks: bool) -> Vec<&str> {
    let mut kept = Vec::new();
    for word in line.split_whitespace() {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_clock = bare.split_once(':').is_some_and(|(hours, rest)| {
            hours.parse::<u8>().is_ok() && rest.len() >= 2 && rest.bytes().take(2).all(|byte| byte.is_ascii_digit())
        });
        match bare {
            "ago" => kept.truncate(kept.len().saturating_sub(2)),
            "now" if kept.last() == Some(&"just") => drop(kept.pop()),
            _ => kept.extend((keeps_clocks || !is_clock).then_some(word)),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> Page {
        let mut page = Page::unreadable("https://shop.example/lamp", "Lamp");
        page.show_text(text);
        page
    }

    #[test]
    fn a_model_is_asked_once_about_each_state_and_never_about_the_clock() {
        let mut watcher = Watcher::new("when the build has finished");
        let first = watcher.check(&page("Build: running\nStarted 2 minutes ago, at 10:02"), "n").unwrap();
        assert_eq!(watcher.judge(first, &json!({"line": "Build: running", "verdict": "wait"})), None);
        assert!(watcher.check(&page("Build: running\nStarted 1 hour ago, at 10:03"), "n").is_none());
        let changed = watcher.check(&page("Build: passed"), "n").unwrap();
        assert_eq!(changed.prompt.schema["properties"]["line"]["enum"], json!(["Build: passed"]));
        assert_eq!(
            watcher.judge(changed, &json!({"line": "Build: passed", "verdict": "tell"})).as_deref(),
            Some("Build: passed")
        );
    }

    #[test]
    fn new_words_are_reported_a_few_times_and_a_counter_never() {
        let mut watcher = Watcher::new("when the film is ready");
        let mut report = |text: &str| {
            let check = watcher.check(&page(text), "n").unwrap();
            let change = watcher.change_to_report(&check);
            watcher.judge(check, &json!({"verdict": "wait"}));
            change
        };
        assert_eq!(["Encoding: 5%", "Encoding: 70%"].map(&mut report), [None, None]);
        assert_eq!(report("Press play").as_deref(), Some("Press play"));
        assert_eq!(('a'..='z').filter_map(|letter| report(&format!("Advert {letter}"))).count(), 9);
    }

    #[test]
    fn code_compares_the_amount_that_the_model_points_at() {
        let mut watcher = Watcher::new("when the price is under €50");
        let mut saw = |text, value| {
            let check = watcher.check(&page(text), "n").unwrap();
            watcher.judge(check, &json!({"value": value}))
        };
        assert_eq!(saw("Price: €50,00\n4 reviews", "50,00"), None);
        assert_eq!(saw("Price: €1,049.00", "1,049.00"), None);
        assert_eq!(saw("Price: €49,90", "49,90").as_deref(), Some("Price: €49,90"));
    }

    #[test]
    fn an_amount_is_read_in_the_notation_that_brings_it_near_its_bound() {
        for (bound, price, fires) in [
            ("1000", "1.299", false),
            ("€1.000", "999", true),
            ("1,000", "1.299", false),
            ("2k", "1,950", true),
            ("2", "1.799", true),
        ] {
            let mut watcher = Watcher::new(&format!("when the price is under {bound}"));
            let check = watcher.check(&page(&format!("Price: {price} €")), "n").unwrap();
            assert_eq!(watcher.judge(check, &json!({"value": price})).is_some(), fires, "{price} under {bound}");
        }
        assert!(Watcher::new("when it is back in stock and under 50").bound().is_none());
    }

    #[test]
    fn a_watched_time_is_news_and_the_task_before_a_watch_is_no_part_of_its_condition() {
        let mut watcher = Watcher::new("when the departure time changes");
        assert!(watcher.check(&page("Departs 14:05\nUpdated 09:00"), "n").is_none());
        assert!(watcher.check(&page("Departs 14:05\nUpdated 09:01"), "n").is_none());
        assert!(watcher.check(&page("Departs 14:35\nUpdated 09:02"), "n").is_some());
        let mut watcher = Watcher::new("Create a new release and tell me when it has finished");
        assert!(watcher.check(&page("Release: finished"), "n").is_some());
    }

    #[test]
    fn a_duration_is_news_and_a_relative_bound_is_not_compared_by_code() {
        let mut watcher = Watcher::new("when the delivery time changes");
        assert!(watcher.check(&page("Delivery: 14 days"), "n").is_none());
        assert!(watcher.check(&page("Delivery: 3 days"), "n").is_some());
        assert!(
            ["it is no more than 50", "it drops by more than 10%"]
                .iter()
                .all(|said| Watcher::new(said).bound().is_none())
        );
    }

    #[test]
    fn a_change_cannot_have_happened_at_the_first_look() {
        let mut watcher = Watcher::new("when there is a new comment");
        assert!(watcher.check(&page("Ida: hello"), "n").is_none());
        assert!(watcher.check(&page("Ida: hello\nBo: hi"), "n").is_some());
    }
}
