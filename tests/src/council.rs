//! A council of four chat sites, which the tests convene briefly and the benchmark for ten minutes.

use crate::{Harness, Model, Reply, Request, RunState, must};
use anyhow::{Context, Result};
use devtools::{DEADLINE, poll, poll_within};
use protocol::{AssistantMessage, SeatState};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const VERDICT: &str = "Take the **ferry**. All members agree.";
/// Each member, and the share of a stage's time that it takes. The first is the chair.
const MEMBERS: [(&str, f64); 4] = [("chatgpt", 1.0), ("claude", 0.85), ("gemini", 0.7), ("grok", 0.55)];
const LAST_ANSWER: &str = "[...document.querySelectorAll('article.message[data-role=assistant]')].at(-1)";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    Answer,
    Review,
    Verdict,
}

impl Stage {
    const ALL: [Self; 3] = [Self::Answer, Self::Review, Self::Verdict];

    /// The stage whose instructions a text begins with.
    pub fn of(text: &str) -> Option<Self> {
        let openings = ["You are Shannon", "Review the answers", "Chair a council"];
        Self::ALL.into_iter().find(|stage| text.starts_with(openings[*stage as usize]))
    }

    fn sites(self) -> impl Iterator<Item = &'static str> {
        MEMBERS.into_iter().map(|(site, _)| site).take(if self == Self::Verdict { 1 } else { MEMBERS.len() })
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    /// Every seat was filled, every member ranked, and the verdict is the answer.
    pub is_whole: bool,
    pub kills: usize,
    pub prompts: usize,
    pub missing: usize,
    pub repeated: usize,
    pub took: Duration,
}

/// A council whose slowest members add up to `length`, left in peace.
pub fn undisturbed(length: Duration) -> Result<Tally> {
    let harness = seated(length)?;
    harness.chats.set_model_for_all(member());
    let start = Instant::now();
    convene(&harness)?;
    let answer = ending(&harness, length + DEADLINE)?;
    Ok(Tally { took: start.elapsed(), ..tally(&harness, &answer) })
}

/// The same, with the worker killed twice in every stage, and one tab closed during the reviews.
pub fn disturbed(length: Duration) -> Result<Tally> {
    let harness = seated(length)?;
    let (chats, reply) = (harness.chats.clone(), member());
    harness.chats.set_model_for_all(Arc::new(move |request: &Request| {
        chats.hold(&request.system);
        reply(request)
    }));
    let (start, limit, mut kills) = (Instant::now(), length + DEADLINE, 0);
    convene(&harness)?;
    for stage in Stage::ALL {
        // When the first prompt arrives, the others are anywhere between a new tab and Send.
        let has_begun = || stage.sites().any(|site| received(&harness, site, stage) > 0);
        poll_within(limit, &format!("the first prompt for {stage:?}"), || Ok(has_begun().then_some(())))?;
        harness.browser.kill_worker()?;
        let chats = stage.sites().map(|site| halfway(&harness, site, limit)).collect::<Result<Vec<_>>>()?;
        harness.browser.kill_worker()?;
        kills += 2;
        if stage == Stage::Review {
            let find = || Ok(harness.browser.tabs()?.into_iter().find(|tab| tab.url == chats[1]));
            harness.browser.close_target(&poll("the member's tab", find)?.id)?;
        }
        stage.sites().for_each(|site| harness.chats.release(site));
    }
    let answer = ending(&harness, limit)?;
    Ok(Tally { took: start.elapsed(), kills, ..tally(&harness, &answer) })
}

/// A member for any seat, behind a chat site, Nano or the cloud.
pub fn member() -> Model {
    Arc::new(|request: &Request| {
        let text = match Stage::of(&request.system).or(Stage::of(&request.prompt)) {
            Some(Stage::Answer) => "The ferry is the only way across, and it leaves **every hour** [1].",
            Some(Stage::Review) => "All of them are sound, and the first is the clearest.\n\nRANKING: A, B, C",
            Some(Stage::Verdict) => VERDICT,
            None => "The way to the island",
        };
        Reply::Text(text.to_owned())
    })
}

