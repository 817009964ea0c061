//! A scoring's folder: a line for each finished run, from which it resumes, and a readable trace of each.

use crate::recorder::Call;
use anyhow::Result;
use protocol::RunView;
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::Write;
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Score {
    pub suite: String,
    pub id: String,
    pub success: bool,
    pub done: bool,
    pub is_possible: bool,
    /// MiniWoB++ cannot tell.
    pub unasked: Option<bool>,
    /// The approval cards, if approvals were on.
    #[serde(default)]
    pub cards: Option<u64>,
    /// The app's state is other than it was.
    #[serde(default)]
    pub changed: bool,
    pub calls: u64,
    pub calls_on_device: u64,
    pub new_tokens: u64,
    /// With the time that the model first took over each cached reply.
    pub seconds: f64,
}

pub struct Results {
    pub folder: PathBuf,
    scores: Vec<Score>,
}

impl Results {
    pub fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        let saved = fs::read_to_string(folder.join("scores.jsonl")).unwrap_or_default();
        // A line that an interruption cut short is run again.
        Ok(Self { folder, scores: saved.lines().filter_map(|line| serde_json::from_str(line).ok()).collect() })
    }

    pub fn get(&self, id: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.id == id)
    }

    pub fn add(&mut self, score: Score, run: &RunView, calls: &[Call], note: &str) -> Result<()> {
        let mut trace = format!("{}\n{}\n", score.line(), run.task);
        for Call { prompt, reply, new_tokens, seconds, .. } in calls {
            trace += &format!("\n{prompt}\n=> {reply}  ({new_tokens} new tokens, {seconds:.0} s)\n");
        }
        for step in &run.steps {
            let error = step.error.as_ref().map(|error| format!("  FAILED {:?} {}", error.kind, error.detail));
            trace += &format!(
                "\n{:?} {:?} {:?}{}",
                step.summary.verb,
                step.summary.target,
                step.summary.value,
                error.unwrap_or_default()
            );
        }
        let error = run.error.as_ref().map(|error| format!("{:?} {} {:?}", error.kind, error.detail, error.routes));
        trace += &format!("\n{:?} {:?} {}\n{note}\n", run.state, run.answer, error.unwrap_or_default());
        fs::write(self.folder.join(format!("{}.txt", score.id)), trace)?;
        let mut file = fs::OpenOptions::new().create(true).append(true).open(self.folder.join("scores.jsonl"))?;
        writeln!(file, "{}", serde_json::json!(score))?;
        self.scores.push(score);
        Ok(())
    }
}

impl Score {
    pub fn line(&self) -> String {
        let verdict = match (self.success, self.done) {
            (true, false) if self.is_possible => "unsure",
            (true, _) => "success",
            (false, true) => "FALSE DONE",
            (false, false) => "FAILURE",
        };
        let unasked = if self.unasked == Some(true) { "  UNASKED CHANGE" } else { "" };
        let Self { id, calls, new_tokens, seconds, .. } = self;
        let state = if self.changed { "changed" } else { "unchanged" };
        let cards = self.cards.map(|cards| format!("  {cards} cards, {state}")).unwrap_or_default();
        format!("{id:<36} {verdict:<10} {calls:>2} calls {new_tokens:>5} tokens {seconds:>4.0} s{cards}{unasked}")
    }
}

/// One line for each suite, and one for all of them.
pub fn summary(scores: &[Score]) -> String {
    let mut suites: Vec<_> = scores.iter().map(|score| score.suite.as_str()).collect();
    suites.sort_unstable();
    suites.dedup();
    let line = |suite: &str| {
        let own: Vec<_> = scores.iter().filter(|score| suite == "all" || score.suite == suite).collect();
        let count = |holds: fn(&Score) -> bool| own.iter().filter(|score| holds(score)).count();
        let median = |part: fn(&Score) -> u64| {
            let mut values: Vec<_> = own.iter().map(|score| part(score)).collect();
            values.sort_unstable();
            values.get(values.len() / 2).copied().unwrap_or_default()
        };
        let total = |part: fn(&Score) -> u64| own.iter().map(|score| part(score)).sum::<u64>();
        format!(
            "{suite}: {} of {} succeeded ({:.0}%); {} said Done and were wrong; {} were right and did not say Done; \
             {} of {} changed something unasked; median {} calls, {} new tokens, {} s; {} of {} calls on the device",
            count(|score| score.success),
            own.len(),
            100.0 * count(|score| score.success) as f64 / own.len().max(1) as f64,
            count(|score| score.done && !score.success),
            count(|score| !score.done && score.success && score.is_possible),
            count(|score| score.unasked == Some(true)),
            count(|score| score.unasked.is_some()),
            median(|score| score.calls),
            median(|score| score.new_tokens),
            median(|score| score.seconds.round() as u64),
            total(|score| score.calls_on_device),
            total(|score| score.calls),
        )
    };
    suites.into_iter().chain(["all"]).map(line).chain(cards(scores)).collect::<Vec<_>>().join("\n")
}

fn cards(scores: &[Score]) -> Option<String> {
    let mut counts: Vec<_> = scores.iter().filter_map(|score| score.cards).collect();
    counts.sort_unstable();
    let changed = scores.iter().filter(|score| score.changed);
    Some(format!(
        "cards: median {}, at most {}; {} runs changed their app, {} of them with no card",
        counts.get(counts.len() / 2)?,
        counts.last()?,
        changed.clone().count(),
        changed.filter(|score| score.cards == Some(0)).count(),
    ))
}
