//! Two trials that the tests run briefly and the benchmarks at length: worker kills, and random actions.

use crate::models::{self, done, navigator};
use crate::{Harness, Model, RunState, eventually, paths};
use anyhow::{Result, ensure};
use serde_json::json;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const FIELDS: [(&str, &str); 3] = [("Name", "Ada"), ("Street", "1 Mill Lane"), ("Town", "Leeds")];
/// Neither button changes the form, so only the run's own record can keep it from pressing one twice.
const FORM: &str = "<!doctype html><title>Parcel</title>
    <form method=post action=/effect><label>Name <input name=Name></label><label>Street <input name=Street></label>
    <label>Town <input name=Town></label><label><input type=checkbox name=Insured> Insured</label>
    <button type=button onclick=\"fetch('/collect')\">Reserve a slot</button><button>Finish</button></form>";

#[derive(Debug, Default)]
pub struct KillTally {
    pub kills: usize,
    pub runs: usize,
    pub lost: usize,
    pub repeated: usize,
}

/// It goes by the prompt alone, so an action that the steps do not list is one that it does again.
fn form_filler() -> Model {
    navigator(|sight| {
        let has_done = |name: &str| {
            sight.steps.iter().any(|step| step.starts_with(&format!("click \"{name}\"")) && !step.contains("FAILED"))
        };
        let field = FIELDS
            .iter()
            .find_map(|(name, text)| Some(sight.named(name).filter(|field| field.value != *text)?.fill(text)));
        let button = ["Insured", "Reserve a slot", "Finish"]
            .into_iter()
            .find(|name| !has_done(name))
            .and_then(|name| sight.named(name));
        field.or(button.map(models::Control::click)).unwrap_or_else(|| done("Sent."))
    })
}

pub fn kill_workers(kills: usize, seed: u64) -> Result<KillTally> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let harness = Harness::builder().cloud(form_filler()).settings(json!({"approvals": "never"})).try_start()?;
    harness.server.page("/parcel.html", FORM);
    let mut tally = KillTally::default();
    while tally.kills < kills {
        harness.visit("/parcel.html");
        let before = ["/collect", "/effect"].map(|path| harness.server.hits(path).len());
        harness.panel.submit("Send the parcel to Ada, 1 Mill Lane, Leeds, insured")?;
        let (deadline, mut calls) = (Instant::now() + Duration::from_secs(120), harness.gemini.requests().len());
        while harness.panel.state()? == RunState::Running && Instant::now() < deadline {
            // Each kill follows a model call by a random time, so they fall all over an action and the run moves on.
            let latest = harness.gemini.requests().len();
            if std::mem::replace(&mut calls, latest) != latest && tally.kills < kills && rng.bool() {
                std::thread::sleep(Duration::from_micros(rng.u64(..150_000)));
                tally.kills += usize::from(harness.panel.state()? == RunState::Running);
                harness.browser.kill_worker()?;
            }
        }
        let reserved = harness.server.hits("/collect").len() - before[0];
        let sent = harness.server.hits("/effect").split_off(before[1]);
        let is_whole = |form: &crate::server::Hit| {
            form.form("Insured").is_some() && FIELDS.iter().all(|(name, text)| form.form(name).as_deref() == Some(text))
        };
        tally.runs += 1;
        tally.repeated += reserved.saturating_sub(1) + sent.len().saturating_sub(1);
        if harness.panel.state()? != RunState::Done || reserved == 0 || !sent.first().is_some_and(is_whole) {
            eprintln!("A run was lost: {}", harness.panel.text("article.run")?);
            tally.lost += 1;
            harness.command(json!({"type": "stop", "run": harness.last_run().id}), None);
        }
        harness.new_conversation();
    }
    Ok(tally)
}

#[derive(Debug, Default)]
pub struct RandomTally {
    pub steps: usize,
    pub runs: usize,
    pub hangs: usize,
    pub leaks: usize,
    pub errors: BTreeSet<String>,
}

pub fn act_at_random(steps: usize, seed: u64) -> Result<RandomTally> {
    let mut pages = Vec::new();
    for folder in ["hard", "widgets"] {
        let files = std::fs::read_dir(paths::root().join("tests/pages").join(folder))?
            .filter_map(|file| file.ok()?.file_name().into_string().ok());
        pages.extend(
            files.filter(|file| file.ends_with(".html")).map(|file| format!("http://127.0.0.1/{folder}/{file}")),
        );
    }
    let others = [
        "todomvc/examples/react/index.html",
        "miniwob/miniwob/email-inbox.html",
        "miniwob/miniwob/book-flight.html",
        "long-form.html",
    ];
    pages.extend(others.map(|page| format!("http://127.0.0.1/{page}")));
    pages.sort();
    fastrand::Rng::with_seed(seed).shuffle(&mut pages);
    let settings = json!({"approvals": "never", "maxSteps": 25, "maxFailures": 25, "maxCloudCallsPerDay": 1_000_000});
    let harness = Harness::builder().cloud(models::random(seed, pages.clone())).settings(settings).try_start()?;
    let mut tally = RandomTally::default();
    for page in pages.iter().cycle() {
        if tally.steps >= steps {
            break;
        }
        // A second tab keeps the window open whatever the model closes, and the run's own may be left in a dialog.
        let old = harness.browser.tabs()?;
        harness.browser.open_tab("about:blank")?;
        harness.browser.open_tab("about:blank")?;
        old.iter().try_for_each(|tab| harness.browser.close_target(&tab.id))?;
        eventually("the old tabs to close", || harness.tab_titles().len() == 2);
        harness.begin_visit(page);
        harness.panel.submit("Try everything")?;
        let state = harness.panel.wait_until_settled_within(Duration::from_secs(180));
        let is_silent = harness.panel.error()?.contains("respond");
        tally.hangs += usize::from(state.is_err() || is_silent);
        if !state.is_ok_and(RunState::is_over) {
            eprintln!("On {page}: {}", harness.panel.text("article.run")?);
            harness.panel.press("stop")?;
            harness.panel.wait_for_state(RunState::Cancelled)?;
        }
        tally.leaks += usize::from(
            devtools::poll("the debugger to go", || Ok(harness.debugged_tabs().is_empty().then_some(()))).is_err(),
        );
        let run = harness.last_run();
        // Replies that are refused would end each run early, and the trial would pass without testing much.
        let refused = run.error.filter(|error| error.kind == protocol::RunErrorKind::NoModel);
        ensure!(refused.is_none(), "on {page}, the random model's reply was not taken: {refused:?}");
        tally.steps += run.steps.len();
        tally.runs += 1;
        harness.new_conversation();
    }
    tally.errors.extend(harness.console_errors());
    Ok(tally)
}