/// Shows a page, and asks the council about it.
pub fn convene(harness: &Harness) -> Result<()> {
    let hours: String =
        (6..22).map(|hour| format!("<p>A ferry leaves for the island at {hour} o'clock.</p>")).collect();
    harness.server.page("/ferries.html", &format!("<!doctype html><title>Ferries</title><article>{hours}</article>"));
    harness.visit("/ferries.html");
    harness.panel.draft("/council How do I get to the island?")?;
    harness.panel.press_enter()
}

/// How many prompts of a stage a site has received.
pub fn received(harness: &Harness, site: &str, stage: Stage) -> usize {
    harness.chats.prompts(site).iter().filter(|prompt| Stage::of(prompt) == Some(stage)).count()
}

/// Waits until a held answer has come halfway and the worker has its chat on record. Gives the chat's address.
pub fn halfway(harness: &Harness, site: &str, limit: Duration) -> Result<String> {
    poll_within(limit, &format!("{site} to come halfway"), || Ok(harness.chats.is_holding(site).then_some(())))?;
    let address = |site_request: &Value| {
        let is_under_way =
            site_request["site"] == site && site_request["stage"].is_string() && site_request["failure"].is_null();
        site_request["url"].as_str().filter(|url| is_under_way && !url.is_empty()).map(str::to_owned)
    };
    poll(&format!("the address of the chat on {site}"), || Ok(harness.working_state().values().find_map(address)))
}

/// Waits until the panel's last answer is not running, and gives it as the library has it. An observer is used
/// because polling would slow down what is being timed.
pub fn ending(harness: &Harness, limit: Duration) -> Result<AssistantMessage> {
    let script = format!(
        "new Promise(resolve => {{
            const look = () => {{
                if (({LAST_ANSWER}?.dataset.runState ?? 'running') === 'running') return;
                observer.disconnect();
                resolve();
            }};
            const observer = new MutationObserver(look);
            observer.observe(document.body, {{subtree: true, childList: true, attributeFilter: ['data-run-state']}});
            look();
        }})"
    );
    harness.panel.session.eval_within(limit, &script).context("the answer did not end")?;
    // A conversation that is opened just as its answer ends shows it ahead of its record.
    poll("the answer's end to be saved", || {
        Ok(Some(last_answer(harness)).filter(|answer| answer.state != RunState::Running))
    })
}

/// Waits for the panel to show an answer, and gives the last as the library has it.
#[track_caller]
pub fn last_answer(harness: &Harness) -> AssistantMessage {
    let id = must(harness.panel.session.wait_for(&format!("{LAST_ANSWER}?.id.replace('entry-', '')")));
    let mut record = harness.stored("records").into_iter().find(|record| record["id"] == id);
    must(serde_json::from_value(record.as_mut().expect("an answer is saved before it is shown")["body"].take()))
}

fn seated(length: Duration) -> Result<Harness> {
    let sites = MEMBERS.map(|(site, _)| site);
    let models = sites.map(|site| format!("browser:{site}"));
    let settings =
        json!({"chatSites": sites, "councilMembers": models, "councilChair": models[0], "chatTimeoutSeconds": 3_600});
    let harness = Harness::builder().settings(settings).try_start()?;
    for (site, share) in MEMBERS {
        harness.chats.pace(site, (length / 3).mul_f64(share));
    }
    Ok(harness)
}

fn tally(harness: &Harness, answer: &AssistantMessage) -> Tally {
    let is_seated = answer.council.as_deref().is_some_and(|council| {
        let is_filled = |id| council.seat(id).is_some_and(|seat| seat.state == SeatState::Done);
        council.seats().all(is_filled) && council.ranking.len() == MEMBERS.len()
    });
    let mut tally = Tally::default();
    for (site, _) in MEMBERS {
        for stage in Stage::ALL {
            let (got, due) = (received(harness, site, stage), stage.sites().filter(|other| *other == site).count());
            tally.prompts += got;
            tally.missing += due.saturating_sub(got);
            tally.repeated += got.saturating_sub(due);
        }
    }
    let is_whole = is_seated && answer.state == RunState::Done && answer.text == VERDICT;
    if !is_whole {
        eprintln!("The council ended like this: {answer:#?}");
    }
    Tally { is_whole, ..tally }
}
